"""The first screen's lines on what a repo runs and exposes."""

import dataclasses

import pytest

from tests.probes.robustness.repos import gradio_app, started
from valhalla.pipeline.assembly import review_of
from valhalla.probes.rule import all_rules
from valhalla.records.terms import Dimension
from valhalla.report.answers.exposure import rows

OPEN = gradio_app("os.system(sent)")


def shown(review):
    return [(row.key, str(row.word), row.tone) for row in rows(review)]


def test_a_blocker_on_the_main_recipe_fails(reviewed):
    review = reviewed(OPEN)
    assert shown(review) == [("runs", "untrusted data", "fails"), ("exposes", "open, no login", "care")]
    evidence = rows(review)[0].evidence
    assert (str(evidence.message), str(evidence.location)) == (
        "a visitor's input reaches `os.system`",
        "run.py:4",
    )


def test_one_on_another_recipe_calls_for_care(reviewed):
    first = {"infer.py": "import torch\nprint(torch)"}
    review = reviewed(
        OPEN | first | {"README.md": "```sh\npython infer.py\n```", "docs/ui.md": OPEN["README.md"]}
    )
    assert shown(review)[0] == ("runs", "untrusted data", "care")
    assert str(rows(review)[0].evidence.message).startswith("with `run.py`, ")


def test_nothing_found_is_no_guarantee(reviewed):
    for row in rows(reviewed(started("print(1)"))):
        assert row.tone == "plain" and "not a guarantee" in str(row.evidence.message)


def test_a_review_of_another_dimension_does_not_look_clean(reviewed):
    assert shown(reviewed(OPEN, dimensions=[Dimension.TESTING]))[0][1] == "untrusted data"


def test_it_is_unknown_where_a_rule_did_not_finish(index, monkeypatch):
    rule = dataclasses.replace(all_rules()["unsafe-eval"], check=lambda repo, tally: 1 / 0)
    monkeypatch.setitem(all_rules(), "unsafe-eval", rule)
    assert {row.tone for row in rows(review_of(index(started("print(1)"))))} == {"unknown"}


DEMO = "import gradio as gr\ngr.Interface(print).launch({})\n"
IMAGE = {
    "Dockerfile": 'FROM python:3.11\nENTRYPOINT ["/go.sh"]\n',
    "go.sh": "python run.py --host 0.0.0.0 --port 81",
}


@pytest.mark.parametrize(
    ("files", "word", "said"),
    [
        (started(DEMO.format("")), "localhost only", "listens on localhost at port 7860"),
        (started(DEMO.format("server_name='0.0.0.0' if asked else None")), "localhost only", "by default"),
        (started(DEMO.format("server_name='0.0.0.0', server_port=81")), "open, no login", "at port 81"),
        (
            started("x = 1") | {"old/ui.py": DEMO.format("share=True")},
            "open, no login",
            "no documented command",
        ),
        (started("x = 1") | IMAGE, "open, no login", "the Docker image listens on all interfaces at port 81"),
        (
            started("x = 1") | {"compose.yml": 'services:\n a:\n  ports:\n  - "81:80"\n'},
            "a server",
            "port 81",
        ),
        (
            started("import sys, wandb\nif sys.argv[1:]:\n wandb.init()"),
            "optional uploads",
            "Weights & Biases",
        ),
    ],
)
def test_each_way_in_or_out_is_named(reviewed, files, word, said):
    row = rows(reviewed(files))[1]
    assert row.word.text == word and said in row.evidence.message.text


def test_what_the_main_recipe_runs_leads(reviewed):
    load = (
        'from transformers import AutoModel\nAutoModel.from_pretrained("acme/lark", trust_remote_code=True)\n'
    )
    files = {"README.md": f"```python\n{load}```\n\n```sh\npython ui.py\n```\n", "ui.py": load}
    assert rows(reviewed(files))[0].evidence.location.path == "README.md"


def test_a_restricted_load_is_told_and_calls_for_no_care(reviewed):
    row = rows(reviewed(started("import torch\ntorch.load('a.pt', weights_only=True)")))[0]
    assert (row.word.text, row.tone) == ("pickle files", "plain")


def test_a_side_server_is_marked(reviewed):
    first = {"infer.py": "import torch\nprint(torch)", "README.md": "```sh\npython infer.py\n```"}
    review = reviewed(OPEN | first | {"docs/ui.md": OPEN["README.md"]})
    assert str(rows(review)[1].evidence.message).startswith("outside the main recipe, ")


@pytest.mark.parametrize("option", ["", ", weights_only=False"])
def test_the_main_recipes_own_load_is_told_beside_a_side_scripts(reviewed, option):
    files = started("import torch\nif torch.rand(1):\n  torch.load(path)", "python run.py\npython export.py")
    found = rows(reviewed(files | {"export.py": f"import torch\ntorch.load(path{option})"}))[0].evidence
    assert "run.py" in f"{found.message} {found.location}"
