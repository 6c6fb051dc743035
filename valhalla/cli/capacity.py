"""`valhalla capacity`."""

from typing import Annotated, Literal

import typer

from valhalla.cli import options
from valhalla.cli.output import emit, progress_line, show
from valhalla.records.errors import ValhallaError


def capacity(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET",
            help="hf:owner/name, a model's folder or config.json, or a repo.",
            show_default=False,
        ),
    ],
    ref: options.Ref = None,
    config: Annotated[
        str | None, typer.Option(metavar="PATH", help="The model config within TARGET, if it holds several.")
    ] = None,
    context: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Tokens in a sequence, prompt and answer. [default: the model's limit]"
        ),
    ] = None,
    batch: Annotated[int, typer.Option(min=1, metavar="N", help="Sequences served at once.")] = 1,
    gpus: Annotated[
        list[str] | None, typer.Option("--gpu", metavar="NAME", help="Say how many sequences fit this GPU.")
    ] = None,
    gpu_count: Annotated[int, typer.Option(min=1, metavar="N", help="GPUs that share the model.")] = 1,
    cache_dtype: Annotated[
        str | None,
        typer.Option(
            metavar="TYPE", help="float32, bfloat16, float16, fp8 or int8. [default: as it is served]"
        ),
    ] = None,
    format: Annotated[
        Literal["text", "json", "markdown", "html"], typer.Option(help="What to print.")
    ] = "text",
    lang: options.Lang = "en",
    no_cache: options.NoCache = False,
) -> None:
    """Size a model's KV cache and weights, and say what fits a GPU."""
    from valhalla import pipeline
    from valhalla.analyses.kv_capacity.estimate import Workload
    from valhalla.knowledge.gpus import find_gpu
    from valhalla.report.capacity import for_terminal
    from valhalla.report.formats import render_capacity
    from valhalla.report.languages import speaking

    if gpus and gpus[1:]:  # other commands take several, so dropping all but one would mislead
        raise ValhallaError("`capacity` takes one --gpu; for several of a kind, add --gpu-count.")
    workload = Workload(context, batch, find_gpu(gpus[0]) if gpus else None, gpu_count, cache_dtype)
    with progress_line() as progress:
        result = pipeline.capacity(
            target, workload, ref=ref, config=config, cache=not no_cache, progress=progress
        )
    with speaking(lang):
        if format == "text":
            show(for_terminal(result))
        else:
            emit(render_capacity(result, format))
