"""Lowers a file's statements into one body for the module and for each class and function."""

import ast
from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from msgspec import msgpack

from valhalla.parse.bodies.expressions import Lowering
from valhalla.parse.python.nodes import FunctionNode, children_of, targets_of, with_defaults
from valhalla.parse.python.scopes import Scope
from valhalla.parse.python.walk import BROAD, Walk, caught_names
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Body, Head, Slot, packed

_Assignment = ast.Assign | ast.AnnAssign | ast.AugAssign
_CATCHES_LOOKUP = {"AttributeError", "KeyError", "LookupError", *BROAD}


def flow_of(walk: Walk) -> bytes:
    """The file's bodies, encoded so that only the files that are traced need decoding; empty if too deep."""
    bodies: list[Body | None] = []
    try:
        _Builder(walk.module, {scope.node: scope for scope in walk.scopes}, None, bodies).build()
    except RecursionError:
        return b""
    return msgpack.encode(bodies)


def _is_plain(test: ast.expr) -> bool:
    """Whether the test means the same once it is lowered, which drops `or`, `not` and comparisons."""
    parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
    return all(
        isinstance(part, ast.Name | ast.Attribute | ast.Subscript)
        or (isinstance(part, ast.Compare) and [*map(type, part.ops)] == [ast.In])
        for part in parts
    )


def _is_plain_assignment(node: ast.Assign) -> bool:
    return len(node.targets) == 1 and type(node.value) is not ast.Tuple


class _Builder(Lowering):
    def __init__(
        self, scope: Scope, scopes: dict[ast.AST, Scope], parent: int | None, bodies: list[Body | None]
    ) -> None:
        super().__init__()
        self._scope, self._scopes, self._node = scope, scopes, scope.node
        self._parent, self._bodies = parent, bodies
        self._index = len(bodies)
        self.head = Lowering()  # decorators, bases and defaults belong to the enclosing scope
        self._fields: list[Slot] = []
        bodies.append(None)

    def build(self) -> None:
        node = self._node
        self._block(node.body)
        head = self.head
        self._uses = Counter(map(attrgetter("id"), self.reads) if not self._scope.is_class else ())
        arguments = node.args if isinstance(node, FunctionNode) else None
        slots = [self._slot(*pair, head) for pair in with_defaults(arguments)] if arguments else self._fields
        star, double_star = (
            self._slot(argument, None, head) if argument else None
            for argument in ((arguments.vararg, arguments.kwarg) if arguments else (None, None))
        )
        names = [name for name, v in self._scope.variables.items() if v.bindings and not v.is_only_imported]
        names += [*self.hidden, *(option.arg for option in getattr(node, "keywords", ()) if option.arg)]
        decorators = tuple(map(head.lower, getattr(node, "decorator_list", ())))
        positional = len(arguments.posonlyargs) + len(arguments.args) if arguments else len(slots)
        self._bodies[self._index] = Body(
            symbol=self._scope.symbol,
            parent=self._parent,
            line=getattr(node, "lineno", 1),
            is_class=isinstance(node, ast.ClassDef),
            bases=tuple(map(head.lower, getattr(node, "bases", ()))),
            packed_names=packed([*dict.fromkeys(names)]),
            packed_callees=packed([*dict.fromkeys(flow.callees_in(self.calls))]),
            packed_head=packed(Head(decorators, tuple(slots), positional, star, double_star)),
            packed_steps=packed(self.steps),
            step_count=len(self.steps),
            reads=self._first_reads() if self._parent is None and "exec" in self._uses else None,
        )

    def _first_reads(self) -> dict[str, int]:
        first: dict[str, int] = {}
        for name in self.reads:
            first.setdefault(name.id, name.lineno)
        return first

    def _slot(self, argument: ast.arg, default: ast.expr | None, head: Lowering) -> Slot:
        annotation = head.annotation(argument.annotation) if argument.annotation else None
        uses = self._uses.get(argument.arg, 0) + 2 * self._uses.get("locals", 0)
        return Slot(argument.arg, argument.lineno, annotation, head.lower(default) if default else None, uses)

    def _block(self, statements: Iterable[ast.stmt], is_caught: bool = False) -> None:
        outer, self.is_caught = self.is_caught, self.is_caught or is_caught
        for statement in statements:
            if type(statement) is ast.Assign and _is_plain_assignment(statement):  # the commonest by far
                self.assign(statement.targets[0], self.lower(statement.value))
            elif isinstance(statement, _Assignment):
                self._assignment(statement)
            elif isinstance(statement, ast.ClassDef | FunctionNode):
                self._definition(statement)
            elif hasattr(statement, "body") or isinstance(statement, ast.Match):
                self._compound(statement)
            else:
                self._simple(statement)
        self.is_caught = outer

    def _definition(self, node: ast.ClassDef | FunctionNode) -> None:
        inner = _Builder(self._scopes[node], self._scopes, self._index, self._bodies)
        inner.build()
        self.reads += inner.reads + inner.head.reads  # a closure reads the enclosing function's parameters

    def _assignment(self, node: _Assignment) -> None:
        targets = targets_of(node)
        target = targets[0]
        if isinstance(node.value, ast.Tuple) and isinstance(target, ast.Tuple):
            for part, source in zip(target.elts, node.value.elts, strict=False):
                self.assign(part, self.lower(source))
            return
        value = self.lower(node.value) if node.value else None
        if isinstance(node, ast.AugAssign) and value is not None:
            before = self.lower(target)
            self.step((), before, node.lineno)
            value = flow.Mix((before, value)) if isinstance(before, str) else value
        if (
            isinstance(node, ast.AnnAssign)
            and isinstance(target, ast.Name)
            and isinstance(self._node, ast.ClassDef)
        ):
            self._fields.append(Slot(target.id, node.lineno, Lowering().annotation(node.annotation), value))
        if value is not None and len(targets) > 1:  # `a = b = make()` makes one object
            value = self.held(value, target)
        for each in targets:
            if value is not None:
                self.assign(each, value)

    def _simple(self, node: ast.stmt) -> None:
        match node:
            case ast.Return(value=ast.Tuple(elts=parts)):
                self.step([flow.RESULT], flow.Row(tuple(map(self.lower, parts))), node.lineno)
            case ast.Return(value=ast.expr() as value):
                self.step([flow.RESULT], self.lower(value), node.lineno)
            case _:
                self.step((), self.opaque(children_of(node)), node.lineno)

    def _compound(self, node: ast.stmt) -> None:
        match node:
            case ast.If() | ast.While():
                self._branches(node)
            case ast.For() | ast.AsyncFor():
                with self.binding() as bind:
                    bind(node.target, flow.Each(self.lower(node.iter)))
                    self._block([*node.body, *node.orelse])
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.Try() | ast.TryStar():
                is_caught = any(
                    not h.type or _CATCHES_LOOKUP.intersection(caught_names(h)) for h in node.handlers
                )
                self._block(node.body, is_caught)
                self._block([*(s for h in node.handlers for s in h.body), *node.orelse, *node.finalbody])
            case ast.Match():
                self.step(
                    (), self.opaque([node.subject, *filter(None, (c.guard for c in node.cases))]), node.lineno
                )
                self._block([s for case in node.cases for s in case.body])

    def _branches(self, node: ast.If | ast.While) -> None:
        while True:  # a loop, since `elif` chains nest deeply
            last = node.body[-1].end_lineno or 0
            self.step((), self.lower(node.test), node.lineno, last if _is_plain(node.test) else 0)
            self._block(node.body)
            if len(node.orelse) != 1 or not isinstance(node.orelse[0], ast.If):
                break
            node = node.orelse[0]
        self._block(node.orelse)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        with self.binding() as bind:
            for item in node.items:
                value = self.lower(item.context_expr)
                if item.optional_vars:
                    bind(item.optional_vars, value)
                else:
                    self.step((), value, node.lineno)
            self._block(node.body)
