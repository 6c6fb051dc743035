"""An index that fails, and the cache that spares it."""

import subprocess
import time
from datetime import date

import pytest

from tests.index_server import IndexServer
from valhalla.records.packages import IndexUnavailableError, Request

APP = Request(python="3.10", requirements=("app",))


@pytest.fixture
def server(index_server):
    index_server.wheel("app", "1.0", requires=["lib"])
    index_server.wheel("lib", "1.0")
    return index_server


@pytest.fixture
def other(tmp_path):
    second = IndexServer(tmp_path)
    yield second
    second.stop()


@pytest.mark.parametrize(
    ("fault", "value", "cause"),
    [
        ("status", 401, "wants a login"),
        ("status", 403, "wants a login"),
        ("status", 404, "lists no project"),
        ("status", 429, "limits the rate"),
        ("status", 503, "HTTP 503"),
        ("page", b"<html><form>Sign in</form></html>", "not a listing"),
        ("page", b'{"files": [', "not a listing"),
        ("is_silent", True, "silent for 1 s"),
    ],
)
def test_a_failure_never_looks_like_a_missing_package(server, monkeypatch, fault, value, cause):
    monkeypatch.setenv("VALHALLA_MAX_INDEX_SILENCE_SECONDS", "1")
    setattr(server, fault, value)
    with pytest.raises(IndexUnavailableError, match=cause):
        server.open().resolve(APP)


def test_an_index_that_is_down_is_not_asked_again_in_that_review(server):
    published, server.status = server.open(), 401
    for name in ("app", "lib"):
        with pytest.raises(IndexUnavailableError):
            published.releases(name, "3.10")
    assert len(server.requests) == 1
    server.status = 200
    assert list(server.open().resolve(APP).packages) == ["app", "lib"]


def test_the_deadline_ends_a_resolve(server, monkeypatch):
    monkeypatch.setenv("VALHALLA_MAX_INDEX_SECONDS", "1")
    server.is_silent = True
    with pytest.raises(IndexUnavailableError, match="VALHALLA_MAX_INDEX_SECONDS"):
        server.open().resolve(APP)


def test_a_past_day_needs_dates(server):
    server.gives_dates = False
    assert server.open().resolve(APP).packages
    with pytest.raises(IndexUnavailableError, match="no upload dates for app"):
        server.open(date(2024, 1, 1)).resolve(APP)


def test_a_login_goes_to_its_own_host_alone(server, other, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", server.url.replace("://", "://me:s%40crét@"))
    server.login, server.files_at, other.uploads = "Basic bWU6c0BjcsOpdA==", other, server.uploads
    resolved = server.open().resolve(APP)
    assert set(other.logins) == {None}
    assert "me:" not in repr(resolved)
    server.login = "Basic other"
    with pytest.raises(IndexUnavailableError, match="wants a login") as raised:
        server.open().releases("third", "3.10")
    assert "me:" not in str(raised.value)


def test_a_login_from_netrc(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password pw")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.login = "Basic bWU6cHc="
    assert server.open().releases("app", "3.10")


def test_pips_proxy_is_used(server, other, monkeypatch):
    monkeypatch.setenv("PIP_PROXY", other.origin)
    server.open().releases("app", "3.10")
    assert (server.requests, other.requests) == ([], [f"{server.url}app/"])


def test_a_folder_is_an_index_whose_files_take_dates_from_another(server, tmp_path, monkeypatch):
    upload, folder = server.uploads["lib-1.0-py3-none-any.whl"], tmp_path / "simple" / "lib"
    folder.mkdir(parents=True)
    (folder / upload.filename).write_bytes(upload.data)
    (folder / "index.html").write_text(f'<a href="{upload.filename}#sha256={upload.sha256}">x</a>')
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{folder.parent.as_uri()} {(tmp_path / 'absent').as_uri()}")
    assert server.open(date(2024, 1, 1)).resolve(APP).packages["lib"].released == date(2020, 1, 1)
    assert f"/files/{upload.filename}" not in server.requests


def test_a_remote_listing_cannot_point_at_a_local_file(server):
    server.page = b'<a href="file:///tmp/lib-1.0.tar.gz">lib-1.0.tar.gz</a>'
    assert server.open().releases("lib", "3.10") == []


@pytest.mark.parametrize(("variable", "versions"), [("PIP_EXTRA_INDEX_URL", 2), ("UV_INDEX", 1)])
def test_pip_merges_indexes_and_uv_takes_the_first(server, other, monkeypatch, variable, versions):
    other.wheel("lib", "0.5")
    monkeypatch.setenv(variable, other.url)
    assert len(server.open().releases("lib", "3.10")) == versions


def later(monkeypatch, seconds):
    now = time.time()
    monkeypatch.setattr("valhalla.sources.package_index.listings.time.time", lambda: now + seconds)


def test_a_warm_review_asks_nothing_and_starts_no_uv(server, monkeypatch):
    first, past = server.open().resolve(APP), server.open(date(2024, 1, 1)).resolve(APP)
    monkeypatch.delattr(subprocess, "Popen")
    server.requests.clear()
    assert server.open().resolve(APP) == first
    later(monkeypatch, 3600)
    assert server.open(date(2024, 1, 1)).resolve(APP) == past
    assert server.requests == []
    assert server.open().resolve(APP) == first
    assert sorted(server.requests) == ["/simple/app/", "/simple/lib/"]


def test_a_new_release_is_seen_once_the_listing_is_stale(server, monkeypatch):
    server.open().resolve(APP)
    server.wheel("lib", "2.0")
    later(monkeypatch, 3600)
    assert server.open().resolve(APP).packages["lib"].version == "2.0"


def test_a_damaged_cache_is_only_a_miss(server):
    first = server.open().resolve(APP)
    for entry in (server.folder / "packages").iterdir():
        entry.write_bytes(entry.read_bytes()[:-3])
    assert server.open().resolve(APP) == first


def test_the_cache_is_trimmed_when_the_index_closes(server, monkeypatch):
    monkeypatch.setenv("VALHALLA_MAX_PACKAGE_CACHE_MIB", "1")
    server.open().resolve(APP)
    (server.folder / "packages" / "large").write_bytes(bytes(2**21))
    server.closing.close()
    assert sum(entry.stat().st_size for entry in (server.folder / "packages").iterdir()) < 2**20


@pytest.mark.parametrize("is_of_file", [False, True])
def test_a_refusal_of_one_project_costs_that_project(server, is_of_file):
    server.wheel("pip", "25.0")
    if is_of_file:
        server.uploads["lib-1.0-py3-none-any.whl"].status = 403
    else:
        server.withheld = ["lib"]
    answer = server.open().resolve(APP)
    assert (list(answer.packages), answer.withheld) == (["app"], ("lib",))
    server.withheld, server.uploads["lib-1.0-py3-none-any.whl"].status = (), 200
    assert list(server.open().resolve(APP).packages) == ["app", "lib"]


def test_refusals_of_many_projects_are_a_failure(server):
    server.wheel("pip", "25.0")
    server.withheld = ("a", "b", "c", "d")
    with pytest.raises(IndexUnavailableError, match="403"):
        server.open().resolve(Request(python="3.10", requirements=server.withheld))
