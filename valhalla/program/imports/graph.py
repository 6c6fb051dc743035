"""The import graph."""

from collections.abc import Iterable
from functools import cached_property

import networkx as nx
from msgspec import Struct

from valhalla.program.files import CodeFile, Site, ancestors
from valhalla.program.imports.resolver import Origin, Resolution, Resolver
from valhalla.records.facts.python import Import


class Edge(Struct, frozen=True, gc=False):
    """One import and what it resolves to."""

    file: CodeFile
    item: Import
    target: Resolution

    @property
    def site(self) -> Site:
        """Where the import stands."""
        return self.file.at(self.item.line, self.item.symbol)


class ImportGraph:
    """The imports of first-party files. An edge ends at the most specific module named."""

    def __init__(self, files: Iterable[CodeFile], resolver: Resolver) -> None:
        self._resolver = resolver
        self.edges: dict[str, list[Edge]] = {
            file.path: [
                Edge(file, item, resolver.resolve(file.path, item.module, item.name))
                for item in file.python.imports
            ]
            for file in files
        }

    def all_edges(self) -> Iterable[Edge]:
        """Every import, in path and line order."""
        return (edge for edges in self.edges.values() for edge in edges)

    def local_edges(self) -> Iterable[Edge]:
        """The imports of one first-party file by another."""
        return (e for e in self.all_edges() if e.target.file in self.edges and e.target.file != e.file.path)

    @cached_property
    def whole(self) -> "nx.DiGraph[str]":
        """Every first-party import, wherever it stands."""
        return self._graph(self.local_edges())

    @cached_property
    def on_load(self) -> "nx.DiGraph[str]":
        """The imports that run when a module loads."""
        return self._graph(
            e for e in self.local_edges() if e.item.guard.runs_on_load and e.target.origin is Origin.LOCAL
        )

    def reached_from(self, path: str, shown: Iterable[Import] = ()) -> set[str]:
        """What a file, or a page with these imports, always loads, with the packages around it."""
        pending = [path, *(self._resolver.resolve(path, item.module, item.name).file or "" for item in shown)]
        found: set[str] = set()
        for each in pending:
            if each in self.edges and each not in found:
                found.add(each)
                pending += (*self.loaded_by(each), *(f"{folder}/__init__.py" for folder in ancestors(each)))
        return found

    def loaded_by(self, path: str) -> set[str]:
        """The files that this one imports with no condition."""
        return {e.target.file for e in self.edges[path] if e.target.file in self.edges and not e.item.guard}

    def _graph(self, edges: Iterable[Edge]) -> "nx.DiGraph[str]":
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self.edges)
        graph.add_edges_from((edge.file.path, str(edge.target.file)) for edge in edges)
        return graph

    def cycles(self) -> list[list[str]]:
        """Each group of modules that import each other on load, as sorted paths."""
        return sorted(
            sorted(group) for group in nx.strongly_connected_components(self.on_load) if len(group) > 1
        )

    def witness(self, group: list[str], start: str) -> list[str]:
        """A shortest cycle through `start`, which it begins and ends with."""
        inside = self.on_load.subgraph(group)
        # A subgraph view iterates in set order, which would make the witness vary between runs.
        paths = nx.single_source_shortest_path(nx.DiGraph(sorted(inside.edges)), start)
        return [*min((paths[last] for last in inside.predecessors(start)), key=lambda p: (len(p), p)), start]

    def used_by(self, file: CodeFile, imports_too: bool = True) -> set[str]:
        """The files that define what `file` names or merely imports, seen through re-exports."""
        results = [edge.target for edge in self.edges[file.path] if imports_too]
        results += [self._resolver.resolve_dotted(file.path, name) for name in file.python.references]
        local = [result for result in results if result.origin is Origin.LOCAL]
        return {
            path
            for result in local
            if (path := self._resolver.definition(result).file) in self.edges and path
        }
