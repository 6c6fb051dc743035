"""Looks names up in some of the bodies. One is decoded only if its bytes hold what is sought."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from msgspec import msgpack

from valhalla.analyses.bodies.contents import At, calls_named
from valhalla.analyses.bodies.linked import Bodies, Unit
from valhalla.analyses.config_trace.interpreter.values import Cell, Scope
from valhalla.program.files import Site, locate
from valhalla.records.facts.flow import Expr, last_name, parts_of


class Search:
    """It finds nothing outside the units that it is given."""

    #: Whether the calls count that a thread, a pool or `partial` will make.
    counts_later_calls = True

    def __init__(self, bodies: Bodies, units: Sequence[Unit]) -> None:
        self.bodies, self.units, self.contents = bodies, units, bodies.contents
        self._by_path: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            self._by_path[unit.path].append(unit)
        self._scopes = {scope: place for place, scope in enumerate(s for unit in units for s in unit.scopes)}
        self._using, self._calling = cache(self._find), cache(self._find_calling)
        self._calls_in = cache(partial(calls_named, later_too=self.counts_later_calls))
        self.passed_to = cache(self._passed_to)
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
        """The bodies that have this very name or string. With no path, all the code is gone through."""
        return self._using(name, path)

    def naming(self, part: str) -> list[Scope]:
        """The bodies that spell this anywhere, even inside a longer name or string."""
        return _holding(part.encode(), self.units)

    def calls(self, names: Iterable[str], path: str | None = None) -> Iterator[At]:
        """The calls of anything that has one of these last names, or was imported under another."""
        for name in (each for own in names for each in (own, *sorted(self.bodies.aliases.get(own, ())))):
            for scope in self.using(name, path) if path else self._calling(name):
                yield from self._calls_in(scope, name)

    def _passed_to(self, callees: tuple[str, ...]) -> dict[str, list[tuple[At, Expr]]]:
        """The calls of some last names, under the last name of each of their arguments."""
        found = defaultdict(list)
        for scope in self._in_order({scope for name in callees for scope in self._calling(name)}):
            called = filter(scope.body.callees.__contains__, callees)
            for at in (at for name in called for at in self._calls_in(scope, name)):
                for argument in parts_of(at.call)[1:]:
                    found[last_name(argument)].append((at, argument))
        return found

    def sharing(self, name: str, cell: Cell) -> list[Scope]:
        """The bodies that use a module's variable under this name."""
        wanted, scopes = msgpack.encode(name), self._in_order(self.bodies.sharing(name, cell))
        return [scope for scope in scopes if wanted in bytes(scope.body.packed_steps)]

    def _find(self, name: str, path: str | None) -> list[Scope]:
        return _holding(msgpack.encode(name), self.units_in(path))

    def _find_calling(self, name: str) -> list[Scope]:
        return self._in_order(self.bodies.calling.get(name, ()))

    def _in_order(self, scopes: Iterable[Scope]) -> list[Scope]:
        return sorted(self.among(scopes), key=self._scopes.__getitem__)

    def _methods(self, name: str) -> list[Scope]:
        return self.among(self.bodies.methods.get(name, ()))

    def _family(self, owner: Scope) -> list[Scope]:
        return self.among(self.bodies.family(owner))


def _holding(wanted: bytes, units: Iterable[Unit]) -> list[Scope]:
    scopes = (scope for unit in units if wanted in unit.packed for scope in unit.scopes)
    return [scope for scope in scopes if wanted in bytes(scope.body.packed_steps)]
