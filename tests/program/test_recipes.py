"""The routes that the docs give, and what their steps install."""

import json

import pytest

from tests.pieces import MAIN, NETWORK, PROJECT, guide

BUILDS = "from model import Net\nif __name__ == '__main__':\n    Net()\n"


def routes(repo):
    return [(recipe.entry, [str(place) for place in recipe.route]) for recipe in repo.recipes]


def asked(repo):
    return {name: ",".join(map(str, found)) for name, found in repo.recipes[0].install.asked.items()}


@pytest.mark.parametrize(
    ("commands", "entry"),
    [
        (["python app/run.py"], "app/run.py"),
        (["cd app", "python run.py"], "app/run.py"),
        (["cd app && CUDA_VISIBLE_DEVICES=0 torchrun --nproc_per_node 2 run.py"], "app/run.py"),
        (["accelerate launch --config_file a.yaml app/run.py"], "app/run.py"),
        (["python -m app.run"], "app/run.py"),
        (["uv run app/run.py"], "app/run.py"),
        (["wren --text hi"], "app/cli.py"),
    ],
)
def test_the_entry_of_a_command(index, commands, entry):
    files = {"app/run.py": MAIN, "other/run.py": MAIN, "app/cli.py": "def main(): pass"}
    files["pyproject.toml"] = PROJECT("") + "scripts.wren = 'app.cli:main'"
    assert index(files | {"README.md": guide(*commands)}).recipes[0].entry == entry


ENVIRONMENT = {
    "env/wren.yaml": "name: wren\ndependencies:\n- python=3.10\n- pip:\n  - six==1.0\n",
    "run.py": MAIN,
}


def test_a_command_for_a_later_use_is_not_the_set_up(index):
    set_up = "# Wren\n## Installation\nAll that is needed is in `env/wren.yaml`.\n"
    uses = f"## Use\n{guide('python run.py')}## Editing\n{guide('pip install clip', 'python edit.py')}"
    repo = index(ENVIRONMENT | {"README.md": set_up + uses, "edit.py": MAIN})
    assert asked(repo) == {"six": "six==1.0"}
    assert "clip" in repo.recipes[1].install.asked


def test_a_command_for_a_tool_does_not_replace_the_environment_file(index):
    repo = index(ENVIRONMENT | {"README.md": guide("pip install ninja", "python run.py")})
    assert asked(repo)["six"] == "six==1.0"


def test_a_route_goes_through_shell_scripts(index):
    files = {"README.md": guide("bash go.sh"), "go.sh": "bash go.sh\nsh sub/inner.sh", "run.py": MAIN}
    repo = index(files | {"sub/inner.sh": "\n\npip install six\npython run.py"})
    entry, route = routes(repo)[0]
    assert (entry, route[0], route[-1]) == ("run.py", "README.md:2", "sub/inner.sh:3")
    assert asked(repo) == {"six": "six"}


@pytest.mark.parametrize(("train", "use"), [("Training", "Quick start"), ("模型训练", "快速开始")])
def test_using_the_model_comes_before_training_it(index, train, use):
    readme = f"# Wren\n## {train}\n{guide('python fit.py')}## {use}\n{guide('python chat.py')}"
    repo = index({"README.md": readme, "fit.py": BUILDS, "chat.py": BUILDS, "model.py": NETWORK})
    assert [(r.entry, r.is_main) for r in repo.recipes] == [("chat.py", True), ("fit.py", False)]


def test_the_main_recipe_is_the_first_that_gets_to_a_model(index):
    files = {"README.md": guide("python fetch.py", "python chat.py"), "fetch.py": MAIN, "chat.py": BUILDS}
    assert index(files | {"model.py": NETWORK}).recipes[0].entry == "chat.py"


def test_a_snippet_is_a_recipe_of_its_page(index):
    readme = "# Wren\n\n```python\nfrom model import Net\n```\nThen:\n```python\nNet()\n```\n"
    repo = index({"README.md": readme, "model.py": NETWORK})
    assert routes(repo) == [("README.md", ["README.md:4"])]
    assert repo.main_route[1].name == "Net"


def test_with_no_documented_route_the_plain_one_is_assumed_and_said(reviewed):
    review = reviewed({"requirements.txt": "torch", "model.py": NETWORK, "infer.py": BUILDS, "old.py": MAIN})
    assert [(r.entry, r.is_assumed, r.reach) for r in review.recipes] == [
        ("infer.py", True, "always"),
        ("old.py", True, "conditional"),
    ]
    assert [str(step) for step in review.recipes[0].steps] == ["requirements.txt"]


@pytest.mark.parametrize(
    "link", ["docs/install.md#linux", "https://github.com/owner/repo0/blob/main/docs/install.md"]
)
def test_a_linked_install_page_gives_the_steps(index, link):
    files = {"README.md": f"See [this]({link}).\n{guide('python run.py')}", "run.py": MAIN}
    repo = index(files | {"docs/install.md": guide("conda create -n a python=3.10", "pip install six==1.16")})
    assert (asked(repo), repo.recipes[0].install.python) == ({"six": "six==1.16"}, "3.10")


def test_a_notebook_adds_its_own_steps(index):
    cells = [{"cell_type": "code", "source": text} for text in ("!pip install six==1.0", "import six")]
    files = {"README.md": guide("pip install six tqdm", "python run.py"), "run.py": MAIN}
    repo = index(files | {"demo.ipynb": json.dumps({"nbformat": 4, "cells": cells})})
    assert [str(d) for d in repo.places.install("demo.ipynb").bounds("six")] == ["six==1.0"]
    assert repo.places.install("run.py").bounds("six") == []


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["pip install torch==2.0", "pip install -r requirements.txt"], "torch==2.1"),
        (["pip install -r requirements.txt", "pip install torch==2.0"], "torch==2.0"),
        (["pip install -r requirements.txt", "pip install torch"], "torch==2.1"),
        (
            ["pip install torch==2.0", "pip install torch==2.4"],
            "torch==2.0",
        ),  # two ways, of which one is taken
        (["pip install torch==2.4 --index-url https://example.org/rocm6.0", "pip install torch"], "torch"),
    ],
)
def test_a_later_command_wins(index, commands, expected):
    files = {"README.md": guide(*commands, "python run.py"), "run.py": MAIN}
    files |= {"requirements.txt": "torch==2.1\nsix"} if "requirements" in "".join(commands) else {}
    assert asked(index(files))["torch"] == expected


@pytest.mark.parametrize(
    ("command", "expected"), [("uv sync", "torch==2.7.1"), ("pip install .", "torch>=2")]
)
def test_a_lock_file_binds_only_the_tool_that_reads_it(index, command, expected):
    files = {
        "pyproject.toml": PROJECT("'torch>=2'"),
        "uv.lock": '[[package]]\nname = "torch"\nversion = "2.7.1"',
    }
    assert (
        asked(index(files | {"README.md": guide(command, "python run.py"), "run.py": MAIN}))["torch"]
        == expected
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pip install -e .", {"six"}),
        ("pip install -e '.[ui]'", {"six", "gradio"}),
        ("pip install net[all]", {"six", "gradio"}),
        ("uv sync --extra ui", {"six", "gradio"}),
    ],
)
def test_extras_are_installed_only_when_asked_for(index, command, expected):
    project = PROJECT("'six'") + "[project.optional-dependencies]\nui = ['gradio']\nall = ['net[ui]']"
    files = {"pyproject.toml": project, "README.md": guide(command, "python run.py"), "run.py": MAIN}
    assert asked(index(files)).keys() == expected


def test_a_step_for_one_section_is_not_taken_for_another(index):
    readme = f"# Wren\n## Install\n{guide('pip install six')}"
    readme += f"## Serving\n{guide('pip install vllm', 'python serve.py')}"
    repo = index(
        {"README.md": readme + f"## Chat\n{guide('python chat.py')}", "serve.py": MAIN, "chat.py": MAIN}
    )
    assert {r.entry: set(r.install.asked) for r in repo.recipes} == {
        "serve.py": {"six", "vllm"},
        "chat.py": {"six"},
    }


def test_a_folder_with_a_manifest_of_its_own_gets_it(index):
    files = {"requirements/base.txt": "torch==2.1", "docker/Dockerfile": "RUN pip install torch==2.2"}
    repo = index(files | {"eval/requirements.txt": "torch==2.6", "eval/a.py": "", "pkg/a.py": ""})
    assert [str(d) for d in repo.places.install("pkg/a.py").bounds("torch")] == ["torch==2.1"]
    assert [str(d) for d in repo.places.install("eval/a.py").bounds("torch")] == ["torch==2.6"]


def test_installing_the_project_is_no_alternative_to_its_list(index):
    files = {"README.md": guide("pip install -r requirements.txt", "pip install -e .", "python run.py")}
    repo = index(files | {"requirements.txt": "six", "pyproject.toml": PROJECT("'six'"), "run.py": MAIN})
    assert [step.location.line for step in repo.recipes[0].install.steps] == [2, 3]


@pytest.mark.parametrize(("heading", "expected"), [("", {"six"}), ("## Serving\n", {"vllm"})])
def test_a_new_environment_is_another_way_or_starts_again(index, heading, expected):
    readme = f"# Wren\n## Install\n{guide('pip install -r a.txt')}{heading}"
    readme += guide("conda create -n b python=3.10", "pip install -r b.txt", "python run.py")
    files = {"README.md": readme.replace("a.txt", "requirements.txt").replace("b.txt", "requirements-b.txt")}
    repo = index(files | {"requirements.txt": "six", "requirements-b.txt": "vllm", "run.py": MAIN})
    assert asked(repo).keys() == expected


def test_a_vendored_project_that_a_step_installs_brings_its_needs(index):
    files = {"README.md": guide("cd third_party/kit", "pip install -e .", "cd ../..", "python run.py")}
    files |= {
        "third_party/kit/pyproject.toml": PROJECT("'jieba'"),
        "third_party/kit/a.py": "",
        "run.py": MAIN,
    }
    repo = index(files)
    assert "third_party/kit/pyproject.toml" not in repo.files
    assert asked(repo).keys() == {"jieba"}


def test_a_readme_that_runs_nothing_leads_to_the_first_folder_that_does(index):
    files = {"README.md": "# Wren\n[Fit](training) it, or try [the demo](demo/cam).", "onnx/run.py": MAIN}
    files |= {"training/README.md": guide("python training/fit.py"), "training/fit.py": MAIN}
    repo = index(files | {"demo/cam/README.md": guide("python -m demo.cam.run"), "demo/cam/run.py": MAIN})
    assert routes(repo)[0] == ("demo/cam/run.py", ["demo/cam/README.md:2"])


def test_running_a_saved_graph_comes_before_building_the_model(index):
    serve = "import tensorflow as tf\ntf.compat.v2.saved_model.load(path)"
    files = {"README.md": guide("python serve.py", "python fit.py"), "serve.py": serve, "fit.py": BUILDS}
    recipe, model = index(files | {"model.py": NETWORK}).main_route
    assert (recipe.entry, model.name) == ("serve.py", "Net")


def test_of_the_commands_for_several_cudas_the_newest_is_taken(index):
    builds = ("1.10.1", "cu111"), ("2.3.0", "cu121"), ("2.2.0", "cu118"), ("2.4.0", "cpu")
    lines = [f"pip install torch=={v} --index-url https://download.pytorch.org/whl/{b}" for v, b in builds]
    repo = index({"README.md": guide(*lines, "python run.py"), "run.py": "import torch"})
    assert [str(each) for each in repo.recipes[0].install.asked["torch"]] == ["torch==2.3.0"]


@pytest.mark.parametrize(("heading", "is_needed"), [("Installation", True), ("Results", False)])
def test_a_list_of_versions_that_is_set_as_code_asks_for_them(index, heading, is_needed):
    readme = f"# Wren\n## {heading}\n```python\npython 3.9.5\npytorch 1.11.0\ncuda 11.3\n```\n"
    repo = index({"README.md": readme + guide("python run.py"), "run.py": "import torch"})
    assert ("torch==1.11.*" in map(str, repo.recipes[0].install.told)) is is_needed
