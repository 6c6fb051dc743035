"""Keeps a finished review, so that another command on the same files and options is answered at once."""

import hashlib
import posixpath
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from valhalla.model.facts.files import Format
from valhalla.model.limits import Limit, largest_file_bytes
from valhalla.model.review import Review
from valhalla.model.snapshot import Snapshot
from valhalla.scan.cache import FactCache
from valhalla.scan.scanner import is_wanted
from valhalla.source.names import on_disk


class Memo:
    """The entry for one snapshot under one set of options, in the cache of facts."""

    def __init__(self, store: FactCache, snapshot: Snapshot, options: object) -> None:
        self._store, self._snapshot, self._options = store, snapshot, options
        self._key = self._current_key()

    def _current_key(self) -> str:
        snapshot = self._snapshot
        about = (
            msgspec.structs.replace(snapshot, root=Path()),
            self._options,
            [limit.amount for limit in Limit],
        )
        digest = hashlib.sha256(_package_version() + repr(about).encode(errors="backslashreplace"))
        for file in snapshot.files:
            if file.size and file.size <= largest_file_bytes() and _may_be_read(file.path):
                with suppress(OSError):
                    digest.update(hashlib.sha256(on_disk(snapshot.root, file.path).read_bytes()).digest())
        return self._store.key(digest.digest(), Format.JSON)

    def recall(self) -> Review | None:
        """The review that was kept, if any."""
        with suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(self._store.get(self._key) or b"", type=Review)
        return None

    def keep(self, review: Review) -> None:
        """Store the review, unless a passing failure may have shaped it or a file changed meanwhile."""
        has_crash = any("crashed" in unknown.message.template for unknown in review.coverage.unknowns)
        if not review.skipped and not has_crash and self._current_key() == self._key:
            self._store.put(self._key, msgspec.msgpack.encode(review))


def _may_be_read(path: str) -> bool:
    """A requirements file can include a text file that is named like data."""
    return is_wanted(path) or posixpath.splitext(path)[1].lower() in ("", ".txt", ".in", ".pip", ".lock")


@cache
def _package_version() -> bytes:
    """Changes with any rule or table."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for path in sorted(package.rglob("*")):
        if path.suffix in (".py", ".toml", ".xz"):
            digest.update(path.read_bytes())
    return digest.digest()
