"""`valhalla batch`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from valhalla.cli import delivery, options
from valhalla.cli.output import progress_line
from valhalla.records.errors import ValhallaError
from valhalla.records.resolving import checked_resolving


def batch(
    repos: Annotated[
        Path,
        typer.Argument(
            metavar="LIST", help="A text or CSV file: on each line a folder or git URL, and maybe a ref."
        ),
    ],
    output: Annotated[Path | None, options.output_folder("reports/batch")] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Repos to review at a time. [default: one per core]"),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Review on this Dask scheduler's workers instead.")
    ] = None,
    timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="The time allowed for each repo.")
    ] = 1800,
    fresh: Annotated[bool, typer.Option("--fresh", help="Review again what has not changed, too.")] = False,
    gpus: options.Gpus = None,
    env: options.Env = None,
    offline: options.Offline = False,
    as_of: options.AsOf = None,
    python: options.Python = None,
    advisories: options.Advisories = None,
    lang: options.Lang = "en",
    settings: options.Settings = None,
    no_snippets: options.NoSnippets = False,
) -> None:
    """Review many repos into one sortable report and a CSV."""
    from valhalla import pipeline
    from valhalla.report import documents, team_formats, team_terminal
    from valhalla.report.languages import speaking
    from valhalla.scan.pool import default_jobs
    from valhalla.scan.settings import early
    from valhalla.team import runners
    from valhalla.team.asking import asking_for
    from valhalla.team.batch import run_batch
    from valhalla.team.batch_list import read_list

    if jobs and scheduler:
        raise ValhallaError(
            "--jobs is for this machine; with --scheduler, the workers' threads set the pace."
        )
    resolving = checked_resolving(offline, as_of, python, advisories)
    listed, chosen = read_list(repos), early(settings, pipeline.rule_texts())
    asking = asking_for(chosen, not no_snippets, resolving, gpus, env)
    output = output or Path("reports", "batch")
    documents.check_folder(output, "batch")
    with progress_line() as progress:
        run = (
            partial(runners.run_on_cluster, address=scheduler, progress=progress)
            if scheduler
            else partial(runners.run_locally, processes=jobs or default_jobs())
        )
        result = run_batch(
            listed,
            output,
            run,
            asking=asking,
            lang=lang,
            timeout=timeout,
            resume=not fresh,
            progress=progress,
        )
    with speaking(lang):
        delivery.deliver(team_terminal.batch(result), team_formats.batch_texts(result), None, output, "batch")
    if failed := sum(row.result is None for row in result.rows):
        raise ValhallaError(
            f"{failed} of {len(result.rows)} could not be reviewed; another run tries those again."
        )
