"""Splits shell text into simple commands, keeping each word's line.

The input is often not valid shell (prompts, output and prose in a README's code block), so a
stray quote ends with its line and nothing is an error.
"""

import re
from collections.abc import Iterator

from valhalla.model.facts.files import Command

_TOKEN = re.compile(
    r"""(?P<space>[ \t\f\xa0]+|\\[ \t]*\n(?:[ \t]*\#[^\n]*\n)*)
      | (?P<comment>\#[^\n]*)
      | (?P<end>[\n;|&()`])
      | (?P<word>(?:"(?:\\.|[^"\\\n])*+" | '[^'\n]*' | \$\([^()\n]*\) | \$\{\{[^}\n]*\}\}
                  | [<>]& | \\[^\n \t] | \\(?![ \t]*\n) | [^ \t\f\xa0\n;|&()`\\])++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r""""((?:\\.|[^"\\])*)"|'([^']*)'|\\(\S)""", re.DOTALL)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_REDIRECTION = re.compile(r"\d?>>?(?!=)|<(?!=)")
_PREFIXES = frozenset(
    {"$", ">", "%", "!", "-", "{", "if", "then", "else", "elif", "do", "sudo", "time", "exec", "env", "nohup"}
    | {"export", "RUN", "run:"}
)


def commands_in(text: str, first_line: int = 1, variables: dict[str, str] | None = None) -> list[Command]:
    """Every command of `text`. Variables set by plain assignments are filled in."""
    known = {} if variables is None else variables
    commands = []
    for words, lines, is_commented in _split(text, first_line):
        words = [expand(word, known) for word in words]
        start = _skip_prefixes(words, {} if is_commented else known)
        end = next((i for i in range(start, len(words)) if _REDIRECTION.match(words[i])), len(words))
        if start < end:
            program = words[start].lstrip("!%@") or words[start]
            commands.append(
                Command((program, *words[start + 1 : end]), tuple(lines[start:end]), is_commented)
            )
    return commands


def expand(word: str, variables: dict[str, str]) -> str:
    """Fill in the variables that are known and leave the others as written."""
    if "$" not in word or len(word) > 2000:  # the cap stops assignments that double a value
        return word
    return _VARIABLE.sub(lambda found: variables.get(found[1] or found[3], found[2] or found[0]), word)


def _skip_prefixes(words: list[str], variables: dict[str, str]) -> int:
    for position, word in enumerate(words):
        if assignment := _ASSIGNMENT.fullmatch(word):
            variables[assignment[1]] = assignment[2][:2000]
        elif word not in _PREFIXES and not word.startswith("--mount="):
            return position
    return len(words)


def _split(text: str, line: int, is_commented: bool = False) -> Iterator[tuple[list[str], list[int], bool]]:
    words: list[str] = []
    lines: list[int] = []
    for token in _TOKEN.finditer(text + "\n"):
        if token.lastgroup == "word":
            words.append(_QUOTED.sub(_unquoted, token[0]))
            lines.append(line)
        elif token.lastgroup == "end" and words:
            yield words, lines, is_commented
            words, lines = [], []
        elif token.lastgroup == "comment" and not is_commented:
            yield from _commented_installs(token[0], line)
        line += token[0].count("\n")


def _commented_installs(comment: str, line: int) -> Iterator[tuple[list[str], list[int], bool]]:
    """An install command in a comment, which is how guides offer an optional package."""
    if found := re.search(r"\b(?:pip3?|conda) install ", comment):
        yield from _split(comment[found.start() :], line, is_commented=True)


def _unquoted(found: re.Match[str]) -> str:
    return (found[1] or found[2] or found[3] or "").replace("\\\n", "")
