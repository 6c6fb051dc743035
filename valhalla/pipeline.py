"""The only wiring: target, snapshot, facts, index, findings, review."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

from valhalla.capacity.estimate import Workload
from valhalla.index import coverage
from valhalla.index.config.table import config_table
from valhalla.index.exclusions import matching
from valhalla.index.layout import layout_of
from valhalla.index.model_capacity import capacity_of, chosen_config, require_model
from valhalla.index.release import Release
from valhalla.index.repo import RepoIndex
from valhalla.knowledge.gpus import Gpu
from valhalla.model.capacity import Capacity
from valhalla.model.errors import ValhallaError
from valhalla.model.review import Coverage, Evidence, Review, Target
from valhalla.model.rules import RuleText
from valhalla.model.secrets import masked_throughout
from valhalla.model.terms import Dimension, RepoKind
from valhalla.model.text import Message, say
from valhalla.probes.outcome import run
from valhalla.probes.rule import all_rules
from valhalla.render.languages import catalogue
from valhalla.scan.cache import FactCache, cache_folder
from valhalla.scan.excerpts import Excerpts
from valhalla.scan.model_configs import may_describe_model, scan_configs, with_lone_config
from valhalla.scan.pool import WorkerPool
from valhalla.scan.scanner import Scanner, is_wanted
from valhalla.scoring.deployment import deployment_of, joined_review
from valhalla.scoring.evidence import findings_of, measures_of, strengths_of
from valhalla.scoring.points import score_of
from valhalla.scoring.summary import summary_of
from valhalla.scoring.triage import triage_of
from valhalla.source import open_model, open_target

Progress = Callable[[str], None]
_MOST_DEFAULT_JOBS = 8


def review(
    target: str | os.PathLike[str],
    *,
    ref: str | None = None,
    model: str | os.PathLike[str] | None = None,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    lang: str = "en",
    snippets: bool = True,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Review:
    """Review a folder or a git URL. Nothing in it is run, imported or changed.

    The arguments are those of `valhalla review`; `progress` is called with a line of text at each step.
    Raises `TargetError` where the target cannot be read, and `ValhallaError` for a wrong argument.
    """
    dimensions = _dimensions(_as_list(only))
    catalogue(lang)  # an unknown language is refused before the work
    report = progress or (lambda _line: None)
    with ExitStack() as stack:
        # The model comes first, so that a mistyped name costs no scan.
        release = (
            None
            if model is None
            else stack.enter_context(_indexed(os.fspath(model), None, [], jobs, cache, report, is_model=True))
        )
        if release:
            require_model(release.snapshot.name, release.release)
        repo = stack.enter_context(_indexed(os.fspath(target), ref, _as_list(exclude), jobs, cache, report))
        report("Checking rules")
        result = review_of(repo, dimensions, snippets)
        if release is None:
            return result
        return masked_throughout(
            joined_review(result, repo, review_of(release, snippets=snippets), release, None)
        )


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
    with tempfile.TemporaryDirectory(prefix="valhalla-") as scratch, ExitStack() as held:
        folder = (cache_folder() if cache else None) or Path(scratch)
        snapshot = open_model(
            target, ref=ref, wanted=may_describe_model, cache_dir=folder, progress=progress, held=held
        )
        release = Release(snapshot, scan_configs(snapshot))
    return capacity_of(snapshot.name, release, chosen_config(snapshot.name, release, config), workload)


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


@contextmanager
def _indexed(
    target: str,
    ref: str | None,
    exclude: Sequence[str],
    jobs: int | None,
    cache: bool,
    progress: Progress,
    is_model: bool = False,
) -> Iterator[RepoIndex]:
    """The index of a target, whose files stay readable while the context lasts."""
    if jobs is not None and jobs < 1:
        raise ValhallaError(f"The number of jobs must be at least 1, not {jobs}.")
    with tempfile.TemporaryDirectory(prefix="valhalla-") as scratch, ExitStack() as held:
        folder = (cache_folder() if cache else None) or Path(scratch)
        opener = open_model if is_model else open_target
        snapshot = opener(target, ref=ref, wanted=is_wanted, cache_dir=folder, progress=progress, held=held)
        facts = FactCache(folder) if cache else None
        with WorkerPool() as pool:
            jobs = jobs or min(os.cpu_count() or 1, _MOST_DEFAULT_JOBS)
            scanned = Scanner(snapshot, pool.extract, facts).scan(jobs, progress)
        if is_model:
            scanned = with_lone_config(snapshot, scanned)
        if facts:
            facts.trim()
        paths = [file.path for file in snapshot.files]
        yield RepoIndex(snapshot, scanned, {pattern: matching(pattern, paths) for pattern in exclude})


def review_of(
    repo: RepoIndex,
    dimensions: Collection[Dimension] = tuple(Dimension),
    snippets: bool = True,
    gpu: Gpu | None = None,
) -> Review:
    """Run the rules over an index. All of them run, since the triage draws on every dimension."""
    every = {name: run(rule, repo) for name, rule in all_rules().items()}
    outcomes = [outcome for outcome in every.values() if outcome.rule.text.dimension in dimensions]
    findings = findings_of(outcomes, Excerpts(repo.snapshot.root) if snippets else None)
    score = score_of(outcomes, coverage.unread_units(repo), _unscored(repo, dimensions))
    layout = layout_of(repo)
    idle = [pattern for pattern, paths in repo.exclusions.items() if not paths]
    result = Review(
        tool={"name": "valhalla", "version": version("valhalla-review")},
        target=_target(repo),
        summary=summary_of(score, findings, repo.profile.kind, len(dimensions) == len(Dimension)),
        score=score,
        triage=triage_of(repo, layout, every, findings),
        findings=findings,
        strengths=strengths_of(outcomes),
        measures=measures_of(outcomes),
        layout=layout,
        modules=coverage.modules_of(repo),
        environments=coverage.environments_of(repo),
        config=config_table(repo),
        coverage=Coverage(
            dimensions=tuple(dimensions),
            zones=coverage.zone_sizes(repo),
            set_aside=coverage.left_out(repo),
            other_languages=coverage.other_languages(repo),
            excluded={pattern: len(paths) for pattern, paths in repo.exclusions.items()},
            unknowns=(
                *(Evidence(say("The pattern `{glob}` excludes no file.", glob=glob)) for glob in idle),
                *(unknown for outcome in outcomes for unknown in outcome.tally.unknowns),
            ),
        ),
        skipped=coverage.skipped_files(repo),
        deployment=deployment_of(
            repo, repo, findings_of(every.values(), None) if repo.release.evidence else (), gpu
        ),
    )
    return masked_throughout(result)


def _unscored(repo: RepoIndex, dimensions: Collection[Dimension]) -> dict[Dimension, Message]:
    reasons = {}
    if repo.profile.kind is RepoKind.RELEASE:
        reasons[Dimension.TESTING] = say("not expected of a model release")
    elif not repo.code:
        reasons = dict.fromkeys(Dimension, say("no readable Python code"))
    elif repo.profile.kind is RepoKind.DOCS:
        reasons[Dimension.ARCHITECTURE] = say("docs and demos have no architecture to judge")
    return reasons | {
        dimension: say("not asked for") for dimension in Dimension if dimension not in dimensions
    }


def _target(repo: RepoIndex) -> Target:
    snapshot, profile = repo.snapshot, repo.profile
    return Target(
        name=snapshot.name,
        url=snapshot.url,
        commit=snapshot.commit,
        ref=snapshot.ref,
        subfolder=snapshot.subfolder,
        kind=profile.kind,
        kind_evidence=profile.kind_with_evidence[1],
        licence=profile.licence[0],
        licence_evidence=profile.licence[1],
        model_home=profile.model_home[0],
        model_evidence=profile.model_home[1],
    )
