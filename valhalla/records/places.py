"""Places in the source, and statements that cite them."""

from msgspec import Struct

from valhalla.records.text import Message


class Location(Struct, frozen=True, omit_defaults=True, gc=False):
    """A line of a file as stored. An absence has no line; a notebook also has a cell, from 1."""

    path: str
    line: int | None
    cell: int | None = None

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return place if self.cell is None else f"{place} (cell {self.cell})"


WHOLE_REPO = Location(".", None)


class Evidence(Struct, frozen=True):
    """A statement and the place that shows it."""

    message: Message
    location: Location = WHOLE_REPO
