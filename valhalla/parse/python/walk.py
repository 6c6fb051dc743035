"""One pass over a syntax tree that files each node by type and context, and fills the scope table.

It is iterative because real files chain more terms than a recursive visitor survives.
"""

from __future__ import annotations

import ast
import itertools
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, TypeVar

from msgspec import Struct

from valhalla.parse.python.nodes import (
    FunctionNode,
    children_of,
    dotted_name,
    last_name,
    names_in,
    root_name,
    text_of,
)
from valhalla.parse.python.scopes import Binding, Names, Scope, Variable
from valhalla.records.facts.python import Guard

_Node = TypeVar("_Node", bound=ast.AST)
#: The types that catch any error.
BROAD = frozenset({"Exception", "BaseException"})
_CATCHES_IMPORT = BROAD | {"ImportError", "ModuleNotFoundError"}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
_CAPTURES = (ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping)
_SCOPED = frozenset({*_COMPREHENSIONS, *_CAPTURES, ast.comprehension, ast.Lambda, ast.NamedExpr})


class Context(Struct, frozen=True, gc=False):
    """Where a node stands."""

    scope: Scope
    guard: Guard
    names: Names  # those of `scope`, or of a lambda or comprehension in it

    def under(self, guard: Guard) -> Context:
        """The same scope, with one more guard."""
        return Context(self.scope, self.guard | guard, self.names)


class Site(Struct, frozen=True, gc=False):
    """A call, with the names that most readers know it by."""

    call: ast.Call
    context: Context
    name: str  # the last part of the callee
    callee: str  # written out in full


class Walk:
    """The nodes of one file. The body of a function that `enters` refuses is left out."""

    def __init__(self, tree: ast.Module, enters: Callable[[FunctionNode], bool] = lambda _: True) -> None:
        self.tree, self._enters = tree, enters
        self.module = Scope(tree)
        self.scopes: list[Scope] = []
        self.aliases: dict[str, str] = {}  # the first import of each name, in whichever scope
        self._nodes: dict[type, list[tuple[Any, Context]]] = defaultdict(list)
        self._places: dict[ast.Name, Names] = {}
        #: Each name, and each whole chain of attributes, after the name that it starts with ("" for none).
        self.names: list[tuple[str, ast.Name, Context]] = []
        self.chains: list[tuple[str, ast.Attribute, Context]] = []
        self._variables: dict[ast.AST, Variable] = {}
        self._assigned: dict[ast.AST, ast.expr] = {}
        self._lazy_annotations = False
        self._file_all(tree)
        for statement, context in self.of(ast.Nonlocal):
            for name in statement.names:
                context.names.hand_out(name)
        self._note_parts()
        self._imported = {
            node: self.variable(node).imported for node in self._places if node.id in self.aliases
        }
        self.sites = [Site(c, at, last_name(c.func), self.resolve(c.func)) for c, at in self.of(ast.Call)]
        self._sites_by_name: dict[str, list[int]] = defaultdict(list)
        for position, site in enumerate(self.sites):
            self._sites_by_name[site.name].append(position)
        #: The strings that are not empty.
        self.texts = [
            (text, node, at)
            for node, at in self.of(ast.Constant)
            if type(node.value) is str and (text := text_of(node))
        ]
        #: The attributes that are assigned or deleted.
        self.changed = [(node, at) for _, node, at in self.chains if type(node.ctx) is not ast.Load]

    def close(self) -> None:
        """Break the scopes' cycles. Freeing the tree by its counts is far cheaper than collecting it."""
        for scope in (self.module, *self.scopes):
            vars(scope).clear()

    def _file_all(self, tree: ast.Module) -> None:
        """The hottest loop of a review, so the commonest nodes are handled in line."""
        nodes, places, names, chains = self._nodes, self._places, self.names, self.chains
        pending: list[tuple[Any, Context]] = [(tree, Context(self.module, Guard.NONE, self.module))]
        while pending:
            node, context = entry = pending.pop()
            kind = type(node)
            nodes[kind].append(entry)
            if kind is ast.Name:
                places[node] = context.names
                names.append((node.id, node, context))
                if type(node.ctx) is not ast.Load:
                    context.names.bind(node.id, Binding(node, self._assigned.get(node)))
            elif kind is ast.Attribute:  # only the whole chain is filed; its prefixes would be noise
                root = node.value
                while type(root) is ast.Attribute:
                    root = root.value
                if type(root) is ast.Name:
                    places[root] = context.names
                    chains.append((root.id, node, context))
                else:
                    pending.append((root, context))
                    chains.append(("", node, context))
            elif kind is ast.Constant:
                continue
            elif kind is ast.Call:
                for part in reversed([node.func, *node.args, *node.keywords]):
                    pending.append((part, context))
            elif kind is ast.keyword or kind is ast.Expr:
                pending.append((node.value, context))
            elif kind is ast.Assign:
                pending.append((node.value, context))
                for part in node.targets[::-1]:
                    self._assigned[part] = node.value
                    pending.append((part, context))
            elif kind is ast.BinOp:
                pending += (node.right, context), (node.left, context)
            elif kind is ast.Subscript:
                pending += (node.slice, context), (node.value, context)
            elif kind is ast.arg:
                pending += self._annotation(node.annotation, context)
            elif kind is ast.Tuple or kind is ast.List:
                for part in reversed(node.elts):
                    pending.append((part, context))
            elif kind is ast.If:
                pending += reversed(_branches(node, context))
            elif kind in _SCOPED:
                pending += reversed(_scoped_children(node, context))
            elif isinstance(node, ast.stmt):
                pending += reversed(self._statement_children(node, context))
            else:
                for part in reversed(children_of(node)):
                    pending.append((part, context))

    def _note_parts(self) -> None:
        """Assignments to attributes and items, which bind no name."""
        for target, context in self.of(ast.Attribute, ast.Subscript):
            if value := self._assigned.get(target):
                if isinstance(target, ast.Subscript):
                    value = ast.copy_location(ast.Dict([target.slice], [value]), value)
                    target = target.value
                name = dotted_name(target)
                holder = context.names if "." in name else context.names.holder(name)
                if holder and root_name(target):
                    holder.own(name).values.append(value)

    def of(self, *kinds: type[_Node]) -> Iterator[tuple[_Node, Context]]:
        """The nodes of these types, each type in source order."""
        return itertools.chain.from_iterable([self._nodes.get(kind, ()) for kind in kinds])

    def references(self) -> list[tuple[str, ast.Name | ast.Attribute, Context]]:
        """The names, and then the chains."""
        return [*self.names, *self.chains]

    def calls_to(self, *names: str) -> list[tuple[ast.Call, Context]]:
        """The calls whose callee ends in one of these names."""
        return [(site.call, site.context) for site in self.sites_named(names)]

    @property
    def called_names(self) -> Iterable[str]:
        """The last name of every callee, once. It is cheaper to sift these than the calls."""
        return self._sites_by_name

    def sites_named(self, names: Iterable[str]) -> list[Site]:
        """The same calls as sites, in source order."""
        positions = [each for name in set(names) for each in self._sites_by_name.get(name, ())]
        return [self.sites[position] for position in sorted(positions)]

    def statements(self) -> Iterator[tuple[ast.stmt, Context]]:
        """Every statement."""
        return self.of(*(kind for kind in self._nodes if issubclass(kind, ast.stmt)))

    def variable(self, node: ast.AST) -> Variable:
        """The variable that a name means where it stands; for `a.b.c`, that of `a`."""
        while type(node) is ast.Attribute:
            node = node.value
        if type(node) is not ast.Name:
            return Variable()
        if (found := self._variables.get(node)) is None:  # several readers ask about each callee
            found = self._variables[node] = self._places.get(node, self.module).find(node.id)
        return found

    def is_imported(self, node: ast.AST) -> bool:
        """Whether an import binds the name, or the first part of the dotted name."""
        while type(node) is ast.Attribute:
            node = node.value
        return type(node) is ast.Name and bool(self._imported.get(node))

    def is_builtin(self, node: ast.AST, names: Container[str]) -> bool:
        """Whether it is one of these names, and nothing in reach binds that."""
        return type(node) is ast.Name and node.id in names and not self.variable(node).bindings

    def resolve(self, node: ast.AST) -> str:
        """A dotted name with its first part written out as imported: `F.relu` in full."""
        rest = ""
        while type(node) is ast.Attribute:
            rest = f".{node.attr}{rest}"
            node = node.value
        return (self._imported.get(node) or node.id) + rest if type(node) is ast.Name else f"(){rest}"

    def _statement_children(self, node: ast.stmt, context: Context) -> list[tuple[ast.AST, Context]]:
        match node:
            case ast.Return(value=ast.expr() as value):
                context.scope.has_result = True
                return [(value, context)]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self._definition_children(node, context)
            case ast.Try() | ast.TryStar():
                return _try_blocks(node, context)
            case ast.With() if any(_suppresses_import(item.context_expr) for item in node.items):
                return _plain_children(node, context.under(Guard.TRY_IMPORT))
            case ast.Import() | ast.ImportFrom():
                self._bind_imports(node, context.names)
                return []
            case ast.Global():
                context.names.globals.update(node.names)
                for name in node.names:  # another module may set it
                    context.names.own(name)
            case ast.AnnAssign():
                self._assigned |= {node.target: node.value} if node.value else {}
                rest = [(part, context) for part in (node.target, node.value) if part]
                return [*self._annotation(node.annotation, context), *rest]
        return _plain_children(node, context)

    def _definition_children(
        self, node: ast.ClassDef | FunctionNode, context: Context
    ) -> list[tuple[ast.AST, Context]]:
        scope = Scope(node, context.scope)
        context.names.bind(node.name, Binding(node))
        self.scopes.append(scope)
        head: list[tuple[ast.AST, Context]] = [(part, context) for part in node.decorator_list]
        if isinstance(node, ast.ClassDef):
            head += [(part, context) for part in (*node.bases, *node.keywords)]
            inside = Context(scope, context.guard, scope)
        else:
            head += [(node.args, context), *self._annotation(node.returns, context)]
            if not self._enters(node):
                return head
            guard = context.guard & ~(Guard.TRY_IMPORT | Guard.FALLBACK) | Guard.FUNCTION
            inside = Context(scope, guard, _with_parameters(scope, node.args))
        return head + [(statement, inside) for statement in node.body]

    def _annotation(self, node: ast.expr | None, context: Context) -> list[tuple[ast.AST, Context]]:
        if node is None:
            return []
        return [(node, context.under(Guard.TYPE_CHECKING) if self._lazy_annotations else context)]

    def _bind_imports(self, node: ast.Import | ast.ImportFrom, names: Names) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.asname or alias.name.partition(".")[0]
                imported = alias.name if alias.asname else name
            else:
                name = alias.asname or alias.name
                imported = "." * node.level + (f"{node.module}." if node.module else "") + alias.name
                self._lazy_annotations |= imported == "__future__.annotations"
            self.aliases.setdefault(name, imported)
            if name != "*":
                names.bind(name, Binding(node, None, imported))


def _plain_children(node: ast.AST, context: Context) -> list[tuple[ast.AST, Context]]:
    return [(child, context) for child in children_of(node)]


def _scoped_children(node: ast.AST, context: Context) -> list[tuple[ast.AST, Context]]:
    """For what opens a scope or binds a name, and is no statement."""
    scope, guard, names = context.scope, context.guard, context.names
    match node:
        case ast.Lambda():
            inner = _with_parameters(Names(node, names), node.args)
            return [(node.args, context), (node.body, Context(scope, guard | Guard.FUNCTION, inner))]
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return _plain_children(node, Context(scope, guard, Names(node, names)))
        case ast.comprehension():  # its first loop, which has bound nothing yet, draws from outside
            source = context if names.variables else Context(scope, guard, names.around)
            return [(node.target, context), (node.iter, source), *((test, context) for test in node.ifs)]
        case ast.NamedExpr():
            while isinstance(names.node, _COMPREHENSIONS):
                names = names.around
            return [(node.target, Context(scope, guard, names)), (node.value, context)]
        case (
            ast.ExceptHandler(name=str(name))
            | ast.MatchAs(name=str(name))
            | ast.MatchStar(name=str(name))
            | ast.MatchMapping(rest=str(name))
        ):
            names.bind(name, Binding(node))
    return _plain_children(node, context)


def _with_parameters(names: Names, args: ast.arguments) -> Names:
    for parameter in filter(None, (*args.posonlyargs, *args.args, *args.kwonlyargs, args.vararg, args.kwarg)):
        names.bind(parameter.arg, Binding(parameter))
    return names


def _branches(node: ast.If, context: Context) -> list[tuple[ast.AST, Context]]:
    taken = other = Guard.CONDITION
    if not isinstance(node.test, ast.Compare | ast.Call) and "TYPE_CHECKING" in names_in(node.test):
        is_negated = isinstance(node.test, ast.UnaryOp)
        taken, other = (other, Guard.TYPE_CHECKING) if is_negated else (Guard.TYPE_CHECKING, other)
    elif is_main_guard(node):
        taken = Guard.MAIN
    return [
        (node.test, context),
        *zip(node.body, itertools.repeat(context.under(taken))),
        *zip(node.orelse, itertools.repeat(context.under(other))),
    ]


def is_main_guard(node: ast.If) -> bool:
    """Whether this is `if __name__ == "__main__"`."""
    test = node.test
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq | ast.In)
        and "__name__" in (last_name(test.left), last_name(test.comparators[0]))
        and any(text_of(part) == "__main__" for part in ast.walk(test))
    )


def caught_names(handler: ast.ExceptHandler) -> list[str]:
    """The types that a handler catches; none for a bare `except`."""
    caught = handler.type
    return [] if caught is None else list(map(last_name, getattr(caught, "elts", [caught])))


def _try_blocks(node: ast.Try | ast.TryStar, context: Context) -> list[tuple[ast.AST, Context]]:
    catches = any(h.type is None or _CATCHES_IMPORT.intersection(caught_names(h)) for h in node.handlers)
    imports = catches and any(isinstance(s, ast.Import | ast.ImportFrom) for s in node.body)
    # An `else` runs only once the probe in the body has passed.
    probed = any("vailable" in name for handler in node.handlers for name in caught_names(handler))
    body = context.under(Guard.TRY_IMPORT) if catches else context
    handler = context.under(Guard.CONDITION | Guard.FALLBACK if imports or probed else Guard.CONDITION)
    orelse = context.under(Guard.DEMANDED) if imports or probed else context
    blocks = ((node.body, body), (node.handlers, handler), (node.orelse, orelse), (node.finalbody, context))
    return [(part, inside) for block, inside in blocks for part in block]


def _suppresses_import(manager: ast.expr) -> bool:
    if not isinstance(manager, ast.Call):
        return False
    name = last_name(manager.func)
    is_suppressed = name == "suppress" and bool(_CATCHES_IMPORT.intersection(map(last_name, manager.args)))
    return is_suppressed or "import" in name
