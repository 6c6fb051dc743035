"""What the recipes run and expose, in words."""

from valhalla.records.answers.exposure import Exposure, ExposureKind
from valhalla.records.places import Evidence
from valhalla.records.review import Review
from valhalla.records.team_view import standing
from valhalla.records.terms import Consequence, Reach
from valhalla.records.text import Message, listing, say
from valhalla.report.answers.row import Row, Tone


def rows(review: Review) -> list[Row]:
    """One for the code that it runs, and one for whom it lets in or tells."""
    if review.answers is None:
        return []
    labels = {"runs": say("Runs"), "exposes": say("Exposes")}
    if review.answers.exposures is None:
        cause = Evidence(say("no Python was read, or the rules on this did not finish"))
        return [Row(key, label, say("unknown"), Tone.UNKNOWN, cause) for key, label in labels.items()]
    runs = [each for each in review.answers.exposures if each.kind is ExposureKind.RUNS]
    exposes = [each for each in review.answers.exposures if each.kind is not ExposureKind.RUNS]
    ids = {finding.id for finding in standing(review)}
    return [
        _row(
            "runs",
            labels["runs"],
            runs,
            ids,
            say("no unsafe pickle, `eval` or remote code was traced; not a guarantee"),
        ),
        _row(
            "exposes",
            labels["exposes"],
            exposes,
            ids,
            say("no server or upload was seen; not a guarantee"),
        ),
    ]


def _row(key: str, label: Message, found: list[Exposure], ids: set[str], nothing: Message) -> Row:
    if not found:
        return Row(key, label, say("none found"), Tone.PLAIN, Evidence(nothing))
    blocking = [each for each in found if each.blocks_main and each.finding in ids]
    # What the main recipe meets leads, and the gravest of the rest follows it.
    opened = [each for each in found if each.kind is ExposureKind.LISTENS and not each.is_minor]
    major = opened or [each for each in found if not each.is_minor] or found
    first = (blocking or [each for each in major if not each.is_aside] or major)[0]
    rest = [each for each in found if each is not first]
    message = _with_rest(first, [each for each in rest if _topic(each) != _topic(first)])
    if first.is_aside and (own := _loaded_by_main(rest)):
        said, path = own.evidence.message, own.evidence.location.path
        message = say(
            "{first}; in the main recipe (`{path}`), {second}", first=message, path=path, second=said
        )
    tone = Tone.FAILS if blocking else Tone.PLAIN if first.is_minor and not _is_idle(first) else Tone.CARE
    details = tuple(Evidence(_phrase(each), each.evidence.location) for each in rest)
    return Row(key, label, _word(first, found), tone, Evidence(message, first.evidence.location), details)


def _loaded_by_main(found: list[Exposure]) -> Exposure | None:
    """A side script's graver load must not read as if the main recipe had none."""
    loads = (each for each in found if each.rule == "unsafe-load" and each.finding)
    return next((each for each in loads if each.reach.is_met and not each.is_aside), None)


def _with_rest(first: Exposure, rest: list[Exposure]) -> Message:
    """One more is told in full if it is of another kind, or grave. Of other calls, the names will do."""
    message = _phrase(first)
    if first.kind is ExposureKind.RUNS:
        told = [each for each in rest[:1] if each.consequence is Consequence.RUNS_OUTSIDE_DATA]
    else:
        told = [e for e in rest if e.kind is not first.kind or not e.is_minor or _is_idle(e)]
        told.sort(key=lambda each: (each.is_minor, each.kind is first.kind))
    for second in told[:1]:
        said, path = second.evidence.message, second.evidence.location.path
        if path != first.evidence.location.path:
            said = say("in `{path}`, {message}", path=path, message=said)
        message = say("{first}; {second}", first=message, second=said)
    named = {_topic(each) for each in told[:1]}
    calls = [_topic(each) for each in rest if each.kind is ExposureKind.RUNS and _topic(each) not in named]
    if calls:
        message = say(
            "{known}; the repo also uses {names}", known=message, names=listing(dict.fromkeys(calls), 5)
        )
    return message


def _topic(exposure: Exposure) -> str:
    """Of two with the same, the line tells one."""
    if exposure.rule == "remote-code":
        return "trust_remote_code" if "hub.load" not in exposure.subject else "torch.hub.load"
    return exposure.evidence.message.text if exposure.kind is ExposureKind.LISTENS else exposure.subject


def _is_idle(exposure: Exposure) -> bool:
    return bool(exposure.rule) and not exposure.reach.may_run


def _word(first: Exposure, found: list[Exposure]) -> Message:
    if first.kind is not ExposureKind.RUNS:
        if first.is_minor and not _is_idle(first):
            listens = say("localhost only") if first.is_local else say("a server")
            return listens if first.kind is ExposureKind.LISTENS else say("optional uploads")
        alone = say("open, no login") if first.kind is ExposureKind.LISTENS else say("sends data")
        kinds = {each.kind for each in found if not each.is_minor}
        return say("open; sends data") if len(kinds) > 1 else alone
    if first.rule == "remote-code":
        return say("remote code")
    if first.rule == "unsafe-load" and first.consequence is not Consequence.RUNS_OUTSIDE_DATA:
        return say("unsafe YAML") if "yaml" in first.subject else say("pickle files")
    if first.rule == "unsafe-extract":
        return say("unchecked archives")
    return say("text as code") if first.consequence is Consequence.HAZARD else say("untrusted data")


def _phrase(exposure: Exposure) -> Message:
    message = exposure.evidence.message
    if _is_idle(exposure):
        return say("{message}, in code that no documented command is seen to run", message=message)
    if exposure.is_aside and exposure.kind is ExposureKind.LISTENS:
        return say("outside the main recipe, {message}", message=message)
    if exposure.is_aside:
        if exposure.entry.endswith((".py", ".ipynb")) and not exposure.entry.endswith("__init__.py"):
            return say("with `{entry}`, {message}", entry=exposure.entry, message=message)
        return say("in some uses, {message}", message=message)
    # The other phrases say what can happen, or name the command that does it.
    is_claim = exposure.kind is ExposureKind.SENDS or exposure.consequence is Consequence.RUNS_OUTSIDE_DATA
    is_claim |= exposure.rule in ("unsafe-eval", "unsafe-shell")
    if is_claim and exposure.rule and exposure.reach is not Reach.ALWAYS:
        return say("under some conditions, {message}", message=message)
    return message
