import gzip
import json
import os
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace

from tests.conftest import ROOT
from tests.dry_runs import TRACE
from tests.team.repos import FILES, MODEL, finding_of
from valhalla.records.baseline import Baseline
from valhalla.records.notes import Judgement
from valhalla.records.places import Location
from valhalla.report import sarif
from valhalla.report.escaping import inert
from valhalla.report.formats import render_report
from valhalla.report.schema import review_schema
from valhalla.team.authoring import signed, verdict_on
from valhalla.team.log import with_notes

OFFICIAL = Path(os.environ.get("SARIF_SCHEMA", ROOT.parent / "shared" / "sarif-schema-2.1.0.json"))


@pytest.fixture
def full(reviewed):
    """A review with a verdict, a baseline, an absence, an unreadable file and an awkward path."""
    review = reviewed(FILES | {"net/模型 #1.py": "import einops\n", "broken.py": "def ("})
    finding = finding_of(review, "dependency-unpinned")
    note = signed(verdict_on(review, finding.id, Judgement.ACCEPTED, "Known."), review, "one")
    return replace(
        with_notes(review, [note]), baseline=Baseline(None, (finding_of(review, "tests-missing").id,))
    )


def run_of(review):
    (run,) = json.loads(sarif.sarif(review))["runs"]
    return run


@pytest.mark.skipif(not OFFICIAL.is_file(), reason="the official schema is absent; set SARIF_SCHEMA")
def test_sarif_is_valid(full):
    traced = replace(full, findings=(replace(full.findings[0], trace=TRACE),))
    for review in (full, traced, replace(full, findings=())):
        jsonschema.validate(json.loads(sarif.sarif(review)), json.loads(OFFICIAL.read_bytes()))


def test_sarif_has_what_github_needs(full):
    run = run_of(full)
    assert len(run["results"]) == len(full.findings) - 1
    uris = set()
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        (location,) = result["locations"]
        assert location["physicalLocation"]["region"]["startLine"] >= 1
        uris.add(location["physicalLocation"]["artifactLocation"]["uri"])
        assert rule["id"] != "dependency-unpinned"  # waived
        assert (result["baselineState"] == "new") == (rule["id"] == "tests-missing")
    assert "net/%E6%A8%A1%E5%9E%8B%20%231.py" in uris
    assert "." not in uris
    assert "1 finding is waived" in json.dumps(run["invocations"])
    assert "broken.py" in json.dumps(run["invocations"])


def test_fingerprints_are_distinct_and_survive_moved_lines(before, reviewed):
    moved = reviewed(FILES | {"net/model.py": "\n\n" + MODEL})
    old, new = (
        [r["partialFingerprints"]["primaryLocationLineHash"] for r in run_of(x)["results"]]
        for x in (before, moved)
    )
    assert old == new
    assert len(set(old)) == len(old)


def test_sarif_is_cut_to_githubs_limits_and_says_so(before, monkeypatch):
    first = replace(before.findings[0], related=tuple(Location("a.py", n) for n in range(1, 2000)))
    many = (first, *(replace(first, id=f"{n:012x}", related=()) for n in range(5_009)))
    run = run_of(replace(before, findings=many))
    assert (len(run["results"]), len(run["results"][0]["relatedLocations"])) == (5_000, 99)
    assert "10 findings are left out" in json.dumps(run["invocations"])
    monkeypatch.setattr(sarif, "MOST_GZIPPED_BYTES", 3_000)
    text = sarif.sarif(replace(before, findings=many[:300]))
    assert len(gzip.compress(text.encode())) <= 3_000
    assert "left out" in text


def test_the_published_schema_is_current():
    assert (ROOT / "docs" / "review.schema.json").read_text(encoding="utf-8") == review_schema(), (
        "run `make docs`"
    )


def test_the_schema_takes_a_review_and_refuses_a_wrong_one(full):
    validator, saved = (
        jsonschema.Draft202012Validator(json.loads(review_schema())),
        json.loads(render_report(full, "json")),
    )
    validator.validate(saved)
    saved["findings"][0]["severity"] = "dire"
    assert not validator.is_valid(saved)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "' @SUM(A1)"),
        ("-2", "'-2"),
        ("＝1", "'＝1"),
        ("a;+1", "a;'+1"),
        ("a-b", "a-b"),
    ],
)
def test_no_cell_is_a_formula(text, cell):
    assert inert(text) == cell
