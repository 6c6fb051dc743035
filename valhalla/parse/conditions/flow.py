"""Follows one scope's statements in order, with what each variable holds and what holds on the path.

It recurses by block, which Python keeps shallow; chains of `elif` are cut off.
"""

import ast
from collections.abc import Sequence

from valhalla.parse.conditions.attempts import caught_by, is_worth_telling, probe_in, success_of
from valhalla.parse.conditions.effects import Attempts, effect_of_block, effect_within, stops
from valhalla.parse.conditions.expressions import Translator, imported
from valhalla.parse.conditions.found import Found, Path, Recorder, on_both_sides
from valhalla.parse.conditions.results import NEVER, PENDING, either, filled
from valhalla.parse.conditions.variables import bind, blocks_of, forget, joined
from valhalla.parse.python.nodes import FunctionNode, last_name
from valhalla.parse.python.walk import is_main_guard
from valhalla.records.facts.conditions import NONE, OPAQUE, TRUE, Op, Term, conjunction, make, negation
from valhalla.records.facts.gates import Effect, Form

_DEEPEST = 60  # each block takes up to five of Python's thousand frames
# Every later gate carries the early exits before it, so their number must not grow with the block.
_MOST_EXITS = 8


class Flow:
    """One pass over one scope."""

    def __init__(self, found: Found, symbol: str, names: Translator) -> None:
        self._found, self._symbol, self.names = found, symbol, names
        self._note = Recorder(found, symbol, names)
        self._result = PENDING
        self._depth = 0
        self._attempts: Attempts = ()

    def run(self, body: Sequence[ast.stmt], path: Path) -> Term:
        """Follow the body, and return what it returns."""
        self._block(body, path)
        result = filled(self._result, NONE)
        return OPAQUE if result is NEVER else result

    def _apart(self, block: Sequence[ast.stmt], path: Path) -> tuple[Path | None, Term]:
        """Follow one side of a branch: what holds after it, and what it returns."""
        outer, self._result = self._result, PENDING
        after = self._block(block, path)
        inner, self._result = self._result, outer
        return after, inner

    def _block(self, block: Sequence[ast.stmt], path: Path) -> Path | None:
        """What holds after the block; None if its end is never reached."""
        self._depth += 1
        after: Path | None = path
        for position, statement in enumerate(block):
            if after is None:
                break
            if self._depth > _DEEPEST:
                forget(self.names, [statement])
                self._result = filled(self._result, OPAQUE)
            else:
                before = after
                if type(statement) is ast.Assign and type(statement.targets[0]) is not ast.Tuple:
                    self._assign(statement, before)  # the commonest by far, and it always goes on
                    continue
                after = self._statement(statement, before, block[position + 1 : position + 2])
                if after is not None and after is not before:
                    after = (*path, *_shortened(after[len(path) :]))
                    for term in after[len(before) :] if statement is not block[-1] else ():
                        self._note.span([block[position + 1], block[-1]], term)
        self._depth -= 1
        return after

    def _statement(self, node: ast.stmt, path: Path, following: Sequence[ast.stmt]) -> Path | None:
        match node:
            case ast.Return() | ast.Expr():
                return self._simple(node, path)
            case ast.If():
                return self._if(node, path, following)
            case ast.Try() | ast.TryStar():
                return self._try(node, path)
            case ast.With() | ast.AsyncWith():
                return self._with(node, path)
            case ast.For() | ast.AsyncFor() | ast.While() | ast.Match():
                self._unordered(node, path)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._definition(node, path)
            case _:
                return self._simple(node, path)
        return path

    def _assign(self, node: ast.Assign, path: Path) -> None:
        self._note.points(node, path)
        term = self._value(node.value)
        for target in node.targets:
            bind(self.names, target, term)

    def _simple(self, node: ast.stmt, path: Path) -> Path | None:
        if isinstance(node, ast.Assign):
            self._assign(node, path)
        else:
            self._note.points(node, path)
        match node:
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                bind(self.names, target, self._value(value))
            case ast.AugAssign(target=target):
                bind(self.names, target, OPAQUE)
            case ast.Import() | ast.ImportFrom():
                for name in _bound_by_import(node):
                    self.names.values[name] = imported(self._found.walk.aliases[name], node.lineno)
            case ast.Assert(test=test):
                sides = (
                    Effect.CONTINUES,
                    effect_within([node], self._attempts, self._found.walk, is_failing=True),
                )
                self._note.gate(node.lineno, Form.ASSERT, self.names.condition(test), path, lambda: sides)
            case ast.Return(value=value):
                self._result = filled(self._result, self._value(value) if value else NONE)
                return None
            case ast.Expr(value=ast.Call(func=ast.Name()) as value):
                self._value(value)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name)))):
                if self.names.values.get(name, OPAQUE).op in (Op.SEQUENCE, Op.EACH):  # may change the list
                    self.names.values[name] = OPAQUE
        if stops(node, self._found.walk):
            self._result = filled(self._result, NEVER)
            return None
        return None if isinstance(node, ast.Break | ast.Continue) else path

    def _value(self, node: ast.expr) -> Term:
        term = self.names.term(node)
        is_own_call = term.args and term.op is Op.CALL and term.args[0].op is Op.LOCAL
        if is_own_call and any(argument.is_live for argument in term.args[1:]):
            self._found.calls.append(term)
        return term

    def _definition(self, node: FunctionNode | ast.ClassDef, path: Path) -> None:
        self._found.paths[node] = path
        if not isinstance(node, ast.ClassDef):
            for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
                self._note.points(default, path)
        for decorator in node.decorator_list:
            self._note.points(decorator, path)
            for keyword in decorator.keywords if isinstance(decorator, ast.Call) else ():
                if keyword.arg in ("disable", "enable", "enabled", "disabled"):
                    test = self.names.condition(keyword.value)
                    self._note.gate(
                        keyword.lineno,
                        Form.DECORATOR,
                        test,
                        path,
                        lambda: (Effect.CONTINUES, Effect.CONTINUES),
                    )
        symbol = f"{self._symbol}.{node.name}".lstrip(".")
        # Of a class that stands in for a failed import, it only matters that it is not None.
        a_class = TRUE if path else OPAQUE
        self.names.values[node.name] = (
            a_class if isinstance(node, ast.ClassDef) else Term(Op.LOCAL, symbol, (), True)
        )

    def _if(self, node: ast.If, path: Path, following: Sequence[ast.stmt]) -> Path | None:
        if not self._symbol and is_main_guard(node):
            return self._block(node.body, path) or path
        if last_name(node.test) == "TYPE_CHECKING":
            return self._block(node.orelse, path)
        self._note.points(node.test, path)
        test = self.names.condition(node.test)
        # What follows an early exit is the other side.
        other = node.orelse or (following if isinstance(node.body[-1], ast.Return) else [])
        attempts = self._attempts

        def sides() -> tuple[Effect, Effect]:
            first, second = (effect_within(side, attempts, self._found.walk) for side in (node.body, other))
            return first, second

        self._note.gate(node.lineno, Form.IF, test, path, sides)
        self._note.span(node.body, test)
        self._note.span(node.orelse, negation(test))
        return self._fork(test, node.body, node.orelse, path, node.lineno)

    def _try(self, node: ast.Try | ast.TryStar, path: Path) -> Path | None:
        body = [*node.body, *node.orelse]
        if not node.handlers:
            after = self._block(body, path)
        else:
            handlers = sorted(node.handlers, key=lambda handler: "ImportError" not in caught_by([handler]))
            test = probe_in(node, caught_by(handlers), self.names, self._found.walk)
            if test and is_worth_telling(node, is_nested=bool(self._symbol)):
                self._note.gate(
                    node.lineno,
                    Form.TRY,
                    test,
                    path,
                    lambda: (Effect.CONTINUES, effect_of_block(handlers[0].body, self._found.walk)),
                )
            for handler in handlers:
                self._note.span(handler.body, negation(test) if test and handler is handlers[0] else OPAQUE)
            for handler in handlers[1:]:
                before, self.names.values = self.names.values, dict(self.names.values)
                self._apart(handler.body, (*path, OPAQUE))
                self.names.values = before
            outer, self._attempts = self._attempts, (node, *self._attempts)
            after = self._fork(
                test or success_of(node.body, self.names), body, handlers[0].body, path, node.lineno
            )
            self._attempts = outer
        return after if self._block(node.finalbody, path) is not None else None

    def _with(self, node: ast.With | ast.AsyncWith, path: Path) -> Path | None:
        for entry in node.items:
            self._note.points(entry.context_expr, path)
            if entry.optional_vars:
                bind(self.names, entry.optional_vars, OPAQUE)
        manager = node.items[0].context_expr
        if (
            isinstance(node, ast.With)
            and isinstance(manager, ast.Call)
            and last_name(manager.func) == "suppress"
        ):
            test = probe_in(node, set(map(last_name, manager.args)), self.names, self._found.walk) or OPAQUE
            self._note.gate(node.lineno, Form.TRY, test, path, lambda: (Effect.CONTINUES, Effect.CONTINUES))
            return self._fork(test, node.body, [], path, node.lineno)
        return self._block(node.body, path)

    def _fork(
        self, test: Term, first: Sequence[ast.stmt], second: Sequence[ast.stmt], path: Path, line: int
    ) -> Path | None:
        """Follow both sides, and join what they leave."""
        before, uses = self.names.values, self._found.uses
        start = len(uses)
        self.names.values = ours = dict(before)
        left, if_true = self._apart(first, (*path, test))
        middle = len(uses)
        self.names.values = before
        right, if_false = self._apart(second, (*path, negation(test)))
        self._result = filled(self._result, either(test, if_true, if_false))
        theirs = self.names.values
        if start < middle < len(uses):
            uses += on_both_sides(uses[start:middle], uses[middle:], path, test, line)
        if left is not None and right is not None:
            self.names.values = joined(self.names, test, ours, theirs)
            if (len(left), len(right)) == (len(path) + 1,) * 2:
                return path
            # A side has returned on some of its paths.
            sides = (conjunction(side[len(path) :]) for side in (left, right))
            return (*path, make(Op.OR, "", *sides))
        self.names.values = theirs if left is None else ours
        ended, rest = (first, right) if left is None else (second, left)
        # A check that raises leaves no other way to go, so it is no condition of what follows.
        return path if rest is not None and ended and stops(ended[-1], self._found.walk) else rest

    def _unordered(self, node: ast.For | ast.AsyncFor | ast.While | ast.Match, path: Path) -> None:
        """Loops and `match`: nothing that they assign is known before or after."""
        for block in blocks_of(node):
            forget(self.names, [node])
            self._note.span(block if isinstance(node, ast.Match) else (), OPAQUE)
            _, result = self._apart(block, (*path, OPAQUE) if isinstance(node, ast.Match) else path)
            if result is not PENDING and result is not NEVER:
                self._result = filled(self._result, OPAQUE)
        forget(self.names, [node])


def _shortened(exits: Path) -> Path:
    """The conditions that a block's early exits leave; one unknown stands for those beyond the first few."""
    distinct = tuple(dict.fromkeys(exits))
    return distinct if len(distinct) <= _MOST_EXITS else (*distinct[:_MOST_EXITS], OPAQUE)


def _bound_by_import(node: ast.Import | ast.ImportFrom) -> list[str]:
    return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
