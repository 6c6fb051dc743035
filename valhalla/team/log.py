"""Holds the notes against a review: which still stand, where, and what they do to the score."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from valhalla.records.deployment import ChecklistItem
from valhalla.records.digests import digest_of
from valhalla.records.identity import origin_of
from valhalla.records.notes import (
    ChecklistAnswer,
    Decision,
    FindingVerdict,
    Judgement,
    LoggedNote,
    Note,
    NoteState,
    Observation,
    Sighting,
    TeamLog,
    Withdrawal,
)
from valhalla.records.review import Review
from valhalla.records.secrets import masked_throughout
from valhalla.records.team_view import TeamEntry, as_judged, standing
from valhalla.records.terms import Dimension
from valhalla.records.text import Message, say
from valhalla.scoring.advice import advised
from valhalla.scoring.summary import summary_of
from valhalla.team.assessed import why_unassessed
from valhalla.team.gist import differences, gist_of
from valhalla.team.pairing import files_of
from valhalla.team.rescoring import team_score


def basis_of(review: Review) -> str:
    """Tells reviews of different sources apart, also where there is no commit."""
    return digest_of(review.target.commit, review.modules)


def with_notes(review: Review, notes: Sequence[Note]) -> Review:
    """The review with its team log, from notes in order of time. No note is left out."""
    review = replace(review, team=None, team_summary=None, team_triage=None)
    if not notes:
        return review
    retired, basis = _retired(notes), basis_of(review)
    logged = []
    for note in notes:
        seen = Sighting(retired[note.id]) if note.id in retired else _sighting(note, review, basis)
        logged.append(LoggedNote(note, seen.state, seen.location))
    opinions: dict[Hashable, set[str]] = defaultdict(set)
    for entry in logged:
        if entry.state is NoteState.CURRENT and (opinion := _opinion(entry.note)):
            opinions[opinion[0]].add(opinion[1])
    logged = [replace(entry, is_disputed=_is_disputed(entry, opinions)) for entry in logged]
    judged = {f.id: opinions["finding", f.id] for f in review.findings if ("finding", f.id) in opinions}
    # Where people disagree, the finding stands.
    waived = tuple(name for name, verdicts in judged.items() if Judgement.CONFIRMED not in verdicts)
    score = team_score(review, set(waived)) if judged else None
    logged = [_with_changes(entry, review) for entry in logged]
    return _judged_again(replace(review, team=masked_throughout(TeamLog(tuple(logged), waived, score))))


def _judged_again(review: Review) -> Review:
    """The verdict and the triage's advice, made again from what stands. The team's own blockers lead."""
    findings, judged = standing(review), as_judged(review)
    if findings == list(review.findings):
        return review
    is_whole = len(review.coverage.dimensions) == len(Dimension)
    summary = summary_of(review.score, findings, review.target.kind, is_whole, judged.answers, review.recipes)
    own = [finding.id for finding in findings if isinstance(finding, TeamEntry) and finding.is_blocker]
    summary = replace(summary, first=tuple(dict.fromkeys([*own, *summary.first])))
    return replace(
        review, team_summary=summary, team_triage=advised(review.triage.points, findings, judged.answers)
    )


def _with_changes(logged: LoggedNote, review: Review) -> LoggedNote:
    """A decision is stale once an answer has changed. A new commit alone is only worth a mention."""
    note, commit = logged.note, review.target.commit
    if not isinstance(note.entry, Decision) or logged.state is not NoteState.CURRENT:
        return logged
    changes = list(differences(note.entry.answers, gist_of(review)))
    moves: list[Message] = []
    if note.commit and commit and note.commit != commit:
        moves.append(say("the commit is now `{commit}`", commit=commit[:10]))
    elif (review.target.uncommitted or not (note.commit and commit)) and note.basis != basis_of(review):
        moves.append(say("the code has changed"))
    return replace(logged, state=NoteState.CHANGED if changes else logged.state, since=(*moves, *changes))


def _opinion(note: Note) -> tuple[Hashable, str] | None:
    """What a note judges, and how."""
    if isinstance(note.entry, FindingVerdict):
        return ("finding", note.entry.finding), note.entry.verdict
    if isinstance(note.entry, ChecklistAnswer):
        return ("item", note.entry.item), note.entry.answer
    return None


def _is_disputed(logged: LoggedNote, opinions: dict[Hashable, set[str]]) -> bool:
    opinion = _opinion(logged.note)
    return opinion is not None and logged.state is NoteState.CURRENT and len(opinions[opinion[0]]) > 1


def _retired(notes: Sequence[Note]) -> dict[str, NoteState]:
    """The notes that were withdrawn, or that their author's later word on the same thing replaces."""
    retired = {note.entry.note: NoteState.WITHDRAWN for note in notes if isinstance(note.entry, Withdrawal)}
    latest: dict[Hashable, str] = {}
    for note in notes:
        opinion = _opinion(note)
        if note.id not in retired and (opinion or isinstance(note.entry, Decision)):
            # A decision is the whole team's, whoever writes it down.
            key = (opinion and (note.author, opinion[0]), origin_of(note.url))
            if key in latest:
                retired[latest[key]] = NoteState.REPLACED
            latest[key] = note.id
    return retired


def _sighting(note: Note, review: Review, basis: str) -> Sighting:
    target, entry = review.target, note.entry
    # A finding such as "no tests" has the same id in every repo.
    origins = origin_of(note.url), origin_of(target.url)
    if all(origins) and origins[0] != origins[1]:
        return Sighting(NoteState.OTHER_REPO)
    if isinstance(entry, FindingVerdict):
        return _verdict_sighting(entry, review)
    if isinstance(entry, ChecklistAnswer):
        return Sighting(_answer_state(entry, review))
    if not isinstance(entry, Observation) or entry.location is None:
        return Sighting(NoteState.CURRENT)
    if note.id in review.sightings:
        return review.sightings[note.id]
    is_same_source = note.basis == basis or (note.commit is not None and note.commit == target.commit)
    return Sighting(NoteState.CURRENT, entry.location) if is_same_source else Sighting(NoteState.UNCHECKED)


def _verdict_sighting(verdict: FindingVerdict, review: Review) -> Sighting:
    kin = [f for f in review.findings if (f.rule, f.subject) == (verdict.rule, verdict.subject)]
    for finding in kin:
        if finding.id == verdict.finding:
            is_same = finding.digest == verdict.digest
            return Sighting(NoteState.CURRENT if is_same else NoteState.CHANGED, finding.location)
    if why_unassessed(review, verdict.rule, verdict.location.path):
        return Sighting(NoteState.NOT_ASSESSED)
    # A finding of many places takes another id when another place leads. A verdict never passes to it unseen.
    for finding in kin:
        if finding.subject == finding.zone or verdict.location.path in {s.path for s in finding.related}:
            return Sighting(NoteState.CHANGED, finding.location)
    # The same lines in another file may be the renamed file, or a twin that nobody judged.
    twins = [finding for finding in kin if finding.digest == verdict.digest]
    if len(twins) == 1 and verdict.location.path not in files_of(review):
        return Sighting(NoteState.CHANGED, twins[0].location)
    return Sighting(NoteState.VANISHED)


def checklist_of(review: Review) -> dict[str, ChecklistItem]:
    """The review's items by their lasting keys."""
    return {item.key: item for item in review.deployment.checklist}


def item_digest(item: ChecklistItem) -> str:
    """What the source shows about an item, apart from line numbers and wording."""
    return digest_of(item.standing, sorted({evidence.location.path for evidence in item.evidence}))


def _answer_state(answer: ChecklistAnswer, review: Review) -> NoteState:
    items = checklist_of(review)
    if answer.item not in items:
        return NoteState.VANISHED if items else NoteState.NOT_ASSESSED
    return NoteState.CURRENT if item_digest(items[answer.item]) == answer.digest else NoteState.CHANGED
