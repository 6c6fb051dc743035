"""In which releases of a library a module, name, method or keyword exists.

While a name is looked up, a set of releases is the bare integer of a `ReleaseSet`, for speed.
"""

import lzma
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from valhalla.knowledge.history_curated import curated, removal_of
from valhalla.knowledge.history_format import CATALOGUE, Catalogue, Kind, Rows, Table, from_ranges
from valhalla.knowledge.releases import Releases, ReleaseSet

PYTHON = "python"  # the standard library has a table like any other
_MODULES = (Kind.MODULE, Kind.OPEN_MODULE)
_CLASSES = (Kind.CLASS, Kind.OPEN_CLASS)
_DEEPEST_BASE = 20
_MODULES_KEPT = 16  # decoded; a name leads through few, and answers are kept


class Presence(NamedTuple):
    """The releases that certainly have a name, and those that certainly lack it."""

    name: str
    present: ReleaseSet
    absent: ReleaseSet
    advice: str = ""  # what replaced it, where the curated table says

    @property
    def removed(self) -> ReleaseSet:
        """The releases that lack it although an earlier one had it."""
        return self.absent.after(self.present.first) if self.present else ReleaseSet()

    @property
    def unborn(self) -> ReleaseSet:
        """The releases before it first appeared."""
        return self.absent.before(self.present.first)


class _Node(msgspec.Struct, frozen=True, gc=False):
    """What a name stands for in some releases."""

    releases: int
    kind: str
    words: tuple[str, ...] = ()
    module: str = ""
    path: str = ""


class History:
    """One library's table."""

    def __init__(self, releases: Releases, modules: Mapping[str, msgspec.Raw]) -> None:
        self.releases, self._modules = releases, modules
        self._rows = lru_cache(_MODULES_KEPT)(self._decode)
        self.steps, self._walked = cache(self._steps), cache(self._walk)

    def _decode(self, module: str) -> Rows:
        return msgspec.json.decode(self._modules.get(module, b"{}"), type=Rows)

    def presence(self, dotted: str, keyword: str = "") -> Presence:
        """Where the whole name, or the keyword of a call to it, exists."""
        steps = self.steps(dotted, keyword)
        absent = ReleaseSet()
        for step in steps:
            if step.present:  # the table leaves out names that never changed
                absent |= step.absent
        return steps[-1]._replace(present=steps[-1].present - absent, absent=absent)

    def _steps(self, dotted: str, keyword: str = "") -> list[Presence]:
        """One answer for each part of the name. A release is absent only at the first part that it lacks."""
        for start in accumulate(dotted.split(".")[:-1], "{}.{}".format):  # so that a long name cannot recurse
            self._walked(start, True)
        steps, alive = self._walked(dotted, False)
        if not keyword:
            return steps
        taken = [answer for node in alive for answer in self._takes(node, keyword)]
        return [*steps, self._judged(f"{dotted}({keyword}=)", taken)]

    def _walk(self, dotted: str, has_more: bool) -> tuple[list[Presence], list[_Node]]:
        """The answers up to a name, and what it is where it is not absent. Many names start alike."""
        start, _, last = dotted.rpartition(".")
        steps, alive = self._walked(start, True) if start else ([], [])
        if start:
            nodes = [child for node in alive for child in self._child(node, last, has_more)]
        else:
            nodes = list(self._at(last, "", self.releases.every))
            nodes.append(_Node(self.releases.every & ~_union(nodes), Kind.ABSENT))
        step = self._judged(dotted, nodes)
        kept = ~step.absent.bits
        return [*steps, step], [replace(n, releases=n.releases & kept) for n in nodes if n.releases & kept]

    def _judged(self, name: str, nodes: list[_Node]) -> Presence:
        alive = ReleaseSet(_union(nodes))
        absent = ReleaseSet(_union([node for node in nodes if node.kind == Kind.ABSENT]))
        present = ReleaseSet(_union([node for node in nodes if node.kind not in (Kind.ABSENT, Kind.UNKNOWN)]))
        for made_up in curated().undecided:
            if absent and re.fullmatch(made_up.names, name):
                absent -= self.releases.between(made_up.since, made_up.until)
        if row := removal_of(name):
            broken = self.releases.between(row.since, row.until) & alive
            if row.lazy:
                present = alive - alive.before((present - self.releases.since(row.since)).first)
            return Presence(name, present - broken, (absent - present) | broken, row.instead)
        return Presence(name, present, absent)

    def _at(self, module: str, path: str, releases: int) -> Iterator[_Node]:
        """What one row holds in these releases, with aliases followed."""
        for entry, ranges in self._rows(module).get(path, {}).items():
            if shared := releases & from_ranges(ranges):
                kind, *words = entry.split()
                if kind == Kind.ALIAS:
                    yield from self._follow(words[0], shared)
                else:
                    yield _Node(shared, kind, tuple(words), module, path)

    def _follow(self, target: str, releases: int) -> Iterator[_Node]:
        module, _, path = target.partition(":")
        found = list(self._at(module, path, releases))
        yield from found
        if rest := releases & ~_union(found):
            yield _Node(rest, Kind.VALUE)

    def _child(self, node: _Node, name: str, has_more: bool) -> list[_Node]:
        if node.kind in _CLASSES:
            return list(self._member(node, name))
        if node.kind not in _MODULES or name.startswith("__"):
            return [_Node(node.releases, Kind.UNKNOWN)]
        bound = list(self._at(node.module, name, node.releases))
        below = list(self._at(f"{node.module}.{name}", "", node.releases))
        # `from .tool import tool` hides a module that `from package.tool import x` still reaches.
        hidden = _union([b for b in bound if b.kind not in _MODULES]) & _union(below) if has_more else 0
        found = [replace(b, releases=b.releases & ~hidden) for b in bound]
        found += [replace(b, releases=b.releases & ~_union(bound)) for b in below]
        found += [replace(b, releases=b.releases & hidden, kind=Kind.OPEN_MODULE) for b in below]
        rest = _Node(
            node.releases & ~_union(found), Kind.ABSENT if node.kind == Kind.MODULE else Kind.UNKNOWN
        )
        return [child for child in (*found, rest) if child.releases]

    def _member(self, node: _Node, name: str, depth: int = 0) -> Iterator[_Node]:
        own = list(self._at(node.module, f"{node.path}.{name}", node.releases))
        yield from own
        left = node.releases & ~_union(own)
        for target in node.words if depth < _DEEPEST_BASE else ():
            for base in list(self._follow(target, left)) if left else ():
                unknown = [_Node(base.releases, Kind.UNKNOWN)]
                for inherited in self._member(base, name, depth + 1) if base.kind in _CLASSES else unknown:
                    if inherited.kind != Kind.ABSENT:
                        left &= ~inherited.releases
                        yield inherited
        if left:
            is_closed = node.kind == Kind.CLASS and not name.startswith("__")
            yield _Node(left, Kind.ABSENT if is_closed or (depth and name == "__init__") else Kind.UNKNOWN)

    def _takes(self, node: _Node, keyword: str) -> Iterator[_Node]:
        for function in self._member(node, "__init__") if node.kind in _CLASSES else [node]:
            if function.kind in (Kind.FUNCTION, Kind.OPEN_FUNCTION) and keyword in function.words:
                yield _Node(function.releases, Kind.VALUE)
            else:
                yield _Node(
                    function.releases, Kind.ABSENT if function.kind == Kind.FUNCTION else Kind.UNKNOWN
                )


def _union(nodes: list[_Node]) -> int:
    releases = 0
    for node in nodes:
        releases |= node.releases
    return releases


def _read(file_name: str) -> bytes:
    return files("valhalla.knowledge").joinpath("api_history", file_name).read_bytes()


@cache
def catalogue() -> Catalogue:
    """The libraries that have a table, and the tables' date."""
    return msgspec.json.decode(lzma.decompress(_read(CATALOGUE)), type=Catalogue)


def has_table(name: str) -> bool:
    """Whether the tables follow this distribution."""
    return name != PYTHON and name in catalogue().libraries


@cache
def libraries() -> dict[str, str]:
    """The distribution behind each top-level module that has a table."""
    return {top: name for name, listing in catalogue().libraries.items() for top in listing.modules}


@cache
def releases_of(library: str) -> Releases:
    """A library's releases, without its names."""
    return Releases(catalogue().libraries[library].releases)


@cache
def history_of(library: str) -> History:
    """A library's table, which is read when first asked for."""
    return History(releases_of(library), Table(_read(f"{library}.zip")))
