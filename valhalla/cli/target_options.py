"""The options that describe a target machine."""

from pathlib import Path
from typing import Annotated

import typer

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
