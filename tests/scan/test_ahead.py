"""The index is asked while the code is being read."""

import time

import msgspec

from valhalla.analyses.startup.session import Session
from valhalla.parse.readers import extract
from valhalla.pipeline.reading import reading
from valhalla.records.resolving import Resolving
from valhalla.scan.pool import WorkerPool

FILES = {
    "requirements.txt": "numpy\nacme-internal\ntorch @ https://example.org/torch.whl\n",
    "requirements-dev.txt": "pytest\n",
    "big.py": "x = 1\n" + "#\n" * 120_000,
}


def asked_while_reading(write_repo, index_server, monkeypatch, exclude=()):
    def read(_, data, kind):
        deadline = time.monotonic() + 60
        while kind == "python" and not (exclude or index_server.requests):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return msgspec.msgpack.encode(extract(data[:200], kind))

    monkeypatch.setattr(WorkerPool, "extract", read)
    with reading(1, False, None) as reader:
        reader.repo(reader.snapshot(write_repo(FILES), None), exclude, packages=reader.packages(Resolving()))
    return index_server.requests


def test_only_the_well_known_names_of_the_usual_list_are_asked(write_repo, index_server, monkeypatch):
    index_server.wheel("numpy", "2.0")
    assert asked_while_reading(write_repo, index_server, monkeypatch) == ["/simple/numpy/"]


def test_an_excluded_list_is_not_asked_about(write_repo, index_server, monkeypatch):
    assert asked_while_reading(write_repo, index_server, monkeypatch, ["requirements.txt"]) == []


def test_other_installs_are_resolved_while_the_main_recipe_is_followed(index, index_server, monkeypatch):
    for name in ("numpy", "scipy"):
        index_server.wheel(name, "2.0")
    start, asked_in_time = Session.start, []

    def waiting_start(session, recipe):
        deadline = time.monotonic() + 60
        while "/simple/scipy/" not in index_server.requests and time.monotonic() < deadline:
            time.sleep(0.01)
        asked_in_time.append("/simple/scipy/" in index_server.requests)
        return start(session, recipe)

    monkeypatch.setattr(Session, "start", waiting_start)
    repo = index(
        {
            "README.md": "```sh\npip install -r requirements.txt\npython run.py\n```",
            "run.py": "import numpy",
            "requirements.txt": "numpy",
            "eval/requirements.txt": "scipy",
        }
    )
    assert repo.dry_run.main.modules
    assert asked_in_time == [True]
    assert "scipy" in repo.installs.resolved(repo.setups[-1].install).packages
    assert index_server.requests.count("/simple/scipy/") == 1
