"""Fetches the source lines that findings cite."""

import textwrap
from functools import lru_cache
from pathlib import Path

from valhalla.extract.text import decode
from valhalla.model.errors import UnreadableFileError
from valhalla.model.review import Context
from valhalla.model.secrets import masked
from valhalla.source.names import on_disk

MAX_SNIPPET = 200
_LINES_AROUND = 2


class Excerpts:
    """Reads cited lines from the snapshot's folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lines = lru_cache(maxsize=64)(self._read)

    def snippet(self, path: str, line: int | None) -> str:
        """The line's text: stripped, masked and cut."""
        lines = self._lines(path) if line else []
        return masked(lines[line - 1].strip()[:2000])[:MAX_SNIPPET] if line and line <= len(lines) else ""

    def context(self, path: str, line: int | None) -> Context | None:
        """The line with its neighbours: masked, cut, and without their common indent."""
        lines = self._lines(path) if line else []
        if not line or line > len(lines):
            return None
        if line < len(lines) and not lines[-1]:  # what follows the last line break is no line
            lines = lines[:-1]
        first = max(1, line - _LINES_AROUND)
        shown = "\n".join(
            masked(text[:2000].expandtabs(4)).rstrip() for text in lines[first - 1 : line + _LINES_AROUND]
        )
        return Context(first, tuple(text[:MAX_SNIPPET] for text in textwrap.dedent(shown).split("\n")))

    def _read(self, path: str) -> list[str]:
        try:
            return decode(on_disk(self._root, path).read_bytes()).split("\n")
        except (OSError, MemoryError, UnreadableFileError):  # the finding stands without its snippet
            return []
