"""A worker process: reads a format and a file's bytes from standard input, and answers with facts."""

import gc
import signal
import struct
import sys
from typing import IO

import msgspec

from valhalla.model.facts.files import Format

READY = b"ready"
_LENGTH = struct.Struct("!Q")


def send(stream: IO[bytes], payload: bytes) -> None:
    """Write one message."""
    stream.write(_LENGTH.pack(len(payload)) + payload)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """Read one message; None once the other side is gone."""
    header = stream.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        return None
    (length,) = _LENGTH.unpack(header)
    payload = stream.read(length)
    return payload if len(payload) == length else None


def _serve() -> None:
    from valhalla.extract.readers import extract  # the parent imports this module and needs no reader

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.set_threshold(200_000)  # collecting while a tree is being built costs a third of the time
    send(sys.stdout.buffer, READY)
    while (request := receive(sys.stdin.buffer)) is not None:
        name, _, data = request.partition(b"\0")
        send(sys.stdout.buffer, msgspec.msgpack.encode(extract(data, Format(name.decode()))))


if __name__ == "__main__":
    _serve()
