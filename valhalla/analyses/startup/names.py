"""Reads and binds variables and attributes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from valhalla.analyses.startup import operators
from valhalla.analyses.startup.failures import Kind
from valhalla.analyses.startup.state import lineage_of
from valhalla.analyses.startup.values import (
    ABSENT,
    UNKNOWN,
    Class,
    Function,
    Instance,
    Items,
    Method,
    Module,
    Namespace,
    Pending,
    Record,
    Scope,
    Standard,
    Table,
    Value,
    escape,
    merged,
)
from valhalla.records.facts import script
from valhalla.records.facts.script import Expression, Name, Operation

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

_OF_VERSIONS = frozenset({"major", "minor", "micro", "release", "base_version", "public", "is_prerelease"})
_OF_PATHS = frozenset({"parent", "name", "stem", "suffix", "parts"})
_LOGS = frozenset({"debug", "info", "warning", "warning_once"})  # these methods raise nothing
_MODULES, _ENVIRON = Standard("sys.modules"), Standard("os.environ")


class Names:
    """A binding that may not happen leaves what both outcomes agree on."""

    def __init__(self, world: World) -> None:
        self._world, self._state = world, world.state

    def read(self, node: Name, scope: Scope) -> Value:
        """The value of a dotted name."""
        name, holder = node.parts[0], scope
        while name not in holder.names and holder.outer:
            holder = holder.outer
        value = holder.names.get(name, ABSENT)
        if holder.outer is None and name in scope.module.script.shared:
            value = UNKNOWN  # a function that is not followed may have set it
        elif value is ABSENT:
            scope.line = node.line
            builtins = self._world.library.builtins
            value = builtins[name] if name in builtins else self._unbound(name, scope.module)
        for part in node.parts[1:]:
            scope.line = node.line
            value = self.attribute(value, part)
        return value

    def _unbound(self, name: str, module: Module) -> Value:
        """A failure only where an import of the module's own would have bound the name."""
        if module.is_open or (self._state.stack[-1].is_call and module.is_loading):
            return self._state.doubt()
        if cause := module.lost.get(name):
            return self._state.throw(replace(cause, errors=lineage_of("NameError")))
        if source := self._world.imports.source_of(module.script.body, name):
            owners = self._world.shelf.owners(source.partition(".")[0]) if module.package else []
            refused = owners[0] if len(owners) == 1 and owners[0] != module.package else None
            return self._state.fail(Kind.UNBOUND, name, "NameError", refused)
        return self._state.doubt()

    def attribute(self, owner: Value, name: str) -> Value:
        """`owner.name`."""
        if type(owner) is Pending:
            owner = self._world.calls.forced(owner)
        kind = type(owner)
        if kind is Module:
            return self._world.lookup.attribute(owner, name)
        if kind is Standard:
            return self._world.library.attribute(owner, name)
        if kind is Class or (kind is Instance and type(owner.kind) is Class):
            return self._member(owner, name)
        if (kind is Version and name in _OF_VERSIONS) or (kind is PurePosixPath and name in _OF_PATHS):
            return getattr(owner, name)
        if kind is Record and type(owner.fields.get(name)) is not Method:
            return owner.fields.get(name, UNKNOWN)
        if kind is tuple and owner is self._world.library.version_info and name in ("major", "minor"):
            return owner[name == "minor"]
        if kind in (Items, Table, Namespace, Record, PurePosixPath, SpecifierSet) or isinstance(owner, str):
            return Method(owner, name)
        return self._state.doubt()

    def _member(self, owner: Class | Instance, name: str) -> Value:
        """Only functions and classes are told, since a method that is not followed may change the rest."""
        kind = owner if isinstance(owner, Class) else owner.kind
        value = member_of(kind, name) if isinstance(kind, Class) else UNKNOWN
        if type(value) is Function:
            is_bound = value.binding == "classmethod" or (owner is not kind and not value.binding)
            return replace(value, receiver=kind if value.binding else owner) if is_bound else value
        return value if type(value) is Class else self._state.doubt()

    def assign(self, node: script.Assign, scope: Scope) -> None:
        """Follow an assignment, or an expression that stands alone."""
        if not node.targets and type(node.value) is script.Call:
            doubts, callee = self._state.doubts, node.value.callee
            before = doubts.count
            self._world.calls.follow(node.value, scope, is_statement=True)
            if type(callee) is Name and callee.parts[-1] in _LOGS:
                doubts.count = before
            return
        is_hook = any(type(each) is Name and each.parts == ("__getattr__",) for each in node.targets)
        if is_hook and type(node.value) is script.Call:  # left pending, it would lose track of its table
            value = self._world.calls.follow(node.value, scope, is_statement=True)
        else:
            value = self._world.values.at_once(node.value, scope)
        for target in node.targets:
            self.bind_to(target, value, scope)
            if node.is_field and scope.fields is not None and type(target) is Name:
                scope.fields[target.parts[0]] = node.line

    def bind(self, name: str, value: Value, scope: Scope) -> None:
        """Set a variable."""
        holder, is_sure = scope, not scope.unsure
        if name in scope.not_local:
            is_sure = False
            while holder.outer and (holder is scope or name not in holder.names):
                holder = holder.outer
        if holder.outer is None and type(value) in (Items, Table) and not value.values:
            value.is_exact = name == "__all__" or _is_left_alone(name, scope.module)
        self.put(holder.names, name, value, is_sure)

    def put(self, names: dict[str, Value], name: str, value: Value, is_sure: bool) -> None:
        """Set a name in a table of them."""
        names[name] = value if is_sure or name not in names else merged(names[name], value)

    def bind_to(self, target: Expression, value: Value, scope: Scope) -> None:
        """Assign to any target."""
        world = self._world
        if type(target) is Name and len(target.parts) == 1:
            self.bind(target.parts[0], value, scope)
        elif isinstance(target, Name):
            self.set_attribute(
                self.read(Name(target.parts[:-1], target.line), scope), target.parts[-1], value
            )
        elif isinstance(target, script.Attribute):
            self.set_attribute(world.values.of(target.owner, scope), target.name, value)
        elif isinstance(target, Operation) and target.operator == "Subscript":
            whole, key = (world.values.known(part, scope) for part in target.operands)
            self.set_item(whole, key, value)
        elif isinstance(target, Operation):
            items, is_all = operators.elements(world.calls.forced(value))
            is_starred = any(
                isinstance(t, Operation) and t.operator == "Starred" for t in (target, *target.operands)
            )
            fits = is_all and len(items) == len(target.operands) and not is_starred
            for position, part in enumerate(target.operands):
                self.bind_to(part, items[position] if fits else UNKNOWN, scope)

    def set_attribute(self, owner: Value, name: Value, value: Value) -> None:
        """`setattr`."""
        owner = self._world.calls.forced(owner)
        if isinstance(owner, Module | Class):
            if type(name) is not str or name == "__class__":
                owner.is_open = True
            else:
                self.put(owner.names, name, value, not self._state.unsure)
        elif type(owner) is Standard:
            self._world.library.patch(owner, name, value)
        else:
            escape(value) if type(value) is not Module else None

    def set_item(self, whole: Value, key: Value, value: Value) -> None:
        """`whole[key] = value`."""
        if type(whole) is Table:
            operators.store(whole, key, value, not self._state.unsure)
        elif type(whole) is Items:
            whole.values, whole.is_exact = [], False
        elif type(whole) is Namespace:
            self.set_attribute(whole.module, key, value)
        elif type(whole) is Standard and whole == _MODULES:
            self._world.modules.register(key, self._world.calls.forced(value))
        elif type(whole) is Standard and whole == _ENVIRON and type(key) is str:
            self._world.library.environ[key] = UNKNOWN if self._state.unsure else value

    def delete(self, targets: Sequence[Expression], scope: Scope) -> None:
        """A deleted name is left unknown rather than missing, as other code may have kept it."""
        for target in targets:
            if type(target) is Name and len(target.parts) == 1:
                self.bind(target.parts[0], UNKNOWN, scope)
            elif isinstance(target, Operation) and target.operator == "Subscript":
                whole, key = (self._world.values.known(part, scope) for part in target.operands)
                operators.method(whole, "pop", [key], not self._state.unsure)


def _is_left_alone(name: str, module: Module) -> bool:
    """What starts empty is there to be filled, unless nothing imports the file and no function names it."""
    definitions = (each for each in module.script.body if not isinstance(each, script.Assign | script.Import))
    return module.name == "__main__" and not any(name in getattr(each, "text", "") for each in definitions)


def member_of(kind: Class, name: str) -> Value:
    """ABSENT where no class that was read has it. Unknown where an unread base may come first."""
    lineage = list(kind.lineage())
    owners = [each for each in lineage if isinstance(each, Class) and name in each.members()]
    # Of two owners, Python takes the one that inherits from the other, and else the earlier.
    owners = [one for one in owners if not any(one in list(other.lineage())[1:] for other in owners)]
    if not owners:
        return ABSENT
    return (
        UNKNOWN
        if any(each is UNKNOWN for each in lineage[: lineage.index(owners[0])])
        else owners[0].names[name]
    )
