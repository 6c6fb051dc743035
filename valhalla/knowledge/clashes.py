"""Releases that fail beside each other, in ways that their Python does not show."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import msgspec
import tomli
from packaging.specifiers import SpecifierSet

from valhalla.records.packages import Package


class Clash(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One row of clashes.toml, which explains the fields."""

    on: str
    beside: dict[str, str]
    error: str
    source: str
    cap: str = ""
    is_call: bool = False
    is_later: bool = False
    is_build: bool = False
    unless_set: str = ""
    unless_true: str = ""
    unless_loaded: str = ""

    def holds(self, packages: Mapping[str, Package]) -> bool:
        """Whether every package of `beside` is there in its range."""
        found = ((packages.get(name), SpecifierSet(versions)) for name, versions in self.beside.items())
        return all(package and versions.contains(package.version, True) for package, versions in found)


@cache
def clashes() -> dict[str, Clash]:
    """The rows by name."""
    text = files("valhalla.knowledge").joinpath("clashes.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomli.loads(text), dict[str, Clash])
