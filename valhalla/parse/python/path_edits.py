"""Works out which folder a `sys.path` edit adds."""

import ast
import posixpath
from collections.abc import Callable

from valhalla.parse.python.nodes import last_name, targets_of, text_of
from valhalla.parse.python.scopes import Scope
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.python import PathEdit

# Facts may not depend on the file's path, so paths are computed under two stand-in folders.
_FILE_FOLDER = "/file" + "/_" * 12
_WORKING_FOLDER = "/cwd" + "/_" * 12
_UNCHANGED = frozenset({"str", "fspath", "as_posix", "normpath", "expanduser"})
_ABSOLUTE = frozenset({"abspath", "realpath", "resolve", "absolute"})
_JOINED = frozenset({"join", "joinpath", "Path", "PurePath"})
_EDITS = frozenset({"sys.path.append", "sys.path.insert", "sys.path.extend", "site.addsitedir"})
_MAX_STEPS = 200


def path_edits_of(walk: Walk) -> tuple[PathEdit, ...]:
    """Every append to, insertion into or assignment of `sys.path`."""
    edits = [
        (site.call.args[-1], site.call.lineno, site.context.scope)
        for site in walk.sites
        if site.callee in _EDITS and site.call.args
    ]
    for node, context in walk.of(ast.Assign, ast.AugAssign):
        assert isinstance(node, ast.Assign | ast.AugAssign)
        target = targets_of(node)[0]
        if walk.resolve(target.value if isinstance(target, ast.Subscript) else target) == "sys.path":
            edits.append((node.value, node.lineno, context.scope))
    return tuple(
        _edit(_Evaluator(scope).path(entry), line, scope)
        for value, line, scope in sorted(edits, key=lambda edit: edit[1])
        for entry in _entries(value)
    )


def _entries(value: ast.expr) -> list[ast.expr]:
    sides = [value.left, value.right] if isinstance(value, ast.BinOp) else [value]
    return [item for side in sides if isinstance(side, ast.List) for item in side.elts] or [value]


def _edit(path: str | None, line: int, scope: Scope) -> PathEdit:
    if path is not None:
        path = posixpath.normpath(posixpath.join(_WORKING_FOLDER, path))
        for anchor in (_FILE_FOLDER, _WORKING_FOLDER):
            if path.split("/")[1] == anchor.split("/")[1]:
                return PathEdit(line, scope.symbol, posixpath.relpath(path, anchor), anchor == _FILE_FOLDER)
    return PathEdit(line, scope.symbol, None, False)


class _Evaluator:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.steps = 0

    def path(self, node: ast.expr) -> str | None:
        self.steps += 1
        if self.steps > _MAX_STEPS:
            return None
        match node:
            case ast.Name(id="__file__"):
                return f"{_FILE_FOLDER}/file.py"
            case ast.Name(id=name):
                return next(map(self.path, self.scope.values_of(name)), None)
            case ast.Attribute(attr="parent"):
                return self._apply(posixpath.dirname, [node.value])
            case ast.Attribute(attr="pardir" | "curdir" | "sep" as name):
                return str(getattr(posixpath, name))
            case ast.Subscript(value=ast.Attribute(attr="parents") as base, slice=ast.Constant(int(up))):
                return self._apply(lambda path: path + "/.." * min(up + 1, 12), [base.value])
            case ast.BinOp(op=ast.Div()):
                return self._apply(posixpath.join, [node.left, node.right])
            case ast.BinOp(op=ast.Add()):
                return self._apply(lambda *parts: "".join(parts), [node.left, node.right])
            case ast.JoinedStr():
                parts = [v.value if isinstance(v, ast.FormattedValue) else v for v in node.values]
                return self._apply(lambda *parts: "".join(parts), parts)
            case ast.Call():
                return self._call(node)
        return text_of(node)

    def _call(self, call: ast.Call) -> str | None:
        name = last_name(call.func)
        is_method = isinstance(call.func, ast.Attribute) and (name == "joinpath" or not call.args)
        arguments = [call.func.value, *call.args] if is_method else call.args  # type: ignore[attr-defined]
        if name == "format" and isinstance(call.func, ast.Attribute):
            return self._apply(
                lambda text, *parts: text.replace("{}", "".join(parts)), [call.func.value, *call.args]
            )
        if name in ("getcwd", "cwd"):
            return _WORKING_FOLDER
        if name in _UNCHANGED or name in _JOINED:
            return self._apply(posixpath.join, arguments)
        if name in _ABSOLUTE:
            return self._apply(lambda *p: posixpath.normpath(posixpath.join(_WORKING_FOLDER, *p)), arguments)
        return self._apply(posixpath.dirname, arguments[:1]) if name == "dirname" else None

    def _apply(self, operation: Callable[..., str], nodes: list[ast.expr]) -> str | None:
        parts = [self.path(node) for node in nodes]
        return None if not parts or None in parts else operation(*parts)
