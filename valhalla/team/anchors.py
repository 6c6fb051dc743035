"""Checks a cited line, and finds it again in a later version of its file."""

import posixpath
import re
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from valhalla.extract.text import decode
from valhalla.model.digests import digest_of, squeezed
from valhalla.model.errors import UnreadableFileError, ValhallaError
from valhalla.model.notes import Anchor, Note, NoteState, Observation, Sighting
from valhalla.model.places import Location
from valhalla.model.secrets import masked
from valhalla.model.snapshot import Snapshot
from valhalla.scan.cache import cache_folder
from valhalla.source import open_target

#: The lines of each file that exists, by path; None for one that is not text.
Sources = dict[str, list[str] | None]
_NEIGHBOURS = 2
_MOST_BYTES = 50 * 2**20


def parse_place(text: str) -> Location:
    """Read `FILE:LINE`, or `FILE` alone."""
    found = re.fullmatch(r"(.+?)(?::(-?\d{1,9}))?", text)
    if not found:
        raise ValhallaError("Cite a place as FILE:LINE, with the path from the top of the repo.")
    return Location(posixpath.normpath(found[1]), int(found[2]) if found[2] else None)


def read_sources(
    target: str, ref: str | None, paths: Collection[str], cache: bool = True
) -> tuple[Snapshot, Sources]:
    """Read a few files of a target. Only what a review would list can be read, so no path leads outside."""
    with tempfile.TemporaryDirectory(prefix="valhalla-") as scratch:
        folder = (cache_folder() if cache else None) or Path(scratch)
        snapshot = open_target(target, ref=ref, wanted=paths.__contains__, cache_dir=folder)
        return snapshot, {
            file.path: _lines(snapshot.root / file.path) if (file.size or 0) <= _MOST_BYTES else None
            for file in snapshot.files
            if file.path in paths
        }


def _lines(path: Path) -> list[str] | None:
    try:
        text = decode(path.read_bytes())
    except (OSError, UnreadableFileError):
        return None
    return [squeezed(masked(line[:2000])) for line in text.removesuffix("\n").split("\n")] if text else []


def anchor_at(place: Location, sources: Sources) -> Anchor | None:
    """The anchor of a cited line, which must exist. A whole file needs none."""
    if place.path not in sources:
        raise ValhallaError(f"The repo has no file {place.path!r}; give its path from the top of the repo.")
    if place.line is None:
        return None
    lines = sources[place.path]
    if lines is None:
        raise ValhallaError(f"{place.path} cannot be read as text; cite it with no line.")
    if not 1 <= place.line <= len(lines):
        raise ValhallaError(f"{place.path} has no line {place.line}; it has {len(lines)}.")
    text = lines[place.line - 1]
    if not text:
        raise ValhallaError(f"{place} is blank; cite a line that shows what you observed.")
    return Anchor(digest_of(text), *_surroundings(lines, place.line), lines.count(text) == 1)


def _surroundings(lines: Sequence[str], line: int) -> tuple[str, str]:
    before, after = list(filter(None, lines[: line - 1])), list(filter(None, lines[line:]))
    return digest_of(*before[-_NEIGHBOURS:]), digest_of(*after[:_NEIGHBOURS])


def sighting_of(place: Location, anchor: Anchor | None, sources: Sources) -> Sighting:
    """Where the cited line is now. A line such as `pass` is known only by its neighbours."""
    if place.path not in sources:
        return Sighting(NoteState.VANISHED)
    if anchor is None:
        return Sighting(NoteState.CURRENT, place)
    lines = sources[place.path] or []
    same = [number for number, text in enumerate(lines, 1) if digest_of(text) == anchor.text]
    if anchor.is_unique and len(same) == 1:
        return Sighting(NoteState.CURRENT, Location(place.path, same[0]))
    fits = {}
    for number in same:
        before, after = _surroundings(lines, number)
        fits[number] = (before == anchor.before) + (after == anchor.after)
    best = max(fits, key=lambda number: (fits[number], -abs(number - (place.line or 0))), default=None)
    if best is None or fits[best] < (1 if anchor.is_unique else 2):
        return Sighting(NoteState.CHANGED)
    return Sighting(NoteState.CURRENT, Location(place.path, best))


def sightings_in(
    target: str, ref: str | None, commit: str | None, notes: Sequence[Note], cache: bool = True
) -> dict[str, Sighting]:
    """What became of the place that each note cites, by the note's id. Nothing if `ref` has left `commit`."""
    cited = {
        note.id: (entry.location, entry.anchor)
        for note in notes
        if isinstance(entry := note.entry, Observation) and entry.location
    }
    if not cited:
        return {}
    snapshot, sources = read_sources(target, ref, {place.path for place, _ in cited.values()}, cache)
    if snapshot.commit != commit:
        return {}
    return {name: sighting_of(place, anchor, sources) for name, (place, anchor) in cited.items()}
