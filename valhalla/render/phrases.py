"""Sentences about a review that every report shares."""

from valhalla.model.review import WHOLE_REPO, Evidence, Location, Measure, Review
from valhalla.model.terms import Dimension, ModelHome, Zone
from valhalla.model.text import Message, joined, listing, say
from valhalla.render.hardware import supported


def identity(review: Review) -> list[tuple[Message, Evidence]]:
    """What the repo is, its model code and its licence."""
    target = review.target
    kind = say("{kind}: {why}", kind=Message(target.kind.value), why=target.kind_evidence.message)
    return [
        (say("What it is"), Evidence(kind, target.kind_evidence.location)),
        (say("Model code"), target.model_evidence),
        (say("Licence"), target.licence_evidence),
        *supported(review),
    ]


def dimension_note(review: Review, dimension: Dimension) -> Message | None:
    """The weakest zone, or why there is no score."""
    detail = review.score.details[dimension]
    if detail.weakest_zone and len(detail.zones) > 1:
        zone = detail.weakest_zone
        return say("weakest: {zone} ({score})", zone=zone.label, score=detail.zones[zone])
    if detail.weakest_zone:
        return say("only zone: {zone}", zone=detail.weakest_zone.label)
    return detail.reason


def analysed(review: Review) -> Message:
    """How much code was read."""
    sizes = review.coverage.zones.values()
    return say(
        "{files:Python file/Python files} with {lines:line/lines} of code",
        files=sum(size.files for size in sizes),
        lines=sum(size.lines for size in sizes),
    )


def not_analysed(review: Review) -> Message:
    """In one sentence, all that the scores leave out."""
    coverage, parts = review.coverage, []
    if review.target.model_home not in (ModelHome.HERE, ModelHome.UNKNOWN):
        parts.append(say("the model's own code"))
    if review.skipped:
        names = listing((entry.path for entry in review.skipped), 1)
        parts.append(
            say("{count:unreadable file/unreadable files} ({names})", count=len(review.skipped), names=names)
        )
    if lines := sum(entry.size.lines for entry in coverage.set_aside if entry.size):
        parts.append(say("{lines:line/lines} of vendored or generated code", lines=lines))
    if omitted := [entry.path for entry in coverage.set_aside if entry.size is None]:
        parts.append(listing(omitted, 2))
    parts += [
        say("{count:file/files} of {language}", count=count, language=language)
        for language, count in coverage.other_languages.items()
    ]
    if excluded := [pattern for pattern, count in coverage.excluded.items() if count]:
        parts.append(say("what you excluded ({names})", names=listing(excluded, 2)))
    if coverage.unknowns:
        parts.append(say("{count:point/points} that analysis cannot tell", count=len(coverage.unknowns)))
    return joined(parts) if parts else say("nothing was skipped")


def figure(measure: Measure, zone: Zone) -> str:
    """One cell of the table of measures."""
    ratio = measure.zones.get(zone)
    if ratio is None:
        return "–"
    if measure.is_density:
        return f"{1000 * ratio.count / ratio.of:.1f}"
    return f"{100 * ratio.count // ratio.of}% of {ratio.of:,}"


def place(location: Location) -> str:
    """A location for the reader; "" for the repo as a whole."""
    return "" if location == WHOLE_REPO else str(location)
