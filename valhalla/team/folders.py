"""Chooses the folder for a repo's reports, so that no two repos share reports or notes."""

import os
from pathlib import Path
from urllib.parse import unquote

from valhalla.records.digests import digest_of
from valhalla.records.identity import is_same_repo, origin_of
from valhalla.records.notes import NOTES_FILE
from valhalla.records.review import Review
from valhalla.report.documents import Stamp, stamp_of
from valhalla.report.storage import recognised_in
from valhalla.sources.names import from_disk
from valhalla.team.notes_file import read_notes


def place_of(target: str, folder: Path) -> str | None:
    """A digest of the way from a folder to a local target. It holds when both move together."""
    path = unquote(target.removeprefix("file://")) if target.startswith("file://") else target
    if not os.path.isdir(path := os.path.expanduser(path)):  # noqa: PTH111, PTH112  (a URL is no error)
        return None
    way = os.path.relpath(os.path.realpath(path), os.path.realpath(folder))
    return digest_of(ascii(from_disk(way)))


def source_of(review: Review, target: str, folder: Path) -> Stamp:
    """What a folder must remember to know its repo again. An origin is in the review itself."""
    return Stamp(place=None if origin_of(review.target.url) else place_of(target, folder))


def folder_for(review: Review, target: str, usual: Path) -> Path:
    """The usual folder; if another repo has that, one beside it whose name ends in a digest of this repo."""
    identity = origin_of(review.target.url) or place_of(target, usual)
    own = usual.with_name(f"{usual.name}-{digest_of(identity, review.target.subfolder)[:6]}")
    return own if own.exists() or _is_anothers(usual, review, target) else usual


def _is_anothers(folder: Path, review: Review, target: str) -> bool:
    if earlier := recognised_in(folder):
        return not is_same_repo(earlier, review, (stamp_of(folder, "review").place, place_of(target, folder)))
    # A team commits its notes alone, so a colleague's checkout has only those to go by.
    notes = read_notes(folder / NOTES_FILE) if (folder / NOTES_FILE).exists() else []
    return bool(notes) and origin_of(review.target.url) not in {origin_of(note.url) for note in notes}
