"""Which command of a page comes first, where it is typed, and which steps are its own."""

import pytest

from tests.pieces import MAIN, PROJECT, guide
from valhalla.parse.docs.markup import markdown_blocks
from valhalla.parse.docs.occasions import occasions_in
from valhalla.records.facts.pages import Occasion

SCRIPTS = {"run.py": MAIN, "other.py": MAIN}


def block(*commands):
    return "```sh\n" + "\n".join(commands) + "\n```\n"


def steps(recipe):
    return [" ".join(step.command.words) for step in recipe.install.steps if step.command]


@pytest.mark.parametrize(
    ("headings", "entry"),
    [
        ("## Finetune and inference", "run.py"),
        ("## 训练与推理", "run.py"),
        ("## Quick test", "run.py"),
        ("## Change log\n### Usage", "run.py"),
        ("## News\n### May 2024: new demo", "other.py"),
        ("## Finetune\n### Inference", "other.py"),
    ],
)
def test_a_heading_on_first_use(index, headings, entry):
    page = f"# Wren\n{headings}\n{block('python run.py')}## Tools\n{block('python other.py')}"
    assert index(SCRIPTS | {"README.md": page}).recipes[0].entry == entry


@pytest.mark.parametrize(
    ("before", "is_seen"),
    [
        (block("cd weights/big", "unzip a.zip"), True),
        (block("git clone https://example.org/a/kit", "cd kit") + "## Usage\n", True),
        (block("git clone https://example.org/a/kit", "cd kit"), False),
        (block("git clone https://example.org/a/kit", "cd kit/ops", "cd -"), True),
    ],
)
def test_the_reader_comes_back_to_run_a_script(index, before, is_seen):
    repo = index(SCRIPTS | {"README.md": before + block("python run.py")})
    assert bool(repo.book.pages["README.md"].invocations) is is_seen


def test_the_clone_is_not_the_package_of_its_name(index):
    page = block("git clone https://example.org/a/repo0", "cd repo0", "python run.py")
    assert index(SCRIPTS | {"repo0/run.py": MAIN, "README.md": page}).recipes[0].entry == "run.py"


def test_a_blank_in_braces_hides_no_command(index):
    page = block("CUDA_VISIBLE_DEVICES={GPU ID} python run.py")
    assert index(SCRIPTS | {"README.md": page}).book.pages["README.md"].invocations


def test_a_list_beside_another_script_is_that_scripts(index):
    page = "## Install\n" + block("pip install six") + "## Use\n"
    page += block("pip install -r web/requirements.txt", "python web/app.py") + block("python run.py")
    repo = index(SCRIPTS | {"web/app.py": MAIN, "web/requirements.txt": "gradio", "README.md": page})
    assert {recipe.entry: len(steps(recipe)) for recipe in repo.recipes} == {"web/app.py": 2, "run.py": 1}


def test_another_sections_packages_are_left_to_it(index):
    page = "# Wren\n## With a library\n" + block("pip install six", "python other.py")
    page += "## With this repo\n" + block("pip install -e .", "python run.py")
    repo = index(SCRIPTS | {"pyproject.toml": PROJECT(""), "README.md": page})
    assert steps(next(each for each in repo.recipes if each.entry == "run.py")) == ["pip install -e ."]


def test_of_two_ways_to_make_an_environment_the_first_is_taken(index):
    page = "## Install\nUse pip, conda, or Docker.\n" + block("conda create -n a python=3.9")
    page += "OR\n" + block("python -m venv a") + block("pip install six", "python run.py")
    repo = index(SCRIPTS | {"README.md": page})
    assert steps(repo.recipes[0]) == ["conda create -n a python=3.9", "pip install six"]


def test_a_comment_of_several_lines_speaks_as_one():
    assert occasions_in("# Optional:\n# - more formats\npip install six", "")[-1] is Occasion.OPTIONAL


def test_a_link_by_label_is_written_out():
    first = next(markdown_blocks("See [the terms][T], [t] and `[t]`.\n\n[t]: TERMS.md\n"))
    assert first.text == "See [the terms](TERMS.md), [t](TERMS.md) and `[t]`."


def test_a_command_that_setup_py_adds_is_not_run(index):
    setup = (
        "from setuptools import Command, setup\nclass Upload(Command):\n    def run(self):\n        x = 1\n"
    )
    repo = index({"setup.py": setup + "setup(name='wren')\n", "README.md": block("pip install .")})
    assert [repo.places.of(repo.code["setup.py"].at(line)).reach for line in (4, 5)] == [
        "unreached",
        "always",
    ]


@pytest.mark.parametrize(("heading", "entry"), [("Inference", "run.py"), ("Thanks", "other.py")])
def test_a_file_that_the_section_on_use_names_comes_before_training(index, heading, entry):
    page = f"# Wren\n## Training\n{block('python other.py')}## {heading}\nSee [this](run.py).\n"
    assert index(SCRIPTS | {"README.md": page}).recipes[0].entry == entry


def test_a_demo_above_the_install_steps_gives_way(index):
    page = f"# W\n## Demo\n{guide('python show.py')}## Install\n{guide('pip install torch')}"
    page += f"## Usage\n{guide('python run.py')}"
    assert index({"README.md": page, "show.py": "", "run.py": ""}).recipes[0].entry == "run.py"


def test_a_python_session_in_a_shell_block_runs_no_command(index):
    files = {
        "README.md": guide(">>> from wren import Net", ">>> Net()"),
        "wren/__init__.py": "def main(): pass",
    }
    files["pyproject.toml"] = '[project]\nname = "wren"\n[project.scripts]\nwren = "wren:main"\n'
    assert index(files).recipes[0].entry == "README.md"


@pytest.mark.parametrize(("line", "is_run"), [("speak.py --text a", True), ("speak.py  the entry", False)])
def test_a_script_on_the_path_is_run_by_its_bare_name(index, line, is_run):
    recipes = index({"README.md": guide(line), "wren/speak.py": "print(1)"}).recipes
    assert [(r.entry, r.folder) for r in recipes if not r.is_assumed] == [("wren/speak.py", "")] * is_run


@pytest.mark.parametrize(
    ("title", "entry"), [("Fine-tuning", "examples/tune.py"), ("News", "wren/__init__.py")]
)
def test_a_library_that_runs_nothing_starts_at_the_example_that_it_names(index, title, entry):
    files = {"README.md": f"# W\n## {title}\nSee [this](examples/tune.py).", "wren/__init__.py": "size = 1"}
    assert index(files | {"examples/tune.py": "import wren"}).recipes[0].entry == entry
