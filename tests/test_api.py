import pytest

import valhalla
from tests.conftest import ROOT


def test_every_public_name_loads_and_is_documented():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    for name in valhalla.__all__:
        assert getattr(valhalla, name).__doc__
        assert f"`{name}" in page
    assert not hasattr(valhalla, "no_such_name")


def test_a_review_from_python(write_repo, capfd, tmp_path, monkeypatch):
    repo, steps = write_repo({"model.py": "import torch", "old/a.py": "def ("}), []
    monkeypatch.chdir(tmp_path)
    review = valhalla.review(repo, only="testing", exclude="old", progress=steps.append)
    assert isinstance(review, valhalla.Review)
    assert {finding.dimension for finding in review.findings} == {"testing"}
    assert (review.skipped, review.coverage.excluded) == ((), {"old": 1})
    assert steps
    assert capfd.readouterr() == ("", "")
    assert list(tmp_path.iterdir()) == [repo]
    with pytest.raises(valhalla.ValhallaError, match="markdown"):
        valhalla.render_report(review, "pdf")


def test_errors(tmp_path):
    with pytest.raises(valhalla.TargetError, match="no folder"):
        valhalla.review(tmp_path / "missing")
    with pytest.raises(valhalla.ValhallaError, match="robustness"):
        valhalla.review(tmp_path, only=["speed"])
    with pytest.raises(valhalla.ValhallaError, match="at least 1"):
        valhalla.review(tmp_path, jobs=0)
