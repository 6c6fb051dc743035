"""What is wrong with an environment, and the edits that are made to a recipe."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto

from packaging.specifiers import SpecifierSet

from valhalla.analyses.startup.builds import Built
from valhalla.analyses.startup.failures import Failure
from valhalla.records.limits import Limit
from valhalla.records.packages import Package, Unsolved
from valhalla.records.places import Location
from valhalla.records.text import Message


class Trouble(Enum):
    """`Problem.cause` is a `Failure` for the first two, an `Unsolved` for the third, and else a sentence."""

    FAILS = auto()
    BUILD_FAILS = auto()
    UNSOLVED = auto()
    NO_WHEEL = auto()
    WRONG_PYTHON = auto()
    NO_KERNELS = auto()
    REFUSES_CHECKPOINT = auto()
    MISMATCH = auto()  # of torch and what is compiled for it


@dataclass(frozen=True, eq=False)
class Problem:
    """One thing that a dry run finds."""

    trouble: Trouble
    cause: Failure | Unsolved | Message
    python: str
    places: tuple[Location, ...] = ()
    package: Package | None = None
    built: Built | None = None
    is_later: bool = False  # it is met in a call, after the entry has loaded

    @property
    def key(self) -> Hashable:
        """The same in every environment that has it."""
        name = self.cause.name if isinstance(self.cause, Failure) else ""
        return self.trouble, name, self.package and self.package.name

    @property
    def parties(self) -> list[Package]:
        """The releases that it is about."""
        failure = self.cause if isinstance(self.cause, Failure) and not self.built else None
        return list(filter(None, (failure.owner, failure.culprit) if failure else (self.package,)))


class Act(Enum):
    """What `Edit.value` holds is given with each."""

    LIMIT = auto()  # the versions that a package may have
    ADD = auto()  # the same
    FREE = auto()  # the versions that replace the repo's own
    DROP = auto()
    PYTHON = auto()  # the minor version
    IN_PLACE = auto()  # a requirement to be installed before the build, or nothing
    OLD_SETUPTOOLS = auto()  # the release that this build alone gets
    COMPILE = auto()  # the build from source is accepted
    OLD_PIP = auto()
    CUDA = auto()  # torch's build, such as cu126; nothing for the index's own
    DAY = auto()  # past which no upload is taken


@dataclass(frozen=True)
class Edit:
    """One change. For a build of the repo's own, `name` is the project's folder and a slash."""

    act: Act
    name: str = ""
    value: str = ""
    problem: Problem | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Plan:
    """The edits, in the order in which they were found."""

    edits: tuple[Edit, ...] = ()

    def but(self, *edits: Edit) -> "Plan":
        """With more edits."""
        return Plan(tuple(dict.fromkeys((*self.edits, *edits))))

    def last(self, act: Act, name: str = "") -> str | None:
        """The value that is in force."""
        return next((e.value for e in reversed(self.edits) if (e.act, e.name) == (act, name)), None)

    def names(self, *acts: Act) -> list[str]:
        """What such edits are about."""
        return list(dict.fromkeys(edit.name for edit in self.edits if edit.act in acts))

    def limit(self, name: str) -> SpecifierSet:
        """The versions that all limits on a package leave."""
        return SpecifierSet(",".join(e.value for e in self.edits if (e.act, e.name) == (Act.LIMIT, name)))


class SpentError(Exception):
    """The search has reached a limit."""

    def __init__(self, limit: Limit) -> None:
        super().__init__(f"{limit.variable}={limit.amount}")


class Budget:
    """The dry runs and the seconds that a search may take."""

    def __init__(self) -> None:
        self.runs, self._start = 0, time.monotonic()
        #: The part of both that may be used for now.
        self.share = 1.0

    def check(self) -> None:
        """Raise once the time is up."""
        if time.monotonic() > self._start + self.share * Limit.REPAIR_SECONDS.amount:
            raise SpentError(Limit.REPAIR_SECONDS)

    def take_run(self) -> None:
        """Count one dry run."""
        self.check()
        if self.runs >= self.share * Limit.REPAIR_RUNS.amount:
            raise SpentError(Limit.REPAIR_RUNS)
        self.runs += 1
