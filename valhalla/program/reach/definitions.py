"""Looks up the routine that a name in the code stands for."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from operator import itemgetter

from msgspec import Struct

from valhalla.program.imports.resolver import Origin, Resolution, Resolver
from valhalla.records.facts.python import Import
from valhalla.records.facts.routines import LOAD, Routine, unpacked

_NAMES_KEPT = 4096  # a trail stays in one file for a while, whose routines use the same few names
_FILES_KEPT = 512


class Node(Struct, frozen=True, order=True, gc=False):
    """A routine of a file. A config, or a module as it loads, has no symbol."""

    path: str
    symbol: str = LOAD

    def member(self, name: str) -> "Node":
        """The method of this class."""
        return Node(self.path, f"{self.symbol}.{name}")


class Definitions:
    """The routines of every file that was read, vendored ones too."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.named, self._bodies = lru_cache(_NAMES_KEPT)(self._named), cache(self._starts_in)
        self._keep(None)

    def forget(self) -> None:
        """Give back the memory that a trail through all the code took. Later look-ups are few."""
        self._keep(_FILES_KEPT)

    def _keep(self, files: int | None) -> None:
        self.routines, self._bases = lru_cache(files)(self._routines), cache(self._bases_in)
        self.lineage, self.methods = cache(self._lineage), cache(self._methods)
        self._members, self._imports = cache(self._members_in), cache(self._imports_in)

    def _routines(self, path: str) -> dict[str, Routine]:
        python = self._resolver.python(path)
        return {routine.symbol: routine for routine in unpacked(python.routines)} if python else {}

    def routine(self, node: Node) -> Routine | None:
        """What the node refers to."""
        return self.routines(node.path).get(node.symbol)

    def around(self, path: str, line: int) -> Node:
        """The routine that runs a line. The body of a class runs with the code around it."""
        bodies = self._bodies(path)
        position = bisect_right(bodies, line, key=itemgetter(0))
        return Node(path, bodies[position - 1][1] if position else LOAD)

    def _starts_in(self, path: str) -> list[tuple[int, str]]:
        """The lines at which another routine takes over."""
        python = self._resolver.python(path)
        bodies = [each for each in unpacked(python.routines if python else b"") if not each.is_class]
        owners = [LOAD] * (max((each.last for each in bodies), default=0) + 2)
        for each in bodies:
            owners[each.first : each.last + 1] = [each.symbol] * (each.last + 1 - each.first)
        lines = sorted({line for each in bodies for line in (each.first, each.last + 1)})
        return [(line, owners[line]) for line in lines if line < len(owners)]

    def _named(self, path: str, dotted: str) -> tuple[Node, str] | None:
        """The top-level definition that a name starts with, and the attribute that is taken from it."""
        head, _, rest = dotted.partition(".")
        if head and head in self.routines(path):
            return Node(path, head), rest.partition(".")[0]
        if head and not rest:  # from a star import
            found = Resolution(Origin.LOCAL, path, head)
        else:
            found = self._resolver.resolve_dotted(path, dotted)
        home = self._resolver.definition(found) if found.name else found
        if (
            home.origin is not Origin.LOCAL
            or not home.name
            or home.name not in self.routines(home.file or "")
        ):
            return None
        parts = dotted.split(".")
        after = parts[len(parts) - parts[::-1].index(found.name) :] if found.name in parts else []
        return Node(home.file or "", home.name), "".join(after[:1])

    def _bases_in(self, path: str) -> dict[str, tuple[str, ...]]:
        python = self._resolver.python(path)
        return {each.symbol: each.bases for each in python.classes} if python else {}

    def _lineage(self, node: Node) -> tuple[list[Node], list[str]]:
        """The class with its bases in the repo, and the names of its bases from elsewhere."""
        own, outside = [node], []
        for each in own:
            for base in self._bases(each.path).get(each.symbol, ()):
                found = self.named(each.path, base)
                if not found:
                    outside.append(base)
                elif found[0] not in own:
                    own.append(found[0])
        return own, outside

    def _methods(self, node: Node) -> dict[str, Node]:
        """Each method that an object of the class has, its own before those that it inherits."""
        found: dict[str, Node] = {}
        for owner in self.lineage(node)[0]:
            members = self._members(owner.path).get(owner.symbol, {})
            found |= members | found
        return found

    def _members_in(self, path: str) -> dict[str, dict[str, Node]]:
        found: dict[str, dict[str, Node]] = defaultdict(dict)
        for symbol in self.routines(path):
            owner, _, name = symbol.rpartition(".")
            found[owner][name] = Node(path, symbol)
        return found

    def imports(self, node: Node) -> Sequence[Import]:
        """The imports that the routine runs itself."""
        return self._imports(node.path).get(node.symbol, ())

    def _imports_in(self, path: str) -> dict[str, list[Import]]:
        python, found = self._resolver.python(path), defaultdict(list)
        for item in python.imports if python else ():
            found[self.around(path, item.line).symbol].append(item)
        return found

    def inherited(self, node: Node, name: str) -> Iterator[Node]:
        """What `super().name` may be in this class."""
        bases = self.lineage(node)[0][1:]
        return (base.member(name) for base in bases if self.routine(base.member(name)))
