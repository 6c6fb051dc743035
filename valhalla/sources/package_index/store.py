"""What is kept of an index between reviews."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

import msgspec

from valhalla.records.limits import Limit
from valhalla.sources.claims import Claims
from valhalla.sources.sealed import SealedFolder

_Value = TypeVar("_Value")


class Store(SealedFolder):
    """Typed entries. `salt` changes with the code that makes them."""

    def __init__(self, folder: Path, salt: bytes) -> None:
        super().__init__(folder / "packages", Limit.PACKAGE_CACHE_MIB)
        self._salt = salt
        self._lock = threading.Lock()
        self._makers: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._claims = Claims(self._folder)

    def close(self) -> None:
        """Wait for no other process, and bring the folder within its bound."""
        self._claims.stop_waiting()
        self.trim()

    def _name(self, key: object) -> str:
        return hashlib.sha256(self._salt + msgspec.msgpack.encode(key)).hexdigest()

    def load(self, key: object, kind: type[_Value]) -> _Value | None:
        """The entry, if there is one."""
        encoded = self.get(self._name(key))
        return None if encoded is None else msgspec.msgpack.decode(encoded, type=kind)

    def save(self, key: object, value: object) -> None:
        """Add or replace an entry."""
        self.put(self._name(key), msgspec.msgpack.encode(value))

    def kept(
        self,
        key: object,
        kind: type[_Value],
        make: Callable[[], _Value],
        is_good: Callable[[_Value], bool] = lambda _: True,
        is_download: bool = True,
    ) -> _Value:
        """The entry, made by one thread where it is missing or stale. A download is made by one process."""
        name = self._name(key)
        with self._lock:
            maker = self._makers[name]
        with maker:
            if (old := self.load(key, kind)) is not None and is_good(old):
                return old
            with self._claims.holding(name) if is_download else nullcontext():
                value = self.load(key, kind) if is_download else None
                if value is None or not is_good(value):
                    value = make()
                    self.save(key, value)
                return value
