"""Resolves a recipe under a plan."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from msgspec import structs
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from valhalla.analyses.repair.plan import Act, Budget, Plan
from valhalla.analyses.repair.wants import Want, from_elsewhere, wants_of
from valhalla.knowledge.installers import TORCH_FAMILY, marker_holds
from valhalla.knowledge.torch_builds import builds_for
from valhalla.program.files import folder_of
from valhalla.program.installs.declarations import Environment
from valhalla.program.installs.install import Install
from valhalla.program.installs.installed import Build, Installed
from valhalla.program.installs.outcomes import Installs
from valhalla.program.installs.steps import Step
from valhalla.program.installs.wheels import matching
from valhalla.records.facts.runs import Run
from valhalla.records.packages import Installer, Package, PackageIndex, Request, Resolved, Unsolved
from valhalla.records.places import WHOLE_REPO, Evidence

_OURS = Step(WHOLE_REPO, (), (), Run())


@dataclass(frozen=True)
class Candidate:
    """The environment that a plan gives."""

    plan: Plan
    base: Installed  # what the steps leave unedited, under the same Python
    wants: dict[str, Want]
    request: Request
    installed: Installed
    elsewhere: dict[str, Evidence]

    @property
    def key(self) -> Hashable:
        """The same for plans that a dry run cannot tell apart."""
        ways = (
            e for e in self.plan.edits if e.act in (Act.IN_PLACE, Act.OLD_SETUPTOOLS, Act.COMPILE, Act.CUDA)
        )
        return self.installed.python, frozenset(self.installed.packages.values()), frozenset(ways)

    def with_needs(self, names: Iterable[str]) -> set[str]:
        """Those packages, and all that they bring."""
        return _closure(names, self.installed.needed_by, is_upward=False)

    def with_users(self, names: Iterable[str]) -> set[str]:
        """Those packages, and all that bring one."""
        return _closure(names, self.installed.needed_by, is_upward=True)


def _closure(names: Iterable[str], needed_by: Mapping[str, tuple[str, ...]], is_upward: bool) -> set[str]:
    found, edges = set(names), [(name, user) for name, users in needed_by.items() for user in users]
    edges = edges if is_upward else [(user, name) for name, user in edges]
    while more := {end for start, end in edges if start in found} - found:
        found |= more
    return found


def name_of(source: Package | Environment) -> str:
    """What an edit calls a build."""
    return source.name if isinstance(source, Package) else f"{folder_of(source.path) or '.'}/"


class Environments:
    """Whatever a plan does not touch stays as the recipe's own steps leave it."""

    def __init__(self, installs: Installs, index: PackageIndex, install: Install, budget: Budget) -> None:
        self._installs, self._index, self._install, self._budget = installs, index, install, budget
        self.of, self.base = cache(self._of), cache(self._base)
        self._overruled = cache(self._find_overruled)

    def _base(self, python: str | None) -> Installed:
        installs = self._installs.under(self._index, python) if python else self._installs
        return installs.of(self._install)

    def wants(self, plan: Plan) -> dict[str, Want]:
        """What is asked for. The resolver settles the earlier ones first."""
        wants = wants_of(self.base(plan.last(Act.PYTHON)))
        for edit in plan.edits:
            if edit.act is Act.ADD:
                wants.setdefault(edit.name, Want(SpecifierSet(edit.value)))
            elif edit.act is Act.FREE:
                wants[edit.name] = replace(wants.get(edit.name, Want()), versions=SpecifierSet(edit.value))
            elif edit.act is Act.DROP:
                wants.pop(edit.name, None)
            elif edit.act is Act.IN_PLACE and edit.value:
                needed = Requirement(edit.value)
                wants.setdefault(canonicalize_name(needed.name), Want(needed.specifier))
        return wants

    def _of(self, plan: Plan) -> Candidate | Unsolved:
        self._budget.check()
        base, wants = self.base(plan.last(Act.PYTHON)), self.wants(plan)
        elsewhere = from_elsewhere(self._install, base, self._installs.private)
        request = self._request(plan, base, wants, elsewhere)
        answer = self._index.resolve(request)
        if isinstance(answer, Unsolved):
            return answer
        bare = tuple(want.line(name) for name, want in wants.items() if not want.takes_dependencies)
        alone = self._index.resolve(structs.replace(request, requirements=bare, takes_dependencies=False))
        if isinstance(alone, Unsolved):
            return alone
        seeds = {name: base.packages[name] for name in ("pip",) if name in base.packages}
        installed = Installed(
            base.python,
            seeds | alone.packages | answer.packages,
            answer.needed_by,
            base.asked_by,
            projects=base.projects,
            suggested=set(elsewhere),
            wrong_pythons=base.wrong_pythons,
        )
        candidate = Candidate(plan, base, wants, request, installed, elsewhere)
        installed.cuda_builds = _cuda_builds(plan, base, answer)
        installed.builds = list(self._builds(candidate))
        return candidate

    def _request(
        self, plan: Plan, base: Installed, wants: dict[str, Want], elsewhere: Iterable[str]
    ) -> Request:
        limited, freed = plan.names(Act.LIMIT), plan.names(Act.FREE)
        first = [name for name in ("torch", *limited) if name in wants]
        lines = [
            wants[name].line(name)
            for name in dict.fromkeys((*first, *wants))
            if wants[name].takes_dependencies
        ]
        # A new environment may come with setuptools, and code relies on that.
        lines += ["setuptools"] if "setuptools" in base.packages else []
        given = (d for step in self._install.steps for d in step.constraints if d.is_firm)
        constraints = [f"{name}{plan.limit(name)}" for name in limited]
        constraints += (
            f"{d.name}{d.versions}"
            for d in given
            if d.name not in freed and marker_holds(d.requirement.marker, base.python)
        )
        moved = {*limited, *freed}
        moved |= set() if moved.isdisjoint(TORCH_FAMILY) else set(TORCH_FAMILY)
        day = plan.last(Act.DAY)
        kept = () if day else sorted((n, p.version) for n, p in base.packages.items() if n not in moved)
        overrides = [line for request in base.requests for line in request.overrides]
        overrides += () if day or base.refusals else self._overruled(plan.last(Act.PYTHON))
        is_lenient = plan.last(Act.OLD_PIP) is not None
        return Request(
            python=base.python,
            requirements=tuple(lines),
            constraints=tuple(constraints),
            overrides=tuple(
                dict.fromkeys(o for o in overrides if canonicalize_name(Requirement(o).name) not in moved)
            ),
            preferred=tuple(kept),
            provided=tuple(sorted({*elsewhere, *self._installs.private, *base.projects} - wants.keys())),
            installer=Installer.OLD_PIP if is_lenient else Installer.PIP,
            takes_prereleases=any(request.takes_prereleases for request in base.requests),
            before=date.fromisoformat(day)
            if day
            else next((r.before for r in base.requests if r.before), None),
        )

    def _find_overruled(self, python: str | None) -> list[str]:
        """A later step may put in a release that an earlier one's package refuses; pip only warns of it."""
        base = self.base(python)
        users = base.packages.values() if base.requests[1:] else ()
        needs = (line for user in users for line in self._index.metadata(user).requires)
        refused = (_refused(line, base) for line in needs)
        return [f"{package.name}=={package.version}" for package in dict.fromkeys(refused) if package]

    def _builds(self, candidate: Candidate) -> Iterator[Build]:
        """A build in place comes after all that does not need it."""
        plan, packages = candidate.plan, candidate.installed.packages
        earlier = {name_of(build.source): build for build in candidate.base.builds}
        sources: list[Package | Environment] = [p for p in packages.values() if not p.archive.is_wheel]
        sources += (build.source for build in earlier.values() if not isinstance(build.source, Package))
        names = {name for name, build in earlier.items() if not build.is_isolated}
        names |= set(plan.names(Act.IN_PLACE))
        late = candidate.with_users(names & packages.keys())
        there = candidate.with_needs({*candidate.wants, "setuptools"} - late)
        for source in sources:
            name, is_published = name_of(source), isinstance(source, Package)
            before = {n: package for n, package in packages.items() if n in there or not is_published}
            if version := plan.last(Act.OLD_SETUPTOOLS, name):
                pin = SpecifierSet(f"=={version}")
                before |= {p.name: p for p in matching(self._index, "setuptools", pin, candidate.base.python)}
            if plan.edits and name not in names:
                before.pop("pip", None)  # an old one would build in place, but the commands are for uv too
            step = earlier[name].step if name in earlier else _OURS
            yield Build(step, source, candidate.base.asked_by.get(name), name not in names, before)


def _refused(line: str, installed: Installed) -> Package | None:
    try:
        need = Requirement(line)
    except ValueError:
        return None
    marker, package = str(need.marker or ""), installed.packages.get(canonicalize_name(need.name))
    applies = "extra" not in marker and marker_holds(marker, installed.python)
    return package if package and applies and not need.specifier.contains(package.version, True) else None


def cuda_of(build: str) -> str:
    """ "11.8" for cu118."""
    return f"{build[2:-1]}.{build[-1:]}"


def _cuda_builds(plan: Plan, base: Installed, resolved: Resolved) -> dict[str, str]:
    """The build that was picked, if this release has it and the index does not serve that very one."""
    chosen, torch = plan.last(Act.CUDA), resolved.packages.get("torch")
    build = base.cuda_builds.get("torch", "") if chosen is None else chosen
    if not (torch and build):
        return {}
    kinds = {row.kind for row in builds_for(cuda_of(build)) if row.has(torch.version)}
    is_apart = build == "cpu" or kinds == {"wheel"}
    return {name: build for name in TORCH_FAMILY if name in resolved.packages and is_apart}
