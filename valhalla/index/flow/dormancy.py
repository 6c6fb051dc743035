"""In a very large program, most steps are never evaluated, since no settings come near them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from valhalla.index.flow.heap import Heap
from valhalla.index.flow.schemas import Schemas
from valhalla.index.flow.values import (
    Bag,
    Cell,
    FlagHolder,
    Given,
    KeyOf,
    Kind,
    Loose,
    Scope,
    Task,
    Value,
    ValueOf,
)
from valhalla.model.facts import flow

# Steps that name any of these may bring settings into the program.
_BRINGS_SETTINGS = re.compile(
    r"environ|getenv|FLAGS|DEFINE_\w+|\w*Parser|add_argument|Fire|CLI|cli|auto_cli|app|typer|yaml|json|toml\w*|"
    r"OmegaConf|hydra|\w*(?:Easy|Config)Dict|edict|CfgNode|CN|\w*Namespace"
)


class Dormancy:
    """A step sleeps until a variable that it names holds settings, or something of a name that it reads does.

    What a sleeping step reads counts as read on an untraced object, so its keys become unknown, not unused.
    """

    def __init__(self, heap: Heap, schemas: Schemas) -> None:
        self._heap, self._schemas = heap, schemas
        #: Each sleeping step with the cells of its variables.
        self._asleep: dict[Task, list[Cell]] = {}
        self._by_name: dict[str, list[Task]] = defaultdict(list)
        self._holds_settings = cache(self._is_schema)
        self._brings_settings = cache(_BRINGS_SETTINGS.fullmatch)

    def put_to_sleep(self, scope: Scope) -> None:
        """Let a function's steps sleep, but for those that may bring settings in."""
        program, body = self._heap.program, scope.body
        if not scope.parent or body.is_class or "click.option" in map(flow.written, body.decorators):
            return
        for task in scope.tasks:
            variables, names = _mentions(task.step) if task.step else ((), ())
            if task.step and not any(map(self._brings_settings, (*variables, *names))):
                self._asleep[task] = [program.cell(task.scope, name) for name in variables]
                for name in (*variables, *names):
                    self._by_name[name].append(task)

    def sleeps(self, task: Task) -> bool:
        """Whether the current step may still be skipped."""
        for cell in self._asleep.get(task, ()):
            cell.readers[task] = None
            if cell.values and any(map(self._carries, cell.values)):
                del self._asleep[task]
                break
        return task in self._asleep

    def wake_by_name(self) -> None:
        """Wake the steps that name an attribute with settings, or a function that gives some."""
        if not self._asleep:
            return
        heap = self._heap
        cells = [
            *((name, cell) for bag in heap.bags.values() if bag.owner for name, cell in bag.slots.items()),
            *((scope.body.name, scope.cells[flow.RESULT]) for scope in heap.program.scopes),
        ]
        names = [
            name for name, cell in cells if name in self._by_name and any(map(self._carries, cell.values))
        ]
        names += [s.body.name for s in heap.program.scopes if s.body.is_class and self._holds_settings(s)]
        for task in (task for name in names for task in self._by_name.pop(name, ())):
            if self._asleep.pop(task, None) is not None:
                heap.queue[task] = None

    def note_reads(self) -> None:
        """Record the names that the steps which never woke may read or write."""
        for task in self._asleep:
            note_as_untraced(task)

    def _carries(self, value: Value, is_inside: bool = False) -> bool:
        if type(value) is not Bag:
            return type(value) in (ValueOf, KeyOf, Given, FlagHolder)
        if value.owner:
            return self._holds_settings(value.owner)
        if value.kind not in (Kind.DICT, Kind.KEYWORDS, Kind.ROW):
            return True
        value.watchers.readers[self._heap.task] = None
        held = () if is_inside else (v for cell in value.slots.values() for v in cell.values)
        return bool(value.included and self._heap.has_settings(value)) or any(
            self._carries(v, True) for v in held
        )

    def _is_schema(self, owner: Scope) -> bool:
        """A dataclass that is also a dict holds a model's outputs."""
        bases = self._heap.program.outside_bases(owner)
        return bool(self._schemas.style(owner)) and "collections.OrderedDict" not in bases


def note_as_untraced(task: Task) -> None:
    """Record the names that a step may read or write, without evaluating it."""
    if step := task.step:
        task.events += [Loose(name, False, step.line) for name in _mentions(step)[1]]
        task.events += [Loose(t.name, True, t.line) for t in step.targets if type(t) is flow.Attr]


def _mentions(step: flow.Step) -> tuple[dict[str, None], dict[str, None]]:
    """The variables that a step reads, and its attributes and strings."""
    variables: dict[str, None] = {}
    names: dict[str, None] = {}
    pending = [
        step.value,
        *(target.base for target in step.targets if isinstance(target, flow.Attr | flow.Item)),
    ]
    for node in pending:
        if type(node) is str:
            variables[node] = None
        elif type(node) is flow.Attr:
            names[node.name] = None
            pending.append(node.base)
        elif type(node) is flow.Const:
            names[node.text] = None
        else:
            pending += _parts(node)
    return variables, names


def _parts(node: flow.Expr) -> Iterable[flow.Expr]:
    if type(node) is flow.Invoke:
        return node.callee, *node.args, *(value for _, value in node.keywords)
    if isinstance(node, flow.Item | flow.Has):
        return node.base, node.key
    if type(node) is flow.Table:
        return [part for entry in node.entries for part in entry if part is not None]
    return (node.base,) if type(node) is flow.Each else getattr(node, "parts", ())
