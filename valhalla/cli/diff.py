"""`valhalla diff`."""

from pathlib import Path
from typing import Annotated

import typer

from valhalla.cli import delivery, options
from valhalla.cli.output import progress_line
from valhalla.records.errors import TargetError
from valhalla.records.resolving import checked_resolving


def diff(
    old: Annotated[
        str, typer.Argument(metavar="OLD", help="A saved review, folder or git URL; with --repo, a ref.")
    ],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The same, for the later state.")],
    repo: Annotated[
        str | None,
        typer.Option(metavar="TARGET", help="The repo whose branches, tags or commits OLD and NEW are."),
    ] = None,
    output: Annotated[Path | None, options.output_folder("reports/diff")] = None,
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
    """Show which answers changed, what is new and what is fixed, and why the score moved."""
    from valhalla.report import documents, team_formats, team_terminal
    from valhalla.report.languages import speaking, translated
    from valhalla.team.asking import asking_for
    from valhalla.team.diff import diff as changes
    from valhalla.team.opening import open_any

    asking = asking_for(
        settings,
        not no_snippets,
        checked_resolving(offline, as_of, python, advisories),
        gpus,
        env,
        not no_cache,
    )
    if output := output or (None if format else Path("reports", "diff")):
        documents.check_folder(output, "diff")
    with progress_line() as progress:
        try:
            before, after = (
                asking.review(repo, name, progress=progress) if repo else open_any(name, asking, progress)
                for name in (old, new)
            )
        except TargetError as error:
            raise TargetError(str(error) if repo else f"{error} For two refs, add --repo TARGET.") from error
    result = changes(translated(before, lang), translated(after, lang))
    with speaking(lang):
        delivery.deliver(team_terminal.diff(result), team_formats.diff_texts(result), format, output, "diff")
