"""The lines on dependencies, the package and the tests."""

import pytest

from valhalla.report.answers import footing

MODEL = "import torch\n\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        return x\n"
RUN = "from net.model import Net\nNet()(1)\n"
PROJECT = '[project]\nname = "net"\nrequires-python = ">=3.10"\ndependencies = ["torch", "numpy<2"]\n'
LOCK = 'version = 1\n[[package]]\nname = "torch"\nversion = "2.4.0"\n'


@pytest.fixture
def lines(reviewed):
    def read(steps, files=()):
        readme = f"# Net\n\n## Install\n\n```sh\n{steps}\n```\n\n## Use\n\n```sh\npython run.py\n```\n"
        code = {"README.md": readme, "run.py": RUN, "net/__init__.py": "", "net/model.py": MODEL}
        return {
            row.key: (row.word.text, row.evidence.message.text, str(row.evidence.location))
            for row in footing.rows(reviewed(code | dict(files)))
        }

    return read


def test_the_bounds_that_bind_an_adopter_lead_with_the_frameworks(lines):
    listed = "tqdm==4.66.1\neinops\nnumpy<2\ntransformers>=4.40\ntorch==2.1.0\n"
    assert lines("pip install -r requirements.txt", {"requirements.txt": listed})["dependencies"] == (
        "2 of 5 pinned",
        "holds you to `torch==2.1.0`, `numpy<2`, `tqdm==4.66.1`; no upper bound on `transformers`, `einops`",
        "requirements.txt:5",
    )


def test_a_word_before_a_version_is_no_package(reviewed):
    page = "# Net\n## Requirements\n- CUDA toolkit 11.1 or later\n- PyTorch 1.9 or later\n"
    required = reviewed({"README.md": page, "run.py": MODEL}).answers.footing.required
    assert [each.name for each in required] == ["torch"]


def test_a_later_step_replaces_an_earlier_pin(lines):
    found = lines(
        "pip install torch==2.0.1\npip install -r requirements.txt", {"requirements.txt": "torch==2.1.0\n"}
    )
    assert found["dependencies"][:2] == ("1 of 1 pinned", "holds you to `torch==2.1.0`")


@pytest.mark.parametrize(("ref", "told"), [("", ", unpinned"), ("@" + "a1" * 20, "")])
def test_a_package_from_git_is_named(lines, ref, told):
    listed = f"torch==2.1.0\nhelper @ git+https://example.org/lab/helper.git{ref}\n"
    found = lines("pip install -r requirements.txt", {"requirements.txt": listed})
    assert found["dependencies"][1] == f"holds you to `torch==2.1.0`; `helper` from git or a URL{told}"


def test_a_lock_file_counts_only_where_the_steps_read_it(lines):
    by_uv = lines("uv sync", {"pyproject.toml": PROJECT, "uv.lock": LOCK})["dependencies"]
    by_pip = lines("pip install .", {"pyproject.toml": PROJECT, "uv.lock": LOCK})["dependencies"]
    assert by_uv == ("locked", "holds you to `numpy<2`; the install reads a lock file", "uv.lock")
    assert by_pip[0] == "0 of 2 pinned"
    assert by_pip[1].endswith("no upper bound on `torch`; the install does not read uv.lock")


def test_computed_requirements_are_unknown_and_absent_ones_are_not_declared(lines):
    setup = "from setuptools import setup\nimport tools\nsetup(install_requires=tools.needs())\n"
    assert lines("pip install .", {"setup.py": setup})["dependencies"][0] == "unknown"
    assert lines("echo ready")["dependencies"][0] == "not declared"


def test_how_the_code_gets_into_a_program(lines):
    assert lines("pip install net", {"pyproject.toml": PROJECT})["package"] == (
        "published",
        "the docs install `net` by name, for Python >=3.10",
        "README.md:6",
    )
    assert lines("pip install -e .", {"pyproject.toml": PROJECT})["package"][0] == "from source"
    assert lines("pip install torch")["package"][0] == "none"


def test_tests_and_whether_ci_runs_them(lines):
    test = {"tests/test_net.py": "from net.model import Net\n\ndef test_net():\n    assert Net()(1) == 1\n"}
    ci = {".github/workflows/ci.yml": "jobs:\n  t:\n    steps:\n      - run: pytest\n"}
    assert lines("pip install torch")["tests"][:2] == ("none", "no test checks anything, and there is no CI")
    assert lines("pip install torch", test)["tests"][:2] == ("1 test", "no CI step runs them")
    assert lines("pip install torch", test | ci)["tests"][1:] == (
        "CI runs tests",
        ".github/workflows/ci.yml:4",
    )


def test_the_tests_of_a_project_inside_the_repo_are_not_the_models(lines):
    inner = {
        "sim/setup.py": "from setuptools import setup\nsetup(name='sim')\n",
        "sim/tests/test_sim.py": "def test_step():\n    assert abs(-1) == 1\n",
    }
    assert lines("pip install torch", inner)["tests"][:2] == (
        "none",
        "only another project inside the repo has tests",
    )


def test_a_published_release_is_judged_by_its_own_pins(index_server, lines):
    index_server.wheel("lib", "1.0", {"lib/__init__.py": ""})
    index_server.wheel("net", "0.1", {"net/__init__.py": "", "net/model.py": ""}, ["lib==1.0"])
    project = {"pyproject.toml": '[project]\nname = "net"\ndependencies = ["lib"]\n'}
    assert lines("pip install net", project)["dependencies"] == (
        "1 of 1 pinned",
        "holds you to `lib==1.0`",
        "README.md:6",
    )
    assert lines("pip install .", project)["dependencies"][0] == "0 of 1 pinned"


def test_an_image_that_no_page_builds_gives_way_to_what_the_docs_require(lines):
    image = {"Dockerfile": "FROM python:3.11\nRUN pip install torch==2.0.1\n"}
    page = "# Net\n\nIt requires `torch>=2.4`.\n\n```sh\npython run.py\n```\n"
    assert lines("true", image)["dependencies"][1] == "holds you to `torch==2.0.1`"
    assert lines("true", image | {"README.md": page})["dependencies"][1] == "no upper bound on `torch`"
