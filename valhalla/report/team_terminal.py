"""Notes, comparisons, diffs and batches for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table

from valhalla.records.comparison import AnswerCell, Batch, Candidate, Change, Comparison, Diff
from valhalla.records.places import Location
from valhalla.records.review import Finding, Review
from valhalla.records.text import Message, say
from valhalla.report import phrases, side_by_side, team_phrases
from valhalla.report.escaping import plain
from valhalla.report.side_by_side import Cell, Row
from valhalla.report.wrapping import Text

_STYLES = {
    **dict.fromkeys(("good", "sound"), "green"),
    **dict.fromkeys(("fair", "care", "adopt-with-care"), "yellow"),
    **dict.fromkeys(("poor", "fails", "risky"), "red"),
}
_MOST_LISTED = 10


def notes(review: Review) -> RenderableType:
    """Every note with its state."""
    if not review.team:
        return _line(say("There are no notes yet."))
    parts: list[RenderableType] = [_line(team_phrases.team_line(review, review.team), "bold")]
    for view in team_phrases.note_views(review):
        warning = _line(f"[{view.warning}] " if view.warning else "", "yellow")
        place = _line(f" ({where})" if (where := phrases.place(view.location)) else "", "cyan")
        parts += ["", Text.assemble(warning, _line(f"[{view.label}] ", "bold"), _line(view.heading), place)]
        parts.append(_table([("", view.detail), ("", view.byline)]))
    return Group(*parts)


def comparison(compared: Comparison) -> RenderableType:
    """The answers and scores in columns, what decides each outcome, and the conclusion."""
    candidates = compared.candidates
    answers = [
        Row(cells[0].label, [Cell(cell.word, cell.tone) for cell in cells])
        for cells in side_by_side.answer_lines(candidates, with_outcome=True)
    ]
    scores = side_by_side.score_rows(candidates, compared.common_totals)
    parts = [_columns(candidates, [*answers, Row(Message(""), []), *scores]), ""]
    for candidate in candidates:
        if causes := side_by_side.deciding(candidate):
            parts.append(
                _line(say("{name}: {outcome}", name=candidate.label, outcome=candidate.outcome.label), "bold")
            )
            parts += _bullets(list(map(_with_evidence, causes)))
    return Group(*parts, "", _line(compared.conclusion, "bold"), *_bullets(compared.caveats))


def _with_evidence(cell: AnswerCell) -> str:
    answer = f"{cell.label}{say(': ')}{cell.word}"
    if not (cell.evidence and side_by_side.has_grounds(cell)):
        return answer
    return _placed(f"{answer} · {cell.evidence.message}", cell.evidence.location)


def _placed(text: object, location: Location) -> str:
    return f"{text} ({place})" if (place := phrases.place(location)) else str(text)


def diff(changed: Diff) -> RenderableType:
    """The answers that changed, both scores, why they differ, and the findings that came and went."""
    sides = (changed.old, changed.new)
    answers = [
        (
            Cell(say("worse"), "fails") if each.is_worse else say("changed"),
            _placed(each.message, each.location),
        )
        for each in changed.answers
    ]
    parts = [
        _line(side_by_side.answers_headline(changed), "bold"),
        *(_first_of(answers) if answers else ()),
        "",
        _columns(sides, side_by_side.score_rows(sides, with_info=True)),
        "",
        _line(side_by_side.diff_headline(changed), "bold"),
    ]
    parts += _bullets(changed.caveats)
    if changed.moves:
        moves = [(f"{move.points:+.1f}", move.rule, move.why) for move in changed.moves]
        parts += ["", _line(say("Why the score moved"), "bold"), *_first_of(moves)]
    for change, entries in changed.changes.items():
        if entries and change is not Change.UNCHANGED:
            rows = [
                (Message(entry.finding.severity.value), _cited(entry.finding, entry.why)) for entry in entries
            ]
            parts += ["", _line(side_by_side.change_heading(change), "bold"), *_first_of(rows)]
    return Group(*parts)


def batch(done: Batch) -> RenderableType:
    """A line for each repo, with the answers that decide its outcome; then why any failed."""
    results = done.results
    rows: list[Sequence[object]] = [
        (say("Repo"), say("Score"), say("Blockers"), say("Verdict"), say("Outcome"), say("Why"))
    ]
    lines = side_by_side.answer_lines(results, with_outcome=True)
    for result, outcome in zip(results, lines[0] if results else (), strict=True):
        decided = ("decision",) if result.decision else ()
        causes = [cell for cell in result.answers if cell.key in (*result.decided_by, *decided)]
        rows.append(
            (
                result.label,
                "–" if result.total is None else result.total,
                result.blockers,
                Message(result.verdict.value),
                Cell(outcome.word, outcome.tone),
                team_phrases.told(causes) if causes else "",
            )
        )
    failures = [
        say("{name} failed: {error}", name=row.folder, error=row.error) for row in done.rows if row.error
    ]
    return Group(*([_table(rows)] if rows[1:] else []), *(_line(failure, "red") for failure in failures))


def _cited(finding: Finding, why: Message | None) -> str:
    asides = filter(None, (phrases.place(finding.location), why))
    return " ".join([str(finding.wording.observation), *(f"({aside})" for aside in asides)])


def _first_of(rows: Sequence[Sequence[object]]) -> Iterator[RenderableType]:
    yield _table(rows[:_MOST_LISTED])
    if rest := len(rows[_MOST_LISTED:]):
        yield _line(say("and {count} more in the full report", count=rest))


def _columns(candidates: Sequence[Candidate], rows: Iterable[Row]) -> RenderableType:
    head = ("", *(Cell(candidate.label, is_best=True) for candidate in candidates))
    return _table([head, *((row.heading, *row.cells) for row in rows)])


def _bullets(messages: Sequence[object]) -> list[RenderableType]:
    return [_table((("-", message) for message in messages), gap=1)] if messages else []


def _table(rows: Iterable[Sequence[object]], gap: int = 2) -> Table:
    table = Table.grid(padding=(0, gap))
    for row in rows:
        while len(table.columns) < len(row):
            table.add_column(overflow="fold")
        table.add_row(*map(_line, row))
    return table


def _line(value: object, style: str = "") -> Text:
    if isinstance(value, Cell):
        return _line(value.text, f"{'bold' * value.is_best} {_STYLES.get(value.tone, '')}".strip())
    return Text(plain(value), style)
