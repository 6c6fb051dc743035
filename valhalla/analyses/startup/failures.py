"""What can stop a load."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from valhalla.analyses.startup.shelf import File
from valhalla.knowledge import packages
from valhalla.records.packages import Package


class Kind(Enum):
    """`Failure.name` and `Failure.detail` are given with each."""

    NO_MODULE = auto()  # no package has the top-level module
    NO_NAME = auto()  # a dotted name that its package, or the standard library, lacks
    NO_KEYWORD = auto()  # `callee(keyword=)`
    UNBOUND = auto()  # a name that only a branch not taken binds. The owner is the package that has it
    RAISES = auto()  # the exception's class; its message
    MUTABLE_DEFAULT = auto()  # `Class.field`; the default's type
    OLD_BINARY = auto()  # a module that was compiled for numpy 1
    UNMATCHED_BINARY = auto()  # a package that was compiled against another torch; the range that it wants
    NEWER_PYTHON = auto()  # a construct; the Python that it needs
    REJECTED = auto()  # what a build script passes to `setup`, and setuptools refuses
    NO_FILE = auto()  # a file that is opened
    KNOWN_CLASH = auto()  # the key of a row in knowledge/clashes.toml
    NOT_TAKEN = auto()  # `Class.method(keyword=)`, an override that its base class calls so
    TOO_EARLY = auto()  # `Class.attribute`, which an override reads before the constructor has set it
    NO_KEY = auto()  # of a model's config


class Step(NamedTuple):
    """A line that is being run."""

    file: File
    line: int
    is_call: bool = False  # it lies in a function, which the step before has called


class Change(NamedTuple):
    """What differs in a release of the library under which its heir works.

    With no `caller`, one of the files has the attribute, and it takes the keyword. With one, that method does
    not call it, or not with the keyword.
    """

    paths: tuple[str, ...]
    name: str
    keyword: str = ""
    caller: str = ""
    is_unpacked: bool = False  # the heir takes its result for a tuple


@dataclass(frozen=True, eq=False)
class Failure:
    """An exception that certainly is raised."""

    kind: Kind
    name: str
    errors: tuple[str, ...]  # the exception's class, then its bases
    steps: tuple[Step, ...]  # from the entry to the failing line
    owner: Package | None = None  # what lacks the name, or refuses
    detail: str = ""
    defined_in: Package | None = None  # of a refused class, a binary or a call that clashes
    change: Change | None = None  # between a class and its base in a package

    @property
    def user(self) -> Package | None:
        """The last package on the way other than the owner; None where the repo's own line is at fault."""
        on_the_way = (step.file.package for step in reversed(self.steps))
        return next((package for package in on_the_way if package is None or package != self.owner), None)

    @property
    def culprit(self) -> Package | None:
        """The package that fails; None for the repo."""
        if self.kind is Kind.RAISES:
            return self.owner
        return self.defined_in if self.kind is Kind.MUTABLE_DEFAULT else self.defined_in or self.user

    @property
    def is_lack(self) -> bool:
        """Whether a module that is there lacks a name, or a function a keyword."""
        return self.kind in (Kind.NO_NAME, Kind.NO_KEYWORD)

    @property
    def is_own(self) -> bool:
        """Whether it is a module of the repo that lacks it."""
        return (
            self.is_lack and not self.owner and not packages.is_standard_library(self.name.partition(".")[0])
        )


class Raised(Exception):
    """Unwinds to whatever catches a failure."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class TooLong(Exception):
    """Unwinds a call that has used up its steps."""
