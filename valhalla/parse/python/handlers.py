"""Decides what each exception handler does with the error."""

import ast
import re

from valhalla.parse.python.nodes import dotted_name, last_name, text_of, within
from valhalla.parse.python.scopes import Scope
from valhalla.parse.python.walk import Walk, caught_names
from valhalla.records.facts.python import Handler, Handling

_BROAD = ("BaseException", "Exception")
_REPORTING = re.compile(
    r"(?i)print|log|warn|error|exception|fatal|critical|traceback|exc_info|format_exc|report|notify|"
    r"(?:^|\.)_?(?:exit|quit|abort|fail|skip|xfail|info|debug|write|echo|set_trace|post_mortem|breakpoint)$"
)
_LOGS = re.compile(
    r"(?i)(?:^|\.)(?:print|warn|warning|error|critical|info|debug|log|echo)$|std(?:err|out)\.write$"
)
_READS_ERROR = re.compile(r"traceback|exc_info|_exc$|exception")
_SAYS_FAILURE = re.compile(r"(?i)error|fail|invalid|unable|cannot|could not|失败|错误|异常")
_TEARDOWN = re.compile(
    r"(?i)^_*a?(?:close|shutdown|clean_?up|teardown|terminate|kill|unlink|remove|rmtree|rmdir|destroy|release|"
    r"del__|exit__|empty_cache|ipc_collect|cancel|disconnect|stop|abort|mkdir|makedirs)"
)
_PREDICATE = re.compile(r"(?i)^_*(?:is|has|can|supports?|try|maybe|safe)(?:_|$)|available|_exists$")
_PLAIN_CALLS = frozenset({"str", "int", "float", "list", "dict", "set", "tuple", "len", "sleep", "append"})
_WORK = re.compile(r"(?i)load|save|dump|read|write|open|forward|backward|step|generate|encode|decode|predict")
_FAILURE_LIST = re.compile(r"(?i)(?:skip|fail|bad|broken|invalid|missing|corrupt)\w*\.(?:append|add)$")
_CAN_FAIL_OTHERWISE = (
    ast.Call,
    ast.Subscript,
    ast.BinOp,
    ast.AugAssign,
    ast.Assert,
    ast.Raise,
    ast.alias,
    ast.Await,
    ast.Delete,
)
_LONG_BLOCK = 6  # statements; a handler around so many cannot be there for one expected failure
_STAND_INS = re.compile(r"zeros|ones|empty|full|rand|tensor|Tensor|^(?:as)?array|^new$")


def handlers_of(walk: Walk) -> tuple[Handler, ...]:
    """Every `except` block and `contextlib.suppress`, in source order."""
    found = []
    last_efforts: set[ast.AST] = set()  # what a handler tries on the way to raising or reporting its error
    for node, context in sorted(walk.of(ast.Try, ast.TryStar), key=lambda pair: pair[0].lineno):
        assert isinstance(node, ast.Try | ast.TryStar)
        for handler in node.handlers:
            handling = _handling(node, handler, context.scope, walk)
            if handling in (Handling.RAISES, Handling.REPORTS, Handling.MENTIONS):
                last_efforts.update(handler.body)
            elif node in last_efforts:
                handling = Handling.CLEANS_UP
            found.append(_handler(handler.lineno, caught_names(handler), node.body, handling, context.scope))
    for block, context in walk.of(ast.With):
        for manager in (item.context_expr for item in block.items):
            if isinstance(manager, ast.Call) and walk.resolve(manager.func) == "contextlib.suppress":
                caught = list(map(last_name, manager.args)) or ["nothing"]
                handling = _suppression(block.body, context.scope)
                found.append(_handler(block.lineno, caught, block.body, handling, context.scope))
    return tuple(sorted(found, key=lambda handler: handler.line))


def _handler(line: int, caught: list[str], body: list[ast.stmt], handling: Handling, scope: Scope) -> Handler:
    broad = next((name for name in _BROAD if name in caught), None)
    name = broad or ", ".join(caught) or "bare except"
    is_broad = broad is not None or not caught
    tried = body[0].lineno, body[-1].end_lineno or 0
    return Handler(line, scope.symbol, name, is_broad, handling, _only_imports(body), _matters(body), tried)


def _matters(body: list[ast.stmt]) -> bool:
    parts = list(within(body))
    return sum(isinstance(part, ast.stmt) for part in parts) >= _LONG_BLOCK or any(
        _WORK.search(last_name(part.func)) and not _converts_text(part) and not _fetches_ahead(part, body)
        for part in parts
        if isinstance(part, ast.Call)
    )


def _fetches_ahead(call: ast.Call, body: list[ast.stmt]) -> bool:
    """A download whose result is dropped only warms a cache; whoever needs the file fails in the open."""
    is_dropped = any(isinstance(statement, ast.Expr) and statement.value is call for statement in body)
    return is_dropped and "download" in last_name(call.func)


def _converts_text(call: ast.Call) -> bool:
    """`data.decode("utf-8")`, unlike a tokenizer's or a model's `decode`."""
    return last_name(call.func) in ("encode", "decode") and all(map(text_of, call.args))


def _counts_one(node: ast.AST) -> bool:
    """`failed += 1` keeps a record of the error, whereas `loss += 0` stands in for a result."""
    return isinstance(node, ast.AugAssign) and isinstance(node.value, ast.Constant) and node.value.value == 1


def _lists_failure(call: ast.Call) -> bool:
    return bool(_FAILURE_LIST.search(dotted_name(call.func)))


def _suppression(body: list[ast.stmt], scope: Scope) -> Handling:
    if _is_optional_extra(body, scope) or _PREDICATE.search(scope.symbol.rpartition(".")[2]):
        return Handling.PROBES
    return Handling.CLEANS_UP if _tears_down(body, scope) else Handling.DROPS


def _is_optional_extra(body: list[ast.stmt], scope: Scope) -> bool:
    """Whether a package is imported for use inside the block alone, so that nothing else misses it."""
    if not _only_imports(body):
        return False
    inside = set(within(body))
    names = {(part.asname or part.name).partition(".")[0] for part in inside if isinstance(part, ast.alias)}
    uses = {part for part in ast.walk(scope.node) if isinstance(part, ast.Name) and part.id in names}
    # At the top level, a name that the file never uses is there for other modules to import.
    return uses <= inside and bool(uses or scope.functions)


def _handling(node: ast.Try | ast.TryStar, handler: ast.ExceptHandler, scope: Scope, walk: Walk) -> Handling:
    parts = list(within(handler.body))
    calls = [part for part in parts if isinstance(part, ast.Call)]
    if any(isinstance(part, ast.Raise | ast.Assert) for part in parts):
        return Handling.RAISES
    only_logs = _only_logs(handler, parts, walk)
    if not only_logs and (
        _reports(handler, parts, scope) or any(_REPORTING.search(walk.resolve(c.func)) for c in calls)
    ):
        return Handling.REPORTS
    if _is_probe(node, handler, scope) or _is_optional_extra(node.body, scope):
        return Handling.PROBES
    if _tears_down(node.body, scope):
        return Handling.CLEANS_UP
    if only_logs:
        return Handling.RETRIES if _is_retry_loop(node, handler, scope) else Handling.MENTIONS
    if any(map(_counts_one, parts)) or any(map(_lists_failure, calls)):
        return Handling.REPORTS
    if any(map(_does_work, calls)) or _is_retry_loop(node, handler, scope):
        return Handling.RETRIES
    return Handling.DROPS if _is_empty(handler) else Handling.SUBSTITUTES


def _only_logs(handler: ast.ExceptHandler, parts: list[ast.AST], walk: Walk) -> bool:
    """Whether the block logs something and moves on, with no way for the error to get into the text."""
    steps = [s for s in handler.body if not _moves_on(s)]
    calls = [s.value for s in steps if isinstance(s, ast.Expr) and isinstance(s.value, ast.Call)]
    if not steps or len(calls) < len(steps) or not all(_LOGS.search(walk.resolve(c.func)) for c in calls):
        return False
    names = [part.arg or "" for part in parts if isinstance(part, ast.keyword)]
    names += [walk.resolve(part) for part in parts if isinstance(part, ast.Name | ast.Attribute)]
    return handler.name not in names and not any(map(_READS_ERROR.search, names))


def _moves_on(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.Pass | ast.Continue | ast.Break)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        or (isinstance(statement, ast.Return) and statement.value is None)
    )


def _is_empty(handler: ast.ExceptHandler) -> bool:
    """Whether the block does nothing beyond moving on, or keeping the error in a variable."""
    return all(_moves_on(statement) or _kept_as(statement, handler) for statement in handler.body)


def _kept_as(statement: ast.stmt, handler: ast.ExceptHandler) -> str | None:
    match statement:
        case ast.Assign(targets=[ast.Name(id=kept)], value=ast.Name(id=name)) if name == handler.name:
            return kept
    return None


def _reports(handler: ast.ExceptHandler, parts: list[ast.AST], scope: Scope) -> bool:
    if any(_SAYS_FAILURE.search(text) for part in parts if (text := text_of(part))):
        return True
    kept = [name for statement in handler.body if (name := _kept_as(statement, handler))]
    uses = sum(isinstance(part, ast.Name) and part.id == handler.name for part in parts)
    if uses > len(kept):
        return True
    # An error kept in a local counts only if something reads that local; a global may be read elsewhere.
    if kept and (
        not scope.functions or any(isinstance(s, ast.Nonlocal | ast.Global) for s in scope.node.body)
    ):
        return True
    return bool(kept) and any(
        isinstance(part, ast.Name) and part.id in kept and isinstance(part.ctx, ast.Load)
        for part in ast.walk(scope.node)
    )


def _only_imports(body: list[ast.stmt]) -> bool:
    imports = [s for s in body if isinstance(s, ast.Import | ast.ImportFrom)]
    return bool(imports) and len(body) - len(imports) <= 2


def _is_probe(node: ast.Try | ast.TryStar, handler: ast.ExceptHandler, scope: Scope) -> bool:
    if _only_imports(node.body) and (not _is_empty(handler) or _has_default(node, scope)):
        return True
    if any(isinstance(statement, ast.Import | ast.ImportFrom) for statement in handler.body):
        return True
    if len(node.body) <= 2 and any(_asks_environment(part) for part in within(node.body)):
        return True
    if all(map(_sets_up_process, node.body)) or _only_looks(node.body):
        return True
    last = handler.body[-1]
    answer = last.value if isinstance(last, ast.Return | ast.Assign) else None
    is_yes_or_no = isinstance(answer, ast.Constant) and isinstance(answer.value, bool)
    return is_yes_or_no or bool(_PREDICATE.search(scope.symbol.rpartition(".")[2]))


def _only_looks(body: list[ast.stmt]) -> bool:
    """A short block that reads an attribute and calls nothing asks whether it is there."""
    kinds = {type(part) for part in within(body)}
    return len(body) <= 2 and ast.Attribute in kinds and kinds.isdisjoint(_CAN_FAIL_OTHERWISE)


def _sets_up_process(statement: ast.stmt) -> bool:
    """A variable that only a cluster sets, or a start method that can be set only once."""
    if isinstance(statement, ast.Assign):
        return all(
            last_name(getattr(side, "value", side)) == "environ"
            for side in (*statement.targets, statement.value)
        )
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and last_name(call.func) == "set_start_method"


def _asks_environment(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) in (
        "version",
        "get_distribution",
        "is_available",
    )


def _has_default(node: ast.Try | ast.TryStar, scope: Scope) -> bool:
    """Whether a name that the `try` binds was given a value beforehand, as in `HAS_APEX = False`."""
    parts = list(within([*node.body, *node.orelse]))
    bound = [part.asname or part.name for part in parts if isinstance(part, ast.alias)]
    bound += [part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
    return any(value.lineno < node.lineno for name in bound for value in scope.values_of(name))


def _tears_down(body: list[ast.stmt], scope: Scope) -> bool:
    calls = [
        s.value for s in within(body) if isinstance(s, ast.Expr) and isinstance(s.value, ast.Call | ast.Await)
    ]
    names = [
        last_name(getattr(call.value if isinstance(call, ast.Await) else call, "func", call))
        for call in calls
    ]
    only_tears_down = bool(names) and len(body) <= 3 and all(map(_TEARDOWN.match, names))
    only_tears_down |= all(isinstance(statement, ast.Delete) for statement in body)
    return only_tears_down or bool(_TEARDOWN.match(scope.symbol.rpartition(".")[2]))


def _does_work(call: ast.Call) -> bool:
    name = last_name(call.func)
    return name not in _PLAIN_CALLS and not _STAND_INS.search(name) and dotted_name(call.func) != "()"


def _is_retry_loop(node: ast.Try | ast.TryStar, handler: ast.ExceptHandler, scope: Scope) -> bool:
    """Whether the `try` returns on success and the function raises once every attempt has failed."""
    leaves = any(isinstance(part, ast.Return | ast.Break) for part in within([*node.body, *node.orelse]))
    after = handler.end_lineno or handler.lineno
    return leaves and any(isinstance(p, ast.Raise) and p.lineno > after for p in ast.walk(scope.node))
