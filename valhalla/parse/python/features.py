"""Language features that need a recent Python."""

import ast
import re
from collections.abc import Iterator

from valhalla.parse.python.fallbacks import Fallbacks
from valhalla.parse.python.nodes import FunctionNode, last_name
from valhalla.parse.python.walk import Context, Walk
from valhalla.records.facts.python import Guard
from valhalla.records.facts.usage import Construct, Feature

_GENERICS = frozenset({"list", "dict", "tuple", "set", "frozenset", "type"})
_TYPES = _GENERICS | {"int", "float", "str", "bool", "bytes"}
_SYNTAX: dict[type[ast.stmt | ast.expr], Construct] = {
    ast.NamedExpr: Construct.WALRUS,
    ast.Match: Construct.MATCH,
    ast.TryStar: Construct.EXCEPT_STAR,
}
# The parser may have been given these in an older form, so they are looked for in the text.
_TYPE_PARAMETERS = re.compile(r"\s*(?:async +)?(?:def|class) +\w+ *\[")
_TYPE_STATEMENT = re.compile(r"\s*type +\w+ *[=\[]")

_Found = tuple[Construct, int, Context]


def features_of(walk: Walk, source: str, fallbacks: Fallbacks) -> tuple[Feature, ...]:
    """Each use in source order. No guard helps with syntax, which fails as the file is compiled."""
    found = {Feature(c, line, context.scope.symbol, True) for c, line, context in _syntax(walk, source)}
    unevaluated = {
        line
        for node, context in walk.of(ast.AnnAssign)
        if isinstance(context.scope.node, FunctionNode)
        for line in range(node.lineno, (node.annotation.end_lineno or 0) + 1)
    }
    found |= {
        Feature(construct, line, context.scope.symbol, context.guard.runs_on_load)
        for construct, line, context in _evaluated(walk)
        if not (
            context.guard & (Guard.TYPE_CHECKING | Guard.DEMANDED)
            or line in unevaluated
            or fallbacks.cover(line)
        )
    }
    return tuple(sorted(found, key=lambda f: (f.line, f.construct, f.symbol, f.on_load)))


def _syntax(walk: Walk, source: str) -> Iterator[_Found]:
    for kind, construct in _SYNTAX.items():
        yield from ((construct, node.lineno, context) for node, context in walk.of(kind))
    for arguments, context in walk.of(ast.arguments):
        if arguments.posonlyargs:
            yield Construct.POSITIONAL_ONLY, arguments.posonlyargs[0].lineno, context
    lines = source.split("\n")
    kinds: list[tuple[re.Pattern[str], Construct, tuple[type[ast.stmt], ...]]] = [
        (_TYPE_PARAMETERS, Construct.TYPE_PARAMETERS, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)),
        (_TYPE_STATEMENT, Construct.TYPE_STATEMENT, (getattr(ast, "TypeAlias", ast.Assign),)),
    ]
    for pattern, construct, statements in kinds:
        for node, context in walk.of(*statements):
            if node.lineno <= len(lines) and pattern.match(lines[node.lineno - 1]):
                yield construct, node.lineno, context


def _evaluated(walk: Walk) -> Iterator[_Found]:
    for item, context in walk.of(ast.Subscript):
        if walk.is_builtin(item.value, _GENERICS) and _is_type(item.slice, walk):
            yield Construct.BUILTIN_GENERIC, item.lineno, context
    for pair, context in walk.of(ast.BinOp):
        if isinstance(pair.op, ast.BitOr) and any(
            _is_none(side) or _is_builtin_type(side, walk) for side in (pair.left, pair.right)
        ):
            yield Construct.UNION, pair.lineno, context
    for call, context in walk.calls_to("removeprefix", "removesuffix", "zip"):
        if isinstance(call.func, ast.Attribute) and call.func.attr != "zip":
            yield Construct.STRIP_AFFIX, call.lineno, context
        elif call.keywords and call.keywords[0].arg == "strict" and walk.is_builtin(call.func, {"zip"}):
            yield Construct.STRICT_ZIP, call.lineno, context


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_builtin_type(node: ast.expr, walk: Walk) -> bool:
    if isinstance(node, ast.Subscript):
        return walk.is_builtin(node.value, _GENERICS) and _is_type(node.slice, walk)
    return walk.is_builtin(node, _TYPES)


def _is_type(node: ast.expr, walk: Walk) -> bool:
    """Tells `list[int]` from an index into a variable that is called `list`."""
    while isinstance(node, ast.Subscript | ast.BinOp) or (isinstance(node, ast.Tuple) and node.elts):
        node = (
            node.value
            if isinstance(node, ast.Subscript)
            else node.left
            if isinstance(node, ast.BinOp)
            else node.elts[0]
        )
    name = last_name(node)
    return walk.is_builtin(node, _TYPES) or (name[:1].isupper() and not name.isupper())
