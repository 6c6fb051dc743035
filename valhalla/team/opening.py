"""Opens reviews with their notes, whether saved or made on the spot."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from valhalla.records.errors import TargetError, ValhallaError
from valhalla.records.notes import NOTES_FILE, Note
from valhalla.records.review import Review
from valhalla.records.text import Message, say
from valhalla.report.storage import load_review
from valhalla.team.anchors import sightings_in
from valhalla.team.log import with_notes
from valhalla.team.notes_file import read_notes
from valhalla.team.quotations import remasked, without_snippets

if TYPE_CHECKING:
    from valhalla.team.asking import Asking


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
    review = remasked(load_review(saved))
    if notes is None and not notes_beside(saved).exists():
        return with_notes(review, [logged.note for logged in review.team.notes]) if review.team else review
    return with_notes(review, read_notes(notes or notes_beside(saved)))


def notes_for(
    target: str, named: Path | None, output: Path | None, warn: Callable[[Message], object] = lambda _: None
) -> list[Note]:
    """The notes that a new review takes up: those named, else those where its reports go."""
    if named:
        return read_notes(named)
    if output is None or not (beside := output / NOTES_FILE).exists():
        return []
    if is_inside(beside, target):
        warn(
            say(
                "{path} lies inside the reviewed repo, so it counts only if named with --notes.",
                path=str(beside),
            )
        )
        return []
    return read_notes(beside)


def annotated(review: Review, notes: list[Note], target: str, ref: str | None, cache: bool = True) -> Review:
    """A new review with its notes, and with each line that they cite looked up in the source.

    Where the source cannot be read again as it was reviewed, those notes say that they are unchecked.
    """
    if not notes:
        return review
    with suppress(TargetError):
        review = replace(review, sightings=sightings_in(target, ref, review.target.commit, notes, cache))
    return with_notes(review, notes)


def is_saved(name: str) -> bool:
    """Whether an argument names a saved review. A repo cannot pass for one by holding a review.json."""
    if not os.path.isdir(name):  # noqa: PTH112
        return os.path.lexists(name) or (name.endswith(".json") and ":" not in name)
    folder = Path(name)
    signs_of_a_repo = (path for pattern in (".git", "README*", "**/*.py") for path in folder.glob(pattern))
    return os.path.isfile(folder / "review.json") and not any(signs_of_a_repo)  # noqa: PTH113


def open_any(name: str, asking: "Asking", progress: Callable[[str], None]) -> Review:
    """A saved review, or a new one of a folder or URL."""
    if not is_saved(name):
        return asking.review(name, progress=progress)
    if asking.settings:
        raise ValhallaError(
            f"{name} is a saved review, which --settings cannot change; name the repo itself."
        )
    return open_saved(Path(name)) if asking.snippets else without_snippets(open_saved(Path(name)))
