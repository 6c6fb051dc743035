"""One run of an installer: its request, the ways past what it cannot have, and what it leaves."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from msgspec import structs
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from valhalla.knowledge import packages
from valhalla.knowledge.installers import FIRST_OF_NUMPY_2, TORCH_FAMILY, last_torch, marker_holds
from valhalla.program.installs.asks import Ask, Asks, Resolver
from valhalla.program.installs.declarations import Declaration, Environment
from valhalla.program.installs.installed import Build, Installed, Refusal
from valhalla.program.installs.steps import Step
from valhalla.program.installs.wheels import matching
from valhalla.records.facts.runs import Tool
from valhalla.records.packages import Installer, Obstacle, Package, Request, Resolved, Unsolved
from valhalla.records.places import Evidence
from valhalla.records.text import Message, listing, say

# Each round gets past one obstacle of a step, and costs a run of the resolver.
_MOST_ROUNDS = 8
_STRICT_PIP = Version("24.1")  # from then on it refuses metadata that is not standard
_WITHOUT_EASY_INSTALL = Version("80")
# No reader goes back this far to spare what is installed.
_STALE = timedelta(days=730)
_PINNED_BUILD = re.compile(r"([\w.-]+)[ (]*== ?(\d+(?:\.\d+)*)\+")


class Attempt:
    """`before` is what earlier steps had installed."""

    def __init__(
        self,
        step: Step,
        reader: Asks,
        asks: list[Ask],
        resolver: Resolver,
        state: Installed,
        before: dict[str, Package],
    ) -> None:
        self._step, self._reader, self._resolver, self._state = step, reader, resolver, state
        self._before, self._locked = before, reader.locked(asks)
        # A lock file shows that its tool found a solution.
        self._asks = [replace(ask, is_soft=True) for ask in asks] if self._locked else asks
        self._plain: dict[str, str] = {}  # by name, the pin that stands for a build such as `1.0+cuda11`

    def make(self, hopes: list[str], held: Sequence[str] = ()) -> None:
        """`hopes` are constraints that no step gives, so they cannot make one fail.

        `held` pin what is there, for a package that is only suggested.
        """
        build, caps = self._reader.torch_build(self._asks)
        if not (self._step.is_optional and "torch" in self._before):
            hopes = [*hopes, *(name + cap for name, cap in caps.items())]
        for _ in range(_MOST_ROUNDS):
            answer = self._resolver.resolve(request := self._request([*held, *hopes]))
            if held and not self._step.is_assumed:
                request, answer = self._with_room(request, answer, hopes)
            if isinstance(answer, Resolved):
                request, answer = self._with_numpy_1(*self._as_pip_would(request, answer))
                self._state.requests.append(request)
                self._keep(answer)
                self._note_torch(answer, build)
                return
            if hopes and not self._step.is_optional:
                hopes = []
            elif not self._takes_plain_build(answer):
                self._give_way(answer)
            if not self._asks:
                return
        message = say("no releases were found for {names}", names=listing(ask.name for ask in self._asks))
        self._state.unread |= dict.fromkeys(
            (a.name for a in self._asks), Evidence(message, self._step.location)
        )

    def _with_room(
        self, request: Request, first: Resolved | Unsolved, hopes: list[str]
    ) -> tuple[Request, Resolved | Unsolved]:
        """Where nothing recent fits, what is there moves, as far as the earlier steps allow."""
        state = self._state
        if isinstance(first, Resolved) and not any(self._is_stale(ask, first) for ask in self._asks):
            return request, first
        asked = (line for each in state.requests if each.takes_dependencies for line in each.requirements)
        earlier = (line for line in asked if canonicalize_name(Requirement(line).name) in state.packages)
        builds = [f"{name}=={state.packages[name].version}" for name in state.cuda_builds]
        joint = self._request([*builds, *hopes])
        joint = structs.replace(joint, requirements=tuple(dict.fromkeys((*joint.requirements, *earlier))))
        second = self._resolver.resolve(joint)
        if not isinstance(second, Resolved) or any(self._is_stale(ask, second) for ask in self._asks):
            return request, first
        return joint, second

    def _is_stale(self, ask: Ask, resolved: Resolved) -> bool:
        """Whether it gets a release from years before the newest that it admits."""
        taken = resolved.packages.get(ask.name)
        newest = matching(self._resolver.index, ask.name, ask.versions, self._state.python)[-1:]
        return any(
            each.released - taken.released > _STALE
            for each in newest
            if each.released and taken and taken.released
        )

    def _as_pip_would(self, request: Request, first: Resolved) -> tuple[Request, Resolved]:
        """To keep the newest numpy, uv's search goes back to a numba with no wheel. pip lowers numpy."""
        floors, python = {}, self._state.python
        for name, package in first.packages.items() if self._step.run.tool is Tool.PIP else ():
            is_free = name not in self._before and not any(a.versions for a in self._asks if a.name == name)
            if is_free and package.wheel_pythons and not package.archive.is_wheel:
                later = matching(self._resolver.index, name, SpecifierSet(f">{package.version}"), python)
                if newer := [each for each in later if each.archive.is_wheel]:
                    floors[name] = f"{name}>={newer[0].version}"
        raised = structs.replace(request, constraints=(*request.constraints, *floors.values()))
        second = self._resolver.resolve(raised) if floors else None
        if not isinstance(second, Resolved):
            return request, first
        users = {user for name in floors for user in first.needed_by.get(name, ())} & second.packages.keys()
        is_lowered = any(
            Version(second.packages[u].version) < Version(first.packages[u].version) for u in users
        )
        return (request, first) if is_lowered else (raised, second)

    def _with_numpy_1(self, request: Request, first: Resolved) -> tuple[Request, Resolved]:
        """To keep numpy 2, uv also goes back to a release from before any cap on it. pip takes the cap."""
        numpy = first.packages.get("numpy")
        if self._step.run.tool is not Tool.PIP or not numpy or Version(numpy.version).major < 2:
            return request, first
        fixed = {*self._before, *(ask.name for ask in self._asks if ask.declaration.is_exact)}
        users = (
            first.packages[name]
            for name in first.needed_by.get("numpy", ())
            if name not in fixed and name in first.packages
        )
        old = [p for p in users if p.wheel_pythons and p.released and p.released < FIRST_OF_NUMPY_2]
        capped = structs.replace(request, constraints=(*request.constraints, "numpy<2"))
        second = self._resolver.resolve(capped) if old else None
        if not isinstance(second, Resolved):
            return request, first
        rises = any(Version(second.packages.get(p.name, p).version) > Version(p.version) for p in old)
        return (capped, second) if rises else (request, first)

    def _request(self, hopes: list[str]) -> Request:
        step, run, state = self._step, self._step.run, self._state
        pip = state.packages.get("pip")
        is_pip = run.tool in (Tool.PIP, Tool.SETUP_PY, Tool.CONDA) and not self._asks[0].is_conda
        is_strict = is_pip and not (pip and Version(pip.version) < _STRICT_PIP)
        given = (
            d for d in step.constraints if d.is_firm and marker_holds(d.requirement.marker, state.python)
        )
        constraints = (*(f"{d.name}{d.versions}" for d in given), *step.settings.constraints, *hopes)
        elsewhere = {*self._resolver.private, *state.projects, *(state.unread.keys() - state.packages.keys())}
        elsewhere -= {ask.name for ask in self._asks}
        wants_early = run.has("pre") or "allow" in run.values("prerelease")
        request = Request(
            python=state.python,
            requirements=tuple(dict.fromkeys(map(str, self._asks))),
            constraints=tuple(self._public(constraints)),
            overrides=(*self._public(step.settings.overrides), *self._plain.values()),
            preferred=tuple(sorted(self._kept().items())),
            provided=tuple(sorted(name for name in elsewhere if name.replace("-", "").isalnum())),
            installer=Installer.PIP if is_strict else Installer.UV,
            takes_dependencies=not run.has("no-deps", "no-dependencies"),
            takes_prereleases=wants_early or any(each.facts.takes_prereleases for each in step.manifests),
        )
        with suppress(ValueError):
            day = next(iter(run.values("exclude-newer")), step.settings.exclude_newer)
            request = structs.replace(request, before=date.fromisoformat(day[:10]))
        return request

    def _kept(self) -> dict[str, str]:
        """The versions that stay if they can. pip's `-U` renews only what is named, and uv's all."""
        run, held = self._step.run, self._state.packages
        renewed = set(run.values("upgrade-package", "reinstall-package"))
        renewed |= {ask.name for ask in self._asks if ask.declaration.requirement.url}
        if run.has("force-reinstall", "ignore-installed") or "eager" in run.values("upgrade-strategy"):
            renewed |= held.keys()
        elif run.has("upgrade") or (run.verb == "update" and not self._step.manifests):
            renewed |= held.keys() if run.tool is Tool.UV_PIP else {ask.name for ask in self._asks}
        kept = {name: package.version for name, package in held.items() if name not in renewed}
        return kept | {name: next(iter(entry.versions)).version for name, entry in self._locked.items()}

    def _public(self, entries: Iterable[str]) -> Iterator[str]:
        """Without addresses, builds and private names."""
        for entry in entries:
            with suppress(InvalidRequirement):
                parsed = Requirement(entry)
                is_public = not parsed.url and canonicalize_name(parsed.name) not in self._resolver.private
                if is_public and marker_holds(str(parsed.marker or ""), self._state.python):
                    yield parsed.name + ",".join(str(each).partition("+")[0] for each in parsed.specifier)

    def _takes_plain_build(self, unsolved: Unsolved) -> bool:
        """A package may pin a build that only the step's own index has. The plain release stands in."""
        index, name = self._resolver.index, unsolved.package
        if not self._step.indexes or not name or name in self._plain:
            return False
        asks = (ask for ask in self._asks if ask.name in unsolved.asked and ask.name != name)
        users = (p for ask in asks for p in matching(index, ask.name, ask.versions, self._state.python)[-1:])
        for line in (line for user in users for line in index.metadata(user).requires):
            if (pin := _PINNED_BUILD.match(line)) and canonicalize_name(pin[1]) == name:
                self._plain[name] = f"{name}=={pin[2]}"
                return True
        return False

    def _give_way(self, unsolved: Unsolved) -> None:
        """A soft ask is loosened and then dropped. So is a firm one, once its refusal is noted."""
        involved = [ask for ask in self._asks if ask.name in unsolved.asked] or self._asks
        soft = [ask for ask in involved if ask.is_soft]
        if not soft:
            self._state.refusals.append(Refusal(self._step, unsolved, tuple(a.declaration for a in involved)))
        guilty = [ask for ask in soft if ask.versions] or soft or involved
        names = {ask.name for ask in guilty}
        is_deeper = unsolved.obstacle is not Obstacle.CONFLICT and unsolved.package not in names
        if is_deeper and unsolved.package not in self._state.unread:
            names = {unsolved.package}
        elif any(ask.versions for ask in guilty):
            self._asks = [ask.loosened if ask in guilty else ask for ask in self._asks]
            return
        for name in sorted(names):
            message = say("`{name}` cannot be had from the index beside the rest", name=name)
            self._state.unread[name] = Evidence(message, guilty[0].declaration.site.location)
        self._asks = [ask for ask in self._asks if ask.name not in names]

    def _keep(self, resolved: Resolved) -> None:
        state, direct = self._state, {ask.name: ask for ask in reversed(self._asks)}
        new = {name: each for name, each in resolved.packages.items() if state.packages.get(name) != each}
        state.remove(new)
        state.packages |= new
        for name, users in resolved.needed_by.items():
            state.needed_by[name] = tuple(dict.fromkeys((*state.needed_by.get(name, ()), *users)))
        leads = _leads(direct, resolved)
        state.asked_by = {
            name: leads[name].declaration for name in resolved.packages if name in leads
        } | state.asked_by
        for name, package in new.items():
            ask = leads.get(name, self._asks[0])
            if self._step.is_optional and name in direct and self._is_stale(ask, resolved):
                state.guessed.add(name)
            if self._stands_in(package, ask):
                state.stand_ins.add(name)
                if ask.declaration.requirement.url and name != ask.name and package.wheel_pythons:
                    build = build_of(self._step, package, name, ask.declaration, self._before, state)
                    state.likely_builds += [] if package.archive.is_wheel else [build]
            elif not package.archive.is_wheel:
                state.builds.append(build_of(self._step, package, name, ask.declaration, self._before, state))
                metadata = self._resolver.index.metadata(package)
                if not (metadata.is_complete or metadata.requires):
                    message = say("{release} computes its requirements", release=str(package))
                    state.unread[name] = Evidence(message, ask.declaration.site.location)
        for name in resolved.withheld:
            message = say("the package index refuses `{name}` (HTTP 403)", name=name)
            place = direct[name].declaration.site.location if name in direct else self._step.location
            state.unread[name] = Evidence(message, place)
        state.stand_ins |= {
            name for name, ask in direct.items() if ask.is_stand_in and name in resolved.packages
        }
        for name in sorted(self._plain.keys() & resolved.packages.keys()):
            state.stand_ins.add(name)
            self._assume(
                say(
                    "{release} of the index stands for the build that is asked for",
                    release=str(resolved.packages[name]),
                )
            )
        state.ahead |= {name for name, ask in direct.items() if ask.is_ahead}
        if by_conda := sorted(
            name for name, ask in direct.items() if ask.is_conda and not packages.is_tool(name)
        ):
            self._assume(say("conda's {names} are taken to be as on the index", names=listing(by_conda)))

    def _stands_in(self, package: Package, ask: Ask) -> bool:
        if not package.archive.is_wheel:
            is_unbuilt = self._step.is_optional or self._step.run.has("only-binary", "prefer-binary")
            return ask.is_conda or ask.is_stand_in or is_unbuilt
        # Conda adds bounds to its builds afterwards, so beside an old pin it picks older releases.
        is_dated = any(each.declaration.is_capped and not packages.is_tool(each.name) for each in self._asks)
        return ask.is_conda and is_dated and not (ask.name == package.name and ask.declaration.is_exact)

    def _note_torch(self, resolved: Resolved, build: str) -> None:
        step, torch = self._step, resolved.packages.get("torch")
        is_exact = any("+" in a.declaration.requirement.specifier for a in self._asks if a.name == "torch")
        if not (torch and build and (self._before.get("torch") != torch or step.run.renews or is_exact)):
            return
        family = resolved.packages.keys() & set(TORCH_FAMILY)
        if any("nightly" in index.address for index in step.indexes):
            self._state.stand_ins |= family
        if SpecifierSet(last_torch(build).get("torch", "")).contains(torch.version, prereleases=True):
            self._state.cuda_builds |= dict.fromkeys(sorted(family), build)
            self._assume(
                say("{release} of the index stands for its {build} build", release=str(torch), build=build)
            )

    def _assume(self, what: Message) -> None:
        self._state.assumptions.append(Evidence(what, self._step.location))


def script_verb(step: Step, before: Mapping[str, Package]) -> str:
    """What `python setup.py` is told, if setuptools has lost easy_install; else "".

    From then on `develop` runs `pip install -e . --use-pep517`, and `install` brings no dependencies.
    """
    tool, words = before.get("setuptools"), step.command.words if step.command else ()
    if step.run.tool is not Tool.SETUP_PY or not tool or Version(tool.version) < _WITHOUT_EASY_INSTALL:
        return ""
    return next((verb for verb in ("develop", "install") if verb in words), "")


def build_of(
    step: Step,
    source: Package | Environment,
    name: str,
    asked_by: Declaration | None,
    before: dict[str, Package],
    state: Installed,
) -> Build:
    """uv builds the packages that its settings exempt from isolation after it has installed the rest."""
    exempt = (*step.settings.unisolated, *step.run.values("no-build-isolation-package"))
    is_exempt = name in exempt
    is_by_script = step.run.tool is Tool.SETUP_PY and script_verb(step, before) != "develop"
    is_in_place = step.run.has("no-build-isolation", "no-use-pep517") or is_by_script
    held = {other: each for other, each in state.packages.items() if other != name} if is_exempt else before
    is_isolated = not (is_in_place or is_exempt or "*" in exempt)
    return Build(step, source, asked_by, is_isolated, held, step.settings.build_extras.get(name, ()))


def _leads(direct: Mapping[str, Ask], resolved: Resolved) -> dict[str, Ask]:
    """For each package, the nearest ask that leads to it."""
    found = dict(direct)
    while more := {
        name: found[user]
        for name, users in resolved.needed_by.items()
        for user in reversed(users)
        if name not in found and user in found
    }:
        found |= more
    return found
