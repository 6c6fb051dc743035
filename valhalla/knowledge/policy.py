"""The score policy."""

from functools import cache
from importlib.resources import files

import msgspec
import tomli

from valhalla.model.terms import Confidence, Dimension, Severity, Zone


class RulePolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One rule's row; score_policy.toml explains the fields."""

    weight: float
    tolerance: float = 1.0
    lead: int = 0
    decides: bool = False


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The whole of score_policy.toml."""

    version: int
    dimensions: dict[Dimension, float]
    zones: dict[Zone, float]
    severities: dict[Severity, float]
    confidences: dict[Confidence, float]
    verdicts: dict[str, int]
    rules: dict[str, RulePolicy]

    def weight_of(self, zone: Zone | None) -> float:
        """What one unit in this zone weighs."""
        return self.zones[zone] if zone else 1.0


@cache
def policy() -> Policy:
    """The policy that this release scores by."""
    text = files("valhalla.knowledge").joinpath("score_policy.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomli.loads(text), Policy)
