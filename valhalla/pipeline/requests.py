"""One function for each thing that a user can ask of a target."""

import os
from collections.abc import Iterable, Sequence
from datetime import date

from valhalla.analyses.config_trace.alignment import Alignment
from valhalla.analyses.gpu_gates.targets import machines_for, sizing_gpu
from valhalla.analyses.kv_capacity.estimate import Workload
from valhalla.analyses.model_release.capacity import capacity_of, chosen_config, require_model
from valhalla.analyses.model_release.files import Release
from valhalla.analyses.repo import Repo
from valhalla.pipeline.assembly import review_of
from valhalla.pipeline.reading import Progress, reading
from valhalla.probes.rule import all_rules
from valhalla.records.capacity import Capacity
from valhalla.records.errors import ValhallaError
from valhalla.records.hub import NotKnown
from valhalla.records.resolving import checked_resolving, is_offline
from valhalla.records.review import Review
from valhalla.records.rules import RuleText
from valhalla.records.secrets import masked_throughout
from valhalla.records.snapshot import Snapshot
from valhalla.records.terms import Dimension
from valhalla.report.languages import catalogue, translated
from valhalla.scan.memo import Memo
from valhalla.scan.model_configs import may_describe_model, scan_configs
from valhalla.scan.settings import SettingsSource, early, settings_for
from valhalla.scoring.deployment import joined_review
from valhalla.sources import open_model


def review(
    target: str | os.PathLike[str] | Snapshot,
    *,
    ref: str | None = None,
    model: str | os.PathLike[str] | None = None,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    settings: SettingsSource = None,
    gpus: Iterable[str] = (),
    env: str | os.PathLike[str] | None = None,
    versions: Iterable[str] = (),
    offline: bool = False,
    as_of: date | str | None = None,
    python: str | None = None,
    advisories: str | os.PathLike[str] | None = None,
    lang: str = "en",
    snippets: bool = True,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Review:
    """Review a folder, a git URL or a Hub repo. Nothing in it is run, imported or changed.

    The arguments are those of `valhalla review`; `progress` is called with a line of text at each step.
    Raises `TargetError` where the target cannot be read, and `ValhallaError` for a wrong argument.
    """
    # Every argument is checked first, so that a mistyped name costs no scan.
    dimensions, settings = _dimensions(_as_list(only)), early(settings, all_rules())
    machines = machines_for(_as_list(gpus), env, _as_list(versions))
    resolving = checked_resolving(offline, as_of, python, advisories)
    records = None
    if resolving.advisories:
        from valhalla.sources.osv import OsvFolder  # nothing else here needs its YAML parser

        records = OsvFolder(resolving.advisories)
    catalogue(lang)
    with reading(jobs, cache, progress) as reader:
        release = None if model is None else reader.model(os.fspath(model), resolving.offline)
        if release:
            require_model(release.snapshot.name, release.release)
        snapshot = reader.snapshot(target, ref)
        patterns, chosen = _as_list(exclude), settings_for(settings, snapshot, all_rules())
        options = dimensions, patterns, chosen, machines, snippets, records and records.digest
        memo = Memo(reader.facts, snapshot, options, resolving) if reader.facts and not release else None
        if recalled := memo and memo.recall():
            return translated(recalled, lang)
        repo = reader.repo(snapshot, patterns, chosen, reader.packages(resolving), resolving.python)
        if reader.jobs > 1:  # before anything starts a thread
            reader.held.enter_context(repo.view(Alignment).tracing_meanwhile())
        repo.advisories = records
        if release:
            repo.join = lambda _: release
        joining = repo.joining  # it waits for the Hub, for which no rule has the budget
        reader.progress("Checking rules")
        result = review_of(repo, dimensions, snippets, machines)
        if records:
            records.check()
        if isinstance(joining, Repo):
            own, gpu = review_of(joining, snippets=snippets), sizing_gpu(machines)
            result = masked_throughout(joined_review(result, repo, own, gpu, is_default=release is None))
        if memo and _is_lasting(repo):
            memo.keep(result, repo.scanned)
    return translated(result, lang)


def _is_lasting(repo: Repo) -> bool:
    """Whether the Hub would say the same again. A refusal to give the files ends with the user's login."""
    if not repo.hub:
        return True
    if isinstance(repo.joining, NotKnown) and (main := repo.fetches.main):
        return isinstance(repo.hub.model(main.name, main.revision), NotKnown) and not repo.hub.interruption
    return not repo.hub.interruption


def capacity(
    target: str,
    workload: Workload,
    *,
    ref: str | None = None,
    config: str | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Capacity:
    """Size a model from its config. The arguments are those of `valhalla capacity`."""
    with reading(1, cache, progress) as reader:
        snapshot = open_model(
            target,
            ref=ref,
            wanted=may_describe_model,
            cache_dir=reader.folder,
            progress=progress,
            held=reader.held,
            offline=is_offline(),
        )
        release = Release(snapshot, scan_configs(snapshot))
    chosen = chosen_config(snapshot.name, release, config)
    return masked_throughout(capacity_of(snapshot.name, release, chosen, workload))


def rule_texts() -> dict[str, RuleText]:
    """The documentation of every rule, by id."""
    return {name: rule.text for name, rule in all_rules().items()}


def _as_list(values: Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _dimensions(names: Sequence[str]) -> list[Dimension]:
    for name in names:
        if name not in list(Dimension):
            raise ValhallaError(f"There is no dimension {name!r}; choose from {', '.join(Dimension)}.")
    return [dimension for dimension in Dimension if dimension in names or not names]
