"""The evidence log: findings with lasting ids in order of importance, strengths and measures."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from valhalla.probes.outcome import Outcome
from valhalla.probes.tally import Graded
from valhalla.records.review import Context, Finding, Measure, Strength, Wording
from valhalla.records.rules import RuleText
from valhalla.records.terms import Confidence, Consequence, Severity
from valhalla.records.text import verbatim
from valhalla.scoring.provenance import failed_units

# A rule's further medium findings are mostly one cause again, so they join the low ones.
_MEDIUM_TURNS = 3


class Source(Protocol):
    """Quotes the reviewed files."""

    def snippet(self, path: str, line: int | None) -> str:
        """One line."""

    def context(self, path: str, line: int | None) -> Context | None:
        """The lines around it."""


def findings_of(
    outcomes: Iterable[Outcome], source: Source | None, leading: Sequence[Graded] = ()
) -> tuple[Finding, ...]:
    """Every fault as a finding: those of `leading` in their order, then the most important first."""
    faults = [
        (o.rule.text, *pair) for o in outcomes for pair in zip(o.tally.graded, failed_units(o), strict=True)
    ]
    # In source order, so that twins are numbered alike in each run and each file is read once.
    faults.sort(key=lambda each: (each[1].fault.site.location.path, each[1].fault.site.location.line or 0))
    seen: Counter[str] = Counter()
    found = []
    for rule, graded, failed in faults:
        site = graded.fault.site
        identity = "\0".join((rule.id, site.location.path, site.symbol, graded.fault.subject))
        seen[identity] += 1
        digest = hashlib.sha256(f"{identity}\0{seen[identity]}".encode(errors="replace")).hexdigest()
        found.append((_finding(digest[:12], rule, graded, failed, source), graded))
    by_fault = {id(graded): finding for finding, graded in found}
    head = {by_fault[id(graded)].id: by_fault[id(graded)] for graded in leading}
    return (*head.values(), *(finding for finding in _in_order(found) if finding.id not in head))


def _finding(
    finding_id: str, rule: RuleText, graded: Graded, failed: float, source: Source | None
) -> Finding:
    fault, location = graded.fault, graded.fault.site.location
    wording = Wording(
        fault.observation, fault.impact or verbatim(rule.impact), fault.fix or verbatim(rule.fix)
    )
    way = (*graded.way.chain, *([fault.met_at.location] if fault.met_at else ()))
    return Finding(
        id=finding_id,
        rule=rule.id,
        dimension=rule.dimension,
        subject=str(fault.subject),
        severity=graded.severity,
        consequence=graded.consequence,
        reach=graded.way.reach,
        chain=tuple(place for place in way if place != location and place.line),
        trace=fault.trace,
        confidence=fault.confidence,
        zone=fault.site.zone,
        location=location,
        related=tuple(dict.fromkeys(site.location for site in fault.related if site.location != location)),
        snippet=source.snippet(location.path, location.line) if source else "",
        context=source.context(location.path, location.line) if source else None,
        observation=wording.observation.text,
        impact=wording.impact.text,
        fix=wording.fix.text,
        wording=wording,
        failed_units=round(float(failed), 6),
    )


def tier(finding: Finding) -> tuple[bool, float]:
    """A doubtful finding ranks below the sure ones of the next lower severity."""
    return not finding.is_blocker, 1.5 * (finding.confidence is Confidence.LOW) - finding.severity.rank


def _in_order(found: Sequence[tuple[Finding, Graded]]) -> tuple[Finding, ...]:
    """Within a tier the rules take turns, so that one noisy rule cannot fill the top."""

    def importance(finding: Finding, graded: Graded) -> tuple[int, ...]:
        is_habit = graded.consequence.rank >= Consequence.LACKS_BASICS.rank
        return (
            is_habit or not graded.way.is_main,
            graded.consequence is Consequence.HABIT,
            not finding.reach.may_run,
            graded.consequence.rank,
            finding.reach.rank,
            -finding.confidence.rank,
            -graded.fault.size,
            -len(finding.related),
        )

    taken: Counter[tuple[object, str]] = Counter()
    placed = []
    for finding, graded in sorted(found, key=lambda pair: importance(*pair)):
        is_minor, level = tier(finding)
        turn = taken[level, finding.rule]
        taken[level, finding.rule] += 1
        level += finding.severity is Severity.MEDIUM and turn >= _MEDIUM_TURNS
        stops_main = finding.severity.rank >= Severity.HIGH.rank and graded.way.is_main
        placed.append(((is_minor, level, not stops_main, turn), finding))
    return tuple(finding for _, finding in sorted(placed, key=lambda pair: pair[0]))


def strengths_of(outcomes: Iterable[Outcome]) -> tuple[Strength, ...]:
    """What the rules praised."""
    return tuple(
        Strength(outcome.rule.text.id, outcome.rule.text.dimension, praise.message, praise.location)
        for outcome in outcomes
        for praise in outcome.tally.strengths
    )


def measures_of(outcomes: Iterable[Outcome]) -> tuple[Measure, ...]:
    """The figures that the rules took by zone."""
    return tuple(
        Measure(outcome.rule.text.id, outcome.rule.text.dimension, label, zones, is_density)
        for outcome in outcomes
        for label, is_density, zones in outcome.tally.shares.values()
        if zones
    )
