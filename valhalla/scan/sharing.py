"""Lets equal values in different files' facts be one object, which saves a third of their memory."""

from collections import deque
from collections.abc import Collection, Iterable
from itertools import repeat
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

from valhalla.records.facts.files import FileFacts


class Sharing:
    """The values seen in one scan."""

    def __init__(self) -> None:
        self._seen: dict[object, Any] = {}
        self._tables: dict[str, dict[object, Any]] = {"options": {}, "option_lines": {}}

    def apply(self, facts: FileFacts) -> None:
        """Swap the commonest values of freshly decoded facts for equal ones."""
        if python := facts.python:
            self._share(python.imports, "module", "name", "bound_as", "symbol")
            self._share(python.functions, "symbol", "calls", "decorators")
            self._share(python.signatures.values(), "positional", "required")
            self._share(python.classes, "bases")
            for field in ("references", "load_references", "methods_called", "strings"):
                lines = getattr(python, field)
                names = map(self._seen.setdefault, lines, lines)
                force_setattr(python, field, dict(zip(names, lines.values(), strict=True)))
            self._share(python.calls, "callee", "symbol")
            for field, seen in self._tables.items():
                tables = list(map(attrgetter(field), python.calls))
                _set(python.calls, field, map(seen.setdefault, map(tuple, map(dict.items, tables)), tables))
        if usage := facts.usage:
            self._share(usage.uses, "name", "keywords", "symbol")

    def _share(self, records: Collection[Struct], *fields: str) -> None:
        for field in fields:
            values = list(map(attrgetter(field), records))
            _set(records, field, map(self._seen.setdefault, values, values))


def _set(records: Iterable[Struct], field: str, values: Iterable[object]) -> None:
    """With no Python in the loop, which a large program goes round a million times."""
    deque(map(force_setattr, records, repeat(field), values), maxlen=0)
