"""Evaluates steps until no variable gains a value."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from valhalla.analyses.config_trace.interpreter.calls import Calls
from valhalla.analyses.config_trace.interpreter.dormancy import Dormancy
from valhalla.analyses.config_trace.interpreter.file_names import joined
from valhalla.analyses.config_trace.interpreter.heap import Heap
from valhalla.analyses.config_trace.interpreter.library import Library
from valhalla.analyses.config_trace.interpreter.members import Members
from valhalla.analyses.config_trace.interpreter.schemas import Schemas
from valhalla.analyses.config_trace.interpreter.unfinished import lose_pending
from valhalla.analyses.config_trace.interpreter.values import (
    UNKNOWN,
    Access,
    Bag,
    Class,
    Definition,
    External,
    Kind,
    Loose,
    Loss,
    Mode,
    Module,
    Scope,
    Task,
    Value,
    ValueOf,
    Values,
    bags_in,
    strings_in,
)
from valhalla.records.facts import flow

# Only strings that can be a key or a file's name are followed.
_FOLLOWED = re.compile(r"[\w*./-]{1,120}")
_IN_FOLDER = re.compile(r"\*/([\w./-]{1,120}\.\w+)")
_UNKNOWN = (UNKNOWN,)
# Work is counted in values looked at, and not in seconds, so that results do not depend on the machine.
# A body's share grows with its length, so that one generic helper cannot use up the whole program's.
_WORK_PER_STEP = 600
_SPARE_STEPS = 20
# Beyond this, the decoded steps alone would be most of a review's memory.
MOST_STEPS_IN_FULL = 100_000
# For the whole program, after every step has had one turn.
_MOST_WORK = 8_000_000
MOST_WORK_IF_LARGE = 500_000


class Interpreter:
    """One trace of a program."""

    def __init__(self, heap: Heap) -> None:
        self.heap, self._program = heap, heap.program
        self.schemas = Schemas(heap.program)
        self._members = Members(heap, self.schemas)
        self.calls = Calls(heap, self.schemas, self._members)
        self.library = Library(self.calls, self.evaluate)
        self.dormancy = Dormancy(heap, self.schemas)
        self.is_complete = False
        self._abandoned: set[Task] = set()
        self._evaluators: dict[type, Callable[[Any], Values]] = {
            str: self._name,
            flow.Const: lambda node: (node.text,) if _FOLLOWED.fullmatch(node.text) else _UNKNOWN,
            flow.Literal: lambda _: (),
            flow.Attr: lambda node: self._members.read(self.evaluate(node.base), node.name, node.line),
            flow.Item: self._item,
            flow.Has: self._has,
            flow.Invoke: self.library.invoke,
            flow.Mix: lambda node: self._all(node.parts),
            flow.Row: self._row,
            flow.Table: self._table,
            flow.Each: lambda node: heap.each(self.evaluate(node.base)),
            flow.Pattern: self._pattern,
            flow.Opaque: self._opaque,
        }

    def run(self) -> None:
        """Trace everything. Calls that are still unresolved then are matched by name, and traced on."""
        heap, scopes = self.heap, self._program.scopes
        for scope in scopes:
            scope.tasks = [Task(scope)]
            heap.enter(scope.tasks[0])
            self._members.declare(scope)
        is_large = sum(scope.body.step_count + 1 for scope in scopes) > MOST_STEPS_IN_FULL
        for scope in scopes:
            self._run(scope.tasks[0])
            for step in self.dormancy.awake(scope) if is_large else scope.steps:
                scope.tasks.append(Task(scope, step))
                self._run(scope.tasks[-1])
        self.dormancy.look_around()
        limit = heap.work + (MOST_WORK_IF_LARGE if is_large else _MOST_WORK)
        self._drain(limit)
        self.calls.is_settled = True
        heap.queue.update(self.calls.undecided.items())
        self._drain(limit)
        self.is_complete = not (is_large or heap.queue)
        self.dormancy.finish()
        lose_pending(heap)
        self._lose_abandoned()

    def _drain(self, limit: int) -> None:
        while self.heap.work < limit:
            self.dormancy.wake()
            if not self.heap.queue:
                return
            self._round(limit)

    def _round(self, limit: int) -> None:
        heap = self.heap
        for job in list(heap.queue):
            if heap.work >= limit:
                break
            del heap.queue[job]
            if isinstance(job, Task):
                self._run(job)
            else:
                heap.refresh(job)

    def _run(self, task: Task) -> None:
        scope, step = task.scope, task.step
        if scope.work > _WORK_PER_STEP * (scope.body.step_count + 1 + _SPARE_STEPS) and task.events:
            self._give_up(task)
            return
        self.heap.enter(task)
        task.events = []
        scope.work += 10
        self.heap.work += 10
        if step is None:
            self._head(scope)
            return
        values = self.evaluate(step.value)
        for target in step.targets:
            self._assign(target, values, step)
        self.heap.work += 5 * len(task.events)

    def _head(self, scope: Scope) -> None:
        """Decorators and defaults run in the scope around their function, and may read settings there."""
        heap, head = self.heap, scope.head
        for decorator in head.decorators:
            self.library.command_lines.decorate(scope, decorator)
        heap.scope = scope.parent or scope
        for call in (each for each in head.decorators if isinstance(each, flow.Invoke)):
            self._all((*call.args, *(value for _, value in call.keywords)))
        for slot in () if scope.body.is_class else head.slots:
            if not slot.default or type(slot.default) is flow.Literal:
                continue
            values = self.evaluate(slot.default)
            if settings := [bag for bag in bags_in(values) if not bag.is_plain]:
                heap.put(scope.cells[slot.name], [*settings, UNKNOWN])
            elif isinstance(slot.default, flow.Mix):  # a list of the keys to go through
                heap.put(scope.cells[slot.name], strings_in(values))

    def _give_up(self, task: Task) -> None:
        """Whatever reaches a body that has used up its share of work is lost, so that the trace ends."""
        heap, scope = self.heap, task.scope
        if task in self._abandoned:
            return
        self._abandoned.add(task)
        task.events += [
            Loose(e.key, e.mode is Mode.WRITE, e.place.line) for e in task.events if type(e) is Access
        ]
        heap.enter(task)
        heap.put(scope.cells[flow.RESULT], _UNKNOWN)
        for target in task.step.targets if task.step else ():
            if isinstance(target, str):
                heap.put(self._program.cell(scope, target), _UNKNOWN)

    def _lose_abandoned(self) -> None:
        for scope in self._program.scopes:
            if not self._abandoned.isdisjoint(scope.tasks):
                self.heap.enter(scope.tasks[0])
                held = {value: None for cell in scope.cells.values() for value in cell.values}
                self.heap.escape(held, scope.body.line, Loss.UNTRACED, scope.body.name)

    def evaluate(self, expr: flow.Expr) -> Values:
        """What the expression may be, noting its reads and calls."""
        return self._evaluators[type(expr)](expr)

    def _name(self, name: str) -> Values:
        heap = self.heap
        return heap.get(heap.scope.cells.get(name) or self._program.cell(heap.scope, name))

    def _all(self, parts: Iterable[flow.Expr]) -> Values:
        return {value: None for part in parts for value in self.evaluate(part)}

    def _assign(self, target: flow.Expr, values: Values, step: flow.Step) -> None:
        heap = self.heap
        if isinstance(target, str):
            heap.put(self._program.cell(heap.scope, target), values, is_local=target != flow.RESULT)
        elif isinstance(target, flow.Attr | flow.Item):
            holders = self.evaluate(target.base)
            keys = (target.name,) if isinstance(target, flow.Attr) else self.evaluate(target.key)
            self._write(holders, keys, values, step)

    def _write(self, holders: Values, keys: Values, values: Values, step: flow.Step) -> None:
        heap, place = self.heap, self.heap.scope.at(step.line)
        if tuple(keys) == ("__dict__",):
            for bag in bags_in(holders):
                heap.merge(bag, values)
            return
        heap.write(holders, keys, values, step.line)
        for name in strings_in(keys) if len(keys) == 1 else ():
            for holder in holders:
                if isinstance(holder, Module):
                    heap.put(self._program.member(holder, name), values)
                elif isinstance(holder, Class):
                    heap.store(heap.instance(holder.scope), name, values)
                elif (
                    isinstance(holder, Bag)
                    and holder.kind is Kind.SETTINGS
                    and holder.place.path == place.path
                ):
                    holder.definitions[place, name] = Definition(name, place, flow.constant(step.value))

    def _item(self, node: flow.Item) -> Values:
        holders = self.evaluate(node.base)
        if not isinstance(node.key, flow.Literal):
            keys = self.evaluate(node.key)
            # With a computed index, it may as well be a list, which stands for its items.
            items = () if strings_in(keys) else [h for h in holders if not isinstance(h, str | External)]
            return [*self._members.read_item(holders, keys, node.line), *items]
        rows = [bag for bag in bags_in(holders) if bag.kind is Kind.ROW]
        if not rows or not node.key.text.isdigit():
            return self.heap.each(rows) if rows else holders
        found = [value for row in rows for value in self.heap.lookup(row, node.key.text)]
        return [*found, UNKNOWN] if UNKNOWN in holders else found

    def _has(self, node: flow.Has) -> Values:
        holders = self.evaluate(node.base)
        for name in strings_in(self.evaluate(node.key)):
            self.heap.touch(holders, name, node.line, Mode.OPTIONAL)
        return ()

    def _row(self, node: flow.Row) -> Values:
        parts = [self.evaluate(part) for part in node.parts]
        if all(isinstance(value, str | External) for part in parts for value in part):
            return _UNKNOWN
        row = self.heap.bag(id(node), Kind.ROW, self.heap.scope.body.line)
        row.is_open = True
        for place, values in enumerate(parts):
            self.heap.store(row, str(place), values)
        return (row,)

    def _table(self, node: flow.Table) -> Values:
        bag = self.heap.bag(id(node), Kind.DICT, node.line)
        for key, value in node.entries:
            if key is None:
                self.heap.merge(bag, self.evaluate(value))
            else:
                self.heap.write((bag,), self.evaluate(key), self.evaluate(value), node.line)
        return (bag,)

    def _pattern(self, node: flow.Pattern) -> Values:
        """A string that holds the value of any key carries the whole bag with it."""
        parts = self._all(node.parts)
        carried: list[Value] = [value for value in parts if isinstance(value, ValueOf)]
        if in_folder := _IN_FOLDER.fullmatch(node.text):
            is_plain = len(node.parts) == 1 and type(node.parts[0]) is not flow.Pattern
            return [*joined(parts if is_plain else (), [in_folder[1]]), *carried]
        is_telling = _FOLLOWED.fullmatch(node.text) and re.search(r"[A-Za-z]", node.text)
        return [node.text if is_telling else UNKNOWN, *carried]

    def _opaque(self, node: flow.Opaque) -> Values:
        for part in node.parts:
            self.evaluate(part)
        return _UNKNOWN
