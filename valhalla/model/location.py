"""A place in a reviewed repo."""

from msgspec import Struct


class Location(Struct, frozen=True, omit_defaults=True):
    """A line of a file as stored. An absence has no line; a notebook also has a cell, from 1."""

    path: str
    line: int | None
    cell: int | None = None

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return place if self.cell is None else f"{place} (cell {self.cell})"
