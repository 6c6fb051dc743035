"""Calls and commands that download, and what a name tells of a download."""

import re
from fnmatch import translate
from functools import cache
from importlib.resources import files

import msgspec
import tomli

from valhalla.records.answers.fetches import Content, Origin


class Loader(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Calls that download; downloads.toml explains the fields."""

    calls: tuple[str, ...]
    source: tuple[str, ...]
    position: int = 0
    file_position: int | None = None
    names: Origin | None = None
    content: Content | None = None
    builds: bool = False
    is_id: bool = False
    any_content: bool = False


class Tool(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Commands that download or serve a model by its id."""

    words: tuple[str, ...]
    library: str
    flags: tuple[str, ...] = ()
    names: Origin = Origin.HUB
    is_id: bool = False


class Packaged(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Calls with which a package downloads a model of its own choosing."""

    calls: tuple[str, ...]
    name: str
    variant: tuple[str, ...] = ()
    position: int = 0
    default: str = ""
    known: str = ""
    is_named: bool = False
    switch: tuple[str, ...] = ()
    switch_position: int | None = None
    licence: str | None = None


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    ownerless: str
    parts: str
    borrowed: str
    formats: dict[str, tuple[str, ...]]
    loaders: tuple[Loader, ...]
    commands: tuple[Tool, ...]
    packaged: tuple[Packaged, ...]


@cache
def _table() -> _Table:
    text = files("valhalla.knowledge").joinpath("downloads.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomli.loads(text), _Table)


@cache
def _calls(is_packaged: bool = False) -> re.Pattern[str]:
    table: tuple[Loader | Packaged, ...] = _table().packaged if is_packaged else _table().loaders
    rows = ("|".join(map(translate, row.calls)) for row in table)
    return re.compile("|".join(f"(?P<row{position}>{row})" for position, row in enumerate(rows)))


def loader_of(dotted: str) -> Loader | None:
    """The row for a call."""
    found = _calls().match(dotted)
    return _table().loaders[int(str(found.lastgroup).removeprefix("row"))] if found else None


def packaged_by(dotted: str) -> Packaged | None:
    """The row for a call that needs no address."""
    found = _calls(is_packaged=True).match(dotted)
    return _table().packaged[int(str(found.lastgroup).removeprefix("row"))] if found else None


def tools() -> tuple[Tool, ...]:
    """The commands."""
    return _table().commands


def format_of(file: str) -> str | None:
    """The format of weights that a file's name shows."""
    for name, endings in _table().formats.items():
        if ending := next((each for each in endings if file.lower().endswith(f".{each}")), None):
            return ending if name == "other" else name
    return None


def is_ownerless(name: str) -> bool:
    """Whether the Hub has a model by this bare name."""
    return bool(re.fullmatch(_table().ownerless, name))


def borrowed_parts(name: str, is_own: bool = False) -> list[str]:
    """The words of a model's name that mark it as a vocoder, a text encoder or another such part."""
    table = _table()
    return re.findall(table.parts, name.lower()) + (
        [] if is_own else re.findall(table.borrowed, name.lower())
    )
