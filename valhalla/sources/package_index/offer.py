"""The releases that one request may choose from, and what each of them needs."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import Version

from valhalla.records.packages import (
    IndexUnavailableError,
    Installer,
    LongSearchError,
    Metadata,
    Package,
    Request,
)
from valhalla.records.text import say
from valhalla.sources.package_index.listings import Listings
from valhalla.sources.package_index.needs import Need, needs_in, parsed
from valhalla.sources.package_index.platform import Platform, Release

Pin = tuple[str, Version]
_EAGER_SOURCES = 5  # after this many tries at one project, uv asks for dozens of older releases on a guess
_CHEAP_BYTES = 2**19


class Terms(NamedTuple):
    """What taking a release entails."""

    needs: list[Need]
    refused: str = ""  # the entry that pip refuses
    wants_python: str = ""  # a Requires-Python that only its metadata tells, and that is not met
    is_complete: bool = True

    @property
    def is_usable(self) -> bool:
        """Whether the installer would consider it."""
        return not (self.refused or self.wants_python)


class Offer:
    """The real installer's rules are applied here, so that uv has only to search."""

    def __init__(self, request: Request, listings: Listings, metadata: Callable[[Package], Metadata]) -> None:
        self.request, self.listings, self._metadata = request, listings, metadata
        self.platform = Platform.of(request.python, request.installer)
        self._provided = set(map(canonicalize_name, request.provided))
        self._overrides = self._checked(request.overrides)
        self._overridden = {canonicalize_name(each.name) for each in map(parsed, request.overrides) if each}
        self.wanted = self._in_force(self._checked(request.requirements))
        self.constraints = [need._replace(extras=()) for need in self._checked(request.constraints)]
        self.preferred: set[Pin] = set()
        for name, version in request.preferred:
            with suppress(ValueError):  # then no release of the index is the one meant
                self.preferred.add((canonicalize_name(name, validate=True), Version(version)))
        #: Exact pins, which let a yanked release in.
        self.pins = {need for need in (*self.wanted, *self.constraints) if need.is_pin}
        self.barred: set[Pin] = set()
        self.listed: dict[str, dict[Version, Release]] = {}
        self.known: dict[Pin, Terms] = {}
        self._sources_read: Counter[str] = Counter()
        self._asked: set[Pin] = set()

    def _checked(self, lines: tuple[str, ...]) -> list[Need]:
        for line in lines:
            if not (requirement := parsed(line)) or requirement.url:
                name = requirement.name if requirement else ascii(line[:60])
                raise IndexUnavailableError(say("{name} cannot be asked of an index", name=name))
        return [need for need in needs_in(lines, self.platform) if not need.under]

    def _in_force(self, needs: list[Need]) -> list[Need]:
        kept = [need for need in needs if need.name not in self._overridden]
        kept += [
            new._replace(under=old.under) for old in needs for new in self._overrides if new.name == old.name
        ]
        return [need for need in kept if need.name not in self._provided]

    def releases(self, name: str) -> dict[Version, Release]:
        """All that the day had, whether or not they can be installed."""
        if name not in self.listed:
            found = self.platform.releases(name, self.listings.files(name, self.request.before))
            self.listed[name] = {release.version: release for release in found}
        return self.listed[name]

    def versions(self, name: str) -> list[Version]:
        """Those on offer, oldest first."""
        pins = [need for need in self.pins if need.name == name]
        return [
            version
            for version, release in self.releases(name).items()
            if release.taken and (name, version) not in self.barred
            if not release.taken.is_yanked
            or (name, version) in self.preferred
            or any(pin.admits(version) for pin in pins)
        ]

    def terms(self, name: str, version: Version) -> Terms:
        """Read from the release's metadata."""
        if (name, version) not in self.known:
            self._count(name, version)
            metadata = self._metadata(self.listed[name][version].package)
            needs = needs_in(metadata.requires, self.platform) if self.request.takes_dependencies else []
            is_checked = self.platform.installer is Installer.PIP and (name, version) not in self.preferred
            self.known[name, version] = Terms(
                self._in_force(needs),
                metadata.refused if is_checked else "",
                "" if self.platform.meets(metadata.requires_python) else metadata.requires_python,
                metadata.is_complete or not self.request.takes_dependencies,
            )
        return self.known[name, version]

    def _count(self, name: str, version: Version) -> None:
        """As each is asked for, so that a search ends at the same place however quick the index is."""
        if self.request.most_passed_over:
            self._asked.add((name, version))
            asked = list(self._asked)  # other threads add to it
            if len(asked) - len(dict(asked)) > self.request.most_passed_over:
                raise LongSearchError

    def hopeful_terms(self, name: str, version: Version) -> Terms:
        """A release that is costly or impossible to read needs nothing, until a solution holds it.

        That is sound: what has no solution on these terms has none on the true ones.
        """
        file = self.listed[name][version].taken
        if file and not file.tags and (name, version) not in self.known:
            self._sources_read[name] += 1
            if self._sources_read[name] > _EAGER_SOURCES and not 0 < (file.size or 0) <= _CHEAP_BYTES:
                return Terms([])
        try:
            return self.terms(name, version)
        except IndexUnavailableError:
            return Terms([])

    def needs(self, name: str, version: Version, extras: set[str]) -> list[Need]:
        """What a release that has been read needs with these extras, which may bring others of its own."""
        every, extras = self.known[name, version].needs, {"", *extras}
        while more := {e for n in every if n.name == name and n.under in extras for e in n.extras} - extras:
            extras |= more
        return [need for need in every if need.under in extras and need.name != name]
