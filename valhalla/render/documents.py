"""Writes the files of a comparison, a diff or a batch, and never over somebody else's."""

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from valhalla.model.errors import ValhallaError

_SUFFIXES = ("json", "csv", "md", "html")


class _Header(msgspec.Struct):
    tool: dict[str, str]


def replace_file(path: Path, content: bytes) -> None:
    """Give a file its content in one step, which a crash cannot leave half done."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_folder(folder: Path, stem: str) -> None:
    """Refuse a folder that cannot be written, or whose files of this name are not from an earlier run."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise ValhallaError(f"Cannot write to {folder}: {nearest} is not a writable folder.")
    present = [path for suffix in _SUFFIXES if os.path.lexists(path := folder / f"{stem}.{suffix}")]
    if present and not _is_ours(folder / f"{stem}.json"):
        raise ValhallaError(
            f"{present[0]} is not from an earlier run, so it is left alone. "
            "Move it, or choose another folder with -o."
        )


def _is_ours(path: Path) -> bool:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Header).tool.get("name") == "valhalla"
    except (OSError, ValueError, msgspec.MsgspecError, RecursionError):
        return False


def write_documents(folder: Path, stem: str, texts: Mapping[str, str]) -> Path:
    """Write each text by its suffix, and return the page to open. The JSON goes first, to mark the rest."""
    check_folder(folder, stem)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for suffix in filter(texts.__contains__, _SUFFIXES):
            replace_file(folder / f"{stem}.{suffix}", texts[suffix].encode(errors="replace"))
    except OSError as error:
        raise ValhallaError(f"Cannot write to {folder}: {error.strerror}.") from error
    return folder / f"{stem}.html"
