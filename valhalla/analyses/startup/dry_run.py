"""Follows the recipes through what their steps install."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from valhalla.analyses.startup.builds import Builder, Built
from valhalla.analyses.startup.compilers import needs_of
from valhalla.analyses.startup.failures import Kind
from valhalla.analyses.startup.session import Session
from valhalla.analyses.startup.stops import Stop
from valhalla.analyses.startup.world import World
from valhalla.program.installs.install import Install
from valhalla.program.installs.installed import Build, Installed
from valhalla.program.program import Program
from valhalla.program.recipes.recipe import Recipe, Standing
from valhalla.records.facts.script import Scripts
from valhalla.records.packages import IndexUnavailableError
from valhalla.records.places import Evidence
from valhalla.records.text import Message, listing, say

# One load of torch and transformers is about 2,500 modules. Once so many have been followed, no further
# install is opened: for a recipe beside the README, and for one of its own.
_MODULES_BEFORE_STOPPING = {Standing.SIDE: 3500, Standing.FRONT: 6000}


@dataclass(frozen=True)
class Attempt:
    """How one recipe was followed. The rules tell of what fails in it."""

    recipe: Recipe | None = None
    installed: Installed | None = None
    unknown: Message | None = None  # why it cannot tell
    modules: int = 0  # how many were followed
    packages_read: int = 0
    assumptions: tuple[Evidence, ...] = ()
    unread: tuple[Evidence, ...] = ()
    builds: tuple[Evidence, ...] = ()  # what needs a compiler, nvcc or system headers


class DryRun:
    """With `stopped`, the cause for which an earlier try broke off, it follows nothing."""

    def __init__(
        self, program: Program, scripts: Scripts | None = None, stopped: Message | None = None
    ) -> None:
        self.stopped, self._program = stopped, program
        #: What fails, in the order in which the recipes meet it.
        self.stops: list[Stop] = []
        #: The builds of each install that was followed.
        self.builds: dict[Install, list[Built]] = {}
        self.sessions: dict[Install, Session] = {}
        self._passed_over: set[Install] = set()
        if stopped or not program.recipes:
            self.main = Attempt(unknown=stopped or say("no page says what to run, and no file is a way in"))
            return
        recipe, index = program.recipes[0], program.installs.index
        installed = program.installs.of(recipe.install)
        self.main = Attempt(recipe, installed, installed.unknown, unread=tuple(installed.unread.values()))
        if index and scripts and program.watched_index and not installed.unknown:
            self._index, self._scripts, self._builder = index, scripts, Builder(program, index, scripts)
            others = [setup.install for setup in program.setups]
            with program.installs.resolving_meanwhile(others, program.watched_index.unwatched):
                self._follow_all()

    def _follow_all(self) -> None:
        unread: list[str] = []
        for recipe in self._program.recipes:
            if session := self._session(recipe):
                self.stops += (stops := session.start(recipe))
                if not recipe.is_main and unread and session is self._session(self._program.recipes[0]):
                    self._doubt_main(unread[0], stops)
                if recipe.is_main:
                    unread = session.unread_imports()
                    self._follow_builds(session)
                    self.main = self._judged(session, recipe)
                    self._follow_uses(is_main=True)
        self._follow_uses(is_main=False)
        for recipe in self._program.recipes:
            if recipe.snippets and (session := self.sessions.get(recipe.install)):
                self.stops += session.use_example(recipe)

    def _doubt_main(self, unread: str, stops: list[Stop]) -> None:
        """Code that was not read may import the very package that fails for another recipe."""
        broken = (s.failure.culprit for s in stops if s.failure.owner and s.way.is_on_load)
        if not self.main.unknown and (package := next(filter(None, broken), None)):
            cause = say(
                "it imports `{name}`, which was not read and may need {package}, which does not load",
                name=unread,
                package=str(package),
            )
            self.main = replace(self.main, unknown=cause)

    def _follow_uses(self, is_main: bool) -> None:
        for path in self._program.loaded:
            if session := self.sessions.get(self._program.places.install(path)):
                for stop in session.use(path, is_main):
                    self._add_call(stop)

    def _add_call(self, stop: Stop) -> None:
        """The load may have met the same call, though without the name that the repo knows it by."""
        for position, met in enumerate(self.stops if stop.failure.kind is Kind.NO_KEYWORD else ()):
            is_same = met.site.location == stop.site.location and met.failure.owner == stop.failure.owner
            if is_same and (met.failure.kind is Kind.RAISES or stop.failure.name.endswith(met.failure.name)):
                self.stops[position] = replace(stop, way=met.way, stops_main=met.stops_main)
                return
        self.stops.append(stop)

    def _session(self, recipe: Recipe) -> Session | None:
        install = recipe.install
        if install not in self.sessions and install not in self._passed_over:
            installed, sessions = self._program.installs.of(install), list(self.sessions.values())
            session = next((each for each in sessions if each.serves(installed)), None)
            if session is None and not installed.unknown:
                session = self._new_session(recipe, installed, [each.world for each in sessions])
            if session is None:
                self._passed_over.add(install)
            else:
                self.sessions[install] = session
        return self.sessions.get(install)

    def _new_session(self, recipe: Recipe, installed: Installed, earlier: list[World]) -> Session | None:
        followed = len({id(module) for world in earlier for module in world.modules.by_place.values()})
        if followed > _MODULES_BEFORE_STOPPING[recipe.standing]:
            return None
        session = Session(self._program, installed, self._index, self._scripts)
        session.world.go_on_from(earlier)
        return session

    def _follow_builds(self, main: Session) -> None:
        self._builder.worlds += [] if main.world.has_failed else [main.world]
        for setup in self._program.setups:
            installed = self._program.installs.of(setup.install)
            self.builds[setup.install] = (
                [] if installed.unknown else list(self._built(installed.builds, installed))
            )

    def _built(self, builds: list[Build], installed: Installed) -> Iterator[Built]:
        for build in builds:
            try:
                yield self._builder.built(build, installed)
            except IndexUnavailableError:  # its listing fails too, which makes the answer unknown
                continue

    def _doubted_build(self, installed: Installed) -> Message | None:
        for built in self._built(installed.likely_builds, installed):
            if built.failures and (asked := built.build.asked_by):
                return say(
                    "`{name}` comes from an address, which is not read; its published release needs "
                    "{release}, which does not build on Python {python}",
                    name=asked.name,
                    release=str(built.build.source),
                    python=installed.python,
                )
        return None

    def _judged(self, session: Session, recipe: Recipe) -> Attempt:
        modules = session.world.modules
        causes = session.world.shelf.unlisted | {
            name: e.cause for name, e in self._scripts.unavailable.items()
        }
        unread = [
            Evidence(say("`{name}` could not be read: {cause}", name=n, cause=c)) for n, c in causes.items()
        ]
        if files := [place.path or "" for place in modules.unread]:
            unread.append(Evidence(say("These files could not be read: {files}", files=listing(files))))
        unknown = next(iter(causes.values()), None) or session.doubt or self._doubted_build(session.installed)
        if session.assumptions and not modules.by_place and not unknown:
            unknown = say("no step installs what the example imports, so nothing could be followed")
        return replace(
            self.main,
            unknown=unknown,
            assumptions=tuple(session.assumptions),
            modules=len(modules.by_place),
            packages_read=len(session.world.loaded),
            unread=(*self.main.unread, *unread),
            builds=tuple(needs_of(self._program, self.builds.get(recipe.install, ()))),
        )
