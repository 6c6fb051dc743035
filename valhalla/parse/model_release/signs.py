"""What code does with a language model: prompts, constraints and serving metrics."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from valhalla.parse.python.nodes import last_name, targets_of, text_of
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.release import Sighting, Sign

_ROLE = re.compile(
    r"<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<用户>|\[/?INST\]|<\|(?:user|assistant|system)\|>|"
    r"<｜(?:User|Assistant)｜>|### ?(?:Instruction|Human|Response|Assistant):|\b(?:USER|ASSISTANT):|"
    r"(?<=\n)(?:Assistant:|答：)"
)
_ROLE_HINTS = (
    "<|",
    "<｜",
    "_of_turn>",
    "INST]",
    "###",
    "USER:",
    "ASSISTANT:",
    "Assistant:",
    "答：",
    "<用户>",
    "im_start",
)
_OPENS_TURN = re.compile(
    r"(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>)(?:system|user|assistant|model)"
)
_SLOT = re.compile(r"\{\w*\}|%s")
_SHOWS = frozenset({"print", "debug", "info", "warning", "error", "input", "split", "find", "startswith"})
_CONSTRAINERS = re.compile(
    r"(?:outlines|xgrammar|lmformatenforcer|llguidance|jsonformer)\..+|"
    r"vllm\..*(?:GuidedDecodingParams|StructuredOutputsParams)|llama_cpp\..*LlamaGrammar.*"
)
_CONSTRAINTS = frozenset(
    {"guided_json", "guided_regex", "guided_grammar", "guided_choice", "prefix_allowed_tokens_fn"}
)
_GENERATE_OPTIONS = ("input_ids", "generation_config", "sampling_params", "do_sample")
_VALIDATORS = re.compile(r".*\.(?:model_validate_json|validate_json|parse_raw)|jsonschema\.validate")
_CALL_HINTS = (
    *("_chat_template", ".generate(", "max_new_tokens", "max_tokens", "guided_", "response_format"),
    *("prefix_allowed", "outlines", "grammar", "lmformatenforcer", "llguidance", "jsonformer"),
    *("sParams", "gParams", "validate_json", "parse_raw", "jsonschema"),
)
_METRICS = {
    Sign.FIRST_TOKEN_TIME: r"(?<![a-z])ttft|time_to_first_token|first_token_(?:time|latency)",
    Sign.TOKEN_TIME: r"(?<![a-z])tpot(?![a-z])|time_per_output_token|inter_token_latenc|per_token_latenc",
    Sign.CACHE_USE: r"(?:kv|gpu)_cache_(?:usage|utili[sz]ation)",
    Sign.PREEMPTION: r"num_preempt|preemptions",
    Sign.TRUNCATION: r"truncat\w*_(?:rate|total|count)|(?:num|requests)_truncated",
    Sign.PREFIX_HITS: r"prefix_cache_hit|prefix_hit",
    Sign.TOKEN_COUNT: r"(?:prompt|completion|generation|input|output)_tokens_total|"
    r":(?:prompt|generation)_tokens$",
}
_METRIC_PATTERNS = {sign: re.compile(pattern) for sign, pattern in _METRICS.items()}
_METRIC_HINTS = (
    "ttft",
    "first_token",
    "tpot",
    "_token_latenc",
    "per_output_token",
    "cache_u",
    "preempt",
    "prefix_cache",
    "prefix_hit",
    "tokens_total",
    "prometheus",
    "opentelemetry",
)
_INSTRUMENT = re.compile(r"(?i)counter|gauge|histogram|summary")
_MOST_OF_A_SIGN = 20


def sightings_in(walk: Walk, source: str) -> tuple[Sighting, ...]:
    """The first few sightings of each sign, in source order."""
    found: list[Sighting] = []
    if any(hint in source for hint in _ROLE_HINTS):
        found += _prompts(walk)
    if any(hint in source for hint in _CALL_HINTS):
        found += (sighting for site in walk.sites for sighting in _of_call(site.call, site.callee))
    if any(hint in source for hint in _METRIC_HINTS):
        found += _metrics(walk)
    if not found:
        return ()
    ordered = sorted({(s.sign, s.line): s for s in found}.values(), key=lambda sighting: sighting.line)
    return tuple(s for sign in Sign for s in [s for s in ordered if s.sign is sign][:_MOST_OF_A_SIGN])


def _prompts(walk: Walk) -> Iterator[Sighting]:
    """Role markers that are joined to other text. A marker alone may be a stop word or a vocabulary entry."""
    marked = [(node, found) for text, node, _ in walk.texts if (found := _ROLE.search(text))]
    fields = [
        field for field, _ in walk.of(ast.FormattedValue) if last_name(field.value).lower() == "im_start"
    ]
    if not (marked or fields):
        return
    idle = _never_sent(walk)
    joined = {
        id(part)
        for node, _ in walk.of(ast.JoinedStr)
        if any(isinstance(part, ast.FormattedValue) for part in node.values)
        for part in node.values
    }
    joined |= {id(side) for node, _ in walk.of(ast.BinOp) for side in (node.left, node.right)}
    joined |= {id(node.value) for node, _ in walk.of(ast.AugAssign)}
    for node, marker in marked:
        text = marker.string
        if (
            id(node) not in idle
            and "{%" not in text
            and (id(node) in joined or _SLOT.search(text) or _OPENS_TURN.search(text))
        ):
            yield Sighting(Sign.BUILDS_PROMPT, marker[0], node.lineno)
    for field in fields:
        if id(field) not in idle:
            yield Sighting(Sign.BUILDS_PROMPT, last_name(field.value), field.lineno)


def _never_sent(walk: Walk) -> set[int]:
    """Docstrings, and text that is only printed, searched for or raised."""
    roots: list[ast.AST] = [node for node, _ in walk.of(ast.Expr) if isinstance(node.value, ast.Constant)]
    roots += [node for node, _ in walk.of(ast.Raise, ast.Assert, ast.Compare)]
    roots += [part for call, _ in walk.calls_to(*_SHOWS) for part in call.args]
    roots += [scope.node for scope in walk.scopes if scope.symbol.endswith(("__repr__", "__str__"))]
    return {id(node) for root in roots for node in ast.walk(root)}


def _of_call(call: ast.Call, callee: str) -> Iterator[Sighting]:
    name = last_name(call.func)
    if name == "apply_chat_template":
        yield Sighting(Sign.APPLIES_TEMPLATE, "apply_chat_template", call.func.end_lineno or call.lineno)
    if _CONSTRAINERS.fullmatch(callee):
        yield Sighting(Sign.CONSTRAINS, callee, call.lineno)
    if _VALIDATORS.fullmatch(callee):
        yield Sighting(Sign.VALIDATES, name, call.lineno)
    for keyword in call.keywords:
        is_input = name == "generate" and keyword.arg in _GENERATE_OPTIONS
        if keyword.arg and (is_input or keyword.arg in ("max_new_tokens", "max_tokens")):
            sends_messages = any(other.arg == "messages" for other in call.keywords)
            yield Sighting(
                Sign.SENDS_MESSAGES if sends_messages else Sign.GENERATES, keyword.arg, keyword.lineno
            )
        elif constraint := _constraint(keyword):
            yield Sighting(Sign.CONSTRAINS, constraint, keyword.lineno)


def _constraint(keyword: ast.keyword) -> str | None:
    value = keyword.value
    if keyword.arg in _CONSTRAINTS:
        # A parameter that is only handed on constrains nothing by itself.
        is_handed_on = last_name(value) == keyword.arg or (
            isinstance(value, ast.Constant) and not value.value
        )
        return None if is_handed_on else keyword.arg
    if keyword.arg in ("response_format", "extra_body") and isinstance(value, ast.Dict):
        words = map(text_of, (*value.keys, *value.values))
        return next((word for word in words if word in _CONSTRAINTS or word == "json_schema"), None)
    return None


def _metrics(walk: Walk) -> Iterator[Sighting]:
    for node, _ in walk.of(ast.Assign, ast.AugAssign, ast.AnnAssign):
        assert isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)
        for target in targets_of(node):
            yield from _metric(last_name(target), node.lineno, False)
    for call, _ in walk.calls_to(*filter(_INSTRUMENT.search, walk.called_names)):
        for name in (*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg == "name")):
            yield from _metric(text_of(name) or "", name.lineno, True)


def _metric(name: str, line: int, is_exported: bool) -> list[Sighting]:
    return [Sighting(sign, name[:80], line, is_exported) for sign in _measured_by(name)]


@lru_cache(maxsize=4096)
def _measured_by(name: str) -> tuple[Sign, ...]:
    words = name.lower().replace(".", "_")
    return tuple(sign for sign, pattern in _METRIC_PATTERNS.items() if pattern.search(words))
