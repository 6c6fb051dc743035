"""Saves a review in a folder, which belongs to one repo, and opens a saved review."""

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from valhalla.records.errors import ValhallaError
from valhalla.records.identity import Recognised, is_same_repo
from valhalla.records.notes import NOTES_FILE
from valhalla.records.review import SCHEMA_VERSION, Review
from valhalla.report.documents import MALFORMED, Header, Stamp, stamp_of, write_files, writing
from valhalla.report.formats import evidence_lines, json_pieces, render_report

_Opened = TypeVar("_Opened")
_REVIEW_FILE = "review.json"


def write_reports(review: Review, folder: str | os.PathLike[str]) -> list[Path]:
    """Write review.json, evidence.jsonl, report.md and report.html. A failure leaves earlier ones intact.

    Another repo's review in the folder is kept under `earlier/`; if it has notes, the folder is refused.
    """
    return save(review, Path(folder))


def save(review: Review, folder: Path, source: Stamp | None = None) -> list[Path]:
    """As `write_reports`, for a caller that knows where the review came from."""
    with writing(folder, "review"):
        earlier, stamp = recognised_in(folder), stamp_of(folder, "review")
        places = stamp.place, source.place if source else None
        is_anothers = earlier is not None and not is_same_repo(earlier, review, places)
        if earlier and is_anothers and (folder / NOTES_FILE).exists():
            raise ValhallaError(
                f"{folder} holds the review and notes of {earlier.target.url or 'another folder'}. "
                f"Choose another with -o; if the repo has only moved, delete {folder / _REVIEW_FILE}."
            )
        if is_anothers or not earlier:
            stamp = Stamp()
        elif (earlier.modules, earlier.score) != (review.modules, review.score):
            stamp = Stamp(place=stamp.place)  # it no longer answers a batch's request
        return write_files(folder, "review", _contents(review), source or stamp, keep=is_anothers)


def _contents(review: Review) -> Iterator[Iterable[bytes]]:
    """Each file is made when its turn comes, since those of a large review are large."""
    yield json_pieces(review)
    yield [evidence_lines(review)]
    for name in ("markdown", "html"):
        yield [render_report(review, name).encode()]


def recognised_in(folder: Path) -> Recognised | None:
    """Whose review a folder holds. Most of a large one is passed over."""
    with suppress(ValhallaError):
        return _opened(folder / _REVIEW_FILE, Recognised) if os.path.isfile(folder / _REVIEW_FILE) else None  # noqa: PTH113
    return None


def saved_in(folder: Path) -> Review | None:
    """The review in a folder, if it has one that opens."""
    with suppress(ValhallaError):
        return load_review(folder / _REVIEW_FILE) if os.path.isfile(folder / _REVIEW_FILE) else None  # noqa: PTH113
    return None


def holds(folder: Path, saved: Path) -> bool:
    """Whether writing to a folder would replace a saved review, by whichever path or link it is named."""
    return (folder / _REVIEW_FILE).exists() and (folder / _REVIEW_FILE).samefile(_file_of(saved))


def _file_of(saved: Path) -> Path:
    return saved / _REVIEW_FILE if saved.is_dir() else saved


def load_review(path: str | os.PathLike[str]) -> Review:
    """Open a saved review.json, or the folder that holds one."""
    return _opened(_file_of(Path(path)), Review)


def _opened(file: Path, kind: type[_Opened]) -> _Opened:
    try:
        text = file.read_bytes().removeprefix(codecs.BOM_UTF8)
        if (found := msgspec.json.decode(text, type=Header).schema_version) > SCHEMA_VERSION:
            raise ValhallaError(f"{file} has format {found}, which needs a newer Valhalla.")
        return msgspec.json.decode(text, type=kind)
    except OSError as error:
        raise ValhallaError(f"Cannot open {file}: {error.strerror}.") from error
    except MALFORMED as error:
        raise ValhallaError(f"{file} is not a saved review: {error}.") from error
