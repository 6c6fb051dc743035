"""Writes a review's four files, and opens a saved review."""

import codecs
import os
import secrets
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from valhalla.model.errors import ValhallaError
from valhalla.model.review import SCHEMA_VERSION, Review
from valhalla.render.formats import encoded_json, evidence_lines, render_report

_REVIEW_FILE = "review.json"
# The review comes first: it marks the folder as ours, and the others can be made again from it.
_FILES = (_REVIEW_FILE, "evidence.jsonl", "report.md", "report.html")
_MALFORMED = (ValueError, msgspec.MsgspecError, RecursionError)


class _Header(msgspec.Struct):
    schema_version: int
    tool: dict[str, str]


def write_reports(review: Review, folder: str | os.PathLike[str]) -> list[Path]:
    """Write review.json, evidence.jsonl, report.md and report.html. A failure leaves earlier ones intact."""
    home = Path(folder)
    check_destination(home)
    markdown, html = (render_report(review, name).encode() for name in ("markdown", "html"))
    texts = dict(zip(_FILES, (encoded_json(review), evidence_lines(review), markdown, html), strict=True))
    drafts = {name: home / f".{name}.{secrets.token_hex(4)}" for name in texts}
    try:
        with _uninterrupted():
            home.mkdir(parents=True, exist_ok=True)
            try:
                for name, text in texts.items():
                    _write(drafts[name], text)
                return [draft.replace(home / name) for name, draft in drafts.items()]
            finally:
                for draft in drafts.values():
                    with suppress(OSError):
                        draft.unlink()
    except OSError as error:
        raise ValhallaError(f"Cannot write the reports to {home}: {error.strerror}.") from error


def _write(path: Path, text: bytes) -> None:
    path.write_bytes(text)
    with path.open("ab") as file:
        os.fsync(file.fileno())  # a network disk may only now say that it is full


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and its kin, so that the folder never holds files of two reviews."""
    arrived: list[int] = []
    earlier = {}
    with suppress(ValueError):  # not the main thread, which is the only one that signals interrupt
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not None:
                earlier[number] = signal.signal(number, lambda number, _: arrived.append(number))
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        for pending in arrived:
            signal.raise_signal(pending)


def check_destination(folder: Path) -> None:
    """Refuse a folder that cannot take the reports, or where they would replace somebody's files."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):  # noqa: PTH112 (Path.is_dir raises where a link cannot be followed)
        raise ValhallaError(f"Cannot write the reports to {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ValhallaError(
            f"Cannot write the reports to {folder}: permission denied. Choose another with -o."
        )
    present = [name for name in _FILES if os.path.lexists(folder / name)]
    if present and not _is_ours(folder / _REVIEW_FILE):
        raise ValhallaError(
            f"{folder / present[0]} is not from an earlier review, so it is left alone. "
            "Move it, or choose another folder with -o."
        )
    for name in present:
        if (folder / name).is_dir():  # or the files before it would be replaced, and the rest not
            raise ValhallaError(f"Cannot write the reports to {folder}: {name} is a folder.")


def _is_ours(path: Path) -> bool:
    try:
        return msgspec.json.decode(_read(path), type=_Header).tool.get("name") == "valhalla"
    except (OSError, *_MALFORMED):
        return False


def _read(path: Path) -> bytes:
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


def load_review(path: str | os.PathLike[str]) -> Review:
    """Open a saved review.json, or the folder that holds one."""
    file = Path(path) / _REVIEW_FILE if Path(path).is_dir() else Path(path)
    try:
        text = _read(file)
        if (found := msgspec.json.decode(text, type=_Header).schema_version) > SCHEMA_VERSION:
            raise ValhallaError(f"{file} has format {found}, which needs a newer Valhalla.")
        return msgspec.json.decode(text, type=Review)
    except OSError as error:
        raise ValhallaError(f"Cannot open {file}: {error.strerror}.") from error
    except _MALFORMED as error:
        raise ValhallaError(f"{file} is not a saved review: {error}.") from error
