"""Writes the files of a review, a comparison, a diff or a batch: all or none, and never over the user's."""

import codecs
import fcntl
import hashlib
import os
import re
import secrets
import shutil
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from valhalla.records.errors import ValhallaError

_BYTES_AT_ONCE = 2**20
MALFORMED = (ValueError, msgspec.MsgspecError, RecursionError)
FILES = {
    "review": ("review.json", "evidence.jsonl", "report.md", "report.html"),
    "comparison": ("comparison.json", "comparison.md", "comparison.html"),
    "diff": ("diff.json", "diff.md", "diff.html"),
    "batch": ("batch.json", "batch.csv", "batch.md", "batch.html"),
}
# How our files are known where no stamp lists them, as after a redirect. Each is matched at a file's start.
_SIGNATURES = {
    ".md": r"(?s)# .*\n(Made by|由) Valhalla \d[^\n]*\n\Z",
    ".html": r'(?s)<!doctype html>.*\n<footer class="quiet">(Made by|由) Valhalla \d',
    ".jsonl": r'\Z|\{"id":"[0-9a-f]+","rule":',
    ".csv": '"target","ref","commit","kind",',
}


class Header(msgspec.Struct):
    """What each of our JSON files starts with."""

    schema_version: int
    tool: dict[str, str]


class Stamp(msgspec.Struct, frozen=True, omit_defaults=True):
    """Digests that a folder keeps beside the reports, since those must be the same on every machine."""

    files: dict[str, str] = {}
    place: str | None = None  # where a repo with no origin lies, seen from this folder
    request: str | None = None  # what a batch asked for
    content: str | None = None  # the files that it got


def stamp_of(folder: Path, stem: str) -> Stamp:
    """The stamp of the last write, or an empty one."""
    with suppress(OSError, *MALFORMED):
        return msgspec.json.decode((folder / f".{stem}.stamp").read_bytes(), type=Stamp)
    return Stamp()


def forget_request(folder: Path) -> None:
    """Make a batch review this folder's repo again."""
    stamp = msgspec.structs.replace(stamp_of(folder, "review"), request=None, content=None)
    replace_file(folder / ".review.stamp", msgspec.json.encode(stamp))


def check_folder(folder: Path, stem: str) -> None:
    """Refuse a folder that cannot be written, or where a file that the user wrote or edited would be lost."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):  # noqa: PTH112 (Path.is_dir raises where a link cannot be followed)
        raise ValhallaError(f"Cannot write the reports to {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ValhallaError(
            f"Cannot write the reports to {folder}: permission denied. Choose another with -o."
        )
    digests = stamp_of(folder, stem).files
    for path in (folder / name for name in FILES[stem]):
        if path.is_dir():
            raise ValhallaError(f"Cannot write the reports to {folder}: {path.name} is a folder.")
        if os.path.lexists(path) and not _is_ours(path, digests.get(path.name)):
            raise ValhallaError(
                f"{path} is not as Valhalla wrote it, so it is left alone. "
                "Move it, or choose another folder with -o."
            )


def _is_ours(path: Path, digest: str | None) -> bool:
    with suppress(OSError, *MALFORMED):
        if path.is_file():
            if digest and _digest(path) == digest:
                return True
            data = _plain(path.read_bytes())
            if path.suffix == ".json":
                return msgspec.json.decode(data, type=Header).tool.get("name") == "valhalla"
            return not digest and bool(re.match(_SIGNATURES[path.suffix].encode(), data))
    return False


def _plain(data: bytes) -> bytes:
    """Without what git or an editor changes unasked."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while lines := file.read(_BYTES_AT_ONCE) + file.readline():
            digest.update(_plain(lines))
    return digest.hexdigest()[:16]


def write_files(
    folder: Path, stem: str, contents: Iterable[Iterable[bytes]], stamp: Stamp, keep: bool = False
) -> list[Path]:
    """Write each file of `FILES` in turn, piece by piece, and then the stamp.

    With `keep`, the old JSON moves to `earlier/`.
    """
    files, stamp_path = [folder / name for name in FILES[stem]], folder / f".{stem}.stamp"
    with ExitStack() as stack:
        drafts = {
            path: stack.enter_context(_drafted(path, pieces))
            for path, pieces in zip(files, contents, strict=True)
        }
        stamp = msgspec.structs.replace(stamp, files={p.name: _digest(draft) for p, draft in drafts.items()})
        drafts[stamp_path] = stack.enter_context(_drafted(stamp_path, [msgspec.json.encode(stamp), b"\n"]))
        stack.enter_context(_uninterrupted())
        if keep:
            old = folder / FILES[stem][0]
            (home := folder / "earlier" / _digest(old)).mkdir(parents=True, exist_ok=True)
            old.replace(home / old.name)
        stamp_path.unlink(missing_ok=True)  # or a power cut could make our own files look edited
        for path, draft in drafts.items():
            draft.replace(path)
    return files


@contextmanager
def writing(folder: Path, stem: str) -> Iterator[None]:
    """Make and check the folder, and keep other writers out of it."""
    try:
        with ExitStack() as stack:
            with suppress(OSError):  # the check names the cause, and a disk with no locks takes reports too
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(locked(folder))
            check_folder(folder, stem)
            folder.mkdir(parents=True, exist_ok=True)
            yield
    except OSError as error:
        raise ValhallaError(f"Cannot write the reports to {folder}: {error.strerror}.") from error


def write_documents(folder: Path, stem: str, texts: Mapping[str, str]) -> Path:
    """Write each text by its suffix, and return the page to open."""
    contents = [[texts[name.partition(".")[2]].encode(errors="replace")] for name in FILES[stem]]
    with writing(folder, stem):
        return write_files(folder, stem, contents, Stamp())[-1]


def replace_file(path: Path, content: bytes) -> None:
    """Give a file its content in one step, which a crash cannot leave half done."""
    with _drafted(path, [content]) as draft:
        draft.replace(path)


@contextmanager
def _drafted(path: Path, pieces: Iterable[bytes]) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())  # a network disk may only now say that it is full
        with suppress(OSError):
            shutil.copymode(path, draft)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The folder is locked, since each write replaces its file, and a lock file would get committed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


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
