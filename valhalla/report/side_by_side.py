"""The table of candidates, and the headings of a diff, for every format."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import quote

from valhalla.records.comparison import AnswerCell, Candidate, Change, Cited, Diff, Outcome
from valhalla.records.notes import Choice
from valhalla.records.places import WHOLE_REPO
from valhalla.records.review import Verdict
from valhalla.records.terms import Dimension, ModelHome, Severity
from valhalla.records.text import Message, joined, say
from valhalla.report import phrases, team_phrases
from valhalla.report.answers.row import Tone
from valhalla.report.escaping import Markdown, markdown_link

# The orders in which a batch sorts, the best first.
VERDICTS = (Verdict.SOUND, Verdict.CARE, Verdict.UNKNOWN, Verdict.RISKY)
_TONES = (Tone.GOOD, Tone.PLAIN, Tone.CARE, Tone.UNKNOWN, Tone.FAILS)
_CHOICES = (Choice.ADOPT, Choice.TRIAL, None, Choice.HOLD, Choice.REJECT)
_ASIDE = re.compile(r" \(|（")
_OUTCOMES = dict(zip(Outcome, (Tone.GOOD, Tone.CARE, Tone.UNKNOWN, Tone.FAILS), strict=True))


class Cell(NamedTuple):
    """A value; `tone` is a word that a style sheet knows."""

    text: Message | str
    tone: str = ""
    score: int | None = None
    is_best: bool = False


class Row(NamedTuple):
    """One aspect of every candidate."""

    heading: Message
    cells: list[Cell]


def grade(score: int | None) -> str:
    """The tone of a score."""
    return "none" if score is None else "good" if score >= 70 else "fair" if score >= 45 else "poor"


def answer_lines(candidates: Sequence[Candidate], with_outcome: bool = False) -> list[tuple[AnswerCell, ...]]:
    """Each question, with every candidate's answer."""
    lines = list(zip(*(candidate.answers for candidate in candidates), strict=True))
    return [tuple(map(_outcome, candidates)), *lines] if with_outcome else lines


def _outcome(candidate: Candidate) -> AnswerCell:
    causes = deciding(candidate)
    return AnswerCell(
        key="outcome",
        label=say("Outcome"),
        word=candidate.outcome.label,
        tone=_OUTCOMES[candidate.outcome],
        evidence=Cited(team_phrases.told(causes), WHOLE_REPO, None) if causes else None,
    )


def deciding(candidate: Candidate) -> list[AnswerCell]:
    """The answers that rule it out, or else leave it open, or else set conditions."""
    return [cell for cell in candidate.answers if cell.key in candidate.decided_by]


def clauses_of(candidate: Candidate) -> list[Cited]:
    """The words that set the conditions of commercial use, for a candidate that is still in the running."""
    if candidate.outcome is Outcome.RULED_OUT:
        return []
    cells = (
        cell for cell in candidate.answers if cell.key.startswith("commercial") and cell.tone == Tone.CARE
    )
    quoting = [each for cell in cells for each in cell.details if "words" in each.message.args]
    return list({(each.location, str(each.message)): each for each in quoting}.values())


def outcome_rule() -> Message:
    """How the outcomes come about."""
    return say(
        "One failing answer rules a repo out. To pass, it must be known to start, to fit each GPU asked "
        "about and to allow commercial use. The terms are a reading of the text, not legal advice."
    )


def split(word: Message) -> tuple[str, str]:
    """An answer, and the aside in brackets that ends it, for which a phone has no room."""
    found = _ASIDE.search(text := str(word))
    return (
        (text[: found.start()], text[found.start() :]) if found and text.endswith((")", "）")) else (text, "")
    )


def has_grounds(cell: AnswerCell) -> bool:
    """Whether there is more to show than the word."""
    return bool(cell.evidence and (str(cell.evidence.message) or cell.evidence.location != WHOLE_REPO))


def rank_of(cell: AnswerCell, candidate: Candidate) -> int:
    """An answer's place in a sorted column. Within a rank the text decides."""
    if cell.key == "last-commit" and (day := candidate.gist.get("last_commit")):
        return -date.fromisoformat(str(day)).toordinal()
    if cell.key == "decision":
        return _CHOICES.index(candidate.decision)
    return _TONES.index(Tone(cell.tone))


def report_link(candidate: Candidate, suffix: str) -> Markdown:
    """The address of its full report. It starts with a dot, so that no name can pass for a scheme."""
    folder = quote(candidate.report or ".", errors="replace")
    return Markdown(f"{'' if folder.startswith('../') else './'}{folder}/report.{suffix}")


def markdown_place(evidence: Cited) -> Markdown:
    """The cited place, linked where it can be."""
    return markdown_link(phrases.place(evidence.location), evidence.link)


def score_rows(
    candidates: Sequence[Candidate], common: Sequence[int] = (), with_info: bool = False
) -> Iterator[Row]:
    """The verdict, scores and counts of findings. A diff sorts those for information too."""
    yield Row(say("Verdict"), list(map(_verdict, candidates)))
    # Totals over different dimensions have no winner.
    is_alike = len({tuple(score is None for score in c.dimensions.values()) for c in candidates}) == 1
    yield _scores(say("Score"), [c.total for c in candidates], is_alike)
    if common and not is_alike:
        yield _scores(say("Over the shared dimensions"), common, True)
    if any(c.team_score for c in candidates):
        totals = [c.team_score.total if c.team_score else None for c in candidates]
        yield _scores(say("After the team's verdicts"), totals, False)
    for dimension in Dimension:
        yield _scores(Message(dimension.value), [c.dimensions.get(dimension) for c in candidates], True)
    yield Row(say("Blockers"), [Cell(str(c.blockers)) for c in candidates])
    yield Row(say("Findings"), [Cell(_findings(c, with_info)) for c in candidates])
    if any(c.notes for c in candidates):
        yield Row(say("Team notes"), [Cell(str(c.notes)) for c in candidates])


def _verdict(candidate: Candidate) -> Cell:
    """No page says "adopt" of a repo that it has just ruled out."""
    if candidate.outcome is Outcome.RULED_OUT and candidate.verdict is not Verdict.RISKY:
        return Cell(candidate.outcome.label, "poor")
    return Cell(Message(candidate.verdict.value), candidate.verdict.replace(" ", "-"))


def _scores(heading: Message, scores: Sequence[int | None], has_winner: bool) -> Row:
    known = {score for score in scores if score is not None}
    best = max(known) if has_winner and len(known) > 1 else -1
    return Row(heading, [Cell(say("n/a") if s is None else str(s), grade(s), s, s == best) for s in scores])


def _findings(candidate: Candidate, with_info: bool) -> Message:
    counts = [
        say("{count} {severity}", count=count, severity=Message(severity.value))
        for severity, count in candidate.severities.items()
        if count and (with_info or severity is not Severity.INFO)
    ]
    return joined(counts) if counts else say("none")


def identity_rows(candidates: Sequence[Candidate]) -> Iterator[Row]:
    """What each candidate is."""
    homes = {
        ModelHome.HERE: say("in the repo"),
        ModelHome.TRANSFORMERS: say("in transformers"),
        ModelHome.DIFFUSERS: say("in diffusers"),
        ModelHome.PACKAGE: say("in another package"),
        ModelHome.HUB: say("on the Hub"),
    }
    yield Row(say("What it is"), [Cell(Message(c.target.kind.value)) for c in candidates])
    yield Row(say("Model code"), [Cell(homes.get(c.target.model_home, say("unknown"))) for c in candidates])
    if any(
        "commercial_code" not in c.gist for c in candidates
    ):  # all that an older review knows of the terms
        yield Row(say("Code licence"), [Cell(c.target.licence or say("unknown")) for c in candidates])
    sizes = (say("{files:file/files}, {lines:line/lines}", files=c.files, lines=c.lines) for c in candidates)
    yield Row(say("Python code"), list(map(Cell, sizes)))
    yield Row(say("Commit"), [Cell((c.target.commit or "–")[:10]) for c in candidates])


def triage_rows(candidates: Sequence[Candidate]) -> Iterator[Row]:
    """The scouting questions. A repo of another kind may be asked others."""
    questions = {point.key: point.question for c in reversed(candidates) for point in c.triage.points}
    answers = [{point.key: point.answer for point in c.triage.points} for c in candidates]
    for key, question in questions.items():
        yield Row(question, [Cell(Message(a[key].value), a[key]) if key in a else Cell("–") for a in answers])


def change_heading(change: Change) -> Message:
    """The name of a group of findings in a diff."""
    return {
        Change.NEW: say("New"),
        Change.WORSE: say("Worse"),
        Change.FIXED: say("Fixed"),
        Change.NO_LONGER_ASSESSED: say("No longer assessed"),
        Change.NEWLY_ASSESSED: say("Newly assessed"),
        Change.UNCHANGED: say("Unchanged"),
    }[change]


def cited_in(diff: Diff, change: Change) -> Candidate:
    """The review whose source has the lines of this group."""
    return diff.old if change in (Change.FIXED, Change.NO_LONGER_ASSESSED) else diff.new


def answers_headline(diff: Diff) -> Message:
    """How many answers changed, and how many for the worse."""
    if not diff.answers:
        return say("No answer that both reviews give has changed.")
    count, worse = len(diff.answers), sum(change.is_worse for change in diff.answers)
    if worse:
        return say("{count:answer/answers} changed, {worse} for the worse.", count=count, worse=worse)
    return say("{count:answer/answers} changed, none for the worse.", count=count)


def diff_headline(diff: Diff) -> Message:
    """The move of the score, and the counts of findings."""
    old, new = diff.old.total, diff.new.total
    if old is None or new is None:
        move = say("One of the reviews has no score.")
    elif old == new:
        move = say("The score stays at {score}.", score=new)
    else:
        move = say("The score went from {old} to {new}.", old=old, new=new)
    counts = [
        say("{heading}: {count}", heading=change_heading(change), count=len(entries))
        for change, entries in diff.changes.items()
        if entries or change in (Change.NEW, Change.FIXED)
    ]
    return say("{move} {counts}.", move=move, counts=joined(counts))
