"""Functions and classes: size, complexity, annotations, documentation and checks."""

import ast
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

from radon.visitors import ComplexityVisitor

from valhalla.parse.docs.prose import says_more_than
from valhalla.parse.python.nodes import (
    FunctionNode,
    arguments_of,
    decorator_names,
    last_name,
    names_in,
)
from valhalla.parse.python.scopes import Scope
from valhalla.parse.python.walk import Context, Walk
from valhalla.records.facts.python import Class, Function

_DIMENSION = r"(?:\.\.\.|[*#\w][\w.*+/×^\-]*(?: ?[*+/×\-] ?[\w.]+| \w+)?)"
_SHAPE = re.compile(
    rf"(?<![\w\]])[(\[]\s?{_DIMENSION}(?:(?:,| x| ×) ?{_DIMENSION})+,?\s?[)\]]"
    r"|\b(?:[BNCHWTLD]|\d)(?:(?:, ?| ?[x×] ?)[A-Z\d]\w?){2,}\b|\bshape\b ?[:=`(\[]"
    r"|\b(?:of|with|has) (?:the )?shape\b|\b(?:last|first) (?:dim|axis)|\b\d+x\d+\b|形状|维度"
    r"|^#? ?(?:[BN]|bs?)(?:,? (?:[A-Z]\w?|[bchwtnld])(?:\*\w{1,2})*){2,}$"  # a bare `# B H*W C`
    r"|^# ?bs?(?:,[a-z]\w?){2,}$|^# ?(?:bsz|batch(?:_size)?), ?\w"
)
_SHAPE_CODE = re.compile(
    r"\w, ?\w+(?:, ?\*?\w+)* = [\w.]+\.(?:shape|size\(\))|[\"'][\w ().*,]+->[\w ().*]+[\"']"
    r"|assert .*\.(?:shape|ndim|dim\(\)|size\()|\b(?:Float|Int|Bool|Shaped|TensorType)\w*\[[\w., ]*[\"']"
    r"|_[A-Z1][a-z]?(?:x[A-Z1])+[a-z]?\b"
)
_CHECKS_SHAPES = re.compile(r"(?:jax)?typed|typechecked|check_shapes")
_TYPE_COMMENT = re.compile(r"# type: \((?!.*\bAny\b).*\) -> ")
_TENSOR_TYPE = re.compile(r"Tensor|Array|ndarray")
_SCALARS = frozenset({"str", "int", "float", "bool"})
_WRAPPERS = frozenset({"list", "List", "Optional", "Union"})
_LAYER_METHODS = frozenset({"construct", "call"})
_LAYER_BASE = re.compile(r"Layer|Model|Cell|Module|Block|Net|Loss")
_ASSERTING = re.compile(
    r"(?i)^_*(?:assert|check_|_check$|validate|verify|expect|compare_)|^(?:raises|warns|fail|gradcheck|"
    r"gradgradcheck|opcheck|check_grads|deprecated_call)$"
)
_DECISIONS = (
    ast.If,
    ast.IfExp,
    ast.For,
    ast.AsyncFor,
    ast.While,
    ast.ExceptHandler,
    ast.Assert,
    ast.match_case,
)
_HAVE_ELSE = (ast.For, ast.AsyncFor, ast.While, ast.Try)
# radon costs more than the parse, so it sees only functions that could be too complex or too long.
_WORTH_MEASURING = 20
_LONG = 150  # the length at which complex-function reports


class Definitions:
    """Builds the records of a file's functions and classes."""

    def __init__(self, walk: Walk, lines: list[str], comments: dict[int, str], prose: set[int]) -> None:
        self.walk, self.lines, self.comments, self.prose = walk, lines, comments, prose
        docstrings = _docstring_spans([walk.module, *walk.scopes])
        is_code = [bool(line) and line[0] != "#" for line in map(str.lstrip, lines)]
        for first, last in docstrings:
            is_code[first - 1 : last] = [False] * len(is_code[first - 1 : last])
        self._code_before = list(itertools.accumulate(is_code, initial=0))
        self.statements = _per_function([context for _, context in walk.statements()])
        self.most_paths = _most_paths(walk)
        self.checks = _per_function(_checks(walk))
        documented = (s for s in walk.scopes if len(s.functions) > 1 and _has_docs(s))
        self._around_docs = {outer for scope in documented for outer in scope.functions[1:]}
        self.calls: dict[Scope, list[str]] = defaultdict(list)
        own = {
            s.symbol if s.parent is walk.module else f"self.{s.node.name}"
            for s in walk.scopes
            if isinstance(s.node, FunctionNode)
        }
        # A function that is handed to a launcher or a `map` is called there.
        handed: dict[ast.expr, str] = {node: name for name, node, _ in walk.names if name in own}
        methods = ((node, f"self.{node.attr}") for root, node, _ in walk.chains if root == "self")
        handed |= {node: name for node, name in methods if name in own and type(node.value) is ast.Name}
        for site in walk.sites:
            for scope in site.context.scope.functions:
                self.calls[scope] += site.callee, *filter(None, map(handed.get, arguments_of(site.call)))

    def code_lines(self, first: int, last: int) -> int:
        """Lines in the span that are not blank, comment or docstring."""
        return (
            self._code_before[min(last, len(self.lines))] - self._code_before[min(first - 1, len(self.lines))]
        )

    def functions(self) -> tuple[Function, ...]:
        """Every function, nested ones too."""
        return tuple(self._function(s, s.node) for s in self.walk.scopes if isinstance(s.node, FunctionNode))

    def classes(self) -> tuple[Class, ...]:
        """Every class."""
        return tuple(self._class(s, s.node) for s in self.walk.scopes if isinstance(s.node, ast.ClassDef))

    def _class(self, scope: Scope, node: ast.ClassDef) -> Class:
        docstring = scope.docstring or ""
        bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        return Class(
            scope.symbol,
            node.lineno,
            tuple(map(self.walk.resolve, bases)),
            _is_public(scope),
            bool(docstring.strip()),
            _is_documented(node, docstring),
            bool(docstring) or self._has_comment(node, node.body[0].lineno),
            _tells_shape(docstring),
        )

    def _has_comment(self, node: ast.ClassDef | FunctionNode, last: int) -> bool:
        first = min(part.lineno for part in (node, *node.decorator_list))
        return not self.comments.keys().isdisjoint(range(first - 1, last + 1))

    def _has_type_comment(self, node: FunctionNode) -> bool:
        """The older way to annotate, which TorchScript kept alive."""
        comments = (self.comments.get(line, "") for line in range(node.lineno, node.body[0].lineno))
        return any(map(_TYPE_COMMENT.match, comments))

    def _function(self, scope: Scope, node: FunctionNode) -> Function:
        first, last = node.lineno, node.end_lineno or node.lineno
        docstring = scope.docstring or ""
        annotations = _annotations(scope, node)
        decorators = [d.func if isinstance(d, ast.Call) else d for d in node.decorator_list]
        notes = itertools.chain([docstring], filter(None, map(self.comments.get, range(first, last + 1))))
        code_lines = self.code_lines(node.body[0].lineno, last)
        takes_tensors = _takes_tensors(scope, node)
        return Function(
            symbol=scope.symbol,
            line=first,
            code_lines=code_lines,
            statements=self.statements[scope] - bool(docstring),
            complexity=_complexity(node)
            if self.most_paths[scope] >= _WORTH_MEASURING or code_lines > _LONG
            else None,
            is_public=_is_public(scope),
            is_nested=len(scope.functions) > 1,
            slots=len(annotations),
            typed_slots=len(annotations)
            if self._has_type_comment(node)
            else sum(map(_is_informative, annotations)),
            has_docstring=bool(docstring.strip()),
            is_documented=_is_documented(node, docstring),
            is_commented=not self.prose.isdisjoint(range(first - 1, last + 1)) or scope in self._around_docs,
            has_remark=bool(docstring) or self._has_comment(node, last),
            takes_tensors=takes_tensors,
            notes_shapes=takes_tensors
            and (
                any(_CHECKS_SHAPES.fullmatch(last_name(decorator)) for decorator in decorators)
                or any(map(_tells_shape, notes))
                or any(map(_shows_shape, self.lines[first - 1 : last]))
            ),
            checks=self.checks[scope],
            calls=tuple(dict.fromkeys(self.calls.get(scope, ()))),
            decorators=tuple(map(self.walk.resolve, decorators)),
        )


def _is_documented(node: ast.ClassDef | FunctionNode, docstring: str) -> bool:
    """A decorator such as `add_start_docstrings` supplies the text too."""
    return says_more_than(docstring, node.name) or any("docstring" in name for name in decorator_names(node))


def _has_docs(scope: Scope) -> bool:
    return says_more_than(scope.docstring or "", scope.symbol)


def is_real_assert(node: ast.Assert) -> bool:
    """`assert True` and an assert of a tuple can never fail."""
    return not (isinstance(node.test, ast.Tuple) or (isinstance(node.test, ast.Constant) and node.test.value))


def _checks(walk: Walk) -> Iterable[Context]:
    yield from (context for node, context in walk.of(ast.Assert) if is_real_assert(node))
    for node, context in walk.of(ast.Raise):
        body = context.scope.node.body
        if node not in body[:2] or len(body) > 2:  # a body that only raises is an abstract method
            yield context
    for site in walk.sites_named(n for n in walk.called_names if _hands_on(n) or _is_asserting(n)):
        call, name = site.call, site.name
        name = last_name(call.args[0]) if call.args and _hands_on(name) else name
        if _is_asserting(name):
            is_vacuous = bool(call.args) and all(isinstance(argument, ast.Constant) for argument in call.args)
            if not (is_vacuous and name.startswith("assert") and "_" not in name):
                yield site.context


def _hands_on(name: str) -> bool:
    return name == "partial" or "map" in name


@lru_cache(maxsize=4096)
def _is_asserting(name: str) -> bool:
    return bool(_ASSERTING.match(name))


@lru_cache(maxsize=20_000)  # model files repeat one another's lines
def _shows_shape(line: str) -> bool:
    return bool(_SHAPE_CODE.search(line))


@lru_cache(maxsize=4096)
def _tells_shape(text: str) -> bool:
    return bool(_SHAPE.search(text))


def _most_paths(walk: Walk) -> Counter[Scope]:
    """For each function, a bound on the paths that radon can count beyond the first."""
    contexts = [context for _, context in walk.of(*_DECISIONS)]
    contexts += [context for node, context in walk.of(*_HAVE_ELSE) if getattr(node, "orelse", None)]
    contexts += [context for node, context in walk.of(ast.BoolOp) for _ in node.values[1:]]
    contexts += [context for node, context in walk.of(ast.comprehension) for _ in range(1 + len(node.ifs))]
    return _per_function(contexts)


def _per_function(contexts: Iterable[Context]) -> Counter[Scope]:
    found: Counter[Scope] = Counter()
    for scope, count in Counter(map(attrgetter("scope"), contexts)).items():
        for function in scope.functions:
            found[function] += count
    return found


def _docstring_spans(scopes: list[Scope]) -> list[tuple[int, int]]:
    firsts = (scope.node.body[0] for scope in scopes if scope.docstring is not None)
    return [(first.lineno, first.end_lineno or 0) for first in firsts]


def _is_public(scope: Scope) -> bool:
    *owners, name = scope.symbol.split(".")
    is_local = bool(scope.parent and scope.parent.functions)
    is_hidden = name.startswith("_") and name not in ("__init__", "__call__")
    return not (is_local or is_hidden or any(owner.startswith("_") for owner in owners))


def _parameters(scope: Scope, node: FunctionNode) -> list[ast.arg]:
    positional = [*node.args.posonlyargs, *node.args.args]
    is_method = scope.parent is not None and isinstance(scope.parent.node, ast.ClassDef)
    is_bound = is_method and "staticmethod" not in map(last_name, node.decorator_list)
    return [*positional[is_bound:], *node.args.kwonlyargs]


def _annotations(scope: Scope, node: FunctionNode) -> list[ast.expr | None]:
    """The annotation of each parameter, and of the result where the function returns one."""
    annotations = [parameter.annotation for parameter in _parameters(scope, node)]
    return [*annotations, node.returns] if scope.has_result else annotations


def _is_informative(annotation: ast.expr | None) -> bool:
    if annotation is None:
        return False
    names = names_in(annotation) - {"typing", "t", "Optional"}
    written = annotation.value if isinstance(annotation, ast.Constant) else None
    return written not in ("Any", "object") and not (names and names <= {"Any", "object"})


def _takes_tensors(scope: Scope, node: FunctionNode) -> bool:
    parameters = _parameters(scope, node)
    owner = scope.parent.node if scope.parent else None
    # Keras's `call` and MindSpore's `construct` are everyday words, so they count only in a layer.
    if isinstance(owner, ast.ClassDef) and (
        (node.name == "forward" and owner.bases)
        or (node.name in _LAYER_METHODS and any(map(_may_be_layer, owner.bases)))
    ):
        return any(not _is_plain(parameter.annotation) for parameter in parameters)
    return any(
        _TENSOR_TYPE.search(name) for p in parameters if p.annotation for name in names_in(p.annotation)
    )


def _may_be_layer(base: ast.expr) -> bool:
    return bool(_LAYER_BASE.search(last_name(base)))


def _is_plain(annotation: ast.expr | None) -> bool:
    """Whether the type is text or numbers. A bare `list` may hold tensors."""
    names = names_in(annotation) if annotation else set()
    return bool(names & _SCALARS) and names <= _SCALARS | _WRAPPERS


def _complexity(node: FunctionNode) -> int | None:
    try:
        return int(ComplexityVisitor.from_ast(node).functions[0].complexity)
    except RecursionError:
        return None
