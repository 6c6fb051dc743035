"""Keeps a finished review, so that another command on the same files and options is answered at once."""

import hashlib
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec

from valhalla.records.facts.files import Format
from valhalla.records.limits import Limit
from valhalla.records.packages import IndexUnavailableError
from valhalla.records.resolving import Resolving
from valhalla.records.review import Review
from valhalla.records.snapshot import Snapshot
from valhalla.scan.cache import FactCache
from valhalla.scan.formats import format_of
from valhalla.scan.scanner import most_bytes
from valhalla.sources.hub_metadata import hub_in_use, is_hub_offline
from valhalla.sources.names import on_disk
from valhalla.sources.package_index.settings import user_settings

# Today's answer changes with the next upload. A past day's changes only when a release is yanked or deleted.
_SECONDS_FOR_TODAY = 10 * 60
_SECONDS_FOR_A_PAST_DAY = 24 * 60 * 60
_ONLY_OF_PACE = (Limit.INDEX_CONNECTIONS, Limit.BATCH_CONNECTIONS)


class _Entry(msgspec.Struct):
    review: Review
    included: dict[str, str]  # the key of each file that was read only because a manifest includes it
    good_until: float


class Memo:
    """The entry for one snapshot under one set of options, in the cache of facts."""

    def __init__(self, store: FactCache, snapshot: Snapshot, options: object, resolving: Resolving) -> None:
        self._store, self._snapshot, self._resolving = store, snapshot, resolving
        self._options = options, resolving, resolving.day, None if resolving.offline else _servers_in_use()
        self._started = time.time()
        self._sizes = {file.path: file.size for file in snapshot.files if file.size}
        self._formats = {path: found for path in self._sizes if (found := format_of(path))}
        self._at_start = dict(self._digests(self._formats))

    def _read(self, path: str) -> bytes:
        return on_disk(self._snapshot.root, path).read_bytes()

    def _digests(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """They show an edit during the review. They cover secrets, so they are never stored."""
        for path in paths:
            if self._sizes[path] <= most_bytes(self._formats.get(path, Format.REQUIREMENTS)):
                with suppress(OSError, MemoryError):  # the review lists the file as skipped
                    yield path, hashlib.sha256(self._read(path)).digest()

    def _name(self, keys: dict[str, str]) -> str:
        about = (
            package_version(),
            msgspec.structs.replace(self._snapshot, root=Path()),
            self._options,
            [limit.amount for limit in Limit if limit not in _ONLY_OF_PACE],
            keys,
        )
        return self._store.key(repr(about).encode(errors="backslashreplace"), Format.JSON)

    def _keys_of(self, digests: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, str]]:
        for path, digest in digests:
            file_format = self._formats.get(path, Format.REQUIREMENTS)
            with suppress(OSError, MemoryError):
                yield path, self._store.file_key(path, file_format, digest, partial(self._read, path)).name

    def recall(self) -> Review | None:
        """The review that was kept, if any."""
        keys = {}
        for path, key in self._keys_of(self._at_start.items()):
            if not self._store.holds(key):  # never read, so the other files need not be searched for secrets
                return None
            keys[path] = key
        with suppress(msgspec.DecodeError):
            entry = msgspec.msgpack.decode(self._store.get(self._name(keys)) or b"", type=_Entry)
            included = dict(self._keys_of(self._digests(entry.included)))
            if self._started < entry.good_until and included == entry.included:
                return entry.review
        return None

    def keep(self, review: Review, read: Iterable[str]) -> None:
        """Store the review, unless a passing failure may have shaped it or a file changed meanwhile."""
        is_whole = not (review.coverage.is_cut_short or (review.starts and review.starts.interruption))
        is_whole &= not any(each.is_passing for each in review.unfollowed)
        known = review.answers and review.answers.vulnerabilities
        is_whole &= not (known and known.is_interrupted)
        if review.skipped or not is_whole:
            return
        name = self._name(dict(self._keys_of(self._at_start.items())))
        if dict(self._digests(self._formats)) != self._at_start:
            return
        paths = [path for path in read if path in self._sizes and path not in self._formats]
        is_settled = self._resolving.is_past and is_hub_offline()  # the Hub answers for today alone
        seconds = _SECONDS_FOR_A_PAST_DAY if is_settled else _SECONDS_FOR_TODAY
        entry = _Entry(
            review,
            dict(self._keys_of(self._digests(paths))),
            math.inf if self._resolving.offline else self._started + seconds,
        )
        with suppress(OSError):
            if all(on_disk(self._snapshot.root, path).stat().st_ctime < self._started for path in paths):
                self._store.put(name, msgspec.msgpack.encode(entry))


def _servers_in_use() -> object:
    hub = hub_in_use()
    try:
        return user_settings(), hub
    except IndexUnavailableError as error:  # the review will say so, if it has anything to ask
        return error.cause, hub


@cache
def package_version() -> bytes:
    """Changes with any rule or table."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for folder, below, names in os.walk(package):
        below[:] = sorted(set(below) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith((".py", ".toml", ".xz", ".zip")):
                digest.update(Path(folder, name).read_bytes())
    return digest.digest()
