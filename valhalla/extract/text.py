"""The one place that decodes bytes and splits lines."""

import codecs
import re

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
_CODING = re.compile(rb"\A(?:[^\r\n]*\r?\n)??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def decode(data: bytes) -> str:
    """Return the text with every line ending as `\\n`, so `split("\\n")` numbers lines as Python does."""
    if data.startswith(_LFS_POINTER):
        raise UnreadableFileError(say("a Git LFS pointer; the content is not in the repo"))
    text = _decode(data)
    if "\0" in text:
        raise UnreadableFileError(say("binary data, not text"))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    declared = _CODING.match(data)
    candidates = ["utf-8", *([declared[1].decode()] if declared else []), "gb18030"]
    for encoding in candidates:
        try:
            text = data.decode(encoding)
            text.encode()  # a declared codec such as unicode_escape can yield lone surrogates
        except (UnicodeError, LookupError):
            continue
        return text
    return data.decode("cp1252", "replace")


def line_at(text: str, offset: int) -> int:
    """The line, from 1, that holds the character at `offset`."""
    return text.count("\n", 0, offset) + 1
