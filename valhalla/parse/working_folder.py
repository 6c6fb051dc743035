"""Follows `cd` and `git clone` through a file's commands, by their words alone."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from valhalla.records.facts.files import Command, Folder

_TAG_OR_COMMIT = re.compile(r"v?\d+\.\d[\w.]*|[\da-f]{7,40}")
# A page that starts each block afresh seems to go ever deeper, and only its last moves matter.
_DEEPEST = 16


class WorkingFolder:
    """Where the reader stands, as the folders that they entered, outermost first."""

    def __init__(self) -> None:
        self._inside: tuple[Folder, ...] = ()
        self._before: tuple[Folder, ...] = ()
        self._clones: dict[str, str] = {}
        self._fresh: set[str] = set()  # the clones that nobody has entered yet

    def follow(self, commands: Iterable[Command]) -> Iterator[Command]:
        """Each command with the place that it leaves the reader in."""
        for position, command in enumerate(commands):
            if not command.is_commented:
                self._take(command, position)
            yield replace(command, inside=self._inside) if self._inside else command

    def _take(self, command: Command, position: int) -> None:
        words, here = command.words, self._inside[-1].name if self._inside else ""
        if command.entered == "-" or words[0] == "popd":
            self._inside, self._before = self._before, self._inside
        elif command.entered:
            self._inside, self._before = self._along(command.entered, position)[-_DEEPEST:], self._inside
            self._fresh -= {folder.name for folder in self._inside if folder.move == position}
        elif clone := command.clone:
            self._clones[clone.folder] = _at_revision(clone.address, clone.revision)
            self._fresh.add(clone.folder)
        elif words[:2] in (("git", "checkout"), ("git", "reset")) and here in self._clones:
            self._clones[here] = _at_revision(self._clones[here], words[-1])

    def _along(self, path: str, position: int) -> tuple[Folder, ...]:
        inside = list(self._inside)
        if path.startswith("/"):
            inside = [Folder("/", position)]
        for name in (name for name in path.split("/") if name not in ("", ".")):
            if name == "..":
                del inside[-1:]
            else:
                # A repo often has a package of its own name.
                is_new = name in self._fresh and Folder(name, position, True) not in inside
                is_again = name in self._clones and all(each.name != name for each in inside)
                inside.append(Folder(name, position, is_new or is_again))
        return tuple(inside)

    def clone_at(self, path: str) -> tuple[str, str | None] | None:
        """The address of the clone that a path leads into, and the project within it that the path names."""
        if not path.startswith((".", "/")) and path.partition("/")[0] not in self._clones:
            return None
        names = [folder.name for folder in self._along(posixpath.normpath(path), -1)]
        address = next((self._clones[name] for name in reversed(names) if name in self._clones), "")
        return (address, None if names[-1] in self._clones else names[-1]) if ":" in address else None


def _at_revision(url: str, revision: str) -> str:
    """The address as pip would write it. A branch moves, so only a tag or a commit is kept."""
    revision = revision.removeprefix("tags/")
    return f"{url}@{revision}" if _TAG_OR_COMMIT.fullmatch(revision) else url
