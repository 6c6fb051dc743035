"""Results go to standard output, and progress to standard error."""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from valhalla.model.errors import ValhallaError

if TYPE_CHECKING:
    from rich.console import RenderableType

_CLEAR_LINE = "\r\x1b[K"
_WIDEST = 120


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """On a terminal, one line that is rewritten and then cleared. In a log, each step once."""
    is_terminal, steps = sys.stderr.isatty(), set()

    def show(line: str) -> None:
        step = line.partition(": ")[0]
        if is_terminal:
            print(
                _CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1],
                end="",
                file=sys.stderr,
                flush=True,
            )
        elif step not in steps:
            steps.add(step)
            print(step, file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


def show(renderable: "RenderableType") -> None:
    """Print for a person: in colour and at the window's width where there is a terminal."""
    from rich.console import Console

    from valhalla.render.formats import as_text

    if sys.stdout.isatty():
        Console(width=min(shutil.get_terminal_size().columns, _WIDEST)).print(renderable)
    else:
        emit(as_text(renderable))


def emit(text: str) -> None:
    """Print a document as UTF-8, whatever the locale."""
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more on its way out, which would fail too and change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # Typer would exit with 1, which means that a gate failed
            sys.exit(128 + signal.SIGPIPE)
        raise ValhallaError(f"Cannot write to standard output: {error.strerror}.") from error
