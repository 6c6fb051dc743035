"""Code from the Hub that runs at no fixed revision."""

import pytest

from tests.probes.robustness.repos import FORWARD, started

RULE = "remote-code"


def hub(arguments, path="chat.py"):
    return {path: f"from transformers import AutoModel\nAutoModel.from_pretrained({arguments})"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (hub("name, trust_remote_code=True"), "medium chat.py:2"),
        (hub("name, trust_remote_code=True, revision='main'"), "medium chat.py:2"),
        (hub("name, trust_remote_code=True", "demo.py"), "medium demo.py:2"),
        (hub("name, trust_remote_code=True", "demo.py") | {"model.py": FORWARD}, "medium demo.py:2"),
    ],
)
def test_what_is_reported(told, files, expected):
    assert told(RULE, files) == expected


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        (hub("name, trust_remote_code=True, revision='0a1b2c3'"), (", revision='0a1b2c3'", "")),
        (hub("name, trust_remote_code=args.trust"), ("args.trust", "True")),
        (hub("'./weights', trust_remote_code=True"), ("./weights", "acme/weights")),
    ],
)
def test_a_near_miss(spared, files, twin):
    spared(RULE, files, twin)


def test_a_named_tokenizer_runs_no_remote_code(found):
    for loader, count in [("LlamaTokenizer", 0), ("AutoTokenizer", 1), ("AutoConfig", 1)]:
        code = f"from transformers import {loader}\n{loader}.from_pretrained(name, trust_remote_code=True)\n"
        assert len(found(RULE, {"chat.py": code})) == count


def test_a_side_scripts_dataset_ranks_below_the_model(found):
    files = hub("name, trust_remote_code=True") | {
        "README.md": "```sh\npython chat.py\npython score.py\n```",
        "score.py": "import datasets\ndatasets.load_dataset('acme/quiz', trust_remote_code=True)",
    }
    ranks = [(finding.severity, finding.location.path) for finding in found(RULE, files)]
    assert ranks == [("medium", "chat.py"), ("low", "score.py")]


def test_the_readmes_own_example_counts(spared):
    example = hub("'acme/heron', trust_remote_code=False")["chat.py"]
    spared(RULE, {"README.md": f"```python\n{example}\n```", "a.py": ""}, ("False", "True"))


def test_torch_hub_runs_a_repos_code(spared):
    code = f"import torch\ntorch.hub.load('acme/heron:{'0a' * 20}', 'small')"
    spared(RULE, started(code), (f":{'0a' * 20}", ""))


def test_torch_hub_in_a_side_script_is_low(told):
    files = started("print()") | {"docs/score.md": "```sh\npython score.py\n```"}
    assert (
        told(RULE, files | {"score.py": "import torch\ntorch.hub.load('acme/quiz', 'small')"})
        == "low score.py:2"
    )


@pytest.mark.parametrize(("call", "count"), [("net.load(name)", 1), ("", 0)])
def test_vendored_code_counts_where_the_main_recipe_calls_it(reviewed, call, count):
    files = {"README.md": "```sh\npython run.py\n```", "run.py": f"from third_party.wren import net\n{call}"}
    files["third_party/wren/net.py"] = (
        "from transformers import AutoModel\n"
        "def load(name):\n  AutoModel.from_pretrained(name, trust_remote_code=True)"
    )
    assert sum(each.rule == "remote-code" for each in reviewed(files).findings) == count
