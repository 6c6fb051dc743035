"""Build scripts, followed in the environment that the installer gives them."""

import pytest

from tests.pieces import runs

RULE = "manifest-broken"
SETUP = "from setuptools import setup\n{}\nsetup(name='lib', version='1.0'{})\n"


@pytest.fixture(autouse=True)
def _tools(index_server):
    index_server.wheel("setuptools", "84.0", {"setuptools/__init__.py": "def setup(**options): ..."})
    index_server.wheel("wheel", "0.45")
    index_server.wheel("numpy", "1.26.4")


def publish(index_server, before="", arguments="", **files):
    files = {name.replace("_", "."): text for name, text in files.items()}
    index_server.source(
        "lib", "1.0", {"setup.py": SETUP.format(before, arguments), "lib/__init__.py": "", **files}
    )


@pytest.mark.parametrize(
    ("before", "arguments", "words"),
    [
        ("import numpy", "", "imports `numpy`, which its isolated build environment lacks"),
        ("import pkg_resources", "", "fails under setuptools 84.0"),
        ("open('requirements.txt')", "", "reads `requirements.txt`, which its source archive lacks"),
        ("", ", use_2to3=True", "rejects `use_2to3`"),
        ("raise SystemExit('This name is deprecated')", "", "This name is deprecated"),
        ("try:\n    import numpy\nexcept ImportError:\n    pass", "", None),
        ("import os\nif os.getenv('LIB_FAST'):\n    import numpy", "", None),
        ("open('setup.py')", "", None),
    ],
)
def test_a_build_script_that_cannot_run_stops_the_install(index_server, reviewed, before, arguments, words):
    publish(index_server, before, arguments)
    review = reviewed(runs("import lib", "numpy\nlib"), python="3.11")
    faults = [f for f in review.findings if f.rule == RULE]
    assert review.answers.starts.state == ("install-fails" if words else "starts")
    assert [(f.subject, words in f.observation, str(f.location)) for f in faults] == (
        [("lib", True, "requirements.txt:2")] if words else []
    )


def test_a_build_has_what_it_declares(index_server, spared):
    publish(index_server, "import numpy", pyproject_toml="[build-system]\nrequires = ['setuptools', 'numpy']")
    index_server.source("bare", "1.0", {"setup.py": SETUP.format("import numpy", ""), "bare.py": ""})
    spared(RULE, runs("", "lib"), runs("", "bare"), python="3.11")


def test_a_build_in_place_has_what_earlier_steps_installed(index_server, spared):
    publish(index_server, "import numpy")
    page = "# Use\n\n```sh\npip install numpy\npip install lib --no-build-isolation\npython run.py\n```\n"
    spared(RULE, {"README.md": page, "run.py": "import lib"}, (" --no-build-isolation", ""), python="3.11")


def test_cog_may_bring_what_its_list_lacks(index_server, reviewed):
    files = {"cog.yaml": "build:\n  python_packages:\n  - numpy\n", "run.py": "import numpy, requests"}
    starts = reviewed(files | {"README.md": "```sh\npython run.py\n```"}, python="3.11").answers.starts
    assert (starts.state, "depends on `cog`" in starts.reason.text) == ("unknown", True)


def test_the_repos_own_build_script_is_followed_too(spared):
    page = "# Use\n\n```sh\npip install .\npython run.py\n```\n"
    files = {"README.md": page, "run.py": "", "setup.py": SETUP.format("import os", "")}
    spared(RULE, files, ("import os", "import numpy"), python="3.11")


@pytest.mark.parametrize(
    ("tools", "hook", "compiles"),
    [
        (["hatchling>=1", "hatch-vcs"], "tools.py", False),
        (["flit_core"], "tools.py", False),
        (["hatchling"], "hatch_build.py", True),
        (["poetry-core"], "scripts/build_extension.py", True),
        (["hatchling", "hatch-cython"], "tools.py", True),
        (["scikit-build-core"], "tools.py", True),
    ],
)
def test_a_backend_that_only_packs_files_compiles_none_of_them(reviewed, tools, hook, compiles):
    page = "# Use\n\n```sh\npip install .\npython run.py\n```\n"
    project = f"[build-system]\nrequires = {tools}\n[project]\nname = 'wren'\ndependencies = ['numpy']"
    files = {"README.md": page, "run.py": "", "pyproject.toml": project, "wren/kernel.cu": "", hook: ""}
    assert bool(reviewed(files, python="3.11").answers.starts.builds) is compiles


@pytest.mark.parametrize(
    ("code", "tools"),
    [
        ("load('op', [os.path.join(HERE, 'op.cu')])", "nvcc and a C++ compiler"),
        ("load('op', ['op.cpp'])", "a C or C++ compiler"),
        ("load_inline('op', 'int f();', cuda_sources=KERNEL)", "nvcc and a C++ compiler"),
        ("try:\n    load('op', ['op.cu'])\nexcept Exception:\n    pass", None),
        ("def unused():\n    load('op', ['op.cu'])", None),
    ],
)
def test_what_torch_compiles_on_every_run_is_listed(index_server, reviewed, code, tools):
    stub = {"torch/__init__.py": "", "torch/utils/cpp_extension.py": "load = load_inline = print"}
    index_server.wheel("torch", "2.5.0", stub)
    start = "import os\nfrom torch.utils.cpp_extension import load, load_inline\nHERE = KERNEL = ''\n"
    builds = reviewed(runs(start + code, "torch"), python="3.11").answers.starts.builds
    told = f"run.py has torch and ninja compile an extension when it first runs, with {tools}"
    assert [(each.message.text, each.location.line) for each in builds] == ([(told, 4)] if tools else [])


@pytest.mark.parametrize(("extensions", "needs"), [("[Extension('a', ['a.cu'])]", ["nvcc"]), ("[]", [])])
def test_what_is_compiled_is_listed(index_server, reviewed, extensions, needs):
    publish(index_server, f"built = {extensions}", ", ext_modules=built", a_cu="")
    builds = reviewed(runs("import lib"), python="3.11").answers.starts.builds
    assert ["nvcc" for each in builds if "nvcc" in each.message.text] == needs


def test_system_headers_that_no_step_installs(index_server, spared):
    index_server.source("pyaudio", "0.2.14", {"pyaudio.py": ""})
    files = runs("import pyaudio", "pyaudio")
    told = files["README.md"].replace("pip", "sudo apt install portaudio19-dev\npip")
    spared(RULE, files | {"README.md": told}, files, python="3.11")


def test_uv_adds_to_a_build_what_the_project_asks(index_server, spared):
    publish(index_server, "import numpy")
    project = "[project]\nname = 'heron'\nversion = '1'\ndependencies = ['lib']\n"
    extra = "[tool.uv.extra-build-dependencies]\nlib = [{ requirement = 'numpy' }]\n"
    files = {"README.md": "# Use\n\n```sh\nuv sync\nuv run run.py\n```\n", "run.py": "import lib"}
    spared(RULE, files | {"pyproject.toml": project + extra}, {"pyproject.toml": project}, python="3.11")


@pytest.mark.parametrize(
    ("pip", "command", "fails"),
    [
        ("25.3", "git+https://github.com/facebookresearch/detectron2.git", True),
        ("25.0", "git+https://github.com/facebookresearch/detectron2.git", False),
        ("25.3", "--no-build-isolation git+https://github.com/facebookresearch/detectron2.git", False),
        ("25.3", "git+https://github.com/fork/detectron2.git", False),
    ],
)
def test_a_project_from_git_that_is_known_to_build_with_torch(index_server, reviewed, pip, command, fails):
    index_server.wheel("pip", pip)
    page = f"# Use\n\n```sh\npip install numpy\npip install {command}\npython run.py\n```\n"
    starts = reviewed({"README.md": page, "run.py": "import numpy"}, python="3.11").answers.starts
    assert (starts.state == "install-fails") == fails


@pytest.mark.parametrize(
    ("setuptools", "verb", "before", "state"),
    [
        ("84.0", "develop", "import numpy", "install-fails"),
        ("79.0", "develop", "import numpy", "starts"),
        ("84.0", "develop", "", "starts"),
        ("84.0", "install", "import numpy", "start-fails"),
        ("79.0", "install", "", "starts"),
    ],
)
def test_setup_py_as_a_command_without_easy_install(index_server, reviewed, setuptools, verb, before, state):
    index_server.wheel("setuptools", "79.0", {"setuptools/__init__.py": "def setup(**options): ..."})
    index_server.wheel("pyyaml", "6.0", {"yaml/__init__.py": ""})
    steps = f"pip install numpy setuptools=={setuptools}\npython setup.py {verb}\npython run.py"
    files = {"README.md": f"# Use\n\n```sh\n{steps}\n```\n", "run.py": "import yaml"}
    files["setup.py"] = SETUP.format(before, ", install_requires=['pyyaml']")
    assert reviewed(files, python="3.11").answers.starts.state == state


@pytest.mark.parametrize(("cython", "state"), [("3.0", "install-fails"), ("0.29", "starts")])
def test_a_build_that_is_known_to_fail_under_a_tool(index_server, reviewed, cython, state):
    index_server.wheel("cython", cython)
    tools = "[build-system]\nrequires = ['setuptools', 'Cython']"
    files = {"setup.py": SETUP.format("", ""), "pyproject.toml": tools, "yaml/__init__.py": ""}
    index_server.source("pyyaml", "5.4.1", files)
    assert reviewed(runs("import yaml", "pyyaml"), python="3.11").answers.starts.state == state


CLONES = "# Use\n\n```sh\npip install git+https://example.invalid/o/d4rl\n{}python run.py\n```\n"


@pytest.mark.parametrize(("setting", "state"), [("", "unknown"), ("export MUJOCO_PATH=/opt/m\n", "starts")])
def test_a_build_that_a_stand_in_brings_makes_the_answer_unknown(index_server, reviewed, setting, state):
    index_server.wheel("d4rl", "1.1", requires=["mujoco"])
    index_server.wheel("mujoco", "3.5.0", tag="cp312-cp312-manylinux2014_x86_64")
    index_server.source("mujoco", "3.5.0", {"setup.py": SETUP.format("", "")})
    starts = reviewed(
        {"README.md": CLONES.format(setting), "run.py": "import d4rl"}, python="3.9"
    ).answers.starts
    assert starts.state == state
    assert ("The install of `d4rl` was not read" if setting else "mujoco 3.5.0") in starts.reason.text
