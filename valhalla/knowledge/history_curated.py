"""What reading wheels cannot show: names that stay as stubs that raise, and defaults that changed."""

import re
from functools import cache
from importlib.resources import files

import msgspec
import tomli
from packaging.specifiers import SpecifierSet
from packaging.version import Version


class Removal(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A name that fails from some version on, although the source does not show it missing."""

    since: str
    source: str
    until: str = ""  # the version that brought it back
    instead: str = ""
    lazy: bool = False  # until then it was served by `__getattr__` or `**kwargs`
    names: str = ""  # a pattern for further names that went with it


class Undecided(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Names that a library makes up when asked for them, so that they only look removed."""

    names: str  # a pattern
    since: str
    source: str
    until: str = ""


class Default(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A keyword whose default changed."""

    calls: str  # a pattern for the dotted names
    library: str
    keywords: tuple[str, ...]  # the keyword, then any that stand in for it
    since: str
    old: str
    new: str
    source: str


class Extra(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A package that some functions need from a version on, and that the library does not install."""

    calls: str  # a pattern for the dotted names
    library: str
    package: str
    source: str
    since: str = ""  # empty where every version needs it
    keyword: str = ""  # only a call that passes "auto" for it needs the package
    only_newest: bool = False  # for a library without a table, whose older releases bring the package


class NativeRemoval(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Headers or macros that torch's C++ API has lost."""

    names: str  # a pattern
    since: str
    instead: str
    source: str


class Curated(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The whole table."""

    removals: dict[str, Removal]
    undecided: tuple[Undecided, ...]
    defaults: tuple[Default, ...]
    extras: tuple[Extra, ...]
    native_removals: tuple[NativeRemoval, ...]


@cache
def curated() -> Curated:
    """The curated table."""
    text = files("valhalla.knowledge").joinpath("history_curated.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomli.loads(text), Curated)


def removal_of(name: str) -> Removal | None:
    """The row for a dotted name, or for `name(keyword=)`."""
    rows = curated().removals
    return rows.get(name) or next((row for pattern, row in _patterns() if pattern.fullmatch(name)), None)


def is_made_up(name: str, version: str) -> bool:
    """Whether that release makes the name at run time, where no source shows it."""
    rows = (row for row in curated().undecided if re.fullmatch(row.names, name))
    return any(
        Version(version) in SpecifierSet(f">={r.since}" + f",<{r.until}" * bool(r.until)) for r in rows
    )


@cache
def _patterns() -> list[tuple[re.Pattern[str], Removal]]:
    return [(re.compile(row.names), row) for row in curated().removals.values() if row.names]
