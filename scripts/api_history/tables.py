"""Merges the releases of a library into its table, and writes the tables."""

import lzma
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import or_
from pathlib import Path

import msgspec

from scripts.api_history.entries import Entry, entries_of
from scripts.api_history.libraries import Library
from scripts.api_history.namespaces import Namespaces
from scripts.api_history.wheels import Cache, Wheel
from valhalla.knowledge.history_format import Kind, Release, Rows, to_ranges
from valhalla.parse.manifests.specifiers import valid_specifier

_Masks = dict[tuple[str, str], dict[str, int]]


def table_of(library: Library, wheels: Sequence[Wheel], cache: Cache) -> dict[str, Rows]:
    """One library's table, from its wheels in order of release."""
    outline = lru_cache(maxsize=8000)(cache.outline)
    compiled: set[tuple[str, str]] = set()
    masks: _Masks = defaultdict(lambda: defaultdict(int))
    for position, wheel in enumerate(wheels):
        spaces = Namespaces(library, wheel.files, outline)
        add(masks, entries_of(spaces), position)
        compiled.update(_only_in_stubs(library, spaces))
    for key in compiled:
        if missing := sum(masks[key[0], ""].values()) & ~reduce(or_, masks[key].values(), 0):
            masks[key][Kind.UNKNOWN] |= missing
    return rows_of(masks)


def _only_in_stubs(library: Library, spaces: Namespaces) -> Iterable[tuple[str, str]]:
    """Compiled names, which a hand-written stub may list late or drop early."""
    for module in spaces.modules if library.is_compiled else ():
        space = spaces.of(module)
        for name in (*space.own, *space.starred):
            place = spaces.locate(module, name)
            source = spaces.modules[place.module].source if place else None
            is_in_source = place and source and (not place.name or place.name in source.definitions)
            is_in_stub = place and spaces.modules[place.module].stub
            if (
                place
                and not name.startswith("__")
                and is_in_stub
                and not is_in_source
                and not re.fullmatch(library.complete_stubs, place.module)
            ):
                yield module, name


def add(masks: _Masks, entries: Iterable[Entry], position: int) -> None:
    """Note one release's entries."""
    for module, name, entry in entries:
        masks[module, name][str(entry)] |= 1 << position


def rows_of(masks: _Masks) -> dict[str, Rows]:
    """The table, without names that no release certainly has, or plain ones that never came or went."""
    table: dict[str, Rows] = defaultdict(dict)
    for (module, name), entries in sorted(masks.items()):
        lifetime = sum(masks[module, ""].values())
        is_idle = set(entries) == {Kind.UNKNOWN} or entries == {Kind.VALUE: lifetime}
        if not is_idle or "." not in module or "." in name or (f"{module}.{name}", "") in masks:
            table[module][name] = {entry: to_ranges(mask) for entry, mask in sorted(entries.items())}
    return table


def release_of(wheel: Wheel) -> Release:
    """A wheel's version and Requires-Python."""
    return Release(wheel.version, valid_specifier(wheel.python))


def write(path: Path, value: object) -> None:
    """Store the catalogue as compressed JSON; the same value gives the same bytes."""
    path.write_bytes(lzma.compress(msgspec.json.encode(value, order="sorted")))
