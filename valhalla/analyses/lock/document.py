"""A lock's requirements file and its summary."""

import os
import secrets
from pathlib import Path

from valhalla.analyses.lock.lock import Lock, why_refused
from valhalla.program.installs.pins import pins_of
from valhalla.records.errors import ValhallaError
from valhalla.records.text import Message, listing, one_line, say

_MARK = "# valhalla lock"


def requirements_file(lock: Lock) -> str:
    """The pins, with today's versions and what is not covered as comments."""
    moved = lock.moved
    lines = [f"{_MARK} --as-of {lock.day} --python {lock.then.python}"]
    for name, pin in pins_of(lock.then).items():
        today = say("today: {version}", version=moved[name]) if name in moved else None
        lines.append(f"{pin}  # {today}" if today else pin)
    return "\n".join([*lines, *(f"# {one_line(note)}" for note in _notes(lock)), ""])


def summary(lock: Lock) -> str:
    """What moved among the packages that the repo names, and what the lock leaves to the reader."""
    then, pins = lock.then, pins_of(lock.then)
    lines: list[Message | str] = [
        say(
            "{source} resolved to {count:package/packages} as of {day}, on Python {python}.",
            source=lock.source,
            count=len(pins),
            day=str(lock.day),
            python=then.python,
        )
    ]
    if lock.now.refusals:
        lines.append(say("A fresh install fails: {reason}", reason=why_refused(lock.now)))
    elif moved := {name: version for name, version in lock.moved.items() if name in pins}:
        direct = [name for name in moved if _is_direct(name, lock)]
        lines.append(say("A fresh install gets another version of {count} of them.", count=len(moved)))
        width = max(map(len, direct), default=0)
        lines += [f"  {name:{width}}  {then.packages[name].version} -> {moved[name]}" for name in direct]
    else:
        lines.append(say("A fresh install gets the same versions."))
    lines += [*_notes(lock), say("Whether these versions start is not checked; `valhalla repair` does that.")]
    return "".join(f"{one_line(line)}\n" for line in lines)


def _is_direct(name: str, lock: Lock) -> bool:
    """Whether the repo names the package itself."""
    return name in lock.then.asked_by and lock.then.asked_by[name].name == name


def _notes(lock: Lock) -> list[Message]:
    then = lock.then
    notes = [
        say("Not resolved: {name} ({reason}).", name=str(why.location), reason=why.message)
        for why in then.unread.values()
    ]
    if stand_ins := sorted(name for name in then.stand_ins if _is_direct(name, lock)):
        notes.append(
            say(
                "The index's releases stand in for {names}, which the steps take from elsewhere.",
                names=listing(stand_ins, len(stand_ins)),
            )
        )
    if build := then.cuda_builds.get("torch"):
        notes.append(say("Install it with `uv pip install --torch-backend={build} -r FILE`.", build=build))
    return notes


def check_destination(path: Path) -> None:
    """Refuse a place that cannot take the lock, or a file that is not an earlier one."""
    if not path.parent.is_dir():
        raise ValhallaError(f"Cannot write {path}: there is no folder {path.parent}.")
    try:
        is_free = not os.path.lexists(path) or (
            path.is_file() and path.read_bytes().startswith(_MARK.encode())
        )
    except OSError as error:
        raise ValhallaError(f"Cannot write {path}: {error.strerror}.") from error
    if not is_free:
        raise ValhallaError(
            f"{path} is not an earlier lock, so it is left alone; choose another file with -o."
        )


def write(lock: Lock, path: Path) -> None:
    """Write the requirements file whole, or not at all."""
    check_destination(path)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        try:
            draft.write_text(requirements_file(lock), encoding="utf-8")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ValhallaError(f"Cannot write {path}: {error.strerror}.") from error
