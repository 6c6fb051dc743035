"""Keys that code reads, or passes to a schema, and that nothing defines."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from valhalla.analyses.config_trace.interpreter.values import ANY_KEY, Access, Bag, Kind, Mode, Place, Scope
from valhalla.analyses.config_trace.keys import Key
from valhalla.analyses.config_trace.pairing import Pairing
from valhalla.analyses.config_trace.trace import Trace
from valhalla.program.conditions.lines import Conditions
from valhalla.program.spelling import Vocabulary
from valhalla.records.config import KeySource, KeyStatus
from valhalla.records.facts.settings import Entry
from valhalla.records.text import say

# Slips come singly or in twos and threes; more missing keys than that point to a gap in the trace.
_FEW_KEYS = 3
_ADDS_ATTRIBUTES = ("__getattr__", "model_config", "Config", "extra")
# With one of these, a mapping takes keys from other files or becomes an object with attributes of its own.
_BRINGS_KEYS = ("<<", "_target_", "_base_", "include", "includes")
_PYDANTIC = re.compile(
    r"model_|parse_|from_orm|schema|update_forward_refs|(?:dict|json|copy|construct|validate)$"
)
_SOURCES = {
    Kind.PARSER: KeySource.FLAG,
    Kind.SETTINGS: KeySource.FIELD,
    Kind.INSTANCE: KeySource.FIELD,
    Kind.DOCUMENT: KeySource.FILE,
}


class Undefined:
    """A read is reported only if every object that it can meet is fully known and lacks the key."""

    def __init__(
        self,
        trace: Trace,
        pairing: Pairing,
        mappings: Mapping[Bag, list[tuple[Entry, str, bool]]],
        schemas: Collection[Scope],
        conditions: Conditions,
    ) -> None:
        self._conditions = conditions
        self._trace, self._usage, self._mappings, self._schemas = trace, trace.usage, mappings, set(schemas)
        # A launcher may load a config, add keys, and save it for the script that it starts.
        documents = (bag for bag in trace.heap.bags.values() if bag.kind is Kind.DOCUMENT)
        self._added = {(bag.trail, name) for bag in documents for name in bag.slots}
        self._blind = {load.bag.place for load in pairing.blind}
        self._near, self._keys_in_files = cache(self._find_near), cache(self._find_keys_in_files)

    def __iter__(self) -> Iterator[Key]:
        found: dict[tuple[Bag, str], tuple[Key, Vocabulary]] = {}
        every = (
            a for by_key in self._usage.accesses.values() for accesses in by_key.values() for a in accesses
        )
        for access in sorted(dict.fromkeys(every), key=lambda access: access.place):
            if sources := self._lacking(access):
                key, _ = found.setdefault(
                    (sources[0], access.key), (self._key(access, sources), self._near(*sources))
                )
                key.reads.append(place := access.place)
                if not access.short_circuits and self._conditions.at(place.path, place.line).holds(None):
                    key.sure_reads.append(place)
        counts = Counter(source for source, _ in found)
        for (source, _), (key, near) in found.items():
            # Code that fails on so much of one object never ran, so the trace has more likely missed a part.
            if counts[source] > max(_FEW_KEYS, len(near) / 2):
                key.mark(
                    KeyStatus.UNKNOWN, say("much that is read on its object was not found"), key.noted_at
                )
            else:
                key.compare_with(near)
            yield key
        for supplied in dict.fromkeys(self._usage.supplied):
            owner = supplied.receiver
            if owner in self._schemas and not owner.subclasses:
                key = Key(supplied.key, KeySource.FIELD, supplied.place)
                key.compare_with(Vocabulary(self._trace.schemas.fields(owner)))
                note = say("`{name}` takes no such argument", name=owner.body.name)
                yield key.mark(KeyStatus.UNDEFINED, note, owner.at(owner.body.line))

    def _lacking(self, access: Access) -> list[Bag]:
        """The config objects behind the access, if none of them has its key."""
        name = access.key
        if access.mode is not Mode.READ or not access.is_exact or access.is_caught:
            return []
        if not self._trace.is_complete or name.startswith("_") or (name, True) in self._usage.loose:
            return []
        if any(bag.kind is Kind.PARSER for bag in access.bags):  # `parser.prog` is no flag
            return []
        sources = list(dict.fromkeys(s for bag in access.bags for s in self._trace.heap.sources(bag, name)))
        defining = [source for source in sources if source.kind in _SOURCES]
        if not defining or not all(self._lacks(source, name) for source in sources):
            return []
        holders = {holder for source in sources for holder in self._usage.reach(source, name)}
        is_tested = any(
            a.mode is not Mode.READ for holder in holders for a in self._usage.touches(holder, name)
        )
        return [] if is_tested else defining

    def _lacks(self, bag: Bag, name: str) -> bool:
        if bag.is_open or ANY_KEY in bag.slots or name in self._usage.names_on(bag):
            return False
        if bag.owner:
            return bag.owner in self._schemas and not _may_inherit(bag.owner, name)
        if bag.kind is Kind.DOCUMENT:
            names = self._keys_in_files(bag)
            return (
                names is not None
                and not hasattr(dict, name)
                and (bag.trail, name) not in self._added
                and names.isdisjoint((name, *_BRINGS_KEYS))
            )
        # A library that is handed a parser or its result may add keys.
        is_handed_out = any(escape.to for escape in self._usage.escapes.get(bag, ()))
        is_handed_out |= bag.kind is Kind.SETTINGS and not self._usage.names_on(
            bag
        )  # left for others to fill
        is_absl = bag is self._trace.heap.bags.get("absl")  # any imported library may define flags
        return (
            bag.kind in (Kind.PARSER, Kind.NAMESPACE, Kind.SETTINGS, Kind.DICT)
            and not is_handed_out
            and not is_absl
        )

    def _find_keys_in_files(self, bag: Bag) -> set[str] | None:
        """The keys that the document's files set; None unless it is known which files those are."""
        mappings = self._mappings.get(bag, [])
        is_named = any(is_named for _, _, is_named in mappings) and bag.place not in self._blind
        return {child.name for entry, _, _ in mappings for child in entry.children} if is_named else None

    def _find_near(self, *sources: Bag) -> Vocabulary:
        names = set(self._keys_in_files(sources[0]) or ()) if sources[0].kind is Kind.DOCUMENT else set()
        return Vocabulary(names.union(*map(self._usage.names_on, sources)))

    def _key(self, access: Access, sources: list[Bag]) -> Key:
        first = sources[0]
        key = Key(".".join((*first.trail, access.key)), _SOURCES[first.kind], access.place, is_only_read=True)
        if first.kind is Kind.DOCUMENT:
            entry, path, _ = self._mappings[first][0]
            note = say("{path} does not set it", path=path)
            if len(paths := {path for _, path, _ in self._mappings[first]}) > 1:
                note = say("none of the {count} files that it may load sets it", count=len(paths))
            return key.mark(KeyStatus.UNDEFINED, note, Place(path, entry.line))
        if first.owner:
            return key.mark(
                KeyStatus.UNDEFINED,
                say("`{name}` has no such field", name=first.owner.body.name),
                first.place,
            )
        note = (
            say("the parser has no such flag")
            if first.kind is Kind.PARSER
            else say("the config has no such key")
        )
        return key.mark(KeyStatus.UNDEFINED, note, first.place)


def _may_inherit(owner: Scope, name: str) -> bool:
    """Whether a hook or a library's base class may give the attribute. pydantic's own are known."""
    if any(hook in owner.cells for hook in _ADDS_ATTRIBUTES):
        return True
    return any(not base.startswith("pydantic") or _PYDANTIC.match(name) for base in owner.outside_bases)
