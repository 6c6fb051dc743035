"""What an install leaves behind, by the real packages."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from valhalla.program.installs.declarations import Declaration, Environment
from valhalla.program.installs.install import PythonRange
from valhalla.program.installs.steps import Step
from valhalla.records.packages import Package, Request, Unsolved
from valhalla.records.places import Evidence, Location
from valhalla.records.text import Message


@dataclass(frozen=True)
class Refusal:
    """A step that has no solution."""

    step: Step
    unsolved: Unsolved
    declarations: tuple[Declaration, ...]  # those that lead to it
    suits_older_python: bool = False  # which may be the one meant, where no step picks any


@dataclass(frozen=True)
class Build:
    """A source archive, or a project of the repo, that a step builds."""

    step: Step
    source: Package | Environment
    asked_by: Declaration | None  # the declaration that leads to it
    is_isolated: bool
    before: dict[str, Package]  # what earlier steps had installed
    extra_requires: tuple[str, ...] = ()  # what the project's settings add to an isolated build


@dataclass
class Installed:
    """After a step that fails, the rest go on without what it cannot have, so that later failures show."""

    python: str
    packages: dict[str, Package] = field(default_factory=dict)
    needed_by: dict[str, tuple[str, ...]] = field(default_factory=dict)
    asked_by: dict[str, Declaration] = field(default_factory=dict)  # the declaration that leads to each
    cuda_builds: dict[str, str] = field(default_factory=dict)  # "cu118" or "cpu", where a step picks one
    requests: list[Request] = field(default_factory=list)  # those that were met, in order
    refusals: list[Refusal] = field(default_factory=list)
    builds: list[Build] = field(default_factory=list)
    #: Those that a release brings which stands in for an address. The real project may need others.
    likely_builds: list[Build] = field(default_factory=list)
    #: Projects from an address that need torch for their build, and are built in isolation.
    torchless_builds: list[tuple[Step, Declaration]] = field(default_factory=list)
    assumptions: list[Evidence] = field(default_factory=list)
    #: Installed with unknown contents and needs, as from an address. They may provide any module.
    unread: dict[str, Evidence] = field(default_factory=dict)
    needs_known: set[str] = field(default_factory=set)  # those of them whose needs the tables give
    #: Their files are those of another release or channel, so a name that they lack proves nothing.
    stand_ins: set[str] = field(default_factory=set)
    ahead: set[str] = field(default_factory=set)  # those of them that stand for their makers' main branch
    #: Suggested packages of which only a release from years ago fits. A reader would take another.
    guessed: set[str] = field(default_factory=set)
    wrong_pythons: list[tuple[Step, PythonRange]] = field(default_factory=list)  # of projects that are built
    is_python_assumed: bool = False
    projects: set[str] = field(default_factory=set)  # those of the repo that are installed from it
    #: The docs suggest them, and they were left out since the entry is not seen to import them.
    suggested: set[str] = field(default_factory=set)
    #: The assumed steps that were not taken, as they are older than what the docs say.
    passed_over: set[Location] = field(default_factory=set)
    unknown: Message | None = None  # why the packages cannot be told

    def remove(self, names: Iterable[str]) -> None:
        """Uninstall, as pip does, with no regard for what needs them."""
        for name in list(names):
            for held in (self.packages, self.needed_by, self.asked_by, self.cuda_builds):
                held.pop(name, None)
            self.stand_ins.discard(name)
            self.ahead.discard(name)
            self.guessed.discard(name)
