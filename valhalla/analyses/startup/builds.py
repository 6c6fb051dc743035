"""Follows a build script on paper, in the environment that the installer gives it."""

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

import tomli
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from valhalla.analyses.startup.failures import Failure, Kind, Step
from valhalla.analyses.startup.homes import ArchiveHome, RepoHome
from valhalla.analyses.startup.operators import elements
from valhalla.analyses.startup.shelf import Place, Shelf
from valhalla.analyses.startup.state import lineage_of
from valhalla.analyses.startup.values import UNKNOWN, Table, Value, truth
from valhalla.analyses.startup.world import Home, World
from valhalla.knowledge.clashes import clashes
from valhalla.knowledge.installers import ISOLATES_ALL_FROM, may_compile
from valhalla.program.files import folder_of
from valhalla.program.installs.declarations import Environment
from valhalla.program.installs.installed import Build, Installed
from valhalla.program.program import Program
from valhalla.records.facts.manifests import BUILD_GROUP
from valhalla.records.facts.script import Scripts
from valhalla.records.packages import Package, PackageIndex, Request, Resolved

# What pip builds with where a project does not say.
_DEFAULT_TOOLS = ("setuptools>=40.8.0", "wheel")
# From setuptools' changelog: the releases that began to refuse old version spellings, and 2to3.
_STRICT_FROM, _NO_2TO3_FROM = Version("67"), Version("58")


class Tool(Enum):
    """What a build needs beyond Python."""

    COMPILER = auto()
    NVCC = auto()
    RUST = auto()
    HEADERS = auto()  # of system libraries, which it finds with pkg-config


_SOURCES = {Tool.NVCC: (".cu",), Tool.RUST: (".rs",), Tool.COMPILER: (".c", ".cc", ".cpp", ".pyx")}


@dataclass(frozen=True)
class Built:
    """How one build goes."""

    build: Build
    failures: Sequence[Failure] = ()
    tools: Sequence[Tool] = ()
    setuptools: Package | None = None

    @property
    def folder(self) -> str:
        """That of the repo's own project; "" for a source archive."""
        return "" if isinstance(self.build.source, Package) else folder_of(self.build.source.path)


class Builder:
    """Builds with the same tools share what was loaded of them."""

    def __init__(self, program: Program, index: PackageIndex, scripts: Scripts) -> None:
        self._program, self._index, self._scripts = program, index, scripts
        #: Those in which nothing failed, to go on from.
        self.worlds: list[World] = []
        self._done: dict[tuple[object, ...], Built] = {}

    def built(self, build: Build, installed: Installed) -> Built:
        """Whether the build script loads, and what it compiles."""
        source = build.source
        name = source if isinstance(source, Package) else folder_of(source.path)
        key = name, installed.python, build.is_isolated, build.extra_requires, tuple(build.before.values())
        if key not in self._done:
            self._done[key] = self._follow(build, installed)
        done = self._done[key]
        return Built(build, done.failures, done.tools, done.setuptools)

    def requirements(self, source: Package | Environment) -> list[str]:
        """What an isolated build would be given."""
        if isinstance(source, Package):
            declared = self._declared_by(source, self._index.paths(source))
        else:
            declared = self._declared_in(folder_of(source.path))
        return list(filter(_is_plain_requirement, declared or _DEFAULT_TOOLS))

    def _follow(self, build: Build, installed: Installed) -> Built:
        home: Home
        if isinstance(source := build.source, Package):
            folder, paths = "", self._index.paths(source)
            home, declared = ArchiveHome(source, paths), self._declared_by(source, paths)
        else:
            folder, home = folder_of(source.path), RepoHome(self._program, Installed(installed.python))
            declared = self._declared_in(folder)
        script_place = Place(home.tree, posixpath.join(folder, "setup"))
        inside = [path for path in home.tree.files if path.startswith(folder)]
        is_scripted = declared is None or any("setuptools" in tool for tool in declared)
        script = self._scripts.script(*script_place.file) if script_place.file and is_scripted else None
        packages = self._environment(build, declared, installed) if script else None
        if script is None or packages is None:
            compiles = script_place.file if is_scripted else may_compile(declared or (), folder, inside)
            return Built(build, tools=_tools(inside) if compiles else [])
        world = World(installed.python, Shelf(self._index, packages), home, self._scripts)
        setup = _Setup(world)
        world.go_on_from(self.worlds)
        failures = world.run("__main__", script_place, script) or list(
            self._clashes(script_place, packages, installed)
        )
        self.worlds = self.worlds if failures else [*self.worlds[:1], world]
        tools = _tools(inside) if setup.compiles else []
        if tools and isinstance(source, Package) and self._scripts.marks(source, "setup.py", ["pkg-config"]):
            tools.append(Tool.HEADERS)
        return Built(build, () if world.shelf.unlisted else failures, tools, packages.get("setuptools"))

    def _clashes(
        self, script: Place, tools: Mapping[str, Package], installed: Installed
    ) -> Iterator[Failure]:
        """The known failures of a source archive under its build's tools."""
        if not (script.file and (source := script.file.package)):
            return
        there = {**tools, source.name: source}
        for name, row in clashes().items():
            if not (row.is_build and row.on == source.name and row.holds(there)):
                continue
            if not (row.unless_set and RepoHome(self._program, installed).may_set(row.unless_set)):
                errors, tool = lineage_of(row.error.partition(":")[0]), there[list(row.beside)[-1]]
                yield Failure(Kind.KNOWN_CLASH, name, errors, (Step(script.file, 1),), tool, "", source)

    def _declared_by(self, source: Package, paths: Collection[str]) -> list[str] | None:
        """What pyproject.toml asks to build with; None where there is no such file."""
        if "pyproject.toml" not in paths:
            return None
        data = self._index.read(source, ["pyproject.toml"]).get("pyproject.toml", b"")
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return list(map(str, tomli.loads(data.decode())["build-system"]["requires"]))
        return list(_DEFAULT_TOOLS)

    def _declared_in(self, folder: str) -> list[str] | None:
        path = posixpath.join(folder, "pyproject.toml")
        manifest = self._program.environments.get(path)
        tools = [str(d) for d in manifest.own if d.requirement.group == BUILD_GROUP] if manifest else []
        return tools or (None if self._program.is_absent(path) else list(_DEFAULT_TOOLS))

    def _environment(
        self, build: Build, declared: list[str] | None, installed: Installed
    ) -> Mapping[str, Package] | None:
        pip, before = build.before.get("pip"), build.before
        is_old_pip = (
            pip and Version(pip.version) < ISOLATES_ALL_FROM and {"setuptools", "wheel"} <= before.keys()
        )
        is_in_place = not build.is_isolated or (declared is None and is_old_pip)
        added = (
            f"{name}=={installed.packages[name].version}" if name in installed.packages else name
            for name in build.extra_requires
        )
        wanted = _DEFAULT_TOOLS if is_in_place else (*(declared or _DEFAULT_TOOLS), *added)
        if not all(map(_is_plain_requirement, wanted)):
            return None
        resolved = self._index.resolve(Request(python=installed.python, requirements=tuple(wanted)))
        if not isinstance(resolved, Resolved):
            return None
        return resolved.packages | (build.before if is_in_place else {})


def _is_plain_requirement(text: str) -> bool:
    try:
        return not Requirement(text).url
    except InvalidRequirement:
        return False


def _tools(paths: Sequence[str]) -> list[Tool]:
    return [tool for tool, suffixes in _SOURCES.items() if any(path.endswith(suffixes) for path in paths)][:1]


class _Setup:
    """Stands for `setuptools.setup`, and refuses what it would."""

    def __init__(self, world: World) -> None:
        self._state, self._setuptools = world.state, world.shelf.packages.get("setuptools")
        self._forced = world.calls.forced
        #: Until the script is seen to pass no extensions, it may.
        self.compiles = True
        world.library.stand_in(("setuptools.setup", "distutils.core.setup"), self._call)

    def _call(self, arguments: Mapping[str, Value]) -> None:
        given = {name: self._forced(value) for name, value in arguments.items()}
        extensions = (
            given.get(name, UNKNOWN if "" in given else None) for name in ("ext_modules", "rust_extensions")
        )
        self.compiles = any(truth(each) is not False for each in extensions)
        version = Version(self._setuptools.version if self._setuptools else "0")
        if given.get("use_2to3") is True and version >= _NO_2TO3_FROM:
            self._state.fail(Kind.REJECTED, "use_2to3", "SystemExit", self._setuptools)
        extras = given.get("extras_require")
        lists = [given.get("install_requires"), *(extras.values.values() if type(extras) is Table else ())]
        for entry in (entry for each in lists for entry in elements(self._forced(each))[0]):
            is_bare = type(entry) is str and entry.strip() and not any(sign in entry for sign in "#\n@")
            if is_bare and version >= _STRICT_FROM and not _is_plain_requirement(entry):
                self._state.fail(Kind.REJECTED, entry, "SystemExit", self._setuptools)
                return
