"""Sentences about a review that every report shares."""

from valhalla.records.deployment import Standing
from valhalla.records.places import WHOLE_REPO, Evidence, Location
from valhalla.records.review import Finding, Folder, Measure, Review, RuleScore, SetAside, Skipped, Target
from valhalla.records.snapshot import IGNORED, alias_reason
from valhalla.records.terms import Dimension, ModelHome, Severity, Zone
from valhalla.records.text import Message, joined, listing, say
from valhalla.report import deployment
from valhalla.report.answers import commercial
from valhalla.report.team_phrases import answers_to


def identity(review: Review, is_brief: bool = False) -> list[tuple[Message, Evidence]]:
    """What the repo is, with its licence where no answer tells of it."""
    target = review.target
    name = Message(target.kind.value)
    kind = say("{kind} · {why}", kind=name, why=target.kind_evidence.message)
    edits = uncommitted(target)
    return [
        *([(say("Uncommitted"), Evidence(edits))] if edits else []),
        (say("What it is"), Evidence(name) if is_brief else Evidence(kind, target.kind_evidence.location)),
        *_main_recipe(review),
        (say("Model code"), target.model_evidence),
        *([] if commercial.rows(review) else [(say("Licence"), target.licence_evidence)]),
        *deployment.identity(review.deployment),
    ]


def _main_recipe(review: Review) -> list[tuple[Message, Evidence]]:
    """Reach and severity rest on it, so the reader must see what was followed."""
    if not review.recipes:
        return []
    main = review.recipes[0]
    if main.is_assumed:
        message = say("`{entry}` is assumed, as the README runs nothing", entry=main.entry)
    elif main.entry == main.location.path:
        message = say("the example in the docs")
    else:
        message = say("`{entry}`, as the docs run it", entry=main.entry)
    if assumed := [step.path for step in main.steps if step.line is None]:
        message = say("{message}; installing {paths} is assumed", message=message, paths=listing(assumed, 2))
    return [(say("Starts at"), Evidence(message, WHOLE_REPO if main.is_assumed else main.location))]


def reach_of(review: Review, finding: Finding) -> Message | None:
    """Whether an adopter meets the finding. Nobody meets an absence, and an older review did not ask."""
    return finding.reach.label if review.recipes and finding.location.line else None


def uncommitted(target: Target) -> Message | None:
    """How the reviewed files differ from the commit that the report names."""
    if not target.uncommitted:
        return None
    count, names = len(target.uncommitted), listing(target.uncommitted, 2)
    return say("{count:path has/paths have} changes that the commit lacks: {names}", count=count, names=names)


def dimension_note(review: Review, dimension: Dimension) -> Message | None:
    """The weakest zone, or why there is no score."""
    detail, most = review.score.details[dimension], review.score.dependencies_at_most
    if dimension is Dimension.DEPENDENCIES and most is not None:
        return say("{most} at most, as the main recipe fails", most=most)
    if detail.weakest_zone and len(detail.zones) > 1:
        zone = detail.weakest_zone
        # Faults of the whole repo are in no zone, and a "weakest" score above the whole reads as a mistake.
        if detail.zones[zone] > (review.score.dimensions[dimension] or 0):
            return say("weakest: {zone}", zone=zone.label)
        return say("weakest: {zone} ({score})", zone=zone.label, score=detail.zones[zone])
    if detail.weakest_zone:
        return say("only zone: {zone}", zone=detail.weakest_zone.label)
    return detail.reason


def weakest(review: Review) -> Message | None:
    """The lowest of the dimensions' weakest zones."""
    cells = [
        (detail.zones[zone], dimension, zone)
        for dimension, detail in review.score.details.items()
        if (zone := detail.weakest_zone) and len(detail.zones) > 1
    ]
    if not cells:
        return None
    score, dimension, zone = min(cells)
    return say("{dimension} of {zone} ({score})", dimension=Message(dimension), zone=zone.label, score=score)


def analysed(review: Review) -> Message:
    """How much code was read."""
    sizes = review.coverage.zones.values()
    if not any(size.files for size in sizes):
        return say("no Python code was analysed")
    files, lines = sum(size.files for size in sizes), sum(size.lines for size in sizes)
    if notebooks := sum(module.path.lower().endswith(".ipynb") for module in review.modules):
        return say(
            "{files:Python file/Python files} and {notebooks:notebook/notebooks} with "
            "{lines:line/lines} of code",
            files=files - notebooks,
            notebooks=notebooks,
            lines=lines,
        )
    return say("{files:Python file/Python files} with {lines:line/lines} of code", files=files, lines=lines)


def not_analysed(review: Review) -> Message:
    """In one sentence, all that the scores leave out."""
    coverage, parts = review.coverage, []
    if review.target.model_home not in (ModelHome.HERE, ModelHome.UNKNOWN) and not review.followed:
        parts.append(say("the model's own code"))
    if folder := review.target.subfolder:
        parts.append(say("everything outside `{folder}/`", folder=folder))
    if review.skipped:
        names = listing((entry.path for entry in review.skipped), 1)
        parts.append(
            say("{count:unreadable file/unreadable files} ({names})", count=len(review.skipped), names=names)
        )
    if lines := sum(entry.size.lines for entry in coverage.set_aside if entry.size):
        parts.append(say("{lines:line/lines} of vendored or generated code", lines=lines))
    unread = (entry for entry in coverage.set_aside if entry.wording.template != alias_reason("").template)
    omitted = [entry for entry in unread if entry.size is None]
    if others := [entry.path for entry in omitted if entry.wording != IGNORED]:
        parts.append(listing(others, 2))
    if ignored := [entry.path for entry in omitted if entry.wording == IGNORED]:
        parts.append(say("what git ignores ({names})", names=listing(ignored, 2)))
    parts += [
        say("{count:file/files} of {language}", count=count, language=language)
        for language, count in coverage.other_languages.items()
    ]
    if excluded := [pattern for pattern, count in coverage.excluded.items() if count]:
        parts.append(say("what you excluded ({names})", names=listing(excluded, 2)))
    if review.starts and (packages := len(review.starts.unread)):
        parts.append(say("{count:part/parts} of the install", count=packages))
    # A pattern that excludes nothing is listed among the unknowns, but leaves nothing out.
    if (unknown := len(coverage.unknowns) - len(idle_patterns(review))) > 0:
        parts.append(say("{count:point/points} that analysis cannot tell", count=unknown))
    return joined(parts) if parts else say("nothing")


def idle_patterns(review: Review) -> list[Message]:
    """A warning for each exclusion that matches no file, which is likely a slip."""
    idle = (glob for glob, count in review.coverage.excluded.items() if not count)
    return [say("The pattern `{glob}` excludes no file.", glob=glob) for glob in idle]


def passes_over_a_zone(review: Review) -> bool:
    """Whether a zone scores below the one named as weakest, being too small to judge by."""
    return any(
        min(detail.zones.values()) < detail.zones[detail.weakest_zone]
        for detail in review.score.details.values()
        if detail.weakest_zone
    )


def figure(measure: Measure, zone: Zone) -> str:
    """One cell of the table of measures."""
    ratio = measure.zones.get(zone)
    if ratio is None:
        return "–"
    if measure.is_density:
        return f"{1000 * ratio.count / ratio.of:.1f}"
    return str(say("{share}% of {count}", share=100 * ratio.count // ratio.of, count=f"{ratio.of:,}"))


def place(location: Location) -> str:
    """A location for the reader; "" for the repo as a whole."""
    if location.cell is not None:
        return str(
            say(
                "{place} (cell {cell})", place=str(Location(location.path, location.line)), cell=location.cell
            )
        )
    return "" if location == WHOLE_REPO else str(location)


def judged(review: Review) -> Message:
    """The verdict with the total."""
    verdict = Message(review.summary.verdict.value)
    if review.score.total is None:
        return say("{verdict}.", verdict=verdict)
    return say("{verdict}, {total}/100.", verdict=verdict, total=review.score.total)


def failing(rule: RuleScore) -> Message:
    """A rule's weighted units that fail."""
    failed, units = (f"{amount:,.1f}".removesuffix(".0") for amount in (rule.failed, rule.units))
    return say("{failed} of {units}", failed=failed, units=units)


def weighting(review: Review) -> Message:
    """How the points were counted."""
    score = review.score
    note = say(
        "Units are weighted by zone and severity, under score policy {version}.", version=score.policy_version
    )
    if score.gated is None or score.gated == score.total:
        return note
    if score.cautious == score.total:
        return say(
            "{note} If the main recipe does not start, the score is {gated} at most.",
            note=note,
            gated=score.gated,
        )
    return say(
        "{note} Counting what could not be analysed as failing, the score is {gated}.",
        note=note,
        gated=score.gated,
    )


def unscored(rule: RuleScore) -> Message:
    """Why a rule took no part."""
    return say(
        "`{rule}` is {state}: {reason}.",
        rule=rule.rule,
        state=Message(rule.state.value),
        reason=rule.reason or "",
    )


def roles(review: Review) -> list[tuple[Message, tuple[Folder, ...]]]:
    """The layout's folders under their headings."""
    layout = review.layout
    titles = (say("Core"), say("Entry"), say("Config"), say("Tools"), say("Tests"))
    return list(
        zip(titles, (layout.core, layout.entry, layout.config, layout.tools, layout.tests), strict=True)
    )


def environment_headers() -> list[Message]:
    """The columns of the table of environments."""
    counts = (say("Packages"), say("Constrained"), say("Exact"))
    return [say("Declared in"), say("Kind"), say("Covers"), *counts, say("Python"), say("Device")]


def log(review: Review) -> tuple[list[Finding], list[Finding]]:
    """The faults, and the entries that only inform, which reports fold away."""
    return (
        [finding for finding in review.findings if finding.severity is not Severity.INFO],
        [finding for finding in review.findings if finding.severity is Severity.INFO],
    )


def shows_checklist(review: Review) -> bool:
    """It is about serving language models. An item that is contradicted or answered is never hidden."""
    is_asked = review.deployment.generates_text or review.answers is None  # an older review showed it to all
    return any(
        is_asked or item.standing is Standing.CONTRADICTED or answers_to(review, item.key)
        for item in review.deployment.checklist
    )


def gaps(review: Review) -> list[Evidence]:
    """Each thing that was not analysed."""
    coverage = review.coverage
    left_out: list[Skipped | SetAside] = [*review.skipped, *coverage.set_aside]
    messages = [say("`{path}`: {reason}", path=entry.path, reason=entry.wording) for entry in left_out]
    messages += [
        say("{count:file/files} of {language}", count=count, language=language)
        for language, count in coverage.other_languages.items()
    ]
    messages += [
        say("`{glob}`: {count:file/files} excluded by the reviewer", glob=glob, count=count)
        for glob, count in coverage.excluded.items()
        if count
    ]
    if folder := review.target.subfolder:
        messages.append(say("everything outside `{folder}/`", folder=folder))
    last = Evidence(say("Behaviour at run time: nothing in the repo was run."))
    return [*map(Evidence, messages), *coverage.unknowns, last]
