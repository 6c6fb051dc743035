"""Shell text as simple commands, each word with its line.

tree-sitter-bash parses it. A README's block is often no valid shell (it has prompts, placeholders and
output), so what only a reader would forgive is first overwritten with harmless bytes of the same length.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from valhalla.records.facts.files import Command

_PROMPT = re.compile(
    rb"(?m)(?<!\\\n)^[ \t]*(?:(?:\([\w.-]+\) ?)?[$%] |> |- |run: |[!%@](?=\w))|\xc2\xa0|`#[^`\n]*`"
)
_PART_OF_WORD = re.compile(
    rb"""(?<![\w<])<(?!\d)[\w\x80-\xff][^<>\n"']{0,120}(?<!\s)(?<!\s2)>  # `<path to model>`
       | (?<=[\w\]*,])(?:[<>]=|<(?=\d)|(?<=[A-Za-z\]])>(?=\d))  # `torch>=2`, meant as a requirement
       | (?<=[= ])\{\w[\w ]{0,60}\w\}  # `{GPU ID}`
       | \$\{\{[^}\n]{0,200}\}\}  # a CI workflow's expression
       | (?<=[A-Za-z])'(?=[a-z][^'\n]*$)(?<!-\w')  # an apostrophe in prose""",
    re.VERBOSE | re.MULTILINE,
)
# Authors leave spaces after the backslash, and comments between the lines of one command.
_LOOSE_CONTINUATION = re.compile(rb"\\[ \t]*\n(?:[ \t]*#[^\n]*\n)*")
_LOGICAL_LINE = re.compile(rb"(?:\\\n|[^\n])+")
_QUOTED = re.compile(r""""((?:\\.|[^"\\])*)"|'([^']*)'|\\(\S)""", re.DOTALL)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_REDIRECTS = re.compile(r"[\w\],][<>]=?\d")
_SETTINGS = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"),
    *("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"),
)
_INSTALL = re.compile(r"\b(?:pip3?|conda) install ")
# These run the rest of the line as a command. The keywords are met where a block is parsed line by line.
_PREFIXES = frozenset({"sudo", "time", "exec", "env", "nohup", "RUN", "if", "then", "else", "elif", "do"})
_BRANCHES = frozenset({"if_statement", "case_statement", "function_definition"})
_LONGEST_VALUE = 2000  # stops assignments that double a value


def commands_in(text: str, first_line: int = 1) -> list[Command]:
    """Every command of `text`, with the variables that plain assignments set filled in."""
    return list(_Script(text, first_line).commands())


def commented_installs(text: str, line: int) -> list[Command]:
    """The install command in a comment or a line of prose, which is how guides offer an optional package."""
    found = _INSTALL.search(text)
    commands = _Script(text[found.start() :].partition(" #")[0], line).commands() if found else ()
    return [Command(command.words, command.lines, is_commented=True) for command in commands]


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _as_valid_shell(source: bytes) -> bytes:
    source = _PROMPT.sub(lambda found: b" " * len(found[0]), source)
    source = _PART_OF_WORD.sub(lambda found: b"_" * len(found[0]), source)
    return _LOOSE_CONTINUATION.sub(
        lambda found: b"".join(b"\\\n".rjust(len(line) + 1) for line in found[0].split(b"\n")[:-1]), source
    )


class _Script:
    def __init__(self, text: str, first_line: int) -> None:
        self._source, self._first_line = text.encode(errors="replace"), first_line
        self._breaks = [found.start() for found in re.finditer(rb"\n", self._source)]
        self._variables: dict[str, str] = {}
        self._offset = 0

    def commands(self) -> Iterator[Command]:
        """Where the whole is no valid shell, a fault must not swallow the lines after it."""
        valid = _as_valid_shell(self._source)
        root = _parser().parse(valid + b"\n").root_node
        if not root.has_error:
            yield from self._under(root)
            return
        for line in _LOGICAL_LINE.finditer(valid):
            self._offset = line.start()
            yield from self._under(_parser().parse(line[0] + b"\n").root_node)

    def _under(self, root: Node) -> Iterator[Command]:
        pending = [(root, False)]
        while pending:
            node, is_conditional = pending.pop()
            if node.type == "command":
                yield from self._command(node, is_conditional)
            elif node.type == "variable_assignment":
                self._assign(self._word(*node.byte_range))
            elif node.type == "comment":
                yield from commented_installs(self._text(*node.byte_range), self._line(node.start_byte))
            else:
                is_conditional |= node.type in _BRANCHES
                inner = []
                for child in node.children:
                    is_conditional |= child.type == "||"
                    inner.append((child, is_conditional))
                pending += reversed(inner)

    def _command(self, node: Node, is_conditional: bool) -> Iterator[Command]:
        spans: list[tuple[int, int]] = []
        for part in (part for part in node.children if not part.type.endswith(("redirect", "comment"))):
            # The grammar splits some words, such as `$a_$b`.
            start = spans.pop()[0] if spans and spans[-1][1] == part.start_byte else part.start_byte
            spans.append((start, part.end_byte))
        words = [self._word(*span) for span in spans]
        for first, word in enumerate(words):
            if word and not (self._assign(word) or word in _PREFIXES or word.startswith("--mount=")):
                lines = tuple(self._line(start) for start, _ in spans[first:])
                bare = (_QUOTED.sub("", self._text(*span)) for span in spans[first:])
                unquoted = tuple(i for i, text in enumerate(bare) if _REDIRECTS.search(text))
                settings = tuple((n, self._variables[n]) for n in _SETTINGS if n in self._variables)
                yield Command(tuple(words[first:]), lines, False, is_conditional, unquoted, settings)
                return

    def _assign(self, word: str) -> bool:
        if found := _ASSIGNMENT.fullmatch(word):
            self._variables[found[1]] = found[2][:_LONGEST_VALUE]
        return bool(found)

    def _text(self, start: int, end: int) -> str:
        return self._source[self._offset + start : self._offset + end].decode(errors="replace")

    def _word(self, start: int, end: int) -> str:
        word = _QUOTED.sub(lambda m: (m[1] or m[2] or m[3] or "").replace("\\\n", ""), self._text(start, end))
        if "$" not in word or len(word) > _LONGEST_VALUE:
            return word
        return _VARIABLE.sub(lambda m: self._variables.get(m[1] or m[3], m[2] or m[0]), word)

    def _line(self, start: int) -> int:
        return self._first_line + bisect_left(self._breaks, self._offset + start)
