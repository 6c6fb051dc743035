"""Which parameters a web framework fills with what a visitor sent."""

import re
from enum import Enum, auto

from valhalla.analyses.bodies.contents import At
from valhalla.analyses.config_trace.interpreter.values import Class, Function, Scope
from valhalla.analyses.exposure.meanings import Meanings, parameters
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Expr, Invoke, Slot, last_name, within

_ROUTES = ("get", "post", "put", "patch", "delete", "route", "api_route", "websocket")
_ADDS_HANDLER = re.compile(
    r"aiohttp\..*\.(?:add_)?(?:get|post|put|route)|.*\.(?:add_api_route|add_url_rule)|"
    r"websockets\.(?:\w+\.)*serve|asyncio\.start_server|starlette\.routing\.\w*Route"
)
_EVENTS = ("click", "submit", "change", "upload", "input", "select", "blur", "then", "success", "Interface")
_TAKES_HANDLER = (
    *(
        *_EVENTS,
        "on",
        "ChatInterface",
        "get",
        "post",
        "put",
        "route",
        "add_get",
        "add_post",
        "add_put",
        "add_route",
    ),
    *("add_api_route", "add_url_rule", "serve", "start_server", "Route", "WebSocketRoute"),
)
_TEXT_FIELD = re.compile(
    r"(?:gradio\.(?:\w+\.)?(?:Text(?:box|Area)?|Code|MultimodalTextbox)\(\).*)|text(?:box)?"
)
_UPLOAD_FIELD = re.compile(r"(?:gradio\.(?:\w+\.)?(?:Files?|UploadButton)\(\).*)|file")
# The framework refuses anything but a number or a listed value for these, or fills them itself.
_CHECKED = frozenset({"int", "float", "bool", "Literal", "UUID", "Depends", "Security", "BackgroundTasks"})


class Sent(Enum):
    """What a visitor decides."""

    VALUE = auto()
    FILE = auto()  # its content; the framework chooses the path


def sent_to(code: Meanings, function: Scope, slot: Slot, field: str = "") -> tuple[Sent, Scope, int] | None:
    """What a parameter, or one field of it, gets from a visitor, and where the handler is entered."""
    body, outer = function.body, function.parent or function
    names = parameters(function)
    if slot.name in ("self", "cls") or _is_checked(code, outer, slot, field):
        return None
    position = names.index(slot.name) if slot.name in names else None
    for decorator in (each for each in function.head.decorators if isinstance(each, Invoke)):
        route, name = flow.constant(decorator.argument(0, "path")) or "", last_name(decorator.callee)
        if name in _ROUTES and route.startswith("/") and f"<int:{slot.name}>" not in route:
            return Sent.VALUE, outer, decorator.line
        if name in (*_EVENTS, "on") and (
            sent := _field(code, outer, dict(decorator.keywords).get("inputs"), position)
        ):
            return sent, outer, decorator.line
    bases = "".join(f"{flow.written(base)} " for base in outer.body.bases)
    if position == 0 and (
        ("Servicer " in bases and body.name[0].isupper())
        or ("LitAPI " in bases and body.name == "decode_request")
    ):
        return Sent.VALUE, function, body.line
    for at in _handed_over(code, function):
        name = last_name(at.call.callee)
        if position == 0 and (name == "ChatInterface" or code.match(_ADDS_HANDLER, at)):
            return Sent.VALUE, at.scope, at.line
        inputs = at.call.argument(2 if name == "on" else 1, "inputs")
        if name in (*_EVENTS, "on") and (sent := _field(code, at.scope, inputs, position)):
            return sent, at.scope, at.line
    return None


def _is_checked(code: Meanings, scope: Scope, slot: Slot, field: str) -> bool:
    models = [each.scope for each in code.meanings(scope, slot.annotation) if isinstance(each, Class)]
    slots = [slot, *(each for model in models for each in model.head.slots if each.name == field)]
    written = {last_name(part) for each in slots for expr in each.expressions() for part in within(expr)}
    is_choice = any("Enum" in base for model in models for base in model.outside_bases)
    return is_choice or (bool(written & _CHECKED) and "str" not in written) or "Depends" in written


def _handed_over(code: Meanings, function: Scope) -> list[At]:
    """The calls that take the function itself as an argument."""
    name = function.body.name
    passed = () if name.startswith("__") else code.passed_to(_TAKES_HANDLER).get(name, ())
    return [at for at, given in passed if Function(function) in code.meanings(at.scope, given)]


def _field(code: Meanings, scope: Scope, inputs: Expr | None, position: int | None) -> Sent | None:
    """By the Gradio component at this place of the inputs. Sliders, lists and media give no free text."""
    if isinstance(inputs, str) and (home := code.home(scope, inputs)):
        first = next(iter(code.given(*home)), None)
        scope, inputs = (
            (first.scope, first.expr) if first and type(first.expr) is flow.Mix else (scope, inputs)
        )
    while isinstance(inputs, flow.Mix) and inputs.parts and isinstance(inputs.parts[0], flow.Mix):
        inputs = inputs.parts[0]  # `[a, b] + rest`
    listed = inputs.parts if isinstance(inputs, flow.Mix) else [inputs]
    if (
        position is None
        or position >= len(listed)
        or any(type(e) is flow.Each for e in listed[: position + 1])
    ):
        return None
    given = listed[position]
    kinds = (
        [given.text] if isinstance(given, flow.Const) else code.library_names(scope, given) if given else []
    )
    for pattern, sent in ((_TEXT_FIELD, Sent.VALUE), (_UPLOAD_FIELD, Sent.FILE)):
        if kinds and all(map(pattern.fullmatch, kinds)):
            return sent
    return None
