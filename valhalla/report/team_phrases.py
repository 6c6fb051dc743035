"""Sentences about notes, settings and baselines that every format shares."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from valhalla.records.comparison import AnswerCell
from valhalla.records.notes import (
    ChecklistAnswer,
    Decision,
    FindingVerdict,
    LoggedNote,
    NoteState,
    Observation,
    TeamLog,
    Withdrawal,
)
from valhalla.records.places import WHOLE_REPO, Location
from valhalla.records.review import Finding, Review
from valhalla.records.settings import AppliedSettings
from valhalla.records.team_view import TeamEntry
from valhalla.records.text import Message, joined, listing, say


class NoteView(NamedTuple):
    """A note in words. `location` is in the reviewed source; a stale note's old place is in `byline`."""

    id: str
    tone: str
    label: Message
    heading: Message
    detail: Message
    location: Location
    byline: Message
    warning: Message | None
    state: NoteState
    finding: str | None


def headlines(review: Review) -> list[tuple[Message, Message]]:
    """What the first screen must say of the team's part in a review."""
    lines = []
    if review.team and (decided := review.team.decision):
        lines.append(
            (say("Decision"), say("{word}. {rest}", word=decided[1].choice.label, rest=grounds(*decided)))
        )
    if review.team and any(not isinstance(logged.note.entry, Decision) for logged in review.team.notes):
        lines.append((say("Team"), team_line(review, review.team)))
    if review.settings:
        lines.append((say("Settings"), settings_line(review.settings)))
    if review.baseline:
        line = say("{count:finding is/findings are} new or worse.", count=len(review.baseline.new))
        worse = [each.question for each in review.baseline.answers if each.is_worse and each.question]
        if questions := {question.text: question for question in worse}.values():
            line = say("Worse answers: {changes}. {rest}", changes=named(questions), rest=line)
        lines.append((say("Baseline"), line))
    return lines


def settings_line(applied: AppliedSettings) -> Message:
    """The settings in brief, and whose they are."""
    file = applied.file
    return say(
        "{file} ignores {rules:rule/rules} with {findings:finding/findings}, and has "
        "{excludes:exclusion/exclusions} and {zones:zone override/zone overrides}.",
        file=say("The repo's own `{name}`", name=file.name) if file.is_from_repo else listing([file.name]),
        rules=len(applied.hidden),
        findings=sum(applied.hidden.values()),
        excludes=len(file.settings.exclude),
        zones=len(file.settings.zone),
    )


def grounds(logged: LoggedNote, decision: Decision) -> Message:
    """Who decided, when, at which commit and why, and what has changed since."""
    note = logged.note
    byline = say("{author}, {date}", author=note.author, date=note.time[:10])
    if note.commit:
        byline = say("{byline}, made at `{commit}`", byline=byline, commit=note.commit[:10])
    line = say("{reason} ({byline})", reason=decision.reason, byline=byline)
    if not logged.since:
        return line
    return say("{line} Since then: {changes}.", line=line, changes=clauses(logged.since))


def clauses(parts: Sequence[Message]) -> Message:
    """Join phrases that may hold commas themselves."""
    return reduce(lambda first, rest: say("{first}; {rest}", first=first, rest=rest), parts)


def named(names: Iterable[Message]) -> Message:
    """Join names, which Chinese parts with another mark than phrases."""
    return reduce(lambda names, name: say("{names}, {name}", names=names, name=name), names)


def told(cells: Iterable[AnswerCell]) -> Message:
    """Some answers in one line. Those that are the same share a clause."""
    alike: dict[str, list[AnswerCell]] = {}
    for cell in cells:
        alike.setdefault(cell.word.text, []).append(cell)
    return clauses(
        [
            say("{name}: {outcome}", name=named(cell.label for cell in group), outcome=group[0].word)
            for group in alike.values()
        ]
    )


def team_marks(review: Review, finding: Finding) -> list[tuple[str, Message]]:
    """The team's part in a finding, as the values of a filter with their labels."""
    if isinstance(finding, TeamEntry):
        return [("own", say("the team's own"))]
    verdicts = (given.verdict for _, given in (review.team.verdicts_on(finding.id) if review.team else ()))
    return [(verdict.value, verdict.label) for verdict in dict.fromkeys(verdicts)]


def team_line(review: Review, team: TeamLog) -> Message:
    """The count of notes, and the team's score."""
    count = sum(not isinstance(logged.note.entry, Withdrawal) for logged in team.notes)
    counts = [say("{count:note/notes}", count=count)]
    if team.stale:
        counts.append(say("{count} stale", count=team.stale))
    if disputed := sum(logged.is_disputed for logged in team.notes):
        counts.append(say("{count} disputed", count=disputed))
    if team.score is None or team.score.total is None or review.score.total is None:
        return say("{notes}.", notes=joined(counts))
    return say(
        "{score}/100 after the team's verdicts, which waive {waived:finding/findings}; "
        "the tool's own score is {own}. {notes}.",
        score=team.score.total,
        waived=len(team.waived),
        own=review.score.total,
        notes=joined(counts),
    )


def disclosures(review: Review) -> Iterator[Message]:
    """Each setting, with what it touched and the reason given."""
    if (applied := review.settings) is None:
        return
    settings = applied.file.settings
    for ignored in settings.ignore:
        yield say(
            "The rule `{rule}` is ignored, which hides {count:finding/findings}. Reason: {reason}",
            rule=ignored.rule,
            count=applied.hidden.get(ignored.rule, 0),
            reason=ignored.reason,
        )
    for exclusion in settings.exclude:
        yield say(
            "`{glob}` is excluded ({count:file/files}). Reason: {reason}",
            glob=exclusion.path,
            count=applied.files.get(exclusion.path, 0),
            reason=exclusion.reason,
        )
    for override in settings.zone:
        yield say(
            "`{glob}` counts as {zone} ({count:file/files}). Reason: {reason}",
            glob=override.path,
            zone=override.zone.label,
            count=applied.files.get(override.path, 0),
            reason=override.reason,
        )


def remarks_on(review: Review, finding: Finding) -> list[Message]:
    """The verdicts to show with a finding."""
    return [
        say(
            "Verdict of {author}: {verdict}. {reason}",
            author=note.author,
            verdict=given.verdict.label,
            reason=given.reason,
        )
        for note, given in (review.team.verdicts_on(finding.id) if review.team else ())
    ]


def answers_to(review: Review, key: str) -> list[Message]:
    """The team's current answers to a checklist item."""
    return [
        say(
            "Answer of {author}: {answer}. {text}",
            author=logged.note.author,
            answer=entry.answer.label,
            text=entry.text,
        )
        for logged in (review.team.notes if review.team else ())
        if isinstance(entry := logged.note.entry, ChecklistAnswer)
        and entry.item == key
        and logged.state is NoteState.CURRENT
    ]


def note_views(review: Review) -> list[NoteView]:
    """Every note: the stale ones first, since they need work, and those taken back last."""
    notes = review.team.notes if review.team else ()
    withdrawals = {
        entry.note: say("Withdrawn by {author}: {reason}", author=logged.note.author, reason=entry.reason)
        for logged in notes
        if isinstance(entry := logged.note.entry, Withdrawal)
    }
    views = [view for logged in notes if (view := _view(logged, withdrawals.get(logged.note.id)))]
    retired = (NoteState.REPLACED, NoteState.WITHDRAWN)
    return sorted(views, key=lambda view: (not view.state.is_stale, view.state in retired))


def _view(logged: LoggedNote, withdrawal: Message | None) -> NoteView | None:
    note, entry, finding = logged.note, logged.note.entry, None
    if isinstance(entry, Observation):
        tone, label = str(entry.severity), Message(entry.severity.value)
        heading = say("{text}", text=entry.text)
        detail = say("Impact: {text}", text=entry.impact)
        if entry.dimension:
            heading = say("{text} ({dimension})", text=entry.text, dimension=Message(entry.dimension.value))
    elif isinstance(entry, FindingVerdict):
        tone, label, heading = entry.verdict, entry.verdict.label, entry.observation
        detail = say("Reason: {text}", text=entry.reason)
        finding = entry.finding if logged.state is NoteState.CURRENT else None
    elif isinstance(entry, ChecklistAnswer):
        tone, label, heading = entry.answer, entry.answer.label, entry.claim
        detail = say("Answer to `{item}`: {text}", item=entry.item, text=entry.text)
    elif isinstance(entry, Decision):
        tone, label, heading = entry.choice, entry.choice.label, say("The team's decision on this repo")
        detail = say("Reason: {text}", text=entry.reason)
        if logged.since:
            detail = say("{line} (since then: {changes})", line=detail, changes=clauses(logged.since))
    else:
        return None
    detail = say("{first} {second}", first=detail, second=withdrawal) if withdrawal else detail
    warning = None if logged.state is NoteState.CURRENT else logged.state.label
    warning = say("disputed") if logged.is_disputed else warning
    place = logged.location or WHOLE_REPO
    return NoteView(
        note.id, tone, label, heading, detail, place, _byline(logged), warning, logged.state, finding
    )


def _byline(logged: LoggedNote) -> Message:
    note = logged.note
    line = say("{author}, {date}, note `{id}`", author=note.author, date=note.time[:10], id=note.id)
    cited = note.entry.location if isinstance(note.entry, Observation | FindingVerdict) else None
    if logged.location is None and cited not in (None, WHOLE_REPO):
        line = say("{byline}, cited `{place}`", byline=line, place=str(cited))
    if note.commit and (logged.state is not NoteState.CURRENT or isinstance(note.entry, Decision)):
        line = say("{byline}, made at `{commit}`", byline=line, commit=note.commit[:10])
    return line
