"""The condition under which the body of a `try` succeeds."""

import ast
from collections.abc import Iterator, Sequence

from valhalla.parse.conditions.expressions import Translator
from valhalla.parse.python.nodes import last_name, within
from valhalla.parse.python.walk import BROAD, Walk, caught_names
from valhalla.records.facts.conditions import OPAQUE, Op, Term, call, conjunction, make, text
from valhalla.records.facts.python import Guard

_MISSING = frozenset({"ImportError", "ModuleNotFoundError", "PackageNotFoundError", "DistributionNotFound"})
_LOOK_UPS = ("import_module", "__import__", "get_distribution", "version")
_RENAMED_IN_3 = {
    "urllib": ("urllib", "urllib2", "urlparse"),
    "collections": ("collections",),
    "configparser": ("ConfigParser",),
    "queue": ("Queue",),
    "io": ("StringIO", "cStringIO"),
}
# A longer body under a broad handler is work that happens to import something.
_LONGEST_PROBE = 6


def caught_by(handlers: Sequence[ast.ExceptHandler]) -> set[str]:
    """The types that any of the handlers catches."""
    return {name for handler in handlers for name in caught_names(handler) or ["BaseException"]}


def probe_in(
    node: ast.Try | ast.TryStar | ast.With, caught: set[str], names: Translator, walk: Walk
) -> Term | None:
    """What the statement finds out, where it is there to see whether an import or a name exists."""
    body, line = node.body, node.lineno
    if caught & _MISSING or (caught & BROAD and _leads_with_import(body)):
        others = [name for handler in getattr(node, "handlers", ()) for name in _imported(handler.body)]
        sure = _imported_anyway(walk) | {name for name in _imported(body) if _is_for_python_2(name, others)}
        tests = [
            make(Op.IMPORTS, _stake(name, others, sure), text(name), line=line)
            for name in _imported(body)
            if name not in sure
        ]
        tests += [make(Op.IMPORTS, "", name, line=line) for name in _looked_up(body, names)]
        # The body may also raise the error itself, or fail for another reason.
        is_sure = not any(isinstance(s, ast.If | ast.Raise | ast.Assert) or _is_work(s) for s in body)
        return conjunction(tests if is_sure else [*tests, OPAQUE]) if tests else None
    if "AttributeError" in caught and len(body) == 1 and isinstance(body[0], ast.Assign | ast.Expr):
        value = names.term(body[0].value)
        if value.op is Op.NAME and "." in value.text:
            owner, _, member = value.text.rpartition(".")
            return call("hasattr", Term(Op.NAME, owner, (), True, 1, line), text(member))
    return None


def is_worth_telling(node: ast.Try | ast.TryStar, is_nested: bool) -> bool:
    """In a function, a broad handler around an import and some work is there for the work."""
    has_work = any(isinstance(part, ast.Call) for part in within(node.body))
    return not (is_nested and has_work) or bool(caught_by(node.handlers) & _MISSING)


def success_of(body: Sequence[ast.stmt], names: Translator) -> Term:
    """For any other `try`: that its first question about the environment can be answered."""
    for statement in body[:_LONGEST_PROBE]:
        value = getattr(statement, "value", None) or getattr(statement, "test", None)
        if isinstance(statement, ast.Assert | ast.Expr):
            break
        if value and (term := names.term(value)).is_live:
            return make(Op.WORKS, "", term)
    return OPAQUE


def _leads_with_import(body: Sequence[ast.stmt]) -> bool:
    """Whether an import is the first thing that can fail, and only imports or a few steps follow."""
    risky = [s for s in body if not isinstance(getattr(s, "value", None), ast.Constant)]
    is_import = [isinstance(statement, ast.Import | ast.ImportFrom) for statement in risky]
    return any(is_import[:1]) and (all(is_import) or len(body) <= _LONGEST_PROBE)


def _is_work(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Call) and last_name(value.func) not in (*_LOOK_UPS, "print", "info", "debug")


def _top(name: str) -> str:
    return name.partition(".")[0]


def _imported(block: Sequence[ast.stmt]) -> Iterator[str]:
    for statement in block:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (f"{statement.module}." if statement.module else "")
            yield (module + statement.names[0].name).removesuffix(".*")


def _looked_up(block: Sequence[ast.stmt], names: Translator) -> Iterator[Term]:
    for statement in block:
        value = getattr(statement, "value", None)
        value = value.value if isinstance(value, ast.Attribute) else value
        if isinstance(value, ast.Call) and value.args and last_name(value.func) in _LOOK_UPS:
            name = names.term(value.args[0])
            if name.op in (Op.TEXT, Op.PARAMETER):
                yield name


def _is_for_python_2(name: str, fallbacks: list[str]) -> bool:
    """Whether the handler only gives Python 2's spelling of a module that every Python 3 has."""
    return _top(name) in _RENAMED_IN_3 and any(
        _top(other) in _RENAMED_IN_3[_top(name)] for other in fallbacks
    )


def _imported_anyway(walk: Walk) -> set[str]:
    """What the file cannot load without."""
    plain = [node for node, context in walk.of(ast.Import, ast.ImportFrom) if context.guard is Guard.NONE]
    return set(_imported(plain))


def _stake(name: str, fallbacks: list[str], sure: set[str]) -> str:
    """The marks of an import: "name" if the file counts on the package anyway, so that only a name in it
    is at stake, and "twin" if the handler imports the same name from elsewhere.
    """
    is_known = "." in name and _top(name) in map(_top, (*fallbacks, *sure))
    has_twin = name.rpartition(".")[2] in (other.rpartition(".")[2] for other in fallbacks)
    return " ".join(["name"] * is_known + ["twin"] * has_twin)
