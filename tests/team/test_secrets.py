"""No secret reaches what a team shares. All secrets are invented."""

import json
import os
from pathlib import Path

import msgspec
import pytest

from tests.secrecy.test_outputs import holding
from tests.sources.repos import make_repo
from valhalla import load_review, render_report, review
from valhalla.team import jobs
from valhalla.team.asking import Asking


def written(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def job_for(repo):
    return jobs.Job(str(repo), None, Asking(), 60)


@pytest.mark.usefixtures("jobs_in_process")
def test_no_command_for_teams_shows_a_secret(valhalla, write_repo, tmp_path):
    one, other = write_repo(holding("otter-99")), write_repo(holding("otter-77") | {"b.py": "import gone"})
    (tmp_path / "list").write_text(one.name)
    shown = [valhalla("batch", tmp_path / "list", "-o", "batch")]
    saved = valhalla.folder / "batch" / one.name
    finding = next(
        f for f in json.loads((saved / "review.json").read_text())["findings"] if "*" in f["snippet"]
    )
    note = ("It logs in with password=otter-55", "--impact", "HF_TOKEN=otter-44 leaks", "--severity", "low")
    shown += [
        valhalla("note", "add", saved, *note, "--at", "train.py:6", "--repo", one, "--author", "a"),
        valhalla("note", "verdict", saved, finding["id"], "accepted", "--reason", "api_key=otter-33"),
        valhalla("note", "list", saved),
        valhalla("report", saved),
        valhalla("compare", saved, other),
        valhalla("diff", saved, other),
    ]
    assert "password=***" in (saved / "notes.jsonl").read_text()
    assert "--hf_token ***" in written(valhalla.folder / "reports/diff")
    assert "otter" not in written(valhalla.folder) + "".join(shown)


@pytest.mark.usefixtures("in_process")
def test_a_worker_gets_no_secret_and_gives_the_same_review(write_repo):
    repo = write_repo(holding("otter-99") | {".netrc": "otter"})
    job = jobs.with_parcel(job_for(repo))
    assert b"otter" not in msgspec.msgpack.encode(job)
    assert jobs.result_of(job).review == review(repo)


@pytest.mark.usefixtures("in_process")
def test_a_resume_stamp_follows_the_code_and_no_secret(write_repo):
    repo = write_repo(holding("otter-99") | {"login.conf": "password = otter-99"})
    first = jobs.result_of(job_for(repo)).content
    for path in filter(lambda path: path.is_file(), repo.rglob("*")):
        path.write_text(path.read_text().replace("otter-99", "heron-12"))
    assert jobs.result_of(job_for(repo)).content == first
    (repo / "configs/a.yaml").write_text((repo / "configs/a.yaml").read_text().replace("lr: 1", "lr: 2"))
    assert jobs.result_of(job_for(repo)).content != first


def test_a_review_that_was_saved_unmasked_passes_no_secret_on(valhalla, reviewed, write_repo):
    saved = msgspec.json.encode(reviewed(holding("otter-99"))).decode().replace("***", "otter-99")
    old = json.loads(saved)
    for finding in old["findings"]:
        del finding["marks"]
    folder = write_repo({"review.json": json.dumps(old)})
    assert "PLAIN=otter-99" in saved
    shown = [
        valhalla("report", folder, "--format", "sarif", "-o", "again"),
        valhalla("compare", folder, folder),
        valhalla("diff", folder, folder),
        render_report(load_review(folder), "json"),
    ]
    assert "PLAIN=***" in written(valhalla.folder / "again")
    assert "otter" not in written(valhalla.folder) + "".join(shown)


@pytest.mark.usefixtures("jobs_in_process")
def test_with_no_cache_no_command_keeps_a_repos_files(valhalla, index_server, tmp_path):
    index_server.wheel("einops", "1.0")
    files = {"run.py": 'password = "otter-99"\n', "requirements.txt": "einops\n"}
    url, cache = make_repo(tmp_path / "net", files).as_uri(), Path(os.environ["XDG_CACHE_HOME"])
    (tmp_path / "list").write_text(url)
    batch = ("batch", tmp_path / "list", "-o", "batch", "--offline")
    compare = ("compare", url, make_repo(tmp_path / "other", files).as_uri(), "-o", "both", "--offline")
    note = ("Odd.", "--impact", "Some.", "--severity", "low", "--at", "run.py:1", "--author", "a")
    valhalla(*batch, "--no-cache")
    valhalla(*compare, "--no-cache")
    for saved in valhalla.folder.glob("*/*/review.json"):
        valhalla("note", "add", saved, *note, "--no-cache")
    valhalla(*batch, "--fresh", "--no-cache")  # now with a cited line to look up
    valhalla(*compare, "--no-cache")
    valhalla("diff", url, url, "--offline", "--no-cache")
    valhalla("lock", url, "--from", "requirements.txt", "--no-cache")
    assert not [path for path in cache.rglob("*") if path.is_file()]
    valhalla("diff", url, url, "--offline")
    assert any("otter-99" in path.read_text() for path in cache.rglob("run.py"))
