"""Mistakes that one line shows."""

import ast
import re
from collections.abc import Iterator

from valhalla.parse.python.nodes import dotted_name, keywords_of, last_name, text_of, within
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.python import Slip, SlipKind

# Home folders and the usual mounts of clusters. Images have their own homes, such as /home/user.
_PRIVATE_ROOT = (
    r"/(?:(?:home|Users)/(?!(?:user(?:name)?|ubuntu|app|jovyan|your\w*|x+)/)\w[\w.-]*|root/(?!\.)[\w.-]+|"
    r"(?:mnt|media|raid|scratch|checkpoint|lustre|data\d+|(?:\w*fs|fsx|nas)[\w-]*|private/home)/[\w.-]+)/\w|"
    r"[D-Z]:[\\/]+\w"
)
_MAY_HOLD_PATH = re.compile(rf"[\"'](?:{_PRIVATE_ROOT})")
_PRIVATE_PATH = re.compile(rf"(?:{_PRIVATE_ROOT})\S*")
_PLACEHOLDER = re.compile(r"(?i)path[/_-]to|your|xxx|\.\.\.|[<{$]")
_ONLY_COMPARES = frozenset({"startswith", "replace", "exists", "isdir", "isfile", "split", "print"})
# Beside these words, a part is loaded on purpose, the keys are compared by hand, or a checksum fixes them.
_LOADS_A_PART = re.compile(
    r"(?i)lora|adapter|peft|partial|filter|missing|unexpected|delta|trainable|merged|trainer\.|"
    r"not in .*(?:state|keys)|md5|sha256|check(?:_hash)?=True"
)
_LINES_BEFORE = 12  # a state dict is usually filtered just above its load
_MOST_TEXT = 60


def slips_of(walk: Walk, source: str, lines: list[str]) -> tuple[Slip, ...]:
    """In source order. Most files have none, so the text is searched before the tree."""
    found = [
        *(_bool_flags(walk) if "add_argument" in source else ()),
        *(_private_paths(walk) if _MAY_HOLD_PATH.search(source) else ()),
        *(_partial_loads(walk, lines) if "load_state_dict" in source else ()),
    ]
    return tuple(sorted(found, key=lambda slip: slip.line))


def _is_literal(node: ast.expr | None, value: bool) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def _bool_flags(walk: Walk) -> Iterator[Slip]:
    for call, context in walk.calls_to("add_argument"):
        options = keywords_of(call)
        kind = options.get("type")
        flags = [text for text in map(text_of, call.args) if text and text.startswith("-")]
        if kind and walk.is_builtin(kind, {"bool"}) and flags and "action" not in options:
            is_on = _is_literal(options.get("default"), True)
            flag = max(flags, key=len)
            yield Slip(SlipKind.BOOL_FLAG, kind.lineno, context.scope.symbol, context.guard, flag, is_on)


def _private_paths(walk: Walk) -> Iterator[Slip]:
    idle: list[ast.expr] = [
        node.value for node, _ in walk.of(ast.Expr) if isinstance(node.value, ast.Constant)
    ]
    idle += [node for node, _ in walk.of(ast.Compare)]
    defaults = [value for node, _ in walk.of(ast.arguments) for value in (*node.defaults, *node.kw_defaults)]
    defaults += [node.value for node, c in walk.of(ast.AnnAssign) if isinstance(c.scope.node, ast.ClassDef)]
    for call, _ in walk.of(ast.Call):
        name, options = last_name(call.func), keywords_of(call)
        idle += [*(call.args if name in _ONLY_COMPARES else ()), *filter(None, [options.get("help")])]
        is_look_up = name in ("get", "getenv", "getattr") or name.startswith("DEFINE_")
        defaults += [options.get("default"), *(call.args[1:] if is_look_up else ())]
    ignored, overridable = set(within(idle)), set(within(filter(None, defaults)))
    for node, context in walk.of(ast.Constant):
        text = text_of(node) or ""
        if _PRIVATE_PATH.fullmatch(text) and not _PLACEHOLDER.search(text) and node not in ignored:
            where = node.lineno, context.scope.symbol, context.guard
            shown = text if len(text) <= _MOST_TEXT else f"{text[:_MOST_TEXT]}…"
            yield Slip(SlipKind.PRIVATE_PATH, *where, shown, node in overridable)


def _partial_loads(walk: Walk, lines: list[str]) -> Iterator[Slip]:
    for statement, context in walk.of(ast.Expr):
        call = statement.value
        if not isinstance(call, ast.Call) or last_name(call.func) != "load_state_dict":
            continue
        strict = keywords_of(call).get("strict")
        first = max(call.lineno - _LINES_BEFORE, getattr(context.scope.node, "lineno", 1))
        near = " ".join([context.scope.symbol, *lines[first - 1 : (call.end_lineno or 0) + 1]])
        if (
            strict
            and _is_literal(strict, False)
            and not (_LOADS_A_PART.search(near) or _has_every_key(call, walk))
        ):
            yield Slip(SlipKind.PARTIAL_LOAD, strict.lineno, context.scope.symbol, context.guard)


def _has_every_key(load: ast.Call, walk: Walk) -> bool:
    """Whether the network is given its own `state_dict()` back, with some entries replaced."""
    own = dotted_name(load.func).removesuffix("load_state_dict") + "state_dict"
    given = load.args[0] if load.args else keywords_of(load).get("state_dict")
    values = walk.variable(given).values if isinstance(given, ast.Name) else []
    made = [value for value in values if not isinstance(value, ast.Dict)]  # less the items that are set
    return bool(made) and all(isinstance(v, ast.Call) and dotted_name(v.func) == own for v in made)
