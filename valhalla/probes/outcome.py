"""Runs a rule, so that a crash or a runaway costs that rule alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import Rule
from valhalla.probes.scope import exemption
from valhalla.probes.tally import Tally
from valhalla.program.budget import OverBudgetError, within_budget
from valhalla.program.conditions.machine import Machine
from valhalla.records.packages import IndexUnavailableError
from valhalla.records.places import WHOLE_REPO
from valhalla.records.text import say


@dataclass(frozen=True)
class Outcome:
    """What one rule found."""

    rule: Rule
    tally: Tally
    has_crashed: bool = False  # or was stopped at its budget


def run(rule: Rule, repo: Repo, machines: Sequence[Machine] = ()) -> Outcome:
    """Check the repo. What an unfinished rule had found so far is dropped, since it may be half true."""
    try:
        return Outcome(rule, within_budget(lambda: _tally_of(rule, repo, machines)))
    except OverBudgetError as error:
        message = say(
            "The rule `{rule}` was stopped at the limit {limit}, so its result is unknown.",
            rule=rule.text.id,
            limit=str(error),
        )
    except IndexUnavailableError as error:
        message = say(
            "The result of the rule `{rule}` is unknown: {cause}.", rule=rule.text.id, cause=error.cause
        )
    except Exception as error:  # noqa: BLE001
        message = say(
            "The rule `{rule}` crashed ({error}), so its result is unknown.",
            rule=rule.text.id,
            error=f"{type(error).__name__}: {error}"[:160],
        )
    tally = Tally()
    tally.unknown(WHOLE_REPO, message)
    return Outcome(rule, tally, has_crashed=True)


def _tally_of(rule: Rule, repo: Repo, machines: Sequence[Machine]) -> Tally:
    targets = () if rule.text.weight else machines  # so that no machine can move a score
    tally = Tally(lambda site: repo.places.of(site), rule.text.consequence, targets)
    if reason := exemption(rule, repo):
        tally.not_applicable(reason)
    else:
        rule.check(repo, tally)
    return tally
