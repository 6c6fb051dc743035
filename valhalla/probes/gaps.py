"""Reporting for rules that measure a share: one finding per zone that falls short."""

from collections import defaultdict
from collections.abc import Callable

from valhalla.index.files import Site
from valhalla.model.review import Ratio
from valhalla.model.terms import Confidence, Severity, Zone
from valhalla.model.text import Message
from valhalla.probes.tally import Fault, Tally

# A share of fewer units than this says little about a zone.
_ENOUGH_UNITS = 5


class Gaps:
    """Collects the units that pass and fall short, the weightiest of each leading."""

    def __init__(self, tally: Tally, confidence: Confidence = Confidence.HIGH) -> None:
        self._tally, self._confidence = tally, confidence
        self._short: dict[Zone | None, list[tuple[int, Site]]] = defaultdict(list)
        self._good: dict[Zone | None, list[tuple[int, Site]]] = defaultdict(list)

    def add(self, site: Site, passed: int, of: int = 1, size: int = 0) -> None:
        """Count a definition or file that has `passed` of `of` units; `size` ranks it as an example."""
        self._tally.ok(site.zone, passed)
        self._tally.miss(site.zone, of - passed)
        (self._short if passed < of else self._good)[site.zone].append((size, site))

    def report(
        self,
        label: Message,
        describe: Callable[[Zone, Ratio], Message],
        enough: float = 0.8,
        serious_below: float = 0.0,
    ) -> None:
        """Praise each zone with `enough`; report the others, as medium in a core zone that is nearly bare."""
        ratios = self._tally.ratios()
        self._tally.measure(label, ratios)
        for zone, ratio in ratios.items():
            share, is_telling = ratio.count / ratio.of, ratio.of >= _ENOUGH_UNITS
            if share >= enough and is_telling and self._good[zone]:
                self._tally.praise(_by_size(self._good[zone])[0].location, describe(zone, ratio))
            if self._short[zone]:
                first, *rest = _by_size(self._short[zone])
                is_serious = zone.is_core and is_telling and share < serious_below
                severity = (
                    Severity.MEDIUM if is_serious else Severity.INFO if share >= enough else Severity.LOW
                )
                message, reach = describe(zone, ratio), int(zone is Zone.MODEL)
                self._tally.report(Fault(first, zone, message, rest, severity, self._confidence, reach=reach))


def _by_size(entries: list[tuple[int, Site]]) -> list[Site]:
    return [site for _, site in sorted(entries, key=lambda entry: -entry[0])]
