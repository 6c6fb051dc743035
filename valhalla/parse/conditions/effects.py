"""What one side of a gate does."""

import ast
import re
from collections.abc import Sequence

from valhalla.parse.python.constants import settled
from valhalla.parse.python.nodes import arguments_of, last_name, text_of, within
from valhalla.parse.python.walk import BROAD, Walk, caught_names
from valhalla.records.facts.gates import Effect

Attempts = tuple[ast.Try | ast.TryStar, ...]  # innermost first
_EXITS = ("sys.exit", "os._exit", "os.abort", "exit", "quit")
_SKIPS = ("pytest.skip", "pytest.xfail", "self.skipTest")
_PRINTS = ("sys.stderr.write", "sys.stdout.write", "click.echo", "typer.echo")
# Matched against the function that is called, whatever the object that has it is named.
_WARNS = re.compile(r"(?i)(?!filter|catch_)\w*warn\w*|(?-i:error|exception|critical)")
_LOGS = re.compile(r"info(?:_once)?|log")
_TELLS = re.compile(r"\w*print\w*")
_BAD_NEWS = re.compile(
    r"(?i)warn|\bnot?\b|n't|cannot|fail|unable|unavail|unsupp|fall\w* ?back|slow|install|disabl|missing|"
    r"requires?\b|instead|error|upgrade|only|skip|请|未|不"
)
_DATA_TYPE = re.compile(r"b?float(?:16|32|8\w*)|half|(?:BFloat16|Half)Tensor")
# As Lightning, Accelerate and Keras take it.
_PRECISION_TEXT = re.compile(rf"{_DATA_TYPE.pattern}|bf16|fp(?:8|16|32)|(?:16|32|bf16)-\w+")
_ARRAY_LIBRARIES = ("torch", "numpy", "jax", "tensorflow", "paddle", "mindspore", "mlx", "triton", "cupy")
_CASTS = ("to", "autocast", "set_default_dtype", "set_default_tensor_type", "astype")
_MOST_STATEMENTS = 12  # a side tells of itself at its start; what comes later is the work that it guards


def stops(statement: ast.stmt, walk: Walk) -> Effect | None:
    """Whether the statement ends the run, or the test."""
    match statement:
        case ast.Raise(exc=ast.Call(func=error)) if last_name(error) == "SkipTest":
            return Effect.SKIPS
        case ast.Raise() | ast.Assert(test=ast.Constant(value=False | 0)):
            return Effect.RAISES
        case ast.Assign(targets=[ast.Tuple()], value=ast.Constant(value=None | False)):
            return Effect.RAISES  # `a, b = None` cannot be unpacked
        case ast.Expr(value=ast.Call(func=callee)):
            name = walk.resolve(callee)
            if name in _EXITS or _is_parser_error(callee, walk):
                return Effect.RAISES
            return Effect.SKIPS if name in _SKIPS else None
    return None


def _is_parser_error(callee: ast.expr, walk: Walk) -> bool:
    """argparse's `error` exits, and a logger's does not. Only its name tells what a parameter holds."""
    if not (isinstance(callee, ast.Attribute) and callee.attr == "error"):
        return False
    made = settled(callee.value, walk)
    if isinstance(made, ast.Call) and walk.is_imported(made.func):
        return walk.resolve(made.func).endswith("ArgumentParser")
    return last_name(callee.value) == "parser"


def effect_of_block(block: Sequence[ast.stmt], walk: Walk) -> Effect:
    """The most telling thing that some statements do."""
    if stop := next(filter(None, (stops(statement, walk) for statement in block)), None):
        return stop
    block = block[:_MOST_STATEMENTS]
    if any(isinstance(s, ast.Expr) and _warns(s.value, walk) for s in block):
        return Effect.WARNS
    if any(_sets_precision(statement, walk) for statement in block):
        return Effect.PRECISION
    if any(isinstance(s, ast.Expr) and _tells(s.value, walk) for s in block):
        return Effect.REPORTS
    # A stand-in function that raises when it is called counts here too.
    is_loud = any(isinstance(node, ast.Raise) or _warns(node, walk) for node in within(block))
    return Effect.TESTS_FURTHER if is_loud else Effect.CONTINUES


def effect_within(
    block: Sequence[ast.stmt], attempts: Attempts, walk: Walk, is_failing: bool = False
) -> Effect:
    """The block's effect; where it raises what a `try` around it catches, that handler's."""
    last = next((s for s in block if isinstance(s, ast.Raise | ast.Assert)), None)
    effect = Effect.RAISES if is_failing else effect_of_block(block, walk)
    if last is None or effect is not Effect.RAISES:
        return effect
    error = getattr(last, "exc", None)
    name = last_name(getattr(error, "func", error)) if error else "AssertionError"
    for attempt in attempts:
        if attempt.body[0].lineno <= last.lineno <= (attempt.body[-1].end_lineno or 0):
            for handler in attempt.handlers:
                if {name, *BROAD} & set(caught_names(handler) or [name]):
                    return effect_of_block(handler.body, walk)
    return effect


def effect_of_value(node: ast.expr, walk: Walk) -> Effect:
    """What one arm of a conditional expression does."""
    return Effect.PRECISION if _is_precision(node, walk) else Effect.CONTINUES


def _called(node: ast.Call, walk: Walk) -> str:
    return walk.resolve(node.func).rpartition(".")[2]


def _tells(node: ast.AST, walk: Walk) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = _called(node, walk)
    is_logged = _LOGS.fullmatch(name) and any(text_of(part) for part in within(node.args))  # not `math.log`
    return bool(is_logged or _TELLS.fullmatch(name) or walk.resolve(node.func) in _PRINTS)


def _warns(node: ast.AST, walk: Walk) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = _called(node, walk)
    if _tells(node, walk):  # a logger's `info` is hidden by default, whatever it says
        return not name.startswith("info") and any(
            _BAD_NEWS.search(text_of(part) or "") for part in within(node.args)
        )
    return bool(_WARNS.fullmatch(name))


def _is_precision(node: ast.expr | None, walk: Walk) -> bool:
    """A library's floating-point type, its name as text, a variable that holds one, or a cast to one."""
    if isinstance(node, ast.Call):
        name = last_name(node.func)
        is_method = isinstance(node.func, ast.Attribute) and not node.args
        values = arguments_of(node) if name in _CASTS else []
        return (
            (is_method and name in ("half", "bfloat16"))
            or walk.resolve(node.func) == "torch.set_float32_matmul_precision"
            or any(_is_precision(value, walk) for value in values)
        )
    held = walk.variable(node).values if isinstance(node, ast.Name) else []
    return node is not None and all(_is_data_type(value, walk) for value in held or [node])


def _is_data_type(node: ast.expr, walk: Walk) -> bool:
    library, _, name = walk.resolve(node).rpartition(".")
    is_imported = walk.is_imported(node) and library.partition(".")[0] in _ARRAY_LIBRARIES
    return bool(_DATA_TYPE.fullmatch(name) if is_imported else _PRECISION_TEXT.fullmatch(text_of(node) or ""))


def _is_table_entry(target: ast.expr) -> bool:
    """`TYPES["bf16"] = ...` offers a precision, whereas `options["dtype"] = ...` picks one."""
    return isinstance(target, ast.Subscript) and not re.search("dtype|precision", text_of(target.slice) or "")


def _sets_precision(statement: ast.stmt, walk: Walk) -> bool:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    if any(map(_is_table_entry, targets)):
        return False
    if any(walk.is_imported(target) and last_name(target) == "allow_tf32" for target in targets):
        return True
    is_simple = isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr)
    return is_simple and _is_precision(getattr(statement, "value", None), walk)
