"""Follows the steps of one install under one Python, as their installers would."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from valhalla.knowledge import packages
from valhalla.knowledge.installers import BUNDLED_SETUPTOOLS, companions_of
from valhalla.program.files import folder_of, locate
from valhalla.program.installs.addresses import built_without_torch
from valhalla.program.installs.asks import Asks, Resolver
from valhalla.program.installs.attempt import Attempt, build_of, script_verb
from valhalla.program.installs.declarations import Declaration, Role
from valhalla.program.installs.install import Install
from valhalla.program.installs.installed import Installed
from valhalla.program.installs.prose import is_on_index
from valhalla.program.installs.pythons import admits, ranges_in
from valhalla.program.installs.steps import Step
from valhalla.program.installs.wheels import matching
from valhalla.records.facts.files import Format
from valhalla.records.facts.manifests import BUILD_GROUP
from valhalla.records.facts.runs import Run, Tool
from valhalla.records.packages import Package
from valhalla.records.places import WHOLE_REPO, Evidence, Location
from valhalla.records.text import say

_BY_HAND = Step(WHOLE_REPO, (), (), Run(), is_optional=True)


class Follower:
    """Use it once."""

    def __init__(self, install: Install, python: str, resolver: Resolver) -> None:
        self._install, self._resolver, self._state = install, resolver, Installed(python)
        self._demanded = {d.name: d.versions for d in install.told if d.is_bounded and d.is_firm}
        pinned = {name for name, asked in install.asked.items() if any(d.is_bounded for d in asked)}
        self._hopes = [f"{name}{versions}" for name, versions in self._demanded.items() if name not in pinned]
        self._is_in_uv_project = False

    def follow(self) -> Installed:
        """What the steps leave, with what the reader is told to add."""
        install, state = self._install, self._state
        self._start([step.run for step in install.steps])
        last = max((i for i, step in enumerate(install.steps) if not step.is_optional), default=-1)
        for position, step in enumerate(install.steps):
            if step.run.verb == "uninstall":
                state.remove(map(canonicalize_name, step.run.values("")))
            elif step.is_image or (step.is_optional and (position > last or step.is_assumed)):
                self._take_what_is_needed(step)
            else:
                self._take(step)
        by_steps = set(state.packages)
        self._add_missing(_BY_HAND, (d for d in install.told if d.name in install.wanted and is_on_index(d)))
        self._put_first(by_steps)
        state.needed_by = {n: tuple(filter(state.packages.get, by)) for n, by in state.needed_by.items()}
        state.suggested = install.suggested - state.packages.keys()
        return state

    def _start(self, runs: list[Run]) -> None:
        """What a new environment holds. Where no step makes one, it is a venv."""
        tool = next((run for run in runs if run.makes_environment), next(iter(runs), Run())).tool
        seeds = {"pip": ""}
        if any(run.tool is Tool.CONDA for run in runs) and tool is not Tool.UV_PIP:
            seeds |= dict.fromkeys(("setuptools", "wheel", "packaging"), "")
        elif tool in (Tool.UV, Tool.UV_PIP) and not any(run.has("seed") for run in runs):
            seeds = {}
        elif bundled := BUNDLED_SETUPTOOLS.get(self._state.python):
            seeds["setuptools"] = f"<={bundled}"
        for name, versions in seeds.items():
            if found := matching(self._resolver.index, name, SpecifierSet(versions), self._state.python):
                self._state.packages[name] = found[-1]

    def _take(self, step: Step) -> None:
        state = self._state
        if step.run.tool is Tool.UV and step.run.syncs and not self._is_in_uv_project:
            state.remove(state.packages)  # uv makes an environment for the project
        self._is_in_uv_project |= step.run.tool in (Tool.UV, Tool.UV_PIP)
        before, reader = dict(state.packages), Asks(step, self._resolver, state)
        is_published = self._is_published(step)
        state.projects |= set() if is_published else step.projects - {""}
        declared = [] if script_verb(step, before) == "install" else _declared(step, is_published)
        asks = reader.of(declared)
        self._note_unread(step, is_published)
        for by_conda in (True, False):
            if part := [ask for ask in asks if ask.is_conda is by_conda]:
                hopes = [*self._hopes, *(self._companions() if by_conda else ())]
                Attempt(step, reader, part, self._resolver, state, before).make(hopes)
        state.torchless_builds += (
            (step, d) for d in built_without_torch(step, declared, state.packages, state.python)
        )
        self._build_projects(step, before)

    def _is_published(self, step: Step) -> bool:
        index, private = self._resolver.index, self._resolver.private
        lost = [
            d for d in step.published if d.name in private or not index.releases(d.name, self._state.python)
        ]
        for own in lost:
            message = say("the index lacks `{name}`; the repo's own manifest stands in", name=own.name)
            self._state.assumptions.append(Evidence(message, own.site.location))
        return bool(step.published) and not lost

    def _build_projects(self, step: Step, before: dict[str, Package]) -> None:
        state = self._state
        built = [e for e in step.manifests if e.facts.project and e not in step.stand_ins]
        for folder in () if step.is_optional else dict.fromkeys(folder_of(e.path) for e in built):
            files = [e for e in built if folder_of(e.path) == folder]
            unfit = [r for e in files for r in ranges_in(e) if not admits(r.versions, state.python)]
            if unfit and step.run.tool is not Tool.SETUP_PY and not step.run.has("ignore-requires-python"):
                state.wrong_pythons.append((step, unfit[0]))
            names = [e.facts.project.text for e in files if e.facts.project]
            state.remove(names)
            beside = (r for e in step.manifests if folder_of(e.path) == folder for r in e.facts.requirements)
            if step.run.tool is not Tool.UV or any(r.group == BUILD_GROUP for r in beside):
                script = max(files, key=lambda e: e.file.format is Format.SETUP_PY)
                state.builds.append(build_of(step, script, names[0], None, before, state))

    def _note_unread(self, step: Step, is_published: bool = False) -> None:
        unread, lines = self._state.unread, set(step.command.lines if step.command else ())
        for include in step.unseen:
            message = say("{path} is installed, and is not among the files that were read", path=include.path)
            unread[include.path] = Evidence(message, step.location)
        for source in (source for source in step.sources if not (is_published and source in step.stand_ins)):
            if image := source.facts.base_image:
                message = say("the image `{name}` may hold packages", name=image.text)
                unread[image.text] = Evidence(message, locate(source.file, image.line))
            is_partial = source.role is Role.MANIFEST and (
                source.has_hidden_include or not source.is_complete
            )
            if is_partial or (source is step.sources[0] and lines.intersection(source.facts.unread_lines)):
                message = say("{path} asks for packages that cannot be read from it", path=source.path)
                line = next(iter(source.facts.unread_lines), None)
                unread[source.path] = Evidence(
                    message, locate(source.file, line) if line else Location(source.path, None)
                )

    def _take_what_is_needed(self, step: Step) -> None:
        """All of a manifest that the docs pass over; of an option or an image, what the code imports."""
        is_whole = step.is_assumed and not step.is_image
        needed = [d for d in _declared(step, False) if is_whole or d.name in self._install.wanted]
        if any(self._demanded.get(d.name, SpecifierSet()).is_disjoint(d.versions) for d in needed):
            self._state.passed_over |= {step.location} if step.is_assumed else set()
            return  # it is older than what the docs say
        if step.is_assumed or step.unseen:
            self._note_unread(step)
        self._add_missing(step.optional, needed)

    def _add_missing(self, step: Step, declarations: Iterable[Declaration]) -> None:
        """A reader picks releases that fit what they have, so little is replaced."""
        state, reader = self._state, Asks(step, self._resolver, self._state)
        there = {*state.packages, *state.unread, *self._install.projects}
        asks = reader.of(d for d in declarations if there.isdisjoint((d.name, *_other_builds(d.name))))
        if asks:
            held = [
                f"{name}=={package.version}"
                for name, package in state.packages.items()
                if state.asked_by.get(name)
            ]
            attempt = Attempt(step, reader, asks, self._resolver, state, dict(state.packages))
            unread = dict(state.unread)
            attempt.make([*self._companions(), *self._hopes], held)
            state.unread = state.unread if step.is_assumed else unread  # what did not fit is still suggested
        for ask in (ask for ask in asks if ask.name in state.packages and not step.is_assumed):
            message = say("`{name}` is taken to be installed, as this line suggests", name=ask.name)
            state.assumptions.append(Evidence(message, ask.declaration.site.location))

    def _companions(self) -> list[str]:
        torch = self._state.packages.get("torch")
        return [name + cap for name, cap in companions_of(torch.version).items()] if torch else []

    def _put_first(self, by_steps: Collection[str]) -> None:
        """What the prose has the reader install is there before anything is built."""
        state, told = self._state, {d.name for d in self._install.told}
        first = {name for name in state.packages if name in told or name not in by_steps}
        while more := {name for name, by in state.needed_by.items() if first.intersection(by)} - first:
            first |= more
        held = {name: package for name, package in state.packages.items() if name in first}
        state.builds = [replace(build, before=held | build.before) for build in state.builds]


def _declared(step: Step, is_published: bool) -> list[Declaration]:
    """A published release has needs of its own, and those of a pyproject.toml displace its setup.py's."""
    if not step.manifests and any(source.role is Role.LOCK for source in step.sources):
        return list(step.declarations)
    pyprojects = (e for e in step.manifests if e.file.format is Format.PYPROJECT)
    fixed = {folder_of(e.path) for e in pyprojects if any(not d.requirement.group for d in e.own)}
    skipped = {e for e in step.manifests if e.file.format is Format.SETUP_PY and folder_of(e.path) in fixed}
    skipped |= set(step.stand_ins if is_published else ())
    listed = [d for d in step.declarations if d.home.role is not Role.LOCK and d.home not in skipped]
    return [*listed, *(step.published if is_published else ())]


def _other_builds(name: str) -> list[str]:
    """Such as opencv-python-headless for opencv-python."""
    return [other for module in packages.import_names(name)[:1] for other in packages.providers(module)]
