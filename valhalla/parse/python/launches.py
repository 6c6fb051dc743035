"""The programs that a file starts, where the command's first word is written out."""

import ast
import re

from valhalla.parse.python.constants import settled
from valhalla.parse.python.nodes import keywords_of, last_name, text_of
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.python import Launch

_THROUGH_SHELL = frozenset(
    {"os.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput"}
    | {"asyncio.create_subprocess_shell"}
)
_STARTERS = _THROUGH_SHELL | {
    *(f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen")),
    *("os.execvp", "os.execlp", "asyncio.create_subprocess_exec"),
}
_COMPUTED = "\0"  # stands for what is not written out
# Variables may be set first. A path is no name to look up, and a word with a computed part is no name.
_START = re.compile(r"\s*(?:\w+=\S*\s+)*(?:sudo\s+)?([A-Za-z][\w.+-]{0,40})(?:\s+([a-z]+)(?!\S)|\s|$)")
_MOST_STEPS = 50


def launches_of(walk: Walk) -> tuple[Launch, ...]:
    """Each call of `subprocess`, `os.system` and the like with a program that the PATH must have."""
    found = []
    for site in (
        site for site in walk.sites if site.callee in _STARTERS and walk.is_imported(site.call.func)
    ):
        node, context, callee = site.call, site.context, site.callee
        options = keywords_of(node)
        command = node.args[0] if node.args else options.get("args")
        if command and "executable" not in options and (start := _START.match(_text(command, walk))):
            is_shell = callee in _THROUGH_SHELL or getattr(options.get("shell"), "value", None) is True
            found.append(Launch(start[1], start[2] or "", node.lineno, context.scope.symbol, is_shell))
    return tuple(found)


def _text(node: ast.expr, walk: Walk) -> str:
    """How the command starts."""
    rest = ""
    for _ in range(_MOST_STEPS):
        match node := settled(node, walk):
            case ast.List(elts=[_, *_] as words) | ast.Tuple(elts=[_, *_] as words):
                return " ".join(text_of(settled(word, walk)) or _COMPUTED for word in words[:2]) + " "
            case ast.JoinedStr(values=[first, *others]):
                node, rest = first, _COMPUTED if others else rest
            case ast.FormattedValue(value=inner) | ast.Starred(value=inner):
                node = inner
            case ast.BinOp(left=left, op=ast.Add() | ast.Mod()):
                node, rest = left, _COMPUTED
            case ast.Call(func=ast.Attribute(value=text, attr="format" | "split" | "strip"), args=arguments):
                node = arguments[0] if last_name(text) == "shlex" and arguments else text
            case ast.Call(
                func=ast.Attribute(value=ast.Constant(" ") | ast.Name("shlex"), attr="join"), args=[parts]
            ):
                node = parts
            case ast.Name() if start := _first_value(node, walk):
                node, rest = start, _COMPUTED
            case _:
                return (text_of(node) or _COMPUTED) + rest
    return _COMPUTED


def _first_value(name: ast.Name, walk: Walk) -> ast.expr | None:
    """What a variable was last set to above this line; `+=` only adds to the end."""
    bindings = walk.variable(name).bindings
    if any(isinstance(binding.node, ast.arg) for binding in bindings):
        return None
    earlier = [b.value for b in bindings if b.value and (b.value.end_lineno or 0) < name.lineno]
    return earlier[-1] if earlier else None
