"""One repo of a batch, reviewed in a process of its own, so that a crash or a hang costs that repo alone.

A job and its result are bytes, and travel the same way to a local process and to a cluster's worker.
"""

import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from valhalla.parse.concealment import without_secrets
from valhalla.pipeline.reading import reading
from valhalla.records.errors import TargetError, ValhallaError
from valhalla.records.facts.files import Format
from valhalla.records.limits import Limit
from valhalla.records.review import Review
from valhalla.records.snapshot import Snapshot
from valhalla.scan.formats import format_of
from valhalla.scan.pool import worker_environment
from valhalla.scan.scanner import is_wanted, most_bytes
from valhalla.sources import open_target
from valhalla.sources.address import parse_address
from valhalla.sources.hub_metadata import is_hub_offline
from valhalla.sources.names import on_disk
from valhalla.team.asking import Asking

COMMAND = (sys.executable, "-P", "-m", "valhalla.team.jobs")
_GRACE_SECONDS = 5
_POLL_SECONDS = 0.2
_SMALL_BYTES = 2**14


class Parcel(msgspec.Struct, frozen=True):
    """A local repo for a worker that cannot see this disk: its listing, and its source less the secrets."""

    snapshot: bytes
    contents: dict[str, bytes]


class Job(msgspec.Struct, frozen=True):
    """What to review, and how."""

    target: str
    ref: str | None
    asking: Asking
    timeout: float
    parcel: Parcel | None = None
    known: str | None = None  # the digest of the content that an earlier run reviewed
    hub_offline: bool = msgspec.field(default_factory=is_hub_offline)  # a worker has its own environment


class Result(msgspec.Struct, frozen=True):
    """A review with the digest of what it read, or why there is none. For known content, the digest alone."""

    review: Review | None = None
    error: str | None = None
    content: str | None = None


def failure(reason: str) -> bytes:
    """The encoded result of a job that failed."""
    return msgspec.json.encode(Result(error=reason))


def with_parcel(job: Job) -> Job:
    """The job, carrying its files if its target is on this machine."""
    if not _is_local(job.target):
        return job
    with tempfile.TemporaryDirectory(prefix="valhalla-") as scratch:
        snapshot = open_target(job.target, ref=job.ref, wanted=is_wanted, cache_dir=Path(scratch))
        contents = {path: data for path, data in _masked_files(snapshot) if is_wanted(path)}
    return replace(job, parcel=Parcel(msgspec.msgpack.encode(snapshot, enc_hook=lambda _root: ""), contents))


def _is_local(target: str) -> bool:
    try:
        address = None if target.startswith("/") else parse_address(target)
    except TargetError:  # the review will say what is wrong with it
        return False
    return address is None or address.local_path is not None


def _unpacked(parcel: Parcel, root: Path) -> Snapshot:
    for name, content in parcel.contents.items():
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise ValhallaError(f"The path {name!r} leaves the repo.")
        on_disk(root, name).parent.mkdir(parents=True, exist_ok=True)
        on_disk(root, name).write_bytes(content)
    return msgspec.msgpack.decode(parcel.snapshot, type=Snapshot, dec_hook=lambda _type, _value: root)


def run_isolated(
    request: bytes, timeout: float, connections: int, stop: threading.Event | None = None
) -> bytes:
    """Run an encoded job to its end, to its deadline, or until `stop` is set."""
    share = {Limit.INDEX_CONNECTIONS.variable: str(min(connections, Limit.INDEX_CONNECTIONS.amount))}
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as answer:
        given.write(request)
        given.seek(0)
        process = subprocess.Popen(
            COMMAND, stdin=given, stdout=answer, stderr=subprocess.DEVNULL, env=worker_environment() | share
        )
        try:
            has_ended = _ends_within(process, timeout, stop or threading.Event())
        finally:
            _end(process)
        if not has_ended:
            return failure(f"The review took over {timeout:g} s.")
        if process.returncode:
            return failure(f"The review's process ended with status {process.returncode}.")
        answer.seek(0)
        return answer.read()


def _ends_within(process: subprocess.Popen[bytes], timeout: float, stop: threading.Event) -> bool:
    while timeout > 0 and not stop.is_set():
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(timeout, _POLL_SECONDS))
            return True
        timeout -= _POLL_SECONDS
    return False


def _end(process: subprocess.Popen[bytes]) -> None:
    """Ask first, so that the review can end its own git and workers."""
    process.terminate()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def result_of(job: Job) -> Result:
    """Review in this process."""
    try:
        with (
            tempfile.TemporaryDirectory(prefix="valhalla-") as scratch,
            reading(1, job.asking.cache, None) as reader,
        ):
            target = _unpacked(job.parcel, Path(scratch)) if job.parcel else job.target
            snapshot = reader.snapshot(target, job.ref)
            if (content := _content_of(snapshot)) == job.known:
                return Result(content=content)
            return Result(job.asking.review(snapshot, jobs=1), content=content)
    except ValhallaError as error:
        if job.known and isinstance(error, TargetError) and not _is_local(job.target):
            return Result(content=job.known)  # a host that is down undoes no finished work
        return Result(error=str(error))
    except Exception as error:  # noqa: BLE001
        return Result(error=f"The review crashed ({type(error).__name__}: {str(error)[:160]}).")


def _masked_files(snapshot: Snapshot) -> Iterator[tuple[str, bytes]]:
    """Each file that has a reader, and the small texts that those may include, as a reader gets them."""
    for file in snapshot.files:
        file_format, is_read = format_of(file.path), is_wanted(file.path)
        most = most_bytes(file_format or Format.REQUIREMENTS) if is_read else _SMALL_BYTES
        if file.size is not None and file.size <= most:
            with suppress(OSError):  # the review lists the file as unreadable
                data = on_disk(snapshot.root, file.path).read_bytes()
                if is_read or b"\0" not in data:
                    yield file.path, without_secrets(data, file.path, file_format)


def _content_of(snapshot: Snapshot) -> str:
    """A digest of the listing and the files. It is stored with the reports, so it covers no secret."""
    digest = hashlib.sha256(repr(replace(snapshot, root=Path())).encode(errors="backslashreplace"))
    for _, data in _masked_files(snapshot):
        digest.update(data)
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    _job = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Job)
    if _job.hub_offline:  # before the Hub's client is imported, which reads it once
        os.environ["HF_HUB_OFFLINE"] = "1"
    sys.stdout.buffer.write(msgspec.json.encode(result_of(_job)))
