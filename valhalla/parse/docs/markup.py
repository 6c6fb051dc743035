"""Splits Markdown and reStructuredText into headings, prose lines and code blocks."""

import html
import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from valhalla.parse.text import line_at

_PARSER = MarkdownIt("commonmark").disable("inline")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_PRE = re.compile(r"<pre\b[^>\n]{,1000}>((?:(?!<pre\b|```).){,4000}?)</pre>", re.DOTALL)
# MyST puts prose in such fences, while Pandoc and R Markdown name a language so.
_DIRECTIVE = re.compile(r":|\{(?!\.|(?:bash|sh|shell|python)\b)")
_IMAGE = re.compile(r"(?<=;base64,)[\w+/=]+")
_REFERENCE = re.compile(r"`[^`]{1,300}`|\[([^\[\]]{1,300})\](?:\[([^\[\]]{0,300})\]|(?![(\[]))")
_LONGEST_TARGET = 300
_PIECE = re.compile(r".{1,3999}(?:\s|$)|.{1,4000}")
_UNDERLINE = re.compile(r"([=\-~^\"'`#*+])\1{2,}\s*")
_RST_CODE = re.compile(r"\s*\.\. (?:code|code-block|sourcecode)::\s*(\w*)|(?!\s*\.\. ).*::\s*+$")


class BlockKind(Enum):
    """What a block is."""

    HEADING = auto()
    PROSE = auto()
    CODE = auto()


class Block(NamedTuple):
    """A heading, one line of prose or a whole code block."""

    kind: BlockKind
    text: str
    line: int
    language: str = ""
    level: int = 0  # of a heading


def markdown_blocks(text: str) -> Iterator[Block]:
    """The blocks of a Markdown page, without HTML comments."""
    closed, mark, rest = text.rpartition("-->")  # past the last one, each `<!--` would search to the end
    text = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), closed + mark) + rest
    for found in _PRE.finditer(text):
        yield Block(
            BlockKind.CODE,
            html.unescape(re.sub(r"</?code[^>]*>", "", found[1])),
            line_at(text, found.start(1)),
        )
    text = _PRE.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines = text.split("\n")
    level, found_in_page = 0, dict[str, Any]()
    tokens = _PARSER.parse(text, found_in_page)
    targets = {label: each["href"] for label, each in found_in_page.get("references", {}).items()}
    for token in tokens:
        first, last = token.map or (0, 0)
        if token.type == "fence" and not _DIRECTIVE.match(token.info):
            language = token.info.strip().lower().partition(" ")[0].strip("{}.=")
            yield Block(BlockKind.CODE, token.content, first + 2, language)
        elif token.type == "code_block":
            yield Block(BlockKind.CODE, token.content, first + 1)
        elif token.type == "inline" and level:
            yield Block(BlockKind.HEADING, _inlined(token.content, targets), first + 1, level=level)
        elif token.type in ("inline", "html_block", "fence"):
            yield from _loose_blocks(lines[first:last], first + 1, targets)
        level = int(token.tag[1:]) if token.type == "heading_open" else 0


def _inlined(line: str, targets: Mapping[str, str]) -> str:
    """`[text][label]` as `[text](target)`, the one form of link that readers of prose know."""

    def link(found: re.Match[str]) -> str:
        target = targets.get(normalizeReference(found[2] or found[1] or ""))
        return f"[{found[1]}]({target[:_LONGEST_TARGET]})" if target else found[0]

    return _REFERENCE.sub(link, line) if targets else line


def _loose_blocks(lines: list[str], first_line: int, targets: Mapping[str, str]) -> Iterator[Block]:
    """Prose lines. A fence right under an HTML tag is no fence to CommonMark, but its author meant one."""
    code: list[str] | None = None
    for number, line in enumerate([*lines, "```"], first_line):
        if not re.match(r"\s*```(?:\w*\s*$)", line):
            if code is None:
                pieces = _pieces(_inlined(line, targets))
                yield from (Block(BlockKind.PROSE, piece, number) for piece in pieces)
            else:
                code.append(line)
        elif code is None:
            code = []
        else:
            yield Block(BlockKind.CODE, "\n".join(code), number - len(code))
            code = None


def _pieces(line: str) -> list[str]:
    """A line without its embedded images, cut between words into as much as the readers of prose take."""
    return _PIECE.findall(_IMAGE.sub("", line)) or [line]


def rst_blocks(text: str) -> Iterator[Block]:
    """The blocks of a reStructuredText or plain-text page."""
    lines = [*text.split("\n"), ""]
    position, marks = 0, dict[str, int]()
    while position < len(lines) - 1:
        line = lines[position]
        position += 1
        if line.strip() and not _UNDERLINE.fullmatch(line):
            kind = BlockKind.HEADING if _UNDERLINE.fullmatch(lines[position]) else BlockKind.PROSE
            # A level is given by the order in which the marks under headings first appear.
            level = marks.setdefault(lines[position][0], len(marks) + 1) if kind is BlockKind.HEADING else 0
            yield from (
                Block(kind, piece, position, level=level) for piece in _pieces(line.replace("``", "`"))
            )
        if opener := _RST_CODE.match(line):
            end = position
            while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > _indent(line)):
                end += 1
            yield Block(BlockKind.CODE, "\n".join(lines[position:end]), position + 1, opener[1] or "")
            position = end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
