"""Calls that a recipe makes after it has loaded."""

import pytest

from tests.pieces import runs

LIB = """
    def make(size=1): ...
    def loose(**options): ...

    class Model:
        def __init__(self, width=1):
            self.hook = print

        def run(self, fast=False): ...

        def dump(self, *, short=False, **more):
            if more:
                raise TypeError("no longer supported")
"""


def later(body, head=""):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return runs(f"import lib\n{head}\ndef work():\n{lines}\nif __name__ == '__main__':\n    work()\n")


HEIR = "class Heir(lib.Model):\n    def go(self):\n        {}\n"


@pytest.mark.parametrize(
    ("head", "good", "bad", "name"),
    [
        ("", "lib.make()", "lib.build()", "lib.build"),
        ("", "lib.make(size=2)", "lib.make(width=2)", "lib.make(width=)"),
        ("", "lib.loose(width=2)", "lib.Model(depth=2)", "lib.Model(depth=)"),
        ("", "m = lib.Model()\nm.hook()", "m = lib.Model()\nm.walk()", "lib.Model.walk"),
        (
            "",
            "m = lib.Model()\nm.dump(short=1)",
            "m = lib.Model()\nm.dump(ascii=1)",
            "lib.Model.dump(ascii=)",
        ),
        (HEIR.format("pass"), "m = Heir()\nm.go()", "m = Heir()\nm.run(slow=1)", "lib.Model.run(slow=)"),
        ("", "if hasattr(lib, 'build'):\n    lib.build()", "lib.build()", "lib.build"),
    ],
)
def test_a_call_is_held_to_the_installed_source(index_server, stops, head, good, bad, name):
    index_server.wheel("lib", "1.0", {"lib/__init__.py": LIB})
    assert stops(later(good, head)) == []
    assert stops(later(bad, head)) == [(name, False)]


@pytest.mark.parametrize(
    ("good", "bad", "name"),
    [
        ("self.run()", "self.walk()", "lib.Model.walk"),
        ("getattr(self, 'walk') and self.walk()", "self.walk()", "lib.Model.walk"),
        ("self.walk = print; self.walk()", "super().walk()", "lib.Model.walk"),
        ("super().__init__(width=2)", "super().__init__(depth=2)", "lib.Model.__init__(depth=)"),
    ],
)
def test_an_heir_is_held_to_its_base(index_server, stops, good, bad, name):
    index_server.wheel("lib", "1.0", {"lib/__init__.py": LIB})
    assert stops(later("Heir().go()", HEIR.format(good))) == []
    assert stops(later("Heir().go()", HEIR.format(bad))) == [(name, False)]


@pytest.mark.parametrize("old", ["def work():\n        lib.build()", "from old import work"])
def test_code_for_another_version_is_left_alone(index_server, stops, old):
    index_server.wheel("lib", "1.0", {"lib/__init__.py": "__version__ = '1.0'"})
    entry = f"import os, lib\nif lib.__version__.startswith('0.'):\n    {old}\nif os.getpid():\n    work()"
    files = runs(entry) | {"old.py": "import lib\ndef work():\n    lib.build()"}
    assert stops(files) == []
    assert stops(files | {"run.py": entry.replace("lib.__version__", "os.getcwd()")}) == [
        ("lib.build", False)
    ]
