"""Reads a library's file: its outline, its definitions and what it does as it loads, and nothing more."""

import ast
import re
from collections.abc import Iterator

from msgspec.structs import asdict

from scripts.api_history.interface import Definition, DefinitionKind, Interface
from valhalla.parse.python.nodes import FunctionNode, decorator_names, dotted_name, last_name, text_of, within
from valhalla.parse.python.outline import listed_exports, outline_of
from valhalla.parse.python.parse import parse
from valhalla.parse.python.scopes import Binding, Scope
from valhalla.parse.python.walk import Walk
from valhalla.parse.text import decode
from valhalla.records.facts.python import Guard

_MAY_SKIP = (ast.Try, ast.TryStar, ast.For, ast.While, ast.With, ast.Match, ast.IfExp, ast.BoolOp)
# What a function must spell to change the names of its module or class. Others are not walked.
_REACHES_OUT = re.compile(
    r"(?:self|cls)\.\w+ *(?:[:,][^=\n(]*)?=(?!=)|global|modules|setattr|import |__all__|__path__"
)


def interface_of(data: bytes) -> Interface:
    """For a `.py` or `.pyi` file. Raises UnreadableFileError."""
    source = decode(data, is_python=True)
    tree, lines = parse(source), source.split("\n")
    walk = Walk(
        tree, lambda node: bool(_REACHES_OUT.search("\n".join(lines[node.lineno - 1 : node.end_lineno])))
    )
    outline, listed = outline_of(walk), listed_exports(walk)
    spelled = within([tree]) if outline.is_dynamic else []
    deferred = (
        set(within(scope.node for scope in walk.scopes if scope.functions))
        if not all(map(text_of, listed))
        else ()
    )
    return Interface(
        **asdict(outline),
        definitions=_Definitions(walk).of(walk.module),
        listed=tuple(filter(None, map(text_of, within(listed)))),
        lists_more=any(text_of(item) is None and item not in deferred for item in listed),
        strings=tuple(sorted(set(filter(None, map(text_of, spelled))))),
        patches=tuple(_patches(walk)),
        raises=any(isinstance(statement, ast.Raise) for statement in walk.tree.body),
    )


def _skippable_lines(walk: Walk) -> set[int]:
    """Lines that loading may skip."""
    return {
        line
        for node, context in walk.of(ast.If, *_MAY_SKIP)
        if isinstance(node, ast.stmt | ast.expr) and not context.guard & Guard.FUNCTION
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }


def _patches(walk: Walk) -> Iterator[str]:
    for node, context in walk.of(ast.Attribute):
        if type(node.ctx) is ast.Store and not context.scope.functions:
            yield dotted_name(node)
    for call, context in walk.of(ast.Call):
        if not context.scope.functions and walk.is_builtin(call.func, {"setattr"}) and len(call.args) == 3:
            yield f"{dotted_name(call.args[0])}.{text_of(call.args[1]) or '*'}"


class _Definitions:
    def __init__(self, walk: Walk) -> None:
        self._scopes: dict[ast.AST, Scope] = {scope.node: scope for scope in walk.scopes}
        self._fields = {node.target for node, _ in walk.of(ast.AnnAssign)}
        self._unsure = _skippable_lines(walk)
        self._unsure.update(  # where a function sets a global
            line
            for node, context in walk.of(ast.Global)
            for line in range(node.lineno, (context.scope.node.body[-1].end_lineno or 0) + 1)
        )
        self._attributes: dict[object, list[tuple[str, int]]] = {}
        for node, context in walk.of(ast.Attribute, ast.Call):
            match node:
                case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()):
                    pass
                case ast.Call(ast.Name("setattr"), [ast.Name("self" | "cls"), *_]):
                    name = "*"
                case _:
                    continue
            self._attributes.setdefault(context.names.attributes, []).append((name, node.lineno))

    def of(self, scope: Scope) -> dict[str, tuple[Definition, ...]]:
        found: dict[str, tuple[Definition, ...]] = {}
        for name, variable in scope.variables.items():
            for binding in variable.bindings:
                if not binding.unbinds:
                    found[name] = (*found.get(name, ()), self._definition(binding))
                elif binding.node.lineno not in self._unsure:
                    found.pop(name, None)
        for name, line in self._attributes.get(scope, ()) if scope.is_class else ():
            found.setdefault(name, (Definition(DefinitionKind.VALUE, line),))
        return found

    def _definition(self, binding: Binding) -> Definition:
        node = binding.node
        place = node.lineno, node.lineno not in self._unsure
        if binding.imported:
            return Definition(DefinitionKind.IMPORT, *place, binding.imported)
        if not isinstance(node, ast.ClassDef | FunctionNode):
            named = dotted_name(binding.value) if binding.value else "()"
            if node in self._fields or named.startswith("()"):
                return Definition(
                    DefinitionKind.FIELD if node in self._fields else DefinitionKind.VALUE, *place
                )
            return Definition(DefinitionKind.ALIAS, *place, named)
        decorators = tuple(decorator_names(node))
        if isinstance(node, FunctionNode):
            names = [parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)]
            parameters = (*names, "**") if node.args.kwarg else tuple(names)
            return Definition(DefinitionKind.FUNCTION, *place, parameters=parameters, decorators=decorators)
        return Definition(
            DefinitionKind.CLASS,
            *place,
            decorators=decorators,
            bases=tuple(dotted_name(b.value if isinstance(b, ast.Subscript) else b) for b in node.bases),
            metaclass=next((last_name(k.value) for k in node.keywords if k.arg == "metaclass"), None),
            members=self.of(self._scopes[node]),
        )
