"""A review, its triage or a capacity estimate as text in each format."""

import io
from collections.abc import Callable, Iterator

import msgspec
from rich.console import Console, RenderableType

from valhalla.records.capacity import Capacity
from valhalla.records.errors import ValhallaError
from valhalla.records.review import Review
from valhalla.report import terminal
from valhalla.report.capacity import for_terminal
from valhalla.report.pages import capacity_page, page
from valhalla.report.sarif import sarif

_TEXT_WIDTH = 100
_Renderers = dict[str, Callable[[Review], str]]


def as_json(value: object) -> str:
    """Indented JSON with a final newline."""
    return f"{_indented(value).decode()}\n"


def json_pieces(review: Review) -> Iterator[bytes]:
    """The same as UTF-8, one field at a time."""
    for position, (name, value) in enumerate(msgspec.structs.asdict(review).items()):
        yield b"," if position else b"{"
        yield _indented({name: value})[1:-2]
    yield b"\n}\n"


def _indented(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1)


def as_text(renderable: RenderableType) -> str:
    """What a terminal would show, with no colour."""
    stream = io.StringIO()
    Console(file=stream, width=_TEXT_WIDTH, color_system=None).print(renderable)
    return "".join(f"{line.rstrip()}\n" for line in stream.getvalue().splitlines())


_REVIEW: _Renderers = {
    "text": lambda review: as_text(terminal.summary(review)),
    "json": as_json,
    "markdown": lambda review: page("report.md.jinja", review),
    "html": lambda review: page("report.html.jinja", review),
    "sarif": sarif,
}
_TRIAGE: _Renderers = {
    "text": lambda review: as_text(terminal.triage(review)),
    "json": lambda review: as_json(
        {"schema_version": review.schema_version, "target": review.target, "answers": review.answers}
        | msgspec.structs.asdict(review.triage)
    ),
    "markdown": lambda review: page("triage.md.jinja", review),
}


def render_report(review: Review, format: str) -> str:
    """The review as "text", "json", "markdown", "html" or "sarif"."""
    return _render(_REVIEW, review, format)


def render_triage(review: Review, format: str) -> str:
    """The triage as "text", "json" or "markdown"."""
    return _render(_TRIAGE, review, format)


def render_capacity(capacity: Capacity, format: str) -> str:
    """The estimate as "text", "json", "markdown" or "html"."""
    if format == "json":
        return as_json(capacity)
    if format == "text":
        return as_text(for_terminal(capacity))
    return capacity_page(f"capacity_page.{'html' if format == 'html' else 'md'}.jinja", capacity)


def _render(renderers: _Renderers, review: Review, name: str) -> str:
    if name not in renderers:
        raise ValhallaError(f"There is no format {name!r}; choose from {', '.join(renderers)}.")
    return renderers[name](review)


def evidence_lines(review: Review) -> bytes:
    """The evidence log as JSON Lines: one finding on each, in the review's order."""
    return msgspec.json.Encoder().encode_lines(review.findings)
