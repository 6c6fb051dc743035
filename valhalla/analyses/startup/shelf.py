"""The installed packages' files, laid out as an installer would."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from valhalla.program.imports.module_tree import Entry, ModuleTree
from valhalla.records.packages import IndexUnavailableError, Package, PackageIndex
from valhalla.records.text import Message

_LISTED_AT_ONCE = 8
_DEEPEST_LONE_MODULE = 2
_IMPORTED = (".py", ".pyi", ".so", ".pyc")
_COMPILED = (".c", ".cc", ".cpp", ".cu", ".pyx", ".rs", ".f90")
# Where source archives keep their packages.
_SOURCE_ROOT = re.compile(r"(?:(?:bindings/)?(?:src|lib|python|py_src|source|Lib)(?:/python|3)?/)?")


class File(NamedTuple):
    """A file of a package's archive, or with no package, of the repo."""

    package: Package | None
    path: str


class Tree:
    """Files that are imported from one folder. `mount` is where the code is told that the folder lies."""

    def __init__(self, mount: str, files: Mapping[str, File], modules: ModuleTree | None = None) -> None:
        self.mount, self.files = mount, files
        self.modules = modules or ModuleTree(files, (), ())

    @cached_property
    def entries(self) -> dict[str, set[str]]:
        """The names in each folder."""
        found = defaultdict(set)
        for path in self.files:
            is_new = True
            while path and is_new:
                path, _, name = path.rpartition("/")
                is_new = path not in found
                found[path].add(name)
        return dict(found)

    @cached_property
    def binaries(self) -> dict[str, File]:
        """The compiled modules by base. Python takes one before a source file of its name."""
        names = ((posixpath.split(path), file) for path, file in self.files.items() if path.endswith(".so"))
        return {posixpath.join(folder, name.partition(".")[0]): file for (folder, name), file in names}


class Place(NamedTuple):
    """Where a module lies. `base` is its path without `.py` or `/__init__.py`."""

    tree: Tree
    base: str

    @property
    def path(self) -> str | None:
        """The source file, within the tree."""
        return self.tree.modules.file_of(self.base)

    @property
    def file(self) -> File | None:
        """That file in its archive, unless the module is compiled."""
        path = self.path
        return None if path is None or self.binary else self.tree.files.get(path)

    @property
    def binary(self) -> File | None:
        """The compiled module that stands here."""
        binaries = self.tree.binaries
        found = binaries.get(self.base)
        return binaries.get(f"{self.base}/__init__") or (found if found and not self._has_init else None)

    @property
    def _has_init(self) -> bool:
        return self.tree.modules.is_package(self.base)

    @property
    def is_package(self) -> bool:
        """Whether it can hold modules."""
        return self.path is None or self._has_init

    @property
    def is_namespace(self) -> bool:
        """Whether it is a folder with no `__init__.py`, and no compiled module of its name."""
        return self.path is None and not self.binary and self.base in self.tree.entries

    def child(self, name: str) -> tuple[Entry, "Place"]:
        """What this package holds under a name."""
        entry = self.tree.modules.find(self.base, [name]).entry if self.is_package else Entry.MISSING
        return entry, Place(self.tree, f"{self.base}/{name}" if self.base else name)


class Shelf:
    """Every archive is listed, since only then can a module be called missing."""

    def __init__(self, index: PackageIndex, packages: Mapping[str, Package]) -> None:
        self._index, self.packages = index, packages
        self._trees: dict[str, Tree | None] = {}
        #: Why a package could not be listed.
        self.unlisted: dict[str, Message] = {}
        self._paths: dict[str, Collection[str]] = {}
        self._by_top: dict[str, list[tuple[Package, str]]] = defaultdict(list)
        with ThreadPoolExecutor(_LISTED_AT_ONCE) as threads:
            listings = list(threads.map(lambda package: self._listing(index, package), packages.values()))
        for package, paths in zip(packages.values(), listings, strict=True):
            self._paths[package.name] = paths
            for top, root in _tops(package, paths):
                self._by_top[top].append((package, root))

    def _listing(self, index: PackageIndex, package: Package) -> Collection[str]:
        try:
            return index.paths(package)
        except IndexUnavailableError as error:
            self.unlisted[package.name] = error.cause
            return ()

    def tops(self, package: Package | None = None) -> list[str]:
        """The top-level names that a package installs, or that all do."""
        return [top for top in self._by_top if package is None or package in self.owners(top)]

    def owners(self, top: str) -> list[Package]:
        """The packages that install a top-level name."""
        return [package for package, _ in self._by_top.get(top, ())]

    def tree(self, top: str) -> Tree | None:
        """The files under one top-level name, from every package that has some."""
        if top not in self._trees:
            self._trees[top] = self._tree(top)
        return self._trees[top]

    def share_trees(self, other: "Shelf") -> None:
        """Take the other's trees where they hold the same, so that their modules are the same modules."""
        self._trees |= {
            top: tree for top, tree in other._trees.items() if self.owners(top) == other.owners(top)
        }

    def _tree(self, top: str) -> Tree | None:
        files: dict[str, File] = {}
        has_build = False
        for package, root in self._by_top.get(top, ()):
            starts = f"{root}{top}/", f"{root}{top}."
            has_build |= not package.archive.is_wheel
            inside = (path for path in self._paths[package.name] if path.startswith(starts))
            files |= {path[len(root) :]: File(package, path) for path in inside}
        importable = files if has_build else [path for path in files if path.endswith(_IMPORTED)]
        return Tree("/site", files, ModuleTree(importable, (), ())) if files else None

    def has_package(self, package: Package, top: str) -> bool:
        """Whether a folder of the archive is a top-level package of this name."""
        paths, end = self._paths.get(package.name, ()), f"/{top}/__init__.py"
        return any(
            path.endswith(end) and f"{path.removesuffix(end)}/__init__.py" not in paths for path in paths
        )

    def holds(self, package: Package, dotted: str) -> bool:
        """Whether a wheel has a module."""
        base = dotted.replace(".", "/")
        return any(path.startswith((f"{base}/", f"{base}.")) for path in self._paths.get(package.name, ()))

    def has_inside(self, package: Package, top: str) -> bool:
        """Whether a module of this name lies in the package, where a longer search path finds it."""
        paths = self._paths.get(package.name, ())
        # A lone file deep down is more likely named after the module that it serves.
        shallow = (path for path in paths if f"/{top}." in path and path.count("/") <= _DEEPEST_LONE_MODULE)
        return any(f"/{top}/" in path for path in paths) or any(shallow)

    @cached_property
    def with_path_files(self) -> list[Package]:
        """The packages that lengthen the search path as Python starts."""
        ending = (name for name, paths in self._paths.items() if any(p.endswith(".pth") for p in paths))
        return [self.packages[name] for name in ending if name != "setuptools"]

    @cached_property
    def with_computed_needs(self) -> list[str]:
        """The source archives whose build script works out what they require."""
        sources = (
            p for p in self.packages.values() if not p.archive.is_wheel and p.name not in self.unlisted
        )
        return [package.name for package in sources if not self._index.metadata(package).is_complete]

    def wanted_by(self, package: Package, name: str) -> SpecifierSet:
        """The versions of another package that a release requires in any case."""
        lines = (line for line in self._index.metadata(package).requires if ";" not in line)
        named = (re.fullmatch(rf"{re.escape(name)} *\(?([<>=][\d<>=.,* ]+)\)?", line) for line in lines)
        return SpecifierSet(next((found[1] for found in named if found), ""))

    @cached_property
    def compiled_here(self) -> list[Package]:
        """The source archives whose build may make modules that no listing shows."""
        sources = (package for package in self.packages.values() if not package.archive.is_wheel)
        return [p for p in sources if any(path.endswith(_COMPILED) for path in self._paths[p.name])]


def _tops(package: Package, paths: Iterable[str]) -> set[tuple[str, str]]:
    """Each top-level name, with the folder of the archive that holds it."""
    code = [path for path in paths if path.endswith(_IMPORTED)]
    if package.archive.is_wheel:
        return {(top.partition(".")[0], "") for top in {path.partition("/")[0] for path in code}}
    known = set(code)
    roots = ((match[0] if (match := _SOURCE_ROOT.match(path)) else "", path) for path in code)
    roots = (("" if f"{root}__init__.py" in known and root != "src/" else root, path) for root, path in roots)
    found = {(path[len(root) :].partition("/")[0].partition(".")[0], root) for root, path in roots}
    # These stand beside the package in most archives, and are not installed.
    return {
        pair for pair in found if pair[0] not in ("setup", "test", "tests", "docs", "examples", "scripts")
    }
