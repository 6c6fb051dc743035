"""What a saved finding needs so that a verdict on it can be checked and scored without the repo."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from valhalla.knowledge.policy import policy
from valhalla.probes.outcome import Outcome
from valhalla.probes.tally import Grade
from valhalla.program.installs.declarations import Environment
from valhalla.records.digests import digest_of, squeezed
from valhalla.records.review import Finding, Mark
from valhalla.records.terms import Severity


def failed_units(outcome: Outcome) -> list[float]:
    """The weighted failing units that each of a rule's faults stands for.

    Units that were counted apart from any fault go to the faults of their zone that tell of them,
    by number of places.
    """
    tally, usual, faults = outcome.tally, outcome.rule.text.severity, outcome.tally.faults
    costs = [_weighed(Counter(tally.grades.get(n, ())), usual) for n in range(len(faults))]
    summaries = [n for n in range(len(faults)) if n not in tally.grades]
    counted = Counter(grade for grades in tally.grades.values() for grade in grades)
    for grade, count in (tally.failed - counted).items():
        owners = [n for n in summaries if faults[n].site.zone is grade[0]] or summaries
        places = {n: 1 + len(faults[n].related) for n in owners}
        each = _weighed({grade: count}, usual) / (sum(places.values()) or 1)
        for n, share in places.items():
            costs[n] += each * share
    return costs


def _weighed(counts: Mapping[Grade, int], usual: Severity) -> float:
    rules = policy()
    return sum(
        rules.weight_of(zone) * count * rules.cost_of(severity, usual) * rules.confidences[confidence]
        for (zone, severity, confidence), count in counts.items()
    )


def with_digests(
    findings: Sequence[Finding],
    text_at: Callable[[str, int], str],
    outcomes: Iterable[Outcome],
    environments: Iterable[Environment],
) -> tuple[Finding, ...]:
    """Give each finding digests of the lines that it cites, which stay the same when they move."""
    places = {(site.path, site.line or 0) for f in findings for site in (f.location, *f.related)}
    # Sorted, so that each file is read once.
    texts = {(path, line): squeezed(text_at(path, line)) if line else path for path, line in sorted(places)}
    symbols = {
        (outcome.rule.text.id, site.location): site.symbol
        for outcome in outcomes
        for fault in outcome.tally.faults
        for site in (*fault.related, fault.site)
    }
    declared = {d.site.location: d.name for environment in environments for d in environment.own}

    digest = cache(digest_of)

    def digested(finding: Finding) -> Finding:
        lines = [(site, texts[site.path, site.line or 0]) for site in (finding.location, *finding.related)]
        # A fault is in declarations or in the code that uses them. The other side only shows why it is one.
        marks = tuple(
            Mark(digest(declared.get(site) or symbols[finding.rule, site]), digest(text))
            if (site in declared) == (finding.location in declared)
            else None
            for site, text in lines
        )
        return replace(finding, digest=digest_of(*sorted(text for _, text in lines)), marks=marks)

    return tuple(map(digested, findings))
