"""The five scouting points of a model release, which has no layout, lock file or tests to ask about."""

from collections.abc import Mapping

from valhalla.analyses.repo import Repo
from valhalla.probes.tally import Tally
from valhalla.records.places import Evidence, Location
from valhalla.records.review import Answer
from valhalla.records.terms import Severity
from valhalla.records.text import Message, say

Reply = tuple[Answer, list[Evidence]]
_AGREEMENT = (
    "release-file-broken",
    "chat-template-broken",
    "chat-turn-unstopped",
    "chat-template-missing",
    "token-id-mismatch",
    "vocabulary-overflow",
    "context-length-mismatch",
)


def release_replies(repo: Repo, tallies: Mapping[str, Tally]) -> dict[str, tuple[Message, Reply]]:
    """Each question with its answer, by key."""
    card = Evidence(say("There is a model card."), Location(repo.release.card_path or ".", None))
    agreed = Evidence(say("No file contradicts another."))
    return {
        "card": (say("Does it have a model card?"), _judged(tallies, card, "model-card-missing")),
        "licence": (
            say("Does it name a licence?"),
            _judged(tallies, repo.profile.licence.evidence, "model-licence-missing"),
        ),
        "agreement": (
            say("Do the config, tokenizer and chat template agree?"),
            _judged(tallies, agreed, *_AGREEMENT),
        ),
        "weights": (
            say("Are the weights whole, and loadable without unpickling?"),
            _judged(
                tallies, Evidence(say("No shard is missing.")), "weight-shard-missing", "pickle-only-weights"
            ),
        ),
        "remote-code": (
            say("Does it load without running code of its own?"),
            _remote_code(repo, tallies["auto-map-broken"]),
        ),
    }


def _judged(tallies: Mapping[str, Tally], otherwise: Evidence, *rules: str) -> Reply:
    chosen = [tallies[rule] for rule in rules]
    faults = [each for tally in chosen for each in tally.graded if each.severity is not Severity.INFO]
    if faults:
        is_slight = all(each.severity is Severity.LOW for each in faults)
        told = [Evidence(fault.observation, fault.site.location) for fault, *_ in faults[:3]]
        return Answer.PARTLY if is_slight else Answer.NO, told
    if unknowns := [unknown for tally in chosen for unknown in tally.unknowns]:
        return Answer.UNKNOWN, unknowns[:2]
    if not any(tally.passed.total() for tally in chosen):
        return Answer.UNKNOWN, [Evidence(say("The files that would show it are not there."))]
    return Answer.YES, [praise for tally in chosen for praise in tally.strengths][:2] or [otherwise]


def _remote_code(repo: Repo, tally: Tally) -> Reply:
    for path in repo.release.facts:
        value, place = repo.release.setting(path, "auto_map")
        if value and "/" not in path:
            message = say("`auto_map` names code that `trust_remote_code=True` runs.")
            faults = [Evidence(fault.observation, fault.site.location) for fault in tally.faults[:1]]
            return Answer.NO, [Evidence(message, place), *faults, *tally.unknowns[:1]]
    if repo.release.config is None or not repo.release.config.architectures:
        return Answer.UNKNOWN, [Evidence(say("No config says what loads it."))]
    return Answer.YES, [Evidence(say("No config has an `auto_map`."))]
