"""The expressions that matter inside statements: conditional ones, skip marks, and uses of hardware."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from valhalla.parse.python.constants import settled
from valhalla.parse.python.nodes import last_name, root_name, text_of
from valhalla.parse.python.walk import Site, Walk
from valhalla.records.facts.gates import TO_CUDA

SKIP_MARKS = ("skipif", "skipIf", "skipUnless")
DEMANDS = ("require_version", "check_min_version", "importorskip")
# Wider than the table of features, which facts must not depend on.
_KERNEL_CALL = re.compile(r"^(?:flash_\w+|sageatt\w+|deep_gemm|transformer_engine)\.|^torch\._scaled_mm$")
_ARGUMENTS_BEFORE_INDICES = 10  # in the signature of `flash_mla_with_kvcache`
_DATA_TYPE = re.compile(r"bfloat16|float8\w+")
_NAMES_KERNEL = ("flash_", "sageatt", "deep_gemm", "transformer_engine", "_scaled_mm")
_TAKES_DEVICE = ("device", "device_map", "map_location")
_ONLY_ASKS = re.compile(
    r"isinstance|[fi]info|print|getattr|get|add_argument|assert\w*|\w*(?:supported|available)"
)


class Points:
    """One file's points, to be looked up by line."""

    def __init__(self, walk: Walk, source: str) -> None:
        found: list[tuple[ast.expr, str]] = [(node, "") for node, _ in walk.of(ast.IfExp)]
        found += [(node, "") for node, _ in walk.of(ast.BoolOp) if _ends_in_import(node, walk)]
        may_move, may_cast = "cuda" in source, "bfloat16" in source or "float8" in source
        may_use = may_move or may_cast or any(word in source for word in _NAMES_KERNEL)
        for site in walk.sites:
            if site.name in SKIP_MARKS or site.name in DEMANDS:
                found.append((site.call, ""))
            elif may_use:
                found += _uses(site, walk, may_move, may_cast)
        self._points = sorted(found, key=lambda point: (point[0].lineno, point[0].col_offset))
        self._lines = [node.lineno for node, _ in self._points]

    def inside(self, node: ast.stmt | ast.expr) -> list[tuple[ast.expr, str]]:
        """The points in a simple statement or an expression; a use comes with its name."""
        first, last = bisect_left(self._lines, node.lineno), bisect_right(self._lines, node.end_lineno or 0)
        return [p for p in self._points[first:last] if contains(node, p[0])] if first < last else []


def _ends_in_import(node: ast.BoolOp, walk: Walk) -> bool:
    """As in `is_new and torch.compile(model)`."""
    last = node.values[-1]
    return root_name(last.func if isinstance(last, ast.Call) else last) in walk.aliases


def contains(outer: ast.stmt | ast.expr, inner: ast.expr) -> bool:
    """Whether one node starts inside another."""
    end = (outer.end_lineno or 0, outer.end_col_offset or 0)
    return (outer.lineno, outer.col_offset) <= (inner.lineno, inner.col_offset) < end


def _uses(site: Site, walk: Walk, may_move: bool, may_cast: bool) -> Iterator[tuple[ast.expr, str]]:
    node, callee, last = site.call, site.callee, site.name
    if _KERNEL_CALL.match(callee):
        yield node, f"{callee}(dense)" if _decodes_densely(node) else callee
    elif last == "bfloat16" and not node.args:
        yield node, "torch.bfloat16"
    for keyword in node.keywords:
        if (keyword.arg or "").endswith("attn_implementation") and (
            name := text_of(settled(keyword.value, walk))
        ):
            yield keyword.value, f"attn_implementation={name}"
        elif keyword.arg == "use_flash_attention_2" and getattr(keyword.value, "value", None) is True:
            yield keyword.value, "attn_implementation=flash_attention_2"
    if last == "dict":  # a table of data types offers a choice
        return
    if may_move and _moves_to_cuda(node, callee, walk):
        yield node, TO_CUDA
    if not may_cast:
        return
    for value in (*node.args, *(keyword.value for keyword in node.keywords if keyword.arg != "default")):
        if (name := _data_type(settled(value, walk), walk)) and not _ONLY_ASKS.fullmatch(last):
            yield value, name


def _moves_to_cuda(node: ast.Call, callee: str, walk: Walk) -> bool:
    method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
    devices = [keyword.value for keyword in node.keywords if keyword.arg in _TAKES_DEVICE]
    devices += node.args[:1] if method == "to" or callee == "torch.set_default_device" else []
    return method == "cuda" or callee == "torch.cuda.set_device" or any(_is_cuda(d, walk) for d in devices)


def _is_cuda(device: ast.expr, walk: Walk) -> bool:
    device = settled(device, walk)
    if isinstance(device, ast.Call) and device.args and walk.resolve(device.func) == "torch.device":
        device = settled(device.args[0], walk)
    start = device.values[0] if isinstance(device, ast.JoinedStr) and device.values else device
    return (text_of(start) or "").partition(":")[0] == "cuda"


def _data_type(node: ast.expr, walk: Walk) -> str:
    match node:
        case ast.Attribute(attr=name) if _DATA_TYPE.fullmatch(name):
            return walk.resolve(node)
        case ast.Call(func=ast.Name("getattr"), args=[module, member]):
            name = text_of(settled(member, walk)) or ""
            return f"{walk.resolve(module)}.{name}" if _DATA_TYPE.fullmatch(name) else ""
    return ""


def _decodes_densely(node: ast.Call) -> bool:
    """FlashMLA picks its sparse kernel, which runs on more GPUs, when it is given `indices`."""
    may_pass_indices = (
        len(node.args) > _ARGUMENTS_BEFORE_INDICES
        or any(isinstance(arg, ast.Starred) for arg in node.args)
        or any(keyword.arg in ("indices", None) for keyword in node.keywords)
    )
    return last_name(node.func) == "flash_mla_with_kvcache" and not may_pass_indices
