from types import SimpleNamespace

import pytest

from valhalla.records.places import WHOLE_REPO, Location
from valhalla.report.links import link_to


def target(url="https://github.com/o/n", commit="abc", subfolder=None):
    return SimpleNamespace(url=url, commit=commit, subfolder=subfolder, uncommitted=())


@pytest.mark.parametrize(
    ("url", "home"),
    [
        ("https://github.com/o/n", "https://github.com/o/n"),
        ("git@github.com:o/n.git", "https://github.com/o/n"),
        ("git@github.com:42/n.git", "https://github.com/42/n"),
        ("ssh://git@github.com:22/o/n", "https://github.com/o/n"),
        ("https://gitlab.com/o/group/n/", "https://gitlab.com/o/group/n/-"),
        ("https://mirror.example/github.com/o/n", None),
        ("https://github.com.example/o/n", None),
        ("file:///srv/github.com/o/n", None),
        (None, None),
    ],
)
def test_hosts(url, home):
    assert link_to(target(url), Location("a.py", 3)) == (home and f"{home}/blob/abc/a.py#L3")


@pytest.mark.parametrize(
    ("location", "end"),
    [
        (Location("README.md", 3), "README.md?plain=1#L3"),
        (Location("README.md", None), "README.md"),
        (Location('a (1)#".py', 3), "a%20%281%29%23%22.py#L3"),
    ],
)
def test_places(location, end):
    assert link_to(target(subfolder="sub"), location) == f"https://github.com/o/n/blob/abc/sub/{end}"


def test_no_link_without_a_commit_or_a_file():
    assert link_to(target(commit=None), Location("a.py", 3)) is None
    assert link_to(target(), WHOLE_REPO) is None
