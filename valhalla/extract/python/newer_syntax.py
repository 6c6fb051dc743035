"""Rewrites Python 3.12 to 3.14 syntax as 3.11 syntax with the same names on the same lines."""

import re
from collections.abc import Iterator
from itertools import accumulate

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

_STRINGS = (cst.FormattedString, cst.TemplatedString, cst.ConcatenatedString)
_FIELDS = (cst.FormattedStringExpression, cst.TemplatedStringExpression)


def lowered(source: str) -> str:
    """`source` for an older parser. Raises SyntaxError where libcst cannot read it either."""
    try:
        module = cst.parse_module(source)
        spans = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError) as error:
        raise SyntaxError from error
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]

    def offsets(node: cst.CSTNode) -> tuple[int, int]:
        start, end = spans[node].start, spans[node].end
        return line_starts[start.line - 1] + start.column, line_starts[end.line - 1] + end.column

    edits = [(*offsets(node), node) for node in _newer_nodes(module)]
    for start, end, node in sorted(edits, key=lambda edit: -edit[0]):
        source = source[:start] + _replacement(module, node, source[start:end]) + source[end:]
    return source


def _newer_nodes(module: cst.Module) -> Iterator[cst.CSTNode]:
    pending: list[cst.CSTNode] = [module]
    while pending:
        parent = pending.pop()
        for node in parent.children:
            is_handler_tuple = isinstance(parent, cst.ExceptHandler | cst.ExceptStarHandler) and (
                isinstance(node, cst.Tuple) and not node.lpar
            )
            if is_handler_tuple or isinstance(node, (*_STRINGS, cst.TypeParameters, cst.TypeAlias)):
                yield node
            else:
                pending.append(node)


def _replacement(module: cst.Module, node: cst.CSTNode, written: str) -> str:
    breaks = "\n" * written.count("\n")
    if isinstance(node, cst.TypeParameters):
        return breaks.replace("\n", "\\\n")
    if isinstance(node, cst.TypeAlias):
        return f"{node.name.value} = ({breaks}...)"
    if isinstance(node, cst.Tuple):
        return f"({written})"
    fields = list(_fields(node))
    if not fields and not re.match(r"(?i)r?[ft]", written):
        return written
    values = [module.code_for_node(field) for field in fields]
    return f'"".format({", ".join(value for value in values if _is_plain(value))}{breaks})'


def _fields(string: cst.CSTNode) -> Iterator[cst.CSTNode]:
    pending = [string]
    while pending:
        node = pending.pop()
        if isinstance(node, _FIELDS):
            yield node.expression
        pending.extend(node.children)


def _is_plain(code: str) -> bool:
    """Whether the code can stand as an argument. A nested f-string's own fields are found apart."""
    return "\n" not in code and not re.search(r"""(?i)\b(?:r?[ft]|[ft]r)["']|\byield\b""", code)
