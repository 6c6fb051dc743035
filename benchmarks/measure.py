"""Times one command, and finds the most memory that it and its workers hold at once."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SAMPLE_SECONDS = 0.1


class Cost(NamedTuple):
    """What one run took."""

    seconds: float
    mebibytes: float


def cost_of(
    command: Sequence[str | Path], env: Mapping[str, str] | None = None, may_fail: bool = False
) -> Cost:
    """Run the command with its output dropped. Linters exit with 1 when they find something: `may_fail`."""
    started, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            peak = max(peak, _resident_pages(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SAMPLE_SECONDS)
    if process.returncode and not may_fail:
        raise SystemExit(f"{' '.join(map(str, command))} exited with {process.returncode}")
    return Cost(time.perf_counter() - started, peak * os.sysconf("SC_PAGE_SIZE") / 2**20)


def _resident_pages(pid: int) -> int:
    """Of the process and its descendants, from Linux's /proc."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = [
            int(c)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for c in (task / "children").read_text().split()
        ]
    except OSError:  # it has just ended
        return 0
    return own + sum(map(_resident_pages, children))
