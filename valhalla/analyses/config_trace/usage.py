"""What the trace saw happen to each bag, and so to each key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, lru_cache

from msgspec.structs import replace

from valhalla.analyses.config_trace.interpreter.heap import Heap
from valhalla.analyses.config_trace.interpreter.schemas import Schemas
from valhalla.analyses.config_trace.interpreter.values import (
    Access,
    Bag,
    Escape,
    Handover,
    Inclusion,
    Kind,
    Loose,
    Loss,
    Mode,
    Place,
    Scope,
    SharedKeys,
    Supplied,
    ValueOf,
    bags_in,
)
from valhalla.records.facts import flow

_FATES_KEPT = 1024


@dataclass
class Fate:
    """Where a key is read, what it fills, where its trace ends, and what refuses it."""

    reads: list[Place] = field(default_factory=list)
    targets: list[Place] = field(default_factory=list)
    escape: Escape | None = None
    refusal: Handover | None = None

    def lose(self, escape: Escape) -> None:
        """Keep the first escape, or the first that may leave the repo."""
        if not self.escape or (self.escape.loss.is_inside and not escape.loss.is_inside):
            self.escape = escape


class Usage:
    """The events of a finished trace, filed by bag."""

    def __init__(self, heap: Heap, schemas: Schemas, scopes: Iterable[Scope]) -> None:
        self._heap, self._schemas = heap, schemas
        self.accesses: dict[Bag, dict[str, list[Access]]] = defaultdict(lambda: defaultdict(list))
        self.handovers: dict[Bag, list[Handover]] = defaultdict(list)
        self.escapes: dict[Bag, list[Escape]] = defaultdict(list)
        self.supplied: list[Supplied] = []
        #: For a name, and whether it is written: the first place in each file where its object is unknown.
        self.loose: dict[tuple[str, bool], dict[str, Place]] = defaultdict(dict)
        self._patterns: dict[Bag, list[Access]] = defaultdict(list)
        self._shared: dict[Bag, dict[Bag, SharedKeys]] = defaultdict(dict)
        self._holders: dict[Bag, dict[Bag, Inclusion]] = defaultdict(dict)
        self._seen_by: dict[Bag, list[Bag]] = defaultdict(list)
        self._opened: set[tuple[Bag, bool]] = set()
        self._reach, self._keys_of = cache(self._find_reach), cache(self._find_keys)
        self.names_on, self._worst_escape = cache(_names_on), cache(self._find_worst_escape)
        self._fates = lru_cache(_FATES_KEPT)(self._find_fate)
        self._file_scopes(list(scopes))
        for bag in list(heap.bags.values()):
            for other, how in bag.included.items():
                self._holders[other][bag] = how
            if bag.owner and (
                bag.included or any(bag in each for each in (self.accesses, self.escapes, self.handovers))
            ):
                for relative in heap.relatives(bag):
                    self._seen_by[relative].append(bag)

    def _file_scopes(self, scopes: list[Scope]) -> None:
        called = {callee for scope in scopes for callee in scope.callees}
        for scope in scopes:
            for event in (event for task in scope.tasks for event in task.events):
                if type(event) is not Loose:
                    self._file(event)
                elif scope.path not in (places := self.loose[event.name, event.is_written]):
                    places[scope.path] = scope.at(event.line)
            results = bags_in(scope.cells[flow.RESULT].values) if scope not in called else []
            for bag in (bag for bag in results if not bag.owner):
                self._escape(Escape(bag, scope.at(scope.body.line), Loss.RETURNED))

    def _file(self, event: object) -> None:
        match event:
            case Access():
                for bag in event.bags:
                    (self._patterns[bag] if "*" in event.key else self.accesses[bag][event.key]).append(event)
            case Handover():
                self.handovers[event.bag].append(event)
            case Escape():
                self._escape(event)
            case SharedKeys():
                self._shared[event.bag].setdefault(event.keys_of, event)
            case Supplied():
                self.supplied.append(event)

    def _escape(self, escape: Escape) -> None:
        """What a bag holds escapes with it. A model that escapes does not give away its settings."""
        owner = escape.bag.owner
        if escape.loss is Loss.PASSED and owner and not self._heap.program.outside_bases(owner):
            escape = replace(escape, loss=Loss.UNTRACED)  # a library knows no field of the repo's own class
        self.escapes[escape.bag].append(escape)
        pending = [] if escape.loss is Loss.COMPUTED_KEY else [escape.bag]
        for bag in pending:
            if (bag, escape.loss.is_inside) in self._opened or (
                bag.owner and not self._schemas.style(bag.owner)
            ):
                continue
            self._opened.add((bag, escape.loss.is_inside))
            held = [
                v for source in self._heap.sources(bag) for cell in source.slots.values() for v in cell.values
            ]
            for inner in (value.bag if isinstance(value, ValueOf) else value for value in held):
                if isinstance(inner, Bag):
                    loss = Loss.PASSED if escape.loss is Loss.UNPACKED else escape.loss
                    self.escapes[inner].append(Escape(inner, escape.place, loss, escape.to))
                    pending.append(inner)

    def reach(self, bag: Bag, key: str) -> dict[Bag, bool]:
        """The bags that get this key from `bag`, each with whether it surely does."""
        found, is_general = self._reach(bag, None)
        return found if is_general else self._reach(bag, key)[0]

    def _find_reach(self, bag: Bag, key: str | None) -> tuple[dict[Bag, bool], bool]:
        found, pending, is_general = {bag: True}, [bag], True
        for current in pending:
            for member in dict.fromkeys([current, *self._seen_by.get(current, ())]):
                found.setdefault(member, found[current])
                for holder, how in self._holders.get(member, {}).items():
                    is_general &= not how.without
                    if holder not in found and key not in how.without:
                        found[holder] = found[current] and not how.is_filtered
                        pending.append(holder)
        return found, is_general

    def fate(self, bags: Iterable[Bag], key: str, is_trusted: bool = False) -> Fate:
        """What becomes of a key. `is_trusted`: a library that is handed the bags knows no such key."""
        found = self._fates(tuple(bags), key, is_trusted)  # a repo's config files have much the same keys
        return Fate([*found.reads], [*found.targets], found.escape, found.refusal)

    def _find_fate(self, bags: Iterable[Bag], key: str, is_trusted: bool) -> Fate:
        fate = Fate()
        for bag in bags:
            for holder, is_sure in self.reach(bag, key).items():
                fate.reads += [
                    access.place for access in self.touches(holder, key) if access.mode is not Mode.WRITE
                ]
                for handover in self.handovers.get(holder, ()):
                    self._hand_over(fate, handover, key, is_sure)
                for shared in self._shared.get(holder, {}).values():
                    self._share(fate, shared, key)
                may_escape = holder.kind is not Kind.PARSER or holder is self._heap.bags.get("absl")
                if may_escape and (escape := self._worst_escape(holder, is_trusted)):
                    fate.lose(escape)
        fate.reads, fate.targets = sorted(set(fate.reads)), list(dict.fromkeys(fate.targets))
        return fate

    def _find_worst_escape(self, bag: Bag, is_trusted: bool) -> Escape | None:
        fate = Fate()
        for escape in self.escapes.get(bag, ()):
            if not (is_trusted and escape.loss in (Loss.PASSED, Loss.UNTRACED)):
                fate.lose(escape)
        return fate.escape

    def touches(self, bag: Bag, key: str) -> Iterator[Access]:
        """The accesses of a key on this very bag."""
        yield from self.accesses[bag].get(key, ()) if bag in self.accesses else ()
        yield from (access for access in self._patterns.get(bag, ()) if fnmatchcase(key, access.key))

    def _hand_over(self, fate: Fate, handover: Handover, key: str, is_sure: bool) -> None:
        receiver = handover.receiver
        slot = next((slot for slot in handover.slots if slot.name == key), None)
        if slot is None:
            fate.refusal = fate.refusal or (handover if handover.is_closed and is_sure else None)
        elif receiver.body.is_class:
            owner = self._schemas.fields(receiver)[key][0]
            (fate.reads if self._schemas.is_consumed(owner, slot) else fate.targets).append(
                owner.at(slot.line)
            )
        else:
            (fate.reads if slot.uses else fate.targets).append(receiver.at(slot.line))

    def _share(self, fate: Fate, shared: SharedKeys, key: str) -> None:
        names, has_more = self._keys_of(shared.keys_of)
        if key in names:
            fate.reads.append(shared.place)
        elif has_more:
            fate.lose(Escape(shared.bag, shared.place, Loss.COMPUTED_KEY))

    def _find_keys(self, bag: Bag) -> tuple[set[str], bool]:
        """The bag's known keys, and whether it may have others that the repo defines."""
        sources = self._heap.sources(bag)
        has_more = any(
            s.kind is Kind.DOCUMENT
            or (s.is_open and s.kind is not Kind.PARSER)
            or (s.owner and s.owner.outside_bases)
            for s in sources
        )
        return {name for source in sources for name in self.names_on(source)}, has_more

    def expected(self, bag: Bag) -> set[str]:
        """The keys that code reads from the bag or has a place for."""
        holders = self._reach(bag, None)[0]
        return {
            *(key for holder in holders for key in self.accesses.get(holder, ())),
            *(
                slot.name
                for holder in holders
                for each in self.handovers.get(holder, ())
                for slot in each.slots
            ),
            *(key for holder in holders if holder.kind is Kind.SETTINGS for key in holder.slots),
        }


def _names_on(bag: Bag) -> set[str]:
    """The keys that code defines or assigns on this very bag."""
    defined = (entry.name for entry in bag.definitions.values())
    return {*bag.slots, *defined, *(bag.owner.cells if bag.owner else ())}
