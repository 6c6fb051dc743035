"""Functions that run `nvcc` or `nvidia-smi` and return a version out of what it prints."""

import ast
import re

from valhalla.parse.python.nodes import FunctionNode, last_name, text_of
from valhalla.parse.python.scopes import Scope
from valhalla.records.facts.conditions import OPAQUE, Fact, Kind, Op, Term, call, item, make

_PARSERS = ("parse", "Version", "parse_version", "LooseVersion")


def tool_result(node: FunctionNode, scope: Scope) -> Term | None:
    """What such a function returns, told by how each result is cut out or parsed."""
    strings = " ".join(filter(None, map(text_of, ast.walk(node))))
    if "nvcc" in strings and re.search(r"(?<!\S)(?:-V|--version)\b", strings):
        tool = "nvcc"
    elif "nvidia-smi" in strings and re.search(r"=driver_version(?!,)", strings):
        tool = "driver"
    else:
        return None
    returns = [part for part in ast.walk(node) if isinstance(part, ast.Return)]
    values = [r.value for r in returns if r.value and not isinstance(r.value, ast.Constant)]
    if len(values) != 1:
        return None
    if isinstance(values[0], ast.Tuple):
        return make(Op.SEQUENCE, "tuple", *(_part(part, tool, scope) for part in values[0].elts))
    result = _part(values[0], tool, scope)
    return result if result.is_live else Fact(Kind.VERSION, tool, "unread").term(values[0].lineno)


def _part(node: ast.expr, tool: str, scope: Scope) -> Term:
    node = _origin(node, scope)
    maker = last_name(node.func) if isinstance(node, ast.Call) else ""
    if maker in _PARSERS:
        return call("packaging.version.Version", Fact(Kind.VERSION, tool).term(node.lineno))
    piece = (
        _origin(node.args[0], scope) if maker == "int" and isinstance(node, ast.Call) and node.args else node
    )
    if (position := _position(piece, scope)) is not None:
        part = item(Fact(Kind.VERSION, tool, "tuple").term(node.lineno), position)
        return part if maker == "int" else call("str", part)
    is_cut = isinstance(piece, ast.Subscript) or maker in ("group", "strip")
    return Fact(Kind.VERSION, tool, "unread").term(node.lineno) if is_cut else OPAQUE


def _position(node: ast.expr, scope: Scope) -> int | None:
    """Which part of a text split at its dots this is. `parts[1][0]` only drops a trailing comma."""
    while isinstance(node, ast.Subscript):
        match _origin(node.value, scope), node.slice:
            case ast.Call(func=ast.Attribute(attr="split"), args=[ast.Constant(value=".")]), ast.Constant(
                value=int(position)
            ):
                return position
        node = node.value
    return None


def _origin(node: ast.expr, scope: Scope) -> ast.expr:
    """What a variable was last assigned."""
    return (scope.values.get(node.id) or [node])[-1] if isinstance(node, ast.Name) else node
