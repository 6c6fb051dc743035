"""What one body calls and writes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, msgpack

from valhalla.analyses.config_trace.interpreter.values import Scope
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Expr, Invoke, direct, last_name, within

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


def spelled(expr: Expr) -> str:
    """The same text for expressions that are written alike, on whatever line."""
    if isinstance(expr, str):
        return expr
    if isinstance(expr, flow.Attr) and isinstance(expr.base, str):
        return f"{expr.base}.{expr.name}"
    return (
        " ".join(last_name(each) or getattr(each, "text", type(each).__name__) for each in within(expr)) + " "
    )


def own_calls(scope: Scope) -> Iterator[At]:
    """The calls that a body makes itself, in the order of its steps."""
    for number, step in enumerate(scope.steps):
        yield from (At(scope, number, each) for each in within(step.value) if type(each) is Invoke)


def calls_named(scope: Scope, name: str, later_too: bool) -> list[At]:
    """A body's calls of one last name. Only the steps that spell the name are decoded."""
    found: list[At] = []
    for number, step in scope.steps_with(msgpack.encode(name)).items():
        for call in [each for each in within(step.value) if type(each) is Invoke]:
            later = direct(call) if later_too else call
            for each in (call,) if later is call else (call, later):
                found += [At(scope, number, each)] if last_name(each.callee) == name else ()
    return found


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
