"""Words what the search for a repair has found."""

from collections.abc import Iterator, Sequence
from functools import reduce

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from valhalla.analyses.repair.environments import Candidate, cuda_of, name_of
from valhalla.analyses.repair.order import is_plain_folder
from valhalla.analyses.repair.plan import Act, Edit, Problem
from valhalla.analyses.repair.search import Found, Stuck
from valhalla.analyses.repair.system import System
from valhalla.analyses.repair.wants import unread_in, wants_of
from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.builds import Tool
from valhalla.analyses.startup.failures import Failure
from valhalla.knowledge import packages
from valhalla.knowledge.system_libraries import system_libraries
from valhalla.probes.build_words import isolated_from
from valhalla.probes.dependencies.manifest_broken import file_faults
from valhalla.probes.refused_lines import is_closed, refused_lines
from valhalla.probes.stop_words import cause
from valhalla.program.setups import Setup
from valhalla.records.packages import Package, Unsolved
from valhalla.records.places import WHOLE_REPO, Evidence
from valhalla.records.repair import Change, Obstacle
from valhalla.records.terms import Consequence, Reach
from valhalla.records.text import Message, listing, say

_MOST_REASONS = 3
_OF_VERSION, _OF_BUILD = (Act.LIMIT, Act.ADD, Act.FREE), (Act.IN_PLACE, Act.OLD_SETUPTOOLS)


def changes_of(repo: Repo, candidate: Candidate, system: System) -> Iterator[Change]:
    """One for each package, however many edits it took."""
    recipe = repo.recipes[0]
    faults = list(refused_lines(repo, Setup(recipe.install, recipe, Reach.ALWAYS)))
    read = (each for step in recipe.install.steps if not step.is_optional for each in step.manifests)
    faults += (fault for manifest in dict.fromkeys(read) for fault in file_faults(repo, manifest))
    for fault in (fault for fault in faults if fault.consequence in (None, Consequence.CANNOT_INSTALL)):
        reason = Evidence(fault.observation, fault.site.location)
        yield Change(fault.subject, say("Use the commands below in place of this line."), (reason,))
    for _, asked in candidate.base.torchless_builds:
        how = say("Build `{name}` without isolation, after what it needs.", name=asked.name)
        yield Change(asked.name, how, (Evidence(isolated_from(asked.name, "torch"), asked.site.location),))
    groups: dict[tuple[Act, str], list[Edit]] = {}
    for edit in candidate.plan.edits:
        act = next((acts[0] for acts in (_OF_VERSION, _OF_BUILD) if edit.act in acts), edit.act)
        groups.setdefault((act, edit.name), []).append(edit)
    for (act, name), edits in groups.items():
        reasons = {(each := _reason(e.problem)).message.text: each for e in edits if e.problem}
        if action := _action(act, edits[-1], candidate):
            subject = name or {Act.PYTHON: "python", Act.OLD_PIP: "pip", Act.CUDA: "torch"}.get(act, "")
            yield Change(subject, action, tuple(reasons.values())[-_MOST_REASONS:])
    for package, start in system.undeclared.items():
        message = say("The code needs the program `{program}`, which no step brings.", program=start.program)
        yield Change(
            start.program,
            say("Install `{name}` on the system.", name=package),
            (Evidence(message, start.site.location),),
        )
    for folder, site in system.unfetched.items():
        message = say(
            "The code imports from `{folder}`, which the documented clone leaves empty.", folder=folder
        )
        yield Change(folder, say("Fetch the submodules."), (Evidence(message, site.location),))


def _action(act: Act, edit: Edit, candidate: Candidate) -> Message | None:
    name, plan, installed = edit.name, candidate.plan, candidate.installed
    package = installed.packages.get(name)
    built = package.name if package else name
    match act:
        case Act.LIMIT if package:
            return _of_version(package, candidate)
        case Act.IN_PLACE if name in map(name_of, (build.source for build in installed.builds)):
            if version := plan.last(Act.OLD_SETUPTOOLS, name):
                return say(
                    "Build `{name}` without isolation, under setuptools {version}.",
                    name=built,
                    version=version,
                )
            return say("Build `{name}` without isolation, after what it needs.", name=built)
        case Act.COMPILE if package and not package.archive.is_wheel:
            if library := system_libraries().get(name):
                return say(
                    "Install `{debian}` on the system, and compile `{name}`.",
                    debian=library.debian,
                    name=name,
                )
            return say(
                "Compile `{name}` from source, which may fail in ways that reading does not show.", name=built
            )
        case Act.DROP:
            return say("Leave out `{name}`.", name=name)
        case Act.PYTHON:
            return say("Use Python {python}.", python=edit.value)
        case Act.OLD_PIP:
            return say("Install with uv, or with a pip before 24.1.")
        case Act.CUDA if edit.value:
            return say("Take torch as built for CUDA {cuda}.", cuda=cuda_of(edit.value))
        case Act.CUDA if candidate.base.cuda_builds:
            return say("Take the package index's own build of torch.")
        case Act.DAY:
            return say("Take the packages as they were on {day}, the day of the last commit.", day=edit.value)
    return None


def _of_version(package: Package, candidate: Candidate) -> Message:
    name, plan, own = package.name, candidate.plan, wants_of(candidate.base).get(package.name)
    if own and plan.last(Act.FREE, name) is not None:
        return say("Replace `{pin}` with {release}.", pin=f"{name}{own.versions}", release=str(package))
    line, before = f"{name}{_tightest(plan.limit(name))}", candidate.base.packages.get(name)
    if before:
        words = {"line": line, "version": package.version, "before": before.version}
        return say("Ask for `{line}`, which gives {version} in place of {before}.", **words)
    if packages.is_known(name) or name not in plan.names(Act.ADD):
        return say("Add `{line}`, which gives {version}.", line=line, version=package.version)
    return say(
        "Add `{line}`, which has that module on the index. Check that it is the project that is meant.",
        line=line,
    )


def _tightest(versions: SpecifierSet) -> str:
    floors, caps = ([each for each in versions if each.operator[0] == sign] for sign in "><")
    kept = [each for each in versions if each not in floors + caps]
    kept += sorted(floors, key=lambda each: Version(each.version))[-1:]
    return ",".join(map(str, [*kept, *sorted(caps, key=lambda each: Version(each.version))[:1]]))


def _reason(problem: Problem) -> Evidence:
    found = problem.cause
    if isinstance(found, Unsolved):
        message = say("The install has no solution: {chain}.", chain=_chain(found))
    elif isinstance(found, Failure) and found.is_own:
        message = say("The repo itself has no `{name}`.", name=found.name)
    elif isinstance(found, Failure):
        message = cause(found, problem.python)
        if problem.built:
            name = str(problem.package or name_of(problem.built.build.source))
            message = say("The build of {name} fails: {cause}", name=name, cause=message)
    else:
        message = found
    return Evidence(message, next(iter(problem.places), WHOLE_REPO))


def _chain(unsolved: Unsolved) -> Message:
    return reduce(lambda told, clause: say("{told}; {clause}", told=told, clause=clause), unsolved.chain)


def obstacles_of(stuck: Sequence[Stuck]) -> Iterator[Obstacle]:
    """Each with the need that it clashes with."""
    for each in stuck:
        message, remedy, against = _reason(each.problem).message, each.remedy, each.against
        if remedy and against:
            needed = f"python=={remedy.value}" if remedy.act is Act.PYTHON else remedy.name + remedy.value
            other = (
                _reason(against).message
                if isinstance(against, Problem)
                else say("{lack}.", lack=_chain(against))
            )
            message = say(
                "{message} That takes `{needed}`, but {other}", message=message, needed=needed, other=other
            )
        yield Obstacle(message, each.problem.places)


def by_hand(repo: Repo, candidate: Candidate) -> Iterator[Evidence]:
    """What only the repo's own text could put in a command."""
    for name, why in candidate.elsewhere.items():
        if any(name == asked.name for _, asked in candidate.base.torchless_builds):
            message = say("Install `{name}` as this line says, last, with `--no-build-isolation`.", name=name)
        else:
            message = say("Install `{name}` as this line says. What it needs was not read.", name=name)
        yield Evidence(message, why.location)
        if any(is_closed(d.requirement.url) for d in repo.recipes[0].install.declarations(name)):
            yield Evidence(say("Write `git+https://` in its address."), why.location)
    for build in candidate.installed.builds:
        if not (isinstance(build.source, Package) or is_plain_folder(name_of(build.source))):
            yield Evidence(
                say("Install the project as this line says, with `--no-deps`."), build.step.location
            )


def notes_of(found: Found, candidate: Candidate) -> Iterator[Evidence]:
    """What the answer rests on, and what the machine must have."""
    base, installed = candidate.base, candidate.installed
    if stand_ins := sorted(base.stand_ins & candidate.wants.keys()):
        yield Evidence(
            say(
                "The index's releases stand in for {names}, which the steps take from elsewhere.",
                names=listing(stand_ins),
            )
        )
    settled = {*candidate.elsewhere, *(installed.packages.keys() - base.packages.keys())}
    yield from (why for name, why in unread_in(base).items() if name not in settled)
    for problem in found.unsure:
        reason = _reason(problem)
        yield Evidence(
            say("{message} What was not read may bring it.", message=reason.message), reason.location
        )
    if found.trial and found.trial.doubt:
        yield Evidence(say("It is not certain that it starts: {cause}.", cause=found.trial.doubt))
    for built in found.trial.builds if found.trial else ():
        name = name_of(built.build.source)
        if Tool.NVCC in built.tools:
            yield Evidence(say("The build of `{name}` may need nvcc, of the same CUDA as torch.", name=name))
    if build := installed.cuda_builds.get("torch"):
        yield Evidence(
            say("The {build} build of torch brings its own CUDA packages, which are not pinned.", build=build)
        )
