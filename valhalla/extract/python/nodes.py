"""Small questions about syntax nodes."""

import ast
from collections.abc import Iterable, Iterator

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


def text_of(node: ast.AST | None) -> str | None:
    """The value of a string literal."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        # An escape such as "\ud800" is valid Python, but cannot be stored as UTF-8.
        return node.value if node.value.isascii() else node.value.encode(errors="replace").decode()
    return None


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`; "" for what is no name."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def dotted_name(node: ast.AST) -> str:
    """`a.b.c` as written. It starts with "()" where the chain starts at another expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    parts.append(node.id if isinstance(node, ast.Name) else "()")
    return ".".join(reversed(parts))


def within(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and everything under them."""
    for node in nodes:
        yield from ast.walk(node)


def names_in(node: ast.AST) -> set[str]:
    """Every variable and attribute name under `node`."""
    return {name for part in ast.walk(node) if (name := last_name(part))}
