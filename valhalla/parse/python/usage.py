"""Every unguarded use of an imported name, with the keywords that it is called with."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from msgspec import msgpack

from valhalla.parse.python.checkpoints import loads_of, saved_objects
from valhalla.parse.python.fallbacks import Fallbacks
from valhalla.parse.python.features import features_of
from valhalla.parse.python.nodes import dotted_name, last_name, root_name, text_of, within
from valhalla.parse.python.scopes import Binding, Scope
from valhalla.parse.python.walk import Context, Walk
from valhalla.records.facts.python import Guard, Import
from valhalla.records.facts.usage import UsageFacts, Use

_UNREACHED = Guard.TYPE_CHECKING | Guard.FALLBACK | Guard.DEMANDED
_OWNERS = {
    "launch": "gradio.Blocks",
    "numpy": "torch.Tensor",
    "tostring": "numpy.ndarray",
    "tostring_rgb": "matplotlib.backends.backend_agg.FigureCanvasAgg",
}
# With one of these, the method tells its class even in a file that gets the object from another.
_TELLING_KEYWORDS = {"launch": {"server_name", "server_port", "inbrowser", "favicon_path", "show_api"}}
_DEEPEST_LINE = 8  # of classes in one file, which also ends one that inherits from itself
_Holder = tuple[str, Scope, Binding | None]  # a variable, as one function sees it
_Key = tuple[str, tuple[str, ...] | None, Guard, str, bool, bool]


def usage_of(walk: Walk, source: str, imports: tuple[Import, ...]) -> UsageFacts:
    """The file's usage. `imports` are its own, whose guards are already worked out."""
    fallbacks = Fallbacks(walk)
    firm = [
        i for i in imports if not (i.module.startswith(".") or i.guard.is_optional or fallbacks.cover(i.line))
    ]
    lines: dict[_Key, list[int]] = defaultdict(list)
    for item in firm:
        lines[item.dotted.removesuffix(".*"), None, item.guard, item.symbol, True, False].append(item.line)
    for key, line in _Chains(walk, firm).uses() if firm else ():
        if not fallbacks.cover(line):
            lines[key].append(line)
    for key, line in _telling_methods(walk, firm, imports):
        if not fallbacks.cover(line):
            lines[key].append(line)
    return UsageFacts(
        uses=tuple(Use(*key[:4], tuple(sorted(set(found))), *key[4:]) for key, found in lines.items()),
        packed_features=msgpack.encode(features_of(walk, source, fallbacks)),
        tested=tuple(sorted(set(_tested(walk)))),
        patched=tuple(sorted(set(_patched(walk)))),
        assigned=" ".join(sorted(set(_assigned(walk)))),
        versions_read=tuple(sorted(set(_versions_read(walk)))) if "version" in source else (),
        checkpoint_loads=loads_of(walk) if any(key[0] == "torch.load" for key in lines) else (),
        saved_objects=tuple(dict.fromkeys(saved_objects(walk))) if "save" in source else (),
    )


def _telling_methods(walk: Walk, firm: list[Import], every: tuple[Import, ...]) -> Iterator[tuple[_Key, int]]:
    """Methods whose name tells their class, beside an import of the library or a keyword of its own."""
    tops, mentioned = ({item.module.partition(".")[0] for item in each} for each in (firm, every))
    for call, context in walk.calls_to(*_OWNERS):
        method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
        owner = _OWNERS.get(method, "")
        top = owner.partition(".")[0]
        is_told = top not in mentioned and not _TELLING_KEYWORDS.get(method, set()).isdisjoint(
            _keywords(call)
        )
        if owner and (top in tops or is_told) and not (call.args or context.guard & _UNREACHED):
            if walk.is_imported(call.func):
                continue
            key = f"{owner}.{method}", _keywords(call), context.guard, context.scope.symbol, False, True
            yield key, call.func.end_lineno or call.lineno


class _Chains:
    """Follows `alias.a.b(...)`, and `x.method(...)` where the class of `x` is plain to see."""

    def __init__(self, walk: Walk, firm: list[Import]) -> None:
        self._walk = walk
        self._firm = {(item.bound_as, item.line) for item in firm}
        self._own_names = {*_assigned(walk), *(scope.name for scope in walk.scopes)}
        self._handed: dict[ast.AST, str] = {}
        self._handed = dict(self._handed_imports())
        self._instances = dict(self._instances_by_variable())

    def uses(self) -> Iterator[tuple[_Key, int]]:
        calls = {site.call.func: site.call for site in self._walk.sites}
        node: ast.expr
        roots = {name for name, _ in self._firm} | {name for name, *_ in self._instances}
        names = [each for each in self._walk.names if each[0] in roots and each[1] in calls]
        for root, node, context in (*self._walk.chains, *names):
            call = calls.get(node)
            if call and root in ("self", "") and (method := self._inherited(node, context)):
                is_own = root == "self"  # a subclass may have it, unlike after `super()`
                yield (
                    (method, _keywords(call), context.guard, context.scope.symbol, False, is_own),
                    node.lineno,
                )
            if call and not root and (method := self._method_of_new(node, context)):
                key = method, _keywords(call), context.guard, context.scope.symbol, False, False
                yield key, node.end_lineno or node.lineno
            if root not in roots or context.guard & _UNREACHED:
                continue
            name, is_inferred = self._imported(node), False
            if not name and call and type(node) is ast.Attribute and type(node.value) is ast.Name:
                owner, is_inferred = self._instances.get(self._holder(node, context), ("", False))
                name = owner and f"{owner}.{node.attr}"
            if not isinstance(getattr(node, "ctx", None), ast.Load):
                name = name.rpartition(".")[0]
            if name:
                yield (
                    (
                        name,
                        _keywords(call) if call else None,
                        context.guard,
                        context.scope.symbol,
                        False,
                        is_inferred,
                    ),
                    node.lineno,
                )

    def _method_of_new(self, node: ast.expr, context: Context) -> str:
        """The full name of the method in `Class(...).method`."""
        if type(node) is not ast.Attribute or type(node.value) is not ast.Call or context.guard & _UNREACHED:
            return ""
        is_class = last_name(node.value.func)[:1].isupper()
        owner = self._imported(node.value.func) if is_class else ""
        return owner and f"{owner}.{node.attr}"

    def _inherited(self, node: ast.expr, context: Context) -> str:
        """The full name of the method in `self.method` or `super().method`, by the class's imported base."""
        if type(node) is not ast.Attribute or context.guard & _UNREACHED or not context.scope.functions:
            return ""
        receiver, owner = node.value, context.scope.functions[-1].parent
        is_super = type(receiver) is ast.Call and self._walk.is_builtin(receiver.func, ("super",))
        if not (owner and isinstance(owner.node, ast.ClassDef)) or not (
            is_super or dotted_name(receiver) == "self"
        ):
            return ""
        base = self._base(owner.node) if node.attr not in self._own_names or is_super else ""
        is_direct = len(owner.node.bases) == 1 and self._walk.is_imported(owner.node.bases[0])
        return f"{base}.{node.attr}" if base and (is_direct or not is_super) else ""

    def _base(self, node: ast.ClassDef) -> str:
        """The one imported class that a class of this file descends from."""
        for _ in range(_DEEPEST_LINE):
            if len(node.bases) != 1:
                break
            binding = self._walk.variable(node.bases[0]).sole
            if not (binding and isinstance(binding.node, ast.ClassDef)):
                return (
                    self._imported(node.bases[0]) if type(node.bases[0]) in (ast.Name, ast.Attribute) else ""
                )
            node = binding.node
        return ""

    def _imported(self, node: ast.expr) -> str:
        root, variable = root_name(node), self._walk.variable(node)
        for binding in variable.bindings if variable.is_only_imported else ():
            if (root, binding.node.lineno) in self._firm:
                return self._walk.resolve(node)
        handed = self._handed.get(variable.bindings[0].node) if len(variable.bindings) == 1 else None
        return handed + dotted_name(node)[len(root) :] if handed else ""

    def _handed_imports(self) -> Iterator[tuple[ast.AST, str]]:
        """The parameters that every call gives the import of the same name, as in `build(gr=gr)`."""
        names = {name for name, _ in self._firm}
        takers = {
            function.name: (function, list[ast.Call]())
            for function, context in self._walk.of(ast.FunctionDef)
            if context.scope is self._walk.module and any(each.arg in names for each in function.args.args)
        }
        for site in (site for site in self._walk.sites if site.name in takers) if takers else ():
            takers[site.name][1].append(site.call)
        for function, calls in takers.values():
            for position, parameter in enumerate(function.args.args):
                given = (_argument(call, position, parameter.arg) for call in calls)
                meant = {self._imported(each) if type(each) is ast.Name else "" for each in given}
                if parameter.arg in names and len(meant) == 1 and all(meant):
                    yield parameter, meant.pop()

    def _holder(self, node: ast.expr, context: Context) -> _Holder:
        return root_name(node), context.scope, self._walk.variable(node).sole

    def _instances_by_variable(self) -> Iterator[tuple[_Holder, tuple[str, bool]]]:
        for call, context in self._walk.calls_to("isinstance"):
            if len(call.args) == 2:
                yield from self._instance(call.args[0], call.args[1], context, True)
        for assignment, context in self._walk.of(ast.Assign):
            if type(assignment.value) is ast.Call and last_name(assignment.value.func)[:1].isupper():
                yield from self._instance(assignment.targets[0], assignment.value.func, context, False)
        for item, context in self._walk.of(ast.withitem):
            if isinstance(item.context_expr, ast.Call) and item.optional_vars:
                yield from self._instance(item.optional_vars, item.context_expr.func, context, True)

    def _instance(
        self, variable: ast.expr, kind: ast.expr, context: Context, is_inferred: bool
    ) -> Iterator[tuple[_Holder, tuple[str, bool]]]:
        if not (isinstance(variable, ast.Name) and last_name(kind)[:1].isupper()):
            return
        held = self._walk.variable(variable)
        makers = {dotted_name(b.value.func) if isinstance(b.value, ast.Call) else "" for b in held.bindings}
        if not (held.sole or makers == {dotted_name(kind)}):
            return
        own = self._walk.variable(kind).sole if type(kind) is ast.Name else None
        if own and isinstance(own.node, ast.ClassDef):
            name, is_inferred = self._base(own.node), True
        else:
            name = self._imported(kind)
        if name:
            yield self._holder(variable, context), (name, is_inferred)


def _argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    by_name = (keyword.value for keyword in call.keywords if keyword.arg == name)
    return call.args[position] if position < len(call.args) else next(by_name, None)


def _keywords(call: ast.Call) -> tuple[str, ...]:
    return tuple(keyword.arg or "**" for keyword in call.keywords)


def _tested(walk: Walk) -> Iterator[str]:
    for call, _ in walk.calls_to("hasattr", "getattr"):
        # With no default, only a name that heirs may add is worth spelling as a string.
        is_hook = len(call.args) == 2 and last_name(call.args[0]) == "self"
        is_test = (last_name(call.func), len(call.args)) in (("hasattr", 2), ("getattr", 3))
        if (is_test or is_hook) and (name := text_of(call.args[1])):
            yield name


def _assigned(walk: Walk) -> Iterator[str]:
    yield from (node.attr for node, _ in walk.changed if isinstance(node.ctx, ast.Store))
    yield from (
        name for scope in walk.scopes if scope.is_class for name in scope.variables if "." not in name
    )


def _patched(walk: Walk) -> Iterator[str]:
    for target, _ in walk.changed:
        if isinstance(target.ctx, ast.Store) and walk.is_imported(target):
            yield walk.resolve(target)
    for item, _ in walk.of(ast.Subscript):
        if isinstance(item.ctx, ast.Store) and last_name(item.value) == "modules":
            yield from filter(None, [text_of(item.slice)])
    for call, _ in walk.calls_to("setattr"):
        if len(call.args) == 3 and (name := text_of(call.args[1])):
            yield f"{walk.resolve(call.args[0])}.{name}"


def _versions_read(walk: Walk) -> Iterator[str]:
    """Packages whose version stands in a comparison, or is parsed for one."""
    operands = [side for test, _ in walk.of(ast.Compare) for side in (test.left, *test.comparators)]
    parsers = (name for name in walk.called_names if name.lower().endswith(("version", "parse", "split")))
    operands += [site.call for site in walk.sites_named(parsers)]
    for node in within(operands):
        if last_name(node) in ("__version__", "version_info"):
            yield walk.resolve(node).partition(".")[0]
        elif isinstance(node, ast.Call) and last_name(node.func) == "version" and node.args:
            yield (text_of(node.args[0]) or "").replace("-", "_")
