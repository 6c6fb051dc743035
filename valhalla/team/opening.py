"""Opens reviews with their notes, whether saved or made on the spot."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from valhalla import pipeline
from valhalla.model.errors import ValhallaError
from valhalla.model.notes import Note
from valhalla.model.review import Review
from valhalla.render.storage import load_review
from valhalla.team.anchors import sightings_in
from valhalla.team.log import with_notes
from valhalla.team.notes_file import NOTES_FILE, read_notes


def folder_of(saved: Path) -> Path:
    """The folder of a saved review, given as its file or as that folder."""
    return saved if saved.is_dir() else saved.parent


def notes_beside(saved: Path) -> Path:
    """Where a saved review's notes are, unless the reviewer says otherwise."""
    return folder_of(saved) / NOTES_FILE


def is_inside(path: Path, target: str) -> bool:
    """Whether a path lies in the reviewed folder, whose owner may have put anything there."""
    folder = Path(target.removeprefix("file://")).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112  (a URL may be too long for a file name)
        return False
    pairs = ((os.path.abspath(path), os.path.abspath(folder)), (os.path.realpath(path), folder.resolve()))  # noqa: PTH100
    return any(Path(inner).is_relative_to(outer) for inner, outer in pairs)


def open_saved(saved: Path, notes: Path | None = None) -> Review:
    """A saved review with the given notes, else those beside it, else those that it was saved with."""
    review = load_review(saved)
    if notes is None and not notes_beside(saved).exists():
        return review
    return with_notes(review, read_notes(notes or notes_beside(saved)))


def notes_for(target: str, named: Path | None, output: Path | None) -> list[Note]:
    """The notes that a new review takes up: those named, else those where its reports go."""
    if named:
        return read_notes(named)
    if output and (beside := output / NOTES_FILE).exists() and not is_inside(beside, target):
        return read_notes(beside)
    return []


def annotated(review: Review, notes: list[Note], target: str, ref: str | None, cache: bool = True) -> Review:
    """A new review with its notes, and with each line that they cite looked up in the source."""
    if not notes:
        return review
    # A branch may have moved on since the review. A folder with no ref is read as it is on disk.
    is_as_on_disk = ref is None and os.path.isdir(Path(target).expanduser())  # noqa: PTH112
    pinned = ref if is_as_on_disk or review.target.subfolder else review.target.commit
    return with_notes(replace(review, sightings=sightings_in(target, pinned, notes, cache)), notes)


def is_saved(name: str) -> bool:
    """Whether an argument names a saved review, as opposed to something to review."""
    return os.path.isfile(name) or os.path.isfile(Path(name, "review.json")) or _is_lost_review(name)  # noqa: PTH113


def _is_lost_review(name: str) -> bool:
    return name.endswith(".json") and ":" not in name and not os.path.lexists(name)


def open_any(name: str, *, settings: str | None, snippets: bool, progress: Callable[[str], None]) -> Review:
    """A saved review, or a new one of a folder or URL."""
    if not is_saved(name):
        return pipeline.review(name, settings=settings, snippets=snippets, progress=progress)
    if settings:
        raise ValhallaError(
            f"{name} is a saved review, which --settings cannot change; name the repo itself."
        )
    return open_saved(Path(name)) if snippets else without_snippets(open_saved(Path(name)))


def without_snippets(review: Review) -> Review:
    """The review with no line of the source quoted."""
    return replace(review, findings=tuple(replace(finding, snippet="") for finding in review.findings))
