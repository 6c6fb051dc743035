"""Reviews a list of repos. Each result is saved as it comes, so that an interrupted batch resumes."""

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from valhalla.model.comparison import Batch, BatchRow
from valhalla.model.digests import digest_of
from valhalla.model.errors import ValhallaError
from valhalla.model.review import Review
from valhalla.model.secrets import masked
from valhalla.model.settings import SettingsFile
from valhalla.render.documents import replace_file
from valhalla.render.languages import translated
from valhalla.render.storage import write_reports
from valhalla.team.batch_list import Listed
from valhalla.team.compare import candidate_of, this_tool
from valhalla.team.jobs import Job, Result
from valhalla.team.opening import annotated, notes_for, open_saved
from valhalla.team.runners import Results

# Written last in a repo's folder. It holds a digest of the request that the reports answer.
_DONE = ".done"


def run_batch(
    repos: Mapping[str, Listed],
    output: Path,
    run: Callable[[Mapping[str, Job]], Results],
    *,
    settings: SettingsFile | str | None = None,
    snippets: bool = True,
    lang: str = "en",
    timeout: float = 1800,
    resume: bool = True,
    progress: Callable[[str], None] = lambda _line: None,
) -> Batch:
    """Review what is not done yet, writing each repo's reports to a folder of its own under `output`."""
    stamps = {name: digest_of(r.shown, r.ref, settings, snippets, this_tool()) for name, r in repos.items()}
    rows = {}
    for name, repo in repos.items():
        if resume and (review := _finished(output / name, stamps[name])):
            if review.language != lang:
                review = translated(review, lang)
                write_reports(review, output / name)
            rows[name] = _row(name, repo, review)
        else:
            with suppress(OSError):  # a run that starts afresh must resume as one
                (output / name / _DONE).unlink()
    if rows:
        progress(f"Keeping {len(rows)} of {len(repos)} from an earlier run; --fresh reviews them again")
    jobs = {
        name: Job(r.target, r.ref, settings, snippets, timeout)
        for name, r in repos.items()
        if name not in rows
    }
    with closing(run(jobs)) as results:
        for name, encoded in results:
            repo = repos[name]
            try:
                rows[name] = _row(name, repo, _saved(encoded, repo, output / name, stamps[name], lang))
            except ValhallaError as error:
                rows[name] = BatchRow(repo.shown, repo.ref, name, error=masked(str(error)))
            progress(f"{'Failed' if rows[name].error else 'Reviewed'} {name} ({len(rows)} of {len(repos)})")
    return Batch(tool=this_tool(), rows=tuple(sorted((rows[name] for name in repos), key=_rank)))


def _finished(folder: Path, stamp: str) -> Review | None:
    with suppress(OSError, ValhallaError):
        if (folder / _DONE).read_bytes().strip() == stamp.encode():
            return open_saved(folder)
    return None


def _saved(encoded: bytes, repo: Listed, folder: Path, stamp: str, lang: str) -> Review:
    try:
        result = msgspec.json.decode(encoded, type=Result)
    except msgspec.MsgspecError as error:
        raise ValhallaError(
            f"The worker's answer cannot be read ({error}); is its Valhalla this one?"
        ) from error
    if result.review is None:
        raise ValhallaError(result.error)
    notes = notes_for(repo.target, None, folder)
    review = annotated(translated(result.review, lang), notes, repo.target, repo.ref)
    write_reports(review, folder)
    try:
        replace_file(folder / _DONE, f"{stamp}\n".encode())
    except OSError as error:
        raise ValhallaError(f"Cannot write to {folder}: {error.strerror}.") from error
    return review


def _row(name: str, repo: Listed, review: Review) -> BatchRow:
    return BatchRow(repo.shown, repo.ref, name, candidate_of(review, name))


def _rank(row: BatchRow) -> tuple[bool, int]:
    total = row.result.total if row.result else None
    return row.result is None, 1 if total is None else -total
