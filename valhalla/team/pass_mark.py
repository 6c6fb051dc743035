"""Decides whether a review passes in CI."""

from collections.abc import Iterator

from msgspec.structs import replace

from valhalla.program.exclusions import matching
from valhalla.records.answers.starts import Doubt, Starts
from valhalla.records.baseline import Baseline
from valhalla.records.notes import Observation
from valhalla.records.review import Finding, Review, RuleState
from valhalla.records.team_view import TeamEntry, as_judged, standing
from valhalla.records.terms import Dimension, Severity
from valhalla.records.text import Message, say
from valhalla.report.phrases import place
from valhalla.report.team_phrases import named
from valhalla.scoring.summary import bars
from valhalla.team.answer_changes import answer_changes, asked_by_one
from valhalla.team.pairing import earlier_forms, files_of, how_worse

_MOST_NAMED = 10


def against_baseline(review: Review, baseline: Review) -> Review:
    """The review, knowing which findings and answers are new or worse, and what the baseline lacked too."""
    was, now = (as_judged(each).findings for each in (baseline, review))
    earlier, files = earlier_forms(was, now), files_of(review)
    new = tuple(f.id for f in now if f.id not in earlier or _is_worse(earlier[f.id], f, files))
    held = Baseline(
        commit=baseline.target.commit,
        new=new,
        skipped=_lacked_too(review, baseline),
        starts=baseline.starts.state if baseline.starts else None,
        doubt=baseline.starts.doubt if baseline.starts else None,
        answers=answer_changes(baseline, review),
        unasked=asked_by_one(baseline, review),
    )
    return replace(review, baseline=held)


def _is_worse(old: Finding, new: Finding, files: set[str]) -> bool:
    """A team's entry is never edited, and its line is followed elsewhere."""
    return not isinstance(new, TeamEntry) and how_worse(old, new, files) is not None


def _lacked_too(review: Review, baseline: Review) -> tuple[str, ...]:
    """Content that is as the baseline had it holds nothing new. With no digests, its paths must do."""
    digests = {entry.path: entry.digest for entry in baseline.skipped}
    aside = {entry.path: entry.wording for entry in baseline.coverage.set_aside}
    return tuple(
        entry.path
        for entry in review.skipped
        if digests.get(entry.path, "") in (None, entry.digest or None)
        or aside.get(entry.path) == entry.wording
    )


def failing_findings(review: Review, fail_on: Severity) -> list[Finding]:
    """Those this severe or worse, the team's own too, less what the baseline has and what is waived.

    One that makes an answer fail counts at every level.
    """
    answers = review.answers
    grave = {*answers.starts.findings, *answers.starts.later, *answers.attacks} if answers else set()
    new = set(review.baseline.new) if review.baseline else None
    gated = (f for f in standing(review) if review.deployment.is_gated(f.location.path))
    severe = (f for f in gated if f.severity.rank >= fail_on.rank or f.id in grave)
    return [f for f in severe if new is None or f.id in new]


def failed_gates(review: Review, fail_under: int | None, fail_on: Severity | None) -> Iterator[Message]:
    """A line for each gate that fails, and for the first findings and gaps that fail it."""
    starts = review.starts
    if (fail_under or fail_on) and starts and starts.interruption:
        yield say(
            "The dry run did not finish ({cause}), so the gate cannot pass. Try again, or use --offline.",
            cause=starts.interruption,
        )
    if (fail_under or fail_on) and review.baseline:
        yield from _answer_gate(review.baseline)
    if fail_under:
        yield from _score_gate(review, fail_under)
    if fail_on:
        yield from _severity_gate(review, fail_on)
        if review.answers and not review.baseline and len(review.coverage.dimensions) == len(Dimension):
            for bar in bars(review.answers):
                yield say("{answer} To accept that, pass a --baseline that has it.", answer=bar)
        if (
            starts
            and fail_on is not Severity.CRITICAL
            and Dimension.DEPENDENCIES in review.coverage.dimensions
        ):
            yield from _start_gate(review, starts)
        for rule in review.score.rules:
            if rule.state is RuleState.UNKNOWN:
                yield say(
                    "`{rule}` did not finish, so --fail-on cannot pass unless --settings ignores it.",
                    rule=rule.rule,
                )
    known = set(review.baseline.skipped if review.baseline else ())
    gaps = [
        entry
        for entry in review.skipped
        if (fail_on and entry.path not in known) or (fail_under and not entry.is_counted)
        if review.deployment.is_gated(entry.path)
        # A joined model's files are read whatever the patterns say, so they are excused here.
        if not any(matching(glob, [entry.path]) for glob in review.coverage.excluded)
    ]
    if gaps:
        yield say(
            "{count:path was/paths were} not analysed, so the gate cannot pass. Fix or --exclude each.",
            count=len(gaps),
        )
    for entry in gaps[:_MOST_NAMED]:
        yield say("{place}: {message}", place=entry.path, message=entry.wording)


def unguarded(review: Review, fail_on: Severity | None) -> Iterator[Message]:
    """What a gate that passed did not look at, by the reviewer's own choice."""
    if not fail_on:
        return
    if review.starts and review.starts.doubt is Doubt.OFFLINE:
        yield say("Offline, --fail-on does not check whether the repo installs and starts.")
    if unjoined := review.deployment.unjoined:
        yield say("The model's files on the Hub were not checked: {cause}", cause=unjoined.message)
    apart = [f for f in standing(review) if not review.deployment.is_gated(f.location.path)]
    if count := sum(finding.severity.rank >= fail_on.rank for finding in apart):
        yield say(
            "{count:finding/findings} in the model's files on the Hub would fail the gate with --model.",
            count=count,
        )
    if review.baseline and (unasked := review.baseline.unasked):
        yield say(
            "Not compared, as only this run or the baseline asked: {questions}.", questions=named(unasked)
        )
    for note in (
        logged.note for logged in (review.team.notes if review.team else ()) if logged.state.is_stale
    ):
        if isinstance(entry := note.entry, Observation) and entry.severity.rank >= fail_on.rank:
            yield say(
                "The team's entry `{id}` is stale, and was not counted: {text}", id=note.id, text=entry.text
            )


def _answer_gate(baseline: Baseline) -> Iterator[Message]:
    if worse := [change for change in baseline.answers if change.is_worse]:
        yield say(
            "{count:answer is/answers are} worse than in the baseline. To accept that, renew it.",
            count=len(worse),
        )
    for change in worse[:_MOST_NAMED]:
        where = place(change.location)
        yield say("{place}: {message}", place=where, message=change.message) if where else change.message


def _start_gate(review: Review, starts: Starts) -> Iterator[Message]:
    """An unknown answer may hide a finding of high severity."""
    baseline = review.baseline
    if starts.doubt is Doubt.OFFLINE and baseline and baseline.starts and not baseline.doubt:
        yield say(
            "The baseline had a dry run, so --fail-on cannot pass offline. Make the baseline offline too."
        )
    is_accepted = baseline and (baseline.doubt is Doubt.UNCLEAR or not baseline.starts)
    if starts.doubt is Doubt.UNCLEAR and not is_accepted:
        yield say(
            "Whether it starts is unknown ({cause}), so --fail-on cannot pass. "
            "Accept that in a baseline, or use --offline.",
            cause=starts.reason,
        )


def _severity_gate(review: Review, fail_on: Severity) -> Iterator[Message]:
    if not (failing := failing_findings(review, fail_on)):
        return
    level = min(fail_on, *(finding.severity for finding in failing), key=lambda each: each.rank)
    count, severity = len(failing), Message(level.value)
    if not review.baseline:
        yield say("{count:finding is/findings are} {severity} or worse.", count=count, severity=severity)
        failing = [finding for finding in failing if isinstance(finding, TeamEntry)]
    else:
        yield say(
            "{count:new finding is/new findings are} {severity} or worse.", count=count, severity=severity
        )
    for finding in failing[:_MOST_NAMED]:
        where = place(finding.location) or finding.rule
        yield say("{place}: {message}", place=where, message=finding.wording.observation)


def _score_gate(review: Review, least: int) -> Iterator[Message]:
    total, gated = review.score.total, review.score.gated
    if gated is None:
        yield say("There is no score to hold against --fail-under {least}.", least=least)
    elif gated < least <= (review.score.gated_if_it_starts or 0):
        yield say(
            "Whether it starts is unknown. If it does not, the score is {score}, below --fail-under {least}.",
            score=gated,
            least=least,
        )
    elif gated < least and gated == total:
        yield say("The score is {score}, below --fail-under {least}.", score=gated, least=least)
    elif gated < least:
        yield say(
            "The score, counting what could not be analysed as failing, is {score}, "
            "below --fail-under {least}.",
            score=gated,
            least=least,
        )
