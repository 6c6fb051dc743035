"""The lines on which the code is ready for a name to be missing."""

import ast
import re
from collections.abc import Iterator

from valhalla.parse.python.nodes import last_name, names_in, within
from valhalla.parse.python.walk import BROAD, Walk, caught_names

_MISSING = frozenset({"AttributeError", "TypeError", "ImportError", "ModuleNotFoundError"})
_ONLY_REPORTS = re.compile(
    r"print\w*|log\w*|warn\w*|error|exception|info|debug|sleep|str|repr|format\w*|exit|\w+Error"
)


class Fallbacks:
    """The lines of each `try` that has another way."""

    def __init__(self, walk: Walk) -> None:
        self._lines: set[int] = set()
        for first, last in _tried_spans(walk):
            self._lines.update(range(first, last + 1))

    def cover(self, line: int) -> bool:
        """Whether the line lies in such a span."""
        return line in self._lines


def _span(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.lineno, node.end_lineno or node.lineno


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
    if caught and not caught & BROAD:
        return False
    calls = [last_name(node.func) for node in within(handler.body) if isinstance(node, ast.Call)]
    assigns = any(isinstance(node, ast.Assign | ast.Import | ast.ImportFrom) for node in handler.body)
    is_best_effort = len(body) == 1 and isinstance(handler.body[0], ast.Pass | ast.Return)
    return assigns or is_best_effort or not all(map(_ONLY_REPORTS.fullmatch, calls))
