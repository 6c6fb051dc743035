"""The requests whose answer is an environment."""

import os
from datetime import date

from msgspec.structs import replace

from valhalla.analyses.gpu_gates.targets import machines_for
from valhalla.analyses.lock.lock import Lock, lock_of
from valhalla.analyses.repair.order import batches_of
from valhalla.analyses.repair.plan import SpentError
from valhalla.analyses.repair.search import Search
from valhalla.analyses.repair.system import System
from valhalla.analyses.repo import Repo
from valhalla.pipeline.reading import Progress, reading
from valhalla.probes import repair_words
from valhalla.program.conditions.machine import Machine
from valhalla.program.installs.pins import pins_of
from valhalla.program.watched_index import WatchedIndex
from valhalla.records.errors import ValhallaError
from valhalla.records.packages import IndexUnavailableError
from valhalla.records.repair import Repair, RepairState
from valhalla.records.resolving import OFFLINE_VARIABLE, Resolving, checked_resolving
from valhalla.records.secrets import masked_throughout


def repair(
    target: str | os.PathLike[str],
    *,
    ref: str | None = None,
    recipe: str | None = None,
    gpu: str | None = None,
    as_of: date | str | None = None,
    python: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Repair:
    """Find the smallest change under which a recipe installs and starts. Nothing is run or installed.

    The arguments are those of `valhalla repair`. Raises `TargetError` where the target cannot be read, and
    `ValhallaError` for a wrong argument, an index that does not answer, or a search past its limits.
    """
    machine = machines_for([gpu])[0] if gpu else None
    if machine and machine.backend != "cuda":
        raise ValhallaError(
            f"`valhalla repair` picks builds for NVIDIA GPUs alone, and not for the {machine.name}."
        )
    resolving = checked_resolving(False, as_of, python)
    if resolving.offline:
        raise ValhallaError(f"`valhalla repair` needs the package index, and {OFFLINE_VARIABLE} is set.")
    with reading(jobs, cache, progress) as reader:
        snapshot = reader.snapshot(target, ref)
        repo = reader.repo(snapshot, packages=reader.packages(resolving), python=resolving.python)
        repo.follow_only(recipe)
        try:
            return masked_throughout(repair_of(repo, machine, reader.progress))
        except IndexUnavailableError as error:
            raise ValhallaError(f"Cannot repair {snapshot.name}: {error}.") from error
        except SpentError as error:
            raise ValhallaError(
                f"No repair for {snapshot.name} was found within the limit {error}."
            ) from error


def lock(
    target: str,
    *,
    ref: str | None,
    recipe: str | None,
    manifest: str | None,
    as_of: str | None,
    python: str | None,
    progress: Progress,
    cache: bool = True,
) -> Lock:
    """Resolve one of a target's installs as of a day, and as of now."""
    resolving = checked_resolving(False, as_of, python)
    if resolving.offline:
        raise ValhallaError(f"`valhalla lock` needs the package index, and {OFFLINE_VARIABLE} is set.")
    with reading(None, cache, progress) as reader:
        snapshot = reader.snapshot(target, ref)
        if not (day := resolving.as_of or snapshot.committed):
            raise ValhallaError(f"{snapshot.name} has no commit to take the date from; give --as-of.")
        past, present = reader.packages(Resolving(as_of=day)), reader.packages(Resolving())
        assert past and present
        return lock_of(reader.repo(snapshot, python=resolving.python), recipe, manifest, past, present)


def _require_answers(index: WatchedIndex) -> None:
    """A review goes on past an index that fails. Commands must not rest on that."""
    if index.first_failure:
        raise IndexUnavailableError(index.first_failure)


def repair_of(repo: Repo, gpu: Machine | None, progress: Progress) -> Repair:
    """For a repo that follows one recipe, and has an index."""
    index, recipe = repo.watched_index, repo.recipes[0]
    assert index and repo.scripts
    search = Search(repo, index, repo.scripts, gpu, progress)
    base = search.environments.base(None)
    _require_answers(index)
    found = search.run()
    _require_answers(index)
    result = Repair(
        state=RepairState.IMPOSSIBLE,
        name=repo.snapshot.name,
        entry=recipe.entry,
        location=recipe.location,
        python=base.python,
        as_of=index.day,
        runs=search.budget.runs,
        obstacles=tuple(repair_words.obstacles_of(found.stuck)),
    )
    if found.trial is None or not all(each.problem.is_later for each in found.stuck):
        return result
    candidate, system = found.trial.candidate, System(repo, found.trial)
    changes = tuple(repair_words.changes_of(repo, candidate, system))
    mended = RepairState.REPAIRED if changes else RepairState.NEEDS_NOTHING
    return replace(
        result,
        state=RepairState.LOADS if found.stuck else mended,
        python=candidate.installed.python,
        changes=changes,
        requirements=tuple(pins_of(candidate.installed).values()),
        system_packages=system.packages,
        needs_submodules=system.needs_submodules,
        batches=tuple(batches_of(candidate, index)),
        by_hand=tuple(repair_words.by_hand(repo, candidate)),
        notes=tuple(repair_words.notes_of(found, candidate)),
    )
