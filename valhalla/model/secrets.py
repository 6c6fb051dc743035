"""Keeps credentials found in a reviewed repo out of reports."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

import msgspec

_Record = TypeVar("_Record", bound=msgspec.Struct)
_SECRET = re.compile(
    r"""(?<=://)[^/\s@:]*:[^/\s@]+(?=@) | (?<=://)[\w-]{20,}(?=@)
      | \b(?:hf_|ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|sk-|xox[abp]-|AKIA|AIza)
        (?=[\w-]*[A-Z\d])[\w-]{16,}""",
    re.VERBOSE,
)
_ASSIGNED = re.compile(
    r"""(?i)((?:api[_-]?key|secret(?:[_-]?key)?|passw(?:or)?d|(?:access|auth|api|hf)[_-]?token|(?<![\w-])token)"""
    r"""["'\]]*\s*[:=]\s*\\?["'])[^"'\s\\]{6,}|([?&](?:token|key|sig|signature|password)=)[^&\s"']+"""
    # A shell or Dockerfile needs no quotes. Upper case alone, since `token=token` in Python is no secret.
    r"""|(?-i:((?:API_?KEY|ACCESS_KEY|SECRET(?:_KEY)?|PASSWORD|TOKEN)=)[\w+/=-]{12,})"""
)


def masked(text: str) -> str:
    """`text` with URL credentials, well-known token forms and assigned secrets as `***`."""
    return _ASSIGNED.sub(lambda found: f"{found[1] or found[2] or found[3]}***", _SECRET.sub("***", text))


def masked_throughout(record: _Record) -> _Record:
    """A copy of a record with every text masked, since messages quote URLs and values from the repo."""
    encoded = msgspec.msgpack.encode(_masked_value(record, cache(masked)))
    return msgspec.msgpack.decode(encoded, type=type(record))  # as a saved one would open: 1 becomes 1.0


def _masked_value(value: object, mask: Callable[[str], str]) -> object:
    """What holds no secret comes back as it is, since a copy of a large review is large."""
    if type(value) is str:
        return value if (text := mask(value)) == value else text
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
    # A path must stay true to be opened.
    return {
        key: new
        for key, old in entries
        if old and key != "path" and (new := _masked_value(old, mask)) is not old
    }
