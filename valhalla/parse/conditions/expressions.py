"""Turns expressions into terms. Whatever cannot depend on the environment turns opaque at once."""

import ast
import builtins
import math
import re
import sys
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from valhalla.parse.python.nodes import dotted_name, text_of
from valhalla.records.facts.conditions import (
    NONE,
    OPAQUE,
    TRUE,
    Op,
    Term,
    call,
    choice,
    item,
    make,
    negation,
    text,
)

Values = dict[str, Term]

# Any other module may be the repo's own, so any name in it may be a flag.
_LIBRARIES = sys.stdlib_module_names | {"torch", "numpy", "jax", "einops", "packaging", "distutils", "pytest"}
_ASKS = re.compile(
    r"__version__|^sys\.(?:version|hexversion)|python_version|find_spec$|find_loader$|metadata\.version$|"
    r"^torch\.(?:version\.|.*(?:available|_built|supported|\.version|device_(?:count|capab|prop|name)|_HOME|"
    r"IS_HIP|_six\.PY[23]$))|^(?:sys\.platform|os\.name|platform\.system)|^jax\.(?:\w*devices|default_backend)$"
)
_PURE = re.compile(
    r"(?:^|\.)(?:(?:Loose|Strict|Torch)?Version|version\.parse|parse_version)$|"
    r"^inspect\.(?:signature|getfullargspec)$|^re\.(?:match|search|findall|split|sub)$|^operator\."
)
_BUILT_INS = re.compile(r"int|float|str|bool|tuple|list|map|len|min|max|any|all|hasattr|getattr|dir")
_MEMBERS = re.compile(
    r"major|minor|micro|release|base_version|public|version|__version__|parameters|args|total_memory|name|"
    r"gcnArchName|platform|backend|arch|compute_capability|device_kind|r?split|partition|(?:start|end)swith|"
    r"replace|[lr]?strip|lower|upper|isdigit|join|keys|groups?"
)
_VERSION_METHOD = re.compile(r"(.+\.\w*(?:version\w*|cuda|hip|VERSION|platform))\.(?!version$)(\w+)")
_INSPECTORS = ("hasattr", "getattr", "dir", "inspect.signature", "inspect.getfullargspec")
_SIGNS: dict[type, str] = {
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
}  # fmt: skip
_DEEPEST = 24  # keeps the recursion within Python's limit, on top of the blocks around it
# Longer texts and lists are data: no version, package name or set of GPUs comes near these.
_LONGEST_TEXT = 80
_MOST_ITEMS = 24


@lru_cache(maxsize=4096)
def _may_ask(dotted: str) -> bool:
    if _PURE.search(dotted):
        return False
    return dotted.partition(".")[0] not in _LIBRARIES or bool(_ASKS.search(dotted))


def imported(dotted: str, line: int) -> Term:
    """What an import statement binds."""
    return Term(Op.IMPORTED, dotted, (), _may_ask(dotted), 1, line)


def _import_in(term: Term) -> Term | None:
    """The import behind a name, even where a failed import would have left something else."""
    if term.op is Op.IF:
        return _import_in(term.args[1]) or _import_in(term.args[2])
    return term if term.op is Op.IMPORTED else None


def _callee(term: Term, line: int) -> Term | None:
    """What is called, unless the call can tell nothing about the environment."""
    if term is OPAQUE:
        return None
    term = _import_in(term) or term
    if term.op not in (Op.NAME, Op.IMPORTED):
        return term if term.op in (Op.LOCAL, Op.ATTRIBUTE) else None
    if term.is_live and (method := _VERSION_METHOD.fullmatch(term.text)) and _MEMBERS.fullmatch(method[2]):
        return make(Op.ATTRIBUTE, method[2], Term(Op.NAME, method[1], (), True, 1, line))
    return term if _may_tell(term.text, term.is_live) else None


@lru_cache(maxsize=4096)
def _may_tell(callee: str, is_live: bool) -> bool:
    last = callee.rpartition(".")[2]
    if last[:1].isupper() and not re.search("Version|Requirement", last):
        return False
    return bool(is_live or _BUILT_INS.fullmatch(callee) or _PURE.search(callee))


class Translator:
    """Translates in one scope: `values` are its variables now, and `outer` those around it."""

    def __init__(self, values: Values, outer: tuple[Mapping[str, Term], ...]) -> None:
        self.values, self.outer = values, outer
        self._depth = 0

    def lookup(self, name: str) -> Term | None:
        """The nearest binding of a variable or of `self.attribute`."""
        if name in self.values:
            return self.values[name]
        for scope in self.outer:
            if name in scope:
                return scope[name]
        return None

    def condition(self, node: ast.expr) -> Term:
        """A test. One that cannot depend on the environment is an option of the run, even a constant."""
        term = self.term(node)
        return term if term.is_live or _is_parameter(term) else OPAQUE

    def term(self, node: ast.expr) -> Term:
        """Any expression."""
        method = _TRANSLATIONS.get(type(node))
        if method is None or self._depth > _DEEPEST:
            return OPAQUE
        self._depth += 1
        result: Term = method(self, node)
        self._depth -= 1
        return result

    def _constant(self, node: ast.Constant) -> Term:
        value = node.value
        if isinstance(value, str):
            return text(text_of(node) or "") if len(value) <= _LONGEST_TEXT else OPAQUE
        is_number = isinstance(value, int | float) and abs(value) < 2**63 and math.isfinite(value)
        return Term(Op.LITERAL, repr(value)) if is_number or value is None else OPAQUE

    def _name(self, node: ast.Name) -> Term:
        if found := self.lookup(node.id):
            return found
        if _BUILT_INS.fullmatch(node.id):
            return Term(Op.NAME, node.id)
        return Term(Op.LOCAL, node.id, (), True) if self.lookup("*") else OPAQUE

    def _attribute(self, node: ast.Attribute) -> Term:
        first, _, rest = dotted_name(node).partition(".")
        if first in ("self", "cls") and "." not in rest:
            return self.lookup(f"self.{rest}") or OPAQUE
        bound = self.lookup(first)
        if bound and bound is not OPAQUE and (source := bound if bound.op is Op.NAME else _import_in(bound)):
            dotted = f"{source.text}.{rest}"
            return Term(Op.NAME, dotted, (), _may_ask(dotted), 1, node.lineno)
        if not _MEMBERS.fullmatch(node.attr):
            return OPAQUE
        base = self.term(node.value)
        return OPAQUE if base.op is Op.OPAQUE else make(Op.ATTRIBUTE, node.attr, base, line=node.lineno)

    def _call(self, node: ast.Call) -> Term:
        callee = _callee(self.term(node.func), node.lineno)
        if callee is None or any(isinstance(arg, ast.Starred) for arg in node.args):
            return OPAQUE
        args = [self.term(arg) for arg in node.args]
        is_built_in = callee.op is Op.NAME and _BUILT_INS.fullmatch(callee.text)
        if is_built_in and (not args or args[0].op is Op.OPAQUE):
            return OPAQUE
        if callee.text in _INSPECTORS and args:
            owner = _import_in(args[0]) or args[0]
            if owner.op not in (Op.NAME, Op.IMPORTED):
                return OPAQUE
            args[0] = Term(Op.NAME, owner.text, (), True, 1, node.lineno)
        args += [make(Op.KEYWORD, k.arg or "**", self.term(k.value)) for k in node.keywords]
        return make(Op.CALL, "", callee, *args, line=node.lineno)

    def _subscript(self, node: ast.Subscript) -> Term:
        base = self.term(node.value)
        if base.op is Op.CALL and base.args[0].text.endswith("devices"):  # taken to be all alike
            return item(base, 0)
        if base.op is Op.OPAQUE or (index := self.term(node.slice)).op is Op.OPAQUE:
            return OPAQUE
        if index.op is Op.LITERAL and index.text.isdigit():
            return item(base, int(index.text))
        return make(Op.INDEX, "", base, index)

    def _slice(self, node: ast.Slice) -> Term:
        return make(Op.SLICE, "", *(self.term(p) if p else NONE for p in (node.lower, node.upper, node.step)))

    def _tuple(self, node: ast.Tuple | ast.List | ast.Set) -> Term:
        if not 0 < len(node.elts) <= _MOST_ITEMS or any(isinstance(e, ast.Starred) for e in node.elts):
            return OPAQUE
        return make(
            Op.SEQUENCE, "tuple" if isinstance(node, ast.Tuple) else "list", *map(self.term, node.elts)
        )

    _list = _set = _tuple

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> Term:
        loop, *more = node.generators
        if more or len(loop.ifs) > 1 or not isinstance(loop.target, ast.Name):
            return OPAQUE
        if (source := self.term(loop.iter)).op is Op.OPAQUE:
            return OPAQUE
        variable = f"each {loop.target.id}"  # cannot clash with a function's parameter
        inner = Translator({loop.target.id: Term(Op.PARAMETER, variable)}, (self.values, *self.outer))
        inner._depth = self._depth
        return make(
            Op.EACH, variable, inner.term(node.elt), source, inner.term(loop.ifs[0]) if loop.ifs else TRUE
        )

    _generatorexp = _listcomp

    def _joinedstr(self, node: ast.JoinedStr) -> Term:
        result = text("")
        for part in node.values:
            is_field = isinstance(part, ast.FormattedValue)
            if isinstance(part, ast.FormattedValue) and (part.format_spec or part.conversion != -1):
                return OPAQUE
            piece = self.term(getattr(part, "value", part) if is_field else part)
            if piece.op is Op.OPAQUE:
                return OPAQUE
            piece = call("str", piece) if is_field else piece
            result = piece if result == text("") else make(Op.ARITHMETIC, "+", result, piece)
        return result

    def _compare(self, node: ast.Compare) -> Term:
        sides = [self.term(side) for side in (node.left, *node.comparators)]
        if all(side.op in (Op.OPAQUE, Op.LITERAL, Op.TEXT) for side in sides):
            return OPAQUE
        links = [
            make(Op.COMPARE, _SIGNS[type(sign)], left, right, line=node.lineno)
            for sign, left, right in zip(node.ops, sides, sides[1:], strict=False)
        ]
        return links[0] if len(links) == 1 else make(Op.AND, "", *links)

    def _binop(self, node: ast.BinOp) -> Term:
        if type(node.op) not in _SIGNS or (left := self.term(node.left)).op is Op.OPAQUE:
            return OPAQUE
        right = self.term(node.right)
        return OPAQUE if right.op is Op.OPAQUE else make(Op.ARITHMETIC, _SIGNS[type(node.op)], left, right)

    def _unaryop(self, node: ast.UnaryOp) -> Term:
        operand = self.term(node.operand)
        if isinstance(node.op, ast.USub) and operand.op is Op.LITERAL and operand.text[0].isdigit():
            return Term(Op.LITERAL, f"-{operand.text}")
        return negation(operand) if isinstance(node.op, ast.Not) else OPAQUE

    def _boolop(self, node: ast.BoolOp) -> Term:
        terms = [self.term(value) for value in node.values]
        if not any(term.is_live for term in terms):
            return OPAQUE
        parts = [
            term if term.is_live or _is_parameter(term) or isinstance(value, ast.Constant) else _option(value)
            for term, value in zip(terms, node.values, strict=True)
        ]
        return make(Op.AND if isinstance(node.op, ast.And) else Op.OR, "", *parts)

    def _ifexp(self, node: ast.IfExp) -> Term:
        return choice(self.condition(node.test), self.term(node.body), self.term(node.orelse))

    def _namedexpr(self, node: ast.NamedExpr) -> Term:
        self.values[node.target.id] = value = self.term(node.value)
        return value


_TRANSLATIONS: dict[type, Callable[[Translator, Any], Term]] = {
    kind: method
    for kind in ast.expr.__subclasses__()
    if (method := getattr(Translator, f"_{kind.__name__.lower()}", None))
}


def _is_parameter(term: Term) -> bool:
    """A helper's switch, such as `return_version`, is known where the helper is called."""
    return term.op is Op.PARAMETER and not term.text.startswith("each ")


def _option(node: ast.expr) -> Term:
    """An opaque term, named after the first variable in it."""
    names = (dotted_name(part) for part in ast.walk(node) if isinstance(part, ast.Name | ast.Attribute))
    return Term(
        Op.OPAQUE, next((n for n in names if n[0] != "(" and not hasattr(builtins, n)), "")[:_LONGEST_TEXT]
    )
