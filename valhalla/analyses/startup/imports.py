"""Follows import statements."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from valhalla.analyses.startup.failures import Failure
from valhalla.analyses.startup.operators import elements
from valhalla.analyses.startup.values import ABSENT, UNKNOWN, Declared, Module, Scope, Standard, Value
from valhalla.knowledge import packages
from valhalla.records.facts.script import Block, If, Import, Try

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World


class Imports:
    """An import that may not run loads nothing, since no failure in it could be certain."""

    def __init__(self, world: World) -> None:
        self._world, self._state = world, world.state

    def follow(self, node: Import, scope: Scope) -> None:
        """Load the module and bind the names."""
        doubts = self._state.doubts
        before = doubts.count
        self._follow(node, scope)
        doubts.alarms += doubts.count > before  # whatever is unknown of an import may be an ImportError

    def _follow(self, node: Import, scope: Scope) -> None:
        world, bind = self._world, self._world.names.bind
        if scope.is_declaring:
            self._declare(node, scope)
        elif not node.names:
            module = self._module(node.module, scope)
            top = node.module.partition(".")[0]
            if not node.alias and top != node.module and module is not UNKNOWN:
                module = world.modules.start(node.module, scope.module)
            bind(node.alias or top, module, scope)
        else:
            module = self._module(node.module, scope, node.names[0][0])
            for name, alias in node.names:
                if name == "*":
                    self._star(module, scope)
                else:
                    bind(alias, self.take(module, name), scope)

    def _module(self, dotted: str, scope: Scope, name: str = "") -> Value:
        modules = self._world.modules
        if not self._state.unsure or packages.is_standard_library(dotted.partition(".")[0]):
            return modules.load(dotted, scope.module, name)
        is_package = scope.module.package is not None
        return (is_package and modules.named.get(dotted)) or self._state.alarm()

    def take(self, module: Value, name: str) -> Value:
        """`from module import name`."""
        if type(module) is Standard:
            return self._world.library.attribute(module, name, "ImportError")
        if type(module) is not Module:
            return UNKNOWN
        return self._world.lookup.attribute(module, name, is_import=True)

    def _star(self, module: Value, scope: Scope) -> None:
        if type(module) is not Module:
            scope.module.is_open = True
            return
        listed, is_all = elements(module.names.get("__all__"))
        is_all &= all(type(name) is str for name in listed) and "__all__" not in module.script.shared
        is_lazy = module.is_replaced or "__getattr__" in module.names
        scope.module.is_open |= not is_all and (module.is_open or module.is_loading or is_lazy)
        names = self._world.names
        for name in (name for name in listed if type(name) is str):
            value = module.names.get(name, ABSENT)
            if value is ABSENT:
                is_child = not is_lazy and self._world.lookup.has_child(module, name)
                value = self.take(module, name) if is_child else UNKNOWN
            names.put(scope.names, name, UNKNOWN if name in module.script.shared else value, not scope.unsure)
        for name in (name for name in (*module.names, *module.script.shared) if name[0] != "_"):
            if "__all__" in module.names:  # a decorator from elsewhere may have added it to that
                scope.names.setdefault(name, UNKNOWN)
            else:
                value = UNKNOWN if name in module.script.shared else module.names[name]
                names.put(scope.names, name, value, not scope.unsure)

    def _declare(self, node: Import, scope: Scope) -> None:
        for name, alias in node.names:
            if name == "*":
                scope.module.declared_stars.append(node.module)
            else:
                self._world.names.bind(alias, UNKNOWN if scope.unsure else Declared(node.module, name), scope)
        if not node.names:
            self._world.names.bind(node.alias or node.module.partition(".")[0], UNKNOWN, scope)

    def note_lost(self, block: Block, scope: Scope, failure: Failure) -> None:
        """Keep why the names that a block would have imported are not there."""
        if scope.outer is None:
            scope.module.lost |= {name: failure for name, _ in _imported(block) if name not in scope.names}

    def source_of(self, block: Block, name: str) -> str | None:
        """The module from which some branch of the block imports the name."""
        return dict(_imported(block)).get(name)


def _imported(block: Block) -> Iterator[tuple[str, str]]:
    pending = list(block)
    for node in pending:
        if isinstance(node, Import):
            names = [alias for _, alias in node.names] or [node.alias or node.module.partition(".")[0]]
            yield from ((name, node.module) for name in names)
        elif isinstance(node, If | Try):
            pending += (*node.body, *node.otherwise)
