"""Arguments that several commands share."""

from typing import Annotated, Literal

import typer

Target = Annotated[
    str,
    typer.Argument(
        metavar="TARGET", help="A folder, a git URL, a GitHub page URL or hf:owner/name.", show_default=False
    ),
]
Ref = Annotated[str | None, typer.Option(metavar="REF", help="The branch, tag or commit to review.")]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Leave these files or folders unjudged. Repeatable.")
]
Lang = Annotated[Literal["en", "zh"], typer.Option(help="The language of the report.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Worker processes. [default: one per core]")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
