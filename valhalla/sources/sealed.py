"""A bounded folder of cache entries, which runs can share at the same time."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from valhalla.records.limits import Limit

_SEAL_BYTES = 32
_FILLED_AFTER_TRIMMING = 0.875  # a folder left full would be listed again by every run


class SealedFolder:
    """A damaged, missing or unwritable entry is only a miss."""

    def __init__(self, folder: Path, limit: Limit) -> None:
        self._folder, self._limit = folder, limit
        # The folder's size when it was last listed, then that of each entry stored since, a line each.
        self._tally = folder.with_suffix(".sizes")
        self._has_grown = False

    def get(self, key: str) -> bytes | None:
        """The entry, if it is exactly what was stored under this key. It then counts as new."""
        path = self._folder / key
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        seal, packed = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        return zlib.decompress(packed) if seal == _seal(key, packed) else None

    def put(self, key: str, encoded: bytes) -> None:
        """Store an entry whole or not at all, so that concurrent runs are safe."""
        packed = zlib.compress(encoded, 1)
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(dir=self._folder)
            try:
                with os.fdopen(descriptor, "wb") as stream:
                    stream.write(_seal(key, packed) + packed)
                Path(draft).replace(self._folder / key)
            except OSError:
                Path(draft).unlink()
            self._has_grown = True
            # Only a listing starts a tally, since the folder may hold entries that none has counted.
            with os.fdopen(os.open(self._tally, os.O_WRONLY | os.O_APPEND), "wb") as tally:
                tally.write(b"%d\n" % (_SEAL_BYTES + len(packed)))

    def trim(self) -> None:
        """Past the size limit, drop the entries that have been unused for longest."""
        if not self._has_grown or self._is_within_limit():
            return
        entries = sorted(self._listed())
        size = sum(length for _, length, _ in entries)
        if size > self._limit.in_bytes:
            for _, length, path in entries:
                if size <= self._limit.in_bytes * _FILLED_AFTER_TRIMMING:
                    break
                size -= length
                with suppress(OSError):
                    Path(path).unlink()
        with suppress(OSError):
            self._tally.write_bytes(b"%d\n" % size)

    def _is_within_limit(self) -> bool:
        """By the tally, as listing a full folder takes a third as long as a small review."""
        try:
            sizes = self._tally.read_bytes().split()
            return bool(sizes) and sum(map(int, sizes)) <= self._limit.in_bytes
        except (OSError, ValueError):
            return False

    def _listed(self) -> Iterator[tuple[int, int, str]]:
        """Each entry's last use, size and path."""
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(OSError):  # another run has renamed or dropped it
                    yield entry.stat().st_mtime_ns, entry.stat().st_size, entry.path


def _seal(key: str, packed: bytes) -> bytes:
    return hashlib.sha256(key.encode() + packed).digest()
