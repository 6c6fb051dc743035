"""Runs a rule, so that its crash costs that rule alone."""

from dataclasses import dataclass

from valhalla.index.repo import RepoIndex
from valhalla.model.review import WHOLE_REPO
from valhalla.model.text import say
from valhalla.probes.rule import Rule
from valhalla.probes.scope import exemption
from valhalla.probes.tally import Tally


@dataclass(frozen=True)
class Outcome:
    """What one rule found."""

    rule: Rule
    tally: Tally
    has_crashed: bool = False


def run(rule: Rule, repo: RepoIndex) -> Outcome:
    """Check the repo. What a crashed rule had found so far is dropped, since it may be half true."""
    tally = Tally()
    try:
        if reason := exemption(rule, repo):
            tally.not_applicable(reason)
        else:
            rule.check(repo, tally)
    except Exception as error:  # noqa: BLE001
        tally = Tally()
        message = say(
            "The rule `{rule}` crashed ({error}), so its result is unknown.",
            rule=rule.text.id,
            error=f"{type(error).__name__}: {error}"[:160],
        )
        tally.unknown(WHOLE_REPO, message)
        return Outcome(rule, tally, has_crashed=True)
    return Outcome(rule, tally)
