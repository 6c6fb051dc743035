"""Lists many names in one sentence."""

from collections.abc import Sequence

from valhalla.model.text import Message, joined, say

_MOST_LISTED = 8


def listed(names: Sequence[str]) -> Message:
    """The first names as code, and how many more there are."""
    shown = joined(say("`{name}`", name=name) for name in names[:_MOST_LISTED])
    more = len(names[_MOST_LISTED:])
    return say("{names} and {count} more", names=shown, count=more) if more else shown
