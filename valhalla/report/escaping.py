"""Keeps text from a reviewed repo as text. In a message, backticks mark code and nothing else is markup."""

import re
import unicodedata

from markupsafe import Markup, escape

# Control characters drive a terminal, and the bidirectional marks reorder what a reader sees.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_CODE = re.compile(r"`([^`]+)`")
_MARKDOWN_SPECIAL = re.compile(
    r"[\\`*\[\]<>|~&$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.|^[-+=]"
)
# At the start of a line these open a list or a code block. An entity for the first character stops that.
_MARKDOWN_BLOCK = re.compile(r"^(?= {4}| +[-+=]| *\d+[.)](?: |$)).")


def plain(text: object) -> str:
    """One line with no control characters."""
    return _INVISIBLE.sub(" ", str(text))


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits cells at semicolons."""
    return ";".join(
        f"'{part}" if unicodedata.normalize("NFKC", part).lstrip(' "').startswith(tuple("=+-@")) else part
        for part in plain(text).split(";")
    )


def spans(text: object) -> list[tuple[str, bool]]:
    """The pieces of a message, each with whether it is code."""
    return [(piece, bool(i % 2)) for i, piece in enumerate(_CODE.split(plain(text))) if piece]


def html_prose(text: object) -> Markup:
    """A message as HTML."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(plain(text)))))


class Markdown(str):
    """Text that is already Markdown."""


def markdown_prose(text: object) -> Markdown:
    """A message as Markdown that is also safe in a table cell."""
    if isinstance(text, Markdown):
        return text
    pieces = (
        markdown_code(piece) if is_code else _MARKDOWN_SPECIAL.sub(r"\\\g<0>", piece)
        for piece, is_code in spans(text)
    )
    return Markdown(_MARKDOWN_BLOCK.sub(_entity, "".join(pieces)))


def markdown_code(text: object) -> Markdown:
    """A code span, fenced by more backticks than the text holds."""
    code = plain(text)
    if "|" in code:  # would end a table cell, and a backslash before it shows outside tables
        return Markdown("<code>" + re.sub(r"[^\w ]|_", _entity, code) + "</code>")
    fence = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
    padding = " " if "`" in code else ""
    return Markdown(f"{fence}{padding}{code}{padding}{fence}" if code else "")


def markdown_link(text: object, link: str | None) -> Markdown:
    """A code span, linked where there is an address."""
    return Markdown(f"[{markdown_code(text)}]({link})") if link else markdown_code(text)


def _entity(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"
