"""What the variables of a scope hold as its statements go by."""

import ast
from collections.abc import Sequence

from valhalla.parse.conditions.expressions import Translator, Values
from valhalla.parse.python.nodes import dotted_name
from valhalla.records.facts.conditions import OPAQUE, Op, Term, choice, item, negation

_COMPOUND = frozenset(
    {ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Try, ast.TryStar, ast.Match}
)


def bind(names: Translator, target: ast.expr, value: Term) -> None:
    """Assign a value, unpacking it where the target does."""
    if type(target) is ast.Name:
        names.values[target.id] = value
    elif type(target) is ast.Attribute:
        if (name := dotted_name(target)).startswith("self."):
            names.values[name] = value
    elif isinstance(target, ast.Tuple | ast.List):
        for position, part in enumerate(target.elts):
            value = OPAQUE if isinstance(part, ast.Starred) else value
            bind(names, part, item(value, position))
    elif type(target) is ast.Starred or (
        type(target) is ast.Subscript and dotted_name(target.value) in names.values
    ):
        bind(names, target.value, OPAQUE)


def joined(names: Translator, test: Term, ours: Values, theirs: Values) -> Values:
    """The variables after a branch, from those that its sides leave."""
    for name, value in ours.items():
        other = theirs.get(name)
        if other is not value:
            theirs[name] = choice(test, value, other) if other else _one_sided(names, test, name, value)
    for name in theirs.keys() - ours.keys():
        theirs[name] = _one_sided(names, negation(test), name, theirs[name])
    return theirs


def _one_sided(names: Translator, test: Term, name: str, value: Term) -> Term:
    """A variable that one side alone binds has that value wherever it can be read at all."""
    outer = next((scope[name] for scope in names.outer if name in scope), None)
    if value.op is not Op.IMPORTED and (outer or name.startswith("self.")):
        return choice(test, value, outer or OPAQUE)
    return value


def forget(names: Translator, block: Sequence[ast.stmt]) -> None:
    """Make opaque whatever the statements assign."""
    pending = list(block)
    while pending:
        node = pending.pop()
        for target in getattr(node, "targets", None) or filter(None, [getattr(node, "target", None)]):
            bind(names, target, OPAQUE)
        if type(node) in _COMPOUND:
            pending += (statement for inner in blocks_of(node) for statement in inner)


def blocks_of(node: ast.stmt) -> list[list[ast.stmt]]:
    """The blocks of a compound statement."""
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    own = (getattr(node, name, None) for name in ("body", "orelse", "finalbody"))
    return [*filter(None, own), *(clause.body for clause in clauses)]
