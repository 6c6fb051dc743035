"""Collects what each routine of a file calls, reads and spells out."""

import ast
import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Raw, msgpack

from valhalla.parse.python.nodes import arguments_of, dotted_name, last_name, root_name, text_of, within
from valhalla.parse.python.scopes import Scope
from valhalla.parse.python.walk import Context, Walk, is_main_guard
from valhalla.records.facts.python import Guard
from valhalla.records.facts.routines import ANY_MODULE, LOAD, MAIN, RETURNED, Reference, Routine, Touch

# Nothing in these leads back into a repo, and they make up most of its names.
_FOUNDATIONS = sys.stdlib_module_names | {"torch", "numpy", "jax", "triton", "einops"}
_IMPORTERS = ("importlib.import_module", "__import__", "pkgutil.resolve_name", "runpy.run_module")
_NAME_LIKE = re.compile(r"[\w.][\w./:+-]{1,160}")
_CONTAINER = re.compile(r"dict|\w*(?:Dict|Munch|Namespace)|ModuleList")
_SCRIPT = re.compile(r"(?<![\w./-])[\w./-]{1,160}\.py\b")


def routines_of(walk: Walk) -> bytes:
    """The file's routines, packed."""
    found: dict[str, dict[tuple[str, Touch, bool], Reference]] = defaultdict(dict)
    takers, last = _takers(walk), None
    for name, touch, use, context in _Uses(walk):
        if context is not last:  # uses come in runs
            last, known = context, found[_routine_of(context)]
            is_nested, is_in_branch = len(context.scope.functions) > 1, Guard.CONDITION in context.guard
        touch = max(touch, Touch.READS) if is_nested else touch
        # The first use may stand in a branch, so the first that does not is kept as well.
        known.setdefault((name, touch, is_in_branch), Reference(name, use.lineno, touch, takers.get(use, "")))

    def references(symbol: str | None) -> Raw:
        return Raw(msgpack.encode(() if symbol is None else tuple(found[symbol].values())))

    main = [node for node, context in walk.of(ast.If) if is_main_guard(node) and not context.scope.symbol]
    routines = [Routine(LOAD, 0, 0, references(LOAD))]
    routines += [Routine(MAIN, n.lineno, n.body[-1].end_lineno or 0, references(MAIN)) for n in main]
    for scope in walk.scopes:
        node = scope.node
        if not isinstance(node, ast.Module) and scope.parent and not scope.parent.functions:
            is_class = isinstance(node, ast.ClassDef)
            is_property = any("property" in last_name(decorator) for decorator in node.decorator_list)
            used, span = references(None if is_class else scope.symbol), (node.lineno, node.end_lineno or 0)
            body = node.body[0].lineno
            keys = tuple(_keys(walk, node))
            routines.append(Routine(scope.symbol, *span, used, keys, is_class, is_property, body))
    return msgpack.encode(routines)


def _takers(walk: Walk) -> dict[ast.expr, str]:
    """For the name of each class whose object is passed to another class, the name of that one."""
    given = [
        (argument, site.context.scope, site.callee)
        for site in walk.sites_named(name for name in walk.called_names if name[:1].isupper())
        for argument in arguments_of(site.call)
    ]
    given += [
        (item, context.scope, RETURNED)
        for statement, context in walk.of(ast.Return)
        if statement.value
        for item in _items(statement.value, context.scope)
    ]
    return {
        value.func: taker
        for argument, scope, taker in given
        for value in _values(argument, scope)[:1]
        if isinstance(value, ast.Call)
    }


def _values(node: ast.expr, scope: Scope) -> list[ast.expr]:
    return scope.values_of(node.id) if isinstance(node, ast.Name) else [node]


def _items(result: ast.expr, scope: Scope) -> Iterator[ast.expr]:
    """What a container holds. A tuple is no whole, but several results."""
    for value in _values(result, scope):
        is_made = isinstance(value, ast.Call) and _CONTAINER.fullmatch(last_name(value.func))
        for part in arguments_of(value) if is_made and isinstance(value, ast.Call) else [value]:
            if isinstance(part, ast.Dict | ast.List):
                yield from part.values if isinstance(part, ast.Dict) else part.elts
            elif is_made:
                yield part


def _routine_of(context: Context) -> str:
    functions = context.scope.functions
    return functions[-1].symbol if functions else MAIN if context.guard & Guard.MAIN else LOAD


def _keys(walk: Walk, node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    for decorator in node.decorator_list:
        top = walk.resolve(getattr(decorator, "func", decorator)).partition(".")[0]
        if top not in _FOUNDATIONS and not hasattr(builtins, top) and top != node.name:
            yield node.name
            yield from filter(None, map(text_of, within(_key_arguments(decorator))))


def _key_arguments(decorator: ast.expr) -> list[ast.expr]:
    """Where a registry's decorator is given a name. Other options may name a config, as Hydra's do."""
    if not isinstance(decorator, ast.Call):
        return []
    return [*decorator.args, *(keyword.value for keyword in decorator.keywords if keyword.arg == "name")]


class _Uses:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._defined = {scope.symbol for scope in walk.scopes if scope.parent is walk.module}
        self._methods = {scope.symbol.rpartition(".")[2] for scope in walk.scopes}
        self._has_star = "*" in walk.aliases

    def __iter__(self) -> Iterator[tuple[str, Touch, ast.expr, Context]]:
        walk, idle = self._walk, set(within(self._idle()))
        called = {site.call.func for site in walk.sites} | set(self._launched())
        known = {*walk.aliases, *self._defined, "self", "cls"}
        for root, node, context in walk.references():
            if (root not in known and node not in called) or node in idle or type(node.ctx) is not ast.Load:
                continue
            if name := self._name(root, node, context.scope, is_called := node in called):
                is_run = is_called and (context.scope.functions or not context.guard & Guard.FUNCTION)
                yield name, Touch.CALLS if is_run else Touch.READS, node, context
        for site in walk.sites:
            if site.callee in _IMPORTERS and site.call.args and not text_of(site.call.args[0]):
                yield ANY_MODULE, Touch.SPELLS, site.call, site.context
        for text, constant, context in walk.texts:
            if constant not in idle:
                is_command = ".py" in text and "python" in text and "\n" not in text
                for name in (
                    _SCRIPT.findall(text) if is_command else [text] * bool(_NAME_LIKE.fullmatch(text))
                ):
                    yield name, Touch.SPELLS, constant, context

    def _idle(self) -> Iterator[ast.expr]:
        """To name a class as a base, a type or in `isinstance` builds none."""
        walk = self._walk
        yield from (node.annotation for node, _ in walk.of(ast.arg) if node.annotation)
        yield from (node.annotation for node, _ in walk.of(ast.AnnAssign))
        yield from (node.returns for node, _ in walk.of(ast.FunctionDef) if node.returns)
        yield from (node.returns for node, _ in walk.of(ast.AsyncFunctionDef) if node.returns)
        yield from (base for node, _ in walk.of(ast.ClassDef) for base in node.bases)
        yield from (kind for call, _ in walk.calls_to("isinstance", "issubclass") for kind in call.args[-1:])
        yield from (argument for call, _ in walk.calls_to("super") for argument in call.args)
        decorators = (
            each
            for node, _ in walk.of(ast.ClassDef, ast.FunctionDef)
            for each in getattr(node, "decorator_list", ())
        )
        yield from (key for each in decorators for key in _key_arguments(each) if text_of(key))
        yield from walk.module.values.get("__all__", ())

    def _launched(self) -> Iterator[ast.expr]:
        """A script hands its `main` to a launcher, as in `fire.Fire(main)`."""
        main = Guard.MAIN
        return (s.call.args[0] for s in self._walk.sites if s.context.guard == main and s.call.args)

    def _name(self, root: str, node: ast.expr, scope: Scope, is_called: bool) -> str:
        if root in self._walk.aliases and self._walk.is_imported(node):
            name = self._walk.resolve(node)
            return "" if name.partition(".")[0] in _FOUNDATIONS else name
        if root in self._defined:
            return dotted_name(node)
        if not isinstance(node, ast.Attribute):
            return root if self._has_star and is_called and not hasattr(builtins, root) else ""
        method = node.attr
        if isinstance(node.value, ast.Name) and root in ("self", "cls"):
            return f"self.{method}" if is_called or method in self._methods else ""
        if not is_called:
            return ""
        if isinstance(node.value, ast.Call) and last_name(node.value.func) == "super":
            return f"super.{method}"
        return f"{self._class_of(node.value, scope)}.{method}"

    def _class_of(self, receiver: ast.expr, scope: Scope) -> str:
        """What made an object that is set only once, by `Class(...)` or `Class.from_pretrained(...)`."""
        values = [receiver] if isinstance(receiver, ast.Call) else scope.values_of(dotted_name(receiver))
        if len(values) != 1 or not isinstance(values[0], ast.Call):
            return ""
        root = root_name(values[0].func)
        if root not in self._defined and not self._walk.is_imported(values[0].func):
            return ""
        maker = self._walk.resolve(values[0].func)
        return "" if maker.partition(".")[0] in _FOUNDATIONS else f"{maker}()"
