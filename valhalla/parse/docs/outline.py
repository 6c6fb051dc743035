"""The shape of a page of docs: its sections, its links, and the Python that it shows."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence

from valhalla.parse.bodies.bodies import flow_of
from valhalla.parse.docs.markup import Block, BlockKind
from valhalla.parse.docs.occasions import occasion_of
from valhalla.parse.python.imports import imports_of
from valhalla.parse.python.nodes import text_of
from valhalla.parse.python.routines import routines_of
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.manifests import Mention
from valhalla.records.facts.pages import PageOutline, Section, Snippet
from valhalla.records.facts.routines import Reference, Touch, unpacked

_LINK = re.compile(r"""(?:\]\(|\]: |href=["']|`[^`<]{0,200}<)([^\s"'()<>#?]{1,300})""")
_IMPORT = re.compile(
    r"(?m)^[ \t>]*(from +[A-Za-z_][\w.]* +import +(?:\w+(?:, *\w+)*|\*)"
    r"|import +[A-Za-z_][\w.]*(?=(?: as \w+)? *$))"
)
_DOCTEST = re.compile(r"(?m)^(?:>>>|\.\.\.) ?")
_OUTPUT = re.compile(r"(?m)^(?!>>>|\.\.\. ).*")
_REMOTE_CODE = re.compile(r"trust_remote_code\s*=\s*True")
_BLANK = re.compile(r"""(?i)\(\s*["'](?:<[^<>"']+>|/?(?:your[/_])?path[/_]to)""")
_GAP = re.compile(r"(?<=[(= ])<\w[\w /.-]{0,80}>(?=[,)\n]|$)")
_LONGEST_TITLE = 200


def outline_of(blocks: Sequence[Block]) -> PageOutline:
    """The outline of a page."""
    headings = (block for block in blocks if block.kind is BlockKind.HEADING)
    prose = (block for block in blocks if block.kind is not BlockKind.CODE)
    return PageOutline(
        tuple(
            Section(block.line, block.level, block.text[:_LONGEST_TITLE], occasion_of(block.text))
            for block in headings
        ),
        tuple(Mention(target, block.line) for block in prose for target in _LINK.findall(block.text)),
        tuple(map(_snippet, _examples(blocks))),
    )


def _examples(blocks: Sequence[Block]) -> list[list[Block]]:
    """A block of Python with no import of its own goes on from the one before it."""
    examples: list[list[Block]] = []
    for block in (block for block in blocks if block.kind is BlockKind.CODE):
        if _IMPORT.search(block.text):
            examples.append([block])
        elif examples and block.language.startswith("py"):
            examples[-1].append(block)
    return examples


def example_at(blocks: Sequence[Block], line: int) -> list[ast.stmt]:
    """The statements of the example that holds a line."""
    example = next((each for each in reversed(_examples(blocks)) if each[0].line <= line), [])
    return [statement for block in example for statement in _statements(block)]


def _walk(blocks: Sequence[Block]) -> Walk:
    return Walk(ast.Module([statement for block in blocks for statement in _statements(block)], []))


def _snippet(blocks: list[Block]) -> Snippet:
    walk = _walk(blocks)
    # With `<your image>` in it an example cannot run, but it still shows what is loaded.
    filled = [block._replace(text=_GAP.sub("None", block.text)) for block in blocks]
    whole = walk if filled == blocks else _walk(filled)
    references = (reference for routine in unpacked(routines_of(whole)) for reference in routine.references)
    imports = imports_of(walk)
    return Snippet(
        imports[0].line if imports else blocks[0].line,
        imports,
        tuple(sorted((*references, *_hub_entries(whole)), key=lambda reference: reference.line)),
        any(_REMOTE_CODE.search(block.text) for block in blocks),
        blocks[0].line + blocks[0].text.count("\n"),
        any(_BLANK.search(block.text) for block in blocks),
        flow_of(whole),
    )


def _hub_entries(walk: Walk) -> Iterator[Reference]:
    """`torch.hub.load(repo, "name")` calls that function of the repo's hubconf.py."""
    for call in (site.call for site in walk.sites if site.callee == "torch.hub.load"):
        given = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "model")]
        for name in filter(None, map(text_of, given)):
            yield Reference(f"hubconf.{name}", call.lineno, Touch.SPELLS)


def _statements(block: Block) -> Iterator[ast.stmt]:
    """Of a block with output or gaps in it, the imports can still be read."""
    code = textwrap.dedent(block.text)
    typed = _OUTPUT.sub("", code) if _DOCTEST.match(code) else ""  # a session, less what it printed
    if whole := _parsed(_DOCTEST.sub("", code), block.line) or _parsed(_DOCTEST.sub("", typed), block.line):
        yield from whole
        return
    for line, text in enumerate(block.text.split("\n"), block.line):
        yield from _parsed(found[1], line) if (found := _IMPORT.match(text)) else ()


def _parsed(code: str, line: int) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.increment_lineno(ast.parse(code), line - 1).body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return []
