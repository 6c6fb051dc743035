"""The score policy."""

from functools import cache
from importlib.resources import files

import msgspec
import tomli

from valhalla.records.terms import Confidence, Consequence, Dimension, Reach, Severity, Zone


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The whole of score_policy.toml."""

    version: int
    failing_recipe_at_most: int
    first_only_as_blockers: frozenset[str]
    dimensions: dict[Dimension, float]
    zones: dict[Zone, float]
    severities: dict[Severity, float]
    confidences: dict[Confidence, float]
    verdicts: dict[str, int]
    severity: dict[Consequence, tuple[Severity, Severity, Severity, Severity, Severity]]

    def severity_of(self, consequence: Consequence, reach: Reach) -> Severity:
        """The one table that every finding's severity comes from."""
        return self.severity[consequence][reach.rank]

    def cost_of(self, severity: Severity | None, gravest: Severity) -> float:
        """What one failing unit counts, against a usual one of a rule that goes up to `gravest`."""
        usual = min(
            max(self.severities[gravest], self.severities[Severity.LOW]), self.severities[Severity.MEDIUM]
        )
        return self.severities[severity] / usual if severity else 1.0

    def weight_of(self, zone: Zone | None) -> float:
        """What one unit in this zone weighs."""
        return self.zones[zone] if zone else 1.0


@cache
def policy() -> Policy:
    """The policy that this release scores by."""
    text = files("valhalla.knowledge").joinpath("score_policy.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomli.loads(text), Policy)
