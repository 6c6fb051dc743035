"""Keeps each file's facts under a hash of its content, less its secrets."""

import hashlib
import os
import re
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import NamedTuple

from valhalla.parse.concealment import is_dotenv, without_secrets
from valhalla.records.facts.files import Format
from valhalla.records.limits import Limit
from valhalla.scan.formats import reader_of
from valhalla.sources.sealed import SealedFolder

_DISTRIBUTION = "valhalla-review"


class FileKey(NamedTuple):
    """The name of a file's entry. Guesses at a secret could be tested against a hash that covers it."""

    name: str
    is_clean: bool  # the file holds no secret


class FactCache(SealedFolder):
    """Encoded facts, under names that change with the readers."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "facts", Limit.FACT_CACHE_MIB)
        self._file_keys: dict[tuple[str, bool], FileKey] = {}
        # A file that was skipped under a low limit must be read again under a higher one.
        limits = Limit.DEPTH.amount, Limit.WORKER_MIB.amount, resource.getrlimit(resource.RLIMIT_AS)
        self._salt = _reader_version() + repr(limits).encode()

    def key(self, data: bytes, kind: str) -> str:
        """The name of the entry for these bytes."""
        return self._key(hashlib.sha256(data).digest(), kind)

    def _key(self, digest: bytes, kind: str) -> str:
        return hashlib.sha256(self._salt + kind.encode() + b"\0" + digest).hexdigest()

    def holds(self, key: str) -> bool:
        """Whether there is an entry, without reading it."""
        return os.access(f"{self._folder}/{key}", os.F_OK)

    def file_key(self, path: str, file_format: Format, digest: bytes, read: Callable[[], bytes]) -> FileKey:
        """For the file whose bytes have this SHA-256. They are read only if they are new."""
        kind = reader_of(path) or file_format
        whole, is_private = self._key(digest, kind), is_dotenv(path, file_format)
        if (whole, is_private) not in self._file_keys:
            # Only a file with no secret has an entry under that name, so it need not be searched again.
            is_known = not is_private and self.holds(whole)
            name = whole if is_known else self.key(without_secrets(read(), path, file_format), kind)
            self._file_keys[whole, is_private] = FileKey(name, name == whole)
        return self._file_keys[whole, is_private]


@cache
def _reader_version() -> bytes:
    """Changes with the release, the readers' code, any library and the interpreter."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(sys.version.encode())
    needs = [need for need in requires(_DISTRIBUTION) or () if "extra ==" not in need]
    for library in (_DISTRIBUTION, *(re.split(r"[^\w.-]", need)[0] for need in needs)):
        with suppress(PackageNotFoundError):  # not needed on this platform
            digest.update(f"{library} {version(library)}".encode())
    for source in sorted([*package.glob("parse/**/*.py"), *package.glob("records/**/*.py")]):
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
