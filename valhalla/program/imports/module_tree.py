"""Looks a dotted name up in one folder, as Python's path finder does."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum, auto

from msgspec import Struct

from valhalla.knowledge import packages
from valhalla.program.files import ancestors, folder_of

_COMPILED = re.compile(r"([^/.]+)(?:\.[\w-]+)?\.(?:so|pyd|pyx|pyi|pyc|py\.in|proto)$")
_NATIVE_SOURCE = (".cpp", ".cc", ".cu", ".c", ".rs", ".pyx", ".hip")
_BUILT_NAME = re.compile(r"_[A-Za-z]\w*|\w+_(?:cuda|cpu|ext|ops|cpp|lib|kernels?|pybind)|lib\w+")
_FROM_PROTO = re.compile(r"(\w+)_pb2(?:_grpc)?")
_WRITTEN_BY_BUILD = re.compile(r"_*version_*|\w+_pb2(?:_grpc)?|git_\w+|_+(?:build|commit)\w*")


class Entry(IntEnum):
    """What a name turns out to be."""

    MODULE = auto()  # a file, or a folder with `__init__.py`
    NAMESPACE = auto()
    OPAQUE = auto()  # compiled, written by the build, or inside a submodule
    MISSING = auto()


class Found(Struct, frozen=True, gc=False):
    """How far a lookup came. `depth` parts of the name matched, ending at `base`."""

    entry: Entry
    depth: int
    base: str  # the module's path without `.py` or `/__init__.py`


class ModuleTree:
    """The repo's paths, seen as modules."""

    def __init__(self, paths: Iterable[str], hidden: Iterable[str], extensions: Iterable[str]) -> None:
        self._files: dict[str, str] = {}
        self._opaque = set(hidden)
        self._folders = {folder for path in self._opaque for folder in ancestors(path)}
        self._extensions = {name.rpartition(".")[2] for name in extensions}
        self._has_native_source = False
        self._cython: set[str] = set()
        self._native: set[str] = set()
        for path in sorted(paths):
            self._add(path)
        self._opaque |= {path.removesuffix(".py") for path in self._opaque}
        self.named: dict[str, list[str]] = defaultdict(list)
        for base in sorted(self._files.keys() | self._folders | self._opaque):
            self.named[posixpath.basename(base)].append(base)
        sources = (posixpath.basename(base) for base in self._cython | self._native)
        self._compiled_names = {*sources, *self._extensions}
        self._inside: dict[str, set[str]] = defaultdict(set)
        for base in self._files.keys() | self._folders:
            self._inside[folder_of(base)].add(posixpath.basename(base))

    def _add(self, path: str) -> None:
        self._has_native_source |= path.endswith(_NATIVE_SOURCE)
        if posixpath.basename(path).lower() == "__init__.py":
            self._files[folder_of(path)] = path  # a package wins over a module of its name
        elif path.lower().endswith(".py"):
            self._files.setdefault(path[:-3], path)
        elif path.endswith((".cpp", ".cc", ".cu", ".c")):
            self._native.add(posixpath.splitext(path)[0])
            return
        elif compiled := _COMPILED.search(path):
            self._opaque.add(path[: compiled.end(1)])
            if path.endswith(".pyx"):
                self._cython.add(path.removesuffix(".pyx"))
        else:
            return
        self._folders.update(ancestors(path))

    def file_of(self, base: str) -> str | None:
        """The file that Python runs for the module at `base`."""
        return self._files.get(base)

    def is_package(self, folder: str) -> bool:
        """Whether the folder has an `__init__.py`."""
        return self._files.get(folder, "").lower().endswith("__init__.py")

    def submodules(self, path: str) -> Collection[str]:
        """The modules and folders of the package whose `__init__.py` this is."""
        return self._inside.get(folder_of(path), ()) if path.lower().endswith("__init__.py") else ()

    def is_built(self, name: str) -> bool:
        """Whether the repo's build makes a module of this name."""
        return name in self._extensions

    def may_hold(self, parts: Sequence[str]) -> bool:
        """False where no folder has a module of this name, or of a start of it, and no build makes one."""
        top = parts[0]
        is_built = _BUILT_NAME.fullmatch(top) or _WRITTEN_BY_BUILD.fullmatch(top)
        return top in self.named or bool(is_built) or not self._compiled_names.isdisjoint(parts)

    def find(self, folder: str, parts: Sequence[str]) -> Found:
        """Follow `parts` down from `folder`."""
        base = folder
        for depth, part in enumerate(parts):
            child = f"{base}/{part}" if base else part
            is_leaf = depth > 0 and base in self._files and not self.is_package(base)
            if is_leaf or (child not in self._files and child not in self._folders):
                # A build in place may make the folder that it puts the extension in.
                is_compiled = child in self._opaque or (
                    self.is_package(base)
                    and (posixpath.join(base, parts[-1]) in self._cython or child in self._native)
                )
                is_opaque = not is_leaf and (is_compiled or self._may_be_built(part, depth, folder))
                return Found(Entry.OPAQUE if is_opaque else Entry.MISSING, depth, base)
            base = child
        return Found(Entry.MODULE if base in self._files else Entry.NAMESPACE, len(parts), base)

    def _may_be_built(self, name: str, depth: int, folder: str) -> bool:
        if (compiled := _FROM_PROTO.fullmatch(name)) and posixpath.join(folder, compiled[1]) in self._opaque:
            return True
        # A first part may be a third-party package that only looks built, as `librosa` does.
        if depth == 0 and (not self.is_package(folder) or packages.providers(name)):
            return False
        is_native = self._has_native_source and bool(_BUILT_NAME.fullmatch(name))
        return is_native or name in self._extensions or bool(_WRITTEN_BY_BUILD.fullmatch(name))

    def package_root(self, path: str) -> str:
        """The folder above the outermost package that holds `path`; its own folder if none does."""
        packages = [folder for folder in ancestors(path) if folder and self.is_package(folder)]
        return folder_of(packages[-1] if packages else path)
