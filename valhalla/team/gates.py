"""Decides whether a review passes in CI."""

from collections.abc import Iterator

from msgspec.structs import replace

from valhalla.model.baseline import Baseline
from valhalla.model.review import Finding, Review
from valhalla.model.terms import Severity
from valhalla.model.text import Message, say
from valhalla.render.phrases import place
from valhalla.team.pairing import earlier_forms, how_worse

_MOST_NAMED = 10


def against_baseline(review: Review, baseline: Review) -> Review:
    """The review, knowing which of its findings are new or worse."""
    earlier = earlier_forms(baseline.findings, review.findings)
    new = tuple(f.id for f in review.findings if f.id not in earlier or how_worse(earlier[f.id], f))
    return replace(review, baseline=Baseline(baseline.target.commit, new))


def failing_findings(review: Review, fail_on: Severity) -> list[Finding]:
    """Those this severe or worse, apart from what the baseline has and what the team has waived."""
    new = set(review.baseline.new) if review.baseline else {finding.id for finding in review.findings}
    counted = new.difference(review.team.waived if review.team else ())
    return [f for f in review.findings if f.severity.rank >= fail_on.rank and f.id in counted]


def failed_gates(review: Review, fail_under: int | None, fail_on: Severity | None) -> Iterator[Message]:
    """A line for each gate that fails, and for the first findings that fail it."""
    if fail_under:
        yield from _score_gate(review, fail_under)
    if not fail_on or not (failing := failing_findings(review, fail_on)):
        return
    count, severity = len(failing), Message(fail_on.value)
    if not review.baseline:
        yield say("{count:finding is/findings are} {severity} or worse.", count=count, severity=severity)
        return
    yield say("{count:new finding is/new findings are} {severity} or worse.", count=count, severity=severity)
    for finding in failing[:_MOST_NAMED]:
        where = place(finding.location) or finding.rule
        yield say("{place}: {message}", place=where, message=finding.wording.observation)


def _score_gate(review: Review, least: int) -> Iterator[Message]:
    total, gated = review.score.total, review.score.gated
    if gated is None:
        yield say("There is no score to hold against --fail-under {least}.", least=least)
    elif gated < least and gated == total:
        yield say("The score is {score}, below --fail-under {least}.", score=gated, least=least)
    elif gated < least:
        yield say(
            "The score, counting what could not be analysed as failing, is {score}, "
            "below --fail-under {least}.",
            score=gated,
            least=least,
        )
