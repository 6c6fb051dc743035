"""Sampling values: the defaults in code, and the advice in docs."""

import ast
import re
from collections.abc import Iterator

from valhalla.parse.python.nodes import keywords_of, last_name, text_of
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.release import Sampling, Stance

_NAMES = ("temperature", "top_p", "top_k")
# A helper's parameter at this value means "off", and its callers choose.
_NEUTRAL = {"temperature": (1,), "top_p": (0, 1), "top_k": (0, 1)}
# Contrastive losses have a temperature too, and routers and retrievers a `top_k`.
_SAMPLES_TEXT = re.compile(r"top_p|do_sample|max_new_tokens|max_tokens|multinomial")
_NEARBY_LINES = 12
_ADVICE = re.compile(r"(?i)\brecommend|\bsuggest|\badvis|建议|推荐")
_NUMBER = r"(\d{1,4}(?:\.\d+)?)"
_STATED = re.compile(
    rf"(?i)(temperature|温度|top[-_ ]?p|top[-_ ]?k)[`*\s]*"
    rf"(?:(?:=|:|：|of|to|at|is|within|in|between|the|range|value|设置?[为在]|为)[`*\s]*){{0,5}}"
    rf"{_NUMBER}(?:\s*(?:-|–|~|to|and|到|至)\s*{_NUMBER})?"
)

_Setting = tuple[str, ast.expr | None, Stance]


def sampling_in_code(walk: Walk, source: str) -> tuple[Sampling, ...]:
    """The literal values that the code gives to sampling parameters."""
    if ("temperature" not in source and "top_p" not in source) or not _SAMPLES_TEXT.search(source):
        return ()
    found = [
        Sampling(name, value, value, node.lineno, stance)
        for name, node, stance in (*_in_calls(walk), *_in_signatures(walk), *_in_fields(walk))
        if name in _NAMES and node and (value := _number(node)) is not None
    ]
    sure = [entry.line for entry in found if entry.name != "top_k"]
    kept = [entry for entry in found if any(abs(entry.line - line) <= _NEARBY_LINES for line in sure)]
    return tuple(sorted(kept, key=lambda entry: entry.line))


def _number(node: ast.expr) -> float | None:
    value = node.value if isinstance(node, ast.Constant) else None
    return (
        float(value) if isinstance(value, int | float) and type(value) is not bool and value < 1e6 else None
    )


def _default_of(node: ast.expr | None) -> ast.expr | None:
    """The value itself, or the `default=` of a call such as `field(...)`."""
    if isinstance(node, ast.Call):
        return keywords_of(node).get("default")
    return node


def _in_calls(walk: Walk) -> Iterator[_Setting]:
    for call, _ in walk.of(ast.Call):
        callee, first = last_name(call.func), text_of(call.args[0]) if call.args else None
        if callee in ("add_argument", "option"):
            for flag in filter(None, map(text_of, call.args)):
                yield flag.lstrip("-").replace("-", "_"), _default_of(call), Stance.DEFAULT
        elif callee in ("get", "pop", "setdefault") and first and len(call.args) == 2:
            yield first, call.args[1], Stance.DEFAULT
        else:
            yield from ((keyword.arg or "", keyword.value, Stance.PASSED) for keyword in call.keywords)


def _in_signatures(walk: Walk) -> Iterator[_Setting]:
    for arguments, _ in walk.of(ast.arguments):
        positional = zip(
            reversed([*arguments.posonlyargs, *arguments.args]), arguments.defaults[::-1], strict=False
        )
        for parameter, value in (*positional, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)):
            if value and _number(value) not in _NEUTRAL.get(parameter.arg, ()):
                yield parameter.arg, value, Stance.DEFAULT


def _in_fields(walk: Walk) -> Iterator[_Setting]:
    """Fields of a class, such as a request schema, and a script's top-level settings."""
    for scope in (walk.module, *walk.scopes):
        if isinstance(scope.node, ast.Module | ast.ClassDef):
            for name, values in scope.values.items():
                yield name.lower(), _default_of(values[0]), Stance.DEFAULT


def sampling_in_prose(text: str) -> tuple[Sampling, ...]:
    """The values in lines that recommend them."""
    if not _ADVICE.search(text):
        return ()
    return tuple(
        Sampling(_name(found[1]), float(found[2]), float(found[3] or found[2]), number, Stance.ADVISED)
        for number, line in enumerate(text.split("\n"), 1)
        if _ADVICE.search(line)
        for found in _STATED.finditer(line)
        if _name(found[1]) == "top_k" or float(found[2]) <= 2
    )


def _name(written: str) -> str:
    return f"top_{written[-1].lower()}" if written.lower().startswith("top") else "temperature"
