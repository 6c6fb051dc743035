"""What the readers of code and of commands hand on."""

from typing import NamedTuple

from valhalla.analyses.fetches.addresses import Address
from valhalla.records.places import Location
from valhalla.records.terms import Reach


class Load(NamedTuple):
    """A call or a command that takes a model."""

    loader: str
    library: str
    location: Location
    builds: bool = False  # it makes a model of the files
    runs_code: bool = False
    subfolder: str | None = None
    is_call: bool = False  # in the repo's code or an example, and no plain download


class Mention(NamedTuple):
    """One way in which one thing is fetched."""

    address: Address
    location: Location  # where its name is written
    reach: Reach
    by_main: bool
    load: Load | None = None
    folder: str = ""  # where it is put
    is_checked: bool = False  # against a digest
    step: Location | None = None  # the README's line, where it is a step by itself and no part of a recipe
    is_sole: bool = False  # the main recipe always calls the loader's function, with this and no other choice

    @property
    def is_set_up(self) -> bool:
        """Whether the README has the reader fetch it, which may or may not be for the main recipe."""
        return self.step is not None
