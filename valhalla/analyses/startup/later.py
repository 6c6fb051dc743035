"""Checks the names that code uses after it has loaded, against the installed packages' source."""

import re
from collections.abc import Sequence
from dataclasses import replace

from valhalla.analyses.startup.failures import Failure, Kind, Raised
from valhalla.analyses.startup.names import member_of
from valhalla.analyses.startup.shelf import Place
from valhalla.analyses.startup.state import catches_all
from valhalla.analyses.startup.values import ABSENT, UNKNOWN, Class, Function, Module, Scope, Standard, Value
from valhalla.analyses.startup.world import World
from valhalla.records.facts.python import Import
from valhalla.records.facts.usage import Use

_PLAIN_BASES = frozenset({"object", "abc.ABC", "typing.Generic"})
# Its `__getattr__` serves only what was assigned to the object.
_KEEPS_ASSIGNED_APART = "torch.nn.modules.module"
_SETS_ANY = re.compile(r"setattr\((?:self|cls), *[a-z_]+,|__dict__\.update")


def failures_of(world: World, path: str, use: Use, item: Import | None) -> Sequence[Failure]:
    """What fails at the use's first line. `item` is the import, where the use is one."""
    user = Module("", Place(world.home.tree, path), file=world.home.tree.files[path])
    world.state.stack.append(Scope(user, {}, line=use.lines[0]))
    try:
        if item:
            module = world.modules.load(item.module, user, item.name or "")
            _ = item.name in (None, "*") or world.imports.take(module, item.name or "")
        else:
            _check(world, user, use)
    finally:
        world.state.stack.pop()
    return world.state.take()


def _check(world: World, user: Module, use: Use) -> None:
    top, *rest = use.name.split(".")
    value = world.state.quietly(world.modules.load, top, user, next(iter(rest), ""))
    for position, part in enumerate(rest, 2):
        owner, value = value, world.names.attribute(value, part)
        if type(owner) is Class and value is UNKNOWN and _lacks(world, owner, part):
            name = ".".join(use.name.split(".")[:position])
            world.state.fail(Kind.NO_NAME, name, "AttributeError", owner.module.package)
    if use.keywords is not None:
        world.clashes.check_use(use.name)
    keywords = [keyword for keyword in use.keywords or () if keyword != "**"]
    if keywords and isinstance(value, Function | Class):
        first = len(world.state.failures)
        world.calls.check_keywords(value, dict.fromkeys(keywords, UNKNOWN))
        if isinstance(value, Function):
            _try_extras(world, value, keywords)
        failures = world.state.failures
        failures[first:] = [
            replace(each, name=use.name + each.name[each.name.find("(") :]) for each in failures[first:]
        ]


def _lacks(world: World, kind: Class, name: str) -> bool:
    """Whether neither the class nor any of its objects can have the attribute."""
    lineage = [each for each in kind.lineage() if not (type(each) is Standard and each.name in _PLAIN_BASES)]
    # What an heir of torch's bare module lacks is a layer that was never set, and no loss of torch's.
    if (
        kind.module.name == _KEEPS_ASSIGNED_APART
        or name.startswith("__")
        or member_of(kind, name) is not ABSENT
    ):
        return False
    if not all(type(each) is Class and not _makes_attributes(each) for each in lineage):
        return False
    files = {each.module.file for each in lineage}
    marks = (world.scripts.marks(f.package, f.path, [name]) if f and f.package else None for f in files)
    return all(found == [] for found in marks)


def _makes_attributes(kind: Class) -> bool:
    if kind.module.name == _KEEPS_ASSIGNED_APART:
        return False
    texts = (each.node.text for each in kind.members().values() if isinstance(each, Function))
    is_hooked = not kind.names.keys().isdisjoint(("__getattr__", "__getattribute__"))
    return kind.is_open or is_hooked or any(_SETS_ANY.search(text) for text in texts)


def _try_extras(world: World, function: Function, keywords: Sequence[str]) -> None:
    """A function may take `**kwargs` only to refuse them."""
    routine = world.calls.routine(function)
    if (
        function.is_wrapped
        or not (routine and routine.more and routine.body)
        or "raise" not in function.node.text
    ):
        return

    def raises(extra: dict[str, Value]) -> bool:
        given = dict.fromkeys((*routine.positional, *routine.named), UNKNOWN)
        try:
            with world.state.catching(catches_all):
                world.calls.enter(function, [], {name: given[name] for name in routine.named} | extra)
        except Raised as raised:
            return raised.failure.kind is Kind.RAISES
        return False

    for keyword in (keyword for keyword in keywords if keyword not in routine.named):
        if raises({keyword: UNKNOWN}) and not raises({}):
            world.state.fail(Kind.NO_KEYWORD, f"({keyword}=)", "TypeError", function.scope.module.package)
