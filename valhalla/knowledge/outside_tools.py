"""The files, fields and environment variables that belong to tools outside the reviewed repo."""

import re
from collections.abc import Collection
from fnmatch import translate
from functools import cache
from importlib.resources import files
from typing import Any

import tomli


def owner_of_file(path: str, top_keys: Collection[str]) -> str | None:
    """The tool whose config file this is, going by its top-level keys or its name."""
    for tool, signatures in _table()["keys"].items():
        if any(all(key in top_keys for key in signature.split()) for signature in signatures):
            return str(tool)
    return next((tool for tool in _table()["paths"] if _globs("paths", tool).match(f"/{path.lower()}")), None)


def is_housekeeping(path: str) -> bool:
    """Whether the file sets up a linter, a docs site or the like, so that it has no place among settings."""
    return bool(_globs("housekeeping", "paths").match(f"/{path.lower()}"))


def owner_of_variable(name: str) -> str | None:
    """The launcher, library or system that gives this environment variable its meaning."""
    return next(
        (tool for tool in _table()["variables"] if _globs("variables", tool).match(name.upper())), None
    )


@cache
def inherited_fields(base: str) -> frozenset[str] | None:
    """The fields that a library's class has in any release; None where the class is not in the table."""
    name = base.rpartition(".")[2].replace("PreTrained", "Pretrained")
    fields = _table()["fields"]
    if not base.startswith("transformers.") or name not in fields:
        return None
    parent = fields["TrainingArguments"] if name.endswith("TrainingArguments") else ""
    return frozenset(f"{parent} {fields[name]}".split())


@cache
def _globs(section: str, name: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, _table()[section][name].split())))


@cache
def _table() -> dict[str, Any]:
    return tomli.loads(files("valhalla.knowledge").joinpath("outside_tools.toml").read_text(encoding="utf-8"))
