"""Suggests the name that was probably meant."""

import difflib
from collections.abc import Iterable

from valhalla.model.text import Message, say


def suggestion(name: str, known: Iterable[str]) -> Message | None:
    """A fix that names the closest known name, if one is close."""
    close = difflib.get_close_matches(name, sorted(set(known)), 1, 0.72)
    return say("Check whether `{name}` was meant.", name=close[0]) if close else None
