"""`valhalla lock`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from valhalla.cli import options
from valhalla.cli.output import emit, progress_line
from valhalla.records.errors import ValhallaError

_FROM_HELP = "A manifest to resolve in place of a recipe, with any extras: 'pyproject.toml[train]'."


def lock(
    target: options.Target,
    ref: options.Ref = None,
    recipe: options.Recipe = None,
    source: Annotated[str | None, typer.Option("--from", metavar="FILE", help=_FROM_HELP)] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="Resolve as of this day. [default: the last commit's]")
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="X.Y", help="Resolve for this Python. [default: the repo's own]")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the pins to this file.")
    ] = None,
    no_cache: options.NoCache = False,
) -> None:
    """Recover the package versions that the repo was written against."""
    from valhalla import pipeline
    from valhalla.analyses.lock import document

    if recipe and source:
        raise ValhallaError("Give --recipe or --from, and not both.")
    if output:
        document.check_destination(output)
    with progress_line() as progress:
        result = pipeline.lock(
            target,
            ref=ref,
            recipe=recipe,
            manifest=source,
            as_of=as_of,
            python=python,
            cache=not no_cache,
            progress=progress,
        )
    if output:
        document.write(result, output)
        emit(document.summary(result))
    else:
        emit(document.requirements_file(result))
        print(document.summary(result), end="", file=sys.stderr)
