"""Environment variables: who reads them, and who sets them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from valhalla.analyses.config_trace.interpreter.values import Access, Mode, Place
from valhalla.analyses.config_trace.keys import Key
from valhalla.analyses.config_trace.trace import Trace
from valhalla.knowledge import outside_tools
from valhalla.records.config import KeySource, KeyStatus
from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.terms import Confidence
from valhalla.records.text import Message, say

_VARIABLE = re.compile(r"[A-Za-z_]\w*")


class Variables:
    """One key for each variable."""

    def __init__(self, trace: Trace, files: Mapping[str, ScannedFile]) -> None:
        self._trace, self._files = trace, files
        #: The reads in first-party Python.
        self.code_reads: dict[str, list[Access]] = defaultdict(list)
        #: Where each is set, with the value.
        self.settings: dict[str, list[tuple[Place, str | None]]] = defaultdict(list)
        self._other_reads: dict[str, list[tuple[Place, str | None]]] = defaultdict(list)
        for path, file in files.items():
            for entry in file.facts.settings.variables_set if file.facts.settings else ():
                self.settings[entry.name].append((Place(path, entry.line), entry.value))
            for entry in file.facts.settings.variables_read if file.facts.settings else ():
                self._other_reads[entry.name].append((Place(path, entry.line), entry.value))
        #: Those that a file shows, or that the code sets whatever the user did, or only passes on.
        self.supplied = set(self.settings)
        for name, accesses in self._accesses().items():
            self._note(name, sorted(dict.fromkeys(accesses), key=lambda access: access.place))

    def _accesses(self) -> dict[str, list[Access]]:
        """On the environment, and on its copies, where capitals tell a variable from other keys."""
        usage, environment = self._trace.usage, self._trace.heap.bags.get("environment")
        found: dict[str, list[Access]] = defaultdict(list)
        for bag in usage.reach(environment, "") if environment else ():
            for name, accesses in usage.accesses.get(bag, {}).items():
                if _VARIABLE.fullmatch(name) and (bag is environment or name.isupper()):
                    found[name] += accesses
        return found

    def _note(self, name: str, accesses: list[Access]) -> None:
        writes = [a.place for a in accesses if a.mode is Mode.WRITE and a.place.path in self._files]
        reads = [a for a in accesses if a.mode is not Mode.WRITE]
        self.settings[name] += [(place, None) for place in writes]
        self._other_reads[name] += [(a.place, a.default) for a in reads if a.place.path not in self._files]
        if reads := [a for a in reads if a.place.path in self._files]:
            self.code_reads[name] = reads
        # A write that follows a read in the same function supplies a default, and leaves the user a say.
        before = [{a for a in reads if _precedes(a.place, w)} for w in writes]
        if not all(before) or set().union(*before).issuperset(reads):
            self.supplied.add(name)

    def __iter__(self) -> Iterator[Key]:
        for name in sorted({*self.code_reads, *self.settings, *self._other_reads}):
            reads = [
                *((a.place, a.default) for a in self.code_reads.get(name, ())),
                *self._other_reads.get(name, ()),
            ]
            places = [*self.settings.get(name, ()), *reads]
            if not places:
                continue
            default = next((value for _, value in [*reads, *places] if value is not None), None)
            key = Key(
                name,
                KeySource.ENVIRONMENT,
                places[0][0],
                default,
                KeyStatus.USED,
                [place for place, _ in reads],
            )
            key.is_only_read = not self.settings.get(name)
            yield key if reads else self._unread(key)

    def _unread(self, key: Key) -> Key:
        if tool := outside_tools.owner_of_variable(key.name):
            return key.mark(KeyStatus.EXTERNAL, say("read by {tool}", tool=Message(tool)))
        if any(self._files[place.path].format is not Format.DOTENV for place, _ in self.settings[key.name]):
            return key.mark(KeyStatus.EXTERNAL, say("set for the programs that are started here"))
        if place := self._mention(key.name):
            return key.mark(KeyStatus.UNKNOWN, say("other files name it"), place)
        key.status, key.confidence = KeyStatus.UNUSED, Confidence.LOW  # any library may read it
        return key

    def _mention(self, name: str) -> Place | None:
        """A field of pydantic's settings, a string or an interpolation that may stand for the variable."""
        for path, file in self._files.items():
            python, settings = file.facts.python, file.facts.settings
            if python and name in python.strings:
                return Place(path, python.strings[name])
            if settings and file.format is not Format.MARKDOWN and name in settings.terms:
                return Place(path, settings.terms[name])
        classes = (
            s
            for s in self._trace.program.scopes
            if any(base.endswith("BaseSettings") for base in s.outside_bases)
        )
        return next(
            (c.at(f.line) for c in classes for f in c.head.slots if name.lower().endswith(f.name.lower())),
            None,
        )


def _precedes(read: Place, write: Place) -> bool:
    return (read.path, read.symbol) == (write.path, write.symbol) and read.line <= write.line
