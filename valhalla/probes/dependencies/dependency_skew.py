"""Packages that cannot be installed together, or that fail beside each other."""

from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.failures import Failure, Kind
from valhalla.analyses.startup.stops import Stop
from valhalla.probes import stop_words as words
from valhalla.probes.refusal_words import refusals
from valhalla.probes.rule import probe
from valhalla.probes.tally import Tally
from valhalla.program.installs.importable import Supply
from valhalla.records.packages import Obstacle
from valhalla.records.terms import Consequence, Dimension
from valhalla.records.text import Message, say


@probe("dependency-skew", Dimension.DEPENDENCIES, Consequence.CANNOT_START, weight=3, tolerance=0.3)
def check(repo: Repo, tally: Tally) -> None:
    """Packages cannot be installed together, or one fails beside another or on this Python.

    Impact: The failure is inside a dependency, so the traceback points at none of the repo's own code.
    Fix: Pin the packages to releases that work together; `valhalla repair` searches for them.
    Counts: The packages that a recipe loads, in each install that was followed.
    Limits: It needs the package index. Compiled code is not followed, nor a branch that depends on the
    machine or on the data.
    """
    stops = [stop for stop in repo.dry_run.stops if _is_between_packages(stop.failure)]
    own = {_lacked(stop) for stop in repo.dry_run.stops if not _is_between_packages(stop.failure)}
    # The repo's published release fails where its source does, and the source's line tells of that.
    told = (
        stop
        for stop in stops
        if stop.stops_main
        or not (_is_in_release(repo, stop) and (_lacked(stop) in own or _is_in_extra(repo, stop)))
    )
    for group in words.grouped(told, _cause_of):
        first, failure = group[0], group[0].failure
        blamed = failure.culprit or failure.owner
        message = words.cause(failure, first.installed.python)
        subject = blamed.name if blamed else "python"
        tally.fail(words.fault_of(group, subject, message, _fix(first), *words.declared(first)), [None])
    for fault in refusals(repo, Obstacle.CONFLICT):
        tally.fail(fault, [None])
    loaded = {package for session in repo.dry_run.sessions.values() for package in session.world.loaded}
    tally.ok(count=len(loaded - {stop.failure.culprit for stop in stops}))
    if not loaded and not tally.graded:
        tally.not_applicable(say("no installed packages were compared"))


def _is_between_packages(failure: Failure) -> bool:
    """What the repo's own line finds missing is told by the rules on imports and removed names."""
    return bool(failure.user) or not (failure.is_lack or failure.kind is Kind.NO_MODULE)


def _is_in_release(repo: Repo, stop: Stop) -> bool:
    return bool(stop.failure.user and stop.failure.user.name in repo.environments.projects)


def _is_in_extra(repo: Repo, stop: Stop) -> bool:
    """Whoever goes beyond the main recipe adds the extra for that use, but not one for tests."""
    failure, recipe = stop.failure, stop.way.recipe
    if failure.kind is not Kind.NO_MODULE or recipe is None:
        return False
    offered = Supply(d for d in recipe.install.offers if d.requirement.group and not d.is_for_development)
    return bool(offered.declaring(failure.name) or offered.bringing(failure.name))


def _lacked(stop: Stop) -> tuple[object, ...]:
    return stop.failure.kind, stop.failure.owner, stop.failure.name


def _cause_of(stop: Stop) -> tuple[object, ...]:
    """A package that is too new for several others is one fault."""
    failure = stop.failure
    culprit, owner = (package and package.name for package in (failure.culprit, failure.owner))
    return (culprit,) if _outgrew_others(stop) else (culprit, owner, failure.is_lack or failure.kind)


def _outgrew_others(stop: Stop) -> bool:
    """It needs a name that another does not have yet, or it refuses that one's version."""
    return stop.is_too_new or (stop.failure.kind is Kind.UNBOUND and stop.failure.owner is not None)


def _fix(stop: Stop) -> Message | None:
    culprit, owner = stop.failure.culprit, stop.failure.owner
    if stop.is_too_new and culprit:
        other = owner.name if owner else "Python"
        return say("Ask for an older {name}, or a newer {other}.", name=culprit.name, other=other)
    return words.mending(stop.failure)
