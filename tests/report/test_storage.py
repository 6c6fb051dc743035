import errno
import json

import pytest

from tests.sources.repos import bytes_under
from valhalla import ValhallaError, load_review, render_report, write_reports


@pytest.fixture
def review(reviewed):
    return reviewed({"模型.py": "import torch\ndef load(path):\n    return torch.load(path)"})


def test_a_saved_review_renders_alike(review, tmp_path):
    written = write_reports(review, tmp_path / "new/out")
    assert sorted(written) == sorted((tmp_path / "new/out").glob("[!.]*"))
    saved = load_review(tmp_path / "new/out")
    assert saved == load_review(written[0]) == review
    for name, format in {"report.md": "markdown", "report.html": "html", "review.json": "json"}.items():
        assert (tmp_path / "new/out" / name).read_bytes() == render_report(saved, format).encode()


def test_the_evidence_log_holds_the_findings(review, tmp_path):
    write_reports(review, tmp_path)
    lines = (tmp_path / "evidence.jsonl").read_bytes().splitlines()
    assert [*map(json.loads, lines)] == json.loads((tmp_path / "review.json").read_bytes())["findings"] != []


def test_an_earlier_review_is_replaced_and_other_files_stay(review, reviewed, tmp_path):
    write_reports(reviewed({"a.py": "x = 1"}), tmp_path)
    (tmp_path / "notes.md").write_text("mine")
    write_reports(review, tmp_path)
    assert load_review(tmp_path) == review
    assert (tmp_path / "notes.md").read_text() == "mine"


@pytest.mark.parametrize("name", ["report.md", "review.json"])
def test_somebody_elses_file_is_left_alone(review, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ValhallaError, match="left alone"):
        write_reports(review, tmp_path)
    assert (tmp_path / name).read_text() == "{}"


def test_a_full_disk_loses_nothing(review, reviewed, tmp_path, monkeypatch):
    write_reports(reviewed({"a.py": "x = 1"}), tmp_path / "out")
    before = bytes_under(tmp_path / "out")

    def full_by_the_last_file(_descriptor):
        if any((tmp_path / "out").glob(".report.html.*")):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full_by_the_last_file)
    with pytest.raises(ValhallaError, match="No space"):
        write_reports(review, tmp_path / "out")
    assert bytes_under(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot open"),
        (b"", "not a saved review"),
        (b"\xff", "not a saved review"),
        (b'{"x":' + b"[" * 100_000, "not a saved review"),
        (b'{"schema_version": 1, "tool": {}}', "not a saved review"),
        (b'{"schema_version": 999, "tool": {}}', "newer Valhalla"),
    ],
    ids=["missing", "empty", "binary", "deep", "partial", "newer"],
)
def test_a_bad_file_gets_one_line(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "review.json").write_bytes(content)
    with pytest.raises(ValhallaError, match=cause) as caught:
        load_review(tmp_path)
    assert str(caught.value).isprintable()
