"""Each load is followed on paper and then really run, and the two must agree."""

import subprocess
import sys
import textwrap

import pytest

from tests.pieces import runs

PYTHON = "{}.{}".format(*sys.version_info)
LAZY = """
    import importlib, sys, types
    from typing import TYPE_CHECKING

    class Lazy(types.ModuleType):
        def __getattr__(self, name):
            if name.endswith("Fast"):
                return object
            if name not in TABLE:
                raise AttributeError(name)
            return getattr(importlib.import_module(f"lib.{TABLE[name]}"), name)

    TABLE = {"Good": "parts.good", "Bad": "parts.bad"}
    if TYPE_CHECKING:
        DECLARED
    else:
        lazy = sys.modules[__name__] = Lazy(__name__)
        lazy.__path__ = [__file__.removesuffix("/__init__.py")]
"""
PARTS = {
    "lib/parts/__init__.py": "",
    "lib/parts/good.py": "class Good: ...\n__all__ = ['Good']",
    "lib/parts/bad.py": "from base import gone\nclass Bad: ...\n__all__ = ['Bad']",
}
NAMED = PARTS | {
    "lib/__init__.py": LAZY.replace("DECLARED", "from .parts.good import Good; from .parts.bad import Bad")
}
STARRED = PARTS | {"lib/__init__.py": LAZY.replace("DECLARED", "from .parts import *")}
HOOKED = """
    def __getattr__(name):
        if name in ("old", "older"):
            return 1
        raise AttributeError(f"no {name}")
"""
MADE_HOOK = """
    def hook(table):
        def get(name):
            if name in table:
                return table[name]
            raise AttributeError(name)
        return get

    __getattr__ = hook({"old": 1})
"""
AVAILABLE = """
    import importlib.metadata, importlib.util

    def has(name, least=(0,)):
        if importlib.util.find_spec(name) is None:
            return False
        return tuple(map(int, importlib.metadata.version(name).split("."))) >= least

    if has(ARGUMENTS):
        from base import gone
"""
EVERY_FILE = """
    import importlib, os

    def scan(folder):
        for entry in os.scandir(folder):
            if entry.is_file():
                yield entry.name

    for name in [n[:-3] for n in scan(os.path.dirname(__file__)) if n.endswith("_arch.py")]:
        importlib.import_module(f"lib.{name}")
"""
CONFIG = """
    from dataclasses import dataclass

    class Config:
        def __init_subclass__(cls):
            dataclass(cls)
"""
NESTED_DEFAULT = (
    "from dataclasses import dataclass\n@dataclass{}\nclass A: x: int = 0\n@dataclass\nclass B: a: A = A()"
)

# The entry, the files of `lib` or the text of its `__init__.py`, and what fails first.
LOADS = {
    "a missing module": ("import lib", "import nowhere_to_be_had", "nowhere_to_be_had"),
    "a missing name": ("import lib", "from base import gone", "base.gone"),
    "a missing submodule": ("import lib", "import base.gone", "base.gone"),
    "a lost base class": ("import lib", "import base\nclass A(base.Gone): ...", "base.Gone"),
    "a lost decorator": ("import lib", "import base\n@base.gone\ndef f(): ...", "base.gone"),
    "a lost annotation": ("import lib", "import base\ndef f(a: base.Gone): ...", "base.Gone"),
    "a lazy annotation": (
        "import lib",
        "from __future__ import annotations\nimport base\ndef f(a: base.Gone): ...",
        None,
    ),
    "a body that is not called": ("import lib", "def f():\n    import nowhere_to_be_had", None),
    "a body that is called": ("import lib", "def f():\n    from base import gone\nf()", "base.gone"),
    "a lost keyword": ("import lib", "import base\nbase.kept(size=1)", "kept(size=)"),
    "a kept keyword": ("import lib", "import base\nbase.kept(width=1)", None),
    "the standard library": ("import lib", "from collections import Mapping", "collections.Mapping"),
    "a fallback": (
        "import lib",
        "try:\n    from base import gone\nexcept ImportError:\n    from base import kept",
        None,
    ),
    "a fallback that fails": (
        "import lib",
        "try:\n    import a_b_c\nexcept ImportError:\n    from base import gone",
        "base.gone",
    ),
    "an unused fallback": (
        "import lib",
        "try:\n    import base\nexcept ImportError:\n    import a_b_c",
        None,
    ),
    "the wrong handler": (
        "import lib",
        "try:\n    from base import gone\nexcept KeyError:\n    pass",
        "base.gone",
    ),
    "advice around it": (
        "import lib",
        "try:\n    import a_b_c\nexcept ImportError:\n    raise RuntimeError('get it')",
        "a_b_c",
    ),
    "a swallowed import in use": (
        "import lib",
        "try:\n    import a_b_c\nexcept ImportError:\n    pass\nx = a_b_c.y",
        "a_b_c",
    ),
    "an earlier error": (
        "import lib",
        "import os\ntry:\n    os.environ['A_B']\n    import a_b_c\nexcept KeyError:\n    pass",
        None,
    ),
    "a suppressed import": (
        "import lib",
        "import contextlib\nwith contextlib.suppress(ImportError):\n    import a_b_c",
        None,
    ),
    "another platform": ("import lib", "import sys\nif sys.platform == 'win32':\n    import a_b_c", None),
    "this Python": ("import lib", "import sys\nif sys.version_info >= (3, 8):\n    import a_b_c", "a_b_c"),
    "an unknown branch": ("import lib", "import random\nif random.random() > 2:\n    import a_b_c", None),
    "an unknown return": (
        "import lib",
        "import os\ndef f():\n    if os.getpid():\n        return\n    import a_b_c\nf()",
        None,
    ),
    "an unset switch": ("import lib", "import os\nif not os.getenv('LIB_SKIP'):\n    import a_b_c", "a_b_c"),
    "a package that is there": ("import lib", AVAILABLE.replace("ARGUMENTS", "'base', (2,)"), "base.gone"),
    "a package that is too old": ("import lib", AVAILABLE.replace("ARGUMENTS", "'base', (3,)"), None),
    "a package that is not there": ("import lib", AVAILABLE.replace("ARGUMENTS", "'a_b_c'"), None),
    "a test by hasattr": ("import lib", "import base\nif hasattr(base, 'gone'):\n    base.gone", None),
    "a skipped import in use": (
        "import lib",
        "import sys\nif sys.platform == 'win32':\n    import base\nx = base.kept",
        "base",
    ),
    "a refused version": (
        "import lib",
        "import base\nif base.__version__ != '1':\n    raise ImportError('no')",
        "ImportError",
    ),
    "a registry": (
        "import lib",
        "R = {}\ndef add(k):\n    R[k] = 1\nadd('a')\nif 'a' not in R:\n    import a_b_c",
        None,
    ),
    "a global": (
        "import lib",
        "on = False\ndef f(x):\n    global on\n    on = x\nf(True)\nif not on:\n    import a_b_c",
        None,
    ),
    "a builtin that was put there": (
        "import builtins\nbuiltins.ON = True\nimport lib",
        "try:\n    ON\nexcept NameError:\n    import a_b_c",
        None,
    ),
    "a longer search path": (
        "import lib",
        {
            "lib/__init__.py": "import sys\nsys.path.append(__path__[0] + '/kept')\nimport a_b_c",
            "lib/kept/a_b_c.py": "",
        },
        None,
    ),
    "a list of exports that grows": (
        "from lib import b",
        {
            "lib/__init__.py": "from .a import *",
            "lib/a.py": "__all__ = []\nb = 1\ndef add(n):\n    __all__.append(n)\nadd('b')",
        },
        None,
    ),
    "a probe that logs": (
        "import lib",
        "import logging\nlog = logging.getLogger()\n"
        "try:\n    import base\n    log.info('on')\n"
        "    on = True\nexcept Exception:\n    on = False\nif on:\n    base.gone",
        "base.gone",
    ),
    "a call that looks at the install": (
        "import lib",
        "import base\ndef f():\n    return base.gone.name\ndef g():\n    return f()\nx = g()",
        "base.gone",
    ),
    "a marked probe": (
        "import lib",
        "def mark(f):\n    f.x = 1\n    return f\n"
        "@mark\ndef on():\n    return True\nif on():\n    import a_b_c",
        "a_b_c",
    ),
    "a probe of its own file": (
        "import lib",
        "def f():\n    try:\n        from . import _gpu\n    except ImportError:\n        return\n"
        "    import a_b_c\nf()",
        None,
    ),
    "a star": ("from lib import kept", "from base import *", None),
    "a star without it": ("from lib import gone", "from base import *", "lib.gone"),
    "a hook that answers": ("from lib import old", HOOKED, None),
    "a hook that raises": ("from lib import gone", HOOKED, "lib.gone"),
    "a hook that is asked in a handler": (
        "import lib\ntry:\n    import a_b_c\nexcept ImportError:\n    lib.built",
        HOOKED + "    globals()[str(id)[1:6]] = 1\n",
        None,
    ),
    "a hook that raises in a handler": (
        "import lib\ntry:\n    import a_b_c\nexcept ImportError:\n    lib.gone",
        HOOKED,
        "lib.gone",
    ),
    "made names": ("from lib import a1", "for n in range(3):\n    globals()[f'a{n}'] = n", None),
    "names made by a helper": (
        "from lib import a",
        "def put(space):\n    space['a'] = 1\nput(globals())",
        None,
    ),
    "a made module": (
        "import lib.moves",
        "import sys, types\nsys.modules[__name__ + '.moves'] = types.ModuleType('m')",
        None,
    ),
    "a name that a made hook has": ("from lib import old", MADE_HOOK, None),
    "a name that a made hook lacks": ("from lib import gone", MADE_HOOK, "lib.gone"),
    "an object as a module": ("import lib.config", "class Config: ...\nconfig = Config()", "lib.config"),
    "a version split by keyword": (
        "import lib",
        "import base\nif base.__version__.split('.', maxsplit=1)[0] == '2':\n    from base import gone",
        "base.gone",
    ),
    "a patch": ("import base\nbase.gone = 1\nimport lib", "from base import gone", None),
    "a cycle": (
        "import lib",
        {"lib/__init__.py": "from . import a", "lib/a.py": "import lib.b", "lib/b.py": "from . import a"},
        None,
    ),
    "a lazy name": ("from lib import Good, AnyFast", NAMED, None),
    "a lazy name that fails": ("from lib import Bad", NAMED, "base.gone"),
    "a lazy name that is gone": ("from lib import Gone", NAMED, "lib.Gone"),
    "a starred lazy name": ("from lib import Good", STARRED, None),
    "a starred lazy name that fails": ("from lib import Bad", STARRED, "base.gone"),
    "a starred lazy name that is gone": ("from lib import Gone", STARRED, "lib.Gone"),
    "every file here": (
        "import lib",
        {"lib/__init__.py": EVERY_FILE, "lib/a_arch.py": "from base import gone"},
        "base.gone",
    ),
    "not every file here": (
        "import lib",
        {"lib/__init__.py": EVERY_FILE, "lib/a.py": "from base import gone"},
        None,
    ),
    "a list in a config": (
        "from lib import Config\nclass C(Config):\n    sizes: list = []",
        CONFIG,
        "C.sizes",
    ),
    "a plain list in a config": ("from lib import Config\nclass C(Config):\n    sizes = []", CONFIG, None),
    "a dataclass as a default": ("import lib", NESTED_DEFAULT.format(""), "B.a"),
    "a frozen one": ("import lib", NESTED_DEFAULT.format("(frozen=True)"), None),
}
BASE = {"base/__init__.py": "__version__ = '2.0'\ndef kept(width=0): ..."}


def publish(index_server, lib):
    files = lib if isinstance(lib, dict) else {"lib/__init__.py": lib}
    index_server.wheel("base", "2.0", BASE)
    index_server.wheel("lib", "1.0", files, ["base"])
    return files


@pytest.mark.parametrize(("entry", "lib", "failing"), LOADS.values(), ids=LOADS)
def test_paper_agrees_with_python(index_server, index, write_repo, entry, lib, failing):
    metadata = {"base-2.0.dist-info/METADATA": "Name: base\nVersion: 2.0\n"}
    site = write_repo(publish(index_server, lib) | BASE | metadata)
    real = subprocess.run(
        [sys.executable, "-S", "-E", "-c", textwrap.dedent(entry)], cwd=site, capture_output=True
    )
    assert bool(real.returncode) == bool(failing), real.stderr
    dry_run = index(runs(entry), python=PYTHON).dry_run
    assert dry_run.main.unknown is None
    assert [stop.failure.name for stop in dry_run.stops if stop.stops_main][:1] == (
        [failing] if failing else []
    )


def test_the_load_goes_on_past_a_failure(index_server, index):
    publish(index_server, "from base import gone\nimport a_b_c\nimport base\nclass A(gone, base.Lost): ...")
    stops = index(runs("import lib"), python="3.11").dry_run.stops
    assert [stop.failure.name for stop in stops] == ["base.gone", "a_b_c", "base.Lost"]


def test_the_trace_leads_from_the_readme_to_the_failing_line(index_server, index):
    publish(
        index_server, {"lib/__init__.py": "\nfrom . import a", "lib/a.py": "x = 1\nfrom base import gone"}
    )
    files = runs("import os\nimport helper") | {"helper.py": "import lib"}
    (stop,) = index(files, python="3.11").dry_run.stops
    assert [(frame.package, str(frame.location)) for frame in stop.trace] == [
        ("", "README.md:5"),
        ("", "run.py:2"),
        ("", "helper.py:1"),
        ("lib", "lib/__init__.py:1"),
        ("lib", "lib/a.py:2"),
    ]


@pytest.mark.parametrize(
    ("text", "python", "failing"),
    [
        ("def f(a: int | None): ...", "3.9", ["X | Y"]),
        ("def f(a: int | None): ...", "3.10", []),
        ("x: list[int] = []", "3.8", ["list[...]"]),
        ("import imp", "3.12", ["imp"]),
        ("import imp", "3.11", []),
        ("import tomllib", "3.10", ["tomllib"]),
        (NESTED_DEFAULT.format(""), "3.10", []),
    ],
)
def test_the_python_of_the_install_decides(index_server, index, text, python, failing):
    publish(index_server, text)
    assert [stop.failure.name for stop in index(runs("import lib"), python=python).dry_run.stops] == failing


@pytest.mark.parametrize(
    "text",
    [
        "x = 'a'\n" + "x = x + x\n" * 80,
        "x = [1]\n" + "x += x\n" * 80,
        "x = (1,)\n" + "x = (*x, *x)\n" * 80,
        "x = 9\n" + "x = x * x\n" * 80,
        "x = '%9999999999s' % 'a'\ny = '{:9999999999}'.format(1)\nz = 'a' * 9999999999",
        "def f():\n    import os\n    f()\n    f()\nf()",
        "A = [1] + [2]\n"
        + "A += A\n" * 9
        + "for a in A:\n    for b in A:\n        for c in A:\n            x = 1",
        "x = " + " + ".join(["y"] * 400),
        "x = '\\ud800'",
    ],
)
def test_what_would_grow_without_bound_is_left_unknown(index_server, index, text):
    publish(index_server, f"{text}\nfrom base import gone")
    dry_run = index(runs("import lib"), python="3.11").dry_run
    assert [stop.failure.name for stop in dry_run.stops] == ["base.gone"]
