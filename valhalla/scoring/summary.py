"""The first screen: a verdict with its reason, and what to know first."""

from collections.abc import Iterator, Sequence

from valhalla.knowledge.policy import policy
from valhalla.records.answers import Answers
from valhalla.records.answers.commercial import Permission
from valhalla.records.answers.fit import FitState
from valhalla.records.answers.starts import StartState
from valhalla.records.places import Location
from valhalla.records.review import Finding, RecipeSummary, Score, Summary, Verdict
from valhalla.records.terms import Confidence, Consequence, Dimension, Reach, RepoKind, Severity, Zone
from valhalla.records.text import Message, joined, say, sentences

_MOST_FIRST = 5
_MOST_OF_A_KIND = 3  # so that the failures or one grave rule leave room for the rest
# With more points than this hanging on what could not be analysed, the score says too little.
_MOST_UNCERTAIN_POINTS = 20


def summary_of(
    score: Score,
    findings: Sequence[Finding],
    kind: RepoKind,
    is_whole: bool,
    answers: Answers | None,
    recipes: Sequence[RecipeSummary],
) -> Summary:
    """Judge the repo. `is_whole` is false where only some dimensions were asked for."""
    against = objections(answers, findings)
    is_stopped = bool(answers and answers.starts.state.is_failure)
    verdict, reason = _engineering(score, sum(f.is_blocker for f in findings), kind, is_whole, is_stopped)
    terms = answers.commercial if answers else None
    # No care makes up for terms that forbid the use, as it can for a fault or a small GPU.
    if terms and Permission.NO in (terms.code, terms.weights) and is_whole:
        verdict = Verdict.RISKY
    elif against and verdict is Verdict.SOUND:
        verdict = Verdict.CARE
    main = recipes[0].location if recipes else None
    first = _first(findings, answers.starts.findings if answers else (), main)
    return Summary(verdict, sentences(*against, reason), tuple(finding.id for finding in first))


def objections(answers: Answers | None, findings: Sequence[Finding]) -> list[Message]:
    """A sentence for each answer that stands against adopting the repo, however well it is engineered."""
    return list(_objections(answers, findings)) if answers else []


def _objections(answers: Answers, findings: Sequence[Finding]) -> Iterator[Message]:
    if answers.starts.state is StartState.INSTALL_FAILS:
        yield say("The main recipe does not install.")
    if answers.starts.state is StartState.START_FAILS:
        yield say("The main recipe does not start.")
    if answers.starts.later:
        yield say("The main recipe fails after it has started.")
    yield from bars(answers)
    if not answers.attacks.isdisjoint(finding.id for finding in findings):
        yield say("It runs untrusted data as code.")


def bars(answers: Answers) -> Iterator[Message]:
    """The failing answers that no finding tells of: terms that forbid the use, and a GPU that will not do."""
    if terms := answers.commercial:
        parts = (
            (terms.code, say("the code")),
            (terms.weights, say("the weights")),
            (terms.other_models, say("another model that it loads")),
        )
        if barred := [part for permission, part in parts if permission is Permission.NO]:
            yield say("No commercial use of {parts}.", parts=_any_of(barred))
    gpus = answers.fit.gpus if answers.fit else ()
    if unfit := [say("{name}", name=each.gpu) for each in gpus if each.state is FitState.DOES_NOT_FIT]:
        yield say("It does not fit on {gpus}.", gpus=_any_of(unfit))


def _any_of(names: Sequence[Message]) -> Message:
    *others, last = names
    return say("{others} or {last}", others=joined(others), last=last) if others else last


def _engineering(
    score: Score, blockers: int, kind: RepoKind, is_whole: bool, is_stopped: bool
) -> tuple[Verdict, Message]:
    if not is_whole:
        return Verdict.UNKNOWN, say("A verdict needs all five dimensions.")
    if score.total is None and kind is RepoKind.DOCS:
        return Verdict.UNKNOWN, say("It is a repo of docs, with no Python of its own to score.")
    if score.total is None or (gated := score.cautious) is None:
        return Verdict.UNKNOWN, say("There is no readable Python code to judge.")
    if score.total - gated > _MOST_UNCERTAIN_POINTS:
        return Verdict.UNKNOWN, say(
            "Too much could not be analysed: the score lies between {low} and {high}.",
            low=gated,
            high=score.total,
        )
    reason, is_blocked = _reason(score, blockers), blockers or is_stopped
    if kind is RepoKind.DOCS:
        reason = say("This judges the docs and demos, not the model's code. {reason}", reason=reason)
    if kind is RepoKind.RELEASE:
        reason = say("{reason} This judges the release's files, not the model's quality.", reason=reason)
    # Nobody depends on a demo, so its habits alone put no adopter at risk.
    can_be_risky = is_blocked or kind is not RepoKind.DOCS
    floor = policy().verdicts["risky_with_blocker_below" if is_blocked else "risky_below"]
    if can_be_risky and score.total < floor:
        return Verdict.RISKY, reason
    is_sound = gated >= policy().verdicts["sound_from"] and not is_blocked
    return Verdict.SOUND if is_sound else Verdict.CARE, reason


def _reason(score: Score, blockers: int) -> Message:
    scored = sorted((value, dimension) for dimension, value in score.dimensions.items() if value is not None)
    weak = [_named(*entry) for entry in scored[:3] if entry[0] < policy().verdicts["risky_below"]]
    if weak:
        state = say("Weak in {dimensions}.", dimensions=joined(weak))
    else:
        state = say("No dimension is weak; the lowest is {dimension}.", dimension=_named(*scored[0]))
    if blockers:
        return say("{count:blocker/blockers} to deal with first. {state}", count=blockers, state=state)
    return state


def _named(value: int, dimension: Dimension) -> Message:
    return say("{dimension} ({score})", dimension=Message(dimension.value), score=value)


def _first(findings: Sequence[Finding], failures: Sequence[str], main: Location | None) -> list[Finding]:
    """What an adopter would act on, the gravest first. Only those of high severity may share a rule."""
    pressing = _one_for_each_line([f for f in findings if f.id in failures or _calls_for_action(f, main)])
    leaders: dict[str, Finding] = {}
    for finding in pressing:
        leaders.setdefault(finding.rule, finding)
    grave = [finding for finding in pressing if finding.severity.rank >= Severity.HIGH.rank]
    wanted = [
        *[finding for finding in pressing if finding.id in failures][:_MOST_OF_A_KIND],
        *(finding for finding in (*leaders.values(), *grave) if finding.is_blocker),
        *grave[:_MOST_OF_A_KIND],
        *sorted(leaders.values(), key=_urgency),
        *grave,
    ]
    ids = list(dict.fromkeys(finding.id for finding in wanted))[:_MOST_FIRST]
    chosen = [finding for finding in pressing if finding.id in ids]
    head = [f for f in chosen if f.id in failures or f.severity is not Severity.MEDIUM]
    return [*head, *sorted((finding for finding in chosen if finding not in head), key=_urgency)]


def _one_for_each_line(findings: Sequence[Finding]) -> list[Finding]:
    """Two rules that cite one line mostly tell of one cause, and one rule of two, such as two packages."""
    rules: dict[Location, str] = {}
    return [f for f in findings if not f.location.line or rules.setdefault(f.location, f.rule) == f.rule]


def _urgency(finding: Finding) -> tuple[bool, bool]:
    """What every run meets goes first, and of that what breaks."""
    return finding.reach is not Reach.ALWAYS, not (
        finding.consequence is None or finding.consequence.is_failure
    )


def _calls_for_action(finding: Finding, main: Location | None) -> bool:
    if finding.confidence is Confidence.LOW or finding.severity.rank < Severity.MEDIUM.rank:
        return False
    if finding.rule in policy().first_only_as_blockers and not finding.is_blocker:
        return False
    if finding.severity is not Severity.MEDIUM or finding.consequence in (None, Consequence.RESTRICTS_USE):
        return True
    if finding.consequence is Consequence.LACKS_BASICS:
        # An adopter must make up for a missing manifest. Missing tests or docs are for the scores to show.
        return finding.dimension in (Dimension.DEPENDENCIES, Dimension.ROBUSTNESS)
    if finding.confidence is not Confidence.HIGH or not finding.reach.is_met:
        return False
    # Behind a condition in a tool or in training, only a reader who starts there comes by.
    is_aside = finding.zone is not None and (finding.zone is Zone.TRAINING or not finding.zone.is_core)
    return finding.reach is Reach.ALWAYS or not is_aside or main in finding.chain
