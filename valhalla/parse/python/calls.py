"""Calls with their literal options, and the short strings that may name a package or model."""

import ast
import re
from operator import attrgetter

from msgspec.structs import replace

from valhalla.parse.python.nodes import dotted_name, entries_of, keywords_of, last_name, root_name, text_of
from valhalla.parse.python.scopes import Scope
from valhalla.parse.python.signatures import SoleNames
from valhalla.parse.python.walk import Context, Walk
from valhalla.records.facts.python import Call

_NAME_LIKE = re.compile(r"[A-Za-z][\w.\-/:]{1,95}")
_LAUNCH = re.compile(r"(?:\S*python\S* -m )?([A-Za-z][\w.\-]+) +(?:-|run\b|launch\b|serve\b)")
_MAX_TEXT = 120
_OFTEN_BY_STAR = ("pickle", "torch", "joblib")

_Options = dict[str, ast.expr]


def calls_of(walk: Walk, sole: SoleNames) -> tuple[Call, ...]:
    """Calls of imported and `sole` names, calls with keywords, and dicts that switch an option on."""
    added = _added_by_methods(walk)
    imported = {*walk.aliases, *(_OFTEN_BY_STAR if "*" in walk.aliases else ())}
    found = []
    for site in walk.sites:
        node, context, callee = site.call, site.context, site.call.func
        receiver = sole.maker_of(callee.value) if type(callee) is ast.Attribute else ""
        root = root_name(callee)
        is_own = (root == "self" or type(callee) is ast.Name) and root not in imported and sole.covers(callee)
        if node.keywords or root in imported or is_own or receiver:
            options, is_open = _options(node, context, added)
            first = text_of(node.args[0]) if node.args else None
            call = _call(site.callee, node.lineno, first, options, is_open, context)
            is_exact = (is_own or receiver or sole.covers(callee)) and not _is_spread(node)
            found.append(replace(call, positional=len(node.args), receiver=receiver) if is_exact else call)
    for table, context in walk.of(ast.Dict):
        found += _switches(_entries(table), table, context)
    for statement, context in walk.of(ast.Assign):
        if isinstance(target := statement.targets[0], ast.Subscript) and (key := text_of(target.slice)):
            beside = [
                v for v in context.names.values_of(dotted_name(target.value)) if isinstance(v, ast.Dict)
            ]
            keys = {name: target for table in beside for name in _entries(table)}
            found += _switches({**keys, key: statement.value}, statement, context)
    return tuple(sorted(found, key=lambda call: call.line))


def _is_spread(call: ast.Call) -> bool:
    return ast.Starred in map(type, call.args) or None in map(attrgetter("arg"), call.keywords)


def _switches(options: _Options, node: ast.expr | ast.stmt, context: Context) -> list[Call]:
    is_on = any(_literal(value) is True for value in options.values())
    return [_call("dict", node.lineno, None, options, False, context)] if is_on else []


def _call(
    callee: str, line: int, first: str | None, options: _Options, is_open: bool, context: Context
) -> Call:
    values, lines = {}, {}
    for name, node in options.items():
        values[name] = _literal(node)
        if values[name] is True:
            lines[name] = node.lineno
    first = first and first[:_MAX_TEXT]
    return Call(callee, line, context.scope.symbol, first, values, lines, is_open, context.guard)


def _literal(node: ast.expr) -> bool | str | None:
    if type(node) is not ast.Constant:
        return None
    if isinstance(node.value, bool):
        return node.value
    if node.value is None:
        return ""
    text = text_of(node)
    return text and text[:_MAX_TEXT]


def _entries(node: ast.AST) -> _Options:
    if isinstance(node, ast.Dict):
        return entries_of(node)
    if isinstance(node, ast.Call) and last_name(node.func) in ("dict", "update"):
        return keywords_of(node)
    return {}


def _added_by_methods(walk: Walk) -> dict[tuple[Scope, str], _Options]:
    """Keys that `update` and `setdefault` put into each variable."""
    added: dict[tuple[Scope, str], _Options] = {}
    for node, context in walk.calls_to("update", "setdefault"):
        if isinstance(node.func, ast.Attribute):
            options = added.setdefault((context.scope, dotted_name(node.func.value)), {})
            options.update(_entries(node) | _entries(node.args[0]) if node.args else _entries(node))
            if len(node.args) == 2 and (key := text_of(node.args[0])):
                options[key] = node.args[1]
    return added


def _options(
    call: ast.Call, context: Context, added: dict[tuple[Scope, str], _Options]
) -> tuple[_Options, bool]:
    options: _Options = {}
    is_open = False
    for keyword in call.keywords:
        if keyword.arg:
            options[keyword.arg] = keyword.value
            continue
        name = dotted_name(keyword.value)
        variable = context.names.find(name)
        sources = [keyword.value] if name == "()" else variable.values
        branches = [b for s in sources for b in ([s.orelse, s.body] if isinstance(s, ast.IfExp) else [s])]
        is_open |= not branches or not all(map(_is_closed, branches))
        is_open |= any(isinstance(binding.node, ast.arg) for binding in variable.bindings)
        for branch in branches:
            options.update(_entries(branch))
        options.update(added.get((context.scope, name), {}))
    return options, is_open


def _is_closed(node: ast.expr) -> bool:
    """Whether every key of the dict is written out."""
    if isinstance(node, ast.Dict):
        return all(map(text_of, node.keys))
    return (
        isinstance(node, ast.Call)
        and not node.args
        and len(_entries(node)) == len(node.keywords)
        and (last_name(node.func) == "dict")
    )


def methods_called(walk: Walk) -> dict[str, int]:
    """The name of each method that is called, with its first line."""
    return {s.name: s.call.lineno for s in reversed(walk.sites) if type(s.call.func) is ast.Attribute}


def strings_of(walk: Walk) -> dict[str, int]:
    """Literals that could name a module, program or model, with their first line."""
    found: dict[str, int] = {}
    for text, node, _ in walk.texts:
        if _NAME_LIKE.fullmatch(text):
            found.setdefault(text, node.lineno)
        elif launch := _LAUNCH.match(text):
            found.setdefault(launch[1], node.lineno)
    return found
