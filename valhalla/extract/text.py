"""The one place that decodes bytes and splits lines."""

import codecs
import re
from contextlib import suppress

from valhalla.model.errors import UnreadableFileError
from valhalla.model.text import say

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODING = re.compile(rb"\A(?:[^\r\n]*+(?:\r\n?|\n))??[ \t\f]*+#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
# What PowerShell's `>>` adds to a UTF-8 file.
_APPENDED_UTF16 = re.compile(rb"(?:[\t\n\r -~]\0){4,}")
_CONTROL = re.compile(r"[\0-\x08]")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def decode(data: bytes) -> str:
    """Return the text with every line ending as `\\n`, so `split("\\n")` numbers lines as Python does."""
    if data.startswith(_LFS_POINTER):
        raise UnreadableFileError(say("a Git LFS pointer; the content is not in the repo"))
    text = _decode(data)
    if "\0" in text:
        raise UnreadableFileError(say("binary data, not text"))
    text = text.lstrip("\ufeff").removesuffix("\x1a")  # a doubled mark, and the end-of-file mark of DOS
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if b"\0" in data:
        if encoding_of_pairs := _unmarked_utf16(data):
            return data.decode(encoding_of_pairs, "replace")
        data = _APPENDED_UTF16.sub(lambda run: run[0][::2], data)
    with suppress(UnicodeError):
        return data.decode()
    if declared := _CODING.match(data):
        with suppress(UnicodeError, LookupError):
            # Encoded once more, since a codec such as unicode_escape can yield lone surrogates.
            return data.decode(declared[1].decode()).encode().decode()
    return _guess(data)


def _unmarked_utf16(data: bytes) -> str | None:
    """Source text is mostly ASCII, so in UTF-16 every second byte is zero from the start."""
    start = data[:200]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if len(data) % 2 or max(even, odd) < len(start) / 4 or min(even, odd) > len(start) / 40:
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    return encoding if 0 in start[:20] and not _CONTROL.search(start.decode(encoding, "ignore")) else None


def _guess(data: bytes) -> str:
    """Choose among UTF-8 with a few stray bytes, GBK and Western European."""
    text = data.decode(errors="replace")
    faults = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) >= 5 * faults:
        return text
    # An accented letter and the one after it are valid GBK too, but Chinese comes in longer runs.
    runs = _HIGH_BYTES.findall(data)
    if sum(map(len, runs)) >= 2 * len(runs):
        with suppress(UnicodeError):
            return data.decode("gb18030")
    return data.decode("cp1252", "replace")


def line_at(text: str, offset: int) -> int:
    """The line, from 1, that holds the character at `offset`."""
    return text.count("\n", 0, offset) + 1
