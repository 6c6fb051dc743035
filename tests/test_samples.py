"""The sample repos show every rule, and the rule reference describes each."""

import pytest

import valhalla
from scripts import write_docs
from tests.conftest import ROOT
from valhalla.records.terms import Severity


@pytest.fixture(scope="module")
def samples():
    folders = sorted(path for path in (ROOT / "sample_repos").iterdir() if path.is_dir())
    return {folder.name: valhalla.review(folder, cache=False, jobs=1) for folder in folders}


def test_the_healthy_repo_has_nothing_above_low(samples):
    healthy = samples["healthy"]
    assert [f.observation for f in healthy.findings if f.severity.rank > Severity.LOW.rank] == []
    assert (healthy.summary.verdict, healthy.triage.advice) == ("sound", "go deeper")
    assert healthy.strengths


def test_the_samples_rank_as_their_names_say(samples):
    assert (
        samples["neglected"].score.total < samples["overgrown"].score.total < samples["healthy"].score.total
    )
    assert (samples["neglected"].summary.verdict, samples["neglected"].triage.advice) == ("risky", "stop")


def test_every_sample_is_analysed_whole(samples):
    for review in samples.values():
        assert review.skipped == ()
        assert [entry.rule for entry in review.score.rules if entry.state == "unknown"] == []


def test_every_citation_is_true(samples):
    for name, review in samples.items():
        for finding in (finding for finding in review.findings if finding.location.line):
            lines = (ROOT / "sample_repos" / name / finding.location.path).read_text().split("\n")
            assert finding.snippet == lines[finding.location.line - 1].strip()[:200]


def test_the_summary_fits_one_screen(samples):
    for review in samples.values():
        lines = valhalla.render_report(review, "text").splitlines()
        assert len(lines) <= 40
        assert max(map(len, lines)) <= 100
        assert len(review.summary.first) <= 5


def test_the_rule_reference_is_current():
    page = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    assert page == write_docs.rule_reference(), "run `make docs`"
