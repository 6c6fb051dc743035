"""From a target's name to its index."""

import gc
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from valhalla.analyses.repo import Repo
from valhalla.program.budget import within_budget
from valhalla.program.exclusions import matching
from valhalla.records.answers.fetches import Origin
from valhalla.records.errors import ValhallaError
from valhalla.records.facts.files import ScannedFile
from valhalla.records.hub import NotKnown
from valhalla.records.limits import OBJECTS_PER_COLLECTION, Limit
from valhalla.records.packages import PackageIndex
from valhalla.records.resolving import Resolving
from valhalla.records.settings import SettingsFile
from valhalla.records.snapshot import Snapshot
from valhalla.scan.ahead import listing_ahead
from valhalla.scan.cache import FactCache, cache_folder
from valhalla.scan.libraries import LibraryReader
from valhalla.scan.model_configs import with_lone_config
from valhalla.scan.pool import WorkerPool, default_jobs
from valhalla.scan.published import open_index
from valhalla.scan.scanner import Scanner, is_wanted
from valhalla.scan.scripts import ScriptReader
from valhalla.sources import open_model, open_target
from valhalla.sources.hub_metadata import open_hub
from valhalla.sources.request import Request

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Reader:
    """Opens targets, whose files stay readable for as long as `reading` lasts."""

    folder: Path
    jobs: int
    facts: FactCache | None
    progress: Progress
    held: ExitStack  # keeps cached sources from being evicted
    pool: WorkerPool

    def snapshot(self, target: str | os.PathLike[str] | Snapshot, ref: str | None) -> Snapshot:
        """The files of a folder, a git URL or a Hub repo."""
        if isinstance(target, Snapshot):
            return target
        name = os.fspath(target)
        return open_target(
            name, ref=ref, wanted=is_wanted, cache_dir=self.folder, progress=self.progress, held=self.held
        )

    def packages(self, resolving: Resolving) -> PackageIndex | None:
        """The user's package index, unless the review is offline."""
        if resolving.offline:
            return None
        return self.held.enter_context(open_index(self.folder, resolving.as_of, self.progress))

    def scripts(self, snapshot: Snapshot, packages: PackageIndex) -> ScriptReader:
        """Reads the repo's and the packages' Python for the dry run. Nothing starts until it is asked."""
        if self.facts:
            self.held.callback(self.facts.trim)
        reader = ScriptReader(snapshot, packages, self.pool.extract, self.facts, self.jobs, self.progress)
        return self.held.enter_context(reader)

    def repo(
        self,
        snapshot: Snapshot,
        exclude: Sequence[str] = (),
        settings: SettingsFile | None = None,
        packages: PackageIndex | None = None,
        python: str | None = None,
    ) -> Repo:
        """The index of those files."""
        patterns = [*exclude, *(entry.path for entry in (settings.settings.exclude if settings else ()))]
        paths = [file.path for file in snapshot.files] + [entry.path for entry in snapshot.omitted]
        repo = Repo(
            snapshot,
            self._scan(snapshot, None if patterns else packages),  # a pattern may exclude a manifest
            {pattern: matching(pattern, paths) for pattern in patterns},
            settings,
            packages,
            python,
        )
        repo.scripts = self.scripts(snapshot, packages) if packages else None
        if packages:
            repo.libraries = LibraryReader(packages, self.pool.extract, self.facts, self.held)
        else:
            self.pool.dismiss()
        repo.hub = open_hub(self.folder, snapshot) if packages else None
        repo.join = self._main_release
        return repo

    def _main_release(self, repo: Repo) -> Repo | NotKnown | None:
        """The release that the main recipe loads, at the revision that it pins."""
        if repo.hub is None or repo.release.evidence:
            return None
        main = None
        with suppress(Exception):  # the answer on fetches says why it failed
            main = within_budget(lambda: repo.fetches.main)
        if main is None or main.origin is not Origin.HUB:
            return None
        model = repo.hub.model(main.name, main.revision)
        if isinstance(model, NotKnown):
            return model
        from valhalla.sources.hub import snapshot_of_main_release  # its client is slow to import

        seconds = Limit.HUB_SILENCE_SECONDS.amount
        found = snapshot_of_main_release(
            model, Request(None, is_wanted, self.folder, self.progress, seconds, self.held)
        )
        return found if isinstance(found, NotKnown) else Repo(found, self._scan(found), {})

    def model(self, name: str) -> Repo:
        """The index of a Hub id, a model folder or a lone config.json."""
        snapshot = open_model(
            name, ref=None, wanted=is_wanted, cache_dir=self.folder, progress=self.progress, held=self.held
        )
        return Repo(snapshot, with_lone_config(snapshot, self._scan(snapshot)), {})

    def _scan(self, snapshot: Snapshot, packages: PackageIndex | None = None) -> dict[str, ScannedFile]:
        scanner = Scanner(snapshot, self.pool.extract, self.facts)
        with listing_ahead(packages, scanner.usual_manifests()) if packages else nullcontext():
            scanned = scanner.scan(self.jobs, self.progress)
        if self.facts:
            self.facts.trim()
        return scanned


@contextmanager
def reading(jobs: int | None, cache: bool, progress: Progress | None) -> Iterator[Reader]:
    """A reader that uses the cache, or else a folder that is gone afterwards."""
    if jobs is not None and jobs < 1:
        raise ValhallaError(f"The number of jobs must be at least 1, not {jobs}.")
    jobs = jobs or default_jobs()
    with (
        tempfile.TemporaryDirectory(prefix="valhalla-") as scratch,
        ExitStack() as held,
        _seldom_collecting(),
    ):
        folder = (cache_folder() if cache else None) or Path(scratch)
        facts, pool = FactCache(folder) if cache else None, held.enter_context(WorkerPool())
        yield Reader(folder, jobs, facts, progress or (lambda _line: None), held, pool)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """The caller's threshold comes back, so that the review's memory does too."""
    before = gc.get_threshold()
    gc.set_threshold(OBJECTS_PER_COLLECTION, *before[1:])
    try:
        yield
    finally:
        if before[0] != OBJECTS_PER_COLLECTION:  # else it is the command line's, or another review's
            gc.set_threshold(*before)
