"""Supervised worker processes, where a crash or a hang costs one file.

They are plain subprocesses because multiprocessing, and the pools built on it, would run the
caller's main module again and hand on its `sys.path`, which may hold the reviewed folder.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from valhalla.model.errors import UnreadableFileError
from valhalla.model.facts.files import Format
from valhalla.model.text import say
from valhalla.scan.worker import receive, send

DEADLINE_SECONDS = 60.0
# -P keeps the working directory, and so the reviewed repo's `signal.py`, off the worker's path.
WORKER_COMMAND = (sys.executable, "-P", "-m", "valhalla.scan.worker")


class WorkerPool:
    """Gives each calling thread a worker of its own, started when first needed."""

    def __init__(self, command: Sequence[str] = WORKER_COMMAND, deadline: float = DEADLINE_SECONDS) -> None:
        self._command, self._deadline = command, deadline
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            workers = list(self._workers.values())
        for worker in workers:
            worker.kill()
        for worker in workers:
            _release(worker)

    def extract(self, data: bytes, file_format: Format) -> bytes:
        """The file's encoded facts."""
        worker = self._own_worker()
        assert worker.stdin is not None
        assert worker.stdout is not None
        timer = threading.Timer(self._deadline, worker.kill)
        started = time.monotonic()
        timer.start()
        try:
            send(worker.stdin, file_format.encode() + b"\0" + data)
            answer = receive(worker.stdout)
        except (OSError, ValueError):  # the pipe broke, or was closed by an interrupt
            answer = None
        finally:
            timer.cancel()
        if answer is not None:
            return answer
        worker.kill()
        _release(worker)
        if time.monotonic() - started >= self._deadline:
            raise UnreadableFileError(
                say("its analysis took over {seconds} s", seconds=f"{self._deadline:g}")
            )
        raise UnreadableFileError(say("its analysis crashed"))

    def _own_worker(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise UnreadableFileError(say("the review was interrupted"))
            worker = self._workers.get(threading.get_ident())
            if worker is None or worker.poll() is not None:
                worker = self._workers[threading.get_ident()] = subprocess.Popen(
                    self._command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=_environment(),
                )
            return worker


def _environment() -> dict[str, str]:
    """The user's PYTHONPATH may name the reviewed folder, so the worker gets only this package's home."""
    home = Path(__file__).parents[2]
    is_installed = home.name in ("site-packages", "dist-packages")
    return {**os.environ, "PYTHONPATH": "" if is_installed else str(home)}


def _release(worker: subprocess.Popen[bytes]) -> None:
    worker.wait()
    for stream in filter(None, (worker.stdin, worker.stdout)):
        with suppress(OSError):
            stream.close()
