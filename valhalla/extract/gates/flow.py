"""Follows one scope's statements in order, with what each variable holds and what holds on the path.

It recurses by block, which Python keeps shallow; chains of `elif` are cut off.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from valhalla.extract.gates.attempts import caught_by, is_worth_telling, probe_in, success_of
from valhalla.extract.gates.effects import effect_of_block, effect_of_value, stops
from valhalla.extract.gates.expressions import Translator, Values, imported
from valhalla.extract.gates.points import DEMANDS, Points, contains
from valhalla.extract.python.nodes import FunctionNode, dotted_name, last_name
from valhalla.extract.python.walk import Walk, is_main_guard
from valhalla.model.facts.conditions import NONE, OPAQUE, Op, Term, choice, conjunction, item, make, negation
from valhalla.model.facts.gates import Effect, Form, Gate, Use

Path = tuple[Term, ...]
_Sides = Callable[[], tuple[Effect, Effect]]
_DEEPEST = 60
_LONGEST_PATH = 24
# Stand in a function's result for the paths that have not returned yet, and for those that never do.
_PENDING, _NEVER = Term(Op.OPAQUE, "(pending)"), Term(Op.OPAQUE, "(never)")


@dataclass
class Found:
    """What the scopes of one file have shown so far."""

    walk: Walk
    points: Points
    #: Each gate's line, symbol, form, test and path. Few turn out to be live, so their sides are read later.
    gates: list[tuple[int, str, Form, Term, Path, _Sides]] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    calls: list[Term] = field(default_factory=list)  # of the file's own functions, with live arguments
    paths: dict[ast.AST, Path] = field(default_factory=dict)  # of each definition

    def gates_where(self, is_live: Callable[[Term], bool]) -> Iterator[Gate]:
        """The gates that may depend on the environment, in source order."""
        for line, symbol, form, test, path, sides in sorted(self.gates, key=lambda gate: gate[0]):
            if is_live(test):
                yield Gate(line, symbol, form, test, tuple(dict.fromkeys(path)), *sides())


class Flow:
    """One pass over one scope."""

    def __init__(self, found: Found, symbol: str, names: Translator) -> None:
        self._found, self._symbol, self.names = found, symbol, names
        self._result = _PENDING
        self._depth = 0

    def run(self, body: Sequence[ast.stmt], path: Path) -> Term:
        """Follow the body, and return what it returns."""
        self._block(body, path)
        result = _filled(self._result, NONE)
        return OPAQUE if result is _NEVER else result

    def _apart(self, block: Sequence[ast.stmt], path: Path) -> tuple[Path | None, Term]:
        """Follow one side of a branch: what holds after it, and what it returns."""
        outer, self._result = self._result, _PENDING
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
                self._forget([statement])
                self._result = _filled(self._result, OPAQUE)
            else:
                after = self._statement(statement, after, block[position + 1 : position + 3])
        self._depth -= 1
        return after

    def _statement(self, node: ast.stmt, path: Path, following: Sequence[ast.stmt]) -> Path | None:
        match node:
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

    def _simple(self, node: ast.stmt, path: Path) -> Path | None:
        self._points(node, path)
        match node:
            case ast.Assign(targets=targets, value=value):
                term = self._value(value)
                for target in targets:
                    self._bind(target, term)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._bind(target, self._value(value))
            case ast.AugAssign(target=target):
                self._bind(target, OPAQUE)
            case ast.Import() | ast.ImportFrom():
                for name in _bound_by_import(node):
                    self.names.values[name] = imported(self._found.walk.aliases[name], node.lineno)
            case ast.Assert(test=test):
                sides = (Effect.CONTINUES, Effect.RAISES)
                self._gate(node.lineno, Form.ASSERT, self.names.condition(test), path, lambda: sides)
            case ast.Return(value=value):
                self._result = _filled(self._result, self._value(value) if value else NONE)
                return None
            case ast.Expr(value=ast.Call(func=ast.Name()) as value):
                self._value(value)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name)))):
                if self.names.values.get(name, OPAQUE).op in (Op.SEQUENCE, Op.EACH):  # may change the list
                    self.names.values[name] = OPAQUE
        if stops(node):
            self._result = _filled(self._result, _NEVER)
            return None
        return None if isinstance(node, ast.Break | ast.Continue) else path

    def _value(self, node: ast.expr) -> Term:
        term = self.names.term(node)
        if term.op is Op.CALL and term.args[0].op is Op.LOCAL and any(a.is_live for a in term.args[1:]):
            self._found.calls.append(term)
        return term

    def _bind(self, target: ast.expr, value: Term) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for position, part in enumerate(target.elts):
                value = OPAQUE if isinstance(part, ast.Starred) else value
                self._bind(part, item(value, position))
        elif isinstance(target, ast.Subscript | ast.Starred):
            if dotted_name(target.value) in self.names.values or isinstance(target, ast.Starred):
                self._bind(target.value, OPAQUE)
        elif isinstance(target, ast.Name) or dotted_name(target).startswith("self."):
            self.names.values[dotted_name(target)] = value

    def _gate(self, line: int, form: Form, test: Term, path: Path, sides: _Sides) -> None:
        if test.is_live:
            self._found.gates.append((line, self._symbol, form, test, path, sides))

    def _points(self, node: ast.stmt | ast.expr, path: Path) -> None:
        arms: list[tuple[ast.expr, Term]] = []
        for point, use in self._found.points.inside(node):
            here = (*path, *(test for arm, test in arms if contains(arm, point)))
            if use:
                self._found.uses.append(Use(use, point.lineno, self._symbol, tuple(dict.fromkeys(here))))
            elif isinstance(point, ast.IfExp):
                arms += self._conditional(point, here)
            elif isinstance(point, ast.Call):
                self._mark(point, here)

    def _conditional(self, node: ast.IfExp, path: Path) -> list[tuple[ast.expr, Term]]:
        test = self.names.condition(node.test)
        self._gate(
            node.test.lineno,
            Form.EXPRESSION,
            test,
            path,
            lambda: (effect_of_value(node.body), effect_of_value(node.orelse)),
        )
        return [(node.body, test), (node.orelse, negation(test))]

    def _mark(self, node: ast.Call, path: Path) -> None:
        name = last_name(node.func)
        tests = [*node.args[:1], *(keyword.value for keyword in node.keywords if keyword.arg == "condition")]
        if not tests:
            return
        if name in DEMANDS:
            callee = Term(Op.NAME, self._found.walk.resolve(node.func), (), True)
            test = Term(Op.CALL, "", (callee, self.names.term(tests[0])), True, 3, node.lineno)
            sides = (Effect.CONTINUES, Effect.SKIPS if name == "importorskip" else Effect.RAISES)
            self._gate(node.lineno, Form.ASSERT, test, path, lambda: sides)
        else:
            marks = (Effect.CONTINUES, Effect.SKIPS)[:: 1 if name == "skipUnless" else -1]
            self._gate(
                node.lineno,
                Form.DECORATOR,
                self.names.condition(tests[0]),
                path,
                lambda: (marks[0], marks[1]),
            )

    def _definition(self, node: FunctionNode | ast.ClassDef, path: Path) -> None:
        self._found.paths[node] = path
        for decorator in node.decorator_list:
            self._points(decorator, path)
            for keyword in decorator.keywords if isinstance(decorator, ast.Call) else ():
                if keyword.arg in ("disable", "enable", "enabled", "disabled"):
                    test = self.names.condition(keyword.value)
                    self._gate(
                        keyword.lineno,
                        Form.DECORATOR,
                        test,
                        path,
                        lambda: (Effect.CONTINUES, Effect.CONTINUES),
                    )
        symbol = f"{self._symbol}.{node.name}".lstrip(".")
        self.names.values[node.name] = (
            OPAQUE if isinstance(node, ast.ClassDef) else Term(Op.LOCAL, symbol, (), True)
        )

    def _if(self, node: ast.If, path: Path, following: Sequence[ast.stmt]) -> Path | None:
        if not self._symbol and is_main_guard(node):
            return self._block(node.body, path) or path
        self._points(node.test, path)
        test = self.names.condition(node.test)
        # What follows an early exit is the other side.
        other = node.orelse or (following[:1] if isinstance(node.body[-1], ast.Return) else [])
        self._gate(
            node.lineno, Form.IF, test, path, lambda: (effect_of_block(node.body), effect_of_block(other))
        )
        return self._fork(test, node.body, node.orelse, path)

    def _try(self, node: ast.Try | ast.TryStar, path: Path) -> Path | None:
        body = [*node.body, *node.orelse]
        if not node.handlers:
            after = self._block(body, path)
        else:
            handlers = sorted(node.handlers, key=lambda handler: "ImportError" not in caught_by([handler]))
            test = probe_in(node, caught_by(handlers), self.names, self._found.walk)
            if test and is_worth_telling(node, is_nested=bool(self._symbol)):
                self._gate(
                    node.lineno,
                    Form.TRY,
                    test,
                    path,
                    lambda: (Effect.CONTINUES, effect_of_block(handlers[0].body)),
                )
            for handler in handlers[1:]:
                before, self.names.values = self.names.values, dict(self.names.values)
                self._apart(handler.body, (*path, OPAQUE))
                self.names.values = before
            after = self._fork(test or success_of(node.body, self.names), body, handlers[0].body, path)
        return after if self._block(node.finalbody, path) is not None else None

    def _with(self, node: ast.With | ast.AsyncWith, path: Path) -> Path | None:
        for entry in node.items:
            self._points(entry.context_expr, path)
            if entry.optional_vars:
                self._bind(entry.optional_vars, OPAQUE)
        manager = node.items[0].context_expr
        if (
            isinstance(node, ast.With)
            and isinstance(manager, ast.Call)
            and last_name(manager.func) == "suppress"
        ):
            test = probe_in(node, set(map(last_name, manager.args)), self.names, self._found.walk) or OPAQUE
            self._gate(node.lineno, Form.TRY, test, path, lambda: (Effect.CONTINUES, Effect.CONTINUES))
            return self._fork(test, node.body, [], path)
        return self._block(node.body, path)

    def _fork(
        self, test: Term, first: Sequence[ast.stmt], second: Sequence[ast.stmt], path: Path
    ) -> Path | None:
        """Follow both sides, and join what they leave."""
        before, uses = self.names.values, self._found.uses
        start = len(uses)
        self.names.values = ours = dict(before)
        left, if_true = self._apart(first, (*path, test))
        middle = len(uses)
        self.names.values = before
        right, if_false = self._apart(second, (*path, negation(test)))
        self._result = _filled(self._result, _either(test, if_true, if_false))
        theirs = self.names.values
        if start < middle < len(uses):
            uses += _on_both_sides(uses[start:middle], uses[middle:], path, test)
        if left is not None and right is not None:
            self.names.values = self._joined(test, ours, theirs)
            if (len(left), len(right)) == (len(path) + 1,) * 2:
                return path
            # A side has returned on some of its paths.
            sides = (conjunction(side[len(path) :]) for side in (left, right))
            return (*path, make(Op.OR, "", *sides) if len(path) < _LONGEST_PATH else OPAQUE)
        self.names.values = theirs if left is None else ours
        ended, rest = (first, right) if left is None else (second, left)
        # A check that raises leaves no other way to go, so it is no condition of what follows.
        return path if rest is not None and ended and stops(ended[-1]) else rest

    def _joined(self, test: Term, ours: Values, theirs: Values) -> Values:
        for name, value in ours.items():
            other = theirs.get(name)
            if other is not value:
                theirs[name] = choice(test, value, other) if other else self._one_sided(test, name, value)
        for name in theirs.keys() - ours.keys():
            theirs[name] = self._one_sided(negation(test), name, theirs[name])
        return theirs

    def _one_sided(self, test: Term, name: str, value: Term) -> Term:
        """A variable that one side alone binds has that value wherever it can be read at all."""
        outer = next((scope[name] for scope in self.names.outer if name in scope), None)
        if value.op is not Op.IMPORTED and (outer or name.startswith("self.")):
            return choice(test, value, outer or OPAQUE)
        return value

    def _unordered(self, node: ast.For | ast.AsyncFor | ast.While | ast.Match, path: Path) -> None:
        """Loops and `match`: nothing that they assign is known before or after."""
        for block in _blocks_of(node):
            self._forget([node])
            _, result = self._apart(block, (*path, OPAQUE) if isinstance(node, ast.Match) else path)
            if result is not _PENDING and result is not _NEVER:
                self._result = _filled(self._result, OPAQUE)
        self._forget([node])

    def _forget(self, block: Sequence[ast.stmt]) -> None:
        pending = list(block)
        while pending:
            node = pending.pop()
            for target in getattr(node, "targets", None) or filter(None, [getattr(node, "target", None)]):
                self._bind(target, OPAQUE)
            if not isinstance(node, FunctionNode | ast.ClassDef):
                pending += (statement for inner in _blocks_of(node) for statement in inner)


def _either(test: Term, first: Term, second: Term) -> Term:
    if first is _NEVER or second is _NEVER or first is second:
        return second if first is _NEVER else first
    return make(Op.IF, "", test, first, second)


def _filled(result: Term, value: Term) -> Term:
    """The result so far, with `value` for the paths that are still going."""
    if result is _PENDING:
        return value
    if value is _PENDING or result.op is not Op.IF:
        return result
    test, first, second = result.args
    return _either(test, _filled(first, value), _filled(second, value))


def _blocks_of(node: ast.stmt) -> list[list[ast.stmt]]:
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    own = (getattr(node, name, None) for name in ("body", "orelse", "finalbody"))
    return [*filter(None, own), *(clause.body for clause in clauses)]


def _bound_by_import(node: ast.Import | ast.ImportFrom) -> list[str]:
    return [alias.asname or alias.name.partition(".")[0] for alias in node.names]


def _on_both_sides(first: list[Use], second: list[Use], path: Path, test: Term) -> list[Use]:
    """A library that both sides call is used whatever the test says."""
    here, there = (tuple(dict.fromkeys((*path, side))) for side in (test, negation(test)))
    libraries = {use.name.partition(".")[0] for use in second if use.within == there} - {"torch"}
    return [
        Use(use.name, use.line, use.symbol, tuple(dict.fromkeys(path)))
        for use in first
        if use.within == here and use.name.partition(".")[0] in libraries
    ][:1]
