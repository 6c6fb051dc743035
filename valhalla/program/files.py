"""Files with their place in the repo."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.facts.python import PythonFacts, Slip, SlipKind
from valhalla.records.places import WHOLE_REPO, Location
from valhalla.records.terms import Zone


class Site(Struct, frozen=True, gc=False):
    """A location with what a finding's id and weight need."""

    location: Location
    symbol: str = ""
    zone: Zone | None = None
    line: int = 0  # as the facts of a Python file count, which differs from the location in a notebook


NOWHERE = Site(WHOLE_REPO)


@dataclass(frozen=True, eq=False)
class CodeFile:
    """A Python file or notebook that was read."""

    scanned: ScannedFile
    python: PythonFacts
    zone: Zone

    @cached_property
    def path(self) -> str:
        """The path from the repo's root."""
        return self.scanned.path

    @property
    def is_notebook(self) -> bool:
        """Whether the code stands in cells."""
        return self.scanned.format is Format.NOTEBOOK

    @property
    def is_module(self) -> bool:
        """Whether others can import it, unlike a notebook or a setup.py."""
        return self.scanned.format is Format.PYTHON

    @property
    def is_init(self) -> bool:
        """Whether this is a package's `__init__.py`."""
        return posixpath.basename(self.path).lower() == "__init__.py"

    @property
    def whole(self) -> Site:
        """The site of a claim about the file, which no one line shows."""
        return Site(Location(self.path, None), "", self.zone)

    def slips(self, kind: SlipKind) -> list[Slip]:
        """The file's mistakes of one kind."""
        return [slip for slip in self.python.slips if slip.kind is kind]

    def at(self, line: int, symbol: str = "") -> Site:
        """The site of a line of this file's facts."""
        return Site(locate(self.scanned, line), symbol, self.zone, line)


def locate(file: ScannedFile, line: int) -> Location:
    """The stored line for a line of a file's facts; they differ in notebooks."""
    places = file.facts.places
    return Location(file.path, *places[min(line, len(places)) - 1]) if places else Location(file.path, line)


def folder_of(path: str) -> str:
    """The containing folder; "" at the root."""
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    """The file's name without its extension."""
    return posixpath.splitext(posixpath.basename(path))[0]


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold `path`, innermost first, ending with the root."""
    while path:
        path = folder_of(path)
        yield path


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it."""
    return not folder or path == folder or path.startswith(f"{folder}/")


def join(folder: str, relative: str) -> str | None:
    """The normalised path, or None where it leaves the repo."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return None if path.startswith(("/", "../")) or path == ".." else "" if path == "." else path


def words_in(name: str) -> list[str]:
    """The lower-case words of a file or folder name."""
    return re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def squeezed(name: str) -> str:
    """A name's letters and digits, in lower case."""
    return re.sub(r"[^a-z\d]", "", name.lower())


def is_for_agents(path: str) -> bool:
    """Whether the page instructs coding assistants, and so says nothing to a user."""
    return posixpath.basename(path) in ("CLAUDE.md", "AGENT.md", "AGENTS.md", "GEMINI.md", "SKILL.md")
