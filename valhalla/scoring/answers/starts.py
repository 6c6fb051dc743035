"""Whether the main recipe installs and starts, from the dry run and what the rules found in it."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from valhalla.analyses.repo import Repo
from valhalla.probes.outcome import Outcome
from valhalla.probes.tally import Graded
from valhalla.program.installs.declarations import Role
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.answers.starts import Doubt, Starts, StartState
from valhalla.records.deployment import RULES_ON_THE_JOIN
from valhalla.records.places import Evidence
from valhalla.records.review import Finding
from valhalla.records.terms import Confidence, Consequence, Reach
from valhalla.records.text import Message, listing, say

# With the answer before it and the place after it, this fills two lines of a terminal.
_LONGEST_REASON = 140


def failures_of(repo: Repo, outcomes: Collection[Outcome]) -> list[Graded]:
    """What surely stops the main recipe, in the order that an adopter meets it."""
    recipe = repo.dry_run.main.recipe
    if recipe is None or repo.installs.index is None or (_interruption(repo) and repo.dry_run.main.unknown):
        return []
    sure = [g for outcome in outcomes for g in outcome.tally.graded if g.fault.confidence is Confidence.HIGH]
    placed = [((step, _lines_to(g)), g) for g in sure if (step := _step_stopped(g, recipe)) is not None]
    return [graded for _, graded in sorted(placed, key=lambda pair: pair[0])]


def _lines_to(graded: Graded) -> list[int]:
    """Two ways agree up to the file in which they part, and there the earlier line runs first."""
    places = [frame.location for frame in graded.fault.trace]
    return [place.line or 0 for place in places or (*graded.way.chain, graded.fault.site.location)]


def _step_stopped(graded: Graded, recipe: Recipe) -> int | None:
    """Which of the recipe's steps the fault stops. The entry is the step after the install's last."""
    steps, way, place = recipe.install.steps, graded.way, (graded.fault.met_at or graded.fault.site).location
    if graded.consequence is not Consequence.CANNOT_INSTALL:
        return len(steps) if graded.fault.stops_main else None
    if way.reach.rank > recipe.reach.rank or (way.recipe and way.recipe.install is not recipe.install):
        return None
    for number, step in enumerate(steps):
        lines = {step.location, *(declaration.site.location for declaration in step.declarations)}
        # A page holds other recipes' commands too.
        files = {source.path for source in step.sources if source.role in (Role.MANIFEST, Role.LOCK)}
        if place in lines or place.path in files or step.location in way.chain[-1:]:
            return number
    return len(steps) - 1 if way.recipe else None


def starts_of(
    repo: Repo, outcomes: Collection[Outcome], failures: Sequence[Graded], findings: Sequence[Finding]
) -> Starts:
    """The answer. `findings` tell of those failures that the reviewer has not left out."""
    attempt, index = repo.dry_run.main, repo.installs.index
    installed = attempt.installed if index else None
    location, doubt = attempt.recipe.location if attempt.recipe else None, None
    if failures:
        is_install = failures[0].consequence is Consequence.CANNOT_INSTALL
        state = StartState.INSTALL_FAILS if is_install else StartState.START_FAILS
        reason, location = _cause(failures[0]), failures[0].fault.site.location
    elif unknown := _unknown(repo, outcomes):
        state, (doubt, reason), location = StartState.UNKNOWN, unknown, None
    else:
        state = StartState.STARTS
        reason = say(
            "No failure was found in {modules:module/modules}, from the repo "
            "and {packages:package/packages}.",
            modules=attempt.modules,
            packages=attempt.packages_read,
        )
        if names := _from_addresses(attempt.recipe):
            reason = say(
                "{message} The install of {names} was not read.", message=reason, names=listing(names, 2)
            )
    of_release = {id(g) for o in outcomes if o.rule.text.id in RULES_ON_THE_JOIN for g in o.tally.graded}
    return Starts(
        state=state,
        is_of_release=bool(failures) and all(id(failure) in of_release for failure in failures),
        reason=reason,
        doubt=doubt,
        interruption=_interruption(repo),
        location=location,
        python=installed.python if installed else repo.installs.python,
        as_of=index.day if index else None,
        packages={name: p.version for name, p in sorted(installed.packages.items())} if installed else {},
        findings=tuple(finding.id for finding in findings),
        assumptions=_distinct((*installed.assumptions, *attempt.assumptions) if installed else ()),
        unread=_distinct(attempt.unread if installed else ()),
        builds=_distinct(attempt.builds if installed else ()),
    )


def with_later_failures(starts: Starts, repo: Repo, findings: Sequence[Finding]) -> Starts:
    """A recipe that loads may still end with an error on every run."""
    recipe = repo.dry_run.main.recipe
    if recipe is None or starts.state is not StartState.STARTS:
        return starts
    met = (f for f in findings if f.is_breakage and f.reach is Reach.ALWAYS and recipe.location in f.chain)
    # The reviewer's GPU has an answer of its own.
    return replace(starts, later=tuple(f.id for f in met if f.rule != "gpu-unsupported"))


def _from_addresses(recipe: Recipe | None) -> list[str]:
    """The projects that its steps clone, or take from a URL."""
    steps = (step for step in (recipe.install.steps if recipe else ()) if not step.is_optional)
    asked = (d.requirement for step in steps for d in step.declarations)
    return list(dict.fromkeys(each.name for each in asked if each.url and not each.url.endswith(".whl")))


def _distinct(evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    return tuple({(each.message.text, each.location): each for each in evidence}.values())


def _interruption(repo: Repo) -> Message | None:
    return (repo.watched_index.first_failure if repo.watched_index else None) or repo.dry_run.stopped


def _unknown(repo: Repo, outcomes: Collection[Outcome]) -> tuple[Doubt, Message] | None:
    """Why finding no failure proves nothing."""
    attempt = repo.dry_run.main
    if attempt.recipe is None and not repo.dry_run.stopped:
        return Doubt.NO_RECIPE, attempt.unknown or say("no page says what to run")
    if cause := _interruption(repo):
        return Doubt.INTERRUPTED, cause
    if repo.installs.index is None:
        return Doubt.OFFLINE, say("the review was made offline")
    if attempt.unknown:
        return Doubt.UNCLEAR, attempt.unknown
    if stopped := [o.rule.text.id for o in outcomes if o.has_crashed and o.rule.text.consequence.is_failure]:
        return Doubt.UNCLEAR, say("{names} did not finish", names=listing(stopped))
    return None


def _cause(failure: Graded) -> Message:
    fault = failure.fault
    told = fault.observation
    # The cause is in the sentence that the others are wrapped around.
    while len(told.text) > _LONGEST_REASON and isinstance(inner := told.args.get("message"), Message):
        told = inner
    if len(told.text) > _LONGEST_REASON and isinstance(removal := told.args.get("removal"), Message):
        told = say("{cause}.", cause=removal)
    if len(told.text) <= _LONGEST_REASON:
        return told
    if fault.trace and (last := fault.trace[-1]).package:
        package = f"{last.package} {last.version}"
        return say("It stops at `{subject}`, inside {package}.", subject=fault.subject, package=package)
    return say("It stops at `{subject}`.", subject=fault.subject)
