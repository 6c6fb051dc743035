"""The package index, as the dry run sees it."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from valhalla.records.advisories import Audit
from valhalla.records.limits import Limit
from valhalla.records.packages import LongSearchError, Metadata, Package, Request, Resolved, Traffic, Unsolved
from valhalla.sources.package_index.archives import Archives, damaged, identity
from valhalla.sources.package_index.audit import Auditor
from valhalla.sources.package_index.listings import Listings
from valhalla.sources.package_index.needs import parsed
from valhalla.sources.package_index.offer import Offer
from valhalla.sources.package_index.platform import Platform
from valhalla.sources.package_index.settings import Settings
from valhalla.sources.package_index.store import Store
from valhalla.sources.package_index.transport import (
    Connections,
    ForbiddenError,
    MissingError,
    TooLargeError,
    Transport,
    WithheldError,
)

_SECONDS_BETWEEN_LINES = 3
# More refusals than this are of the login, and not of single projects.
_MOST_WITHHELD = 3


class MetadataReader(Protocol):
    """Makes sense of an archive's files, which is another layer's work."""

    version: bytes  # changes with the code that reads a source archive

    def of_wheel(self, metadata: bytes) -> Metadata | None:
        """None where the file is not core metadata."""

    def of_source(self, name: str, paths: Sequence[str], read: Callable[[str], bytes | None]) -> Metadata:
        """What a build would declare."""


class _Solution(Struct):
    """An answer, and the listings that it rests on."""

    resolved: Resolved | None
    unsolved: Unsolved | None
    digests: dict[str, str]
    fetched: float


class Index:
    """All that `PackageIndex` asks, from the cache where nothing can have changed."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        day: date | None,
        reader: MetadataReader,
        traffic: Traffic,
        progress: Callable[[str], None],
    ) -> None:
        self._store, self._day, self._reader, self._progress = store, day, reader, progress
        self._connections = Connections(settings)
        self._transport = Transport(self._connections, traffic)
        self._listings = Listings(settings, self._transport, store, day)
        self._for_audits = Transport(self._connections, traffic)
        self._archives = Archives(self._transport, store)
        self._paths = lru_cache(maxsize=256)(self._archives.paths)
        self._announced: set[str] = set()

    def close(self) -> None:
        """End all traffic, and bring the cache within its bound."""
        self._connections.close()
        self._store.close()

    def releases(self, name: str, python: str) -> Sequence[Package]:
        """Those that can be installed and are not yanked, oldest first."""
        try:
            name = canonicalize_name(name, validate=True)
            files = self._listings.files(name)
        except (ValueError, WithheldError):
            return []
        found = Platform.of(python).releases(name, files)
        return [release.package for release in found if release.taken and not release.taken.is_yanked]

    def resolve(self, request: Request) -> Resolved | Unsolved:
        """What the installer would take, less the projects that the index refuses."""
        withheld: list[str] = []
        while True:
            try:
                answer = self._answer(replace(request, provided=(*request.provided, *withheld)))
                break
            except WithheldError as error:
                if len(withheld) == _MOST_WITHHELD:
                    raise
                withheld.append(error.name)
        if not withheld or isinstance(answer, Unsolved):
            return answer
        # The search also looks at the needs of releases that it then passes over.
        users = answer.packages.values() if request.takes_dependencies else ()
        lines = (*request.requirements, *(line for user in users for line in self.metadata(user).requires))
        needed = {canonicalize_name(need.name) for need in map(parsed, lines) if need}
        return replace(answer, withheld=tuple(name for name in withheld if name in needed))

    def _answer(self, request: Request) -> Resolved | Unsolved:
        key = (
            "solution",
            self._listings.identity,
            self._day,
            request,
            self._reader.version,
            Limit.ARCHIVE_MIB.amount,
        )
        kept = self._store.kept(
            key, _Solution, lambda: self._solve(request), self._still_holds, is_download=False
        )
        answer = kept.resolved or kept.unsolved
        if answer is None:
            raise LongSearchError
        return answer

    def _still_holds(self, solution: _Solution) -> bool:
        if self._listings.is_fresh(solution.fetched):
            return True
        with ThreadPoolExecutor(Limit.INDEX_CONNECTIONS.amount) as threads:
            listings = threads.map(self._listings.of, solution.digests)
            return [listing.digest for listing in listings] == list(solution.digests.values())

    def _solve(self, request: Request) -> _Solution:
        from valhalla.sources.package_index.resolver import resolve

        offer, last_line = Offer(request, self._listings, self._offered_metadata), time.monotonic()

        def pulse() -> None:
            nonlocal last_line
            self._transport.check_deadline()
            if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                self._progress(f"Resolving for Python {request.python}: {len(offer.listed)} packages so far")

        answer: Resolved | Unsolved | None = None if offer.wanted else Resolved({}, {})
        if offer.wanted:
            self._progress(f"Resolving for Python {request.python}")
            with self._transport.waiting(), suppress(LongSearchError):
                answer = resolve(offer, pulse)
        listings = {name: self._listings.of(name) for name in list(offer.listed)}
        return _Solution(
            answer if isinstance(answer, Resolved) else None,
            answer if isinstance(answer, Unsolved) else None,
            {name: listing.digest for name, listing in listings.items()},
            min((listing.fetched for listing in listings.values()), default=time.time()),
        )

    def _offered_metadata(self, package: Package) -> Metadata:
        try:
            return self.metadata(package)
        except ForbiddenError:
            raise WithheldError(package.name) from None

    def metadata(self, package: Package) -> Metadata:
        """From the wheel, or read from the source archive."""

        def read() -> Metadata:
            found = self._of_wheel(package) if package.archive.is_wheel else self._of_source(package)
            refused = next((line for line in found.requires if not parsed(line)), "")
            return replace(found, refused=ascii(refused[:120])[1:-1])

        try:
            return self._store.kept(
                ("metadata", identity(package.archive), self._reader.version), Metadata, read
            )
        except TooLargeError:
            if package.archive.is_wheel:
                raise
            return Metadata(is_complete=False)

    def _of_wheel(self, package: Package) -> Metadata:
        archive = package.archive
        if archive.has_metadata:
            address, mark, query = archive.url.partition("?")
            with suppress(MissingError, ForbiddenError):  # some mirrors copy the listing, and not these files
                if found := self._reader.of_wheel(
                    self._transport.get(f"{address}.metadata{mark}{query}").data
                ):
                    return found
        for path in self._archives.paths(archive):
            named = path.endswith("/METADATA") and re.fullmatch(r"([^/]+)\.dist-info/METADATA", path)
            if named and canonicalize_name(named[1]).startswith(package.name):
                if found := self._reader.of_wheel(self._archives.read(archive, [path]).get(path, b"")):
                    return found
                break
        raise damaged(archive)

    def _of_source(self, package: Package) -> Metadata:
        archive = package.archive
        paths = list(self._archives.paths(archive))
        return self._reader.of_source(
            package.name, paths, lambda path: self._archives.read(archive, [path]).get(path)
        )

    def audit(self, versions: Mapping[str, str]) -> Audit:
        """Today's advisories for these releases."""
        return Auditor(self._listings, self._for_audits, self._store).audit(versions)

    def paths(self, package: Package) -> Mapping[str, int]:
        """The archive's files with their sizes."""
        return self._paths(package.archive)

    def read(self, package: Package, paths: Sequence[str]) -> Mapping[str, bytes]:
        """Some of those files."""
        if str(package) not in self._announced:
            self._announced.add(str(package))
            self._progress(f"Reading packages: {package}")
        return self._archives.read(package.archive, paths)
