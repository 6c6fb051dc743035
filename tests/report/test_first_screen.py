"""The order and the size of what a reader sees first, in every format."""

import json

import pytest
from msgspec.structs import replace

from tests.conftest import ROOT
from valhalla import load_review, render_report
from valhalla.records.answers.starts import Starts, StartState
from valhalla.records.terms import Confidence, Consequence, Severity
from valhalla.records.text import verbatim
from valhalla.report.answers import screen
from valhalla.report.formats import render_triage

FORMATS = ("text", "markdown", "html")


@pytest.mark.parametrize("format", FORMATS)
def test_the_answers_come_first_then_findings_with_their_fix_then_the_scores(sample, format):
    text = render_report(sample, format).rpartition("</style>")[2]
    parts = (
        "Whether it starts",
        "Hardware",
        "Last commit",
        "Know first",
        "Fix:",
        "architecture",
        "What it is",
    )
    assert sorted(parts, key=text.index) == list(parts)


def test_triage_and_sarif_carry_the_answers(sample):
    rows = screen.rows(sample)
    for format in ("text", "markdown"):
        head = render_triage(sample, format).partition("Can you name")[0]
        assert [row.key for row in rows if str(row.label) in head] == [row.key for row in rows] != []
    answers = json.loads(render_report(sample, "sarif"))["runs"][0]["properties"]["answers"]
    assert {key: each["tone"] for key, each in answers.items()} == {row.key: row.tone for row in rows}


@pytest.mark.parametrize("format", FORMATS)
def test_a_start_does_not_hide_that_another_documented_step_fails(sample, format):
    def shown(consequence):
        grade = {"severity": Severity.HIGH, "confidence": Confidence.HIGH, "consequence": consequence}
        answers = replace(sample.answers, starts=Starts(state=StartState.STARTS, reason=verbatim("Fine.")))
        return render_report(
            replace(sample, answers=answers, findings=(replace(sample.findings[0], **grade),)), format
        )

    assert "But 1 other documented step fails." in shown(Consequence.CANNOT_START)
    assert "It should install and start." in shown(Consequence.RESTRICTS_USE)


def test_a_review_without_answers_keeps_its_own_lines():
    saved = load_review(ROOT / "tests/compatibility/review-v1.json")
    assert [row.key for row in screen.rows(saved)] == ["hardware"]
    assert f"Licence    {saved.target.licence_evidence.message}" in render_report(saved, "text")
    assert "Deployment checklist" in render_report(saved, "markdown")


def test_long_answers_cost_the_summary_its_lesser_lines_and_it_says_so(sample, monkeypatch):
    rows = screen.rows(sample)[:1]
    monkeypatch.setattr(screen, "rows", lambda _: rows * 18)
    first = tuple(finding.id for finding in sample.findings[:5])
    text = render_report(replace(sample, summary=replace(sample.summary, first=first)), "text")
    assert len(text.splitlines()) <= 40
    assert "the report has the rest" in text
    assert all(f"{name} {score}" in text for name, score in sample.score.dimensions.items())


def test_the_failure_that_opens_the_summary_is_not_said_twice(sample):
    finding = sample.first_findings[0]
    reason, place = finding.wording.observation, finding.location
    failing = Starts(state=StartState.START_FAILS, reason=reason, location=place, findings=(finding.id,))
    text = render_report(replace(sample, answers=replace(sample.answers, starts=failing)), "text")
    words = " ".join(text.split())
    assert words.count(finding.observation) == 1
    assert f"The failure at the top. Fix: {finding.fix}" in words
