import csv
import json
import re
import shutil
import subprocess
import sys

import msgspec
import pytest

from tests.hub_server import LOADING
from tests.team.repos import FILES, here
from valhalla import TargetError, review
from valhalla.pipeline.reading import Reader
from valhalla.report.team_formats import batch_texts
from valhalla.scan.scanner import is_wanted
from valhalla.sources.folder import snapshot_of_folder
from valhalla.team import jobs
from valhalla.team.asking import Asking
from valhalla.team.batch import run_batch
from valhalla.team.batch_list import Listed, read_list


@pytest.fixture
def listed(tmp_path, write_repo):
    names = [write_repo(FILES | {"requirements.txt": pin}).name for pin in ("torch", "torch==2.6.0")]
    (tmp_path / "list.txt").write_text("\n".join(["# candidates", "=missing", *names, names[0]]))
    return tmp_path / "list.txt"


def test_one_bad_repo_fails_alone(valhalla, listed):
    assert "1 of 3 could not be reviewed" in valhalla("batch", listed, "-o", "out", status=2)
    with (valhalla.folder / "out/batch.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["target"] for row in rows] == ["repo1", "repo0", "'=missing"]
    assert int(rows[0]["score"]) > int(rows[1]["score"])
    assert "no folder" in rows[2]["error"]
    assert (valhalla.folder / "out" / rows[0]["report"]).is_file()


@pytest.mark.usefixtures("in_process")
def test_an_interrupted_batch_resumes(listed, tmp_path):
    repos, asked = read_list(listed), []

    def interrupted(pending):
        yield from here({"repo0": pending["repo0"]})
        raise KeyboardInterrupt

    def watched(pending):
        results = dict(here(pending))
        asked.append([name for name, data in results.items() if json.loads(data)["review"]])
        yield from results.items()

    with pytest.raises(KeyboardInterrupt):
        run_batch(repos, tmp_path / "out", interrupted)
    resumed = run_batch(repos, tmp_path / "out", watched)
    assert resumed == run_batch(repos, tmp_path / "out", watched, resume=False)
    run_batch(repos, tmp_path / "out", watched, asking=Asking(snippets=False))
    assert asked == [["repo1"], ["repo0", "repo1"], ["repo0", "repo1"]]


@pytest.mark.parametrize(
    ("code", "timeout", "cause"),
    [("import os; os._exit(9)", 60, "status 9"), ("import signal; signal.pause()", 0.1, "took over 0.1 s")],
)
def test_a_crash_or_a_hang_is_that_repos_failure(monkeypatch, code, timeout, cause):
    monkeypatch.setattr(jobs, "COMMAND", (sys.executable, "-c", code))
    assert cause in json.loads(jobs.run_isolated(b"", timeout, 1))["error"]


@pytest.mark.parametrize("switch", ["1", "0"])
def test_a_worker_asks_no_hub_that_the_user_switched_off(hub, index_server, write_repo, monkeypatch, switch):
    index_server.wheel("transformers", "1.0", files={"transformers/__init__.py": "AutoModel = dict"})
    with monkeypatch.context() as users:
        users.setenv("HF_HUB_OFFLINE", switch)
        request = msgspec.msgpack.encode(jobs.Job(str(write_repo(LOADING)), None, Asking(), 120))
    assert json.loads(jobs.run_isolated(request, 120, 1))["review"]
    assert bool(hub.requests) == (switch == "0")


@pytest.mark.usefixtures("in_process")
def test_a_parcel_is_reviewed_like_the_folder_that_it_came_from(write_repo):
    repo = write_repo(FILES | {"weights.bin": "0" * 99})
    expected, job = review(repo), jobs.with_parcel(jobs.Job(str(repo), None, Asking(), 60))
    shutil.rmtree(repo)
    assert "weights.bin" not in job.parcel.contents
    assert jobs.result_of(job).review == expected


@pytest.mark.usefixtures("in_process")
def test_a_finished_repo_is_kept_while_its_host_is_down(write_repo, tmp_path, monkeypatch):
    repos = {"o+n": Listed("https://a.invalid/o/n", None, "https://a.invalid/o/n")}
    answers = iter([snapshot_of_folder(write_repo(FILES), is_wanted)])

    def fetched(*_):
        for snapshot in answers:
            return snapshot
        raise TargetError("No answer.")

    monkeypatch.setattr(
        Reader, "snapshot", lambda _, target, ref: fetched() if isinstance(target, str) else target
    )
    first = run_batch(repos, tmp_path / "out", here)
    assert first.rows[0].result
    assert run_batch(repos, tmp_path / "out", here) == first
    assert run_batch(repos, tmp_path / "out", here, resume=False).rows[0].error == "No answer."


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.usefixtures("in_process")
def test_the_page_sorts_under_its_own_policy(listed, tmp_path):
    page = batch_texts(run_batch(read_list(listed), tmp_path / "out", here))["html"]
    # The policy is enforced from its tag on, so a script before that tag can stand in for the reader.
    click = "<script>onload = () => document.querySelector('[aria-sort] button').click()</script>"
    (tmp_path / "page.html").write_text(page.replace("<head>", f"<head>{click}"), encoding="utf-8")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    command = [
        "chromium",
        *flags,
        f"--user-data-dir={tmp_path / 'browser'}",
        "--dump-dom",
        tmp_path / "page.html",
    ]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert re.findall(r'href="./(\w+)/', page) == ["repo1", "repo0"] * 3
    assert re.findall(r'href="./(\w+)/', shown)[-2:] == ["repo0", "repo1"]
