"""`valhalla repair`, with the real uv and a package index on the loopback address."""

import pytest

from valhalla.analyses.gpu_gates.targets import machines_for
from valhalla.analyses.repair.plan import SpentError
from valhalla.pipeline.environments import repair_of
from valhalla.records.errors import ValhallaError
from valhalla.records.repair import RepairState
from valhalla.report.repair import as_text
from valhalla.report.repair_commands import commands, dockerfile

README = "# Heron\n\n```sh\npip install -r requirements.txt\npython run.py\n```\n"
CP = "cp{0}-cp{0}-manylinux2014_x86_64".format


@pytest.fixture
def repaired(index, index_server):
    def repair(requirements, code, files=None, python="3.11", gpu=None, recipe=None):
        given = {"README.md": README, "requirements.txt": requirements, "run.py": code}
        repo = index(given | (files or {}), python)
        repo.follow_only(recipe)
        return repair_of(repo, machines_for([gpu])[0] if gpu else None, lambda _: None)

    return repair


@pytest.fixture
def publish(index_server):
    """Releases of a package with one module, a year apart, by version."""

    def releases(name, texts, **options):
        for year, (version, text) in enumerate(texts.items(), 2000):
            index_server.wheel(
                name, version, {f"{name}/__init__.py": text}, **{"uploaded": f"{year}-01-01"} | options
            )

    return releases


def actions(result):
    return [change.action.text for change in result.changes]


def installs(result):
    return [line.removeprefix("uv pip install ") for line in commands(result, "uv") if "pip install" in line]


def test_a_repo_that_starts_is_told_so(repaired, publish):
    publish("base", {"1.0": "", "2.0": "here = 1"})
    result = repaired("base\n", "from base import here")
    assert (result.state, result.requirements, result.runs) == (RepairState.NEEDS_NOTHING, ("base==2.0",), 1)
    assert "needs no repair" in as_text(result) and "not by running" in as_text(result)


def test_the_last_release_with_a_name_is_found_by_reading_few(repaired, publish, index_server):
    index_server.gives_metadata = True
    publish("base", {f"1.{n}": "gone = 1" if 3 < n < 12 else "" for n in range(24)})
    publish("front", {"1.0": "from base import gone"}, requires=["base"])
    result = repaired("front==1.0\n", "import front")
    assert result.requirements == ("base==1.11", "front==1.0")
    assert actions(result) == ["Ask for `base<1.12`, which gives 1.11 in place of 1.23."]
    assert "base 1.23 has no `base.gone`, which front 1.0 needs. (run.py:1)" in as_text(result)
    assert len({path for path in index_server.requests if path.endswith(".whl") and "base" in path}) <= 9


def test_a_name_that_went_in_a_patch_release_keeps_its_series(repaired, publish):
    texts = {f"0.{n}": "gone = 1" for n in range(5)} | {"0.5.0": "gone = 1", "0.5.1": "gone = 1"}
    publish("base", texts | {"0.5.2": "", "0.6": ""})
    assert repaired("base\n", "from base import gone").requirements == ("base==0.5.1",)


def test_a_failure_that_a_fix_uncovers_is_mended_too(repaired, publish, index_server):
    publish("base", {"1.0": "import yaml\ngone = 1", "2.0": ""})
    index_server.wheel("pyyaml", "6.0", {"yaml/__init__.py": ""})
    result = repaired("base\n", "from base import gone")
    assert (result.state, result.requirements) == (RepairState.REPAIRED, ("base==1.0", "pyyaml==6.0"))


@pytest.mark.parametrize(
    ("count", "module", "is_added"), [(3, "rare", True), (1, "rare", False), (3, "other", False)]
)
def test_no_name_is_guessed(repaired, publish, index_server, count, module, is_added):
    publish("base", {"1.0": ""})
    for number in range(count):
        index_server.wheel("rare", f"1.{number}", {f"{module}/__init__.py": ""})
    result = repaired("base\n", "import rare")
    assert ("rare==1.2" in result.requirements, result.works) == (is_added, is_added)
    assert is_added or commands(result, "pip") == []


def test_a_pin_stays_where_another_package_can_give_way(repaired, publish):
    publish("base", {"1.0": "", "2.0": "novel = 1"})
    publish("front", {"1.0": "import base", "2.0": "import base", "3.0": "from base import novel"})
    assert repaired("base==1.0\nfront\n", "import front").requirements == ("base==1.0", "front==2.0")


def test_a_pin_that_is_the_cause_moves_no_further_than_it_must(repaired, publish):
    publish("base", {"1.0": "", "2.0": "novel = 1", "3.0": "novel = 1"})
    result = repaired("base==1.0\n", "from base import novel")
    assert actions(result) == ["Replace `base==1.0` with base 2.0."]


def test_pins_that_cannot_be_installed_together_lose_one(repaired, publish):
    publish("base", {"1.0": "", "2.0": "", "3.0": ""})
    publish("front", {"1.0": ""}, requires=["base>=2"])
    result = repaired("base==1.0\nfront==1.0\n", "import front")
    assert result.requirements == ("base==2.0", "front==1.0") and len(result.changes) == 1


def test_a_name_that_the_index_lacks_is_left_out_unless_it_is_imported(repaired, publish):
    publish("base", {"1.0": ""})
    assert actions(repaired("base\nnowhere==1\n", "import base")) == ["Leave out `nowhere`."]
    assert not repaired("base\nnowhere==1\n", "import nowhere").works


def test_what_a_later_step_overrules_is_no_failure(repaired, publish):
    publish("base", {"1.0": "", "2.0": ""})
    publish("front", {"1.0": ""}, requires=["base<2"])
    readme = README.replace("python run", "pip install base==2.0\npython run")
    result = repaired("front\n", "import front", {"README.md": readme})
    assert (result.state, installs(result)) == (RepairState.NEEDS_NOTHING, ["--no-deps base==2.0 front==1.0"])


def test_another_python_is_chosen_unless_the_reviewer_has_chosen(repaired, publish):
    publish("base", {"1.0": ""})
    readme = README.replace("pip install", "conda create -n a python=3.12\npip install")
    assert actions(repaired("base\n", "import imp", {"README.md": readme}, None)) == ["Use Python 3.11."]
    assert repaired("base\n", "import imp", python="3.12").state is RepairState.IMPOSSIBLE


@pytest.fixture
def tools(index_server):
    index_server.wheel("wheel", "0.45")
    for version, more in (("79.0", ["pkg_resources"]), ("81.0", ["pkg_resources"]), ("84.0", [])):
        files = {f"{top}/__init__.py": "def setup(**given): ..." for top in ("setuptools", *more)}
        index_server.wheel("setuptools", version, files)


def test_a_build_comes_after_what_it_imports(repaired, index_server, publish, tools):
    publish("numpy", {"1.26": ""})
    publish("front", {"1.0": "import fast"}, requires=["fast"])
    index_server.source("fast", "1.0", {"setup.py": "import numpy", "fast/__init__.py": ""}, requires=[])
    first, build, rest = installs(repaired("front\n", "import front"))
    assert "numpy==1.26" in first and "front" not in first and "front==1.0" in rest
    assert build == "--no-deps --no-build-isolation fast==1.0"


def test_an_older_setuptools_serves_one_build_alone(repaired, index_server, tools):
    index_server.source("old", "1.0", {"setup.py": "import pkg_resources", "old.py": ""}, requires=[])
    result = repaired("old\n", "import old", python="3.12")
    assert installs(result)[1:4] == [
        "setuptools==81.0",
        "--no-deps --no-build-isolation old==1.0",
        "setuptools==84.0",
    ]
    assert "RUN python -m pip install setuptools==81.0\n" in dockerfile(result)


def test_a_module_that_left_its_package_brings_the_last_release_with_it(repaired, publish, tools):
    publish("base", {"1.0": "import pkg_resources"})
    assert "setuptools==81.0" in repaired("base\n", "import base", python="3.12").requirements


def test_a_compiled_pin_gets_a_python_that_it_has_a_wheel_for(repaired, index_server, tools):
    index_server.source("fast", "1.0", {"fast/__init__.py": "", "fast/a.c": "", "setup.py": ""}, requires=[])
    index_server.wheel("fast", "1.0", tag=CP(310))
    readme = README.replace("pip install", "conda create -n a python=3.12\npip install")
    assert actions(repaired("fast==1.0\n", "import fast", {"README.md": readme}, None)) == [
        "Use Python 3.10."
    ]
    fixed = repaired("fast==1.0\n", "import fast", python="3.12")
    assert "Compile `fast`" in actions(fixed)[0] and fixed.system_packages == ("build-essential",)


@pytest.fixture
def torches(index_server):
    for version in ("1.13.1", "2.1.2", "2.5.1", "2.8.0", "2.9.0", "2.12.0"):
        old = {"torch/_six.py": ""} if version < "2" else {}
        index_server.wheel("torch", version, {"torch/__init__.py": "def load(*a, **k): ...", **old})
    for version in ("2.1.2", "2.5.1", "2.8.0", "2.9.0"):
        index_server.wheel("torchaudio", version)


@pytest.mark.parametrize(
    ("asked", "gpu", "pins"),
    [
        ("torch==2.1.2\ntorchaudio==2.1.2\n", "RTX 5090", ("torch==2.8.0", "torchaudio==2.8.0")),
        ("torch\n", "V100", ("torch==2.9.0",)),
        ("torch==2.12.0\n", "V100", ("torch==2.12.0+cu126",)),
        ("torch==2.1.2\n", "A100", ("torch==2.1.2",)),
    ],
)
def test_torch_has_kernels_for_the_gpu(repaired, torches, asked, gpu, pins):
    result = repaired(asked, "import torch", gpu=gpu)
    assert result.requirements == pins
    assert ("--torch-backend=cu126" in as_text(result)) == ("+" in pins[0])


def test_what_is_compiled_for_torch_matches_it(repaired, torches):
    assert repaired("torch\n", "import torchaudio").requirements == ("torch==2.9.0", "torchaudio==2.9.0")
    assert repaired("torch==2.5.1\n", "import torchaudio").requirements == (
        "torch==2.5.1",
        "torchaudio==2.5.1",
    )


def test_a_torchaudio_that_suits_later_torches_holds_none_back(repaired, torches, index_server):
    index_server.wheel("torchaudio", "2.11.0")
    assert repaired("torch\n", "import torchaudio").requirements == ("torch==2.12.0", "torchaudio==2.11.0")


def test_a_torch_that_a_later_step_replaces_takes_its_companions_along(repaired, torches, index_server):
    for vision, torch in (("0.20.1", "2.5.1"), ("0.23.0", "2.8.0")):
        index_server.wheel("torchvision", vision, requires=[f"torch=={torch}"])
    readme = README.replace("python run", "pip install torch==2.5.1\npython run")
    result = repaired("torchvision\n", "import torchvision", {"README.md": readme})
    assert (result.state, installs(result)) == (RepairState.REPAIRED, ["torch==2.5.1 torchvision==0.20.1"])


def test_two_needs_that_clash_are_named_with_the_lines(repaired, torches):
    result = repaired("torch==1.13.1\n", "import torch\nimport torch._six", gpu="RTX 5090")
    (obstacle,) = result.obstacles
    assert result.state is RepairState.IMPOSSIBLE and list(map(str, obstacle.lines)) == ["run.py:2"]
    assert all(words in obstacle.reason.text for words in ("torch._six", "`torch<2.1`", "RTX 5090"))


def test_a_checkpoint_that_holds_objects_keeps_an_older_torch(repaired, torches):
    assert repaired("torch\n", "import torch\ntorch.load('a.pt').eval()").requirements == ("torch==2.5.1",)
    assert repaired("torch\n", "import torch\ntorch.load('a.pt')").state is RepairState.NEEDS_NOTHING


def test_only_calls_that_the_recipe_always_makes_count(repaired, publish):
    publish("base", {"1.0": "def gone(): ...", "2.0": ""})
    files = {"work.py": "import base\ndef used():\n    base.gone()\ndef unused():\n    base.never()\n"}
    assert repaired("base\n", "import work\nwork.used()", files).requirements == ("base==1.0",)
    result = repaired("base\n", "import work\nwork.unused()", files)
    assert (result.state, str(result.obstacles[0].lines[0])) == (RepairState.LOADS, "work.py:5")


def test_another_recipe_can_be_chosen(repaired, publish):
    publish("base", {"1.0": "gone = 1", "2.0": ""})
    files = {"train.py": "from base import gone"}
    assert repaired("base\n", "import base", files).state is RepairState.NEEDS_NOTHING
    assert repaired("base\n", "import base", files, recipe="./train.py").requirements == ("base==1.0",)
    with pytest.raises(ValhallaError, match=r"No recipe runs 'x.py'.*run.py"):
        repaired("base\n", "import base", recipe="x.py")


def test_a_program_that_no_step_brings_is_installed(repaired, publish):
    publish("base", {"1.0": ""})
    result = repaired("base\n", "import subprocess\nsubprocess.run(['ffmpeg', '-i', 'a'])")
    assert (result.state, commands(result, "pip")[0]) == (
        RepairState.REPAIRED,
        "sudo apt-get install -y ffmpeg",
    )


def test_a_wheel_that_loads_a_system_library_brings_it(repaired, publish):
    publish("base", {"1.0": ""})
    publish("mpi4py", {"4.1": ""})
    assert repaired("base\n", "import mpi4py").system_packages == ("libopenmpi-dev",)


def test_a_module_that_another_change_brings_needs_none_of_its_own(repaired, publish, index_server):
    publish("requests", {"2.0": "", "2.1": ""})
    index_server.wheel("base", "1.0", {"base/__init__.py": "gone = 1"}, requires=["requests"])
    index_server.wheel("base", "2.0")
    result = repaired("base\n", "from base import gone\nimport requests")
    assert (result.requirements, len(result.changes)) == (("base==1.0", "requests==2.1"), 1)


def test_a_line_that_pip_refuses_is_a_change(repaired, publish):
    publish("base", {"1.0": ""})
    result = repaired("python==3.10\nbase\n", "import base")
    assert ([change.subject for change in result.changes], installs(result)) == (["python"], ["base==1.0"])


def test_no_text_of_the_repo_becomes_a_command(repaired, publish, index_server):
    publish("base", {"1.0": "gone = 1", "2.0": ""})
    theirs = f"{index_server.origin}/theirs"
    readme = README.replace("python run", "pip install -e './a;touch b'\npython run")
    files = {"README.md": readme, "a;touch b/setup.py": "from setuptools import setup\nsetup(name='inner')"}
    result = repaired(f"base\nbeta @ {theirs}/beta-1-py3-none-any.whl\n", "from base import gone", files)
    written = "\n".join([*commands(result, "pip"), *commands(result, "uv"), dockerfile(result)])
    assert "base==1.0" in written and not any(word in written for word in ("theirs", "touch", "beta"))
    assert len(result.by_hand) == 2 and not any("theirs" in path for path in index_server.requests)


def test_the_search_keeps_to_its_budget(repaired, publish, monkeypatch):
    publish("base", {"1.0": "gone = 1", "2.0": ""})
    monkeypatch.setenv("VALHALLA_MAX_REPAIR_RUNS", "1")
    with pytest.raises(SpentError, match="VALHALLA_MAX_REPAIR_RUNS=1"):
        repaired("base\n", "from base import gone")


def test_a_name_that_only_an_older_python_can_have(repaired, index_server):
    index_server.wheel("base", "1.0", {"base/__init__.py": "gone = 1"}, tag="cp37-cp37m-manylinux2014_x86_64")
    index_server.wheel("base", "2.0")
    result = repaired("base\n", "from base import gone", python=None)
    assert (result.python, result.requirements) == ("3.7", ("base==1.0",))


def test_what_was_compiled_before_a_break_gets_a_release_from_before_it(repaired, publish, index_server):
    publish("protobuf", {"3.20.3": "", "4.21.0": ""})
    publish("base", {"1.0": "gone = 1", "2.0": ""})
    index_server.wheel("old", "1.0", None, ["protobuf"], CP(311), uploaded="2021-01-01")
    assert "protobuf==3.20.3" in repaired("old\nbase\n", "from base import gone").requirements


@pytest.fixture
def _tools(index_server):
    index_server.wheel("setuptools", "68.0", {"setuptools/__init__.py": "def setup(**options): ..."})
    index_server.wheel("wheel", "0.45")


@pytest.mark.usefixtures("_tools")
def test_a_build_that_only_an_old_pip_manages_is_made_fit_for_uv(repaired, index_server):
    index_server.wheel("pip", "24.0")
    index_server.wheel("pyyaml", "6.0", {"yaml/__init__.py": ""})
    script = "import pip\nfrom setuptools import setup\nsetup(name='lib', version='1.0')"
    index_server.source("lib", "1.0", {"setup.py": script, "lib/__init__.py": ""})
    result = repaired("wheel\nlib\n", "import lib, yaml")
    assert "--no-deps --no-build-isolation lib==1.0" in installs(result)


@pytest.mark.usefixtures("_tools")
def test_a_build_that_clashes_with_a_tool_gets_an_older_one(repaired, publish, index_server):
    publish("cython", {"3.0": "", "3.1": ""})
    publish("numpy", {"1.17": "", "1.19": ""})
    tools = "[build-system]\nrequires = ['setuptools', 'cython', 'numpy==1.17']"
    script = "from setuptools import setup\nsetup(name='pyworld', version='0.3.5')"
    index_server.source("pyworld", "0.3.5", {"setup.py": script, "pyproject.toml": tools, "pyworld.py": ""})
    result = repaired("numpy>1.18\npyworld\n", "import pyworld")
    assert {"cython==3.0", "numpy==1.19", "pyworld==0.3.5"} <= set(result.requirements)
    assert "--no-deps --no-build-isolation pyworld==0.3.5" in installs(result)


def test_an_address_that_github_no_longer_serves_is_to_be_rewritten(repaired):
    text = as_text(repaired("git+git://github.com/acme/gadget.git#egg=gadget\n", "import gadget"))
    assert "no longer serves" in text and "Write `git+https://` in its address." in text
