"""Files that are unpickled without restriction."""

import pytest

from tests.pieces import MAIN, NETWORK
from tests.probes.robustness.repos import gradio_app, started

RULE = "unsafe-load"
R = "requirements.txt"
GATHER = "import io, torch\ndef gather(x):\n torch.save(x, io.BytesIO())\n return torch.load(theirs)"


def loading(options="", torch="torch==2.1"):
    return {"model.py": f"import torch\ntorch.load(path{options})", R: torch}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (loading(), "medium model.py:2"),
        (loading(torch="torch>=2.1"), "low model.py:2"),
        (loading(", weights_only=False", "torch>=2.6"), "medium model.py:2"),
        (loading(torch="torch>=2.4") | {"requirements/npu.txt": "torch==2.8"}, "low model.py:2"),
        ({"a.py": "from helpers import *\npickle.load(f)"}, "low a.py:2"),
        ({"a.py": "import yaml\nyaml.load(f, Loader=yaml.Loader)"}, "low a.py:2"),
        ({"a.py": "from pickle import load\nload(f)"}, "low a.py:2"),
        ({"a.py": "import numpy as np\nnp.load(f, allow_pickle=True)"}, "low a.py:2"),
    ],
)
def test_what_is_reported(told, files, expected):
    assert told(RULE, files) == expected


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        (loading(torch="torch>=2.6"), (">=2.6", ">=2.5")),
        (loading(", weights_only=True", "torch>=2.1"), (", weights_only=True", "")),
        (loading(", **options"), (", **options", "")),
        ({"model.py": GATHER}, (" torch.save(x, io.BytesIO())\n", "")),
        ({"a.py": "import yaml\nyaml.load(f, Loader=yaml.SafeLoader)"}, ("SafeLoader", "Loader")),
        (
            {"a.py": "import json, numpy\njson.load(f), numpy.load(f)"},
            ("numpy.load(f)", "numpy.load(f, allow_pickle=True)"),
        ),
    ],
)
def test_a_near_miss(spared, files, twin):
    spared(RULE, files, twin)


def test_restoring_a_pickled_object_is_no_further_risk(spared):
    code = "import torch\nclass A:\n def __setstate__(self, raw):\n  torch.load(raw, weights_only=False)"
    spared(RULE, {"data.py": code}, ("__setstate__", "restore"))


def test_a_pickle_that_the_module_also_writes_is_doubtful(found):
    code = "import pickle\ndef keep(f):\n    pickle.dump(1, f)\n    return pickle.load(f)\n"
    assert [finding.confidence for finding in found(RULE, {"model.py": code})] == ["low"]


def test_a_fault_deep_in_a_copied_project_ranks_after_the_repos_own(reviewed):
    load = "import torch\ntorch.load('a', weights_only=False)\n"
    files = {"README.md": "```sh\npython model.py\n```", "prep/parse/ext/train.py": load + MAIN}
    findings = reviewed(files | {"model.py": NETWORK + "torch.load('b', weights_only=False)"}).findings
    (load,) = [finding for finding in findings if finding.rule == RULE]
    assert (load.severity, load.location.path) == ("medium", "model.py")
    (load,) = [f for f in reviewed(files | {"model.py": NETWORK}).findings if f.rule == RULE]
    assert (load.severity, load.reach) == ("low", "unreached")


@pytest.mark.parametrize(
    ("version", "severity", "ending"),
    [
        ("2.4.1", "medium", "off by default in torch 2.4.1, as the install gives it."),
        ("2.8.0", "low", "the install gives torch 2.8.0, where it is on."),
    ],
)
def test_the_resolved_torch_decides_how_sure_it_is(index_server, found, version, severity, ending):
    index_server.wheel("torch", version)
    files = {
        "README.md": "```sh\npip install torch\npython run.py\n```",
        "run.py": "import torch\ntorch.load('a.pt')",
    }
    (finding,) = found("unsafe-load", files)
    assert (finding.severity, finding.observation[-len(ending) :]) == (severity, ending)


FETCH = "import pickle, requests, torch\nfrom huggingface_hub import hf_hub_download\n"
OWN_UNPICKLER = (
    "class Old(pickle.Unpickler):\n def find_class(self, module, name):\n  {}\n"
    "Old(open(hf_hub_download('a/b', 'c'))).load()"
)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("pickle.loads(requests.get('https://example.invalid/a').content)", "high run.py:3"),
        ("pickle.loads(requests.get('http://localhost:80/a').content)", "medium run.py:3"),
        ("pickle.load(open(hf_hub_download('a/b', 'c', revision='0a1b2c3')))", "low run.py:3"),
        ("torch.load(hf_hub_download('a/b', 'c'), weights_only=False)", "medium run.py:3"),
        (OWN_UNPICKLER.format("return super().find_class(module, name)"), "high run.py:6"),
    ],
)
def test_the_source_ranks_a_load(told, code, expected):
    assert told(RULE, started(FETCH + code)) == expected


UNPICKLE = "pickle.load(open(path, 'rb'))"
BY_ENDING = [
    f"def load(path):\n if path.endswith('.safetensors'):\n  return None\n return {UNPICKLE}\n",
    "def load(path):\n if path.suffix == '.pkl':\n  with path.open('rb') as f:\n   pickle.load(f)\n",
    f"def load(path):\n return None if path.endswith('.json') else {UNPICKLE}\n",
]
NAMED = [
    "load(hf_hub_download('a/b', 'c.{}'))",
    "NAME = 'c.{}'\nload(hf_hub_download(repo_id='a/b', filename=NAME))",
    "load(os.path.join(snapshot_download('a/b'), 'c.{}'))",
    "load(pathlib.Path(snapshot_download('a/b')) / 'c.{}')",
    "folder = snapshot_download('a/b')\nload(f'{{folder}}/c.{}')",
    "path = 'c.{}'\nurllib.request.urlretrieve('https://example.invalid/c', path)\nload(path)",
]
NAMING = FETCH + "import os, pathlib, urllib.request\nfrom huggingface_hub import snapshot_download\n"


@pytest.mark.parametrize(("loader", "use"), list(zip(BY_ENDING * 2, NAMED, strict=True)))
def test_a_file_that_is_no_pickle_takes_the_loaders_other_branch(found, loader, use):
    def is_fed(ending):
        (finding,) = found(RULE, started(NAMING + loader + use.format(ending)))
        return "download" in finding.observation

    assert [is_fed(ending) for ending in ("pkl", "data", "safetensors", "json")] == [True, True, False, False]


@pytest.mark.parametrize(
    "code",
    [
        f"def load(path):\n {UNPICKLE}\nload(config)",
        BY_ENDING[0] + "load(config)\nload(hf_hub_download('a/b', 'c.pkl'))",
        BY_ENDING[0] + "load(os.path.join(os.path.dirname(config), 'c.pkl'))",
        BY_ENDING[0] + "load(config.replace('.json', '.pkl'))",
    ],
)
def test_a_harmless_name_excuses_no_load_that_always_runs_and_no_other_file(found, code):
    (finding,) = found(RULE, started(f"{NAMING}config = hf_hub_download('a/b', 'c.json')\n{code}"))
    assert "download" in finding.observation


def test_an_unpickler_that_refuses_classes_passes(spared):
    spared(RULE, started(FETCH + OWN_UNPICKLER.format("raise KeyError(name)")), ("raise KeyError", "print"))


def test_an_upload_blocks_and_a_path_that_a_visitor_types_does_not(told):
    load = "torch.load(sent, weights_only=False)"
    assert told(RULE, gradio_app(load, "gr.File()")) == "high run.py:4"
    assert told(RULE, gradio_app(load)) == "medium run.py:4"


def test_a_tool_that_reads_back_its_own_cache_is_quiet(spared):
    code = "import pickle\npickle.dump([1], open('cache.pkl', 'wb'))\npickle.load(open('cache.pkl', 'rb'))\n"
    spared(RULE, started(code), ("dump([1], open('cache", "dump([1], open('other"))


@pytest.mark.parametrize("options", ["", ", weights_only=True", ", weights_only=False"])
def test_weights_only_is_no_safeguard_and_no_advice_before_torch_2_6(found, options):
    (finding,) = found(RULE, loading(options, "torch==2.5.1"))
    assert "is no safeguard (CVE-2025-32434)" in finding.fix


@pytest.mark.parametrize(
    ("options", "count"), [("", 1), (", weights_only=True", 0), (", check_hash=True", 0)]
)
def test_torchs_own_download_is_unrestricted_in_every_version(reviewed, options, count):
    files = started(f"import torch\ntorch.hub.load_state_dict_from_url(url{options})") | {R: "torch>=2.6"}
    assert sum(each.rule == RULE for each in reviewed(files).findings) == count


@pytest.mark.parametrize(("call", "count"), [("io.read()", 1), ("", 0)])
def test_vendored_code_counts_where_the_main_recipe_calls_it(reviewed, call, count):
    files = started(f"from third_party.wren import io\n{call}")
    files["third_party/wren/io.py"] = "import pickle\ndef read():\n  return pickle.load(theirs)"
    assert sum(each.rule == RULE for each in reviewed(files).findings) == count
