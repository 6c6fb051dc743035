"""Reporting for rules that measure a share: one finding per zone that falls short."""

from collections import defaultdict
from collections.abc import Callable

from valhalla.index.files import Site
from valhalla.index.repo import RepoIndex
from valhalla.model.review import Ratio
from valhalla.model.terms import Confidence, Severity, Zone
from valhalla.model.text import Message
from valhalla.probes.tally import Fault, Tally

# A share of fewer units than this says little about a zone.
_ENOUGH_UNITS = 5


class Gaps:
    """Collects the units that pass and fall short, the weightiest of each leading."""

    def __init__(self, repo: RepoIndex, tally: Tally, confidence: Confidence = Confidence.HIGH) -> None:
        self._repo, self._tally, self._confidence = repo, tally, confidence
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
                self._tally.praise(self._examples(self._good[zone])[0].location, describe(zone, ratio))
            if self._short[zone]:
                first, *rest = self._examples(self._short[zone])
                is_serious = zone.is_core and is_telling and share < serious_below
                is_note = share >= enough or (not is_telling and len(ratios) > 1)
                severity = Severity.MEDIUM if is_serious else Severity.INFO if is_note else Severity.LOW
                message, reach = describe(zone, ratio), int(zone is Zone.MODEL)
                grade = severity, self._confidence
                self._tally.report(
                    Fault(first, zone, message, rest, *grade, reach=reach, is_slight=not is_telling)
                )

    def _examples(self, entries: list[tuple[int, Site]]) -> list[Site]:
        """The largest first. A helper falls into the model's zone by default, and is a poor example of it."""

        def order(entry: tuple[int, Site]) -> tuple[bool, bool, int]:
            size, site = entry
            is_helper = site.zone is Zone.MODEL and site.location.path not in self._repo.network_files
            return site in self._repo.sidelines, is_helper, -size

        return [site for _, site in sorted(entries, key=order)]
