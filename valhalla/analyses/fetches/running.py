"""The bodies that recipes lead to: how surely each line runs, and who calls whom."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from valhalla.analyses.bodies.contents import At
from valhalla.analyses.bodies.linked import Bodies
from valhalla.analyses.bodies.search import Search
from valhalla.analyses.config_trace.interpreter.values import Class, External, Function, Scope, Value
from valhalla.program.reach.definitions import Node
from valhalla.program.reach.trail import Arrival
from valhalla.records.facts import flow
from valhalla.records.terms import Reach

# A method that more classes define cannot be told by its name.
_MOST_NAMESAKES = 4


class Running(Search):
    """The files that some recipe loads, and the examples of the docs."""

    counts_later_calls = False  # a pool's rows are unpacked, and their places would be mixed up

    def __init__(self, bodies: Bodies) -> None:
        repo = self.repo = bodies.repo
        loaded = (path for path in repo.ground.files if path in bodies.files and bodies.may_run(path))
        super().__init__(bodies, [*(bodies.files[path] for path in loaded), *bodies.examples])
        self.main = repo.recipes[0] if repo.recipes else None
        #: Where the main recipe gets by itself.
        self.arrivals: dict[Node, Arrival] = repo.ground.arrivals_of(self.main) if self.main else {}
        self.callers, self.way = cache(self._callers), cache(self._way)
        self._entering, self._variants = cache(self._by_body_entered), cache(_variants)

    def _way(self, scope: Scope, line: int) -> tuple[Reach, bool]:
        """How surely a line runs, for the main recipe where that may run it, and whether it may."""
        if recipe := self.bodies.shown_by.get(scope):
            is_variant = line in self._variants(scope)
            return (Reach.CONDITIONAL, False) if is_variant else (recipe.reach, recipe.is_main)
        at = self.arrivals.get(self.repo.ground.definitions.around(scope.path, line))
        reach = self.repo.places.of(self.site(scope, line)).reach
        return (Reach.weakest(reach, at.reach), True) if at and at.reach.is_met else (reach, False)

    def imported(self, scope: Scope, name: str, line: int) -> str | None:
        """What a name was last imported as before a line. Examples show one library after another."""
        items = (item for unit in self.units_in(scope.path) for item in unit.imports)
        earlier = [item for item in items if item.bound_as == name and item.line <= line]
        return max(earlier, key=lambda item: item.line).dotted if earlier else None

    def is_example(self, scope: Scope) -> bool:
        """Whether the body stands in a page."""
        return scope in self.bodies.shown_by

    def named(self, scope: Scope, expr: flow.Expr) -> Iterator[Value]:
        """What a name stands for, unless it is defined in a file that is excluded or never loaded."""
        values = self.bodies.named(scope, expr)
        return (v for v in values if not isinstance(v, Function | Class) or self.covers(v.scope.path))

    def callees(self, scope: Scope, callee: flow.Expr) -> list[Scope]:
        """The repo's functions and classes that a call may lead to."""
        named = list(self.named(scope, callee))
        if own := [value.scope for value in named if isinstance(value, Function | Class)]:
            return own
        owner = owner_of(scope)
        if callee == "cls" and owner:
            return [owner]
        if not isinstance(callee, flow.Attr):
            return []
        classes = [value.scope for value in self.named(scope, callee.base) if isinstance(value, Class)]
        if owner and flow.written(callee.base) == "super":
            classes = self.bodies.lineage(owner)[1:]
        elif owner and callee.base in ("self", "cls"):
            classes = self.family(owner)
        elif not classes:
            methods = self.methods(callee.name)
            is_outside = any(isinstance(value, External) for value in named)
            return [] if is_outside or len(methods) > _MOST_NAMESAKES else methods
        cells = filter(None, (self.bodies.class_attribute(each, callee.name) for each in classes))
        found = (v.scope for cell in cells for v in cell.values if isinstance(v, Function))
        return self.among(dict.fromkeys(found))

    def _callers(self, called: Scope) -> list[At]:
        """The calls of a function that may run. A class is called for its `__init__`."""
        made = called.parent if called.body.name == "__init__" else called if called.body.is_class else None
        targets = (
            [called, *(each for each in self.family(made) if made in self.bodies.lineage(each))]
            if made
            else [called]
        )
        names = dict.fromkeys([*(each.body.name for each in targets), *(["cls"] if made else [])])
        calls = (at for name in names for at in self._entering(name).get(called, ()))
        return [at for at in calls if self.way(at.scope, at.line)[0].may_run]

    def _by_body_entered(self, name: str) -> dict[Scope, list[At]]:
        """The calls of one name. Thousands of classes may each ask about every call of `__init__`."""
        found = defaultdict(list)
        for at in self.calls([name]):
            for body in dict.fromkeys(map(self._entered, self.callees(at.scope, at.call.callee))):
                found[body].append(at)
        return found

    def _entered(self, called: Scope) -> Scope:
        """The body that takes a call's arguments: for a class, its `__init__` or else its fields."""
        cell = self.bodies.class_attribute(called, "__init__") if called.body.is_class else None
        return next((v.scope for v in (cell.values if cell else ()) if isinstance(v, Function)), called)


def _variants(example: Scope) -> set[int]:
    """The lines of calls that an example only shows: each sets a variable anew that nothing then reads."""
    made: set[tuple[str, str]] = set()
    unread: dict[str, set[int]] = {}
    for step in example.steps:
        for name in (each for each in flow.within(step.value) if isinstance(each, str)):
            unread.pop(name, None)
        if isinstance(step.value, flow.Invoke) and step.targets and isinstance(step.targets[0], str):
            key = step.targets[0], flow.written(step.value.callee)
            if key in made:
                unread.setdefault(key[0], set()).update((step.line, step.value.line))
            made.add(key)
    return set().union(*unread.values())


def owner_of(scope: Scope) -> Scope | None:
    """The class around a method."""
    outer = scope.parent
    while outer and not outer.body.is_class:
        outer = outer.parent
    return outer
