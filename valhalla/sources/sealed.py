"""A bounded folder of cache entries, which runs can share at the same time."""

import hashlib
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

from valhalla.records.limits import Limit

_SEAL_BYTES = 32


class SealedFolder:
    """A damaged, missing or unwritable entry is only a miss."""

    def __init__(self, folder: Path, limit: Limit) -> None:
        self._folder, self._limit = folder, limit
        self._has_grown = False

    def get(self, key: str) -> bytes | None:
        """The entry, if it is exactly what was stored under this key."""
        try:
            stored = (self._folder / key).read_bytes()
        except OSError:
            return None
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

    def trim(self) -> None:
        """Drop the oldest entries beyond the size limit."""
        if not self._has_grown:
            return
        room = self._limit.in_bytes
        found = []
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(OSError):  # another run has renamed or dropped it
                    found.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        for _, size, path in sorted(found, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    Path(path).unlink()


def _seal(key: str, packed: bytes) -> bytes:
    return hashlib.sha256(key.encode() + packed).digest()
