"""What a file puts into checkpoints, and what it expects of those that `torch.load` gives it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from valhalla.parse.python.nodes import dotted_name, entries_of, keywords_of, last_name, text_of
from valhalla.parse.python.walk import Walk
from valhalla.records.facts.manifests import Mention
from valhalla.records.facts.usage import CheckpointLoad, SavedObject

_KEEPS_VALUE = frozenset({"to", "cpu", "cuda", "float", "half", "bfloat16"})
_OF_MODULES = frozenset({"eval", "train", "state_dict", "load_state_dict", "parameters", "named_parameters"})
_OF_TENSORS = re.compile(
    r"_.*|is_\w+|m?[TH]|shape|dtype|device|ndim|data|grad|requires_grad|real|imag|layout|nbytes|itemsize|"
    r"keys|values|items|get"
)
_MAKES_OBJECT = re.compile(
    r".*\.(?:parse_args|parse_args_into_dataclasses|Namespace|SimpleNamespace|EasyDict|CfgNode|ConfigDict)|"
    r"omegaconf\.OmegaConf\.(?:load|create|merge|structured)|.*Config\.from_pretrained|.*\.numpy|"
    r"numpy\.(?:array|asarray|zeros|ones|stack|concatenate|mean|std|random\.get_state)"
)
_MOST_STEPS = 8  # from a use back to the load, which also ends `state = state["model"]`


def loads_of(walk: Walk) -> tuple[CheckpointLoad, ...]:
    """Each call of `torch.load` whose value is looked into."""
    entries: dict[int, set[str]] = defaultdict(set)
    for node, _ in walk.of(ast.Subscript, ast.Call):
        assert isinstance(node, ast.expr)
        holder, key = _lookup(node)
        if holder and key and not isinstance(getattr(node, "ctx", None), ast.Store):
            for load in filter(None, _origins(walk, holder)):
                entries[load.lineno].add(key)
    objects = dict(reversed(list(_object_uses(walk))))
    return tuple(
        CheckpointLoad(line, tuple(sorted(entries[line])), objects.get(line))
        for line in sorted({*entries, *objects})
    )


def _lookup(node: ast.expr) -> tuple[ast.expr | None, str | None]:
    """The holder and the key in `holder[key]`, `holder.get(key)` or `holder.pop(key)`."""
    if isinstance(node, ast.Subscript):
        return node.value, text_of(node.slice)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        return (node.func.value, text_of(node.args[0])) if node.func.attr in ("get", "pop") else (None, None)
    return None, None


def _origins(walk: Walk, start: ast.expr) -> set[ast.Call | None]:
    """The loads whose value, or a part of it, an expression may be; None for any other value."""
    found: set[ast.Call | None] = set()
    level = {start}
    for _ in range(_MOST_STEPS):
        nodes, level = level, set()
        for node in nodes:
            method = (
                node.func if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else None
            )
            if isinstance(node, ast.Call) and walk.resolve(node.func) == "torch.load":
                found.add(node)
            elif holder := _lookup(node)[0] or (
                method.value if method and method.attr in _KEEPS_VALUE else None
            ):
                level.add(holder)
            else:
                values = (
                    [binding.value for binding in walk.variable(node).bindings]
                    if type(node) is ast.Name
                    else []
                )
                level.update(filter(None, values))
                found.update([] if values and all(values) else [None])
    return found


def _object_uses(walk: Walk) -> Iterator[tuple[int, Mention]]:
    """A load's line, with an attribute of its value that no tensor or plain container has."""
    calls = [call for call, _ in walk.of(ast.Call)]
    callees = {call.func for call in calls}
    tested = {
        load
        for call in calls
        if call.args and last_name(call.func) in ("isinstance", "hasattr", "type")
        for load in _origins(walk, call.args[0])
    }
    for node, _ in walk.of(ast.Attribute):
        first = node
        while isinstance(first.value, ast.Attribute):
            first = first.value
        is_method = first is node and node in callees
        if first.attr in _OF_MODULES if is_method else not _OF_TENSORS.fullmatch(first.attr):
            load, *others = _origins(walk, first.value) or [None]
            if load and not others and load not in tested and isinstance(node.ctx, ast.Load):
                yield load.lineno, Mention(first.attr, node.lineno)


def saved_objects(walk: Walk) -> Iterator[SavedObject]:
    """Entries that are no tensors or plain containers, of a dict that is saved or that holds weights."""
    saved = [site.call.args[0] for site in walk.sites if site.callee == "torch.save" and site.call.args]
    groups = [walk.variable(node).values if isinstance(node, ast.Name) else [node] for node in saved]
    groups += [
        [table]
        for table, _ in walk.of(ast.Dict)
        if any(isinstance(v, ast.Call) and last_name(v.func) == "state_dict" for v in table.values)
    ]
    owners = (dotted_name(call.func).rpartition(".") for call, _ in walk.calls_to(*_OF_MODULES))
    modules = {owner for owner, _, _ in owners if not owner.startswith("()")}
    for group in groups:
        entries = dict(entry for table in group for entry in _entries(table).items())
        for key, value in entries.items():
            if _is_object(walk, value) or (
                isinstance(value, ast.Name | ast.Attribute) and dotted_name(value) in modules
            ):
                yield SavedObject(key, value.lineno, tuple(entries))


def _entries(table: ast.expr) -> dict[str, ast.expr]:
    if isinstance(table, ast.Call) and last_name(table.func) == "dict":
        return keywords_of(table)
    return entries_of(table) if isinstance(table, ast.Dict) else {}


def _is_object(walk: Walk, value: ast.expr) -> bool:
    made = walk.variable(value).values if isinstance(value, ast.Name) else [value]
    if not made:  # a parameter, and by custom `args` is argparse's Namespace
        return last_name(value) == "args"
    return all(isinstance(v, ast.Call) and _MAKES_OBJECT.fullmatch(walk.resolve(v.func)) for v in made)
