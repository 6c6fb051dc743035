"""Keeps credentials found in a reviewed repo out of reports."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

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
    return msgspec.convert(_masked_values(msgspec.to_builtins(record), cache(masked)), type(record))


def _masked_values(value: object, mask: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        # A path must stay true to be opened.
        return {key: item if key == "path" else _masked_values(item, mask) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked_values(item, mask) for item in value]
    return mask(value) if isinstance(value, str) else value
