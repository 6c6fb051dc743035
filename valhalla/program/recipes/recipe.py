"""One route that an adopter may take."""

from dataclasses import dataclass
from enum import IntEnum

from valhalla.program.installs.install import Install
from valhalla.records.facts.pages import Snippet
from valhalla.records.places import Location
from valhalla.records.terms import Reach


class Standing(IntEnum):
    """How likely a newcomer is to take a route."""

    FRONT = 0  # the README gives it, or a page on getting started that it links to
    SIDE = 1  # another page, a notebook or a shell script gives it, or the README only names the file


@dataclass(frozen=True, eq=False)
class Recipe:
    """Some install steps, and then an entry."""

    entry: str  # the Python file that is run; for a snippet, the page that holds it
    route: tuple[Location, ...]  # the line of the docs, then those of the shell scripts that it starts
    install: Install
    standing: Standing
    folder: str = ""  # where it is run from
    function: str | None = None  # what a console command calls
    arguments: tuple[str, ...] = ()
    snippets: tuple[Snippet, ...] = ()
    is_import: bool = False  # the entry is a library, whose exports the adopter calls
    is_script: bool = False  # it is run by its path, so no package around it loads
    is_main: bool = False  # the first that a newcomer would try
    is_assumed: bool = False  # no page gives it
    is_for_later: bool = False  # it trains, measures or converts the model, or is a part of installing

    @property
    def location(self) -> Location:
        """Where the route is given."""
        return self.route[0]

    @property
    def reach(self) -> Reach:
        """How surely an adopter gets to its entry."""
        return Reach.ALWAYS if self.standing is Standing.FRONT else Reach.CONDITIONAL

    @property
    def is_package(self) -> bool:
        """Whether its entry is the import of a whole package."""
        return self.is_import and self.entry.lower().endswith("__init__.py")
