"""`valhalla compare`."""

from pathlib import Path
from typing import Annotated

import typer

from valhalla.cli import delivery, options
from valhalla.cli.output import progress_line
from valhalla.records.errors import ValhallaError
from valhalla.records.resolving import checked_resolving


def compare(
    candidates: Annotated[
        list[str], typer.Argument(metavar="A B [C]...", help="Saved reviews, folders or git URLs.")
    ],
    output: Annotated[Path | None, options.output_folder("reports/comparison")] = None,
    format: options.TeamFormat = None,
    gpus: options.Gpus = None,
    env: options.Env = None,
    offline: options.Offline = False,
    as_of: options.AsOf = None,
    python: options.Python = None,
    advisories: options.Advisories = None,
    lang: options.Lang = "en",
    settings: options.Settings = None,
    no_snippets: options.NoSnippets = False,
    no_cache: options.NoCache = False,
) -> None:
    """Set candidates' answers side by side, and say which are ruled out."""
    from valhalla.report import documents, team_formats, team_terminal
    from valhalla.report.languages import speaking, translated
    from valhalla.team.asking import asking_for
    from valhalla.team.compare import compare as side_by_side
    from valhalla.team.full_reports import with_reports
    from valhalla.team.opening import open_any

    if len(candidates) < 2:
        raise ValhallaError("A comparison needs at least two repos or saved reviews.")
    asking = asking_for(
        settings,
        not no_snippets,
        checked_resolving(offline, as_of, python, advisories),
        gpus,
        env,
        not no_cache,
    )
    if output := output or (None if format else Path("reports", "comparison")):
        documents.check_folder(output, "comparison")
    with progress_line() as progress:
        reviews = [translated(open_any(name, asking, progress), lang) for name in candidates]
    reviews, reports = with_reports(candidates, reviews, output, delivery.warn, asking.cache)
    result = side_by_side(reviews, asking.machines, reports)
    with speaking(lang):
        texts = team_formats.comparison_texts(result)
        delivery.deliver(team_terminal.comparison(result), texts, format, output, "comparison")
