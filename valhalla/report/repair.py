"""A repair for a person, as JSON, and as a folder of files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from valhalla.records.errors import ValhallaError
from valhalla.records.places import Evidence
from valhalla.records.repair import Repair, RepairState
from valhalla.records.text import Message, one_line, say
from valhalla.report.repair_commands import PINS_FILE, commands, dockerfile, script

_RECORD = "repair.json"
FILES = (PINS_FILE, "install-pip.sh", "install-uv.sh", "Dockerfile", _RECORD)
_MOST_LINES = 8


def as_text(repair: Repair) -> str:
    """The answer, the changes with their reasons, and the commands."""
    lines = [one_line(_headline(repair))]
    for number, change in enumerate(repair.changes, 1):
        lines += ["", f"{number:2}. {one_line(change.action)}", *_told(change.reasons, "    ")]
    for obstacle in repair.obstacles:
        places = [str(place) for place in obstacle.lines[:_MOST_LINES]] + ["..."] * bool(
            obstacle.lines[_MOST_LINES:]
        )
        lines += ["", f"  - {one_line(obstacle.reason)}"]
        lines += (
            [f"    {one_line(say('Would have to change: {places}', places=', '.join(places)))}"]
            if places
            else []
        )
    if repair.changes:
        lines += [
            "",
            str(say("With pip, in the reviewed repo's folder:")),
            *_indented(commands(repair, "pip")),
        ]
        lines += ["", str(say("Or with uv:")), *_indented(commands(repair, "uv"))]
        lines += ["", str(say("Then, by hand:")), *_told(repair.by_hand, "  - ")] if repair.by_hand else []
    lines += ["", str(say("Notes:")), *_told(repair.notes, "  - ")] if repair.notes else []
    checked = say(
        "This was checked by reading, not by running: {runs:dry run/dry runs}, with the packages of {day}.",
        runs=repair.runs,
        day=str(repair.as_of),
    )
    return "\n".join([*lines, "", str(checked), ""])


def _headline(repair: Repair) -> Message:
    recipe = say(
        "{name}: {entry} ({place})", name=repair.name, entry=repair.entry, place=str(repair.location)
    )
    words: dict[str, str | int | Message] = {"recipe": recipe, "python": repair.python}
    match repair.state:
        case RepairState.NEEDS_NOTHING:
            return say("{recipe} needs no repair: no failure was found on Python {python}.", **words)
        case RepairState.REPAIRED:
            return say(
                "{recipe} starts on Python {python} after {count:change/changes}.",
                count=len(repair.changes),
                **words,
            )
        case RepairState.LOADS:
            return say(
                "{recipe} can load on Python {python}, but a call fails in every environment tried.",
                **words,
            )
    return say("{recipe} fails in every environment that was tried.", recipe=recipe)


def _told(evidence: Iterable[Evidence], lead: str) -> Iterator[str]:
    for each in evidence:
        place = f" ({each.location})" if each.location.path not in ("", ".") else ""
        yield lead + one_line(f"{each.message}{place}")


def _indented(lines: list[str]) -> list[str]:
    return ["", *(f"    {part}" for line in lines for part in line.split("\n"))]


def as_json(repair: Repair) -> str:
    """The record with its sentences written out, and the commands."""

    def told(evidence: Iterable[Evidence]) -> list[dict[str, object]]:
        return [{"text": str(each.message), "location": each.location} for each in evidence]

    fields = msgspec.structs.asdict(repair) | {
        "changes": [
            {"subject": c.subject, "action": str(c.action), "reasons": told(c.reasons)}
            for c in repair.changes
        ],
        "obstacles": [{"reason": str(each.reason), "lines": each.lines} for each in repair.obstacles],
        "by_hand": told(repair.by_hand),
        "notes": told(repair.notes),
        "commands": {"pip": commands(repair, "pip"), "uv": commands(repair, "uv")},
    }
    return msgspec.json.format(msgspec.json.encode(fields)).decode() + "\n"


def check_folder(folder: Path) -> None:
    """Refuse a folder in which a file of someone else's would be replaced, such as the repo's own."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise ValhallaError(f"Cannot write to {folder}: it is not a folder.")
    taken = [name for name in FILES if os.path.lexists(folder / name)]
    if taken and _RECORD not in taken:
        raise ValhallaError(
            f"{folder / taken[0]} is not of an earlier repair, and is left alone; choose another -o."
        )


def write(repair: Repair, folder: Path) -> None:
    """All files are written before any earlier one is replaced."""
    check_folder(folder)
    pins = "".join(
        f"{line}\n"
        for line in (f"# valhalla repair: Python {repair.python}, as of {repair.as_of}", *repair.requirements)
    )
    texts = pins, script(repair, "pip"), script(repair, "uv"), dockerfile(repair), as_json(repair)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".valhalla-", dir=folder) as drafts:
        for name, text in zip(FILES, texts, strict=True):
            Path(drafts, name).write_text(text, encoding="utf-8")
        for name in reversed(FILES):
            Path(drafts, name).replace(folder / name)
