"""Decides whether a module that has no file is missing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from valhalla.analyses.startup.failures import Kind
from valhalla.analyses.startup.values import ABSENT, Class, Instance, Module, Value
from valhalla.knowledge import packages
from valhalla.records.packages import Package

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

# A package with fewer submodules, beside code that makes modules, is a shell that such code fills.
_FEWEST_OWN_FILES = 4


class Absences:
    """It is, only where nothing that was seen could make it at run time."""

    def __init__(self, world: World) -> None:
        self._world, self._state, self._shelf = world, world.state, world.shelf
        self.makers: list[Module] = []  # they put modules into `sys.modules`, or find them their own way
        self.taken_on_trust: set[str] = set()  # the modules that were imported and have no file
        self._path_editors: set[Package | None] = set()

    def take_over(self, other: Absences, kept: set[Package | None]) -> None:
        """Know what another has seen of some packages."""
        self.makers = [maker for maker in other.makers if maker.package in kept]
        self._path_editors = other._path_editors & kept

    def note_path_edit(self) -> None:
        """The search path is lengthened, by the code being run or on behalf of its caller."""
        stack = self._state.stack
        for scope in stack[-1 - stack[-1].is_call :]:
            self._path_editors.add(scope.module.package)

    def missing(self, top: str, importer: Module) -> Value:
        """Fail for a top-level module that no package has."""
        if self.may_appear(top, importer):
            self.taken_on_trust.add(top)
            return self._state.alarm()
        if packages.is_standard_library(top):
            return self._state.fail(Kind.NO_NAME, top, "ModuleNotFoundError")
        return self._state.fail(Kind.NO_MODULE, top, "ModuleNotFoundError")

    def may_appear(self, top: str, importer: Module) -> bool:
        """Whether something that no listing shows may provide a top-level module."""
        world, shelf = self._world, self._shelf
        if self._is_on_longer_path(top):
            return True
        owner = importer.package
        if any(
            top in maker.script.words for maker in self.makers if maker.package == owner
        ) and not packages.providers(top):
            return True
        is_unheard_of = not packages.providers(top) and not packages.is_standard_library(top)
        may_be_built = owner in shelf.compiled_here or (owner is None and shelf.compiled_here)
        if any(each.name in packages.providers(top) for each in shelf.compiled_here):
            return True
        if is_unheard_of and (may_be_built or None in self._path_editors):
            return True
        return world.home.may_provide(top, is_own=owner is None)

    def _is_on_longer_path(self, base: str) -> bool:
        """A build, too, may take a package from any folder of its archive."""
        sources = (package for package in self._shelf.packages.values() if not package.archive.is_wheel)
        editors = (*filter(None, self._path_editors), *self._shelf.with_path_files)
        if any(self._shelf.has_package(package, base) for package in sources):
            return True
        return any(self._shelf.has_inside(package, base) for package in editors)

    def missing_child(self, parent: Module, name: str) -> Value:
        """Fail for a submodule that its package lacks."""
        dotted, owner = f"{parent.name}.{name}", parent.package
        if self._world.lacks(dotted):
            return self._state.fail(Kind.NO_NAME, dotted, "ModuleNotFoundError", owner)
        if self._may_be_made(parent, name):
            return self._state.doubt()
        if parent.place and parent.place.is_namespace and parent.place.tree is not self._world.home.tree:
            return self.missing_from_namespace(dotted)
        return self._state.fail(Kind.NO_NAME, dotted, "ModuleNotFoundError", owner)

    def missing_from_namespace(self, dotted: str) -> Value:
        """Packages share a namespace such as `google`, so one more of them is wanted."""
        is_vendored = self._is_on_longer_path(dotted.replace(".", "/"))
        if is_vendored or self._world.home.may_provide(dotted, is_own=False):
            return self._state.alarm()
        return self._state.fail(Kind.NO_MODULE, dotted, "ModuleNotFoundError")

    def _may_be_made(self, parent: Module, name: str) -> bool:
        """Whether a build, or code that was loaded, may make a submodule that has no file."""
        place, owner = parent.place, parent.package
        bound = parent.names.get(name, ABSENT)
        # `from package.config import config` needs a module, and an object of that name is none.
        is_object = type(bound) is Instance and type(bound.kind) is Class and not parent.script.edits_modules
        if not place or not (bound is ABSENT or is_object) or (owner and not owner.archive.is_wheel):
            return True
        if place.is_package and any(name.endswith(".pyx") for name in place.tree.entries.get(place.base, ())):
            return True
        if parent.script.edits_modules and not place.is_package:
            return True
        is_bare = (
            place.is_package and len(place.tree.modules.submodules(place.path or "")) < _FEWEST_OWN_FILES
        )
        if parent.script.moves_path or (is_bare and any(maker.package == owner for maker in self.makers)):
            return True
        top = parent.name.partition(".")[0]
        return any(
            _is_spelt(name, maker.script.words) and (maker.package == owner or top in maker.script.words)
            for maker in self.makers
        )


def _is_spelt(name: str, words: frozenset[str]) -> bool:
    """Whether a file has the name in a string, or a start or an end that it may be built from."""
    ends = (name[position:] for position, letter in enumerate(name) if letter == "_" and position)
    starts = (name[: position + 1] for position, letter in enumerate(name) if letter == "_" and position)
    return name in words or not words.isdisjoint((*starts, *ends))
