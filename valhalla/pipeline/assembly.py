"""From an index to a review."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import TypeVar

from msgspec.structs import replace

from valhalla.analyses import coverage
from valhalla.analyses.config_trace.alignment import Alignment
from valhalla.analyses.gpu_gates.matrix import hardware_of, with_branches
from valhalla.analyses.gpu_gates.targets import sizing_gpu
from valhalla.analyses.layout import layout_of
from valhalla.analyses.repo import Repo
from valhalla.analyses.version_drift.windows import windows_of
from valhalla.pipeline.followed import followed_of, with_model_home
from valhalla.pipeline.skipped import skipped_paths
from valhalla.probes.outcome import run
from valhalla.probes.rule import all_rules
from valhalla.program.budget import OverBudgetError, within_budget
from valhalla.program.conditions.machine import Machine
from valhalla.program.main_model import own_definition
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.answers import Answers
from valhalla.records.config import ConfigTable
from valhalla.records.deployment import Deployment
from valhalla.records.places import Evidence
from valhalla.records.review import Coverage, Layout, RecipeSummary, Review, SetAside, Target
from valhalla.records.secrets import masked_throughout
from valhalla.records.terms import Dimension, ModelHome, RepoKind
from valhalla.records.text import Message, say
from valhalla.scan.excerpts import Excerpts
from valhalla.scoring.answers.commercial import commercial_of
from valhalla.scoring.answers.exposure import exposures_of
from valhalla.scoring.answers.fetches import fetches_of
from valhalla.scoring.answers.fit import fit_of, memory_of
from valhalla.scoring.answers.footing import footing_of
from valhalla.scoring.answers.starts import failures_of, starts_of, with_later_failures
from valhalla.scoring.answers.vulnerabilities import vulnerabilities_of
from valhalla.scoring.deployment import deployment_of
from valhalla.scoring.evidence import findings_of, measures_of, strengths_of
from valhalla.scoring.ignoring import disclosure, without_ignored
from valhalla.scoring.points import score_of
from valhalla.scoring.provenance import with_digests
from valhalla.scoring.summary import summary_of
from valhalla.scoring.triage import triage_of

_Section = TypeVar("_Section")
# These run last, as another process may still be tracing the settings.
_READ_THE_TRACE = frozenset(
    {
        "config-undefined",
        "config-unused",
        "doc-default-stale",
        "doc-flag-unknown",
        "env-undocumented",
        "flag-always-true",
        "launch-flag-stale",
    }
)


def review_of(
    repo: Repo,
    dimensions: Collection[Dimension] = tuple(Dimension),
    snippets: bool = True,
    machines: Sequence[Machine] = (),
) -> Review:
    """Run the rules over an index. All of them run, since the triage draws on every dimension."""
    with suppress(Exception):  # each rule that needs the recipes reports why they failed
        within_budget(lambda: repo.places)
    # It waits for the index and reads other packages, for which no rule has the budget.
    dry_run = repo.dry_run
    followed, unfollowed = followed_of(repo, dimensions, snippets, machines)
    rules = all_rules()
    done = {
        name: run(rules[name], repo, machines) for name in sorted(rules, key=_READ_THE_TRACE.__contains__)
    }
    every = {name: done[name] for name in rules}
    asked = [outcome for outcome in every.values() if outcome.rule.text.dimension in dimensions]
    outcomes, source = without_ignored(asked, repo.settings), Excerpts(repo.snapshot.root, repo.scanned)
    unknowns = [unknown for outcome in outcomes for unknown in outcome.tally.unknowns]
    crashes = [outcome.has_crashed for outcome in every.values()]
    crashes.append(bool(dry_run.stopped) and not (repo.watched_index and repo.watched_index.first_failure))

    def section(name: Message, build: Callable[[], _Section], empty: _Section) -> _Section:
        try:
            return within_budget(build)
        except OverBudgetError as error:
            message = say(
                "The section “{name}” was stopped at the limit {limit}, and is left out.",
                name=name,
                limit=str(error),
            )
        except Exception as error:  # noqa: BLE001
            cause = f"{type(error).__name__}: {error}"[:160]
            message = say("The section “{name}” crashed ({error}), and is left out.", name=name, error=cause)
        unknowns.append(Evidence(message))
        crashes.append(True)
        return empty

    failures = failures_of(repo, every.values())
    reported = {id(graded) for outcome in outcomes for graded in outcome.tally.graded}
    leading = [graded for graded in failures if id(graded) in reported]
    findings = findings_of(outcomes, source if snippets else None, leading)
    starts = starts_of(repo, every.values(), failures, findings[: len(leading)])
    starts = with_later_failures(starts, repo, findings)
    findings = with_digests(findings, source.snippet, outcomes, repo.environments)
    score = score_of(outcomes, coverage.unread_units(repo), _unscored(repo, dimensions), starts)
    layout = section(say("Layout"), lambda: layout_of(repo), None)

    def deployment() -> Deployment:
        of_release = findings_of(every.values(), None) if repo.release.evidence else ()
        return deployment_of(repo, repo, of_release, sizing_gpu(machines))

    def settings() -> ConfigTable:
        found = repo.view(Alignment).found
        if not found.is_complete:
            message = say(
                "The program is too large to trace in full, so faults in its settings may be missed."
            )
            unknowns.append(Evidence(message))
        return found.table

    hardware = section(say("On your hardware"), lambda: hardware_of(repo, machines, snippets), None)
    config, skipped = section(say("Settings"), settings, ConfigTable()), skipped_paths(repo)
    answers = Answers(
        starts,
        commercial=section(say("Commercial use"), lambda: commercial_of(repo, snippets), None),
        gpu_memory_gb=section(say("GPU memory"), lambda: memory_of(repo), ()),
        fit=section(say("Hardware"), lambda: fit_of(repo, machines, snippets), None),
        fetches=section(say("Fetches"), lambda: fetches_of(repo), None),
        exposures=section(say("Runs and exposes"), lambda: exposures_of(repo, every, findings), None),
        vulnerabilities=section(say("Vulnerabilities"), lambda: vulnerabilities_of(repo, findings), None),
        footing=section(say("Dependencies"), lambda: footing_of(repo), None),
        last_commit=repo.snapshot.committed,
    )
    recipes: tuple[RecipeSummary, ...] = section(
        say("Recipes"), lambda: tuple(_summary(repo, each) for each in repo.recipes), ()
    )
    is_whole = len(dimensions) == len(Dimension)
    result = Review(
        tool={"name": "valhalla", "version": version("valhalla-review")},
        target=_with_own_definition(repo, with_model_home(_target(repo), followed, unfollowed)),
        recipes=recipes,
        answers=answers,
        followed=followed,
        unfollowed=unfollowed,
        summary=summary_of(score, findings, repo.profile.kind, is_whole, answers, recipes),
        score=score,
        triage=triage_of(repo, layout, every, findings, answers),
        findings=with_branches(findings, hardware),
        strengths=strengths_of(outcomes),
        measures=measures_of(outcomes),
        layout=layout or Layout((), (), (), (), ()),
        modules=coverage.modules_of(repo),
        environments=coverage.environments_of(repo),
        config=config,
        hardware=hardware,
        windows=section(say("Version windows"), lambda: windows_of(repo.drift), None),
        deployment=section(say("Deployment checklist"), deployment, Deployment()),
        coverage=replace(
            _coverage(repo, dimensions, coverage.left_out(repo, skipped, config), unknowns),
            is_cut_short=any(crashes),
        ),
        skipped=skipped,
        settings=disclosure(repo.settings, repo, every),
    )
    return masked_throughout(result)


def _unscored(repo: Repo, dimensions: Collection[Dimension]) -> dict[Dimension, Message]:
    reasons = {}
    if repo.profile.kind is RepoKind.RELEASE:
        reasons[Dimension.TESTING] = say("not expected of a model release")
    elif not repo.code:
        reasons = dict.fromkeys(Dimension, say("no readable Python code"))
    elif repo.profile.kind is RepoKind.DOCS:
        reasons[Dimension.ARCHITECTURE] = say("docs and demos have no architecture to judge")
        reasons[Dimension.TESTING] = say("not expected of demos")
    return reasons | {
        dimension: say("not asked for") for dimension in Dimension if dimension not in dimensions
    }


def _coverage(
    repo: Repo,
    dimensions: Collection[Dimension],
    set_aside: tuple[SetAside, ...],
    unknowns: list[Evidence],
) -> Coverage:
    idle = [pattern for pattern, paths in repo.exclusions.items() if not paths]
    return Coverage(
        dimensions=tuple(dimensions),
        zones=coverage.zone_sizes(repo),
        set_aside=set_aside,
        other_languages=coverage.other_languages(repo),
        excluded={pattern: len(paths) for pattern, paths in repo.exclusions.items()},
        unknowns=(
            *(Evidence(say("The pattern `{glob}` excludes no file.", glob=glob)) for glob in idle),
            *unknowns,
        ),
    )


def _target(repo: Repo) -> Target:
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
        checkout_path=snapshot.checkout_path,
        uncommitted=snapshot.uncommitted,
    )


def _with_own_definition(repo: Repo, target: Target) -> Target:
    """A README may load the model from a library or the Hub, though the repo holds its code too."""
    is_elsewhere = target.model_home not in (ModelHome.HERE, ModelHome.UNKNOWN)
    if not (is_elsewhere and (own := own_definition(repo.core, repo.named.repo_names))):
        return target
    message = say(
        "{message}; the repo's own `{name}` is at {place}",
        message=target.model_evidence.message,
        name=own[0],
        place=str(own[1]),
    )
    return replace(target, model_evidence=Evidence(message, target.model_evidence.location))


def _summary(repo: Repo, recipe: Recipe) -> RecipeSummary:
    session = repo.dry_run.sessions.get(recipe.install)
    passed_over = session.installed.passed_over if session else ()
    steps = (step.location for step in recipe.install.steps if step.location not in passed_over)
    return RecipeSummary(
        entry=recipe.entry,
        location=recipe.location,
        reach=recipe.reach,
        is_assumed=recipe.is_assumed,
        python=recipe.install.python,
        steps=tuple(dict.fromkeys(steps)),
    )
