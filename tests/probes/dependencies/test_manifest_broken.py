"""Manifests that pip cannot install from."""

import pytest

from tests.pieces import MAIN, PROJECT, guide

R = "requirements.txt"


def setup(arguments="packages=find_packages()", head=""):
    return {"setup.py": f"from setuptools import find_packages, setup{head}\nsetup(name='net', {arguments})"}


@pytest.fixture
def build_tools(index_server):
    """A setuptools with no `pkg_resources`, after one that had it."""
    files = {"setuptools/__init__.py": "def setup(**given): pass\ndef find_packages(): return []"}
    index_server.wheel("setuptools", "79.0.1", files | {"pkg_resources/__init__.py": ""})
    index_server.wheel("setuptools", "84.0", files)
    for name in ("wheel", "six", "torch", "wren"):
        index_server.wheel(name, "1.0")


@pytest.mark.parametrize(
    ("files", "expected"),
    [({R: "six\ntorch=2.1"}, f"high {R}:2"), ({"eval/" + R: "-r gone.txt"}, f"medium eval/{R}:1")],
)
def test_what_is_reported(told, files, expected):
    assert told("manifest-broken", files) == expected


def test_a_near_miss(spared):
    spared(
        "manifest-broken",
        {R: "--extra-index-url https://example.org\nsix"},
        ("--extra-index-url", "extra-index-url"),
    )


@pytest.mark.usefixtures("build_tools")
def test_the_build_has_no_pkg_resources(told):
    def reported(beside):
        return told("manifest-broken", setup(head="\nimport pkg_resources") | {"run.py": MAIN} | beside)

    assert reported({}) == "high setup.py:2"
    assert reported({"pyproject.toml": "[build-system]\nrequires = ['setuptools<82']"}) == ""


def test_a_local_version_needs_another_index(told):
    def reported(head, command):
        files = {"requirements.txt": f"{head}\ntorch==1.13.1+cu117", "README.md": f"```sh\n{command}\n```"}
        return told("manifest-broken", files)

    assert reported("six", "pip install -r requirements.txt") == "high requirements.txt:2"
    assert reported("six", "") == "high requirements.txt:2"
    assert reported("--extra-index-url https://example.org/cu117", "") == ""
    assert reported("six", "pip install -r requirements.txt -f https://example.org/wheels") == ""


@pytest.mark.usefixtures("build_tools")
def test_the_build_has_no_torch(told):
    def reported(option):
        files = setup(head="\nimport torch") | {
            "README.md": guide("pip install torch", f"pip install . {option}")
        }
        return told("manifest-broken", files | {"run.py": MAIN})

    assert reported("") == "high setup.py:2"
    assert reported("--no-build-isolation") == ""


def test_placeholders_on_pypi(found):
    def subjects(listed, page):
        findings = found("manifest-broken", {"requirements.txt": listed, "README.md": page})
        return sorted(f.subject for f in findings)

    assert subjects("pytorch==1.7.0\nsklearn", "") == ["pytorch", "sklearn"]
    assert subjects("sklearn==0.0\ntorch", "") == []
    assert subjects("sklearn\ntorch", "") == ["sklearn"]
    assert subjects("pytorch==1.7.0", guide("pip install -r requirements.txt")) == ["pytorch"]
    assert subjects("pytorch==1.7.0", guide("conda install --file requirements.txt")) == []


@pytest.mark.parametrize(
    ("command", "severity"), [("pip install -e .", "high"), ("pip install wren", "medium")]
)
@pytest.mark.usefixtures("build_tools")
def test_a_broken_build_stops_only_an_install_from_source(reviewed, command, severity):
    setup = "import pkg_resources\nfrom setuptools import setup\nsetup(name='wren', install_requires=['six'])"
    review = reviewed({"setup.py": setup, "README.md": guide(command, "python run.py"), "run.py": MAIN})
    at_import = [f for f in review.findings if str(f.location) == "setup.py:1"]
    assert [(f.rule, f.severity) for f in at_import] == [("manifest-broken", severity)]


def stopped(reviewed, command, listed="six", **options):
    """The rule's gravest finding, and whether the install fails."""
    files = {"README.md": guide(command, "python run.py"), "run.py": MAIN, R: listed}
    review = reviewed(files, **options)
    own = [f"{f.severity} {f.subject} {f.location}" for f in review.findings if f.rule == "manifest-broken"]
    return ", ".join(own), review.answers.starts.state == "install-fails"


@pytest.mark.parametrize(
    ("listed", "subject"),
    [
        ("six --no-build-isolation", "six"),
        ("--no-cache-dir", "--no-cache-dir"),
        ("six @ file:///tmp/build/six_1/work", "six"),
        ("python==3.10", "python"),
        ("six==1.0+cu118", "six"),
        ("os", "os"),
        ("libsndfile1==0.0.1", "libsndfile1"),
        ("six==9", "six"),
        ("windows-only", "windows-only"),
        ("elder", "elder"),
        ("six --hash=sha256:00 --config-settings a=b", ""),
        ("windows-only; sys_platform == 'win32'", ""),
    ],
)
def test_an_entry_that_stops_pip(index_server, reviewed, listed, subject):
    index_server.wheel("six", "1.0")
    index_server.wheel("windows-only", "1.0", tag="py3-none-win_amd64")
    index_server.wheel("elder", "1.0", requires=["sloppy"])
    index_server.wheel("sloppy", "1.0", requires=["six (>=0.1.*)"])
    expected = (f"high {subject} {R}:1", True) if subject else ("", False)
    assert stopped(reviewed, f"pip install -r {R}", listed) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pip install -y six", ("high -y README.md:2", True)),
        ("pip install -qU --no-cache six", ("", False)),
        ("pip install -r gone.txt", ("high gone.txt README.md:2", True)),
        ("pip install six<2", ("high six README.md:2", True)),
        ("pip install six>=9", ("low six README.md:2", False)),
        ("pip install 'six<2'", ("", False)),
    ],
)
def test_a_command_is_judged_by_what_really_happens(index_server, reviewed, command, expected):
    index_server.wheel("six", "1.0")
    assert stopped(reviewed, command) == expected


def test_the_chain_is_told(index_server, found):
    index_server.wheel("elder", "1.0", requires=["gone>=2"])
    [finding] = found("manifest-broken", {R: "elder"})
    assert finding.observation == (
        "`elder` cannot be installed: the step asks for `elder`; elder 1.0 needs `gone>=2`; "
        "the index has no project named `gone`."
    )


@pytest.mark.parametrize(("python", "fails"), [(None, False), ("3.11", True)])
def test_an_old_pin_does_not_fail_for_our_choice_of_python(index_server, reviewed, python, fails):
    index_server.wheel("six", "1.0", tag="cp36-cp36m-manylinux1_x86_64")
    assert stopped(reviewed, f"pip install -r {R}", "six==1.0", python=python)[1] is fails


@pytest.mark.parametrize(("python", "expected"), [("3.9", ["python"]), ("3.10", [])])
def test_a_project_that_rules_out_the_python(index_server, reviewed, python, expected):
    readme = guide(f"conda create -n a python={python}", "pip install .", "python run.py")
    project = PROJECT("") + "requires-python = '>=3.10'"
    review = reviewed({"README.md": readme, "run.py": MAIN, "pyproject.toml": project})
    assert [f.subject for f in review.findings if f.rule == "manifest-broken"] == expected
    assert (review.answers.starts.state == "install-fails") is bool(expected)


def test_an_address_over_the_git_protocol_that_github_has_closed(spared):
    files = {"requirements.txt": "git+https://github.com/lab/helper.git\n", "run.py": "import helper\n"}
    spared("manifest-broken", files, ("git+https://", "git+git://"))
