"""Entries of each kind, and what the dry run takes on trust."""

import pytest

from tests.pieces import runs

PROJECT = "[project]\nname = 'heron'\nversion = '1'\ndependencies = ['lib']\n"
PROJECT += "[project.scripts]\nheron = 'heron.cli:main'\n"
BROKEN = "from lib import gone\ndef main(): ...\n"


def readme(*commands, example=""):
    return (
        "# Use\n\n```sh\n" + "\n".join(commands) + "\n```\n" + (example and f"\n```python\n{example}\n```\n")
    )


@pytest.fixture(autouse=True)
def _lib(index_server):
    index_server.wheel("lib", "1.0")


@pytest.mark.parametrize(
    "page",
    [
        readme("pip install -e .", "heron go"),
        readme("pip install -e .", "python -m heron.cli"),
        readme("pip install -e .", "python heron/cli.py"),
        readme("pip install -e .", example="from heron import cli\ncli.main()"),
    ],
)
def test_each_kind_of_entry_is_followed(stops, page):
    files = {"README.md": page, "pyproject.toml": PROJECT, "heron/__init__.py": "", "heron/cli.py": BROKEN}
    assert stops(files)[0] == ("lib.gone", True)


def test_the_published_release_is_what_runs(index_server, stops):
    files = {"pyproject.toml": PROJECT, "heron/__init__.py": "", "heron/cli.py": BROKEN}
    index_server.wheel("heron", "1", {"heron/__init__.py": "", "heron/cli.py": "import lib"}, ["lib"])
    assert stops(files | {"README.md": readme("pip install heron", "heron go")}) == []
    assert ("lib.gone", True) in stops(files | {"README.md": readme("pip install .", "heron go")})


def test_the_reader_brings_what_an_example_itself_imports(reviewed):
    page = readme("pip install -e .", example="import heron\nimport yaml\nheron.go(yaml)")
    files = {"README.md": page, "pyproject.toml": PROJECT, "heron/__init__.py": "def go(x): ..."}
    starts = reviewed(files, python="3.11").answers.starts
    assert starts.state == "starts"
    assert any("`yaml`" in each.message.text for each in starts.assumptions)
    assert (
        reviewed(files | {"heron/__init__.py": "import yaml"}, python="3.11").answers.starts.state
        == "start-fails"
    )


INSTALLER = "import os\ndef up():\n    os.system('pip install pyyaml')\n"


@pytest.mark.parametrize(
    ("change", "state"),
    [
        ({}, "start-fails"),
        ({"requirements.txt": "lib\nother @ https://example.invalid/other.zip\n"}, "unknown"),
        ({"run.py": "import os\nos.system('pip install pyyaml')\nimport yaml"}, "unknown"),
        ({"run.py": "import os\nimport yaml\nos.system('pip install pyyaml')"}, "start-fails"),
        ({"run.py": "import fix\nfix.up()\nimport yaml", "fix.py": INSTALLER}, "unknown"),
        ({"run.py": "import subprocess\nsubprocess.check_output('pip install a')\nimport yaml"}, "unknown"),
        ({"run.py": "import subprocess\nsubprocess.run(['pip', 'install', 'a'])\nimport yaml"}, "unknown"),
        (
            {"run.py": "import subprocess\ninstall = 'pip' if 1 else 'git'\nimport yaml"},
            "start-fails",
        ),
        ({"run.py": "import fix\nfix.up()", "fix.py": f"import yaml\n{INSTALLER}"}, "start-fails"),
    ],
)
def test_a_module_that_something_unread_may_bring_is_no_failure(reviewed, change, state):
    assert reviewed(runs("import yaml") | change, python="3.11").answers.starts.state == state


def test_another_install_loads_again_only_what_would_differ(index_server, index):
    asks = (
        "import importlib.util\nimport lib\nif importlib.util.find_spec('plug'):\n    from plug import gone\n"
    )
    index_server.wheel("host", "1.0", {"host/__init__.py": asks}, ["lib"])
    index_server.wheel("plug", "1.0")
    page = (
        readme("pip install host", "python run.py")
        + "\n## Training\n\n```sh\npip install plug\npython train.py\n```\n"
    )
    dry_run = index(
        {"README.md": page, "run.py": "import host", "train.py": "import host"}, python="3.11"
    ).dry_run
    assert [(stop.failure.name, stop.site.location.path) for stop in dry_run.stops] == [
        ("plug.gone", "train.py")
    ]
    first, second = (session.world.modules.named for session in dict.fromkeys(dry_run.sessions.values()))
    assert first["lib"] is second["lib"]
    assert first["host"] is not second["host"]


def test_pytorch_from_its_site_brings_pillow(index_server, stops):
    index_server.wheel("torch", "2.8.0")
    page = "# Requirements\n\nInstall PyTorch 2.0 or later first.\n\n" + readme(
        "pip install lib", "python run.py"
    )
    files = {"README.md": page, "run.py": "import torch\nimport PIL"}
    assert stops(files) == []
    assert stops(files | {"README.md": readme("pip install torch", "python run.py")})[0] == ("PIL", True)


def test_a_later_block_of_an_example_is_no_part_of_the_start(stops):
    page = readme("pip install lib", example="import lib") + "\nAnd then:\n\n```python\nlib.gone()\n```\n"
    assert stops({"README.md": page, "a.py": ""}) == [("lib.gone", False)]


LATE = "def main():\n    from lib import gone\n"
LAUNCHER = {"fire/__init__.py": "from fire.core import Fire", "fire/core.py": "def Fire(component): ..."}


def test_a_console_command_calls_its_function(stops):
    files = {
        "README.md": readme("pip install .", "heron go"),
        "pyproject.toml": PROJECT,
        "heron/__init__.py": "",
    }
    assert stops(files | {"heron/cli.py": LATE})[0] == ("lib.gone", True)
    other = LATE.replace("main", "other") + "def main(): ...\n"
    assert ("lib.gone", True) not in stops(files | {"heron/cli.py": other})


@pytest.mark.parametrize(
    ("code", "is_met"),
    [
        (f"import fire\n{LATE}fire.Fire(main)", True),
        (f"import fire\n{LATE}fire.Fire({{'go': main}})", False),
        ("import fire\ndef main(a=1):\n    if a:\n        from lib import gone\nfire.Fire(main)", False),
        (f"def timed(f):\n    return lambda: f()\n@timed\n{LATE}main()", True),
        ("class A:\n    def __init__(self):\n        from lib import gone\nA()", True),
        (
            "class A:\n    def __init__(self, a):\n        if a:\n            from lib import gone\nA(0)",
            False,
        ),
    ],
)
def test_an_import_in_what_the_entry_starts_is_part_of_the_start(index_server, stops, code, is_met):
    index_server.wheel("fire", "1.0", LAUNCHER)
    assert (("lib.gone", True) in stops(runs(code, "lib\nfire"))) == is_met


@pytest.mark.parametrize(("code", "state"), [("import numpy", "starts"), ("import yaml", "start-fails")])
def test_a_usual_project_from_git_brings_just_what_the_tables_say(index_server, reviewed, code, state):
    index_server.wheel("numpy", "1.26.4")
    index_server.wheel("pillow", "10.0")
    files = runs(code, "panopticapi @ git+https://example.invalid/panopticapi")
    assert reviewed(files, python="3.11").answers.starts.state == state


def test_nothing_unread_brings_a_module_that_its_package_has_dropped(index_server, stops):
    index_server.wheel("setuptools", "84.0")
    index_server.wheel("old", "1.0", {"old/__init__.py": "import pkg_resources"})
    listed = "setuptools>=84\nold\nother @ https://example.invalid/other.zip"
    assert stops(runs("import old", listed)) == [("pkg_resources", True)]


@pytest.mark.parametrize(("named", "found"), [("PyYAML", []), ("lib", [("yaml", True)])])
def test_a_script_that_computes_its_needs_brings_only_what_it_names(index_server, stops, named, found):
    setup = f"from setuptools import setup\nsetup(name='old', install_requires=pick('{named}'))"
    files = {"setup.py": setup, "old/__init__.py": "", "old.egg-info/requires.txt": "lib"}
    index_server.source("old", "1.0", files)
    assert stops(runs("import yaml", "old"))[:1] == found


@pytest.mark.parametrize(
    ("address", "is_sure"),
    [("huggingface/hub", True), ("huggingface/hub@abc123", False), ("fork/hub", False)],
)
def test_a_main_branch_brings_no_removed_name_back(index_server, stops, address, is_sure):
    index_server.wheel("huggingface-hub", "0.30.0", {"huggingface_hub/__init__.py": ""})
    files = runs(
        "from huggingface_hub import cached_download", f"huggingface-hub @ git+https://github.com/{address}"
    )
    assert bool(stops(files)) == is_sure


def test_a_package_that_skips_the_import_of_another_names_it(index_server, reviewed):
    text = "from importlib.metadata import version\nif version('lib') != '1.0':\n    import lib\nlib.go()"
    index_server.wheel("host", "1.0", {"host/__init__.py": text}, ["lib"])
    starts = reviewed(runs("import host", "host"), python="3.11").answers.starts
    assert starts.reason.text.startswith("host 1.0 does not accept lib 1.0")


def test_the_names_that_a_skipped_import_leaves_unbound_are_one_finding(index_server, found):
    skips = "from importlib.metadata import version\nif version('lib') != '1.0':\n    import lib\n"
    files = {
        "host/__init__.py": "",
        "host/a.py": f"{skips}lib.go()",
        "host/b.py": f"{skips}    from lib import go\ngo()",
    }
    index_server.wheel("host", "1.0", files, ["lib"])
    (finding,) = found("dependency-skew", runs("import host.a\nimport host.b", "host"), python="3.11")
    assert "The same goes" not in finding.observation


@pytest.mark.parametrize(
    ("code", "more", "found"),
    [
        ("import tensorflow.contrib", "", "tensorflow.contrib"),
        ("from tensorflow.keras.layers import Dense", "", None),
        ("from tensorflow.keras.layers import Gone", "", "keras._tf_keras.keras.layers.Gone"),
        ("from tensorflow.keras.layers import Gone", "tf-keras", None),
    ],
)
def test_a_tensorflow_later_than_the_tables(index_server, stops, code, more, found):
    inner = "keras/_tf_keras/keras"
    files = dict.fromkeys((f"{each}/__init__.py" for each in ("keras", "keras/_tf_keras", inner)), "")
    index_server.wheel("keras", "3.99", files | {f"{inner}/layers.py": "class Dense: ..."})
    index_server.wheel("tensorflow", "2.99", {"tensorflow/__init__.py": "__path__.append('x')"}, ["keras"])
    index_server.wheel("tf-keras", "2.99")
    assert stops(runs(code, f"tensorflow\n{more}"))[:1] == ([(found, True)] if found else [])


@pytest.mark.parametrize(("tool", "version"), [("pip", "1.1"), ("uv pip", "1.0")])
def test_pip_takes_a_cap_on_numpy_where_uv_goes_back(index_server, index, tool, version):
    for each in ("1.26.4", "2.0.0"):
        index_server.wheel("numpy", each)
    tag = "cp311-cp311-manylinux2014_x86_64"
    index_server.wheel("old", "1.0", None, ["numpy"], tag, uploaded="2023-01-01")
    index_server.wheel("old", "1.1", None, ["numpy<2"], tag, uploaded="2023-06-01")
    files = {"README.md": readme(f"{tool} install numpy 'old<2'", "python run.py"), "run.py": "import old"}
    assert index(files, python="3.11").dry_run.main.installed.packages["old"].version == version


@pytest.mark.parametrize("first", ["", "from distutils.version import LooseVersion\n"])
def test_a_clash_that_an_earlier_import_averts(index_server, stops, first):
    index_server.wheel("setuptools", "75.0")
    paths = ("torch", "torch/utils", "torch/utils/tensorboard")
    index_server.wheel("torch", "1.10.2", {f"{path}/__init__.py": "" for path in paths})
    found = stops(runs(f"{first}import torch.utils.tensorboard", "torch\nsetuptools"), "3.8")
    assert bool(found) is not bool(first)


def test_a_project_that_the_index_refuses_hides_no_other_failure(index_server, reviewed):
    index_server.wheel("pip", "25.0")
    index_server.wheel("lib", "1.0", requires=["kept-back"])
    index_server.withheld = ["kept-back"]
    starts = reviewed(runs("from lib import gone"), python="3.11").answers.starts
    assert (starts.state, starts.interruption) == ("start-fails", None)
    assert "refuses `kept-back`" in starts.unread[0].message.text


def test_no_failure_is_traced_through_a_suggested_package_of_years_ago(index_server, stops):
    index_server.wheel("six", "2.0")
    index_server.wheel("tqdm", "1.0", {"tqdm/__init__.py": "import yaml"})
    index_server.wheel("einops", "0.1", {"einops/__init__.py": "import tqdm"}, requires=["tqdm"])
    index_server.wheel("einops", "3.0", requires=["six<2"], uploaded="2024-01-01")
    steps = "```sh\npip install six==2.0\n```\nOptionally:\n```sh\npip install einops\n```\n"
    readme = f"# Net\n## Install\n{steps}## Use\n```sh\npython run.py\n```\n"
    assert stops({"README.md": readme, "run.py": "import einops"}) == []


@pytest.mark.parametrize(("entry", "state"), [("import gadget", "unknown"), ("import base", "starts")])
def test_unread_code_may_import_a_package_that_does_not_load(index_server, reviewed, entry, state):
    index_server.wheel("base", "1.0")
    index_server.wheel("lib", "1.0", {"lib/__init__.py": "from base import gone"}, requires=["base"])
    files = runs(entry, "lib\ngadget @ git+https://example.invalid/o/gadget") | {"train.py": "import lib"}
    files["README.md"] += "# Training\n\n```sh\npython train.py\n```\n"
    assert reviewed(files, python="3.11").answers.starts.state == state


@pytest.mark.parametrize(("name", "is_lacking"), [("FloatTensor", False), ("FloatTable", True)])
def test_the_tensor_types_that_compiled_code_sets_are_not_missing(index_server, stops, name, is_lacking):
    index_server.wheel(
        "torch", "1.7.1", {"torch/__init__.py": "import torch.cuda", "torch/cuda/__init__.py": ""}
    )
    assert bool(stops(runs(f"import torch\ntorch.cuda.{name}", "torch==1.7.1"))) is is_lacking


@pytest.mark.parametrize(("rest", "state"), [("print()", "start-fails"), ("yield", "starts")])
def test_a_long_main_is_followed_through_its_first_imports(reviewed, rest, state):
    entry = "def main():\n    '''Runs.'''\n    import os\n    from lib import gone\n" + f"    {rest}\n" * 200
    starts = reviewed(runs(f"{entry}main()"), python="3.11").answers.starts
    assert (starts.state, starts.location.line == 4) == (state, state == "start-fails")


def test_a_removed_name_is_told_once_for_the_source_and_its_release(index_server, reviewed):
    name = "transformers.modeling_utils.PretrainedConfig"
    source = {"heron/__init__.py": "from transformers.modeling_utils import PretrainedConfig"}
    library = {"transformers/__init__.py": "", "transformers/modeling_utils.py": ""}
    index_server.wheel("transformers", "5.27.1", library)
    index_server.wheel("heron", "1", source, ["transformers>=4.11.3"])
    files = source | {"pyproject.toml": PROJECT.replace("'lib'", "'transformers>=4.11.3'")}
    files |= {"README.md": readme("pip install heron", "python run.py"), "run.py": "import heron"}
    review = reviewed(files, python="3.11")
    assert [each.rule for each in review.findings if name in each.observation] == ["removed-api"]
    assert review.answers.starts.reason.text == f"`{name}` was removed in transformers 5.0."


@pytest.mark.parametrize(
    ("extra", "commands", "is_told"),
    [
        ("api = ['fastapi']", ["heron", "serve"], False),
        ("api = ['gradio']", ["heron", "serve"], False),  # it brings the module
        ("api = ['flask']", ["heron", "serve"], True),
        ("test = ['gradio']", ["heron", "serve"], True),
        ("api = ['fastapi']", ["serve"], True),
    ],
)
def test_an_extra_declares_a_module_for_the_releases_other_commands(
    index_server, reviewed, extra, commands, is_told
):
    source = {"heron/__init__.py": "", "heron/cli.py": "def main(): ..."}
    source["heron/api.py"] = "import fastapi\ndef main(): ..."
    index_server.wheel("heron", "1", source, ["lib"])
    project = f"{PROJECT}serve = 'heron.api:main'\n[project.optional-dependencies]\n{extra}\n"
    page = readme("pip install heron", *(f"{name} go" for name in commands))
    page += "\n## Plots\n\n```sh\npip install gradio\n```\n"  # for another use, and no extra
    review = reviewed(source | {"pyproject.toml": project, "README.md": page}, python="3.11")
    told = [each.observation for each in review.findings if each.rule == "dependency-skew"]
    assert ["`fastapi`" in text for text in told] == [True] * is_told
