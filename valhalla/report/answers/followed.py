"""The model's code in its packages, in words. A place in a package is text, and never a link."""

import re
from itertools import groupby
from typing import NamedTuple

from valhalla.records.followed import Basis, Choice, Family, OnGpu, Standing
from valhalla.records.hardware import Branch, GateRow
from valhalla.records.places import Evidence, Location
from valhalla.records.review import Followed, Review
from valhalla.records.terms import Severity
from valhalla.records.text import Message, joined, listing, say, verbatim
from valhalla.report.answers.row import Row, Tone

# Of the common GPUs, one without bfloat16 and FlashAttention-2, and one with them.
_SHOWN = ("T4", "A100")
# Many models are built from these classes of diffusers, so their age says nothing of what one needs.
_BUILDING_BLOCK = re.compile(r"(?:UNet\w*|Transformer2D|ControlNet|VQ)Model|AutoencoderKL")


class Span(NamedTuple):
    """GPUs that fare alike."""

    gpus: str
    attention: Choice
    dtype: Choice


def rows(review: Review) -> list[Row]:
    """Since when each library has the model, and what a GPU takes in the first of them."""
    known = [part for part in review.followed if part.families[0].first_release]
    if not known:
        return []
    word, *rest = (_range(part) for part in known)
    name = known[0].families[0].name
    since = say("`{name}` first came with it", name=name)
    if rest:
        since = say("{others}; `{name}` first came with these", others=joined(rest), name=name)
    evidence = Evidence(since, known[0].loaded_at)
    needs = Row("model needs", say("Model needs"), word, Tone.PLAIN, evidence)
    found = [] if _BUILDING_BLOCK.fullmatch(name) else [needs]
    first = next((part for part in known if part.on_gpus), known[0])
    is_chosen = bool(review.hardware and review.hardware.is_chosen)
    if gpus := [each for each in first.on_gpus if is_chosen or each.gpu in _SHOWN][:2]:
        standings = {choice.standing for each in gpus for choice in (each.attention, each.dtype)}
        tone = Tone.CARE if standings & {Standing.SLOWER, Standing.FAILS} else Tone.PLAIN
        word, *rest = map(_taken, gpus)
        where = (
            say("{taken}, in {package}", taken=rest[0], package=first.package)
            if rest
            else say("in {package}", package=first.package)
        )
        found.append(Row("model path", say("Attention"), word, tone, Evidence(where, first.loaded_at)))
    return found


def _range(part: Followed) -> Message:
    family = part.families[0]
    if family.last_release:
        return say(
            "{package} {first} to {last}",
            package=part.package,
            first=str(family.first_release),
            last=family.last_release,
        )
    return verbatim(f"{part.package}>={family.first_release}")


def _taken(each: OnGpu) -> Message:
    return say(
        "{gpu}: {attention}; dtype {dtype}",
        gpu=each.gpu,
        attention=each.attention.value,
        dtype=each.dtype.value,
    )


def place(part: Followed, location: Location | None) -> Message:
    """The package, version, file and line."""
    if location is None:
        return verbatim("")
    return say(
        "`{package} {version}: {place}`", package=part.package, version=part.version, place=str(location)
    )


def scores(part: Followed) -> Message:
    """The part's size and scores."""
    if not (part.paths or part.unread):
        return say("It has no file of its own for the model, and runs that of transformers.")
    files = say(
        "{files:file/files} with {lines:line/lines} of code", files=part.size.files, lines=part.size.lines
    )
    scored = [
        say("{dimension} ({score})", dimension=Message(dimension.value), score=score)
        for dimension, score in part.score.dimensions.items()
        if score is not None
    ]
    if part.score.total is None:
        return say("{files}.", files=files)
    return say("{files}. {total}/100: {scores}.", files=files, total=part.score.total, scores=joined(scored))


def about(part: Followed, family: Family) -> Evidence:
    """What shows the family, where it is defined, and which releases have it."""
    message = say(
        "`{name}`, defined at {place}: {why}.",
        name=family.name,
        place=place(part, family.definition),
        why=family.shown_by.message,
    )
    if family.basis is not Basis.PACKAGE and family.first_release:
        message = say(
            "{message} The first {package} with it is {first}.",
            message=message,
            package=part.package,
            first=family.first_release,
        )
    if family.last_release:
        message = say("{message} The last is {last}.", message=message, last=family.last_release)
    return Evidence(message, family.shown_by.location)


def notes(part: Followed) -> list[Evidence]:
    """The families, the assumptions, and the files that could not be read."""
    unread = (
        [Evidence(say("These files could not be read: {files}", files=listing(part.unread)))]
        if part.unread
        else []
    )
    assumed = (
        Evidence(say("Assumed: {what}.", what=each.message), each.location) for each in part.assumptions
    )
    return [*(about(part, family) for family in part.families), *assumed, *unread]


def spans(part: Followed) -> list[Span]:
    """The GPUs in order, neighbours that fare alike together."""
    alike = groupby(part.on_gpus, key=lambda each: (each.attention, each.dtype))
    return [Span(", ".join(each.gpu for each in group), *choices) for choices, group in alike]


def gates(part: Followed) -> list[Message]:
    """The branches on the environment in the part's own files."""
    rows = [row for row in part.hardware.gates if not row.is_routine]
    names = [target.name for target in part.hardware.targets]
    return [
        say(
            "`{condition}`: {outcome} {place}",
            condition=row.subject if "?" in row.condition else row.condition or row.subject,
            outcome=_outcome(row, names),
            place=place(part, row.location),
        )
        for row in rows
    ]


def _outcome(row: GateRow, names: list[str]) -> Message:
    words = {
        Branch.TAKEN: say("holds"),
        Branch.NOT_TAKEN: say("does not hold"),
        Branch.UNKNOWN: say("unknown"),
    }
    branches = dict.fromkeys(cell.branch for cell in row.cells)
    if len(branches) == 1:
        return words[row.cells[0].branch]
    return joined(
        say(
            "{outcome} on {gpus}",
            outcome=words[branch],
            gpus="/".join(n for n, c in zip(names, row.cells, strict=True) if c.branch is branch),
        )
        for branch in branches
    )


def findings(part: Followed) -> list[Message]:
    """Each finding that is more than a note, with its place."""
    return [
        say(
            "[{severity}] {observation} {place}",
            severity=Message(f.severity.value),
            observation=f.wording.observation,
            place=place(part, f.location),
        )
        for f in part.findings
        if f.severity is not Severity.INFO
    ]


def lost(review: Review) -> list[Message]:
    """The packages that were not followed, with the causes."""
    return [
        say(
            "{package} was not followed: {reason}.",
            package=each.package or say("The repo's own package"),
            reason=each.reason,
        )
        for each in review.unfollowed
    ]
