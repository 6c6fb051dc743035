"""`valhalla note`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from valhalla.cli.options import NoCache, Notes, Saved
from valhalla.cli.output import emit, show
from valhalla.records.errors import ValhallaError
from valhalla.records.notes import Choice, Decision, Entry, Judgement, Observation, Reply
from valhalla.records.review import Review
from valhalla.records.terms import Dimension, Severity
from valhalla.records.text import say

note = typer.Typer(
    help="Keep the team's notes on a saved review.", no_args_is_help=True, rich_markup_mode=None
)
Author = Annotated[str | None, typer.Option(metavar="NAME", help="Who says so. [default: git's user.name]")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why.")]


@note.command()
def add(
    saved: Saved,
    observation: Annotated[str, typer.Argument(metavar="OBSERVATION", help="What you saw.")],
    impact: Annotated[str, typer.Option(metavar="TEXT", help="What is likely to come of it.")],
    severity: Annotated[Severity, typer.Option(help="How much it matters.")],
    fix: Annotated[str | None, typer.Option(metavar="TEXT", help="What to do about it.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="FILE:LINE", help="Where, from the top of the repo.")
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="TARGET", help="Where to check the line. [default: the review's URL]"),
    ] = None,
    dimension: Annotated[Dimension | None, typer.Option(help="The dimension that it bears on.")] = None,
    author: Author = None,
    notes: Notes = None,
    no_cache: NoCache = False,
) -> None:
    """Add an entry of your own to the evidence log."""
    from valhalla.report.storage import load_review
    from valhalla.team import anchors, authoring, opening

    review = load_review(saved)
    if repo and notes is None and opening.is_inside(opening.notes_beside(saved), repo):
        raise ValhallaError(
            "The notes would lie inside the reviewed repo; name a file outside it with --notes."
        )
    place = None if at is None else anchors.parse_place(at)
    anchor = authoring.checked_anchor(review, place, repo, not no_cache) if place else None
    _record(
        Observation(observation, impact, severity, place, anchor, dimension, fix),
        review,
        author,
        saved,
        notes,
    )


@note.command()
def verdict(
    saved: Saved,
    finding: Annotated[str, typer.Argument(metavar="FINDING", help="The finding's id, or the start of it.")],
    verdict: Annotated[
        Judgement, typer.Argument(metavar="VERDICT", help="confirmed, false-alarm or accepted.")
    ],
    reason: Reason,
    author: Author = None,
    notes: Notes = None,
) -> None:
    """Judge a finding. Your later verdict replaces your earlier one."""
    from valhalla.report.storage import load_review
    from valhalla.team.authoring import verdict_on

    review = load_review(saved)
    _record(verdict_on(review, finding, verdict, reason), review, author, saved, notes)


@note.command()
def answer(
    saved: Saved,
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The checklist item's key.")],
    answer: Annotated[Reply, typer.Argument(metavar="ANSWER", help="met, unmet or not-applicable.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The evidence for your answer.")],
    author: Author = None,
    notes: Notes = None,
) -> None:
    """Answer an item of the deployment checklist."""
    from valhalla.report.storage import load_review
    from valhalla.team.authoring import answer_to

    review = load_review(saved)
    _record(answer_to(review, item, answer, reason), review, author, saved, notes)


@note.command()
def decide(
    saved: Saved,
    decision: Annotated[Choice, typer.Argument(metavar="DECISION", help="adopt, trial, hold or reject.")],
    reason: Reason,
    author: Author = None,
    notes: Notes = None,
) -> None:
    """Record the team's decision on the repo. It replaces any earlier one."""
    from valhalla.report.storage import load_review
    from valhalla.team.gist import gist_of

    review = load_review(saved)
    _record(Decision(decision, reason, gist_of(review)), review, author, saved, notes)


@note.command()
def withdraw(
    saved: Saved,
    note_id: Annotated[str, typer.Argument(metavar="NOTE", help="The note's id.")],
    reason: Reason,
    author: Author = None,
    notes: Notes = None,
) -> None:
    """Take a note back. It stays in the log, marked as withdrawn."""
    from valhalla.report.storage import load_review
    from valhalla.team import authoring, notes_file, opening

    review = load_review(saved)
    known = notes_file.read_notes(notes or opening.notes_beside(saved))
    _record(authoring.withdrawal_of(known, note_id, reason), review, author, saved, notes)


@note.command("list")
def list_notes(
    saved: Saved,
    format: Annotated[Literal["text", "json"], typer.Option(help="What to print.")] = "text",
    notes: Notes = None,
) -> None:
    """Show every note, and whether it still stands."""
    from valhalla.report import formats, team_terminal
    from valhalla.team.opening import open_saved

    review = open_saved(saved, notes)
    if format == "json":
        emit(formats.as_json(review.team.notes if review.team else ()))
    else:
        show(team_terminal.notes(review))


def _record(entry: Entry, review: Review, author: str | None, saved: Path, notes: Path | None) -> None:
    from valhalla.team import authoring, notes_file, opening

    path, signed = notes or opening.notes_beside(saved), authoring.signed(entry, review, author)
    notes_file.append_note(path, signed)
    done = say(
        "Added note {id} to {path}. `valhalla report` updates the reports.", id=signed.id, path=str(path)
    )
    emit(f"{done}\n")
