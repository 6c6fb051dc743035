"""The bodies of the repo's files and of the examples in its docs, with their imports and bases linked."""

from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from valhalla.analyses.bodies.contents import contents_of
from valhalla.analyses.config_trace.interpreter.program import Program as Scopes
from valhalla.analyses.config_trace.interpreter.values import Cell, Scope
from valhalla.program.program import Program
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.facts.python import Import
from valhalla.records.terms import Zone


class Unit(NamedTuple):
    """A file, or one example of a page."""

    path: str
    packed: bytes
    scopes: list[Scope]  # the module first
    imports: tuple[Import, ...]


class Bodies(Scopes):
    """The config trace links a copy of its own, because it writes into the variables."""

    def __init__(self, repo: Program) -> None:
        self.repo = repo
        self.tests = {path for path, file in repo.code.items() if file.zone is Zone.TESTS}
        files = {
            path: file
            for path, file in repo.scanned.items()
            if file.facts.flow and (path not in self.tests or self.may_run(path))
        }
        self._importers: dict[str, list[Scope]] = defaultdict(list)
        super().__init__(files, repo.resolver)
        self.files = {
            path: Unit(path, file.facts.flow, [], file.facts.python.imports if file.facts.python else ())
            for path, file in files.items()
        }
        for scope in self.scopes:
            self.files[scope.path].scopes.append(scope)
        self.examples: list[Unit] = []
        #: The recipe that shows each body of an example.
        self.shown_by: dict[Scope, Recipe] = {}
        for recipe in repo.recipes:
            self._add_examples(recipe)
        #: The other names that each name is imported under.
        self.aliases: dict[str, set[str]] = defaultdict(set)
        for item in (item for unit in (*self.files.values(), *self.examples) for item in unit.imports):
            if item.name and item.name != item.bound_as:
                self.aliases[item.name].add(item.bound_as)
        self.contents = cache(contents_of)
        #: The bodies that call anything of each last name.
        self.calling: dict[str, list[Scope]] = defaultdict(list)
        for scope in self.scopes:
            for name in scope.body.callees:
                self.calling[name].append(scope)

    def sharing(self, name: str, cell: Cell) -> list[Scope]:
        """The bodies in which a name is this variable of a module: its home, and those that import it."""
        modules = (*self._modules_binding.get(name, ()), *self._importers["*"], *self._importers[name])
        return [scope for scope in dict.fromkeys(modules) if scope.cells.get(name) is cell]

    @cached_property
    def _modules_binding(self) -> dict[str, list[Scope]]:
        found = defaultdict(list)
        for module in (scope for scope in self.scopes if not scope.parent):
            for name in module.body.names:
                found[name].append(module)
        return found

    def _bind(self, scope: Scope, item: Import) -> None:
        super()._bind(scope, item)
        self._importers[item.bound_as].append(scope)

    def may_run(self, path: str) -> bool:
        """Whether some recipe may load the file."""
        return self.repo.places.of_routine(path, 0).reach.may_run

    def _add_examples(self, recipe: Recipe) -> None:
        for snippet in (snippet for snippet in recipe.snippets if snippet.flow):
            scopes = self._load(recipe.entry, snippet.flow)
            for item in snippet.imports:
                self._bind(scopes.get(item.symbol, scopes[""]), item)
            self.examples.append(Unit(recipe.entry, snippet.flow, list(scopes.values()), snippet.imports))
            self.shown_by |= dict.fromkeys(scopes.values(), recipe)
