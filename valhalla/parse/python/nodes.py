"""Small questions about syntax nodes."""

import ast
from collections.abc import Iterable
from functools import cache
from operator import attrgetter
from typing import Any

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_LEAF_FIELDS = ("ctx", "op", "ops", "type_comment", "attr", "id")
_VALUE = attrgetter("value")


def text_of(node: ast.AST | None) -> str | None:
    """The value of a string literal."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        # An escape such as "\ud800" is valid Python, but cannot be stored as UTF-8.
        return node.value if node.value.isascii() else node.value.encode(errors="replace").decode()
    return None


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`; "" for what is no name."""
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""


def dotted_name(node: ast.AST) -> str:
    """`a.b.c` as written. It starts with "()" where the chain starts at another expression."""
    if type(node) is ast.Name:
        return node.id
    rest = ""
    while type(node) is ast.Attribute:
        rest = f".{node.attr}{rest}"
        node = node.value
    return node.id + rest if type(node) is ast.Name else f"(){rest}"


def root_name(node: ast.AST) -> str:
    """`a` for `a.b.c`; "" where the chain starts at no name."""
    while type(node) is ast.Attribute:
        node = node.value
    return node.id if type(node) is ast.Name else ""


def arguments_of(call: ast.Call) -> list[ast.expr]:
    """All that a call passes, by position and then by keyword."""
    return [*call.args, *map(_VALUE, call.keywords)]


def keywords_of(call: ast.Call) -> dict[str, ast.expr]:
    """What a call passes by name."""
    return {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}


def entries_of(table: ast.Dict) -> dict[str, ast.expr]:
    """The entries whose key is a string literal."""
    return {
        name: value for key, value in zip(table.keys, table.values, strict=True) if (name := text_of(key))
    }


def targets_of(node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> list[ast.expr]:
    """What an assignment of any kind sets."""
    return node.targets if isinstance(node, ast.Assign) else [node.target]


def decorator_names(node: ast.ClassDef | FunctionNode) -> list[str]:
    """The last name of each decorator, whether or not it is called."""
    return [last_name(getattr(each, "func", each)) for each in node.decorator_list]


def with_defaults(args: ast.arguments) -> list[tuple[ast.arg, ast.expr | None]]:
    """Each parameter but `*args` and `**kwargs`, with its default."""
    positional = [*args.posonlyargs, *args.args]
    defaults = [*[None] * (len(positional) - len(args.defaults)), *args.defaults, *args.kw_defaults]
    return list(zip((*positional, *args.kwonlyargs), defaults, strict=True))


@cache
def _child_fields(kind: Any) -> tuple[str, ...]:
    return tuple(name for name in kind._fields if name not in _LEAF_FIELDS)


def children_of(node: ast.AST) -> list[ast.AST]:
    """Like `ast.iter_child_nodes` at half its cost, without operators and load or store marks."""
    found: list[ast.AST] = []
    kind: Any = type(node)
    for name in _child_fields(kind):
        value = getattr(node, name, None)
        if type(value) is list:
            for item in value:
                if isinstance(item, ast.AST):
                    found.append(item)
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


def within(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    """The nodes and everything under them."""
    found = list(nodes)
    for node in found:
        if type(node) is ast.Attribute:
            found.append(node.value)
        elif type(node) is not ast.Name and type(node) is not ast.Constant:
            found += children_of(node)
    return found


def names_in(node: ast.AST) -> set[str]:
    """Every variable and attribute name under `node`."""
    return {node.id} if type(node) is ast.Name else set(map(last_name, within([node]))) - {""}
