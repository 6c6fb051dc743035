"""What the steps of a recipe leave installed, by a real index on loopback."""

import pytest

from tests.pieces import MAIN, PROJECT, guide
from valhalla.records.limits import Limit

R = "requirements.txt"
TORCH = "https://pytorch.example/whl"


def compiled(python):
    return "cp{0}-cp{0}-manylinux2014_x86_64".format(python.replace(".", ""))


@pytest.fixture
def server(index_server):
    for version in ("1.0", "2.0"):
        index_server.wheel("six", version)
        index_server.wheel("tqdm", version, requires=["six"])
    index_server.wheel("einops", "1.0")
    return index_server


@pytest.fixture
def installed(server, index):
    """The main recipe's outcome, after some commands or a README."""

    def follow(*commands, files=None, python=None, readme=None, code=""):
        page = (readme or guide(*commands)) + guide("python run.py")
        repo = index({"README.md": page, "run.py": f"{code}\n{MAIN}"} | (files or {}), python)
        return repo.installs.of(repo.recipes[0].install)

    return follow


def versions(state):
    return " ".join(f"{name}={package.version}" for name, package in sorted(state.packages.items()))


def asked_of(server):
    return {path.split("/")[2] for path in server.requests if path.startswith("/simple/")}


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("pip install tqdm", "six=1.0 tqdm=1.0"),
        ("pip install 'tqdm>1'", "six=1.0 tqdm=2.0"),
        ("pip install tqdm>=2", "six=1.0 tqdm=1.0"),  # the shell takes the bound
        ("pip install -U tqdm", "six=1.0 tqdm=2.0"),
        ("uv pip install -U tqdm", "six=2.0 tqdm=2.0"),
        ("pip install --force-reinstall tqdm", "six=2.0 tqdm=2.0"),
        ("pip uninstall -y six", "tqdm=1.0"),
        ("pip uninstall -y six tqdm && pip install --no-deps tqdm", "tqdm=2.0"),
    ],
)
def test_commands_in_order(installed, later, expected):
    assert versions(installed(f"pip install -r {R}", later, files={R: "six==1\ntqdm==1"})) == expected


def test_constraints_and_prereleases(installed, server):
    server.wheel("einops", "2.0rc1")
    files = {"constraints.txt": "six<2\neinops"}
    assert versions(installed("pip install -c constraints.txt tqdm", files=files)) == "six=1.0 tqdm=2.0"
    assert versions(installed("pip install --pre einops")) == "einops=2.0rc1"
    assert versions(installed("pip install einops")) == "einops=1.0"


@pytest.mark.parametrize(
    ("start", "python", "expected"),
    [
        ("python -m venv v", "3.11", "pip=26.0 setuptools=79.0.1"),
        ("python -m venv v", "3.12", "pip=26.0"),
        ("conda create -n v", "3.12", "pip=26.0 setuptools=84.0 wheel=1.0"),
        ("uv venv", "3.11", ""),
    ],
)
def test_what_a_new_environment_holds(installed, server, start, python, expected):
    for name, version in (
        ("pip", "26.0"),
        ("setuptools", "79.0.1"),
        ("setuptools", "84.0"),
        ("wheel", "1.0"),
    ):
        server.wheel(name, version)
    assert versions(installed(start, python=python)) == expected


@pytest.mark.parametrize(
    ("command", "files", "expected", "is_assumed"),
    [
        ("conda create -n v python=3.9", {}, "3.9", False),
        ("python3.10 -m venv v", {}, "3.10", False),
        ("uv venv --python 3.12", {}, "3.12", False),
        ("conda env create", {"environment.yml": "dependencies: [python=3.8]"}, "3.8", False),
        ("pip install six", {".python-version": "3.12.4"}, "3.12", True),
        ("pip install .", {"pyproject.toml": PROJECT("") + "requires-python = '>=3.12'"}, "3.12", True),
        ("pip install .", {"pyproject.toml": PROJECT("") + "requires-python = '>=3.8,<3.15'"}, "3.11", True),
        ("pip install six", {"README_es.md": "Python 3.8 y superior"}, "3.11", True),
    ],
)
def test_the_python(installed, command, files, expected, is_assumed):
    state = installed(command, files=files)
    said = [each for each in state.assumptions if f"Python {expected} is assumed" in each.message.text]
    assert (state.python, bool(said)) == (expected, is_assumed)


@pytest.mark.parametrize("wanted", ["numpy==1.19", "elder"])
def test_an_assumed_python_is_one_with_wheels(installed, server, wanted):
    server.wheel("numpy", "1.19", tag=compiled("3.8"))
    server.source("numpy", "1.19")
    server.wheel("elder", "1.0", requires=["numpy==1.19"])
    state = installed(f"pip install {wanted}")
    assert (state.python, state.builds) == ("3.8", [])
    assert [str(build.source) for build in installed(f"pip install {wanted}", python="3.11").builds] == [
        "numpy 1.19"
    ]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pip install .", "six=2.0"),
        ("pip install '.[All]'", "six=2.0 tqdm=2.0"),
        ("uv sync", "einops=1.0 six=1.0"),
        ("uv sync --no-dev", "six=1.0"),
        ("uv sync --no-dev --all-extras", "six=1.0 tqdm=1.0"),
    ],
)
def test_extras_groups_and_the_lock_file(installed, command, expected):
    project = PROJECT("'six'") + "[project.optional-dependencies]\nbar = ['tqdm']\nall = ['net[bar]']\n"
    project += "[dependency-groups]\ndev = [{include-group = 'lint'}]\nlint = ['einops']\ndocs = ['absent']"
    entry = '[[package]]\nname = "{}"\nversion = "{}"\nresolution-markers = [\n    "{}",\n]\n'.format
    lock = entry("six", "1.0", "python_full_version < '3.12'") + entry("six", "2.0", "os_name == 'nt'")
    lock += '[[package]]\nname = "tqdm"\nversion = "1.0"\n'
    assert versions(installed(command, files={"pyproject.toml": project, "uv.lock": lock})) == expected


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("constraint-dependencies = ['tqdm<2']", "six=2.0 tqdm=1.0"),
        ("override-dependencies = ['six==1']", "six=1.0 tqdm=3.0"),
        ("exclude-newer = '2021-01-01T00:00:00Z'", "six=2.0 tqdm=2.0"),
        ("sources.tqdm = {git = 'https://example.invalid/tqdm', tag = 'v1.0'}", "six=2.0 tqdm=1.0"),
    ],
)
def test_the_settings_of_uv_bind_uv_alone(installed, server, setting, expected):
    server.wheel("tqdm", "3.0", requires=["six>=2"], uploaded="2022-01-01")
    files = {"pyproject.toml": PROJECT("'tqdm'") + f"[tool.uv]\n{setting}"}
    assert versions(installed("uv sync", files=files)) == expected
    assert versions(installed("pip install .", files=files)) == "six=2.0 tqdm=3.0"


def test_the_published_release_is_installed_and_the_manifest_is_not_built(installed, server):
    files = {"pyproject.toml": PROJECT("'einops'")}
    unpublished = installed("pip install net", files=files)
    assert versions(unpublished) == "einops=1.0"
    assert "the index lacks `net`" in unpublished.assumptions[-1].message.text
    server.wheel("net", "0.5", requires=["six"])
    state = installed("pip install net", files=files)
    assert (versions(state), state.builds) == ("net=0.5 six=2.0", [])


@pytest.mark.parametrize(
    "commands",
    [
        ["pip install git+https://example.invalid/me/repo0.git"],
        ["git clone https://example.invalid/me/repo0.git", "cd repo0 && pip install -e ."],
    ],
)
def test_the_repos_own_address_is_its_source(installed, commands):
    state = installed(*commands, files={"pyproject.toml": PROJECT("'einops'")})
    assert (versions(state), state.unread) == ("einops=1.0", {})
    assert [build.source.path for build in state.builds] == ["pyproject.toml"]


@pytest.mark.parametrize(
    ("commands", "settings", "is_isolated", "before"),
    [
        (["pip install six", "pip install raw"], "", True, {"six"}),
        (["pip install six", "pip install --no-build-isolation raw einops"], "", False, {"six"}),
        (["uv sync"], "no-build-isolation-package = ['raw']", False, {"einops"}),
    ],
)
def test_what_a_build_has(installed, server, commands, settings, is_isolated, before):
    server.source("raw", "1.0")
    files = {"pyproject.toml": PROJECT("'raw', 'einops'") + f"[tool.uv]\n{settings}"} if settings else {}
    [build] = installed(*commands, files=files).builds
    assert (str(build.source), build.asked_by.name) == ("raw 1.0", "raw")
    assert (build.is_isolated, build.before.keys()) == (is_isolated, before)


def test_setup_py_builds_in_place(installed):
    files = {"setup.py": "from setuptools import setup\nsetup(name='net')"}
    assert not installed("python setup.py develop", files=files).builds[0].is_isolated
    assert installed("pip install -e .", files=files).builds[0].is_isolated


def test_conda_never_fails(installed, server):
    listed = "dependencies:\n- six[version='<2']\n- tqdm=9\n- einops 0.1|1.*\n- only-conda\n- ffmpeg"
    state = installed("conda env create", files={"environment.yml": listed})
    assert versions(state) == "einops=1.0 six=1.0 tqdm=2.0"
    assert (state.refusals, list(state.unread)) == ([], ["only-conda"])
    assert "tqdm" in state.stand_ins


@pytest.mark.parametrize(
    ("command", "expected", "build"),
    [
        ("pip install torch torchaudio", "2.9.0", None),
        (f"pip install torch torchaudio --index-url {TORCH}/cu121", "2.5.1", "cu121"),
        (f"pip install torch torchaudio --extra-index-url {TORCH}/cu121", "2.9.0", None),
        (f"pip install torch torchaudio --index-url {TORCH}/cpu", "2.9.0", "cpu"),
        (f"pip install torch==2.0.1+cu117 torchaudio -f {TORCH}/torch_stable.html", "2.0.1", "cu117"),
        ("conda install pytorch torchaudio -c pytorch", "2.5.1", None),
        ("conda install pytorch torchaudio pytorch-cuda=11.7 -c pytorch", "2.0.1", "cu117"),
        ("conda install pytorch torchaudio 'pytorch-cuda>=11.7' -c pytorch", "2.5.1", None),
        ("conda install pytorch torchaudio -c conda-forge", "2.9.0", None),
    ],
)
def test_the_indexes_of_pytorch(installed, server, command, expected, build):
    for version in ("2.0.1", "2.5.1", "2.9.0"):
        server.wheel("torch", version)
        server.wheel("torchaudio", version)
    state = installed(command)
    assert (versions(state), state.cuda_builds.get("torch")) == (
        f"torch={expected} torchaudio={expected}",
        build,
    )


@pytest.mark.parametrize(("revision", "expected"), [("", "2.0"), ("@main", "2.0"), ("@v1.0", "1.0")])
def test_a_release_stands_in_for_an_address(installed, server, revision, expected):
    server.wheel("inhouse", "1.0")
    listed = f"git+https://example.invalid/a/six.git{revision}\ngit+https://example.invalid/a/inhouse"
    state = installed(f"pip install -r {R}", files={R: listed})
    assert (versions(state), state.stand_ins, list(state.unread)) == (f"six={expected}", {"six"}, ["inhouse"])
    assert str(state.assumptions[-1].location) == f"{R}:1"
    assert "inhouse" not in asked_of(server)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (f"pip install -r {R} --extra-index-url https://corp.invalid/simple", {}),
        (f"pip install -r {R} -f wheels", {}),
        (f"PIP_INDEX_URL=https://corp.invalid/simple pip install -r {R}", {}),
        (f"pip config set global.index-url https://corp.invalid/simple\npip install -r {R}", {}),
        (f"pip install -r {R}", {R: "-i https://corp.invalid/simple\nsix\ninhouse==1"}),
        (f"pip install -r {R}", {"pip.conf": "[global]\nindex-url = https://corp.invalid/simple"}),
        (f"pip install -r {R}", {"Dockerfile": f"RUN pip install -r {R} -i https://corp.invalid/simple"}),
        (f"pip install -r {R} -r reqs/b.txt", {"reqs/b.txt": "--find-links https://corp.invalid/\neinops"}),
        (
            "uv sync",
            {"pyproject.toml": PROJECT("'six', 'inhouse'") + "[[tool.uv.index]]\nurl = 'https://c.invalid'"},
        ),
    ],
)
def test_a_name_that_may_be_private_is_never_asked(installed, server, command, files):
    state = installed(command, files={R: "six\ninhouse==1"} | files)
    assert ("six" in state.packages, "inhouse" in state.unread, state.refusals) == (True, True, [])
    assert "inhouse" not in asked_of(server)


def test_a_public_mirror_is_no_private_index(installed, server):
    server.wheel("inhouse", "1.0")
    assert versions(installed("pip install inhouse -i https://mirrors.aliyun.com/simple")) == "inhouse=1.0"


def test_what_cannot_be_read_is_listed(installed):
    setup = "from setuptools import setup\nsetup(name='net', install_requires=compute())"
    assert list(installed("pip install .", files={"setup.py": setup}).unread) == ["setup.py"]
    assert list(installed(files={"Dockerfile": "FROM corp/base\nRUN pip install six"}).unread) == [
        "corp/base"
    ]
    assert list(installed("pip install -e outside/kit").unread) == ["outside/kit"]


def test_the_clone_of_another_project_is_that_project(installed):
    commands = (
        "git clone https://example.invalid/a/six",
        "cd six && pip install .",
        "cd ..",
        "python run.py",
    )
    state = installed("pip install einops", *commands)
    assert (versions(state), state.stand_ins, state.unread) == ("einops=1.0 six=2.0", {"six"}, {})


def test_an_image_that_the_readme_has_outgrown_is_not_used(installed):
    files = {"Dockerfile": "FROM python:3.11\nRUN pip install six==1.0 tqdm==1.0 einops"}
    assert versions(installed(files=files, code="import tqdm, six")) == "six=1.0 tqdm=1.0"
    readme = "`tqdm>=2.0` is required.\n"
    outgrown = installed(readme=readme, files=files, code="import tqdm")
    assert versions(outgrown) == "six=2.0 tqdm=2.0"
    assert [place.path for place in outgrown.passed_over] == ["Dockerfile"]


def test_a_key_that_is_no_name_is_not_asked(installed):
    project = "[tool.poetry]\nname = 'net'\n[tool.poetry.dependencies]\nsix = '^1'\n'a @ file:///b' = '*'"
    assert versions(installed("poetry install", files={"pyproject.toml": project})) == "six=1.0"


def test_pip_lowers_numpy_for_a_compiled_package_that_caps_it(installed, server):
    server.wheel("numpy", "1.0")
    server.wheel("numpy", "2.0")
    server.wheel("numba", "0.1", tag=compiled("3.8"), requires=["numpy"])
    server.source("numba", "0.1", requires=["numpy"])
    server.wheel("numba", "0.2rc1", tag=compiled("3.11"), requires=["numpy"])
    server.wheel("numba", "0.2", tag=compiled("3.11"), requires=["numpy<2"])
    assert versions(installed("pip install numpy numba", python="3.11")) == "numba=0.2 numpy=1.0"
    assert versions(installed("pip install numpy==2 numba", python="3.11")) == "numba=0.1 numpy=2.0"


def test_a_wheel_file_is_stood_in_for_by_its_release(installed):
    assert versions(installed("pip install six-1.0+cu118-py3-none-any.whl")) == "six=1.0"


def test_the_rest_goes_on_after_a_refusal(installed):
    state = installed(f"pip install -r {R}", "pip install six==9", files={R: "absent\neinops"})
    assert [(str(r.step.location), r.unsolved.obstacle, r.declarations[0].name) for r in state.refusals] == [
        ("README.md:2", "no project", "absent"),
        ("README.md:3", "no version", "six"),
    ]
    assert versions(state) == "einops=1.0 six=2.0"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Install PyTorch first.", "torch torchvision"),
        ("Follow [this](https://pytorch.example/get-started/locally/).", "torch torchvision"),
        ("## Requirements\nYou need einops, and tqdm for the plots.", "einops"),
        ("## Install\n- `einops>=1.0` is required", "einops"),
        ("This paper is about einops.", ""),
    ],
)
def test_what_prose_has_the_reader_install(installed, server, words, expected):
    server.wheel("torch", "2.0")
    server.wheel("torchvision", "0.15", requires=["torch"])
    code = "import einops, torchvision"
    state = installed(
        readme=f"# Net\n{words}\n" + guide("pip install six"), code=code, files={"plot.py": "import tqdm"}
    )
    assert sorted(state.packages.keys() - {"six"}) == expected.split()


def test_a_word_that_no_table_knows_is_not_taken_for_its_namesake(installed, server):
    server.wheel("reedkit", "1.0")
    state = installed(readme="Install Reedkit first.\n" + guide("pip install six"), code="import reedkit")
    assert (versions(state), state.suggested, state.unread) == ("six=2.0", {"reedkit"}, {})


def test_prose_replaces_nothing_and_is_there_for_a_build(installed, server):
    server.source("raw", "1.0")
    for torch, vision in (("2.0", "0.15"), ("2.1", "0.16")):
        server.wheel("torch", torch)
        server.wheel("torchvision", vision, requires=[f"torch=={torch}"])
    readme = "Install PyTorch first.\n" + guide("pip install --no-build-isolation -r requirements.txt")
    state = installed(readme=readme, code="import torchvision", files={R: "raw\ntorch==2.0"})
    assert versions(state) == "raw=1.0 torch=2.0 torchvision=0.15"
    assert "torch" in state.builds[0].before


@pytest.mark.parametrize(
    ("lead", "command", "expected"),
    [
        ("Then:", "pip install tqdm einops", "einops six tqdm"),
        ("Optionally:", "pip install tqdm einops absent", "einops six"),
        ("For training:", "pip install tqdm einops", "six"),
        ("To run the notebooks too:", "pip install '.[bar]'", "six"),
        ("Or, with uv:", "uv sync --extra bar\npip install tqdm", "six"),
        ("On Windows:", "pip install tqdm", "six"),
        ("Do not use `pip install einops`.", "", "six"),
    ],
)
def test_the_words_before_a_command_say_whether_it_is_typed(installed, lead, command, expected):
    files = {"pyproject.toml": PROJECT("'six'") + "[project.optional-dependencies]\nbar = ['einops']"}
    readme = f"# Net\n## Install\n{guide('pip install .')}\n{lead}\n{guide(command)}## Use\n"
    state = installed(readme=readme, files=files, code="import einops" if lead == "Optionally:" else "")
    assert (sorted(state.packages), state.refusals) == (expected.split(), [])


def test_a_training_recipe_takes_the_steps_for_training(index):
    readme = f"# Net\n## Install\n{guide('pip install six')}For training:\n{guide('pip install tqdm')}"
    readme += f"## Use\n{guide('python run.py')}## Training\n{guide('python fit.py')}"
    repo = index({"README.md": readme, "run.py": MAIN, "fit.py": MAIN})
    assert [
        (s.recipe.entry, [n for step in s.install.steps if not step.is_optional for n in step.names])
        for s in repo.setups
    ] == [
        ("run.py", ["six"]),
        ("fit.py", ["six", "tqdm"]),
    ]


def test_only_the_first_few_installs_are_resolved(server, index):
    repo = index({f"part{n}/{R}": "six" for n in range(Limit.INSTALLS.amount + 1)})
    *first, last = (setup.install for setup in repo.setups if setup.install.steps)
    assert repo.installs.resolved(first[0]) is None
    assert [versions(repo.installs.of(install)) for install in first] == ["six=2.0"] * Limit.INSTALLS.amount
    assert "only the first" in repo.installs.of(last).unknown.text
    assert repo.installs.resolved(first[0]) is repo.installs.of(first[0])


def test_why_it_is_unknown(installed, server):
    assert "does not say what to install" in installed(code="import six").unknown.text
    server.status = 401
    assert "login" in installed("pip install six").unknown.text


def test_only_the_first_install_may_search_long(index_server, index, monkeypatch):
    monkeypatch.setattr("valhalla.program.installs.outcomes._MOST_PASSED_OVER", 2)
    monkeypatch.setattr("valhalla.sources.package_index.resolver._POLL_SECONDS", 60)  # it ends before a poll
    index_server.wheel("held", "1.0")
    for minor in range(60):
        index_server.wheel("eager", f"1.{minor}", requires=["held>1"] if minor else [])
    repo = index({f"a/{R}": "held\neager", f"b/{R}": "held\neager>=1"}, python="3.11")
    first, second = (repo.installs.of(repo.book.plain_install(f"{part}/x.py")) for part in "ab")
    assert first.packages["eager"].version == "1.0"
    assert second.unknown.text == "the search for versions takes too long"


@pytest.mark.parametrize("asked", ["einops", "einops==3.0"])
def test_a_suggested_package_moves_what_the_steps_leave_free(server, installed, asked):
    server.wheel("einops", "3.0", requires=["six<2"], uploaded="2024-01-01")
    steps = f"{guide('pip install tqdm')}\nOptionally:\n{guide(f'pip install {asked}')}"
    readme = f"# Net\n## Install\n{steps}## Use\n"
    assert versions(installed(readme=readme, code="import einops")) == "einops=3.0 six=1.0 tqdm=2.0"


def test_a_build_that_only_the_steps_own_index_has_does_not_loosen_who_pins_it(server, installed):
    server.wheel("tqdm", "1.5", requires=["six==1.0+cuda11"])
    state = installed("pip install six", "pip install tqdm==1.5 -f https://example.invalid/builds.html")
    assert (versions(state), state.stand_ins) == ("six=1.0 tqdm=1.5", {"six"})


@pytest.mark.parametrize(("first", "expected"), [("pip install .", "six=2.0"), ("echo", "six=1.0")])
def test_the_set_up_for_training_serves_only_a_first_use_that_has_none(server, index, first, expected):
    readme = (
        f"# Net\n## Getting started\n{guide(first, 'python run.py')}"
        f"## Train\n### Requirements\n{guide(f'pip install -r {R}')}### Running\n{guide('python train.py')}"
    )
    project = '[project]\nname = "net"\nversion = "1"\ndependencies = ["six"]'
    files = {"README.md": readme, "pyproject.toml": project, R: "six==1.0", "run.py": MAIN, "train.py": MAIN}
    repo = index(files)
    found = [(each.entry, versions(repo.installs.of(each.install))) for each in repo.recipes]
    assert found == [("run.py", expected), ("train.py", "six=1.0")]
