"""A folder in a work tree is held against what git itself says of it."""

import json
import os
import random

import pytest
from typer.testing import CliRunner

from tests.sources.repos import commit, git, make_repo, paths, reasons, write
from valhalla import pipeline
from valhalla.cli import app
from valhalla.report import phrases
from valhalla.report.formats import render_report
from valhalla.sources import open_model

NAMES = ["a.py", "b.log", "keep.log", "sp ace", "end ", "#x", "!x", "Up.PY", "模型.py"]
FOLDERS = ["", "d/", "d/e/", "d/e/d/", "out/", "out/d/", "x.log/"]
PATTERNS = [
    *("*", "!*/", "!*.py", "*.log", "!keep.log", "d", "d/", "/d", "!d", "!d/", "d/*", "d/**", "!d/**/"),
    *("**/e", "d/**/a.py", "!/a.py", "out/", "!out/d", "/*", "e/", "!e/", "*.[lp]*", "?.py", "sp ace  "),
    *("end\\ ", "#x", "\\#x", "\\!x", "*/", "**", "**/", "d/e", "!d/e/a.py", "[z-a]", "a.py\\", "/", "!"),
    *("up.py", "模*", "a.py/"),
]


def by_git(folder, *options):
    listed = git(folder, *options, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(filter(None, listed.split("\0")))


def ignored(snapshot):
    return {entry.path: entry.reason.text for entry in snapshot.ignored}


def test_random_ignore_lists_agree_with_git(tmp_path, snap):
    repo = make_repo(tmp_path / "repo", {"d/e/b.log": "", "out/a.py": "", "~last": ""})
    write(repo, {folder + name: "" for folder in FOLDERS for name in NAMES})
    chance = random.Random(0)
    for _ in range(40):
        homes = (".gitignore", "d/.gitignore", "d/e/.gitignore", ".git/info/exclude")
        lists = {home: chance.choice(["\n", "\r\n"]).join(chance.sample(PATTERNS, 3)) for home in homes}
        write(repo, lists)
        git(repo, "config", "core.ignorecase", chance.choice(["true", "false"]))
        assert paths(snap(repo)) == by_git(repo), lists
        assert paths(snap(repo / "d")) == by_git(repo / "d"), lists


def test_the_users_own_list_comes_last(tmp_path, snap, configure_git, monkeypatch):
    repo = make_repo(tmp_path / "repo", {".gitignore": "!b.py\n"})
    write(repo, dict.fromkeys(("a.py", "b.py", "c.py", "d.py"), ""))
    write(
        tmp_path,
        {".config/git/ignore": "a.py\nb.py\n", "named": "c.py\n", "linked": "-> named", "own": "d.py"},
    )
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    assert ignored(snap(repo)) == {"a.py": "ignored by git"}
    configure_git("core.excludesFile", "~/linked")
    assert list(ignored(snap(repo))) == ["c.py"]
    git(repo, "config", "core.excludesFile", tmp_path / "own")
    assert paths(snap(repo)) == by_git(repo) == [".gitignore", "a.py", "b.py", "c.py"]


@pytest.mark.parametrize("files", [None, {"first.py": ""}])
def test_staged_files_count_with_or_without_a_commit(tmp_path, snap, files):
    repo = write(
        make_repo(tmp_path / "repo", files), {".gitignore": "runs/", "runs/a.py": "", "runs/b.py": ""}
    )
    git(repo, "add", "--force", "runs/a.py")
    assert paths(snap(repo)) == by_git(repo)
    assert list(ignored(snap(repo))) == ["runs/b.py"]


def test_a_linked_work_tree_shares_the_exclude_list(tmp_path, snap):
    repo = make_repo(tmp_path / "repo", {"a.py": "", "old.log": ""})
    git(repo, "worktree", "add", "--quiet", tmp_path / "linked")
    write(tmp_path, {"repo/.git/info/exclude": "*.log", "linked/new.log": "", "linked/a.py": "x = 1"})
    snapshot = snap(tmp_path / "linked")
    assert (paths(snapshot), snapshot.uncommitted) == (["a.py", "old.log"], ("a.py",))


def test_ignored_folders_and_clones_are_not_entered(tmp_path, snap, monkeypatch):
    repo = make_repo(tmp_path / "repo", {".gitignore": "wandb/\n*.png", "a.py": "", "plots/README.md": ""})
    write(repo, {"wandb/run/a.py": "", "__pycache__/a.png": "", **{f"plots/{n}.png": "" for n in range(30)}})
    make_repo(repo / "apex", {"setup.py": ""})
    entered, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: entered.append(path) or scandir(path))
    snapshot = snap(repo)
    assert sorted(entered) == [repo, repo / "plots"]
    assert ignored(snapshot) == {
        "apex": "a clone of another repository",
        **dict.fromkeys(("plots/*", "wandb"), "ignored by git"),
    }
    assert not snapshot.uncommitted
    commit(repo, {})
    assert "submodule" in reasons(snap(repo))["apex"]


@pytest.mark.parametrize("around", [None, {"mine.py": ""}, {".gitignore": "*"}])
def test_a_download_is_reviewed_whole(tmp_path, snap, around):
    if around:
        make_repo(tmp_path / "home", around)
    folder = write(tmp_path / "home" / "download", {".gitignore": "*.py", "a.py": ""})
    make_repo(folder / "inner", {"b.py": ""})
    assert paths(snap(folder)) == [".gitignore", "a.py", "inner/b.py"]


def test_nothing_is_ignored_where_git_cannot_say_what_is_committed(tmp_path, snap):
    repo = make_repo(tmp_path / "repo", {".gitignore": "*.py", "a.py": ""})
    tree = git(repo, "rev-parse", "HEAD^{tree}")
    (repo / ".git" / "objects" / tree[:2] / tree[2:]).unlink()
    assert paths(snap(repo)) == [".gitignore", "a.py"]


def test_a_model_keeps_its_ignored_weights(tmp_path, cache):
    repo = write(make_repo(tmp_path / "repo", {".gitignore": "*.bin", "config.json": "{}"}), {"w.bin": ""})
    assert "w.bin" in paths(open_model(str(repo), wanted=lambda _: False, cache_dir=cache))


@pytest.mark.parametrize("form", ["plain", "index-4", "sha256"])
def test_uncommitted_changes_are_those_of_git_status(tmp_path, snap, form):
    files = dict.fromkeys(
        ("same.py", "touched.py", "edited.py", "staged.py", "gone.py", "linked.py"), "x = 1\n"
    )
    options = ["--object-format=sha256"] * (form == "sha256")
    repo = make_repo(tmp_path / "repo", files | {".gitignore": "same.py", "alias.py": "-> same.py"}, *options)
    if form == "index-4":
        git(repo, "update-index", "--index-version=4")
    assert snap(repo).uncommitted == ()
    (repo / "gone.py").unlink()
    (repo / "linked.py").unlink()
    write(repo, {"touched.py": "x = 1\n", "edited.py": "x = 2\n", "staged.py": "", "linked.py": "-> same.py"})
    write(repo, {"new.py": "", "fresh/deep/a.py": "", "fresh/b.py": ""})
    git(repo, "add", "staged.py")
    snapshot = snap(repo)
    status = [line.split()[1].rstrip("/") for line in git(repo, "status", "--short").split("\n")]
    assert list(snapshot.uncommitted) == sorted(status)
    assert "same.py" in paths(snapshot)


def test_a_subfolder_marks_its_own_uncommitted_changes(tmp_path, snap):
    repo = make_repo(tmp_path / "repo", dict.fromkeys(("d/same.py", "d/a.py", "d/gone.py", "d2/b.py"), ""))
    assert snap(repo / "d").uncommitted == ()
    (repo / "d/gone.py").unlink()
    write(repo, dict.fromkeys(("d/a.py", "d/new/c.py", "d2/b.py", "download/e.py"), "x = 1"))
    assert snap(repo / "d").uncommitted == ("a.py", "gone.py", "new")
    assert snap(repo / "download").uncommitted == ()


@pytest.mark.parametrize("attributes", ["* text eol=crlf", "*.py ident"])
def test_what_checkout_converts_is_no_edit(tmp_path, snap, attributes):
    repo = make_repo(tmp_path / "repo", {".gitattributes": attributes, "a.py": "# $Id$\nx = 1\n"})
    (repo / "a.py").unlink()
    git(repo, "checkout", "a.py")
    later = (repo / "a.py").stat().st_mtime + 1
    os.utime(repo / ("a.py" if "crlf" in attributes else ".git/index"), (later, later))
    assert (repo / "a.py").read_bytes() != b"# $Id$\nx = 1\n"
    assert snap(repo).uncommitted == ()


def test_the_clones_own_hooks_and_filters_stay_idle(tmp_path, snap, script):
    repo = make_repo(tmp_path / "repo", {".gitattributes": "* filter=mine", "d/a.py": ""})
    for key in ("core.fsmonitor", "filter.mine.clean", "core.pager"):
        git(repo, "config", key, script("program", f"touch {tmp_path}/ran"))
    write(repo, {"d/a.py": "x = 1"})
    assert (snap(repo).uncommitted, paths(snap(repo / "d"))) == (("d/a.py",), ["a.py"])
    assert not (tmp_path / "ran").exists()


def test_reports_mark_edits_and_link_only_to_what_is_committed(tmp_path):
    repo = make_repo(tmp_path / "repo", {"kept.py": "import einops\n", "edited.py": ""})
    git(repo, "remote", "add", "origin", "https://github.com/example/repo")
    review = pipeline.review(write(repo, {"edited.py": "import os\nfrom kept import gone\n"}), jobs=1)
    for form in ("markdown", "html"):
        text, page = render_report(review, form), f"blob/{review.target.commit}"
        assert "Uncommitted" in text
        assert "edited.py:2" in text
        assert f"{page}/kept.py" in text
        assert f"{page}/edited.py" not in text
    assert "changes that the commit lacks" in render_report(review, "sarif")


def test_a_used_clone_gets_the_findings_of_a_fresh_one(tmp_path, monkeypatch):
    files = {
        ".gitignore": "wandb/\nlocal.py\nreports/",
        "pkg/__init__.py": "",
        "train.py": "import pkg.local\n",
    }
    repo = make_repo(tmp_path / "repo", files)
    fresh = pipeline.review(repo, jobs=1)
    monkeypatch.chdir(repo)
    assert CliRunner().invoke(app, ["review", ".", "--jobs=1"]).exit_code == 0
    assert pipeline.review(repo, jobs=1) == fresh
    used = pipeline.review(write(repo, {"wandb/requirements.txt": "torch==0\n", "pkg/local.py": ""}), jobs=1)
    assert (used.findings, used.score) == (fresh.findings, fresh.score)
    assert phrases.not_analysed(used).text == "what git ignores (`pkg/local.py`, `wandb`)"


def test_sarif_paths_start_at_the_top_of_the_checkout(tmp_path):
    repo = make_repo(tmp_path / "repo", {"models/net/train.py": "import einops\n"})
    (run,) = json.loads(render_report(pipeline.review(repo / "models" / "net", jobs=1), "sarif"))["runs"]
    uris = {
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in run["results"]
    }
    assert uris == {"models/net/train.py"}


@pytest.mark.parametrize("pattern", ["run[[:digit:]].log", "[[:upper:]]*", "[![:alpha:]]x", "*[[:space:]]*"])
def test_a_posix_class_is_read_as_git_reads_it(tmp_path, snap, pattern):
    repo = make_repo(tmp_path / "repo", {".gitignore": pattern})
    names = ["run1.log", "runs.log", "Notes.txt", "1x", "ax", "a b"]
    write(repo, dict.fromkeys(names, ""))
    assert paths(snap(repo)) == by_git(repo)
    assert len(paths(snap(repo))) == len(names)
