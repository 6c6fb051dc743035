"""The standard library's table, from what the maintainer's own interpreters say about themselves."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from packaging.version import Version

from scripts.api_history.entries import Entry
from scripts.api_history.tables import add, rows_of
from valhalla.knowledge.history_format import Kind, Listing, Release, Rows

# It runs under every Python 3. It reads `{module: [names to try]}` and prints what it finds.
_SURVEY = r"""
import importlib, inspect, json, os, pkgutil, sys, warnings
warnings.simplefilter("ignore")
asked, home = json.load(sys.stdin), os.path.dirname(os.__file__)
skipped = {"antigravity", "this", "idlelib", "test", "tests", "turtle", "turtledemo", "tkinter", "ensurepip"}

def keywords(value):
    if not inspect.isfunction(value):
        return None
    code = value.__code__
    named = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return list(named) + ["**"] * bool(code.co_flags & inspect.CO_VARKEYWORDS)

def survey(name):
    if name.rpartition(".")[2].startswith("_") or name.rpartition(".")[2] in skipped:
        return
    try:
        module = importlib.import_module(name)
    except Exception:
        found[name] = None
        return
    names = [n for n in set(dir(module)) | set(asked.get(name, ())) if n[0] != "_" and hasattr(module, n)]
    found[name] = {n: keywords(getattr(module, n)) for n in names}
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        survey(name + "." + child.name)

found = {}
for top in sorted(m.name for m in pkgutil.iter_modules([home, os.path.join(home, "lib-dynload")])):
    survey(top)
for top in sys.builtin_module_names:
    survey(top)
json.dump({"version": "%d.%d.0" % sys.version_info[:2], "modules": found}, sys.stdout)
"""
# What these hold, or whether they exist, depends on the platform and on how Python was built.
_BY_BUILD = frozenset(
    [
        "os",
        "posix",
        "sys",
        "ssl",
        "socket",
        "signal",
        "errno",
        "select",
        "fcntl",
        "termios",
        "resource",
        "mmap",
        "readline",
        "curses",
        "dbm",
        "sqlite3",
        "hashlib",
        "time",
        "locale",
        "syslog",
        "stat",
        "site",
        "nis",
        "ctypes",
        "xxlimited",
        "xxsubtype",
    ]
)


def standard_library(interpreters: Sequence[str]) -> tuple[Listing, dict[str, Rows]]:
    """The releases and the table. The second pass finds names that only `__getattr__` serves."""
    names: dict[str, set[str]] = defaultdict(set)
    for interpreter in interpreters:
        for module, found in _survey(interpreter, {})["modules"].items():
            names[module].update(found or ())
    asked = {module: sorted(found) for module, found in names.items()}
    surveys = sorted((_survey(i, asked) for i in interpreters), key=lambda s: Version(s["version"]))
    masks: dict[tuple[str, str], dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for position, survey in enumerate(surveys):
        add(masks, _entries(survey["modules"]), position)
    return Listing((), tuple(Release(survey["version"]) for survey in surveys)), rows_of(masks)


def _survey(interpreter: str, asked: dict[str, list[str]]) -> Any:
    command = [interpreter, "-I", "-S", "-c", _SURVEY]
    return json.loads(
        subprocess.run(command, input=json.dumps(asked), capture_output=True, text=True, check=True).stdout
    )


def _entries(modules: dict[str, dict[str, list[str] | None] | None]) -> Iterator[Entry]:
    for module, names in modules.items():
        if module.partition(".")[0] in _BY_BUILD:
            continue
        yield module, "", Kind.MODULE if names else Kind.OPEN_MODULE
        for name, keywords in (names or {}).items():
            if f"{module}.{name}" not in modules:
                kind = Kind.OPEN_FUNCTION if "**" in (keywords or ()) else Kind.FUNCTION
                yield module, name, Kind.VALUE if keywords is None else " ".join([kind, *keywords])
