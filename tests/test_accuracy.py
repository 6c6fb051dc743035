"""The published figures are those of the data."""

from benchmarks import unseen_figures
from tests.conftest import ROOT
from valhalla.knowledge.policy import policy


def test_the_page_has_the_tables_that_the_verdicts_give():
    page = (ROOT / "docs/accuracy.md").read_text(encoding="utf-8")
    assert [table for table in unseen_figures.tables() if table not in page] == []


def test_every_listed_repo_has_its_verdicts():
    listed = {row["repo"] for row in unseen_figures.read("repos")}
    for name in ("installs", "answers", "findings", "facts"):
        assert {row["repo"] for row in unseen_figures.read(name)} == listed


def test_a_rule_that_was_under_80_percent_true_is_off_the_first_screen():
    judged = [row for row in unseen_figures.read("findings") if row["is_true"] != "unchecked"]
    shares = {
        rule: unseen_figures.Share.of(row["is_true"] == "yes" for row in judged if row["rule"] == rule)
        for rule in {row["rule"] for row in judged}
    }
    weak = {rule for rule, share in shares.items() if not share.reaches(80)}
    assert weak and weak <= policy().first_only_as_blockers
