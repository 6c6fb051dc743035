"""Resolves imports and dotted names to the repo's files.

Which folders are on `sys.path` depends on how a file is run, so every plausible one is tried.
A name is broken only when it is the repo's own and no folder has it.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum, auto
from functools import cache, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from valhalla.knowledge import packages
from valhalla.program.files import folder_of, is_within, join, stem_of
from valhalla.program.imports.module_tree import Entry, Found, ModuleTree
from valhalla.program.imports.search_path import SearchPath
from valhalla.program.imports.stars import starred
from valhalla.records.facts.files import ScannedFile
from valhalla.records.facts.python import Import, PythonFacts

# Files in such a folder are copied over an installed package, whose modules they then import.
_OVERLAY = re.compile(r"(?:^|/)(?:\w+_)?(?:patch(?:es)?|overlays?|replace(?:ments?)?)/")
_MODULE_ATTRIBUTES = frozenset({"__file__", "__path__", "__name__", "__doc__", "__spec__", "__package__"})


class Origin(IntEnum):
    """Where an imported name comes from."""

    LOCAL = auto()
    STANDARD = auto()
    EXTERNAL = auto()
    OPAQUE = auto()  # the repo's own, but compiled, generated or in a submodule
    BROKEN = auto()
    UNKNOWN = auto()


class Resolution(Struct, frozen=True, gc=False):
    """`file` is the module reached, `name` what is taken from it, `missing` the part that is not there."""

    origin: Origin
    file: str | None = None
    name: str | None = None
    missing: str = ""
    is_certain: bool = True


def _standpoint(importer: str, name: str) -> str:
    """A relative name means the same in all files from which its dots lead to one folder."""
    return _anchored(importer, len(name) - len(name.lstrip("."))) if name[:1] == "." else importer


@lru_cache(maxsize=4096)
def _anchored(importer: str, dots: int) -> str:
    folders = importer.split("/")[:-1]
    if 1 < dots <= len(folders) + 1 and not _OVERLAY.search(importer):
        folders[1 - dots :] = "_" * (dots - 1)
    return "/".join([*folders, ""])


class Resolver:
    """Answers what a dotted name means when it is written in a given file."""

    def __init__(
        self, tree: ModuleTree, files: Mapping[str, ScannedFile], is_declared: Callable[[str], bool]
    ) -> None:
        self.tree, self._files, self._is_declared = tree, files, is_declared
        self._path = SearchPath(tree, files)
        self._resolved, self._resolved_dotted = cache(self._resolve), cache(self._resolve_dotted)
        self._outside, self.definition = cache(self._find_outside), cache(self._definition)
        self._starred = cache(lambda path: starred(path, self._stars, self.python, tree.submodules))
        self._stars, self._imported = cache(self._find_stars), cache(self._find_imported)

    def python(self, path: str | None) -> PythonFacts | None:
        """A file's facts, where it was read."""
        file = self._files.get(path or "")
        return file.facts.python if file else None

    def resolve(self, importer: str, module: str, name: str | None = None) -> Resolution:
        """Resolve `import module` or `from module import name` as written in `importer`."""
        return self._outside(module) or self._resolved(_standpoint(importer, module), module, name)

    def resolve_dotted(self, importer: str, dotted: str) -> Resolution:
        """Resolve `package.module.Name.attribute`, where it is not said which parts are modules."""
        return self._outside(dotted) or self._resolved_dotted(_standpoint(importer, dotted), dotted)

    def _find_outside(self, dotted: str) -> Resolution | None:
        """What a name is wherever it is written, if nothing in the repo can be meant. Most are such."""
        parts = dotted.split(".")
        is_mapped = any(package.partition(".")[0] in ("", parts[0]) for package in self._path.package_folders)
        if not parts[0] or is_mapped or self.tree.may_hold(parts):
            return None
        return Resolution(Origin.STANDARD if packages.is_standard_library(parts[0]) else Origin.EXTERNAL)

    def _resolve(self, importer: str, module: str, name: str | None) -> Resolution:
        if module.startswith("."):
            return self._relative(importer, module, name)
        top = module.partition(".")[0]
        attempts = [
            (found, self._finish(found, module, name))
            for found in self._candidates(importer, module)
            if found.depth or found.entry is Entry.OPAQUE
        ]
        if packages.is_standard_library(top):
            return self._shadowing_sibling(importer, attempts) or Resolution(Origin.STANDARD)
        is_foreign = self._is_foreign(importer, module, name)
        for wanted in (Origin.LOCAL, Origin.OPAQUE):
            for found, result in attempts:
                if result.origin is wanted and (not is_foreign or self._convinces(importer, found, result)):
                    return result
        if not is_foreign and self._takes_from_itself(importer, module, name):
            return Resolution(Origin.LOCAL, importer, name)
        if self.tree.is_built(top) or self.tree.is_built(module.rpartition(".")[2]):
            return Resolution(Origin.OPAQUE)
        return self._last_resort(importer, module, name, [] if is_foreign else attempts, is_foreign)

    def _takes_from_itself(self, importer: str, module: str, name: str | None) -> bool:
        """A script may import its own class by the file's name, so that a pickle of it loads elsewhere."""
        python = self.python(importer)
        is_own = bool(python and python.is_script and name in python.bindings)
        return is_own and module == stem_of(importer) and name not in self._imported(importer)

    def _resolve_dotted(self, importer: str, dotted: str) -> Resolution:
        bare = dotted.lstrip(".")
        dots, parts = dotted[: len(dotted) - len(bare)], bare.split(".")
        result = Resolution(Origin.UNKNOWN) if dots else self.resolve(importer, parts[0])
        for length in range(0 if dots else 1, len(parts)):
            result = self.resolve(importer, dots + ".".join(parts[:length]), parts[length])
            if result.origin is Origin.OPAQUE or (result.name and result.origin is Origin.LOCAL):
                break
        return result

    def _definition(self, result: Resolution) -> Resolution:
        """Follow re-exports to the file that defines the name."""
        seen = set()
        while result.file and result.name and result not in seen:
            seen.add(result)
            source = self._source_of(result.file, result.name)
            if source is None or source.origin is not Origin.LOCAL:
                break
            result = source
        return result

    def _find_imported(self, path: str) -> dict[str | None, Import]:
        """The first import that binds each of the module's names."""
        python = self.python(path)
        return {item.bound_as: item for item in reversed(python.imports if python else ()) if not item.symbol}

    def _source_of(self, path: str, name: str) -> Resolution | None:
        python = self.python(path)
        if item := self._imported(path).get(name):
            return self.resolve(path, item.module, item.name)
        if python is None or name in python.bindings:
            return None
        source = self._starred(path).sources.get(name)
        return Resolution(Origin.LOCAL, source, name) if source else None

    def defines(self, path: str, name: str) -> bool | None:
        """Whether the module has the name, star imports included; None where that cannot be told."""
        python = self.python(path)
        if python is None:
            return None
        if name in python.bindings or name in _MODULE_ATTRIBUTES or name in self.tree.submodules(path):
            return True
        found = self._starred(path).has(name)
        return found or (None if python.is_dynamic else found)

    def _find_stars(self, path: str) -> list[str | None]:
        python = self.python(path)
        stars = (item for item in (python.imports if python else ()) if item.name == "*")
        return [self.resolve(path, item.module).file for item in stars]

    def _relative(self, importer: str, module: str, name: str | None) -> Resolution:
        bare = module.lstrip(".")
        folder = join(folder_of(importer), "../" * (len(module) - len(bare) - 1))
        if folder is None:  # the repo may be meant as a folder inside another package
            return Resolution(Origin.UNKNOWN)
        result = self._finish(self.tree.find(folder, bare.split(".") if bare else []), module, name)
        is_overlay = result.file is None and result.origin is Origin.BROKEN and _OVERLAY.search(importer)
        return Resolution(Origin.UNKNOWN) if is_overlay else result

    def _finish(self, found: Found, module: str, name: str | None) -> Resolution:
        file = self.tree.file_of(found.base)
        if found.entry is Entry.OPAQUE:
            return Resolution(Origin.OPAQUE)
        if found.entry is Entry.MISSING:
            python = self.python(file)
            if python and python.is_dynamic and "sys.modules" in python.references:
                return Resolution(Origin.UNKNOWN)
            return Resolution(Origin.BROKEN, missing=module)
        return Resolution(Origin.LOCAL, file) if name in (None, "*") else self._take(found, module, str(name))

    def _take(self, found: Found, module: str, name: str) -> Resolution:
        file = self.tree.file_of(found.base)
        is_folder = file is None or self.tree.is_package(found.base)
        child = self.tree.find(found.base, [name]) if is_folder else None
        if child and child.entry in (Entry.MODULE, Entry.NAMESPACE):
            return Resolution(Origin.LOCAL, self.tree.file_of(child.base))
        defined = self.defines(file, name) if file else False
        if defined is not False:
            return Resolution(Origin.LOCAL, file, name, is_certain=bool(defined))
        if child and child.entry is Entry.OPAQUE:
            return Resolution(Origin.OPAQUE)
        return Resolution(
            Origin.BROKEN, file, name, module + name if module.endswith(".") else f"{module}.{name}"
        )

    def _candidates(self, importer: str, module: str) -> Iterator[Found]:
        parts = module.split(".")
        for root in self._path.roots(importer):
            found = self.tree.find(root, parts)
            # A module that imports its own name means another package, unless it is run as a script.
            python = self.python(importer)
            shadows = len(parts) > 1 and bool(python and python.is_script)
            if (
                self.tree.file_of(found.base) != importer
                or shadows
                or importer.lower().endswith("__init__.py")
            ):
                yield found
        for package, folder in self._path.package_folders.items():
            if is_within(module.replace(".", "/"), package.replace(".", "/")):
                found = self.tree.find(folder, parts[package.count(".") + 1 :])
                yield replace(found, depth=found.depth + 1)

    def _shadowing_sibling(
        self, importer: str, attempts: list[tuple[Found, Resolution]]
    ) -> Resolution | None:
        """A script's own folder comes before the standard library."""
        folder = folder_of(importer)
        for found, result in attempts:
            is_sibling = (
                found.entry is Entry.MODULE
                and is_within(found.base, folder)
                and result.origin is Origin.LOCAL
            )
            if (
                is_sibling
                and not self.tree.is_package(folder)
                and result.is_certain
                and (result.name or found.depth > 1)
            ):
                return result
        return None

    def _is_foreign(self, importer: str, module: str, name: str | None) -> bool:
        """Whether a third-party package goes by this name, and the repo does not claim it."""
        top = module.partition(".")[0]
        home = posixpath.join(self.tree.package_root(importer), top)
        is_inside = is_within(importer, home) and self.tree.is_package(home)
        # `extensions/thunder/` is named after the package that it wraps.
        is_namesake = self._is_declared(top) and folder_of(home) not in ("", "src")
        if (is_inside and not is_namesake) or (top in self._path.project_modules and top in self.tree.named):
            return False
        is_published = bool(packages.providers(f"{module}.{name}" if name else module))
        return is_published or packages.is_host_provided(module) or self._is_declared(top)

    def _convinces(self, importer: str, found: Found, result: Resolution) -> bool:
        """Whether a local match beats a third-party package of the same name."""
        if result.origin is Origin.OPAQUE:
            return found.depth == 0 or self.tree.file_of(found.base) is not None
        if result.file is None or result.file == importer:
            return False
        names_something = (result.name is not None and result.is_certain) or found.depth > 1
        is_submodule = result.file != self.tree.file_of(found.base)
        is_beside = folder_of(found.base) in (
            self.tree.package_root(importer),
            *self._path.added_roots(importer),
        )
        return (
            names_something
            or is_submodule
            or (is_beside and not self._is_declared(posixpath.basename(found.base)))
        )

    def _last_resort(
        self,
        importer: str,
        module: str,
        name: str | None,
        attempts: list[tuple[Found, Resolution]],
        is_foreign: bool,
    ) -> Resolution:
        """Look in the rest of the repo, which PYTHONPATH or another file's `sys.path` edit may reach."""
        parts = module.split(".")
        if is_foreign and self._is_declared(parts[0]):
            return Resolution(Origin.EXTERNAL)
        bases = [base for base in self.tree.named.get(parts[0], ()) if self.tree.file_of(base) != importer]
        if is_foreign:  # only a whole copy of the package counts, not `integrations/wandb.py`
            bases = [
                b for b in bases if self.tree.is_package(b) and self.tree.package_root(b) == folder_of(b)
            ]
        elsewhere = [self._finish(self.tree.find(folder_of(base), parts), module, name) for base in bases]
        matches = [result for result in elsewhere if result.origin in (Origin.LOCAL, Origin.OPAQUE)]
        if matches:
            return replace(matches[0], is_certain=False) if len(matches) == 1 else Resolution(Origin.UNKNOWN)
        if attempts := [pair for pair in attempts if self._is_top_level(importer, pair[0])]:
            return self._broken(importer, attempts)
        return Resolution(Origin.UNKNOWN if bases and not is_foreign else Origin.EXTERNAL)

    def _is_top_level(self, importer: str, found: Found) -> bool:
        """A subpackage may be named after the library that it wraps; only a script beside it sees it bare."""
        root = join(found.base, "../" * found.depth) or ""
        python = self.python(importer)
        return (
            not root
            or not self.tree.is_package(root)
            or root in self._path.added_roots(importer)
            or (root == folder_of(importer) and bool(python and python.is_script))
        )

    def _clones(self, importer: str, name: str) -> bool:
        """Whether a notebook clones a repo of this name, and so may import through the clone's folder."""
        file = self._files.get(importer)
        return any(name in command.cloned_names for command in (file.facts.commands if file else ()))

    def _broken(self, importer: str, attempts: list[tuple[Found, Resolution]]) -> Resolution:
        found, result = max(attempts, key=lambda attempt: attempt[0].depth)
        python = self.python(importer)
        if self._clones(importer, result.missing.partition(".")[0]):
            return Resolution(Origin.UNKNOWN)
        edits = python.path_edits if python else ()
        is_top_only = found.depth == 1 and not self.tree.is_package(found.base)
        # The path may lead out of the repo, to a namesake of a loose file or folder.
        if result.origin is not Origin.BROKEN or (
            is_top_only and len(self._path.added_roots(importer)) < len(edits)
        ):
            return Resolution(Origin.UNKNOWN)
        return replace(result, is_certain=not is_top_only or folder_of(found.base) == folder_of(importer))
