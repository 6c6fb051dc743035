"""Fetches the source lines that findings cite."""

from functools import lru_cache
from pathlib import Path

from valhalla.extract.text import decode
from valhalla.model.errors import UnreadableFileError
from valhalla.model.secrets import masked

MAX_SNIPPET = 200


class Excerpts:
    """Reads cited lines from the snapshot's folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lines = lru_cache(maxsize=64)(self._read)

    def snippet(self, path: str, line: int | None) -> str:
        """The line's text: stripped, masked and cut."""
        lines = self._lines(path) if line else []
        return masked(lines[line - 1].strip()[:2000])[:MAX_SNIPPET] if line and line <= len(lines) else ""

    def _read(self, path: str) -> list[str]:
        try:
            return decode((self._root / path).read_bytes()).split("\n")
        except (OSError, UnreadableFileError):  # the file changed under the review; the finding stands
            return []
