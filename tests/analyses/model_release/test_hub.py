"""Hub targets, against a Hub on loopback."""

import json
import time

import pytest
from huggingface_hub import constants

import valhalla
from valhalla.records.errors import TargetError
from valhalla.scan.scanner import is_wanted
from valhalla.sources import hub as source_hub
from valhalla.sources import open_model, open_target
from valhalla.sources.hub_address import HubAddress, parse_hub_address
from valhalla.sources.hub_requests import headers_for

READ = ["README.md", "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"]


@pytest.fixture
def snap(hub, tmp_path):
    def take(target="hf:acme/toy", opener=open_target, **options):
        return opener(target, wanted=is_wanted, cache_dir=tmp_path / "cache", **options)

    return take


@pytest.fixture
def waits(monkeypatch):
    asked = []
    # File locks poll with short sleeps of their own.
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds < 0.5 or asked.append(seconds))
    return asked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hf:acme/toy", HubAddress("acme/toy")),
        ("hf://acme/toy/", HubAddress("acme/toy")),
        ("hf:gpt2", HubAddress("gpt2")),
        ("hf:acme/toy@refs/pr/3", HubAddress("acme/toy", "refs/pr/3")),
        ("huggingface.co/acme/toy?library=x#usage", HubAddress("acme/toy")),
        ("git@hf.co:acme/toy.git", HubAddress("acme/toy")),
        ("https://hf.co/acme/toy/tree/v1/onnx", HubAddress("acme/toy", "v1", "onnx")),
        ("https://huggingface.co/acme/toy/tree/refs%2Fpr%2F3", HubAddress("acme/toy", "refs/pr/3")),
        ("https://huggingface.co/acme/toy/discussions/3", HubAddress("acme/toy", "refs/pr/3")),
        ("https://huggingface.co/acme/toy/blob/v1/config.json", HubAddress("acme/toy", "v1")),
        ("https://huggingface.co/gpt2/tree/main", HubAddress("gpt2", "main")),
        ("https://me:secret@huggingface.co/acme/toy", HubAddress("acme/toy", token="secret")),
        ("https://huggingface.co/spaces/acme/demo", None),
        ("https://huggingface.co.example.org/acme/toy", None),
        ("github.com/acme/toy", None),
    ],
)
def test_addresses(text, expected):
    assert parse_hub_address(text) == expected


@pytest.mark.parametrize(
    "text", ["hf:", "hf:a/b/c", "hf:../x", "hf:a b/c", "https://huggingface.co", "hf.co/collections/a/b"]
)
def test_an_address_with_no_model_is_refused(text):
    with pytest.raises(TargetError, match="names no Hub model"):
        parse_hub_address(text)


@pytest.mark.parametrize("lists_sizes", [True, False])
def test_weights_are_sized_and_never_downloaded(hub, snap, lists_sizes):
    hub.lists_sizes = lists_sizes
    snapshot = snap()
    assert hub.downloads == READ
    assert (snapshot.name, snapshot.url, snapshot.commit) == (
        "toy",
        f"{hub.url}/acme/toy",
        hub.commit("main"),
    )
    assert [file.path for file in snapshot.files if file.size is None] == ["model.safetensors"]
    assert snapshot.hub.sizes["model.safetensors"] == 5000


def test_a_second_review_downloads_nothing_and_a_commit_id_asks_nothing(hub, snap):
    first = snap()
    hub.requests.clear()
    assert snap() == first
    assert len(hub.requests) == 1
    assert snap(ref=first.commit).files == first.files
    assert len(hub.requests) == 1


def test_revisions_and_subfolders(hub, snap):
    hub.revisions["v1"] = {"README.md": "old", "part/config.json": "{}"}
    assert snap("hf:acme/toy@v1").commit == snap(ref="v1").commit == hub.commit("v1")
    part = snap(f"{hub.url}/acme/toy/tree/v1/part")
    assert ([file.path for file in part.files], (part.root / "config.json").read_text()) == (
        ["config.json"],
        "{}",
    )
    with pytest.raises(TargetError, match="has no folder 'gone'"):
        snap(f"{hub.url}/acme/toy/tree/v1/gone")


def test_the_day_of_the_last_change_is_kept_with_the_commit(hub, snap):
    hub.models["acme/toy"] = {"lastModified": "2025-01-02T03:04:05.000Z"}
    assert str(snap(f"hf:acme/toy@{snap().commit}").committed) == "2025-01-02"


def test_a_gated_model_needs_the_token(hub, snap, monkeypatch):
    hub.token = "letmein"
    with pytest.raises(TargetError, match=r"acme/toy is gated: accept its terms .* HF_TOKEN"):
        snap()
    monkeypatch.setenv("HF_TOKEN", "letmein")
    assert (snap().root / "config.json").is_file()


@pytest.mark.parametrize(
    ("target", "failure", "expected"),
    [
        ("hf:acme/gone", None, "There is no model acme/gone"),
        ("hf:acme/toy@v9", None, "has no branch, tag or commit 'v9'"),
        ("hf:acme/toy@v9", (404, b""), "with the revision 'v9'"),
        ("hf:acme/toy", (403, b""), "refused access"),
        ("hf:acme/toy", (429, b""), "answered HTTP 429"),
        ("hf:acme/toy", (200, b"<html>Sign in</html>"), "did not answer like a Hub"),
        ("hf:acme/toy", (200, b'{"id": "a", "sha": "../x"}'), "did not answer like a Hub"),
    ],
)
def test_failures_get_one_line(hub, snap, waits, target, failure, expected):
    hub.failure = failure
    with pytest.raises(TargetError, match=expected) as caught:
        snap(target)
    assert "\n" not in str(caught.value)


REQUESTS = [("GET", "/api/models/acme/toy"), ("HEAD", "/model.safetensors"), ("GET", "/README.md")]


@pytest.mark.parametrize("headers", [{"Retry-After": "40"}, {"RateLimit": '"api";r=0;t=40'}])
@pytest.mark.parametrize("asked", REQUESTS)
def test_a_429_is_retried_when_the_reply_says(hub, snap, waits, asked, headers):
    hub.lists_sizes, hub.throttled = False, {asked: headers}
    snapshot = snap()
    assert (waits, snapshot.hub.sizes["model.safetensors"]) == ([41], 5000)
    assert (snapshot.root / "README.md").is_file()


@pytest.mark.parametrize("asked", [*REQUESTS, ("HEAD", "/config.json")])
def test_too_long_a_wait_is_refused_and_leaves_the_cache_sound(hub, snap, waits, asked):
    hub.lists_sizes, hub.throttled = asked[1] == "/README.md", {asked: {"Retry-After": "86400"}}
    with pytest.raises(TargetError, match="try again in 86400 s"):
        snap()
    assert (waits, snap().hub.sizes["model.safetensors"]) == ([], 5000)


def test_an_unreachable_hub_and_offline_mode(hub, snap, monkeypatch):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(TargetError, match="Cannot download acme/toy from"):
        snap()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(TargetError, match="HF_HUB_OFFLINE is set"):
        snap()


def test_unsafe_names_and_huge_files_are_left_out(hub, snap, monkeypatch):
    monkeypatch.setattr(source_hub, "largest_file_bytes", lambda: 2000)
    hub.revisions["main"] |= {"../up.py": "x = 1", "big.py": "#" * 3000}
    assert [entry.path for entry in snap().omitted] == ["../up.py", "big.py"]
    assert hub.downloads == READ


def test_a_model_may_be_a_bare_id_but_a_mistyped_path_stays_here(hub, snap, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    for path in ("mine/typo", "ckpts/secret-run", "work_dirs/run@v1", "acme/best.pt", "a/config.json"):
        with pytest.raises(TargetError, match=r"There is no (folder|file)"):
            snap(path, open_model)
    assert hub.requests == []
    assert snap("acme/toy", open_model).hub.model == "acme/toy"


def test_offline_a_model_is_fetched_only_by_a_name_that_cannot_be_a_path(
    hub, command, write_repo, monkeypatch
):
    repo = write_repo({"run.py": ""})
    assert "write hf:acme/toy" in command("capacity", "acme/toy", env={"VALHALLA_OFFLINE": "1"}).stderr
    monkeypatch.delenv("VALHALLA_OFFLINE")
    with pytest.raises(TargetError, match="write hf:acme/toy"):
        valhalla.review(repo, model="acme/toy", offline=True)
    assert hub.requests == []
    assert valhalla.review(repo, model="hf:acme/toy", offline=True, jobs=1).deployment.model
    assert "URL or hf: id that you name" in " ".join(command("review", "--help").stdout.split())


def test_no_telemetry_is_sent_and_the_clients_switch_is_left_alone(hub, snap, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    hub.lists_sizes = False
    snap()
    source_hub.metadata_of("acme/toy", None, 5)
    assert {method for method, _ in hub.requests} == {"GET", "HEAD"}
    assert all("/acme/toy" in path for _, path in hub.requests)
    assert {headers["User-Agent"] for headers in hub.headers} == {"valhalla"}
    assert not constants.HF_HUB_DISABLE_TELEMETRY
    assert not (tmp_path / "hf").exists()


def test_a_size_is_read_through_redirects_and_the_token_stays_on_the_hub(hub, snap, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "letmein")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    files = "/acme/toy/resolve/main"
    hub.lists_sizes = False
    hub.revisions["main"] |= {"a.bin": b"a", "b.bin": b"b", "c.bin": b"c"}
    hub.moved = {
        "/a.bin": {"Location": "/unasked", "X-Linked-Size": "7"},
        "/b.bin": {"Location": f"{files}/model.safetensors"},
        "/c.bin": {"Location": f"http://localhost:{hub.server_port}{files}/model.safetensors"},
    }
    sizes = snap().hub.sizes
    assert [sizes[f"{name}.bin"] for name in "abc"] == [7, 5000, 5000]
    assert {(each["Host"].partition(":")[0], each["Authorization"]) for each in hub.headers} == {
        ("127.0.0.1", "Bearer letmein"),
        ("localhost", None),
    }


def test_a_token_in_a_url_goes_to_no_mirror(hub, snap, monkeypatch):
    hub.lists_sizes = False
    snap("https://me:secret@huggingface.co/acme/toy")
    assert {headers["Authorization"] for headers in hub.headers} == {None}
    monkeypatch.setenv("HF_TOKEN", "stored")
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    for endpoint, sent in [
        ("https://huggingface.co", "Bearer secret"),
        ("http://huggingface.co", None),
        ("https://huggingface.co.example.org", None),
    ]:
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        assert headers_for("secret").get("authorization") == sent


def test_the_clients_own_download_folder_is_read_through_its_links(snap, tmp_path):
    home, commit = tmp_path / "hub/models--acme--toy", "a" * 40
    for folder in ("blobs", "refs", f"snapshots/{commit}"):
        (home / folder).mkdir(parents=True)
    (home / "refs/main").write_text(commit)
    (home / "blobs/1").write_text("{}")
    (tmp_path / "private").write_text("x")
    (home / "blobs/2").symlink_to(tmp_path / "private")
    (home / f"snapshots/{commit}/config.json").symlink_to("../../blobs/1")
    (home / f"snapshots/{commit}/README.md").symlink_to("../../blobs/2")
    snapshot = snap(str(home))
    assert snapshot == snap(str(home / "snapshots" / commit))
    assert (snapshot.name, snapshot.commit) == ("toy", commit)
    assert [(file.path, file.size) for file in snapshot.files] == [("config.json", 2)]
    assert [entry.path for entry in snapshot.omitted] == ["README.md"]


def test_the_command_joins_a_repo_and_its_hub_model(hub, release, command, write_repo):
    hub.revisions["main"] = release({"model.safetensors": None, "pytorch_model.bin": b"\0" * 4000})
    done = command(
        "review",
        write_repo({"run.py": "print(1)\n"}),
        "--model",
        "hf:acme/toy",
        "--format",
        "json",
        "--jobs",
        "1",
    )
    review = json.loads(done.stdout)
    assert review["deployment"]["model"]["name"] == "acme/toy"
    assert review["deployment"]["capacity"]["weight_bytes"] == 4000
    places = [f["location"]["path"] for f in review["findings"] if f["rule"] == "pickle-only-weights"]
    assert places == ["model:pytorch_model.bin"]
