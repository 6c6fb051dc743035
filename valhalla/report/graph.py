"""Lays the import graph out in rows, importers on top, folding folders until it is legible."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx

from valhalla.records.review import Module
from valhalla.records.terms import Zone

WIDTH, BOX_HEIGHT = 1020, 42
_MOST_BOXES = 30
_PER_ROW = 6
_BOX_WIDTH, _ROW_HEIGHT, _MARGIN = 156, 86, 14
_MOST_LETTERS = 20


class Arrow(NamedTuple):
    """An import, as the path data of an SVG curve."""

    curve: str
    is_in_cycle: bool


@dataclass
class Box:
    """A module, or a folder of them."""

    path: str
    modules: list[Module]
    x: float = 0
    y: float = 0
    width: int = _BOX_WIDTH
    arrows: list[Arrow] = field(default_factory=list)

    @property
    def zone(self) -> Zone:
        """The zone with most of its code."""
        lines: Counter[Zone] = Counter()
        for module in self.modules:
            lines[module.zone] += module.lines
        return lines.most_common(1)[0][0]

    @property
    def cycles(self) -> set[int]:
        """The load-time cycles that it takes part in."""
        return {module.cycle for module in self.modules if module.cycle is not None}

    @property
    def labels(self) -> tuple[str, str]:
        """Its name and its parent folder, cut to fit."""
        parent, name = posixpath.split(self.path.rstrip("/"))
        name += "/" * self.path.endswith("/")
        return (
            name if len(name) <= _MOST_LETTERS else f"{name[: _MOST_LETTERS - 1]}…",
            parent if len(parent) <= _MOST_LETTERS else f"…{parent[1 - _MOST_LETTERS :]}",
        )


class Picture(NamedTuple):
    """It spans only its boxes. `left_out` counts the modules with no import to or from another box."""

    boxes: list[Box]
    left: float
    width: float
    height: int
    left_out: int


def picture_of(modules: Sequence[Module]) -> Picture | None:
    """None where no module imports another. Tests are left out."""
    shown = {module.path: module for module in modules if module.zone is not Zone.TESTS}
    links = _links(shown)
    linked = {path for link in links for path in link}
    boxes = _folded([module for path, module in shown.items() if path in linked])
    home = {module.path: box.path for box in boxes.values() for module in box.modules}
    graph: nx.DiGraph[str] = nx.DiGraph(sorted({(home[a], home[b]) for a, b in links if home[a] != home[b]}))
    if not graph:
        return None
    cyclic = {(home[a], home[b]) for a, b in links if _share_a_cycle(shown[a], shown[b])}
    rows = _rows(graph)
    _place(rows, graph, boxes)
    for start, end in _needed(graph, rows, cyclic):
        boxes[start].arrows.append(Arrow(_curve(boxes[start], boxes[end]), (start, end) in cyclic))
    drawn = [boxes[path] for row in rows for path in row]
    height = (len(rows) - 1) * _ROW_HEIGHT + BOX_HEIGHT + 2 * _MARGIN
    left = max(min(box.x for box in drawn) - _MARGIN, 0)
    width = min(max(box.x + box.width for box in drawn) + _MARGIN, WIDTH) - left
    return Picture(drawn, left, width, height, len(shown) - sum(len(box.modules) for box in drawn))


def _links(shown: dict[str, Module]) -> list[tuple[str, str]]:
    return [(path, other) for path, module in shown.items() for other in module.imports if other in shown]


def _share_a_cycle(first: Module, second: Module) -> bool:
    return first.cycle is not None and first.cycle == second.cycle


def _folded(modules: list[Module]) -> dict[str, Box]:
    """Open folders, the fullest first, for as long as the boxes stay few."""
    boxes, closed = {"": Box("", modules)}, set()
    while waiting := [box for box in boxes.values() if len(box.modules) > 1 and box.path not in closed]:
        box = max(waiting, key=lambda box: (len(box.modules), box.path))
        room = _MOST_BOXES - len(boxes) + 1
        parts = _opened(box, room)
        if 1 < len(parts) <= room or (len(parts) == 1 and parts[0].path != box.path):
            del boxes[box.path]
            boxes |= {part.path: part for part in parts}
            closed |= {part.path for part in parts if part.path.endswith("*")}
        else:
            closed.add(box.path)
    return boxes


def _opened(box: Box, room: int) -> list[Box]:
    """A folder's children. Where they do not fit, the smallest share one box."""
    children: dict[str, list[Module]] = defaultdict(list)
    for module in box.modules:
        name, slash, _ = module.path.removeprefix(box.path).partition("/")
        children[box.path + name + slash].append(module)
    parts = [
        Box(path if len(members) > 1 else members[0].path, members) for path, members in children.items()
    ]
    if len(parts) <= room or (room < _MOST_BOXES // 2):
        return parts
    parts.sort(
        key=lambda part: (-len(part.modules), -sum(module.lines for module in part.modules), part.path)
    )
    kept = room * 2 // 3
    return [*parts[:kept], Box(f"{box.path}*", [module for part in parts[kept:] for module in part.modules])]


def _rows(graph: "nx.DiGraph[str]") -> list[list[str]]:
    """Each box goes in the highest row with room below its importers."""
    rows: list[list[str]] = []
    level: dict[str, int] = {}
    for path in _top_down(graph):
        row = max((level[user] + 1 for user in graph.predecessors(path) if user in level), default=0)
        while row < len(rows) and len(rows[row]) == _PER_ROW:
            row += 1
        rows += [[]] * (row == len(rows))
        rows[row].append(path)
        level[path] = row
    return rows


def _top_down(graph: "nx.DiGraph[str]") -> list[str]:
    """An order in which few arrows point back, by the greedy method of Eades, Lin and Smyth."""
    rest = graph.copy()
    top: list[str] = []
    bottom: list[str] = []
    while rest:
        sinks = sorted(path for path in rest if not rest.out_degree(path))
        sources = sorted(path for path in rest if not rest.in_degree(path))
        taken = sinks or sources or [max(sorted(rest), key=lambda p: rest.out_degree(p) - rest.in_degree(p))]
        (bottom if sinks else top).extend(taken)
        rest.remove_nodes_from(taken)
    return [*top, *reversed(bottom)]


def _place(rows: list[list[str]], graph: "nx.DiGraph[str]", boxes: dict[str, Box]) -> None:
    """Order each row by where its boxes' neighbours stand, in a few sweeps, so that few arrows cross."""
    for sweep in range(4):
        for number, row in enumerate(rows):
            if sweep:
                row.sort(
                    key=lambda path: sum(xs := [boxes[n].x for n in nx.all_neighbors(graph, path)]) / len(xs)
                )
            # Rows of equal length are staggered, so that a long arrow does not run straight behind a box.
            step, shift = (
                WIDTH / (len(row) + (len(row) < _PER_ROW)),
                40 * (number % 2) * (len(row) < _PER_ROW - 1),
            )
            for place, path in enumerate(row):
                centre = (place + (1 if len(row) < _PER_ROW else 0.5)) * step + shift
                boxes[path].x, boxes[path].y = round(centre - _BOX_WIDTH / 2), _MARGIN + number * _ROW_HEIGHT


def _needed(
    graph: "nx.DiGraph[str]", rows: list[list[str]], cyclic: set[tuple[str, str]]
) -> list[tuple[str, str]]:
    """The arrows to draw: not those that a longer way down already implies."""
    level = {path: number for number, row in enumerate(rows) for path in row}
    down: nx.DiGraph[str] = nx.DiGraph((a, b) for a, b in graph.edges if level[a] < level[b])
    kept = nx.transitive_reduction(down)
    return [
        edge for edge in graph.edges if edge in cyclic or kept.has_edge(*edge) or not down.has_edge(*edge)
    ]


def _curve(start: Box, end: Box) -> str:
    is_down = start.y < end.y
    lean = max(-50, min(50, (end.x - start.x) / 8)) + (0 if is_down else 18)
    x1, x2 = start.x + start.width / 2 + lean, end.x + end.width / 2 - lean + (0 if is_down else 36)
    y1, y2 = (start.y + BOX_HEIGHT, end.y) if is_down else (start.y, end.y + BOX_HEIGHT)
    bend = 26 if is_down else -26
    return f"M{x1:.0f} {y1:.0f}C{x1:.0f} {y1 + bend:.0f} {x2:.0f} {y2 - bend:.0f} {x2:.0f} {y2:.0f}"
