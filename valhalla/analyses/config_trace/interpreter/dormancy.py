"""In a very large program, most steps are never evaluated, since no settings come near them."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import compress, islice

from valhalla.analyses.config_trace.interpreter.heap import Heap
from valhalla.analyses.config_trace.interpreter.mentions import mentions
from valhalla.analyses.config_trace.interpreter.schemas import Schemas
from valhalla.analyses.config_trace.interpreter.values import (
    CONTAINERS,
    Bag,
    Cell,
    FlagHolder,
    Given,
    KeyOf,
    Loss,
    Place,
    Scope,
    Task,
    Value,
    ValueOf,
)
from valhalla.records.facts import flow

# Steps that name any of these may bring settings into the program.
_BRINGS_SETTINGS = re.compile(
    r"environ|getenv|FLAGS|DEFINE_\w+|\w*Parser|add_argument|Fire|CLI|cli|auto_cli|app|typer|yaml|json|toml\w*|"
    r"OmegaConf|hydra|\w*(?:Easy|Config)Dict|edict|CfgNode|CN|\w*Namespace"
)
_FROM_SETTINGS = frozenset({ValueOf, KeyOf, Given, FlagHolder})
# Waking decodes a body, so it is done in batches that the work limit can stop between.
_WOKEN_AT_ONCE = 10_000


_numbers = partial(array, "I")


class Dormancy:
    """A step sleeps until a variable that it names holds settings, or something of a name that it reads does.

    What a sleeping step reads counts as read on an untraced object, so its keys become unknown, not unused.
    """

    def __init__(self, heap: Heap, schemas: Schemas) -> None:
        self._heap, self._schemas = heap, schemas
        # A sleeper is a number, with a place in each of these, since objects for it would fill the memory.
        self._scopes: list[Scope] = []
        self._positions, self._lines, self._is_asleep = _numbers(), _numbers(), bytearray()
        # Each variable that a sleeper names, and that sleeper.
        self._cells: list[Cell] = []
        self._namers = _numbers()
        self._by_variable: dict[str, array[int]] = defaultdict(_numbers)
        self._by_attribute: dict[str, array[int]] = defaultdict(_numbers)
        self._due: dict[int, None] = {}
        self._holds_settings = cache(self._is_schema)
        self._brings_settings = cache(_BRINGS_SETTINGS.fullmatch)

    def awake(self, scope: Scope) -> Iterator[flow.Step]:
        """The steps to evaluate now. Each is judged when it is asked for, by what the earlier ones did."""
        body = scope.body
        if not scope.parent or body.is_class or "click.option" in map(flow.written, scope.head.decorators):
            yield from scope.steps
            return
        idle: dict[str, Cell] = {}  # the variables that have been found to hold no settings
        for position, step in enumerate(body.steps()):
            variables, attributes = mentions(step)
            is_near = any(map(self._brings_settings, attributes))
            for name in variables:
                if name not in idle:
                    cell = idle[name] = self._heap.program.cell(scope, name)
                    is_near = is_near or bool(self._brings_settings(name)) or self._holds(cell)
            if is_near:
                yield step
                idle.clear()
                continue
            sleeper = len(self._scopes)
            self._scopes.append(scope)
            self._positions.append(position)
            self._lines.append(step.line)
            self._is_asleep.append(True)
            for name in variables:
                self._by_variable[name].append(sleeper)
                self._cells.append(idle[name])
                self._namers.append(sleeper)
            for name in attributes:
                self._by_attribute[name].append(sleeper)

    def wake(self) -> None:
        """Queue some of the steps that settings have come near; the work may end before all have a turn."""
        if not self._due and not self._heap.queue:
            self.look_around()
        positions: dict[Scope, set[int]] = defaultdict(set)
        for sleeper in list(islice(self._due, _WOKEN_AT_ONCE)):
            del self._due[sleeper]
            self._is_asleep[sleeper] = False
            positions[self._scopes[sleeper]].add(self._positions[sleeper])
        for scope, wanted in positions.items():
            tasks = [Task(scope, step) for place, step in enumerate(scope.body.steps()) if place in wanted]
            scope.tasks += tasks
            self._heap.queue.update(dict.fromkeys(tasks))

    def look_around(self) -> None:
        """Note which steps are due to wake."""
        self._due |= {sleeper: None for sleeper, _ in self._beside_settings()}
        for name in dict.fromkeys(self._names_with_settings() if any(self._is_asleep) else ()):
            sleepers = (*self._by_variable.get(name, ()), *self._by_attribute.get(name, ()))
            self._due |= dict.fromkeys(filter(self._is_asleep.__getitem__, sleepers))

    def finish(self) -> None:
        """End the trace. The settings that a step had no turn to follow escape there."""
        for sleeper, cell in self._beside_settings():
            scope = self._scopes[sleeper]
            self._heap.enter(scope.tasks[0])
            self._heap.escape(cell.values, self._lines[sleeper], Loss.UNTRACED, scope.body.name)
        self._due.clear()
        self._by_variable.clear()
        del self._cells[:], self._namers[:]

    def readers_of(self, name: str) -> Iterator[Place]:
        """Where the steps that never woke may read an attribute or a key of this name."""
        sleepers = filter(self._is_asleep.__getitem__, self._by_attribute.get(name, ()))
        return (self._scopes[sleeper].at(self._lines[sleeper]) for sleeper in sleepers)

    def _beside_settings(self) -> Iterator[tuple[int, Cell]]:
        """Each sleeper with each of its variables that holds settings."""
        named = compress(self._cells, map(self._is_asleep.__getitem__, self._namers))
        holding = set(filter(self._holds, dict.fromkeys(cell for cell in named if cell.values)))
        pairs = compress(zip(self._namers, self._cells, strict=True), map(holding.__contains__, self._cells))
        return (pair for pair in pairs if self._is_asleep[pair[0]])

    def _names_with_settings(self) -> Iterator[str]:
        """The attributes that hold settings, and the functions and classes that give some."""
        for bag in self._heap.bags.values():
            if bag.owner:
                yield from (name for name, cell in bag.slots.items() if self._holds(cell))
        for scope in self._heap.program.scopes:
            if self._holds_settings(scope) if scope.body.is_class else self._holds(scope.cells[flow.RESULT]):
                yield scope.body.name

    def _holds(self, cell: Cell) -> bool:
        return bool(cell.values) and any(map(self._carries, cell.values))

    def _carries(self, value: Value, is_inside: bool = False) -> bool:
        if type(value) is not Bag:
            return type(value) in _FROM_SETTINGS
        if value.owner:
            return self._holds_settings(value.owner)
        if any(source.kind not in CONTAINERS for source in self._heap.sources(value)):
            return True
        held = () if is_inside else (v for cell in value.slots.values() for v in cell.values)
        return any(self._carries(v, True) for v in held)

    def _is_schema(self, owner: Scope) -> bool:
        """A dataclass that is also a dict holds a model's outputs."""
        bases = self._heap.program.outside_bases(owner)
        return bool(self._schemas.style(owner)) and "collections.OrderedDict" not in bases
