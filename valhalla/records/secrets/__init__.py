"""Keeps credentials found in a reviewed repo out of facts, caches and reports."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

import msgspec

from valhalla.records.places import Location
from valhalla.records.secrets.bindings import STRING, Syntax, spans_by_name
from valhalla.records.secrets.forms import Span, spans_by_form
from valhalla.records.secrets.judging import looks_random

_Record = TypeVar("_Record", bound=msgspec.Struct)
#: Takes a secret's place until the text is shown. Unlike `***`, it is a plain word in YAML and Markdown.
STAND_IN = "maskedByValhalla"
_LITERAL = re.compile(rf"""{STRING} | [\#"'].* | ^[ \t]*+(?:!|%[a-z]|//[ ]).*""", re.VERBOSE | re.MULTILINE)
_LINE_CONTENT = re.compile(r"(?=\S)(?:[^\\\r\n]|\\[^\r\n]|\\\Z)++")  # but for a `\` that joins two lines
# A path must stay true to be opened. Quoted lines were masked with their whole file, which tells more.
_LEFT_ALONE = ("path", "snippet", "context")


def concealed(text: str, syntax: Syntax = Syntax.PROSE) -> str:
    """`text` with the stand-in for each secret. It has the same lines, and parses as it did."""
    by_form = set(spans_by_form(text))
    spans = sorted([*by_form, *spans_by_name(text, syntax)], key=lambda span: (span[0], -span[1]))
    literals = [found.span() for found in _LITERAL.finditer(text)] if spans and syntax is Syntax.CODE else []
    parts, done = [], 0
    for start, end in spans:
        stand_in = STAND_IN
        if syntax is Syntax.CODE and not _is_within(literals, start, end):
            if text[start:end].isdigit():
                stand_in = f'"{STAND_IN}"'
            elif (start, end) not in by_form or not looks_random(text[start:end]):
                continue  # it is code
        if start >= done:
            parts += [text[done:start], _LINE_CONTENT.sub(stand_in, text[start:end])]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _is_within(literals: list[Span], start: int, end: int) -> bool:
    position = bisect_left(literals, (start,))
    return position > 0 and end <= literals[position - 1][1]


def starred(text: str) -> str:
    """Concealed text as a reader sees it."""
    return text.replace(STAND_IN, "***")


def masked(text: str) -> str:
    """`text` with each secret as `***`."""
    return starred(concealed(text))


def masked_throughout(record: _Record) -> _Record:
    """A copy of a record with every text masked, since messages quote URLs and values from the repo."""
    safe = _masked_value(record, cache(masked))
    fields = msgspec.structs.fields(record)
    return type(record)(**{field.name: _as_saved(getattr(safe, field.name), field.type) for field in fields})


def _as_saved(value: object, kind: Any) -> object:
    """The value as it would open from a file, where 1 becomes 1.0. An equal copy is not kept."""
    encoded = msgspec.msgpack.encode(value)
    opened = msgspec.msgpack.decode(encoded, type=kind)
    return value if opened == value and msgspec.msgpack.encode(opened) == encoded else opened


def _masked_value(value: object, mask: Callable[[str], str]) -> object:
    """What holds no secret comes back as it is, since a copy of a large review is large."""
    if type(value) is str:
        return value if (text := mask(value)) == value else text
    if type(value) is Location:  # most of a large review
        return value
    if isinstance(value, msgspec.Struct):
        changes = _changes(msgspec.structs.asdict(value).items(), mask)
        return msgspec.structs.replace(value, **changes) if changes else value
    if isinstance(value, dict):
        changes = _changes(value.items(), mask)
        return value | changes if changes else value
    if isinstance(value, list | tuple) and (changes := _changes(enumerate(value), mask)):
        return [changes.get(position, item) for position, item in enumerate(value)]
    return value


def _changes(entries: Iterable[tuple[Any, object]], mask: Callable[[str], str]) -> dict[Any, object]:
    return {
        key: new
        for key, old in entries
        if old and key not in _LEFT_ALONE and (new := _masked_value(old, mask)) is not old
    }
