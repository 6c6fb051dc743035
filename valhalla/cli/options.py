"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from valhalla.records.errors import ValhallaError

_FILE_SUFFIXES = (".json", ".html", ".md", ".sarif", ".csv", ".txt")


def output_folder(default: str) -> Any:
    """`-o DIR`, for a command that writes to `default` without it."""
    about = f"Where to write. [default: {default}]"
    return typer.Option("-o", "--output", metavar="DIR", callback=_as_folder, help=about)


def _as_folder(output: Path | None) -> Path | None:
    """Check the value of `-o DIR`: `-o report.html` would otherwise make a folder of that name."""
    if output and output.suffix.lower() in _FILE_SUFFIXES and not output.exists():
        raise ValhallaError(
            f"-o takes a folder, and {output} is named like a file. To write one file, redirect the output."
        )
    return output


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
    int | None, typer.Option(min=1, metavar="N", help="Worker processes. [default: one per core, up to 8]")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
ReportFormat = Annotated[
    Literal["text", "json", "markdown", "html", "sarif"] | None,
    typer.Option(help="Print this format, and write no report unless -o is given."),
]

# The dry run.
Offline = Annotated[
    bool,
    typer.Option(
        "--offline",
        help="Ask no package index and no Hub about the repo, so whether it starts is unknown. "
        "A URL or hf: id that you name is still fetched. Or VALHALLA_OFFLINE=1.",
    ),
]
AsOf = Annotated[
    str | None, typer.Option(metavar="DATE", help="Resolve the packages as on this day. [default: today]")
]
Python = Annotated[
    str | None, typer.Option(metavar="X.Y", help="The Python of the install. [default: the recipe's own]")
]
Advisories = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", help="A folder of OSV records. [default: the package index's own advisories]"
    ),
]
Recipe = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        help="The file that is run, or a line such as README.md:40. [default: the main recipe]",
    ),
]

# The machine that the repo is to run on.
Gpus = Annotated[
    list[str] | None,
    typer.Option("--gpu", metavar="NAME", help='A GPU, such as A100 or "RTX 4070". Repeatable.'),
]
Env = Annotated[Path | None, typer.Option("--env", metavar="FILE", help="A file from `valhalla env -o`.")]
Versions = Annotated[
    list[str] | None,
    typer.Option(
        "--with",
        metavar="NAME==VERSION",
        help="A package or tool on the target; NAME==none if absent. Repeatable.",
    ),
]

# Work in a team.
Saved = Annotated[Path, typer.Argument(metavar="REVIEW", help="A review.json, or the folder that holds it.")]
Notes = Annotated[
    Path | None,
    typer.Option(
        "--notes", metavar="FILE", help="The team's notes. [default: notes.jsonl beside review.json]"
    ),
]
Settings = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="Excludes, zones and ignored rules; repo:PATH for the reviewed repo's own."
    ),
]
Baseline = Annotated[
    Path | None,
    typer.Option(
        metavar="REVIEW", help="A saved review. Only findings that are new or worse count for --fail-on."
    ),
]
NoSnippets = Annotated[bool, typer.Option("--no-snippets", help="Quote no line of the source.")]
TeamFormat = Annotated[
    Literal["text", "json", "markdown", "html"] | None,
    typer.Option(help="Print this format, and write no file unless -o is given."),
]
