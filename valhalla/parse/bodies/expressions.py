"""Lowers expressions."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from valhalla.parse.python.nodes import children_of, text_of, within
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Expr

_MAX_TEXT = 300
_INERT = (str, flow.Const, flow.Literal)
_NOTHING = flow.Literal("None")
_NO_PARTS = flow.Opaque()


class Lowering:
    """Collects the steps of one body."""

    def __init__(self) -> None:
        self.steps: list[flow.Step] = []
        self.hidden: list[str] = []  # variables that the source does not have
        self.reads: list[ast.Name] = []
        self.calls: list[flow.Invoke] = []
        self.is_caught = False
        self._renamed: dict[str, str] = {}
        self._short_circuits = False

    def step(self, targets: Iterable[Expr], value: Expr, line: int, guards_to: int = 0) -> None:
        """Add a step, unless it can have no effect."""
        assigned = tuple(targets)
        if assigned or guards_to or not (isinstance(value, _INERT) or value == _NO_PARTS):
            self.steps.append(
                flow.Step(assigned, value, line, self.is_caught, self._short_circuits, guards_to)
            )
        self._short_circuits = False

    def assign(self, target: ast.expr, value: Expr, is_inline: bool = False) -> None:
        """Assign to a name, an attribute, an item, or a tuple. `is_inline`: in a lambda or comprehension."""
        if isinstance(target, ast.Name):
            renamed = self._renamed.get(target.id, target.id)
            is_alone = is_inline or renamed == target.id
            self.step((renamed,) if is_alone else (target.id, renamed), value, target.lineno)
        elif isinstance(target, ast.Tuple | ast.List):
            whole = self.held(value, target)
            for place, part in enumerate(target.elts):
                self.assign(part, flow.Item(whole, flow.Literal(str(place)), target.lineno), is_inline)
        elif isinstance(target, ast.Starred):
            self.assign(target.value, value, is_inline)
        else:
            self.step([self.lower(target)], value, target.lineno)

    def held(self, value: Expr, at: ast.expr) -> str:
        """A hidden variable with the value, so that several uses of it share one object."""
        name = f"@{at.lineno}:{at.col_offset}"
        self.hidden.append(name)
        self.step([name], value, at.lineno)
        return name

    @contextmanager
    def binding(self, is_inline: bool = False) -> Iterator[Callable[[ast.expr, Expr], None]]:
        """Variables of a loop or `with` get names of their own, since `k` and `f` are much reused."""
        outer = dict(self._renamed)

        def bind(target: ast.expr, value: Expr) -> None:
            names = [
                node.id
                for node in within([target])
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            ]
            self._renamed |= {name: f"{name}@{target.lineno}" for name in names}
            self.hidden += (self._renamed[name] for name in names)
            self.assign(target, value, is_inline)

        yield bind
        self._renamed = outer

    def lower(self, node: ast.AST) -> Expr:
        """The expression's flow."""
        if type(node) is ast.Name:  # the commonest by far
            self.reads.append(node)
            return self._renamed.get(node.id, node.id)
        lower = _LOWERINGS.get(type(node))
        return lower(self, node) if lower else self.opaque(children_of(node))

    def annotation(self, node: ast.expr) -> Expr:
        """With no lines but those of calls, so that types which are written alike are equal."""
        if type(node) is ast.Attribute:
            return flow.Attr(self.annotation(node.value), node.attr, 0)
        if type(node) is ast.Subscript:
            return flow.Item(self.annotation(node.value), self.annotation(node.slice), 0)
        if type(node) is ast.Tuple:
            return flow.Mix(tuple(map(self.annotation, node.elts)))
        if type(node) is ast.BinOp and type(node.op) is ast.BitOr:
            return flow.Mix(tuple(map(self.annotation, _operands(node))))
        return self.lower(node)

    def opaque(self, nodes: Iterable[ast.AST]) -> flow.Opaque:
        """A value that is not followed, keeping the reads and calls that make it."""
        parts: list[Expr] = []
        for node in nodes:
            part = self.lower(node) if isinstance(node, ast.expr) else _NOTHING
            parts += (
                part.parts if isinstance(part, flow.Opaque) else () if isinstance(part, _INERT) else (part,)
            )
        return flow.Opaque(tuple(parts))

    def _constant(self, node: ast.Constant) -> Expr:
        if node.value is None:
            return _NOTHING
        if (text := text_of(node)) is not None:
            return flow.Const(text[:_MAX_TEXT])
        is_huge = isinstance(node.value, int) and node.value.bit_length() > 128
        return flow.Literal("..." if is_huge else repr(node.value)[:40])

    def _attribute(self, node: ast.Attribute) -> Expr:
        return flow.Attr(self.lower(node.value), node.attr, node.end_lineno or node.lineno)

    def _subscript(self, node: ast.Subscript) -> Expr:
        return flow.Item(self.lower(node.value), self.lower(node.slice), node.slice.lineno)

    def _slice(self, node: ast.Slice) -> Expr:
        bounds = self.opaque(filter(None, (node.lower, node.upper, node.step)))
        self.step((), bounds, node.lineno)
        return flow.Literal(":")

    def _call(self, node: ast.Call) -> Expr:
        args: list[Expr] = []
        keywords: list[tuple[str, Expr]] = []
        for argument in node.args:
            if keywords or isinstance(argument, ast.Starred):
                keywords.append(("*", self.lower(argument)))
            else:
                args.append(self.lower(argument))
        for keyword in node.keywords:
            if keyword.arg == "args" and isinstance(keyword.value, ast.Tuple):  # of a thread or a process
                keywords.append(("args", flow.Row(tuple(map(self.lower, keyword.value.elts)))))
            else:
                keywords.append((keyword.arg or "**", self.lower(keyword.value)))
        self.calls.append(
            call := flow.Invoke(self.lower(node.func), tuple(args), tuple(keywords), node.lineno)
        )
        return call

    def _mix(self, nodes: Iterable[ast.expr]) -> Expr:
        return flow.Mix(tuple(map(self.lower, nodes)))

    def _either(self, node: ast.BoolOp | ast.IfExp) -> Expr:
        if isinstance(node, ast.IfExp):
            self.step((), self.lower(node.test), node.lineno)
        result = self._mix(node.values if isinstance(node, ast.BoolOp) else (node.body, node.orelse))
        self._short_circuits = True
        return result

    def _dict(self, node: ast.Dict) -> Expr:
        pairs = zip(node.keys, node.values, strict=True)
        entries = tuple((self.lower(k) if k else None, self.lower(v)) for k, v in pairs)
        return flow.Table(entries, node.lineno, tuple((key or node).lineno for key in node.keys))

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Expr:
        with self.binding(is_inline=True) as bind:
            for loop in node.generators:
                bind(loop.target, flow.Each(self.lower(loop.iter)))
                self.step((), self.opaque(loop.ifs), node.lineno)
            if isinstance(node, ast.DictComp):
                return flow.Table(((self.lower(node.key), self.lower(node.value)),), node.lineno)
            return self._mix([node.elt])

    def _compare(self, node: ast.Compare) -> Expr:
        if len(node.ops) == 1 and isinstance(node.ops[0], ast.In | ast.NotIn):
            return flow.Has(self.lower(node.comparators[0]), self.lower(node.left), node.lineno)
        return self.opaque([node.left, *node.comparators])

    def _binary(self, node: ast.BinOp) -> Expr:
        operands = _operands(node)
        if isinstance(node.op, ast.BitOr):  # a union of types, or of dicts
            return self._mix(operands)
        if not any(
            isinstance(part, ast.JoinedStr | ast.List) or text_of(part) is not None for part in operands
        ):
            is_sum = isinstance(node.op, ast.Add | ast.Div | ast.Mod)
            return flow.Opaque(tuple(map(self.lower, operands)), True) if is_sum else self.opaque(operands)
        if isinstance(node.op, ast.Mod):
            return self._pattern([ast.Tuple(operands)], "")
        if any(isinstance(part, ast.List) for part in operands):
            return self._mix(operands)
        return self._pattern(operands, "/" if isinstance(node.op, ast.Div) else "")

    def _pattern(self, pieces: list[ast.expr], separator: str) -> Expr:
        parts = [self.lower(piece) for piece in pieces]
        texts = [part.text if isinstance(part, flow.Const | flow.Pattern) else "*" for part in parts]
        computed = tuple(part for part in parts if not isinstance(part, flow.Const))
        return flow.Pattern(separator.join(texts)[-_MAX_TEXT:], computed)

    def _unary(self, node: ast.UnaryOp) -> Expr:
        if isinstance(node.op, ast.USub) and isinstance(operand := node.operand, ast.Constant):
            return flow.Literal(f"-{flow.constant(self._constant(operand))}")
        return self.opaque([node.operand])

    def _walrus(self, node: ast.NamedExpr) -> Expr:
        self.assign(node.target, self.lower(node.value))
        return node.target.id

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Expr:
        self.step([flow.RESULT], self.lower(node.value) if node.value else _NOTHING, node.lineno)
        return flow.Opaque()

    def _lambda(self, node: ast.Lambda) -> Expr:
        """A lambda stands for what it returns, as in `default_factory=lambda: Config()`."""
        with self.binding(is_inline=True) as bind:
            for argument in node.args.args:
                bind(ast.copy_location(ast.Name(argument.arg, ast.Store()), argument), flow.Opaque())
            return flow.Mix((self.lower(node.body), self.opaque(node.args.defaults)))


def _operands(node: ast.expr) -> list[ast.expr]:
    """In a loop, since chains of 500 terms occur."""
    found = []
    while isinstance(node, ast.BinOp):
        found.append(node.right)
        node = node.left
    return [node, *reversed(found)]


_LOWERINGS: dict[type, Callable[[Lowering, Any], Expr]] = {
    ast.Constant: Lowering._constant,
    ast.Attribute: Lowering._attribute,
    ast.Subscript: Lowering._subscript,
    ast.Slice: Lowering._slice,
    ast.Call: Lowering._call,
    ast.Dict: Lowering._dict,
    ast.Compare: Lowering._compare,
    ast.BinOp: Lowering._binary,
    ast.UnaryOp: Lowering._unary,
    ast.NamedExpr: Lowering._walrus,
    ast.Lambda: Lowering._lambda,
    ast.JoinedStr: lambda self, node: self._pattern(node.values, ""),
    ast.Starred: lambda self, node: flow.Each(self.lower(node.value)),
    **dict.fromkeys((ast.FormattedValue, ast.Await), lambda self, node: self.lower(node.value)),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), lambda self, node: self._mix(node.elts)),
    **dict.fromkeys((ast.BoolOp, ast.IfExp), Lowering._either),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Lowering._yield),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Lowering._comprehension),
}
