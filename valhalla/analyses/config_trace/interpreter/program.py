"""The scopes of the traced files, with their definitions, imports and base classes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import msgspec

from valhalla.analyses.config_trace.interpreter.values import (
    Cell,
    Class,
    External,
    Module,
    Scope,
    Value,
)
from valhalla.program.imports.resolver import Origin, Resolver
from valhalla.records.facts import flow
from valhalla.records.facts.files import ScannedFile
from valhalla.records.facts.python import Import

_DECODER = msgspec.msgpack.Decoder(tuple[flow.Body, ...])
# These add nothing that could read or accept a key.
_PLAIN_BASES = ("object", "abc.ABC", "typing.Generic", "typing.Protocol", "typing.NamedTuple")
# Past this many, looking through every subclass costs more than it tells.
_MOST_SUBCLASSES = 60


class Program:
    """Answers which cell a name means. An imported variable shares the cell of its definition."""

    def __init__(self, files: Mapping[str, ScannedFile], resolver: Resolver) -> None:
        self._resolver = resolver
        self.scopes: list[Scope] = []
        self.modules: dict[str, Scope] = {}
        self.methods: dict[str, list[Scope]] = defaultdict(list)
        self.member, self.outside_bases = cache(self._member), cache(self._outside_bases)
        self.lineage, self.family = cache(self._lineage), cache(self._family)
        by_file = {path: self._load(path, file.facts.flow) for path, file in files.items() if file.facts.flow}
        for path, scopes in by_file.items():
            python = files[path].facts.python
            for item in python.imports if python else ():
                self._bind(scopes.get(item.symbol, scopes[""]), item)
        for scope in self.scopes:
            self._link_bases(scope)

    def _load(self, path: str, encoded: bytes) -> dict[str, Scope]:
        scopes: list[Scope] = []
        for body in _DECODER.decode(encoded):
            parent = None if body.parent is None else scopes[body.parent]
            scope = Scope(path, body, parent)
            scopes.append(scope)
            if parent:
                parent.children = parent.children or []
                parent.children.append(scope)
                if parent.body.is_class and not body.is_class:
                    self.methods[body.name].append(scope)
        self.scopes += scopes
        self.modules[path] = scopes[0]
        scopes[0].cells["__file__"] = Cell((path,))
        return {scope.body.symbol: scope for scope in scopes}

    def _bind(self, scope: Scope, item: Import) -> None:
        if item.name == "*":
            return
        if item.name is None:
            top = item.module.partition(".")[0]
            source = Cell((self._module(scope.path, top if item.bound_as == top else item.module),))
        else:
            source = self.member(Module(scope.path, item.module), item.name)
        own = scope.cells.get(item.bound_as)
        if own and (own.values or not _is_variable(source)):
            own.values = tuple(dict.fromkeys(own.values + source.values))
        else:
            scope.cells[item.bound_as] = source if _is_variable(source) else Cell(source.values)

    def _module(self, importer: str, name: str) -> Value:
        is_local = self._resolver.resolve(importer, name).origin is Origin.LOCAL
        return Module(importer, name) if is_local else External(name)

    def _member(self, module: Module, name: str) -> Cell:
        """The cell behind `module.name`."""
        found = self._resolver.definition(self._resolver.resolve(module.importer, module.name, name))
        dotted = module.name + name if module.name.endswith(".") else f"{module.name}.{name}"
        if found.origin is Origin.LOCAL and found.name is None:
            return Cell((Module(module.importer, dotted),))
        home = self.modules.get(found.file or "") if found.origin is Origin.LOCAL else None
        return home.cells.setdefault(str(found.name), Cell()) if home else Cell((External(dotted),))

    def cell(self, scope: Scope, name: str) -> Cell:
        """The variable that a name means in a scope."""
        if found := scope.cells.get(name):
            return found
        while scope.parent:
            scope = scope.parent
            if not scope.body.is_class and (found := scope.cells.get(name)):
                return found
        scope.cells[name] = self._from_star(scope.path, name) or Cell((External(name),))
        return scope.cells[name]

    def _from_star(self, path: str, name: str) -> Cell | None:
        python = self._resolver.python(path)
        for item in python.imports if python else ():
            source = self._resolver.resolve(path, item.module).file if item.name == "*" else None
            if source and self._resolver.defines(source, name):
                return self.member(Module(path, item.module), name)
        return None

    def named(self, scope: Scope, expr: flow.Expr | None) -> Iterator[Value]:
        """The classes, functions and library names that a base, decorator or annotation names."""
        match expr:
            case str():
                yield from self.cell(scope, expr).values
            case flow.Const() if expr.text.isidentifier():
                yield from self.named(scope, expr.text)
            case flow.Attr():
                for base in self.named(scope, expr.base):
                    if isinstance(base, Module):
                        yield from self.member(base, expr.name).values
                    elif isinstance(base, External):
                        yield External(f"{base.name}.{expr.name}")
                    elif isinstance(base, Class) and expr.name in base.scope.cells:
                        yield from base.scope.cells[expr.name].values
            case flow.Mix():
                yield from (value for part in expr.parts for value in self.named(scope, part))
            case flow.Item():
                is_wrapper = flow.written(expr).endswith(
                    ("Optional", "Union", "Annotated", "List", "list", "Sequence")
                )
                yield from self.named(scope, expr.key if is_wrapper else expr.base)

    def _link_bases(self, scope: Scope) -> None:
        for base in scope.body.bases:
            values = list(self.named(scope.parent or scope, base))
            own = [value.scope for value in values if isinstance(value, Class) and value.scope is not scope]
            outside = [value.name for value in values if isinstance(value, External)]
            scope.bases += tuple(own)
            scope.outside_bases += tuple(
                name for name in outside or ([] if own else ["?"]) if name not in _PLAIN_BASES
            )
            for parent in own:
                parent.subclasses.append(scope)

    def _lineage(self, owner: Scope) -> list[Scope]:
        """A class and its bases in the repo, nearest first."""
        found = [owner]
        for scope in found:
            found += [base for base in scope.bases if base not in found]
        return found

    def _family(self, owner: Scope) -> list[Scope]:
        """Every class whose code may touch an instance of this one: bases, subclasses and their mixins."""
        below = {owner: None}
        pending = [owner]
        while pending and len(below) <= _MOST_SUBCLASSES:
            fresh = [scope for scope in pending.pop().subclasses if scope not in below]
            below |= dict.fromkeys(fresh)
            pending += fresh
        members = below if len(below) <= _MOST_SUBCLASSES else [owner]
        return list(dict.fromkeys(scope for member in members for scope in self.lineage(member)))

    def _outside_bases(self, owner: Scope) -> Sequence[str]:
        """The library classes that a class derives from."""
        return [name for scope in self.lineage(owner) for name in scope.outside_bases]

    def class_attribute(self, owner: Scope, name: str, above: bool = False) -> Cell | None:
        """The nearest definition in the class's lineage; with `above`, as `super()` finds it."""
        return next((s.cells[name] for s in self.lineage(owner)[above:] if name in s.cells), None)


def _is_variable(cell: Cell) -> bool:
    return not cell.values
