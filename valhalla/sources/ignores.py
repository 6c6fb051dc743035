"""Tells which paths of a work tree git's ignore lists name."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import PathSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from valhalla.sources.folder import read_start
from valhalla.sources.gitconfig import MAX_CONFIG_BYTES
from valhalla.sources.names import decoded, on_disk

# pathspec lets a pattern match all that lies below a folder, while git asks about each name on its own.
# Ending both pattern and path with a mark that no name can hold makes it match the last name alone.
_FOLDER, _FILE, _EITHER = "\0d", "\0f", "\0?"
# Matching backtracks once for each wildcard, so a pattern with more might never finish. It is passed over.
_MOST_WILDCARDS = 5
# pathspec takes a POSIX class for plain characters.
_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:blank:]": " \t",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:space:]": " \t\n\r",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9a-fA-F",
}


class Ignores:
    """The .gitignore files under `top`, and then the `others`, of which an earlier one wins."""

    def __init__(self, top: Path, others: Iterable[Path], ignores_case: bool) -> None:
        self._top, self._ignores_case = top, ignores_case
        last = [("", self._read(Path(os.path.realpath(path)))) for path in others]  # these may be links
        # For each folder, the lists that apply in it, each with its own folder. None if it is ignored.
        self._lists: dict[str, list[tuple[str, PathSpec[GitIgnoreSpecPattern]]] | None] = {
            "": [("", self._read(top / ".gitignore")), *last]
        }

    def covers(self, path: str, is_folder: bool) -> bool:
        """Whether the path, or a folder above it, is ignored."""
        lists = self._lists_in(posixpath.dirname(path))
        for home, patterns in lists or ():
            name = self.spelled(path.removeprefix(home)) + (_FOLDER if is_folder else _FILE)
            if (verdict := patterns.check_file(name).include) is not None:
                return verdict
        return lists is None

    def spelled(self, text: str) -> str:
        """The form in which git compares names."""
        return text.lower() if self._ignores_case else text

    def _lists_in(self, folder: str) -> list[tuple[str, PathSpec[GitIgnoreSpecPattern]]] | None:
        if folder not in self._lists:
            self._lists[folder] = None
            if not self.covers(folder, is_folder=True):
                own = self._read(on_disk(self._top, folder) / ".gitignore")
                above = self._lists[posixpath.dirname(folder)] or []
                self._lists[folder] = [(f"{folder}/", own), *above] if own.patterns else above
        return self._lists[folder]

    def _read(self, file: Path) -> PathSpec[GitIgnoreSpecPattern]:
        text = decoded(read_start(file, MAX_CONFIG_BYTES)).removeprefix("\ufeff")
        return PathSpec(list(_patterns(self.spelled(text))), backend="simple")


def _patterns(text: str) -> Iterator[GitIgnoreSpecPattern]:
    for line in re.split(r"\r?\n", text):
        line = line.rstrip(" ") + " " * (line.rstrip(" ").endswith("\\") and line.endswith(" "))
        glob = re.sub(r"\[:[a-z]+:\]", lambda named: _CLASSES.get(named[0], named[0]), line.removesuffix("/"))
        glob += "/*" * glob.endswith("/**")
        # A last backslash would escape the mark.
        is_usable = glob.strip("!/") and "[[:" not in glob and not glob.endswith("\\")
        if is_usable and len(re.findall(r"\*+", glob)) <= _MOST_WILDCARDS:
            with suppress(ValueError, re.error):  # git passes over a malformed pattern too
                yield GitIgnoreSpecPattern(glob + (_FOLDER if line.endswith("/") else _EITHER))
