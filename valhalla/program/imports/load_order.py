"""Replays Python's import order, to tell a harmless cycle from one that raises."""

from collections.abc import Iterator
from typing import NamedTuple

from valhalla.program.files import CodeFile, Site, ancestors
from valhalla.program.imports.graph import ImportGraph
from valhalla.program.imports.resolver import Origin, Resolver
from valhalla.records.facts.python import Guard


class LoadFailure(NamedTuple):
    """Importing `entry` first reaches `site` before `module` has bound `name`."""

    entry: str
    site: Site
    module: str
    name: str


class Loader:
    """Loads modules on paper. Conditional imports are left out, so a failure is a certain one."""

    def __init__(self, files: dict[str, CodeFile], graph: ImportGraph, resolver: Resolver) -> None:
        self._files, self._graph, self._resolver = files, graph, resolver

    def failure_from(self, entry: str) -> LoadFailure | None:
        """What goes wrong when `entry` is the first module imported."""
        started: set[str] = set()
        paused_at: dict[str, int] = {}
        stack: list[tuple[str, Iterator[tuple[int, str, str | None]]]] = [
            ("", ((0, path, None) for path in self._with_parents(entry)))
        ]
        while stack:
            current, steps = stack[-1]
            step = next(steps, None)
            if step is None:
                paused_at.pop(stack.pop()[0], None)
                continue
            paused_at[current], module, name = step
            if module not in started:
                started.add(module)
                stack.append((module, iter(self._steps(self._files[module]))))
            elif name and module != current and self._is_unbound(module, name, paused_at.get(module)):
                return LoadFailure(entry, self._files[current].at(step[0]), module, name)
        return None

    def _is_unbound(self, module: str, name: str, paused_at: int | None) -> bool:
        if paused_at is None:
            return False
        python = self._files[module].python
        stars = [item.line for item in python.imports if item.name == "*" and item.line <= paused_at]
        return not stars and not python.is_dynamic and python.bindings.get(name, 0) >= paused_at

    def _steps(self, file: CodeFile) -> list[tuple[int, str, str | None]]:
        """In line order: a module to load, or with a name, something to read from it."""
        steps: list[tuple[int, str, str | None]] = []
        for item, target in ((edge.item, edge.target) for edge in self._graph.edges[file.path]):
            if item.guard == Guard.NONE and target.origin is Origin.LOCAL and target.file in self._files:
                steps += [(item.line, path, None) for path in self._with_parents(target.file)]
                steps += [(item.line, target.file, target.name)] if target.name else []
        for dotted, line in file.python.load_references.items():
            target = self._resolver.resolve_dotted(file.path, dotted)
            if target.origin is Origin.LOCAL and target.name and target.file in self._files:
                steps.append((line, target.file, target.name))
        return sorted(steps, key=lambda step: step[0])

    def _with_parents(self, path: str) -> list[str]:
        inits = [f"{folder}/__init__.py" for folder in ancestors(path) if folder]
        return [*(init for init in reversed(inits) if init in self._files and init != path), path]
