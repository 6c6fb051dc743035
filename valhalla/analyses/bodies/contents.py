"""What one body calls and writes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from valhalla.analyses.config_trace.interpreter.values import Scope
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Expr, Invoke, within

#: These call the function at this position with the arguments after it.
_CALLS_LATER = {"submit": 0, "to_thread": 0, "partial": 0, "map": 0, "add_task": 0, "run_in_executor": 1}
_ADDS = ("append", "extend", "add", "put", "put_nowait", "update", "write")


class At(Struct, frozen=True):
    """An expression, in the step of a body that has this number."""

    scope: Scope
    step: int
    expr: Expr

    def to(self, expr: Expr) -> "At":
        """Another expression of the same step."""
        return At(self.scope, self.step, expr)

    @property
    def call(self) -> Invoke:
        """The expression, where it is known to be a call."""
        assert isinstance(self.expr, Invoke)
        return self.expr

    @property
    def line(self) -> int:
        """That of the call, or else of the step."""
        if isinstance(self.expr, Invoke):
            return self.expr.line
        return (
            self.scope.steps[self.step].line
            if self.step < self.scope.body.step_count
            else self.scope.body.line
        )


class Contents(NamedTuple):
    """What one body calls, by the last name, and what it gives each variable or attribute."""

    calls: dict[str, list[At]]  # with those that a thread, a pool or `partial` will make
    writes: dict[str, list[At]]
    additions: dict[str, list[At]]  # to a container, which keeps what it had


def last_name(expr: Expr) -> str:
    """The name of a variable or attribute."""
    return expr.name if isinstance(expr, flow.Attr) else expr if isinstance(expr, str) else ""


def direct(call: Invoke) -> Invoke:
    """The call that a thread, a pool or `partial` will make; any other call as it is."""
    keywords, position = dict(call.keywords), _CALLS_LATER.get(last_name(call.callee), len(call.args))
    if "target" in keywords and isinstance(row := keywords.get("args"), flow.Row | flow.Mix):
        return Invoke(keywords["target"], row.parts, (), call.line)
    if position < len(call.args):
        return Invoke(call.args[position], call.args[position + 1 :], call.keywords, call.line)
    return call


def spelled(expr: Expr) -> str:
    """The same text for expressions that are written alike, on whatever line."""
    if isinstance(expr, str):
        return expr
    if isinstance(expr, flow.Attr) and isinstance(expr.base, str):
        return f"{expr.base}.{expr.name}"
    return (
        " ".join(last_name(each) or getattr(each, "text", type(each).__name__) for each in within(expr)) + " "
    )


def own_calls(scope: Scope, steps: Iterable[tuple[int, flow.Step]] | None = None) -> Iterator[At]:
    """The calls that a body makes itself, in all its steps or in some with their numbers."""
    for number, step in enumerate(scope.steps) if steps is None else steps:
        yield from (At(scope, number, each) for each in within(step.value) if type(each) is Invoke)


def contents_of(scope: Scope) -> Contents:
    """This decodes the body's steps."""
    found = Contents(defaultdict(list), defaultdict(list), defaultdict(list))
    for number, step in enumerate(scope.steps):
        at = At(scope, number, step.value)
        for target in step.targets:
            if isinstance(target, flow.Item):
                entry = flow.Table(((target.key, step.value),), step.line)
                found.additions[spelled(target.base)].append(at.to(entry))
            else:
                found.writes[spelled(target)].append(at)
        for call in [each for each in within(step.value) if type(each) is Invoke]:
            found.calls[last_name(call.callee)].append(at.to(call))
            if (later := direct(call)) is not call:
                found.calls[last_name(later.callee)].append(at.to(later))
            if isinstance(call.callee, flow.Attr) and call.callee.name in _ADDS and call.args:
                found.additions[spelled(call.callee.base)].append(at.to(call.args[0]))
    return found
