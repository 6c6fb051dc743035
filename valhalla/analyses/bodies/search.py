"""Looks names up in some of the bodies. One is decoded only if its bytes hold what is sought."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import msgpack

from valhalla.analyses.bodies.contents import At
from valhalla.analyses.bodies.linked import Bodies, Unit
from valhalla.analyses.config_trace.interpreter.values import Scope
from valhalla.program.files import Site, locate


class Search:
    """It finds nothing outside the units that it is given."""

    def __init__(self, bodies: Bodies, units: Sequence[Unit]) -> None:
        self.bodies, self.units, self.contents = bodies, units, bodies.contents
        self._by_path: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            self._by_path[unit.path].append(unit)
        self._scopes = {scope: place for place, scope in enumerate(s for unit in units for s in unit.scopes)}
        self._using = cache(self._find)
        self.methods, self.family = cache(self._methods), cache(self._family)

    def covers(self, path: str) -> bool:
        """Whether the file has any of the bodies."""
        return path in self._by_path

    def units_in(self, path: str | None) -> Sequence[Unit]:
        """Those of one file or page, or else all."""
        return self._by_path.get(path, ()) if path else self.units

    def among(self, scopes: Iterable[Scope]) -> list[Scope]:
        """Those of the bodies that are searched."""
        return [scope for scope in scopes if scope in self._scopes]

    def site(self, scope: Scope, line: int) -> Site:
        """The site of a line of a body."""
        repo = self.bodies.repo
        zone = repo.code[scope.path].zone if scope.path in repo.code else None
        return Site(locate(repo.scanned[scope.path], line), scope.body.symbol, zone, line)

    def using(self, name: str, path: str | None = None) -> list[Scope]:
        """The bodies that have this very name or string."""
        return self._using(name, path)

    def naming(self, part: str) -> list[Scope]:
        """The bodies that spell this anywhere, even inside a longer name or string."""
        return _holding(part.encode(), self.units)

    def calls(self, names: Iterable[str], path: str | None = None) -> Iterator[At]:
        """The calls of anything that has one of these last names, or was imported under another."""
        for name in (each for own in names for each in (own, *sorted(self.bodies.aliases.get(own, ())))):
            for scope in self.using(name, path):
                yield from self.calls_in(scope, name)

    def calls_in(self, scope: Scope, name: str) -> Sequence[At]:
        """The calls of one last name in one body that count."""
        return self.contents(scope).calls.get(name, ())

    def _find(self, name: str, path: str | None) -> list[Scope]:
        wanted = msgpack.encode(name)
        if path:
            return _holding(wanted, self.units_in(path))
        found = (s for s in self.among(self.bodies.scopes_with(name)) if wanted in bytes(s.body.packed_steps))
        return sorted(found, key=self._scopes.__getitem__)

    def _methods(self, name: str) -> list[Scope]:
        return self.among(self.bodies.methods.get(name, ()))

    def _family(self, owner: Scope) -> list[Scope]:
        return self.among(self.bodies.family(owner))


def _holding(wanted: bytes, units: Iterable[Unit]) -> list[Scope]:
    scopes = (scope for unit in units if wanted in unit.packed for scope in unit.scopes)
    return [scope for scope in scopes if wanted in bytes(scope.body.packed_steps)]
