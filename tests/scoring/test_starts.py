"""The answer, and what it does to the score, the verdict and the triage."""

import dataclasses
from contextlib import suppress
from datetime import date

import pytest
from msgspec.structs import replace

from tests.dry_runs import FILES, TRACE, install_fault, start_fault
from valhalla.analyses.startup.dry_run import DryRun
from valhalla.pipeline import review_of
from valhalla.records.answers.starts import Doubt, StartState
from valhalla.records.packages import IndexUnavailableError
from valhalla.records.review import RECIPE_FAILS, Advice, Answer, Verdict
from valhalla.records.terms import Confidence, Dimension
from valhalla.records.text import verbatim
from valhalla.scoring.advice import advised
from valhalla.scoring.summary import summary_of
from valhalla.team.rescoring import team_score

DEPENDENCIES = Dimension.DEPENDENCIES


def test_an_answer_records_the_python_the_day_and_every_version(published, reviewed):
    starts = reviewed(FILES, python="3.10", as_of=date(2024, 5, 12)).starts
    assert (starts.state, starts.doubt, starts.findings) == (StartState.STARTS, None, ())
    assert (starts.python, starts.as_of, starts.packages) == ("3.10", date(2024, 5, 12), {"feathers": "1.0"})


def test_offline_it_is_unknown_whatever_the_rules_find_and_holds_no_date(plant, reviewed):
    plant(install_fault(), start_fault())
    review = reviewed(FILES)
    assert (review.starts.state, review.starts.doubt) == (StartState.UNKNOWN, Doubt.OFFLINE)
    assert (review.starts.as_of, review.score.dependencies_at_most) == (None, None)


def test_failures_lead_in_the_order_that_they_are_met(published, plant, reviewed):
    plant(start_fault("later", trace=(*TRACE[:2], TRACE[-1])), start_fault("sooner"))
    plant(install_fault(), rule="manifest-broken")
    review = reviewed(FILES)
    assert (review.starts.state, review.starts.reason.text) == (StartState.INSTALL_FAILS, "It is refused.")
    assert [finding.subject for finding in review.findings[:3]] == ["feathers", "sooner", "later"]
    assert review.starts.findings == review.summary.first[:3] == tuple(f.id for f in review.findings[:3])
    assert review.findings[1].trace == TRACE


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        (start_fault(), StartState.START_FAILS),
        (start_fault(confidence=Confidence.MEDIUM), StartState.STARTS),
        (start_fault(stops_main=False), StartState.STARTS),
        (install_fault("README.md", 4), StartState.INSTALL_FAILS),
        (install_fault(confidence=Confidence.MEDIUM), StartState.STARTS),
        (install_fault("README.md", 1), StartState.STARTS),
        (install_fault("extra/requirements.txt"), StartState.STARTS),
    ],
)
def test_only_a_sure_fault_of_the_main_recipe_is_a_failure(published, plant, reviewed, fault, state):
    plant(fault)
    assert reviewed(FILES | {"extra/requirements.txt": "feathers\n"}).starts.state is state


def test_a_long_observation_gives_a_short_reason(published, plant, reviewed):
    plant(dataclasses.replace(start_fault(), observation=verbatim("Very long. " * 30)))
    assert reviewed(FILES).starts.reason.text == "It stops at `moult`, inside feathers 1.0."


def test_the_state_does_not_depend_on_what_is_reported(published, plant, reviewed):
    plant(start_fault())
    review = reviewed(FILES, dimensions=[Dimension.TESTING])
    assert (review.starts.state, review.starts.findings) == (StartState.START_FAILS, ())
    assert review.score.dimensions[DEPENDENCIES] is None


def test_a_failure_holds_dependencies_to_40_and_the_points_add_up(published, plant, reviewed):
    working = reviewed(FILES).score
    plant(start_fault())
    score = reviewed(FILES).score
    assert working.dimensions[DEPENDENCIES] > score.dimensions[DEPENDENCIES] == 40
    assert score.gated == score.total < working.total == working.gated
    assert round(sum(rule.points_lost for rule in score.rules), 1) == 100 - score.total
    assert score.rules[-1].rule == RECIPE_FAILS


def test_the_team_lifts_the_hold_only_by_waiving_every_failure(published, plant, reviewed):
    plant()
    working = reviewed(FILES).score
    plant(start_fault("one"), start_fault("two"))
    review = reviewed(FILES)
    others = {f.id for f in review.findings if f.dimension is DEPENDENCIES} - {review.starts.findings[0]}
    assert any(f.failed_units for f in review.findings if f.id in others)
    held, lifted = team_score(review, others), team_score(review, review.starts.findings)
    assert (held.dimensions[DEPENDENCIES], held.total) == (40, review.score.total)
    assert (lifted.dimensions, lifted.total) == (working.dimensions, working.total)


def test_a_failure_rules_out_sound_and_going_deeper_but_an_unknown_does_not(reviewed):
    review = reviewed(FILES)
    score = replace(review.score, total=80, gated=68, gated_if_it_starts=80)
    points = tuple(replace(point, answer=Answer.YES) for point in review.triage.points)
    failing = replace(review.answers, starts=replace(review.starts, state=StartState.START_FAILS, doubt=None))
    unknown, fails = (
        summary_of(score, (), review.target.kind, True, s, ()) for s in (review.answers, failing)
    )
    assert (unknown.verdict, fails.verdict) == (Verdict.SOUND, Verdict.CARE)
    assert advised(points, (), review.answers).advice is Advice.GO_DEEPER
    triage = advised(points, (), failing)
    assert triage.advice is Advice.CAUTION
    assert all(said.reason.text.startswith("The main recipe does not start.") for said in (fails, triage))


def test_a_crash_in_the_dry_run_costs_that_answer_alone_and_happens_once(published, index, monkeypatch):
    tries = []

    def crashing(program, *_, stopped=None):
        if stopped:
            return DryRun(program, stopped=stopped)
        tries.append(program)
        raise KeyError("beak")

    monkeypatch.setattr("valhalla.analyses.repo.DryRun", crashing)
    review = review_of(index(FILES))
    assert (review.starts.state, review.starts.doubt, len(tries)) == (
        StartState.UNKNOWN,
        Doubt.INTERRUPTED,
        1,
    )
    assert "KeyError" in review.starts.reason.text
    assert review.coverage.is_cut_short
    assert all(rule.state != "unknown" for rule in review.score.rules)


def test_no_failure_proves_nothing_where_a_rule_that_finds_them_crashed(published, plant, index):
    plant(lambda _: 1 / 0)
    starts = review_of(index(FILES)).starts
    assert (starts.doubt, starts.reason.text) == (Doubt.UNCLEAR, "`dependency-skew` did not finish")


@pytest.mark.parametrize(
    ("faults", "state"), [((), StartState.UNKNOWN), ((start_fault(),), StartState.START_FAILS)]
)
def test_an_index_that_fails_late_is_noted_though_a_rule_hid_it(published, plant, index, faults, state):
    def ask(repo):
        published.status = 401
        with suppress(IndexUnavailableError):
            repo.installs.index.releases("talons", "3.11")

    plant(ask, *faults)
    starts = review_of(index(FILES)).starts
    assert starts.state is state
    assert starts.interruption is not None
