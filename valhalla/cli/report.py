"""`valhalla report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from valhalla.cli import delivery, options
from valhalla.records.errors import ValhallaError


def report(
    saved: options.Saved,
    output: Annotated[Path | None, options.output_folder("the review's folder")] = None,
    format: options.ReportFormat = None,
    lang: Annotated[
        Literal["en", "zh"] | None, typer.Option(help="The language of the report. [default: the review's]")
    ] = None,
    notes: options.Notes = None,
    no_snippets: options.NoSnippets = False,
) -> None:
    """Render a saved review with its notes, without the repo."""
    from valhalla.report import storage
    from valhalla.report.languages import translated
    from valhalla.team import opening, quotations

    review = opening.open_saved(saved, notes)
    review = translated(review, lang or review.language)
    if format is None and output is None:
        if no_snippets:
            raise ValhallaError("--no-snippets would strip the saved review itself; add -o or --format.")
        output = opening.folder_of(saved)
        if saved.is_file() and saved.name != "review.json":  # the folder's own review may be another
            output /= saved.stem
    review = quotations.without_snippets(review) if no_snippets else review
    delivery.print_review(review, format, storage.write_reports(review, output) if output else [])
