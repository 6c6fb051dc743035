"""Published packages, and what the dry run asks of an index."""

from collections.abc import Mapping, Sequence
from datetime import date
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from valhalla.records.advisories import Audit
from valhalla.records.text import Message


class IndexUnavailableError(Exception):
    """The index cannot answer, so whatever depends on it is unknown."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause.text)
        self.cause = cause


class LongSearchError(Exception):
    """A request has passed over more releases than it allows."""


class Archive(Struct, frozen=True):
    """One file of a release."""

    filename: str
    url: str  # never stored in a review
    size: int | None = None
    sha256: str = ""
    has_metadata: bool = False  # the index offers its METADATA as a file apart

    @property
    def is_wheel(self) -> bool:
        """Whether it installs without a build."""
        return self.filename.endswith(".whl")


class Package(Struct, frozen=True):
    """One release, as the file that an installer takes for one Python on x86-64 Linux."""

    name: str  # normalised
    version: str
    archive: Archive
    released: date | None = None
    wheel_pythons: tuple[str, ...] = ()  # those for which it has a compiled wheel for x86-64 Linux

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Metadata(Struct, frozen=True):
    """What a release says of itself."""

    requires: tuple[str, ...] = ()  # PEP 508, with markers
    requires_python: str = ""
    refused: str = ""  # the entry for which pip 24.1 and later pass the release over
    is_complete: bool = True  # false where a build script computes what it requires


class Installer(StrEnum):
    """Whose rules decide."""

    PIP = "pip"
    OLD_PIP = "pip<24.1"  # takes the metadata that later releases refuse
    UV = "uv"


class Request(Struct, frozen=True, kw_only=True):
    """One run of an installer. It holds names and versions: no address, path or option of the repo's."""

    python: str
    requirements: tuple[str, ...]  # PEP 508
    constraints: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    preferred: tuple[tuple[str, str], ...] = ()  # names and versions that stay if they can
    provided: tuple[str, ...] = ()  # names that come from elsewhere, and are never asked of the index
    installer: Installer = Installer.PIP
    takes_dependencies: bool = True
    takes_prereleases: bool = False
    most_passed_over: int | None = None  # releases that are read beyond one of each project
    before: date | None = None  # the repo's own `exclude-newer`


class Resolved(Struct, frozen=True):
    """What a request gets."""

    packages: dict[str, Package]
    needed_by: dict[
        str, tuple[str, ...]
    ]  # the packages that require each; none for what only the request does
    incomplete: tuple[str, ...] = ()  # those that may bring more, by a build script or from a URL
    withheld: tuple[str, ...] = ()  # those that are needed and left out, as the index refuses them


class Obstacle(StrEnum):
    """Why a request has no solution."""

    CONFLICT = "conflict"
    NO_PROJECT = "no project"  # the index has no such name
    NO_VERSION = "no version"
    NO_FILE = "no file"  # the release exists, with neither a wheel nor a source archive for this Python
    REFUSED_METADATA = "refused metadata"


class Unsolved(Struct, frozen=True):
    """A request that no set of releases meets."""

    obstacle: Obstacle
    package: str  # the one that cannot be had
    asked: tuple[str, ...]  # the names in the request that lead to it
    chain: tuple[Message, ...]  # the reasoning, a clause for each link


class Traffic(Struct):
    """What has crossed the network so far."""

    requests: int = 0
    bytes: int = 0


class PackageIndex(Protocol):
    """The user's index on one day. It is safe in threads. Each method may raise `IndexUnavailableError`."""

    @property
    def day(self) -> date:
        """Later uploads are not seen."""

    @property
    def traffic(self) -> Traffic:
        """What this review has asked of it."""

    def releases(self, name: str, python: str) -> Sequence[Package]:
        """Those that can be installed and are not yanked, oldest first."""

    def resolve(self, request: Request) -> Resolved | Unsolved:
        """What the installer would take."""

    def metadata(self, package: Package) -> Metadata:
        """From the wheel, or read from the source archive."""

    def audit(self, versions: Mapping[str, str]) -> Audit:
        """Today's advisories for these releases. A failure is in the answer."""

    def paths(self, package: Package) -> Mapping[str, int]:
        """The archive's files with their sizes; a source archive's without the folder that holds all."""

    def read(self, package: Package, paths: Sequence[str]) -> Mapping[str, bytes]:
        """Some of those files. One that is past a limit is left out."""
