"""What several commands do alike: review with progress, warn, and hand over the result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from valhalla.cli.output import emit, progress_line, show, tell
from valhalla.records.text import Message, say

if TYPE_CHECKING:
    from rich.console import RenderableType

    from valhalla.records.review import Review


def reviewed(target: str, **arguments: Any) -> "Review":
    """`valhalla.review`, showing its progress and the exclusions that matched nothing."""
    from valhalla.report.phrases import idle_patterns
    from valhalla.scan.pool import worker_started_early

    with worker_started_early(), progress_line() as progress:
        from valhalla import pipeline

        result = pipeline.review(target, progress=progress, **arguments)
    warn(*idle_patterns(result))
    return result


@contextmanager
def templates_compiled_meanwhile() -> Iterator[None]:
    """Has another core compile the reports' templates, which takes as long as the review of a small repo."""
    from valhalla.program.forked import forked
    from valhalla.report.pages import compiled_by, compiled_reports

    with forked(compiled_reports, dict[str, bytes]) as compiled, compiled_by(compiled):
        yield


def warn(*messages: Message) -> None:
    """Print lines on standard error. They may quote the reviewed repo."""
    from valhalla.report.escaping import plain

    for message in messages:
        tell(f"valhalla: {plain(message)}")


def print_review(review: "Review", format: str | None, written: Sequence[Path]) -> None:
    """Print the format that was asked for, or else the summary and the page to open."""
    from valhalla.report import formats, terminal
    from valhalla.report.languages import speaking

    if format is None or format == "text":
        show(terminal.summary(review))
        with speaking(review.language):
            emit(_full_report(written[-1]) if written else "")
    else:
        emit(formats.render_report(review, format))


def deliver(
    summary: "RenderableType", texts: Mapping[str, str], format: str | None, folder: Path | None, stem: str
) -> None:
    """Write the documents if there is a folder for them, and print the format that was asked for."""
    from valhalla.report.documents import write_documents

    page = write_documents(folder, stem, texts) if folder else None
    if format is None or format == "text":
        show(summary)
        emit(_full_report(page) if page else "")
    else:
        emit(texts["md" if format == "markdown" else format])


def _full_report(page: Path) -> str:
    """The line that says which file to open."""
    return f"{say('Full report: {path}', path=str(page))}\n"
