"""Reviews a list of repos. Each result is saved as it comes, so that an interrupted batch resumes."""

from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from valhalla.records.comparison import Batch, BatchRow
from valhalla.records.digests import digest_of
from valhalla.records.errors import ValhallaError
from valhalla.records.secrets import masked
from valhalla.report.documents import forget_request, stamp_of
from valhalla.report.languages import translated
from valhalla.report.storage import save, saved_in
from valhalla.team.asking import Asking
from valhalla.team.batch_list import Listed
from valhalla.team.compare import candidate_of, this_tool
from valhalla.team.folders import folder_for, place_of, source_of
from valhalla.team.jobs import Job, Result
from valhalla.team.opening import annotated, notes_for, open_saved
from valhalla.team.outcomes import lined_up
from valhalla.team.runners import Results


def run_batch(
    repos: Mapping[str, Listed],
    output: Path,
    run: Callable[[Mapping[str, Job]], Results],
    *,
    asking: Asking = Asking(),  # noqa: B008  (frozen)
    lang: str = "en",
    timeout: float = 1800,
    resume: bool = True,
    progress: Callable[[str], None] = lambda _line: None,
) -> Batch:
    """Review what is new or has changed, with each repo's reports in a folder of its own under `output`."""
    requests, finished, jobs, rows = {}, {}, {}, {}
    shaping = replace(asking, cache=True)  # the cache changes no result
    for name, repo in repos.items():
        source = place_of(repo.target, output) or repo.shown
        requests[name] = digest_of(source, repo.ref, shaping, asking.resolving.day, this_tool())
        finished[name] = folder = _finished(output / name, requests[name])
        if folder and not resume:  # a run that starts afresh must resume as one
            forget_request(folder)
        known = stamp_of(folder, "review").content if folder else None
        jobs[name] = Job(repo.target, repo.ref, asking, timeout, known=known)
    with closing(run(jobs)) as results:
        for name, encoded in results:
            repo, folder, step = repos[name], finished[name] or output / name, "Kept"
            try:
                result = _decoded(encoded)
                if result.review:
                    folder, step = folder_for(result.review, repo.target, output / name), "Reviewed"
                    notes = notes_for(repo.target, None, folder)
                    review = translated(result.review, lang)
                    review = annotated(review, notes, repo.target, repo.ref, asking.cache)
                    stamp = source_of(review, repo.target, folder)
                    if not (review.starts and review.starts.interruption):  # or it is made again
                        stamp = replace(stamp, request=requests[name], content=result.content)
                    save(review, folder, stamp)
                elif (review := open_saved(folder)).language != lang:
                    save(review := translated(review, lang), folder, stamp_of(folder, "review"))
                rows[name] = BatchRow(
                    repo.shown, repo.ref, folder.name, candidate_of(review, name, folder.name)
                )
            except ValhallaError as error:
                rows[name], step = BatchRow(repo.shown, repo.ref, name, error=masked(str(error))), "Failed"
            progress(f"{step} {name} ({len(rows)} of {len(repos)})")
    done = {name: row.result for name in repos if (row := rows[name]).result}
    for name, lined in zip(done, lined_up(list(done.values()), asking.machines), strict=True):
        rows[name] = replace(rows[name], result=lined)
    return Batch(tool=this_tool(), rows=tuple(sorted((rows[name] for name in repos), key=_rank)))


def _finished(usual: Path, request: str) -> Path | None:
    """The folder in which an earlier run answered this request."""
    folders = chain([usual], usual.parent.glob(f"{usual.name}-??????"))
    return next((f for f in folders if stamp_of(f, "review").request == request and saved_in(f)), None)


def _decoded(encoded: bytes) -> Result:
    try:
        result = msgspec.json.decode(encoded, type=Result)
    except msgspec.MsgspecError as error:
        raise ValhallaError(
            f"The worker's answer cannot be read ({error}); is its Valhalla this one?"
        ) from error
    if result.error:
        raise ValhallaError(result.error)
    return result


def _rank(row: BatchRow) -> tuple[bool, int]:
    total = row.result.total if row.result else None
    return row.result is None, 1 if total is None else -total
