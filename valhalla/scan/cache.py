"""Keeps each file's facts under a hash of its content."""

import hashlib
import os
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from valhalla.model.facts.files import Format

MAX_BYTES = 256 * 2**20


class FactCache:
    """A damaged, missing or unwritable entry is only a miss."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "facts"
        self._has_grown = False

    def key(self, data: bytes, file_format: Format) -> str:
        """The name of the entry for these bytes."""
        return hashlib.sha256(_reader_version() + file_format.encode() + b"\0" + data).hexdigest()

    def get(self, key: str) -> bytes | None:
        """The encoded facts. zlib's checksum catches damage."""
        try:
            return zlib.decompress((self._folder / key).read_bytes())
        except (OSError, zlib.error):
            return None

    def put(self, key: str, encoded: bytes) -> None:
        """Store an entry whole or not at all, so that concurrent runs are safe."""
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as stream:
                stream.write(zlib.compress(encoded, 1))
            Path(stream.name).replace(self._folder / key)
            self._has_grown = True

    def trim(self, most: int = MAX_BYTES) -> None:
        """Drop the oldest entries beyond the size limit."""
        if not self._has_grown:
            return
        with suppress(OSError), os.scandir(self._folder) as entries:
            total = 0
            for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns):
                total += entry.stat().st_size
                if total > most:
                    Path(entry.path).unlink(missing_ok=True)


@cache
def _reader_version() -> bytes:
    """Changes with the readers' code, their libraries and the interpreter."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(sys.version.encode())
    for library in ("libcst", "radon", "packaging", "markdown-it-py", "PyYAML", "tomli"):
        digest.update(version(library).encode())
    for source in sorted([*package.glob("extract/**/*.py"), *package.glob("model/**/*.py")]):
        digest.update(source.read_bytes())
    return digest.digest()


def cache_folder() -> Path | None:
    """Valhalla's folder under XDG_CACHE_HOME; None where it cannot be written."""
    home = os.environ.get("XDG_CACHE_HOME", "")
    try:
        folder = (Path(home) if Path(home).is_absolute() else Path.home() / ".cache") / "valhalla"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):  # RuntimeError: no home folder
        return None
    return folder if os.access(folder, os.W_OK) else None
