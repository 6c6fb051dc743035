"""What a command asks of each repo that it reviews."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from valhalla import pipeline
from valhalla.analyses.gpu_gates.targets import machines_for
from valhalla.records.resolving import Resolving
from valhalla.records.review import Review
from valhalla.records.settings import SettingsFile
from valhalla.records.snapshot import Snapshot
from valhalla.sources.osv import OsvFolder


class Asking(Struct, frozen=True, kw_only=True):
    """The flags that shape a review. It travels to a worker that cannot see this disk."""

    settings: SettingsFile | str | None = None
    snippets: bool = True
    resolving: Resolving = Resolving()
    gpus: tuple[str, ...] = ()
    env: tuple[str, bytes] | None = None  # a fingerprint's file name and content
    machines: tuple[str, ...] = ()  # the names that those two give
    advisories: str | None = None  # a digest of that folder, so that a batch sees new records
    cache: bool = True

    def review(
        self,
        target: str | Snapshot,
        ref: str | None = None,
        jobs: int | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> Review:
        """Review one repo."""
        with tempfile.TemporaryDirectory(prefix="valhalla-") as scratch:
            env = Path(scratch, Path(self.env[0]).name) if self.env else None
            if env and self.env:
                env.write_bytes(self.env[1])
            return pipeline.review(
                target,
                ref=ref,
                settings=self.settings,
                gpus=self.gpus,
                env=env,
                snippets=self.snippets,
                jobs=jobs,
                cache=self.cache,
                progress=progress,
                **asdict(self.resolving),
            )


def asking_for(
    settings: SettingsFile | str | None,
    snippets: bool,
    resolving: Resolving,
    gpus: Iterable[str] | None,
    env: Path | None,
    cache: bool = True,
) -> Asking:
    """Check the flags first, so that a mistyped GPU costs no review."""
    gpus = tuple(gpus or ())
    machines = tuple(machine.name for machine in machines_for(gpus, env))
    fingerprint = (env.name, env.read_bytes()) if env else None
    return Asking(
        settings=settings,
        snippets=snippets,
        resolving=resolving,
        gpus=gpus,
        env=fingerprint,
        machines=machines,
        advisories=OsvFolder(resolving.advisories).digest if resolving.advisories else None,
        cache=cache,
    )
