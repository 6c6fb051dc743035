"""What an expression may be: which function, object or library name, and so who calls whom."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from valhalla.analyses.bodies.contents import At
from valhalla.analyses.bodies.search import Search
from valhalla.analyses.config_trace.interpreter.values import Cell, Class, External, Function, Module, Scope
from valhalla.analyses.repo import Repo
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Expr, Invoke

_OF_BUILTINS = frozenset(name for kind in (str, dict, list, set) for name in dir(kind)) | {"read", "load"}
# A method of an unknown object is matched by its name only where few classes have one.
_MOST_NAMESAKES = 2
# Steps from a use back to what made the object. Real chains take under ten.
_DEEPEST = 14
# Finding a function's callers may need those of another, and each level takes Python's own stack.
_MOST_ASKING = 3


class Instance(Struct, frozen=True):
    """An object of a class of the repo."""

    scope: Scope


Meaning = External | Function | Class | Module | Instance


class Meanings(Search):
    """Of the bodies outside the tests. Code that nothing runs is among them, since a rule reports it too."""

    def __init__(self, repo: Repo) -> None:
        bodies = repo.bodies
        super().__init__(bodies, [unit for path, unit in bodies.files.items() if path not in bodies.tests])
        modules = (unit.scopes[0] for unit in self.units)
        self._homes = {id(s.cells[name]): (s, name) for s in modules for name in s.body.names}
        self._asking = 0
        self._meant: dict[tuple[Scope, str], list[Meaning]] = {}
        self.callers = cache(self._callers)

    def library_names(self, scope: Scope, expr: Expr) -> list[str]:
        """What an expression is in libraries' terms, as in `tarfile.open().extractall`."""
        return [each.name for each in self.meanings(scope, expr) if isinstance(each, External)]

    def match(self, pattern: re.Pattern[str], at: At) -> re.Match[str] | None:
        """Whether what is called is a library's function that fits the pattern."""
        return next(filter(None, map(pattern.fullmatch, self.library_names(at.scope, at.call.callee))), None)

    def home(self, scope: Scope, name: str) -> tuple[Scope, str] | None:
        """The body whose variable a name is, and its name there."""
        owner: Scope | None = scope
        while owner and owner.parent:
            if name in owner.body.names and (owner is scope or not owner.body.is_class):
                return owner, name
            owner = owner.parent
        return self.home_of(self.bodies.cell(scope, name))

    def home_of(self, cell: Cell) -> tuple[Scope, str] | None:
        """The module that defines a variable."""
        return self._homes.get(id(cell))

    def given(self, scope: Scope, name: str) -> list[At]:
        """All that a variable is given, by its own body or through `global` and `nonlocal`."""
        inner = [
            each
            for each in (self.using(name, scope.path) if name != flow.RESULT else ())
            if each is not scope and self.home(each, name) == (scope, name)
        ]
        contents = map(self.contents, (scope, *inner))
        return [at for each in contents for at in (*each.writes.get(name, ()), *each.additions.get(name, ()))]

    def fields(self, owner: Scope, name: str) -> list[At]:
        """All that an attribute of a class's objects is given."""
        found: list[At] = []
        for member in self.family(owner):
            found += self.contents(member).writes.get(name, ()) if name in member.body.names else ()
            for method in (each for each in self.using(name, member.path) if each.parent is member):
                contents = self.contents(method)
                found += [
                    *contents.writes.get(f"self.{name}", ()),
                    *contents.additions.get(f"self.{name}", ()),
                ]
        return found

    def meanings(self, scope: Scope, expr: Expr | None, depth: int = 0) -> list[Meaning]:
        """The functions, classes, objects and library names that an expression may be."""
        if depth > _DEEPEST:
            return []
        found: list[Meaning] = []
        match expr:
            case str():
                return _defined(self.bodies.cell(scope, expr)) or self._of_variable(
                    self.home(scope, expr), depth
                )
            case flow.Attr():
                for base in self.meanings(scope, expr.base, depth + 1):
                    found += self._of_attribute(base, expr.name, depth + 1)
            case Invoke(callee="super") if scope.parent:
                found += map(Instance, scope.parent.bases)
            case Invoke():
                for callee in self.meanings(scope, expr.callee, depth + 1):
                    if isinstance(callee, Function):
                        found += self._of_variable((callee.scope, flow.RESULT), depth + 1)
                    else:
                        found += _made_by(callee)
            case flow.Item() | flow.Each():
                return self.meanings(scope, expr.base, depth + 1)
            case flow.Mix():
                found += (each for part in expr.parts for each in self.meanings(scope, part, depth + 1))
        # Each `x = x.strip()` would double them.
        return list(dict.fromkeys(found))[:_DEEPEST]

    def _of_all(self, values: Iterable[At], depth: int) -> list[Meaning]:
        return [each for at in values for each in self.meanings(at.scope, at.expr, depth + 1)]

    def _of_variable(self, home: tuple[Scope, str] | None, depth: int) -> list[Meaning]:
        if home and home not in self._meant:
            (scope, name), self._meant[home] = home, []
            slot = next((slot for slot in scope.head.slots if slot.name == name), None)
            found = self._of_all(self.given(scope, name), depth)
            if slot and name in ("self", "cls") and scope.parent and scope.parent.body.is_class:
                found = [Instance(scope.parent) if name == "self" else Class(scope.parent)]
            elif slot:
                named = self.bodies.named(scope.parent or scope, slot.annotation)
                found += [made for each in named if isinstance(each, Meaning) for made in _made_by(each)]
                # One level of callers finds the object that a helper is handed.
                self._asking += 1
                callers = (
                    self.callers(scope) if not found and depth < 4 and self._asking <= _MOST_ASKING else []
                )
                self._asking -= 1
                passed = (at.to(e) for at, _ in callers if (e := argument_for(at.call, scope, name)))
                found += self._of_all(passed, depth + 4)
            self._meant[home] = list(dict.fromkeys(found))
        return self._meant[home] if home else []

    def _of_attribute(self, base: Meaning, name: str, depth: int) -> list[Meaning]:
        if isinstance(base, External):
            return [External(f"{base.name}.{name}")]
        if isinstance(base, Function):
            return []
        if isinstance(base, Module):
            cell = self.bodies.member(base, name)
            return _defined(cell) or self._of_variable(self.home_of(cell), depth)
        key = base.scope, f".{name}"
        if key not in self._meant:
            self._meant[key] = []
            defined, fields = self.bodies.class_attribute(base.scope, name), self.fields(base.scope, name)
            found = _defined(defined)
            outside = [] if defined or fields else self.bodies.outside_bases(base.scope)
            inherited = [External(f"{each}().{name}") for each in outside]
            self._meant[key] = [*found, *self._of_all(fields, depth), *inherited]
        return self._meant[key]

    def callees(self, at: At) -> tuple[list[Scope], bool]:
        """The repo's functions that a call runs, and whether more than a name shows it."""
        callee, found = at.call.callee, []
        meanings = self.meanings(at.scope, callee)
        for each in meanings:
            if isinstance(each, Class | Instance):
                cell = self.bodies.class_attribute(
                    each.scope, "__init__" if type(each) is Class else "__call__"
                )
                found += [
                    value.scope for value in (cell.values if cell else ()) if isinstance(value, Function)
                ]
            elif isinstance(each, Function):
                found.append(each.scope)
        if meanings or not isinstance(callee, flow.Attr) or callee.name in _OF_BUILTINS:
            return found, True
        namesakes = self.methods(callee.name)
        return namesakes if len(namesakes) <= _MOST_NAMESAKES else [], False

    def _callers(self, function: Scope) -> list[tuple[At, bool]]:
        names = [function.body.name]
        if names == ["__init__"] and function.parent:
            names = [each.body.name for each in self.family(function.parent)]
            heirs = function.parent.subclasses
            inits = [
                at for heir in heirs for at in self.calls(["__init__"], heir.path) if at.scope.parent is heir
            ]
        else:
            inits = []
        found = ((at, *self.callees(at)) for at in (*self.calls(dict.fromkeys(names)), *inits))
        return [(at, is_sure) for at, callees, is_sure in found if function in callees]


def _defined(cell: Cell | None) -> list[Meaning]:
    return [value for value in (cell.values if cell else ()) if isinstance(value, Meaning)]


def _made_by(callee: Meaning) -> list[Meaning]:
    if isinstance(callee, External):
        return [External(f"{callee.name}()")]
    return [Instance(callee.scope)] if isinstance(callee, Class) else []


def parameters(function: Scope) -> list[str]:
    """Those that a caller gives by position."""
    names = [slot.name for slot in function.head.slots[: function.head.positional]]
    return names[1:] if names[:1] in (["self"], ["cls"]) else names


def argument_for(call: Invoke, function: Scope, name: str) -> Expr | None:
    """What a call passes to one parameter."""
    names = parameters(function)
    return call.argument(names.index(name) if name in names else len(call.args), name)
