"""Joins one release's outlines: which names each module has, and where each is defined.

The review's resolver asks another question: which of a repo's files an import may reach, by any plausible
`sys.path`. A table needs the one binding that holds after loading, through stubs, aliases and `del`.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from scripts.api_history.interface import Definition, DefinitionKind, Interface
from scripts.api_history.libraries import Library
from scripts.api_history.wheels import COMPILED, UNREAD

_DEEPEST_ALIAS = 30
_EMPTY = Interface((), {}, None, False)
_NAME_TEXT = re.compile(r"[\w.]{1,200}")


class Place(NamedTuple):
    """A name in a module; "" for the module itself."""

    module: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"


@dataclass
class Module:
    """A module's source and stub. It has neither where it is compiled or unread."""

    name: str
    is_package: bool = False
    source: Interface | None = None
    stub: Interface | None = None

    def absolute(self, dotted: str) -> str:
        """An import's target as written here, without leading dots."""
        bare = dotted.lstrip(".")
        if not (level := len(dotted) - len(bare)):
            return dotted
        parts = self.name.split(".")
        return ".".join([*parts[: len(parts) - level + self.is_package], bare])


@dataclass
class Namespace:
    """A module's names. Each is defined here, or comes by a star import from the module given."""

    own: dict[str, tuple[Definition, ...]] = field(default_factory=dict)
    starred: dict[str, str] = field(default_factory=dict)
    possible: set[str] = field(default_factory=set)
    is_open: bool = False


class Namespaces:
    """The modules of one release."""

    def __init__(
        self, library: Library, files: Mapping[str, str], outline: Callable[[str], Interface]
    ) -> None:
        self.library = library
        self.modules: dict[str, Module] = {}
        self._spaces: dict[str, Namespace] = {}
        self.locate = cache(self._locate)
        for path, digest in files.items():
            is_read = digest not in (COMPILED, UNREAD) and not re.match(library.unread, path)
            self._add(path, outline(digest) if is_read else None)
        for name in list(self.modules):
            while (name := name.rpartition(".")[0]) and name not in self.modules:
                self.modules[name] = Module(name, True, _EMPTY)
        for name in sorted(self.modules):
            self.of(name)
        for name, module in self.modules.items():
            for patch in module.source.patches if module.source else ():
                self._patch(name, patch)

    def _add(self, path: str, outline: Interface | None) -> None:
        parts = path.partition(".")[0].split("/")
        is_package = parts[-1] == "__init__"
        name = ".".join(parts[: len(parts) - is_package])
        if all(map(str.isidentifier, parts)) and not (outline and outline.raises):
            module = self.modules.setdefault(name, Module(name))
            module.is_package |= is_package
            if path.endswith(".pyi"):
                module.stub = outline
            elif path.endswith(".py"):
                module.source = outline

    def _patch(self, module: str, target: str) -> None:
        holder, _, name = target.rpartition(".")
        place = self.inside(module, holder)
        is_class = place and place.name and effective(self.of(place.module).own[place.name]).kind == "class"
        if name == "*" and not is_class and (not place or place.name):
            place = Place(module)  # as in `setattr(this_module, name, value)`
        if place and not place.name:
            self.of(place.module).possible.add(name)
            self.of(place.module).is_open |= name == "*" and not self._is_trusted(self.modules[place.module])
        elif place:
            self.of(place.module).possible.add(f"{place.name}.{name}")

    def of(self, name: str) -> Namespace:
        """A module's names. In a cycle of star imports, those known so far."""
        if name in self._spaces:
            return self._spaces[name]
        module = self.modules[name]
        space = self._spaces[name] = Namespace(is_open=module.source is None or module.source.is_dynamic)
        for outline in filter(None, (module.stub, module.source)):
            space.own |= outline.definitions
            spelled = filter(_NAME_TEXT.fullmatch, outline.strings)
            space.possible.update(outline.listed, *(text.split(".") for text in spelled))
        for outline in filter(None, (module.stub, module.source)):
            for star in (item for item in outline.imports if item.name == "*"):
                self._take_all(module.absolute(star.dotted).removesuffix(".*"), space)
        if "define_import_structure" in space.own:  # transformers finds these by listing folders
            space.possible.update(self._exported_below(name))
        space.is_open &= not self._is_trusted(module)
        return space

    def _is_trusted(self, module: Module) -> bool:
        if module.source is None:
            return False
        is_stubbed = module.stub and re.fullmatch(self.library.stubbed, module.name)
        return bool(is_stubbed or re.fullmatch(self.library.trusted, module.name))

    def _exported_below(self, package: str) -> Iterator[str]:
        for name, module in self.modules.items():
            if name.startswith(f"{package}.") and module.source:
                yield from module.source.listed

    def _take_all(self, origin: str, space: Namespace) -> None:
        if origin not in self.modules:
            space.is_open = True
            return
        other, module = self.of(origin), self.modules[origin]
        outline = module.source or module.stub or _EMPTY
        names = list(outline.listed)
        if "__all__" not in outline.bindings or outline.lists_more:
            names += [name for name in (*other.own, *other.starred) if not name.startswith("_")]
            space.possible |= other.possible
            space.is_open |= other.is_open
        space.starred |= dict.fromkeys(names, origin)

    def _locate(self, module: str, name: str, depth: int = 0) -> Place | None:
        """Where a module's name is defined; None where that is outside the release or cannot be told."""
        space, below = self.of(module), f"{module}.{name}"
        submodule = Place(below) if below in self.modules else None
        if depth > _DEEPEST_ALIAS:
            return None
        if name not in space.own:
            return self.locate(space.starred[name], name, depth + 1) if name in space.starred else submodule
        definition = effective(space.own[name])
        if definition.kind == "import":
            target = self.modules[module].absolute(definition.target)
            return submodule if target == below else self.find(target, depth + 1)
        if definition.kind == "alias" and definition.target.partition(".")[0] != name:
            return self.inside(module, definition.target, depth + 1) or Place(module, name)
        return Place(module, name)

    def find(self, dotted: str, depth: int = 0) -> Place | None:
        """Where an absolute import's target is defined."""
        module, _, name = dotted.rpartition(".")
        if module in self.modules:
            return self.locate(module, name, depth)
        return Place(dotted) if dotted in self.modules else None

    def inside(self, module: str, dotted: str, depth: int = 0) -> Place | None:
        """Where a dotted name, as written in a module, is defined."""
        place: Place | None = Place(module)
        for part in dotted.split("."):
            place = self.locate(place.module, part, depth) if place and not place.name else None
        return place


def effective(definitions: Sequence[Definition]) -> Definition:
    """The binding that holds after loading; a plain value where that depends on a condition."""
    real = [d for d in definitions if "overload" not in d.decorators]
    if real and (real[-1].is_certain or all(_same(d, real[-1]) for d in real)):
        return real[-1]
    return Definition(DefinitionKind.VALUE)


def _same(one: Definition, other: Definition) -> bool:
    return one is other or (one.kind == other.kind == "import" and one.target == other.target)
