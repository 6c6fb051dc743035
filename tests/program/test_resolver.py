"""Imports resolve as Python would resolve them, and are broken only where that is certain."""

import json

import pytest

PACKAGE = {"pkg/__init__.py": "", "pkg/core.py": "def run(): pass"}
SRC = {"src/pkg/__init__.py": "", "src/pkg/core.py": ""}
BUILD = "from setuptools import setup\nsetup(name='x', {})"
STARS = {**PACKAGE, "pkg/__init__.py": "from .core import *"}
WRAPPER = {"pkg/__init__.py": "", "pkg/shard/__init__.py": ""}
NATIVE = {**PACKAGE, "csrc/a.cu": ""}
PATH_EDIT = "import sys\nsys.path.append('deep/er')\n"


@pytest.mark.parametrize(
    ("importer", "source", "others", "expected"),
    [
        ("a.py", "from pkg import core", PACKAGE, "pkg/core.py"),
        ("pkg/a.py", "from .core import run", PACKAGE, "pkg/core.py"),
        ("tests/a.py", "import pkg.core", SRC, "src/pkg/core.py"),
        ("a.py", "import space.inner.m", {"space/inner/m.py": ""}, "space/inner/m.py"),
        ("tools/a.py", "import util", {"tools/util.py": "", "util.py": ""}, "tools/util.py"),
        ("a.py", PATH_EDIT + "import m", {"deep/er/m.py": "", "other/m.py": ""}, "deep/er/m.py"),
        (
            "a.py",
            "import pkg.m",
            {"setup.py": BUILD.format("package_dir={'pkg': 'x'}"), "x/m.py": ""},
            "x/m.py",
        ),
        ("a.py", "from pkg import run", STARS, "pkg/__init__.py"),
        ("a.py", "from pkg import any", {"pkg/__init__.py": "def __getattr__(n): pass"}, "pkg/__init__.py"),
        ("a.py", "from pkg import run", {**STARS, "pkg/core.py": "__all__ = []\nrun = 1"}, "BROKEN"),
        ("a.py", "from pkg.core import walk", PACKAGE, "BROKEN"),
        ("a.py", "import pkg.gone", PACKAGE, "BROKEN"),
        ("pkg/a.py", "from .gone import x", PACKAGE, "BROKEN"),
        ("pkg/a.py", "from . import _C", PACKAGE, "BROKEN"),
        ("pkg/a.py", "from . import _C", NATIVE, "OPAQUE"),
        ("pkg/a.py", "from . import fast", {**PACKAGE, "pkg/fast.pyx": ""}, "OPAQUE"),
        ("pkg/a.py", "from ._version import v", PACKAGE, "OPAQUE"),
        ("a.py", "import scan", {"setup.py": BUILD.format("ext_modules=[CUDAExtension('scan')]")}, "OPAQUE"),
        ("rpc/a.py", "import voice_pb2_grpc", {"rpc/voice.proto": ""}, "OPAQUE"),
        ("pkg/a.py", "import librosa", NATIVE, "EXTERNAL"),
        ("pkg/a.py", "import wandb", {**PACKAGE, "pkg/loggers/wandb.py": ""}, "EXTERNAL"),
        ("a.py", "from datasets import load_dataset", {"datasets/coco.py": ""}, "EXTERNAL"),
        ("pkg/a.py", "import math", {**PACKAGE, "pkg/math.py": ""}, "STANDARD"),
        ("pkg/shard/a.py", "from shard.platform import x", WRAPPER, "UNKNOWN"),
        ("pkg/patch/a.py", "from ..layers import Linear", PACKAGE, "UNKNOWN"),
        ("a.py", "from ..outer import x", {}, "UNKNOWN"),
    ],
)
def test_resolution(index, importer, source, others, expected):
    target = index({**others, importer: source}).graph.edges[importer][-1].target
    assert (target.file if target.origin.name == "LOCAL" else target.origin.name) == expected


@pytest.mark.parametrize(
    ("first", "origin"), [("!git clone https://example.org/a/pkg.git", "UNKNOWN"), ("", "BROKEN")]
)
def test_a_notebook_may_import_through_its_clone(index, first, origin):
    text = json.dumps({"cells": [{"cell_type": "code", "source": f"{first}\nimport pkg.tools"}]})
    assert index({**PACKAGE, "a.ipynb": text}).graph.edges["a.ipynb"][0].target.origin.name == origin


def test_a_definition_is_followed_through_re_exports(index):
    resolver = index({**STARS, "a.py": ""}).resolver
    assert resolver.definition(resolver.resolve_dotted("a.py", "pkg.run")).file == "pkg/core.py"


@pytest.mark.parametrize(
    ("inner", "name", "expected"),
    [
        ("from a import *\nx = y = 1", "y", True),  # a cycle of stars ends
        ("__all__ = ['x']\nx = y = 1", "y", False),
        ("from torch import *", "y", None),
        ("__all__ = ['x']\nfrom torch import *", "x", None),
        ("__all__ = ['x']\nfrom torch import *", "y", False),
    ],
)
def test_what_a_chain_of_star_imports_brings(index, inner, name, expected):
    repo = index({"a.py": "from b import *", "b.py": "from c import *", "c.py": inner})
    assert repo.resolver.defines("a.py", name) is expected


def test_folders_side_by_side_share_only_what_lies_above_them(index):
    source = "from ..core import run\nfrom .near import x\nfrom ..gone import y\n"
    files = {f"pkg/{folder}/a.py": source for folder in ("one", "two", "patch")}
    resolver = index({**PACKAGE, **files, "pkg/two/near.py": "x = 1"}).resolver
    assert [
        [resolver.resolve(path, name).origin.name for path in files] for name in ("..core", ".near", "..gone")
    ] == [
        ["LOCAL", "LOCAL", "LOCAL"],
        ["BROKEN", "LOCAL", "UNKNOWN"],
        ["BROKEN", "BROKEN", "UNKNOWN"],
    ]
