"""A review as its team has judged it. It is for showing and for gates; review.json keeps the tool's own."""

from msgspec.structs import asdict, replace

from valhalla.records.answers import Answers
from valhalla.records.answers.starts import Doubt, StartState
from valhalla.records.notes import Judgement, LoggedNote, NoteState, Observation, TeamLog
from valhalla.records.places import WHOLE_REPO
from valhalla.records.review import Finding, Review, Wording
from valhalla.records.terms import Confidence, Dimension
from valhalla.records.text import say

TEAM_RULE = "team-entry"
# Nobody has shown that an unchecked entry is gone, so it counts.
_COUNTED = (NoteState.CURRENT, NoteState.UNCHECKED)


class TeamEntry(Finding, frozen=True, kw_only=True):
    """A person's entry, in the form of a finding. Its id is the note's."""

    dimension: Dimension | None  # type: ignore[assignment]


class Waived(Finding, frozen=True, kw_only=True):
    """A finding that the team has set aside. It stays in the log."""

    @property
    def is_blocker(self) -> bool:
        """Never."""
        return False


def as_judged(review: Review) -> Review:
    """The review with the team's entries among its findings, and the team's verdicts applied."""
    if not (team := review.team) or any(isinstance(each, TeamEntry | Waived) for each in review.findings):
        return review
    findings = [_judged(finding, team) for finding in review.findings]
    for entry in filter(None, map(_as_finding, reversed(team.notes))):
        milder = (n for n, finding in enumerate(findings) if finding.severity.rank <= entry.severity.rank)
        findings.insert(0 if entry.is_blocker else next(milder, len(findings)), entry)
    return replace(
        review,
        findings=tuple(findings),
        summary=review.team_summary or review.summary,
        triage=review.team_triage or review.triage,
        answers=review.answers and _without_false_alarms(review.answers, team),
    )


def standing(review: Review) -> list[Finding]:
    """The tool's findings and the team's entries, less what the team has waived."""
    return [finding for finding in as_judged(review).findings if not isinstance(finding, Waived)]


def _verdicts(team: TeamLog, finding: str) -> set[Judgement]:
    return {given.verdict for _, given in team.verdicts_on(finding)}


def _judged(finding: Finding, team: TeamLog) -> Finding:
    if finding.id in team.waived:
        return Waived(**asdict(finding))
    is_confirmed = _verdicts(team, finding.id) == {Judgement.CONFIRMED}
    return replace(finding, confidence=Confidence.HIGH) if is_confirmed else finding


def _as_finding(logged: LoggedNote) -> TeamEntry | None:
    note, entry = logged.note, logged.note.entry
    if not isinstance(entry, Observation) or logged.state not in _COUNTED:
        return None
    wording = Wording(
        say("{text} (noted by {author})", text=entry.text, author=note.author),
        say("{text}", text=entry.impact),
        say("{text}", text=entry.fix) if entry.fix else say("Ask {author}.", author=note.author),
    )
    return TeamEntry(
        id=note.id,
        rule=TEAM_RULE,
        dimension=entry.dimension,
        subject=note.id,
        severity=entry.severity,
        confidence=Confidence.HIGH,
        zone=None,
        location=logged.location or WHOLE_REPO,
        related=(),
        snippet="",
        observation=str(wording.observation),
        impact=str(wording.impact),
        fix=str(wording.fix),
        wording=wording,
    )


def _without_false_alarms(answers: Answers, team: TeamLog) -> Answers:
    """What the team has accepted is still true, and stays in its answer."""
    wrong = {finding for finding in team.waived if _verdicts(team, finding) == {Judgement.FALSE_ALARM}}
    starts, known = answers.starts, answers.vulnerabilities
    if starts.findings and wrong.issuperset(starts.findings):
        reason = say("the team calls the failure that was found a false alarm")
        starts = replace(starts, state=StartState.UNKNOWN, doubt=Doubt.UNCLEAR, reason=reason, findings=())
    if known:
        entries = (replace(each, finding=None) if each.finding in wrong else each for each in known.entries)
        known = replace(known, entries=tuple(entries))
    exposures = answers.exposures and tuple(each for each in answers.exposures if each.finding not in wrong)
    return replace(answers, starts=starts, exposures=exposures, vulnerabilities=known)
