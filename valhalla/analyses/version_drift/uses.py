"""The repo's uses of other libraries, set against those libraries' histories."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate

from msgspec.structs import replace

from valhalla.analyses.version_drift.dependency import Dependency, Exposure
from valhalla.analyses.version_drift.loss import Loss
from valhalla.knowledge import history, packages
from valhalla.knowledge.history import PYTHON, Presence, history_of
from valhalla.program.budget import shared_view
from valhalla.program.conditions.lines import Conditions
from valhalla.program.files import CodeFile, Site
from valhalla.program.imports.resolver import Origin, Resolver
from valhalla.program.installs.declarations import Environments
from valhalla.program.installs.install import Install
from valhalla.program.installs.outcomes import Installs
from valhalla.program.reach.places import Places
from valhalla.records.facts.files import Format
from valhalla.records.facts.python import Guard
from valhalla.records.facts.usage import UsageFacts, Use


@dataclass(eq=False)
class Need:
    """One name of a library, with every place under one install that cannot do without it."""

    library: str
    presence: Presence
    dependency: Dependency
    users: list[tuple[CodeFile, Use]] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The dotted name; a keyword is written `name(keyword=)`."""
        return self.presence.name

    @cached_property
    def exposure(self) -> Exposure:
        """How the install stands to the releases that have dropped the name."""
        return self.dependency.exposure(self.presence.removed)

    @cached_property
    def loss(self) -> Loss:
        """The removal nearest to the installed release, or else to the newest that the repo admits."""
        is_installed = self.exposure is Exposure.INSTALLED
        releases = self.dependency.installed if is_installed else self.dependency.admitted
        return Loss.near(self.library, self.presence, releases.last)

    @property
    def sites(self) -> list[Site]:
        """Every place."""
        return [file.at(line, use.symbol) for file, use in self.users for line in use.lines]


def usage_in(file: CodeFile) -> UsageFacts:
    """A file's usage facts."""
    return file.scanned.facts.usage or UsageFacts()


def _imported_by(file: CodeFile) -> set[str]:
    """Each imported name, and each module on the way to it."""
    names = (item.dotted.split(".") for item in file.python.imports)
    return {start for parts in names for start in accumulate(parts, "{}.{}".format)}


class Drift:
    """Which names the code needs, and in which releases they exist."""

    def __init__(
        self,
        code: Mapping[str, CodeFile],
        environments: Environments,
        resolver: Resolver,
        places: Places,
        conditions: Conditions,
        installs: Installs,
    ) -> None:
        self._code, self._environments, self._resolver = code, environments, resolver
        self._places, self._conditions = places, conditions
        self._dependency = cache(partial(Dependency, installs=installs))
        self._steps, self._imported = cache(self._find_steps), lru_cache(maxsize=1)(_imported_by)

    def dependency(self, path: str, library: str) -> Dependency:
        """A library as a user of the file has it."""
        return self.within(self._places.install(path), library)

    def within(self, install: Install, library: str) -> Dependency:
        """A library in one install."""
        return self._dependency(library, install)

    @shared_view
    def uses(self) -> dict[str, list[tuple[CodeFile, Use]]]:
        """The unguarded uses of each library that has a table, and of the standard library."""
        found = defaultdict(list)
        for file in self._code.values():
            libraries: dict[str, str | None] = {}
            for use in usage_in(file).uses:
                top = use.name.partition(".")[0]
                if top not in libraries:
                    libraries[top] = self._library_of(file, top)
                if (library := libraries[top]) and (lines := self._unguarded(file, use)):
                    found[library].append((file, use if lines == use.lines else replace(use, lines=lines)))
        return dict(sorted(found.items()))

    def _unguarded(self, file: CodeFile, use: Use) -> tuple[int, ...]:
        if use.guard.runs_on_load and self._places.is_optional(file.path):
            return ()  # the file's importers catch the failure
        checks = self._conditions.checks_software
        return tuple([line for line in use.lines if not checks(file.path, line, use.symbol)])

    def _library_of(self, file: CodeFile, top: str) -> str | None:
        library = PYTHON if packages.is_standard_library(top) else history.libraries().get(top)
        if library is None or library in self._environments.projects:
            return None
        if library == "setuptools" and file.scanned.format is Format.SETUP_PY:
            return None  # it runs in the build's own environment, which `manifest-broken` judges
        declared = self._places.install(file.path).declared
        if library not in declared and any(name in declared for name in packages.providers(top)):
            return None  # a fork, with a history of its own
        imports = [item for item in file.python.imports if item.module.partition(".")[0] == top]
        origins = {self._resolver.resolve(file.path, item.module, item.name).origin for item in imports}
        return library if origins <= {Origin.EXTERNAL, Origin.STANDARD} else None

    @shared_view
    def needs(self) -> list[Need]:
        """The needed names that some release has and some release lacks."""
        found: dict[tuple[Dependency, str], Need] = {}
        for library, uses in self.uses.items():
            for file, use in uses:
                for step in self._steps(library, use.name, use.keywords, use.is_import, use.is_inferred):
                    if use.is_import or step.name not in self._imported(file):  # else the import answers
                        key = self.dependency(file.path, library), step.name
                        if key not in found:
                            found[key] = Need(library, step, key[0])
                        found[key].users.append((file, use))
        return list(found.values())

    def _find_steps(
        self, library: str, name: str, keywords: tuple[str, ...] | None, is_import: bool, is_inferred: bool
    ) -> list[Presence]:
        """The parts of a use that can be missing, up to the first that the repo provides for."""
        table, found = history_of(library), []
        options = [table.steps(name, keyword)[-1] for keyword in keywords or () if keyword != "**"]
        for step in [*table.steps(name), *options]:
            last = step.name.rpartition(".")[2]
            is_overridden = is_inferred and step.name == name and last in self._methods
            if step.name in self._patched or (last in self._tested and not is_import) or is_overridden:
                break
            found += [step] if step.present and step.absent else []
        return found

    @cached_property
    def _patched(self) -> set[str]:
        """Names that the repo supplies itself."""
        return {name for file in self._code.values() for name in usage_in(file).patched}

    @cached_property
    def _tested(self) -> set[str]:
        return {name for file in self._code.values() for name in usage_in(file).tested}

    @cached_property
    def _methods(self) -> set[str]:
        return {function.name for file in self._code.values() for function in file.python.functions}

    def is_gated(self, library: str, use: Use) -> bool:
        """Whether the use may lie behind a version test in a caller, which is not followed."""
        tops = ("sys",) if library == PYTHON else history.catalogue().libraries[library].modules
        return use.guard != Guard.NONE and not self._versions_read.isdisjoint(tops)

    @cached_property
    def _versions_read(self) -> set[str]:
        return {name for file in self._code.values() for name in usage_in(file).versions_read}

    def is_backported(self, file: CodeFile, name: str) -> bool:
        """Whether a package that the file can count on supplies this module of the standard library."""
        top, declared = name.partition(".")[0], self._places.install(file.path).declared
        if top == "distutils":  # setuptools has a copy, and torch brings setuptools from Python 3.12 on
            return file.scanned.format is Format.SETUP_PY or not {"setuptools", "torch"}.isdisjoint(declared)
        if top == "dataclasses" and "torch" in declared and "(" not in name:
            return True  # torch brings the backport on Python 3.6
        return any(package in declared for package in (top, f"standard-{top}", f"{top}-lts", f"legacy-{top}"))
