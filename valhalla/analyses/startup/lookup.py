"""Looks a name up in a module, also in one that loads its names only when they are asked for."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from valhalla.analyses.startup.borrowed import borrowed
from valhalla.analyses.startup.failures import Failure, Kind, Raised
from valhalla.analyses.startup.names import member_of
from valhalla.analyses.startup.operators import VersionText, contains
from valhalla.analyses.startup.state import catches_all, lineage_of
from valhalla.analyses.startup.values import (
    ABSENT,
    UNKNOWN,
    Class,
    Declared,
    Function,
    Instance,
    Module,
    Namespace,
    Scope,
    Standard,
    Value,
)
from valhalla.knowledge.history_curated import is_made_up
from valhalla.program.imports.module_tree import Entry

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

BY_STUB = Standard("lazy_loader.by_stub")
_AFFIX = re.compile(r"""\.(?:ends|starts)with\(\(?\s*["'](\w{3,})["']""")


class Lookup:
    """Where the source leaves it open, the history tables may still know that a name is gone."""

    def __init__(self, world: World) -> None:
        self._world, self._state = world, world.state
        self._asking: set[tuple[Module, str]] = set()

    def attribute(self, module: Module, name: str, is_import: bool = False) -> Value:
        """`module.name`, or `from module import name`."""
        value = borrowed(self._world, module, name) or module.names.get(name, ABSENT)
        if name == "__version__" and not isinstance(value, str) and (version := self._version(module, value)):
            return version
        if name in module.script.shared:
            return UNKNOWN
        if value is not ABSENT:
            return value
        if name.startswith("__") and name.endswith("__"):
            return Namespace(module) if name == "__dict__" else self._state.doubt()
        if self.has_child(module, name):
            if self._state.unsure:
                return self._state.doubt()
            if is_import:
                return self._world.modules.child(module, name)
            if module.is_replaced:
                return self._leniently(module, f".{name}", "")
            if "__getattr__" not in module.names:
                return self._state.doubt()  # an import that was not followed may have bound it
        if module.is_loading or (module, name) in self._asking:
            return self._state.doubt()
        self._asking.add((module, name))
        try:
            return self._absent(module, name, "ImportError" if is_import else "AttributeError")
        finally:
            self._asking.discard((module, name))

    def _version(self, module: Module, value: Value) -> Value:
        """Most packages work their version out in ways that are not followed."""
        package = module.package
        return package and "." not in module.name and value is not ABSENT and VersionText(package.version)

    def has_child(self, module: Module, name: str) -> bool:
        """Whether the package has a submodule of this name."""
        return bool(module.place) and module.place.child(name)[0] is not Entry.MISSING  # type: ignore[union-attr]

    def _absent(self, module: Module, name: str, error: str) -> Value:
        world, state, dotted = self._world, self._state, f"{module.name}.{name}"
        hook, value = world.calls.forced(module.names.get("__getattr__", ABSENT)), ABSENT
        if module.is_replaced or hook is not ABSENT:
            value = self._lazy(module, name, hook)
        if value is not ABSENT and value is not UNKNOWN:
            return value
        is_open = value is UNKNOWN or module.is_open or dotted in world.modules.named
        if is_open and not world.lacks(dotted):
            return state.doubt()
        if cause := module.lost.get(name):
            return state.throw(replace(cause, errors=lineage_of(error)))
        if not is_open and self._may_be_set(module, name):
            return state.doubt()
        is_namespace = module.place and module.place.is_namespace and module.place.tree is not world.home.tree
        if is_namespace:
            return (
                world.modules.absences.missing_from_namespace(dotted)
                if error == "ImportError"
                else state.doubt()
            )
        return state.fail(Kind.NO_NAME, dotted, error, module.package)

    def _may_be_set(self, module: Module, name: str) -> bool:
        """Whether a build, compiled code or the repo may set the name where no load shows it."""
        package, place = module.package, module.place
        is_built = package and not package.archive.is_wheel and place and place.is_package and name.islower()
        is_listed = contains(module.names.get("__all__"), name)  # as compiled code sets it
        dotted = f"{module.name}.{name}"
        is_listed = is_listed or bool(package and is_made_up(dotted, package.version))
        return bool(is_built or is_listed or self._world.home.patches(dotted) or self._world.has(dotted))

    def _lazy(self, module: Module, name: str, hook: Value) -> Value:
        """ABSENT where the module certainly has no such name."""
        if type(hook) is Function and not hook.is_wrapped and not module.is_replaced:
            value = self._by_hook(hook, name)
            if value is not UNKNOWN:
                return value
        declared = self._declared(module, hook)
        if type(source := declared.get(name, ABSENT)) is Declared and not self._state.unsure:
            return self._leniently(module, *source)
        if source is not ABSENT or self.has_child(module, name):
            return UNKNOWN
        for star in module.declared_stars:
            if (found := self._by_star(module, star, name)) is not ABSENT:
                return found
        is_listed = hook == BY_STUB or (module.is_replaced and bool(declared or module.declared_stars))
        is_spelt = name in module.script.words or _has_fallback(module.names.get("__class__"), name)
        return ABSENT if is_listed and not is_spelt else UNKNOWN

    def _by_hook(self, hook: Function, name: str) -> Value:
        state, calls = self._state, self._world.calls
        depth = len(state.trail())

        def refuses(failure: Failure) -> bool:
            """The hook itself says no, and not a module that it imports."""
            is_own = all(step.is_call for step in failure.steps[depth:])
            return is_own and (failure.kind is Kind.RAISES or failure.name.endswith(f".{name}"))

        state.handled.append(None)  # its refusal has nothing to do with what the asker has just caught
        try:
            with state.catching(refuses):
                return calls.forced(calls.enter(hook, [name], {}))
        except Raised as raised:
            if not refuses(raised.failure):
                raise
            return ABSENT
        finally:
            state.handled.pop()

    def _declared(self, module: Module, hook: Value) -> dict[str, Value]:
        """What a lazy module tells type checkers, in its own text or in a stub beside it."""
        if module.declared is None:
            world, place = self._world, module.place
            module.declared, blocks = {}, list(module.for_checkers)
            if place and (stub := place.tree.files.get(f"{place.path}i")) and hook == BY_STUB:
                script = world.scripts.script(*stub)
                blocks += [script.body] if script else []
                module.is_open |= script is None
            scope = Scope(module, module.declared, Scope(module, module.names), is_declaring=True)
            for block in blocks:
                module.is_open |= self._state.quietly(world.flow.run, block, scope) is UNKNOWN
        return module.declared

    def _by_star(self, module: Module, star: str, name: str) -> Value:
        """A star import of hundreds of lazy packages is searched by their files' `__all__`."""
        place, package = module.place, module.package
        if not (place and package and package.archive.is_wheel and re.fullmatch(r"\.\w[\w.]*", star)):
            return UNKNOWN
        base = f"{place.base}{star.replace('.', '/')}"
        if place.tree.modules.is_package(base):
            paths = [
                path
                for path in self._world.scripts.exporters(package).get(name, ())
                if path.startswith(f"{base}/")
            ]
        else:
            script = self._world.scripts.script(package, f"{base}.py")
            paths = (
                [f"{base}.py"]
                if script is None or any(getattr(node, "name", "") == name for node in script.body)
                else []
            )
            paths = paths or [
                path for path in self._world.scripts.exporters(package).get(name, ()) if path == f"{base}.py"
            ]
        if len(paths) != 1 or self._state.unsure:
            return UNKNOWN if paths else ABSENT
        inner = paths[0].removesuffix(".py").removesuffix("/__init__").removeprefix(place.base)
        return self._leniently(module, inner.replace("/", "."), name, has_stand_ins=True)

    def _leniently(self, module: Module, source: str, name: str, has_stand_ins: bool = False) -> Value:
        """Import on behalf of a lazy module. A wrong entry in its table is no failure of the load.

        `has_stand_ins`: it may hand out a placeholder for a name whose optional packages are missing.
        """
        world, state = self._world, self._state
        depth = len(state.trail())

        def is_excused(failure: Failure) -> bool:
            return len(failure.steps) <= depth or (
                has_stand_ins and failure.kind in (Kind.NO_MODULE, Kind.UNBOUND)
            )

        try:
            with state.catching(is_excused):
                found = world.modules.load(source, module, name)
                value = world.imports.take(found, name) if name else found
        except Raised as raised:
            if not is_excused(raised.failure):
                raise
            value = UNKNOWN
        if name and value is not UNKNOWN:
            module.names.setdefault(name, value)
        return value

    def has(self, owner: Value, name: str) -> bool | None:
        """`hasattr`."""
        state = self._state
        if type(owner) is Class:
            return True if member_of(owner, name) not in (ABSENT, UNKNOWN) else None
        if type(owner) is Standard:
            return self._world.has(f"{owner.name}.{name}")
        if type(owner) is not Module or name in owner.script.shared:
            return None
        if name in owner.names:
            return True if owner.names[name] is not UNKNOWN else None
        doubts = state.doubts.count
        try:
            with state.catching(catches_all):
                return None if self.attribute(owner, name) is UNKNOWN else True
        except Raised as raised:
            return False if raised.failure.name == f"{owner.name}.{name}" else None
        finally:
            state.doubts.count = doubts


def _has_fallback(replacement: Value, name: str) -> bool:
    """Whether the object that stands for a module makes up names that start or end like this one."""
    kind = replacement.kind if isinstance(replacement, Instance) else None
    hook = member_of(kind, "__getattr__") if isinstance(kind, Class) else None
    if not isinstance(hook, Function):
        return True
    return any(name.startswith(affix) or name.endswith(affix) for affix in _AFFIX.findall(hook.node.text))
