"""Supervised worker processes, where a crash or a hang costs one file.

They are plain subprocesses because multiprocessing, and the pools built on it, would run the
caller's main module again and hand on its `sys.path`, which may hold the reviewed folder.
"""

import os
import selectors
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import msgspec

from valhalla.records.errors import UnreadableFileError, ValhallaError
from valhalla.records.limits import Limit
from valhalla.records.text import Message, say
from valhalla.scan.worker import FAILED, READY, receive, send

_MOST_DEFAULT_JOBS = 8
_START_SECONDS = 120.0
_LONGEST_WAIT = 2_000_000  # poll counts milliseconds in 32 bits
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
# -P keeps the working directory, and so the reviewed repo's `signal.py`, off the worker's path.
WORKER_COMMAND = (sys.executable, "-P", "-m", "valhalla.scan.worker")

_Worker = subprocess.Popen[bytes]
_started_early: list[_Worker] = []


def default_jobs() -> int:
    """How many processes to run where the user names no number."""
    return min(os.cpu_count() or 1, _MOST_DEFAULT_JOBS)


@contextmanager
def worker_started_early() -> Iterator[None]:
    """Lets the next pool's first worker import its readers while this process imports the rules."""
    if not _started_early:
        _started_early.append(_start(WORKER_COMMAND))
    try:
        yield
    finally:
        while _started_early:
            _end([_started_early.pop()])


class WorkerPool:
    """Gives each request an idle worker, or else a new one."""

    def __init__(self, command: Sequence[str] = WORKER_COMMAND, deadline: float | None = None) -> None:
        self._command, self._deadline = command, deadline or Limit.FILE_SECONDS.amount
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
        _end(self._workers)

    def dismiss(self) -> None:
        """End the idle workers, to have their memory back."""
        with self._lock:
            while self._idle:
                _end([self._idle.pop()])

    def extract(self, data: bytes, kind: str) -> bytes:
        """The file's encoded facts."""
        worker = self._free_worker()
        started = time.monotonic()
        answer = _exchange(worker, kind.encode() + b"\0" + data, self._deadline)
        if answer is not None:
            self._idle.append(worker)
            if answer.startswith(FAILED):
                raise UnreadableFileError(msgspec.msgpack.decode(answer[1:], type=Message))
            return answer
        _end([worker])
        if time.monotonic() - started >= self._deadline:
            raise UnreadableFileError(
                say("its analysis took over {seconds} s", seconds=f"{self._deadline:g}")
            )
        raise UnreadableFileError(say("its analysis crashed, or ran out of memory"))

    def _free_worker(self) -> _Worker:
        with self._lock:
            if self._is_closed:
                raise UnreadableFileError(say("the review was interrupted"))
            while self._idle:
                if (worker := self._idle.pop()).poll() is None:
                    return worker
            try:
                worker = _started_early.pop()
            except IndexError:
                worker = _start(self._command)
            self._workers.append(worker)
        # A broken install must stop the review, and not pass for a repo whose every file is unreadable.
        if _exchange(worker, None, _START_SECONDS) != READY:
            raise ValhallaError(f"A worker did not start; `{shlex.join(self._command)}` may show why.")
        return worker


def _start(command: Sequence[str]) -> _Worker:
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=worker_environment(),
        )
    except OSError as error:
        raise ValhallaError(f"Cannot start a worker: {error.strerror}.") from error


def _exchange(worker: _Worker, request: bytes | None, deadline: float) -> bytes | None:
    """The worker's next message; None if it dies first, or the deadline passes."""
    assert worker.stdin is not None
    assert worker.stdout is not None
    try:
        if request is not None:
            send(worker.stdin, request)
        with selectors.PollSelector() as selector:
            selector.register(worker.stdout, selectors.EVENT_READ)
            return receive(worker.stdout) if selector.select(min(deadline, _LONGEST_WAIT)) else None
    except (OSError, ValueError):  # the pipe broke, or was closed by an interrupt
        return None


def worker_environment() -> dict[str, str]:
    """PYTHONPATH may name the reviewed folder, so only folders of installed packages are handed on."""
    home = Path(__file__).parents[2]
    inherited = map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = [] if home.name in _PACKAGE_FOLDERS else [home]
    folders += [folder for folder in inherited if folder.is_absolute() and folder.name in _PACKAGE_FOLDERS]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))}


def _end(workers: Sequence[_Worker]) -> None:
    for worker in workers:
        worker.kill()
    for worker in workers:
        worker.wait()
        for stream in filter(None, (worker.stdin, worker.stdout)):
            with suppress(OSError):
                stream.close()
