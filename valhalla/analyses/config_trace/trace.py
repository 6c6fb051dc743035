"""Runs the trace over a repo, with the config files' own targets as further callers."""

import re
from collections.abc import Collection, Container, Iterator, Mapping
from functools import cache
from itertools import chain

import networkx as nx

from valhalla.analyses.config_trace.interpreter.calls import Arguments
from valhalla.analyses.config_trace.interpreter.heap import Heap
from valhalla.analyses.config_trace.interpreter.interpreter import Interpreter
from valhalla.analyses.config_trace.interpreter.program import Program
from valhalla.analyses.config_trace.interpreter.values import (
    Bag,
    Class,
    Function,
    Kind,
    Place,
    Scope,
    Task,
)
from valhalla.analyses.config_trace.names import Names
from valhalla.analyses.config_trace.usage import Usage
from valhalla.program.files import CodeFile, folder_of, is_within
from valhalla.program.imports.graph import ImportGraph
from valhalla.program.imports.resolver import Resolver
from valhalla.records.facts import flow
from valhalla.records.facts.files import ScannedFile
from valhalla.records.facts.settings import Entry
from valhalla.records.terms import Zone

_DOTTED = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")
#: The key that names a class, and the key that holds its arguments; Hydra's stand beside the name.
TARGET_STYLES = {"_target_": None, "target": "params", "class_path": "init_args"}
_NONE = flow.packed(())
_NO_BODY = flow.Body("", None, 1, False, (), _NONE, _NONE, flow.packed(flow.Head()), _NONE, 0)


def target_of(entry: Entry) -> Entry | None:
    """The key by which a mapping names what to instantiate."""
    for child in entry.children:
        if child.name in TARGET_STYLES and _DOTTED.fullmatch(name := child.value or ""):
            # A plain `target` may be any setting; a class or a `params` block shows that it is instantiated.
            is_class = name.rpartition(".")[2][0].isupper()
            if child.name != "target" or is_class or entry.child("params"):
                return child
    return None


def _mappings(entry: Entry, parent: str) -> Iterator[tuple[str, Entry]]:
    """Every mapping with the key of the one around it."""
    yield parent, entry
    for child in entry.children:
        if child.value is None:
            yield from _mappings(child, entry.name or parent)


class Trace:
    """The finished trace. Tests are left out: what only a test reads has no effect for a user."""

    def __init__(
        self,
        scanned: Mapping[str, ScannedFile],
        code: Mapping[str, CodeFile],
        graph: ImportGraph,
        resolver: Resolver,
    ) -> None:
        self._graph, self._resolver = graph, resolver
        self.roots = {
            path: f.facts.settings.root
            for path, f in scanned.items()
            if f.facts.settings and f.facts.settings.root
        }
        files = {
            path: file
            for path, file in scanned.items()
            if path not in code or code[path].zone is not Zone.TESTS
        }
        self.program = Program(files, resolver)
        self.names = cache(lambda: Names(files, self.program.scopes))
        self.heap = Heap(self.program, self._sections())
        interpreter = Interpreter(self.heap)
        self.schemas, self._calls = interpreter.schemas, interpreter.calls
        self._dormancy = interpreter.dormancy
        library = interpreter.library
        self.loads, self.interfaces = library.loaders.loads, library.command_lines.interfaces
        self.subcommands = library.parsers.subcommands
        #: The bag that stands for the arguments of each in-repo target, by config file and dotted name.
        self.targets: dict[tuple[str, str], Bag] = {}
        self._outside = Scope("", _NO_BODY, None)
        self._outside.tasks = [Task(self._outside)]
        self._instantiate_targets()
        interpreter.run()
        self.is_complete = interpreter.is_complete
        self._instantiate_targets()  # again, to record what the finished trace knows
        self.usage = Usage(self.heap, self.schemas, [*self.program.scopes, self._outside])
        self.heap.drop_tasks()
        self._neighbours = cache(self._find_neighbours)

    def _sections(self) -> set[tuple[str, str]]:
        found: set[tuple[str, str]] = set()
        for path, root in self.roots.items():
            # Hydra mounts a file under the names of its folders.
            *_, above, folder = ["", "", *path.split("/")[:-1]]
            found |= {(above, folder), ("", folder)}
            for parent, entry in _mappings(root, folder):
                found |= {(parent, entry.name), ("", entry.name)}
        return found

    def _instantiate_targets(self) -> None:
        """Call each target as its config would, from a scope that stands for the code outside."""
        scope = self._outside
        scope.tasks[0].events = []
        self.heap.enter(scope.tasks[0])
        callees: dict[Class | Function, Bag] = {}
        for path, root in self.roots.items():
            for entry, target in ((e, found) for _, e in _mappings(root, "") if (found := target_of(e))):
                if callee := self._callee(path, str(target.value)):
                    bag = callees[callee] = self.heap.bag(("target", callee), Kind.DOCUMENT, 1)
                    self.targets[path, str(target.value)] = bag
                    if not entry.child("_recursive_"):
                        bag.built |= {child.name for child in entry.children if child.child("_target_")}
        for callee, bag in callees.items():
            scope.path = callee.scope.path
            self._calls.call(
                [callee], Arguments(callee.scope.body.line, callee.scope.body.name, unpacked=[bag])
            )

    def _callee(self, path: str, name: str) -> Class | Function | None:
        found = self._resolver.definition(self._resolver.resolve_dotted(path, name))
        module = self.program.modules.get(found.file or "")
        cell = module.cells.get(found.name or "") if module and name.endswith(f".{found.name}") else None
        return next(
            (value for value in (cell.values if cell else ()) if isinstance(value, Class | Function)), None
        )

    def rules_out(self, name: str, siblings: Collection[str], sections: Collection[str] = ()) -> bool:
        """Whether no code names a key that would have to be named. Loaders treat `_name` apart."""
        return self.is_complete and name[0] != "_" and self.names().rule_out(name, siblings, sections)

    def loosely_read(self, name: str, near: str | None = None) -> Place | None:
        """A read of this name on an object that was not traced, in code that runs with the file `near`."""
        places = chain(self.usage.loose.get((name, False), {}).values(), self._dormancy.readers_of(name))
        return next((place for place in places if near is None or self._may_serve(place.path, near)), None)

    def _may_serve(self, path: str, user: str) -> bool:
        """A module under a script's folder that no program loads may have been written for that script."""
        if path in self._neighbours(user):
            return True
        return is_within(path, folder_of(user)) and self._neighbours(path) is self.program.modules

    def _find_neighbours(self, path: str) -> Container[str]:
        """The files that import this one, and all that they import."""
        graph = self._graph.whole
        found = {path, *(nx.ancestors(graph, path) if path in graph else ())}
        if not any(python.is_script for python in map(self._resolver.python, found) if python):
            return self.program.modules  # it is loaded by name, so any code may use it
        return found.union(*nx.bfs_layers(graph, [each for each in found if each in graph]))

    def reached_from(self, start: list[Scope]) -> dict[Scope, None]:
        """The bodies that may run when these do."""
        found, pending = dict.fromkeys(start), list(start)
        for scope in pending:
            fresh = [callee for callee in scope.callees if callee not in found]
            found |= dict.fromkeys(fresh)
            pending += fresh
        return found

    def loaded_by(self, path: str) -> list[Scope]:
        """The modules that load with a file."""
        graph = self._graph.on_load
        paths = [path, *sorted(nx.descendants(graph, path) if path in graph else ())]
        return [self.program.modules[each] for each in paths if each in self.program.modules]
