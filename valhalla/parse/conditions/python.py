"""The gate facts of a Python file: each scope is followed once, the enclosing ones first."""

import ast
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import chain

from msgspec import msgpack

from valhalla.parse.conditions.builds import architecture_gates
from valhalla.parse.conditions.expressions import Translator, Values
from valhalla.parse.conditions.flow import Flow
from valhalla.parse.conditions.found import Found
from valhalla.parse.conditions.points import Points
from valhalla.parse.conditions.tools import tool_result
from valhalla.parse.python.nodes import FunctionNode, dotted_name, last_name, with_defaults
from valhalla.parse.python.scopes import Scope
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.conditions import FALSE, NONE, OPAQUE, TRUE, Op, Term, choice, make
from valhalla.records.facts.gates import Definition, GateFacts

_Outer = tuple[Mapping[str, Term], ...]
_SET_UP = ("__init__", "__post_init__")


def python_gates(walk: Walk, source: str) -> GateFacts | None:
    """What the file tests and uses; None if nothing."""
    facts = _File(walk, source).facts()
    return facts if facts != GateFacts() else None


class _File:
    def __init__(self, walk: Walk, source: str) -> None:
        self._walk, self._source = walk, source
        self._found = Found(walk, Points(walk, source))
        self._outer: dict[Scope, _Outer] = {}
        self._members: dict[str, Values] = {}
        self._functions: dict[str, Definition] = {}
        self._liveness: dict[str, bool] = {}
        self._names_tool = "nvcc" in source or "nvidia-smi" in source

    def facts(self) -> GateFacts:
        flow = Flow(self._found, "", Translator({}, ()))
        flow.run(self._walk.tree.body, ())
        values = flow.names.values
        self._outer[self._walk.module] = (values,)
        done = self._set_by_functions(self._walk.module, values, dict(values), _global_setters(self._walk))
        for scope in self._walk.scopes:
            if isinstance(scope.node, ast.ClassDef):
                done |= self._class(scope, scope.node)
            elif scope not in done:
                self._function(scope)
        gates = (*self._found.gates_where(self._is_live), *architecture_gates(self._source, is_python=True))
        self._found.gates.clear()  # their sides refer back to it, which would keep the tree alive
        definitions = {
            name: Definition(value)
            for name, value in values.items()
            if value.op not in (Op.IMPORTED, Op.OPAQUE) and value != Term(Op.LOCAL, name, (), True)
            if value not in (TRUE, FALSE, NONE)  # a switch is an option of the run, unlike a threshold
        } | {name: entry for name, entry in self._functions.items() if self._is_worth_keeping(entry.value)}
        return GateFacts(
            gates,
            definitions,
            tuple(self._found.uses),
            msgpack.encode(self._found.spans) if self._found.spans else b"",
        )

    def _set_by_functions(
        self, owner: Scope, values: Values, start: Values, setters: dict[str, list[Scope]]
    ) -> set[Scope]:
        """What a function assigns in `owner` is unknown, unless it alone does so, by trying an import.

        Returns the functions that were followed to find out.
        """
        values |= dict.fromkeys(setters, OPAQUE)
        sole = {name: scope for name, (scope, *others) in setters.items() if not others}
        left = {
            scope: self._function(scope)
            for scope in dict.fromkeys(sole.values())
            if scope.parent is owner and isinstance(scope.node, FunctionNode)
        }
        for name, scope in sole.items():
            value = left.get(scope, {}).get(name, OPAQUE)
            if any(part.op is Op.IMPORTS for part in value.parts()):
                values[name] = choice(OPAQUE, value, start.get(name, NONE))
        return set(left)

    def _around(self, scope: Scope) -> _Outer:
        assert scope.parent is not None
        return self._outer[scope.parent]

    def _class(self, scope: Scope, node: ast.ClassDef) -> set[Scope]:
        """Gives the methods the attributes whose values can be told."""
        flow = Flow(self._found, scope.symbol, Translator({}, self._around(scope)))
        flow.run(node.body, self._found.paths.get(node, (OPAQUE,)))
        members: Values = {}
        for base in node.bases:
            members |= self._members.get(dotted_name(base), {})
        members |= {f"self.{name}": v if v.is_live else OPAQUE for name, v in flow.names.values.items()}
        methods = self._methods.get(scope, [])
        for name in (f"self.{method.name}" for method in methods if _is_property(method)):
            members[name] = make(Op.CALL, "", members.get(name, OPAQUE))
        self._outer[scope] = (members, *self._around(scope))
        self._members[scope.symbol] = members
        set_up = [method for method in methods if method.name in _SET_UP]
        start = members | {f"self.{name}": value for name, value in flow.names.values.items()}
        for method in set_up:
            left = self._function(method)
            start |= left
            members |= {
                name: v if v.is_live else OPAQUE for name, v in left.items() if name.startswith("self.")
            }
        setters: dict[str, list[Scope]] = {}
        for method in (method for method in methods if method not in set_up):
            for name in self._assigned.get(method, ()):
                setters.setdefault(name, []).append(method)
        return {*set_up, *self._set_by_functions(scope, members, start, setters)}

    @cached_property
    def _assigned(self) -> dict[Scope, dict[str, None]]:
        """The attributes of `self` that each function assigns, whole or by item."""
        found: dict[Scope, dict[str, None]] = {}
        for node, context in chain(self._walk.changed, self._walk.of(ast.Subscript)):
            if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
                name = dotted_name(node.value if isinstance(node, ast.Subscript) else node)
                if name.startswith("self."):
                    found.setdefault(context.scope, {})[name] = None
        return found

    @cached_property
    def _methods(self) -> dict[Scope | None, list[Scope]]:
        found: dict[Scope | None, list[Scope]] = {}
        for scope in self._walk.scopes:
            if isinstance(scope.node, FunctionNode):
                found.setdefault(scope.parent, []).append(scope)
        return found

    def _function(self, scope: Scope) -> Values:
        node = scope.node
        assert isinstance(node, FunctionNode)
        around = Translator({}, self._around(scope))
        parameters = _parameters(node, around)
        passed = self._passed(scope, list(parameters))
        values = {name: _parameter(name, passed.get(name), default) for name, default in parameters.items()}
        values |= {rest.arg: OPAQUE for rest in (node.args.vararg, node.args.kwarg) if rest}
        flow = Flow(self._found, scope.symbol, Translator(values, around.outer))
        result = flow.run(node.body, self._found.paths.get(node, (OPAQUE,)))
        if scope.has_result and self._names_tool:
            result = tool_result(node, scope) or result
        # Which of two definitions of one name counts is not followed.
        self._functions[scope.symbol] = Definition(
            OPAQUE if scope.symbol in self._functions else result, parameters
        )
        self._outer[scope] = (flow.names.values, *around.outer)
        return flow.names.values

    def _passed(self, scope: Scope, names: list[str]) -> Values:
        """The parameters for which every call in the file passes the same value of the environment."""
        calls = [term.args[1:] for term in self._found.calls if term.args[0].text == scope.symbol]
        if not calls or len(calls) != self._call_counts[scope.symbol]:
            return {}
        bound = [
            {
                a.text if a.op is Op.KEYWORD else name: a.args[0] if a.op is Op.KEYWORD else a
                for name, a in zip(names, args, strict=False)
            }
            for args in calls
        ]
        return {
            name: value
            for name, value in bound[0].items()
            if value.is_live and all(other.get(name) == value for other in bound)
        }

    @cached_property
    def _call_counts(self) -> Counter[str]:
        return Counter(node.func.id for node, _ in self._walk.of(ast.Call) if isinstance(node.func, ast.Name))

    def _is_live(self, term: Term) -> bool:
        """Like `term.is_live`, now that the file's own functions are known."""
        if term.op is Op.LOCAL:
            if term.text not in self._functions:
                return True
            if term.text not in self._liveness:
                self._liveness[term.text] = self._reaches_out(term.text)
            return self._liveness[term.text]
        return term.is_live and (not term.args or term.op is Op.IMPORTS or any(map(self._is_live, term.args)))

    def _reaches_out(self, symbol: str) -> bool:
        pending, seen = [symbol], {symbol}
        while pending:
            for part in self._functions[pending.pop()].value.parts():
                if part.op is Op.LOCAL and part.text in self._functions:
                    pending += {part.text} - seen
                    seen.add(part.text)
                elif part.op is Op.IMPORTS or (part.is_live and not part.args):
                    return True
        return False

    def _is_worth_keeping(self, value: Term) -> bool:
        """A function's result matters if it asks about the environment, or may parse a version."""
        ops = {part.op for part in value.parts()}
        return self._is_live(value) or (Op.PARAMETER in ops and Op.OPAQUE not in ops and value.size > 1)


def _is_property(method: Scope) -> bool:
    return any("property" in last_name(decorator) for decorator in getattr(method.node, "decorator_list", ()))


def _parameter(name: str, passed: Term | None, default: Term) -> Term:
    if passed:
        return make(Op.PARAMETER, name, passed)
    return make(Op.PARAMETER, name, default, OPAQUE) if default.is_live else Term(Op.PARAMETER, name)


def _global_setters(walk: Walk) -> dict[str, list[Scope]]:
    """The scopes that declare each name global and may assign it."""
    declared = {(name, context.scope): None for node, context in walk.of(ast.Global) for name in node.names}
    names = walk.of(ast.Name) if declared else ()
    stored = {(node.id, context.scope) for node, context in names if not isinstance(node.ctx, ast.Load)}
    stored |= {(scope.name, scope.parent) for scope in walk.scopes if scope.parent}
    found: dict[str, list[Scope]] = {}
    for name, scope in declared:
        if (name, scope) in stored or name in walk.aliases:
            found.setdefault(name, []).append(scope)
    return found


def _parameters(node: FunctionNode, around: Translator) -> Values:
    """Each parameter but `self`, with its default."""
    return {
        arg.arg: around.term(default) if default else OPAQUE
        for arg, default in with_defaults(node.args)
        if arg.arg not in ("self", "cls")
    }
