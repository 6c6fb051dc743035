"""The lines on which the code is ready for a name to be missing."""

import ast
import re
from collections.abc import Iterator

from valhalla.extract.python.nodes import dotted_name, last_name, names_in, within
from valhalla.extract.python.walk import Scope, Walk, caught_names

_MISSING = frozenset({"AttributeError", "TypeError", "ImportError", "ModuleNotFoundError"})
_BROAD = frozenset({"Exception", "BaseException"})
_VERSION_TEST = re.compile(
    r"(?i)version|^(?:has|get)attr$|^signature$|^dir$|available|(?:^|_)(?:ver|legacy|py3?\d*|old|new)(?:_|$)|"
    r"^_*(?:is_)?(?:py)?(?:torch|tf|jax|numpy|pydantic|openai|gradio|transformers)_?v?(?:\d|_?[gl][et])|support"
)
_ONLY_REPORTS = re.compile(
    r"print\w*|log\w*|warn\w*|error|exception|info|debug|sleep|str|repr|format\w*|exit|\w+Error"
)
_EXITS = (ast.Return, ast.Raise, ast.Continue)
_DEEPEST_FLAG = 2


class Fallbacks:
    """Spans under a test for a version or a feature, or in a `try` that has another way."""

    def __init__(self, walk: Walk) -> None:
        self._lines: set[int] = set()
        for first, last in (*_tested_spans(walk), *_tried_spans(walk)):
            self._lines.update(range(first, last + 1))

    def cover(self, line: int) -> bool:
        """Whether the line lies in such a span."""
        return line in self._lines


def _span(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.lineno, node.end_lineno or node.lineno


def _tested_spans(walk: Walk) -> Iterator[tuple[int, int]]:
    for choice, context in walk.of(ast.If):
        if _is_probe(choice.test, context.scope):
            yield _span(choice)
            if isinstance(choice.body[-1], _EXITS) and context.scope.functions:
                yield choice.lineno, getattr(context.scope.node, "end_lineno", 0)
    for expression, context in walk.of(ast.IfExp):
        if _is_probe(expression.test, context.scope):
            yield _span(expression)
    for chain, context in walk.of(ast.BoolOp):
        if _is_probe(chain.values[0], context.scope):
            yield _span(chain)
    for scope in walk.scopes:  # as with `@unittest.skipIf(old_torch, ...)`
        if any("skip" in name or "require" in name for d in _decorators(scope) for name in names_in(d)):
            yield _span(scope.node)  # type: ignore[arg-type]


def _decorators(scope: Scope) -> list[ast.expr]:
    return getattr(scope.node, "decorator_list", [])


def _is_probe(test: ast.expr, scope: Scope) -> bool:
    """Whether the test looks at a version or a feature, itself or through a flag that was set by one."""
    tests = [test]
    seen: set[str] = set()
    for _ in range(_DEEPEST_FLAG + 1):
        names = [node for node in within(tests) if type(node) in (ast.Name, ast.Attribute)]
        if any(_VERSION_TEST.search(last_name(node)) for node in names):
            return True
        flags = set(map(dotted_name, names)) - seen
        seen |= flags
        tests = [value for flag in flags for value in scope.values_of(flag)[:3]]
    return False


def _tried_spans(walk: Walk) -> Iterator[tuple[int, int]]:
    for attempt, _ in walk.of(ast.Try):
        if any(_has_other_way(handler, attempt.body) for handler in attempt.handlers):
            yield _span(attempt)
    for block, _ in walk.of(ast.With):
        if {"suppress", "raises", "assertRaises"} & {n for item in block.items for n in names_in(item)}:
            yield _span(block)


def _has_other_way(handler: ast.ExceptHandler, body: list[ast.stmt]) -> bool:
    """A broad handler that only logs and retries is none: the call would fail for ever."""
    caught = set(caught_names(handler))
    if caught & _MISSING:
        return True
    if caught and not caught & _BROAD:
        return False
    calls = [last_name(node.func) for node in within(handler.body) if isinstance(node, ast.Call)]
    assigns = any(isinstance(node, ast.Assign | ast.Import | ast.ImportFrom) for node in handler.body)
    is_best_effort = len(body) == 1 and isinstance(handler.body[0], ast.Pass | ast.Return)
    return assigns or is_best_effort or not all(map(_ONLY_REPORTS.fullmatch, calls))
