"""The evidence log: findings with lasting ids in order of importance, strengths and measures."""

import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Protocol

from valhalla.index.files import Site
from valhalla.knowledge.policy import policy
from valhalla.model.review import Context, Finding, Measure, Strength, Wording
from valhalla.model.rules import RuleText
from valhalla.model.terms import Confidence, Severity
from valhalla.model.text import verbatim
from valhalla.probes.outcome import Outcome
from valhalla.probes.tally import Fault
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
    outcomes: Iterable[Outcome], source: Source | None, sidelines: Container[Site] = ()
) -> tuple[Finding, ...]:
    """Every fault as a finding, the most important first."""
    faults = [
        (o.rule.text, *pair) for o in outcomes for pair in zip(o.tally.faults, failed_units(o), strict=True)
    ]
    # In source order, so that twins are numbered alike in each run and each file is read once.
    faults.sort(key=lambda pair: (pair[1].site.location.path, pair[1].site.location.line or 0))
    seen: Counter[str] = Counter()
    findings, behind = [], {}
    for rule, fault, failed in faults:
        identity = "\0".join((rule.id, fault.site.location.path, fault.site.symbol, fault.subject))
        seen[identity] += 1
        digest = hashlib.sha256(f"{identity}\0{seen[identity]}".encode(errors="replace")).hexdigest()
        findings.append(_finding(digest[:12], rule, fault, failed, source))
        behind[digest[:12]] = fault
    return _in_order(findings, behind, sidelines)


def _finding(finding_id: str, rule: RuleText, fault: Fault, failed: float, source: Source | None) -> Finding:
    location = fault.site.location
    wording = Wording(
        fault.observation, fault.impact or verbatim(rule.impact), fault.fix or verbatim(rule.fix)
    )
    return Finding(
        id=finding_id,
        rule=rule.id,
        dimension=rule.dimension,
        subject=str(fault.subject),
        severity=fault.severity or rule.severity,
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
        failed_units=round(failed, 6),
    )


def tier(finding: Finding) -> tuple[bool, float]:
    """A doubtful finding ranks below the sure ones of the next lower severity."""
    return not finding.is_blocker, 1.5 * (finding.confidence is Confidence.LOW) - finding.severity.rank


def _in_order(
    findings: Sequence[Finding], faults: Mapping[str, Fault], sidelines: Container[Site]
) -> tuple[Finding, ...]:
    """Within a tier the rules take turns, so that one noisy rule cannot fill the top."""
    aside = {f.id for f in findings if faults[f.id].site in sidelines}
    slight = aside | {f.id for f in findings if faults[f.id].is_slight}
    # A medium finding on a sideline joins the low ones.
    tiers = {
        f.id: (tier(f)[0], tier(f)[1] + (f.id in aside and f.severity is Severity.MEDIUM)) for f in findings
    }
    ranked = sorted(
        findings,
        key=lambda f: (
            tiers[f.id],
            -policy().rules[f.rule].lead,
            f.id in slight,
            -f.severity.rank,
            -f.confidence.rank,
            -policy().weight_of(f.zone),
            -faults[f.id].reach,
            -len(f.related),
        ),
    )
    taken: Counter[tuple[object, str]] = Counter()
    turns = {}
    for finding in ranked:
        queue = tiers[finding.id], finding.rule
        turns[finding.id] = max(taken[queue], int(finding.id in slight))
        taken[queue] = turns[finding.id] + 1
        if (
            finding.severity is Severity.MEDIUM
            and finding.id not in aside
            and turns[finding.id] >= _MEDIUM_TURNS
        ):
            tiers[finding.id] = queue[0][0], queue[0][1] + 1
    return tuple(sorted(ranked, key=lambda finding: (tiers[finding.id], turns[finding.id])))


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
