"""A file's statements, less what has no bearing on whether it loads."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from valhalla.parse.python.nodes import FunctionNode
from valhalla.parse.script.expressions import OPAQUE, each, is_storable, keywords, lowered
from valhalla.records.facts.script import (
    Assign,
    Block,
    Call,
    Constant,
    Constants,
    Define,
    DefineClass,
    Effect,
    Expression,
    For,
    Handler,
    If,
    Import,
    Leave,
    Name,
    Opaque,
    Operation,
    Routine,
    Script,
    Statement,
    Try,
    With,
)

_DEEPEST_BLOCK = 50  # each `elif` is one deeper
# A check of versions or a table of lazy names fits in this. A longer function does the package's real work.
_LONGEST_FUNCTION = 160
_LONGEST_MESSAGE = 200
# Searching a function's text costs a fraction of walking its tree, and errs towards following it.
_EFFECTS = {
    Effect.IMPORTS: ("import ", "import_module(", "__import__("),
    Effect.RAISES: ("raise ", "assert ", "exit("),
    Effect.EDITS: (
        "sys.modules",
        "sys.path",
        "setattr(",
        "globals()",
        "environ[",
        "environ.setd",
        "_getframe",
    ),
}
_SIGNS = [(sign, int(effect)) for effect, signs in _EFFECTS.items() for sign in signs]
_BINDS_ANY_NAME = re.compile(
    r"globals\(\)(?:\[[^\n]*\] *=[^=]|\.update|\.setdefault| *$|[,)])|modules\[__name__\]"
    r"|import (\w+)\n(?:.*\n){0,9}.*setattr\(\1,",
    re.MULTILINE,
)
_EDITS_MODULES = re.compile(r"\.modules(?:\[[^\n]*\] *=[^=]|\.setdefault|\.update)|meta_path")
_MOVES_PATH = re.compile(r"__path__ *(?:\+?=[^=]|\.(?:app|ext|ins))|declare_namespace")
_GLOBAL = re.compile(r"global +(\w+(?: *, *\w+)*) *(?:#|$)", re.MULTILINE)
_RUNS_PIP = re.compile(
    r"""-m pip |["']pip3?["'](?=\s*[,\])+]|[ \t]*(?:#|\n))|"""  # a word of a command, or a variable's value
    r"""(?:system|run|call|Popen|output)\(\s*f?["'][^\n]{0,80}pip3? install"""
)
_QUOTED = re.compile(r"""["']([^\s"']{1,200})["']""")


def script_of(tree: ast.Module, text: str) -> Script:
    """What the parsed text does as it loads."""
    lowering = _Lowering(text.split("\n"), 0)
    body = lowering.block(tree.body)
    # A plain search is many times quicker than a pattern with alternatives, and rules out most files.
    edits_modules = (".modules" in text or "meta_path" in text) and bool(_EDITS_MODULES.search(text))
    is_lazy = edits_modules or "__getattr__" in text
    quoted = _QUOTED.findall(text) if is_lazy else ()
    pip = "install" in text and ("subprocess" in text or "system(" in text) and _RUNS_PIP.search(text)
    return Script(
        body,
        frozenset(name.strip() for names in _GLOBAL.findall(text) for name in names.split(","))
        | lowering.grown,
        lowering.is_open,
        edits_modules,
        ("__path__" in text or "declare_namespace" in text) and bool(_MOVES_PATH.search(text)),
        text.count("\n", 0, pip.start()) + 1 if pip else 0,
        frozenset(word for word in re.findall(r"\w+", " ".join(quoted))),
    )


def routine_of(function: Define) -> Routine | None:
    """The function's text has been through the parser once, in a worker."""
    text = f"if 1:\n{function.text}" if function.text[:1] in " \t" else f"\n{function.text}"
    try:
        with warnings.catch_warnings(action="ignore"):
            node = ast.parse(text).body[0]
    except (SyntaxError, IndexError, RecursionError):
        return None
    node = node.body[0] if isinstance(node, ast.If) else node
    if not isinstance(node, FunctionNode):
        return None
    ast.increment_lineno(node, function.line - 2)
    lowering, args = _Lowering(text.split("\n"), function.line - 2), node.args
    lowering.reads_annotations = False
    positional = [argument.arg for argument in (*args.posonlyargs, *args.args)]
    defaults = dict(zip(reversed(positional), each(reversed(args.defaults)), strict=False))
    defaults |= {a.arg: lowered(d) for a, d in zip(args.kwonlyargs, args.kw_defaults, strict=True) if d}
    is_there = function.has_body or function.has_opening
    body = lowering.block(node.body) if is_there and isinstance(node, ast.FunctionDef) else None
    return Routine(
        tuple(positional),
        tuple(argument.arg for argument in (*args.args, *args.kwonlyargs)),
        defaults,
        args.vararg.arg if args.vararg else "",
        args.kwarg.arg if args.kwarg else "",
        None if lowering.is_cut else body,
        frozenset(lowering.outer),
        lowering.yields,
    )


class _Lowering:
    """Line N of the file is `lines[N - offset - 1]`."""

    def __init__(self, lines: Sequence[str], offset: int) -> None:
        self._lines, self._offset = lines, offset
        self._read: list[set[tuple[str, ...]]] = []  # by the annotations of each open block
        self._classes = 0
        self.reads_annotations = True
        self.is_open = self.is_cut = self.yields = False
        self.grown: set[str] = set()
        self.outer: set[str] = set()

    def block(self, nodes: Sequence[ast.stmt]) -> Block:
        if len(self._read) > _DEEPEST_BLOCK:
            self.is_open = self.is_cut = True
            return ()
        self._read.append(set())
        block = tuple([statement for node in nodes for statement in self._statement(node)])
        self._read.pop()
        return block

    def _statement(self, node: ast.stmt) -> Iterable[Statement]:
        line = node.lineno
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return [self._function(node)]
            case ast.Assign():
                return [Assign(line, each(node.targets), lowered(node.value))]
            case ast.Expr() if type(node.value) is not ast.Constant:
                self.yields |= isinstance(node.value, ast.Yield | ast.YieldFrom)
                return [Assign(line, (), lowered(node.value))]
            case ast.ImportFrom():
                names = tuple((alias.name, alias.asname or alias.name) for alias in node.names)
                self.reads_annotations &= node.module != "__future__" or "annotations" not in dict(names)
                return [Import(line, "." * node.level + (node.module or ""), names)]
            case ast.Import():
                return [Import(line, alias.name, (), alias.asname or "") for alias in node.names]
            case ast.ClassDef():
                self._classes += 1
                body = self.block(node.body)
                self._classes -= 1
                head = each(node.decorator_list), each(node.bases), keywords(node.keywords)
                return [DefineClass(line, node.name, *head, *_methods_apart(body))]
            case ast.AnnAssign():
                return self._annotated(node)
            case ast.AugAssign():
                target = lowered(node.target)
                change = Operation(f"{type(node.op).__name__}=", (target, lowered(node.value)))
                return [Assign(line, (target,), change)]
            case ast.Return():
                return [Leave(line, "Return", lowered(node.value))]
            case ast.Raise():
                return [Leave(line, "Raise", lowered(node.exc) if node.exc else None, _message(node.exc))]
            case ast.Assert():
                error = Leave(line, "Raise", Name(("AssertionError",), line), _message(node.msg))
                return [If(line, lowered(node.test), (), (error,))]
            case ast.Break() | ast.Continue():
                return [Leave(line, type(node).__name__)]
            case ast.Delete():
                return [Assign(line, (), Operation("Delete", each(node.targets)))]
            case ast.Global() | ast.Nonlocal():
                self.outer.update(node.names)
        return self._compound(node)

    def _compound(self, node: ast.stmt) -> Iterable[Statement]:
        line, block = node.lineno, self.block
        match node:
            case ast.If():
                return [If(line, lowered(node.test), block(node.body), block(node.orelse))]
            case ast.For():
                return [
                    For(line, lowered(node.target), lowered(node.iter), block(node.body), block(node.orelse))
                ]
            case ast.While():
                return [For(line, OPAQUE, OPAQUE, block(node.body), block(node.orelse))]
            case ast.Try() | ast.TryStar():
                anything = Name(("BaseException",), line)
                handlers = tuple(
                    Handler(lowered(h.type) if h.type else anything, h.name or "", block(h.body))
                    for h in node.handlers
                )
                return [Try(line, block(node.body), handlers, block(node.orelse), block(node.finalbody))]
            case ast.With():
                body = block(node.body)
                for item in reversed(node.items[:_DEEPEST_BLOCK]):
                    target = lowered(item.optional_vars) if item.optional_vars else None
                    body = (With(line, lowered(item.context_expr), target, body),)
                return body
            case ast.Match():
                self.is_open = True  # by its patterns
                return [If(line, OPAQUE, block(case.body), ()) for case in node.cases]
        return ()

    def _annotated(self, node: ast.AnnAssign) -> Iterator[Statement]:
        if node.value:
            is_field = "ClassVar" not in self._lines[node.annotation.lineno - self._offset - 1]
            yield Assign(node.lineno, (lowered(node.target),), lowered(node.value), is_field)
        if self.reads_annotations and (read := self._new([node.annotation])):
            yield Assign(node.lineno, (), Opaque(read))

    def _function(self, node: FunctionNode) -> Define:
        args = node.args
        heads = [*args.defaults, *args.kw_defaults]
        if self.reads_annotations:
            heads += [
                node.returns,
                *(a.annotation for a in (*args.posonlyargs, *args.args, *args.kwonlyargs)),
            ]
        first, start = node.body[0], node.lineno - self._offset - 1
        lines = list(self._lines[start : (node.end_lineno or 0) - self._offset])
        head = min(part.lineno for part in (first, *getattr(first, "decorator_list", ()))) - node.lineno
        indent = lines[head][: len(lines[head]) - len(lines[head].lstrip())] if 0 < head < len(lines) else ""
        is_apart = bool(indent) and len(indent) == first.col_offset  # else the body starts on the head's line
        if is_apart and type(first) is ast.Expr and type(first.value) is ast.Constant:
            length = (first.end_lineno or 0) - first.lineno + 1
            lines[head : head + length] = [f"{indent}pass", *[""] * (length - 1)]
        text = "\n".join(lines)
        effects = sum({effect for sign, effect in _SIGNS if sign in text})
        self.grown |= {"__all__"} if "__all__" in text and node.name != "__getattr__" else set()
        if effects & Effect.EDITS and node.name not in ("__getattr__", "__dir__"):
            self.is_open |= bool(_BINDS_ANY_NAME.search(text))
        # Objects are not followed, so a method matters only where it can fail or sets up a subclass.
        matters = effects or node.name == "__init_subclass__" or "__dict__" in text
        is_idle = self._classes and args.args and not matters
        is_long = len(lines) - lines.count("") > _LONGEST_FUNCTION and node.name != "__getattr__"
        has_body = not is_apart or not (is_idle or is_long)
        opening = _opening(node) if is_long and not has_body and "yield" not in text else 0
        text = text if has_body else "\n".join([*lines[: opening or head], f"{indent}pass"])
        decorators, read = each(node.decorator_list), self._new(heads)
        return Define(node.lineno, node.name, decorators, read, effects, text, has_body, bool(opening))

    def _new(self, nodes: Iterable[ast.expr | None]) -> tuple[Expression, ...]:
        """What these read that no earlier head has: most repeat `torch.Tensor` and `Optional`."""
        found: list[Expression] = []
        pending = [lowered(node) for node in nodes if node and type(node) is not ast.Constant]
        for part in pending:
            if isinstance(part, Call) or (key := _key(part)) is None:
                found += [] if isinstance(part, Constant | Constants | Opaque) else [part]
            elif not any(key in read for read in self._read):
                self._read[-1].add(key)
                found.append(part)
        return tuple(found)


def _opening(node: FunctionNode) -> int:
    """How many lines of a long function hold the imports that it starts with, as a script's `main` may."""
    imports = (each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom))
    lengths = ((each.end_lineno or 0) - node.lineno + 1 for each in imports)
    return max((length for length in lengths if length <= _LONGEST_FUNCTION), default=0)


def _methods_apart(body: Block) -> tuple[Block, bytes]:
    """The body, and the plain methods that it can do without."""
    if not all(type(each) in (Define, Assign) for each in body):
        return body, b""
    names = Counter(each.name for each in body if type(each) is Define)
    plain = [e for e in body if type(e) is Define and not (e.decorators or e.read) and names[e.name] == 1]
    idle = {id(each): each for each in plain if each.name == "__init__" or not each.name.startswith("__")}
    return tuple(each for each in body if id(each) not in idle), msgspec.msgpack.encode(list(idle.values()))


def _key(part: Expression) -> tuple[str, ...] | None:
    """The same for annotations that are spelt alike."""
    if isinstance(part, Name):
        return part.parts
    if isinstance(part, Operation):
        keys = [
            () if isinstance(each, Constant | Constants | Opaque) else _key(each) for each in part.operands
        ]
        return None if None in keys else (part.operator, *(word for key in keys for word in key or ()))
    return None


def _message(node: ast.expr | None) -> str:
    texts = (
        [n for n in ast.walk(node) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
        if node
        else []
    )
    texts.sort(key=lambda text: (text.lineno, text.col_offset))
    message = " ".join("…".join(str(text.value) for text in texts).split())[:_LONGEST_MESSAGE]
    return message if is_storable(message) else ""
