"""What only a process of its own can show."""

import json
import os
import subprocess
import sys

from tests.conftest import ROOT
from tests.sources.repos import bytes_under


def test_help_loads_no_analysis_library(command):
    done = command("review", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in loaded, "--fail-under" in done.stdout) == (0, True, True)
    assert not loaded & {"networkx", "libcst", "radon", "git", "jinja2", "yaml", "valhalla.pipeline"}


def test_an_offline_review_of_a_plain_folder_loads_no_client(command, write_repo):
    repo = write_repo({"model.py": "import torch\n"})
    done = command("review", repo, "--offline", "--format=json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "msgspec" in loaded) == (0, True)
    assert not loaded & {
        "huggingface_hub",
        "requests",
        "pypi_simple",
        "git",
        "pathspec",
        "distributed",
        "libcst",
    }


def test_the_same_input_gives_the_same_bytes(command, tmp_path):
    cache = tmp_path / "cache"
    runs = {"1": ["--no-cache", "--jobs=1"], "2": ["--jobs=3"], "3": []}
    reports = []
    for seed, flags in runs.items():
        done = command(
            "review",
            ROOT / "sample_repos",
            "-o",
            seed,
            *flags,
            env={"PYTHONHASHSEED": seed, "XDG_CACHE_HOME": str(cache)},
        )
        assert done.returncode == 0, done.stderr
        assert cache.exists() == ("--no-cache" not in flags)
        reports.append({path.name: data for path, data in bytes_under(tmp_path / seed).items()})
    assert reports[0] == reports[1] == reports[2]


def test_nothing_in_the_target_is_run_or_changed(command, write_repo, tmp_path):
    marker = tmp_path / "ran"
    names = ["setup", "conftest", "sitecustomize", "signal", "struct", "yaml", "msgspec", "valhalla/__init__"]
    repo = write_repo({f"{name}.py": f"open({str(marker)!r}, 'w')" for name in names})
    before = bytes_under(repo)
    done = command("review", ".", "--format", "json", "--jobs=1", cwd=repo)
    assert len(json.loads(done.stdout)["modules"]) == len(names)
    assert not marker.exists()
    assert bytes_under(repo) == before


def test_output_is_utf8_in_any_locale(command, write_repo):
    repo = write_repo({"model.py": "import torch  # 模型"})
    done = command("review", repo, "--format", "markdown", env={"PYTHONIOENCODING": "ascii"})
    assert "模型" in done.stdout


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    code = "from valhalla.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "explain"], cwd=ROOT, stdout=writer, stderr=subprocess.PIPE, timeout=120
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
