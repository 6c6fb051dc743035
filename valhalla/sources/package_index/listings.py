"""The files that the indexes list for a project."""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urljoin

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from valhalla.records.packages import IndexUnavailableError
from valhalla.records.text import say
from valhalla.sources.package_index.settings import PUBLIC, Settings, without_login
from valhalla.sources.package_index.store import Store
from valhalla.sources.package_index.transport import (
    Answer,
    ForbiddenError,
    MissingError,
    Transport,
    WithheldError,
)

FRESH_SECONDS = 600  # as long as the public index lets a page be cached
_WHEEL = re.compile(r"([\w.]+)-([\w.!+]+)(?:-\d[\w.]*)?-([\w.]+-[\w.]+-[\w.]+)\.whl", re.ASCII)
_SOURCE = re.compile(r"([\w.!+-]+)\.(?:tar\.gz|tgz|tar\.bz2|tbz|tar\.xz|tar|zip)", re.ASCII)
_MAY_FIT = re.compile(r"[-.](?:any\.whl|(?:many)?linux\w*_x86_64)")
_ELSEWHERE = "other-other-other"  # the tags of a wheel for another platform


class File(Struct, frozen=True, array_like=True):
    """One row of a listing."""

    filename: str
    version: str
    tags: str  # "" for a source archive
    url: str = ""
    size: int | None = None
    sha256: str = ""
    requires_python: str = ""
    is_yanked: bool = False
    has_metadata: bool = False
    uploaded: date | None = None


class Listing(Struct, frozen=True):
    """A project on all the indexes."""

    exists: bool
    files: list[File]
    fetched: float
    digest: str
    indexes: tuple[str, ...] = ()  # those that have it


class _Row(Struct, rename="kebab"):
    filename: str
    url: str
    hashes: dict[str, str] | None = None
    requires_python: str | None = None
    size: int | None = None
    upload_time: str | None = None
    yanked: Any = False
    core_metadata: Any = False
    dist_info_metadata: Any = False


class _Page(Struct):
    files: list[_Row]


class Listings:
    """One review sees one listing of each project. `day` is None for the present."""

    def __init__(self, settings: Settings, transport: Transport, store: Store, day: date | None) -> None:
        self._settings, self._transport, self._store, self._day = settings, transport, store, day
        self._seen: dict[str, Listing] = {}
        self._withheld: set[str] = set()
        self.indexes = settings.indexes
        #: What tells these indexes from others. One user may see projects that another does not.
        self.identity = settings.indexes, settings.takes_first, sorted(settings.logins)

    def is_fresh(self, fetched: float) -> bool:
        """Whether what was listed then still holds. A day that had ended by then gains no upload."""
        has_ended = self._day and datetime.fromtimestamp(fetched - FRESH_SECONDS, UTC).date() > self._day
        return bool(has_ended) or 0 <= time.time() - fetched < FRESH_SECONDS

    def of(self, name: str) -> Listing:
        """The listing of a normalised name."""
        if name in self._withheld:
            raise WithheldError(name)
        if name not in self._seen:
            key = "listing", self.identity, name
            found = self._store.kept(
                key, Listing, lambda: self._fetch(name), lambda old: self.is_fresh(old.fetched)
            )
            self._seen.setdefault(name, found)
        return self._seen[name]

    def files(self, name: str, before: date | None = None) -> list[File]:
        """Those that were there on the day, and on the day `before` too."""
        files = self.of(name).files
        last = min(filter(None, (self._day, before)), default=None)
        if last is None or last > datetime.now(UTC).date() - timedelta(1):
            return files
        if any(file.uploaded is None for file in files):
            raise IndexUnavailableError(
                say(
                    "the package index gives no upload dates for {name}, so it cannot say what {day} had",
                    name=name,
                    day=str(last),
                )
            )
        return [file for file in files if file.uploaded and file.uploaded <= last]

    def check_is_index(self) -> None:
        """A mistyped address lacks every project, which says nothing about them."""
        if self.of("pip").files:
            return
        for index in self._settings.indexes:
            with suppress(MissingError):
                if index != PUBLIC and b"<a " in self._transport.get(index, is_page=True).data.lower():
                    return
        raise IndexUnavailableError(say("the address that is set for the package index lists no project"))

    def _fetch(self, name: str) -> Listing:
        merged: dict[str, File] = {}
        having, refusal = list[str](), None
        for index in self._settings.indexes:
            try:
                page = self._transport.get(f"{index or public_index()}{name}/", is_page=True)
            except MissingError:
                continue
            except ForbiddenError as error:
                refusal = error
                continue
            having.append(index)
            for file in _files(page, name):
                merged[file.filename] = _as_one(merged.get(file.filename, file), file)
            if self._settings.takes_first:
                break
        exists = bool(having)
        if refusal and not exists:
            if name == "pip" or not self.of("pip").files:  # every index has pip, so all is refused
                raise refusal
            self._withheld.add(name)
            raise WithheldError(name)
        dated = sorted((file.uploaded, file.version) for file in merged.values() if file.uploaded)
        first = {version: uploaded for uploaded, version in reversed(dated)}
        files = [f if f.uploaded else replace(f, uploaded=first.get(f.version)) for f in merged.values()]
        digest = hashlib.sha256(msgspec.msgpack.encode((exists, files))).hexdigest()
        return Listing(exists, files, time.time(), digest, tuple(having))


def public_index() -> str:
    """The address of the default index."""
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    return PYPI_SIMPLE_ENDPOINT


def _as_one(first: File, second: File) -> File:
    """The same file on two indexes. A copy on disk is the quicker to read."""
    if first is second:
        return first
    is_same = first.sha256 == second.sha256
    return replace(
        second if is_same and second.url.startswith("file:") else first,
        uploaded=first.uploaded or second.uploaded,
        requires_python=first.requires_python or second.requires_python,
        is_yanked=first.is_yanked and second.is_yanked,
    )


def _files(page: Answer, name: str) -> Iterator[File]:
    try:
        is_json = page.data.lstrip()[:1] == b"{"
        rows = msgspec.json.decode(page.data, type=_Page).files if is_json else _html_rows(page)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise IndexUnavailableError(
            say("the package index's page for {name} is not a listing", name=name)
        ) from None
    schemes = ("http://", "https://", *(["file:"] if page.url.startswith("file:") else []))
    last_foreign = None
    for row in rows:
        is_foreign = row.filename.endswith(".whl") and not _MAY_FIT.search(row.filename)
        release = row.filename.split("-", 2)[1:2]
        if is_foreign and release == last_foreign:  # one is enough to show that the release exists
            continue
        with suppress(ValueError):  # installers pass over a file whose name or version is not valid
            version, tags = _version_and_tags(row.filename, name)
            uploaded = date.fromisoformat(row.upload_time[:10]) if row.upload_time else None
            if is_foreign:
                last_foreign = release
                yield File(
                    row.filename,
                    version,
                    _ELSEWHERE,
                    requires_python=row.requires_python or "",
                    uploaded=uploaded,
                )
                continue
            url = row.url if row.url.startswith(schemes) else urljoin(page.url, row.url)
            if url.startswith(schemes):
                yield File(
                    row.filename,
                    version,
                    tags,
                    without_login(url).partition("#")[0],
                    row.size,
                    (row.hashes or {}).get("sha256", "").lower(),
                    row.requires_python or "",
                    bool(row.yanked),
                    bool(row.core_metadata or row.dist_info_metadata),
                    uploaded,
                )


def _html_rows(page: Answer) -> list[_Row]:
    from pypi_simple import RepositoryPage, UnsupportedRepoVersionError

    try:
        links = RepositoryPage.from_html(page.data.decode(errors="replace"), page.url).links
    except UnsupportedRepoVersionError:
        raise ValueError from None
    rows = []
    for link in links:
        address, _, fragment = link.url.partition("#")
        filename = unquote(address.partition("?")[0].rpartition("/")[2])
        if _WHEEL.fullmatch(filename) or _SOURCE.fullmatch(filename):
            rows.append(
                _Row(
                    filename,
                    address,
                    dict([fragment.partition("=")[::2]]),
                    link.get_str_attrib("data-requires-python"),
                    upload_time=link.get_str_attrib("data-upload-time"),
                    yanked="data-yanked" in link.attrs,
                    core_metadata=bool({"data-core-metadata", "data-dist-info-metadata"} & link.attrs.keys()),
                )
            )
    if not rows and not re.search(rb"(?i)links for|pypi:repository-version|<body>\s*</body>", page.data):
        raise ValueError  # a login form, or a proxy's notice
    return rows


def _version_and_tags(filename: str, name: str) -> tuple[str, str]:
    if wheel := _WHEEL.fullmatch(filename):
        return _wheel_version(wheel[1], wheel[2], name), wheel[3]
    if source := _SOURCE.fullmatch(filename):
        for dash in re.finditer("-", source[1]):
            if canonicalize_name(source[1][: dash.start()]) == name:
                return str(Version(source[1][dash.end() :])), ""
    raise ValueError


@lru_cache(maxsize=256)  # a release can have a hundred wheels
def _wheel_version(written_name: str, version: str, name: str) -> str:
    if canonicalize_name(written_name) != name:
        raise ValueError
    return str(Version(version.replace("_", "-")))
