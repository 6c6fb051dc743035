"""One Python process, on paper: an install, the code that is run in it, and what has been loaded so far."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal, Protocol

from packaging.version import Version

from valhalla.analyses.startup.calls import Calls
from valhalla.analyses.startup.clashes import Clashes
from valhalla.analyses.startup.definitions import Definitions
from valhalla.analyses.startup.expressions import Values
from valhalla.analyses.startup.failures import Failure
from valhalla.analyses.startup.flow import Flow
from valhalla.analyses.startup.imports import Imports
from valhalla.analyses.startup.library import Library
from valhalla.analyses.startup.lookup import Lookup
from valhalla.analyses.startup.modules import Modules
from valhalla.analyses.startup.names import Names
from valhalla.analyses.startup.shelf import Place, Shelf, Tree
from valhalla.analyses.startup.state import State
from valhalla.analyses.startup.values import Module, Value
from valhalla.knowledge import history, packages
from valhalla.records.facts.script import Script, Scripts
from valhalla.records.packages import Package

# Past this many statements of its own, a module's loops and calls are no longer followed.
_STEPS_PER_MODULE = 100_000


class Home(Protocol):
    """The code that is run: the repo, or a source archive that is being built."""

    tree: Tree
    is_whole: bool  # a file that the tree lacks is not there

    def find(self, importer: str, dotted: str, name: str) -> Value:
        """The `Place` of an import's top-level module; UNKNOWN if it may lie here; None if it does not."""

    def may_provide(self, module: str, is_own: bool) -> bool:
        """Whether a module may come from what was not read. `is_own`: the importer lies here."""

    def may_have_installed(self, distribution: str) -> bool:
        """Whether a distribution that is not on the shelf may be installed all the same."""

    def may_set(self, variable: str) -> bool:
        """Whether the environment may have a variable."""

    def patches(self, dotted: str) -> bool:
        """Whether the code supplies a name of another package itself."""


class World:
    """The parts ask each other through it, as statements, expressions and imports nest in any order."""

    def __init__(self, python: str, shelf: Shelf, home: Home, scripts: Scripts) -> None:
        self._version, self.python = python, Version(python).release[:2]
        self.shelf, self.home, self.scripts = shelf, home, scripts
        self.state = State()
        self.lacks = cache(self._lacks)
        self.modules, self.names, self.lookup = Modules(self), Names(self), Lookup(self)
        self.imports, self.definitions, self.calls = Imports(self), Definitions(self), Calls(self)
        self.values, self.flow = Values(self), Flow(self)
        self.library, self.clashes = Library(self), Clashes(self)
        self.has_failed = False

    def go_on_from(self, earlier: Iterable["World"]) -> None:
        """Take over the most modules that would load just the same here, to save a second load of torch."""
        offers = (
            (each, each.modules.unchanged_on(self.shelf)) for each in earlier if each.python == self.python
        )
        if best := max(offers, key=lambda offer: len(offer[1]), default=None):
            self.shelf.share_trees(best[0].shelf)
            self.modules.take_over(best[0].modules, best[1])

    @property
    def loaded(self) -> set[Package]:
        """The installed packages of which some module was followed."""
        modules = (each for place, each in self.modules.by_place.items() if place.tree is not self.home.tree)
        return {module.package for module in modules if module.package}

    @property
    def is_weary(self) -> bool:
        """Whether the module that is loading has used up its steps."""
        return self.state.steps > _STEPS_PER_MODULE

    def run(self, name: str, place: Place, script: Script, path: str = "") -> Sequence[Failure]:
        """Follow a script, and give the new failures. `path` is needed for a page or a notebook."""
        self.modules.run(
            Module(name, place, script, is_open=script.is_open, file=self.home.tree.files.get(path))
        )
        self.has_failed |= bool(self.state.failures)
        return self.state.take()

    def _known(self, dotted: str) -> tuple[history.History, Version] | None:
        top = dotted.partition(".")[0]
        if packages.is_standard_library(top):
            return history.history_of(history.PYTHON), Version(self._version)
        package = self.shelf.packages.get(history.libraries().get(top, ""))
        return (history.history_of(package.name), Version(package.version)) if package else None

    def _lacks(self, dotted: str) -> bool:
        """Whether the history tables know the installed release, or this Python, to lack a name."""
        if not (known := self._known(dotted)):
            return False
        table, version = known
        step, last = table.steps(dotted)[-1], table.releases.versions[-1]
        if version > last and not packages.is_standard_library(dotted.partition(".")[0]):
            # A package's source is read first, so a name that has come back does not get here.
            return bool(step.present) and table.releases.around(last).is_within(step.removed)
        releases = table.releases.around(version)
        return bool(releases and step.present) and releases.is_within(step.absent)

    def is_unborn(self, name: str) -> bool:
        """Whether the history tables know a name, or `name(keyword=)`, to come with a later release."""
        return self._is_in(name, "unborn")

    def is_removed(self, name: str) -> bool:
        """Whether they know it to have gone with an earlier one."""
        return self._is_in(name, "removed")

    def _is_in(self, name: str, period: Literal["unborn", "removed"]) -> bool:
        dotted, _, keyword = name.removesuffix("=)").partition("(")
        known = self._known(dotted)
        releases = known[0].releases.around(known[1]) if known else None
        return bool(
            known and releases and releases.is_within(getattr(known[0].presence(dotted, keyword), period))
        )

    def has(self, dotted: str) -> bool | None:
        """Whether the installed release, or this Python, has a name; None where no table says."""
        known = self._known(dotted)
        releases = known[0].releases.around(known[1]) if known else None
        if known and releases and releases.is_within(known[0].steps(dotted)[-1].present):
            return True
        return False if self.lacks(dotted) else None
