"""Makes names from outside safe to print and to store as JSON."""

import re

# Control characters, and the surrogates that stand for bytes which are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(text: str) -> str:
    """Write control characters and undecodable bytes as `\\xNN`."""
    return _UNPRINTABLE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def decoded(data: bytes) -> str:
    """Decode UTF-8, keeping stray bytes in a form that `printable` can show."""
    return data.decode("utf-8", "surrogateescape")
