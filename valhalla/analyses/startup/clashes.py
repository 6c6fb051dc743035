"""Failures that lie in compiled code or in behaviour, where no name is missing."""

from __future__ import annotations

import re
from datetime import date
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from valhalla.analyses.startup.failures import Kind
from valhalla.analyses.startup.values import Class, Function, Module, Pending
from valhalla.knowledge.clashes import Clash, clashes
from valhalla.knowledge.installers import FIRST_OF_NUMPY_2
from valhalla.records.packages import Package

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

# A year after numpy 2, nearly all was compiled for it.
_LAST_OF_NUMPY_1 = date(2025, 6, 1)
# Texts that numpy's `import_array` and Cython's `cimport numpy` leave in a binary; the last from numpy 2 on.
_USES_NUMPY, _KNOWS_NUMPY_2 = ("_ARRAY_API not found", "flatiter"), "numpy._core"
# From these releases on, the import itself fails beside another series of torch. Each was tried beside 2.6.
_LINKED_TO_TORCH = {"torchvision": Version("0.17"), "torchaudio": Version("2.1")}


class Clashes:
    """Only the rows that hold for this install are kept."""

    def __init__(self, world: World) -> None:
        self._world, self._state, self._packages = world, world.state, world.shelf.packages
        self._rows = {
            name: row for name, row in clashes().items() if not row.is_build and row.holds(self._packages)
        }
        self._on_calls = {name: row for name, row in self._rows.items() if row.is_call}
        numpy = self._packages.get("numpy")
        self._numpy = numpy if numpy and Version(numpy.version).major >= 2 else None
        self._binaries_read: dict[Package, int] = {}

    def check_call(self, callee: Function | Class) -> None:
        """Fail for a call that a row names."""
        if self._on_calls and not self._state.unsure:
            dotted = callee.name if isinstance(callee, Function) else f"{callee.module.name}.{callee.name}"
            self._check(self._on_calls, dotted)

    def check_use(self, dotted: str) -> None:
        """Fail for a call that a row names as the repo spells it."""
        self._check(self._on_calls, dotted)

    def check_load(self, module: Module) -> None:
        """Fail for a module that a row names, or that was compiled for numpy 1."""
        self._check({name: row for name, row in self._rows.items() if not row.is_call}, module.name)
        self._check_torch(module)
        binary = module.place.binary if self._numpy and module.place and not module.place.file else None
        package = binary.package if binary else None
        if not (binary and package and package.released and package.released < _LAST_OF_NUMPY_1):
            return
        # A package's binaries are built together, so the first few tell for all.
        self._binaries_read[package] = self._binaries_read.get(package, 0) + 1
        if self._binaries_read[package] > 4 or package.name == "numpy":
            return
        marks = self._world.scripts.marks(package, binary.path, (*_USES_NUMPY, _KNOWS_NUMPY_2))
        if (
            marks
            and _KNOWS_NUMPY_2 not in marks
            and (_USES_NUMPY[0] in marks or package.released < FIRST_OF_NUMPY_2)
        ):
            self._binaries_read[package] -= 1
            self._state.fail(Kind.OLD_BINARY, module.name, "ImportError", self._numpy, "", package)

    def _check_torch(self, module: Module) -> None:
        """A later step may replace torch, and the installer then only warns of the packages built on it."""
        package, torch = module.package, self._packages.get("torch")
        if not (package and torch and module.name == package.name and package.name in _LINKED_TO_TORCH):
            return
        self._world.modules.asked[package.name].add("torch")
        wanted = self._world.shelf.wanted_by(package, "torch")
        series = SpecifierSet("=={}.{}.*".format(*Version(torch.version).release))
        if Version(package.version) >= _LINKED_TO_TORCH[package.name] and wanted.is_disjoint(series):
            self._state.fail(Kind.UNMATCHED_BINARY, package.name, "OSError", torch, str(wanted), package)

    def _check(self, rows: dict[str, Clash], dotted: str) -> None:
        for name, row in rows.items():
            if re.fullmatch(row.on, dotted) and not self._is_averted(row):
                *failing, owner = (self._packages[each] for each in row.beside)
                error = row.error.partition(":")[0]
                self._state.fail(Kind.KNOWN_CLASH, name, error, owner, "", next(iter(failing), None))

    def _is_averted(self, row: Clash) -> bool:
        world = self._world
        if row.unless_loaded in world.modules.standard:
            return True
        if row.unless_true:
            module, _, name = row.unless_true.rpartition(".")
            test = world.imports.take(world.modules.named.get(module), name)
            return not isinstance(test, Function) or world.calls.forced(Pending(test, [], {})) is not False
        return bool(row.unless_set) and (
            row.unless_set in world.library.environ or world.home.may_set(row.unless_set)
        )
