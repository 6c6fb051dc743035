"""`valhalla review`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from valhalla.cli import delivery, options
from valhalla.records.terms import Dimension, Severity
from valhalla.records.text import say


def review(
    context: typer.Context,
    target: options.Target,
    ref: options.Ref = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Join this Hub id, model folder or config.json."),
    ] = None,
    output: Annotated[Path | None, options.output_folder("reports/NAME")] = None,
    format: options.ReportFormat = None,
    only: Annotated[
        list[Dimension] | None,
        typer.Option(metavar="DIMENSION", help=f"Report one alone: {', '.join(Dimension)}. Repeatable."),
    ] = None,
    exclude: options.Exclude = None,
    offline: options.Offline = False,
    as_of: options.AsOf = None,
    python: options.Python = None,
    advisories: options.Advisories = None,
    lang: options.Lang = "en",
    gpus: options.Gpus = None,
    env: options.Env = None,
    versions: options.Versions = None,
    no_snippets: options.NoSnippets = False,
    fail_under: Annotated[
        int | None, typer.Option(min=0, max=100, metavar="N", help="Exit with 1 if the score is below N.")
    ] = None,
    fail_on: Annotated[
        Severity | None, typer.Option(help="Exit with 1 on a finding this severe or worse.")
    ] = None,
    baseline: options.Baseline = None,
    settings: options.Settings = None,
    notes: options.Notes = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Score a repo in five dimensions, and write its reports."""
    from valhalla.scan.pool import worker_started_early

    context.with_resource(worker_started_early())
    if (output or format is None) and jobs != 1:
        context.with_resource(delivery.templates_compiled_meanwhile())
    from valhalla.report import documents, storage
    from valhalla.team import folders, opening, pass_mark
    from valhalla.team.notes_file import in_order

    if output:
        documents.check_folder(output, "review")  # before the work, not after it
    earlier = storage.load_review(baseline) if baseline else None
    opening.notes_for(target, notes, output)  # a damaged file is reported before the work too
    result = delivery.reviewed(
        target,
        ref=ref,
        model=model,
        only=only or (),
        exclude=exclude or (),
        offline=offline,
        as_of=as_of,
        python=python,
        advisories=advisories,
        lang=lang,
        gpus=gpus or (),
        env=env,
        versions=versions or (),
        settings=settings,
        snippets=not no_snippets,
        jobs=jobs,
        cache=not no_cache,
    )
    if format is None and output is None:
        usual = Path("reports", re.sub(r"[^\w+.-]|^\.", "_", result.target.name) or "review")
        if (output := folders.folder_for(result, target, usual)) != usual:
            delivery.warn(say("{path} belongs to another repo of this name.", path=str(usual)))
    taken_up = opening.notes_for(target, notes, output, delivery.warn)
    if output and baseline and storage.holds(output, baseline):
        delivery.warn(say("{path} holds the baseline, which stays as it is.", path=str(output)))
        output /= "latest"
        if not notes:
            taken_up = in_order([*taken_up, *opening.notes_for(target, None, output)])
    result = opening.annotated(result, taken_up, target, ref, not no_cache)
    result = pass_mark.against_baseline(result, earlier) if earlier else result
    written = storage.save(result, output, folders.source_of(result, target, output)) if output else []
    delivery.print_review(result, format, written)
    if failures := list(pass_mark.failed_gates(result, fail_under, fail_on)):
        delivery.warn(*failures)
        raise typer.Exit(1)
    delivery.warn(*pass_mark.unguarded(result, fail_on))
