"""`valhalla review`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from valhalla.cli import options, target_options
from valhalla.cli.output import emit, progress_line, show
from valhalla.model.review import Review
from valhalla.model.terms import Dimension, Severity


def review(
    target: options.Target,
    ref: options.Ref = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Join this Hub id, model folder or config.json."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="Where to write. [default: reports/NAME]"),
    ] = None,
    format: Annotated[
        Literal["text", "json", "markdown", "html"] | None,
        typer.Option(help="Print this format, and write no report unless -o is given."),
    ] = None,
    only: Annotated[
        list[Dimension] | None, typer.Option(help="Report this dimension alone. Repeatable.")
    ] = None,
    exclude: options.Exclude = None,
    lang: options.Lang = "en",
    gpus: target_options.Gpus = None,
    env: target_options.Env = None,
    versions: target_options.Versions = None,
    no_snippets: Annotated[bool, typer.Option("--no-snippets", help="Quote no line of the source.")] = False,
    fail_under: Annotated[
        int | None, typer.Option(min=0, max=100, metavar="N", help="Exit with 1 if the score is below N.")
    ] = None,
    fail_on: Annotated[
        Severity | None, typer.Option(help="Exit with 1 on a finding this severe or worse.")
    ] = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Score a repo in five dimensions, and write its reports."""
    from valhalla import pipeline
    from valhalla.render import formats, storage, terminal

    if output:
        storage.check_destination(output)  # before the work, not after it
    with progress_line() as progress:
        result = pipeline.review(
            target,
            ref=ref,
            model=model,
            only=only or (),
            exclude=exclude or (),
            lang=lang,
            gpus=gpus or (),
            env=env,
            versions=versions or (),
            snippets=not no_snippets,
            jobs=jobs,
            cache=not no_cache,
            progress=progress,
        )
    if format is None:
        output = output or Path("reports", re.sub(r"[^\w+.-]|^\.", "_", result.target.name) or "review")
    written = storage.write_reports(result, output) if output else []
    if format in (None, "text"):
        show(terminal.summary(result))
        emit(f"Full report: {written[-1]}\n" if written else "")
    else:
        emit(formats.render_report(result, str(format)))
    if failures := list(_failed_gates(result, fail_under, fail_on)):
        print(f"valhalla: {' '.join(failures)}", file=sys.stderr)
        raise typer.Exit(1)


def _failed_gates(result: Review, fail_under: int | None, fail_on: Severity | None) -> Iterator[str]:
    total, gated = result.score.total, result.score.gated
    if fail_under and gated is None:
        yield f"There is no score to hold against --fail-under {fail_under}."
    elif fail_under and gated is not None and gated < fail_under:
        counting = "" if gated == total else ", counting what could not be analysed as failing,"
        yield f"The score{counting} is {gated}, below --fail-under {fail_under}."
    if fail_on and (count := sum(finding.severity.rank >= fail_on.rank for finding in result.findings)):
        yield f"{count} {'finding is' if count == 1 else 'findings are'} {fail_on} or worse."
