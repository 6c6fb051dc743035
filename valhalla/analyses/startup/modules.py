"""Finds and loads modules, as Python's import system does."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from valhalla.analyses.startup.absences import Absences
from valhalla.analyses.startup.borrowed import borrowed
from valhalla.analyses.startup.failures import Raised
from valhalla.analyses.startup.library import MEANINGS
from valhalla.analyses.startup.shelf import Place, Shelf
from valhalla.analyses.startup.state import Doubts
from valhalla.analyses.startup.values import UNKNOWN, Items, Module, Scope, Standard, Value
from valhalla.knowledge import packages
from valhalla.program.imports.module_tree import Entry
from valhalla.records.facts.script import Script

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

# The largest stacks, such as vLLM with transformers and torch, load half as many.
_MOST_MODULES = 12_000


class Modules:
    """Each module is loaded once. One that fails is forgotten, as Python forgets it."""

    def __init__(self, world: World) -> None:
        self._world, self._state, self._shelf = world, world.state, world.shelf
        #: `sys.modules`, less the standard library.
        self.named: dict[str, Value] = {}
        self.by_place: dict[Place, Module] = {}
        #: The files that were loaded and could not be read.
        self.unread: list[Place] = []
        self.absences = Absences(world)
        #: The standard library's submodules that have been imported.
        self.standard: set[str] = set()
        #: The top-level modules and distributions that each package has looked for.
        self.asked: dict[str, set[str]] = defaultdict(set)

    def unchanged_on(self, shelf: Shelf) -> dict[Place, Module]:
        """The modules of the packages to which another shelf would give all the same answers."""
        own, home = self._shelf, self._world.home.tree

        def differs(name: str) -> bool:
            return own.owners(name) != shelf.owners(name) or own.packages.get(name) != shelf.packages.get(
                name
            )

        stale = {name for name in {*own.packages, *shelf.packages} if differs(name)}
        stale |= {asker for asker, names in self.asked.items() if any(map(differs, names))}
        while more := {
            asker
            for asker, names in self.asked.items()
            if asker not in stale and any(each.name in stale for name in names for each in own.owners(name))
        }:
            stale |= more
        kept = ((place, module) for place, module in self.by_place.items() if place.tree is not home)
        return {
            place: module for place, module in kept if module.package and module.package.name not in stale
        }

    def take_over(self, other: Modules, modules: dict[Place, Module]) -> None:
        """Have some of the modules that another has loaded."""
        kept = {module.package for module in modules.values()}
        tops = {module.name.partition(".")[0] for module in modules.values()}
        compiled = {p: m for p, m in other.by_place.items() if p.binary and p.binary.package in kept}
        self.by_place = modules | compiled
        known = {id(module) for module in self.by_place.values()}
        self.named = {
            name: value
            for name, value in other.named.items()
            if id(value) in known or (type(value) is not Module and name.partition(".")[0] in tops)
        }
        self.standard |= other.standard
        self.absences.take_over(other.absences, kept)
        self.asked |= {package.name: set(other.asked[package.name]) for package in kept if package}

    def note_asked(self, name: str) -> None:
        """The code being run depends on whether a top-level module, or a distribution, is there."""
        if package := self._state.stack[-1].module.package:
            self.asked[package.name].add(name)

    def load(self, dotted: str, importer: Module, name: str = "") -> Value:
        """Import a module, of which `name` will be taken. A relative one starts with dots."""
        parts = dotted.lstrip(".").split(".") if dotted.strip(".") else []
        module = self.start(dotted, importer, name)
        for part in parts if dotted.startswith(".") else parts[1:]:
            module = self.child(module, part)
        return module

    def start(self, dotted: str, importer: Module, name: str = "") -> Value:
        """The package that the first part of a dotted name, or its dots, stand for."""
        if dotted.startswith("."):
            return self._above(importer, len(dotted) - len(dotted.lstrip(".")))
        top, found = dotted.partition(".")[0], self.find(dotted, importer, name)
        if found is None:
            return self.absences.missing(top, importer)
        return self._loaded(top, found) if type(found) is Place else found

    def find(self, dotted: str, importer: Module, name: str = "") -> Value:
        """Where the top-level module lies, or its value if that is all there is; None where it is nowhere."""
        world, top = self._world, dotted.partition(".")[0]
        is_at_home = importer.place is not None and importer.place.tree is world.home.tree
        if is_at_home and importer.file and (own := world.home.find(importer.file.path, dotted, name)):
            return own
        self.note_asked(top)
        known = self.named.get(top)
        if known is not None and not (
            type(known) is Module and known.place and known.place.tree is world.home.tree
        ):
            return known
        if packages.is_standard_library(top) and not world.lacks(top):
            return Standard(top)
        if tree := self._shelf.tree(top):
            return Place(tree, top)
        if top == "distutils" and "setuptools" in self._shelf.packages:  # which has a copy
            return UNKNOWN
        return UNKNOWN if top == "__main__" else None

    def _above(self, importer: Module, level: int) -> Value:
        place, name = importer.place, importer.name
        if place is None:
            return UNKNOWN
        for _ in range(level - place.is_package):
            if not place.base:
                return self._state.doubt()
            place, name = Place(place.tree, place.base.rpartition("/")[0]), name.rpartition(".")[0]
        return self._loaded(name, place) if name else self._state.doubt()

    def child(self, parent: Value, name: str) -> Value:
        """Import one submodule."""
        if type(parent) is Standard:
            self.standard.add(f"{parent.name}.{name}")
            return self._world.library.attribute(parent, name, "ModuleNotFoundError")
        if type(parent) is not Module or parent.place is None:
            return UNKNOWN
        if lent := borrowed(self._world, parent, name):
            return lent
        if not (parent.file or parent.place.is_namespace):  # a compiled module makes its own
            return self._state.doubt()
        dotted, (entry, place) = f"{parent.name}.{name}", parent.place.child(name)
        if entry is Entry.MISSING:
            return self.named[dotted] if dotted in self.named else self.absences.missing_child(parent, name)
        is_new = place not in self.by_place
        module = self._loaded(dotted, place)
        if is_new or name not in parent.names:
            parent.names[name] = module
        return module

    def _loaded(self, name: str, place: Place) -> Value:
        module = self.by_place.get(place) or self._run(name, place)
        return module if place.tree is self._world.home.tree else self.named.get(name, module)

    def _run(self, name: str, place: Place) -> Module:
        world, file = self._world, place.file
        script = world.scripts.script(*file) if file and len(self.by_place) < _MOST_MODULES else None
        module = Module(name, place, script or Script())
        module.is_open = module.script.is_open or (script is None and not place.is_namespace)
        self.unread += [place] if file and script is None else []
        self.by_place[place] = self.named[name] = module
        if module.package:
            self.asked[module.package.name].add(place.base.partition("/")[0])
        try:
            self.run(module)
        except Raised:
            del self.by_place[place]
            self.named.pop(name, None)
            raise
        for suffix in (name, ".".join(name.split(".")[-2:])):
            meanings = MEANINGS.get(suffix, {}).items()
            module.names |= {own: Standard(known) for own, known in meanings if own in module.names}
        return module

    def run(self, module: Module) -> None:
        """Follow a module's statements. What was undecided around its import is not so within it."""
        world, state, place, script = self._world, self._state, module.place, module.script
        if place:
            folder, mount = place.base if place.is_package else None, place.tree.mount
            module.names |= {
                "__name__": "__main__"
                if module.name.endswith(".__main__") and place not in self.by_place
                else module.name,
                "__file__": f"{mount}/{place.path}",
            }
            module.names["__package__"] = module.name if folder else module.name.rpartition(".")[0]
            module.names |= {"__path__": Items([f"{mount}/{folder}"], False)} if folder else {}
        self.absences.makers += [module] if script.edits_modules else []
        if script.pip_line and place and place.tree is world.home.tree:
            state.pip_users.append(module)
        before = state.steps, state.last_step, state.doubts, state.handled
        state.steps, state.last_step, state.doubts, state.handled = 0, None, Doubts(), []
        active, scope = world.calls.suspended(), Scope(module, module.names)
        module.is_loading = True
        state.stack.append(scope)
        try:
            world.clashes.check_load(module)
            world.flow.run(script.body, scope)
        except RecursionError:  # a chain of imports as long as Python's own limit
            module.is_open = True
        finally:
            state.stack.pop()
            module.is_loading = False
            state.steps, state.last_step, state.doubts, state.handled = before
            world.calls.resume(active)

    def register(self, name: Value, value: Value) -> None:
        """`sys.modules[name] = value`."""
        if type(name) is not str:
            return
        module = self.named.get(name)
        if type(module) is Module and module.is_loading and type(value) is not Module:
            module.is_replaced = True
            module.names["__class__"] = value
        else:
            self.named[name] = value if type(value) is Module and not self._state.unsure else UNKNOWN
