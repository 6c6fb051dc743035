"""The signatures that are certain to hold at run time, and the names that have only one meaning."""

import ast
from collections import Counter

from valhalla.parse.python.nodes import FunctionNode, decorator_names, dotted_name, last_name, root_name
from valhalla.parse.python.scopes import Scope, Variable
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.signatures import Signature

_KEEPS_SIGNATURE = frozenset({"staticmethod", "classmethod", "no_grad", "inference_mode"})


class SoleNames:
    """Tells which callees can mean only one thing."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        # Any class of the file may be a subclass that replaces the method, and any object may be `self`.
        members = Counter(scope.name for scope in walk.scopes if scope.parent and scope.parent.is_class)
        members.update(node.attr for node, _ in walk.changed)
        self._methods = {
            f"self.{scope.name}"
            for scope in walk.scopes
            if scope.parent and scope.parent.is_class and not scope.parent.functions
            if members[scope.name] == 1
        }

    def defines(self, scope: Scope) -> bool:
        """Whether a method or top-level definition is all that its name can mean."""
        if scope.parent is self._walk.module:
            return self._walk.module.variables.get(scope.name, Variable()).sole is not None
        return bool(scope.parent and scope.parent.is_class) and f"self.{scope.name}" in self._methods

    def covers(self, callee: ast.expr) -> bool:
        """Whether it is such a definition or an import, or an attribute of one."""
        if root_name(callee) == "self":
            return dotted_name(callee) in self._methods
        variable = self._walk.variable(callee)
        if variable.imported:  # a star import may replace any other
            return variable.is_only_imported and "*" not in self._walk.aliases
        binding = variable.sole
        is_defined = binding and isinstance(binding.node, ast.ClassDef | FunctionNode)
        return bool(is_defined) and variable is self._walk.module.variables.get(root_name(callee))

    def maker_of(self, receiver: ast.expr) -> str:
        """For a variable that is bound only once, to a call of a sole name, that callee."""
        binding = self._walk.variable(receiver).sole if type(receiver) is ast.Name else None
        made = binding.value if binding else None
        is_plain = isinstance(made, ast.Call) and type(made.func) is ast.Name and self.covers(made.func)
        return self._walk.resolve(made.func) if isinstance(made, ast.Call) and is_plain else ""


def signatures_of(walk: Walk, sole: SoleNames) -> dict[str, Signature]:
    """A decorator, a metaclass or `__new__` may take other arguments, so those have none."""
    found = {}
    symbols = Counter(scope.symbol for scope in walk.scopes)
    for scope in walk.scopes:
        node, owner = scope.node, scope.parent
        if not isinstance(node, FunctionNode) or not owner or symbols[scope.symbol] > 1:
            continue
        decorators = set(decorator_names(node))
        if not decorators <= _KEEPS_SIGNATURE:
            continue
        signature = _signature(node, is_bound=owner.is_class and "staticmethod" not in decorators)
        if node.name != "__init__":
            found.update({scope.symbol: signature} if sole.defines(scope) else {})
        elif (
            owner.parent is walk.module
            and sole.defines(owner)
            and _is_plain_class(owner)
            and f"{owner.symbol}.__new__" not in symbols
        ):
            found[owner.symbol] = signature
    return found


def _is_plain_class(scope: Scope) -> bool:
    node = scope.node
    if not isinstance(node, ast.ClassDef) or node.decorator_list or node.keywords:
        return False
    return not any(last_name(base).endswith(("Enum", "Flag")) for base in node.bases)


def _signature(node: FunctionNode, is_bound: bool) -> Signature:
    args = node.args
    positional = [parameter.arg for parameter in (*args.posonlyargs, *args.args)]
    required = positional[is_bound : len(positional) - len(args.defaults)]
    required += [
        p.arg for p, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if default is None
    ]
    return Signature(
        node.lineno,
        tuple(positional[is_bound:]),
        tuple(parameter.arg for parameter in args.kwonlyargs),
        tuple(required),
        args.vararg is not None,
        args.kwarg is not None,
    )
