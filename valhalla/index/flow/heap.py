"""Reads and writes of cells and bags, and the queue of bodies that they wake."""

import re
from collections.abc import Collection, Hashable, Iterable

from valhalla.index.flow.program import Program
from valhalla.index.flow.values import (
    ANY_KEY,
    UNKNOWN,
    Access,
    Bag,
    Cell,
    Escape,
    External,
    Given,
    Inclusion,
    KeyOf,
    Kind,
    Loss,
    Mode,
    Place,
    Scope,
    SharedKeys,
    Value,
    ValueOf,
    Values,
    bags_in,
    strings_in,
)
from valhalla.model.facts.flow import Certainty

# A variable with more values than this belongs to a generic helper; what else reaches it is lost.
_MOST_VALUES = 48
_MOST_STRINGS = 24
_DEEPEST_SECTION = 6
_NAMES_CONFIG = re.compile(r"(?i)conf|cfg|ya?ml|json|toml|ini$|param|^base$|recipe|setting|^opts?$|^hyp")
_FILE_SUFFIXES = (".yaml", ".yml", ".json", ".toml", ".ini", ".cfg")
_WHOLE = Inclusion()


class Heap:
    """The state of the trace. `scope` is the body being evaluated, and is charged with what happens."""

    def __init__(self, program: Program, sections: Collection[tuple[str, str]]) -> None:
        """`sections` holds each key, with its parent key, under which some config file has a mapping."""
        self.program, self._sections = program, sections
        self.queue: dict[Scope, None] = {}
        self.bags: dict[Hashable, Bag] = {}
        self.scope: Scope
        self._looked_up: dict[tuple[Bag, str], list[Value]] = {}
        self._sources: dict[Bag, list[Bag]] = {}
        self.certainty = Certainty.ALWAYS

    def enter(self, scope: Scope) -> None:
        """Start on a body. What it looks up holds for this evaluation, since any change wakes it again."""
        self.scope, self._looked_up = scope, {}

    def get(self, cell: Cell) -> Values:
        """The cell's values so far."""
        cell.readers[self.scope] = None
        return tuple(cell.values)

    def put(self, cell: Cell, values: Iterable[Value]) -> None:
        """Add values to a cell."""
        held = cell.values
        for value in values:
            if value in held:
                continue
            if len(held) >= (_MOST_STRINGS if isinstance(value, str | External) else _MOST_VALUES):
                self.escape([value], self.scope.body.line, Loss.PASSED, self.scope.body.name)
                if UNKNOWN in held:
                    continue
                value = UNKNOWN
            held[value] = None
            self.queue |= cell.readers

    def bag(self, key: Hashable, kind: Kind, line: int) -> Bag:
        """The one bag for `key`, which is the id of the node that makes it, or a name."""
        if key not in self.bags:
            self.bags[key] = Bag(kind, self.scope.at(line))
        return self.bags[key]

    def instance(self, owner: Scope) -> Bag:
        """The bag that stands for every instance of a class."""
        if owner not in self.bags:
            self.bags[owner] = Bag(Kind.INSTANCE, owner.at(owner.body.line), owner=owner)
        return self.bags[owner]

    def include(self, bag: Bag, other: Bag, how: Inclusion = _WHOLE) -> None:
        """Let `bag` have the keys of `other` too."""
        if other is not bag and other not in bag.included:
            bag.included[other] = how
            self._sources.clear()
            self.queue |= bag.watchers.readers

    def merge(self, bag: Bag, values: Values) -> None:
        """Copy the keys of each value into `bag`, as `update` does."""
        for value in values:
            if isinstance(value, Bag):
                self.include(bag, value)
            elif isinstance(value, ValueOf):
                self.include(bag, value.bag, Inclusion(is_filtered=True))
            bag.is_open |= not isinstance(value, Bag)

    def relatives(self, bag: Bag) -> list[Bag]:
        """For an instance, those of its class's family; else the bag alone."""
        return [self.instance(member) for member in self.program.family(bag.owner)] if bag.owner else [bag]

    def sources(self, bag: Bag, key: str = ANY_KEY) -> list[Bag]:
        """The bags from which `bag` may have the key."""
        if not bag.included and not bag.owner:
            return [bag]
        if bag in self._sources:
            return self._sources[bag]
        found, is_general = self.relatives(bag), True
        seen = set(found)
        for source in found:
            for other, how in source.included.items():
                is_general &= not how.without
                if other not in seen and key not in how.without:
                    fresh = [relative for relative in self.relatives(other) if relative not in seen]
                    seen.update(fresh)
                    found += fresh
        self.scope.work += len(found)
        if is_general:
            self._sources[bag] = found
        return found

    def has_settings(self, bag: Bag) -> bool:
        """Whether some of the bag's keys come from a config. Most dicts only hold data."""
        sources = self.sources(bag)
        for source in sources:
            source.watchers.readers[self.scope] = None
        return any(source.kind not in (Kind.DICT, Kind.KEYWORDS, Kind.ROW) for source in sources)

    def keys(self, bag: Bag) -> Values:
        """What a loop over the bag yields."""
        if self.has_settings(bag):
            return (KeyOf(bag),)
        names = [name for source in self.sources(bag) for name in source.slots]
        is_listed = not bag.is_open and not bag.included and 0 < len(names) < _MOST_STRINGS
        return names if is_listed else (UNKNOWN,)

    def lookup(self, bag: Bag, key: str) -> list[Value]:
        """The values under a key, or under any key. This is no read."""
        if (bag, key) not in self._looked_up:
            self._looked_up[bag, key] = self._look_up(bag, key)
        return self._looked_up[bag, key]

    def _look_up(self, bag: Bag, key: str) -> list[Value]:
        found: dict[Value, None] = {}
        for source in self.sources(bag, key):
            source.watchers.readers[self.scope] = None
            slots = source.slots
            for cell in (
                slots.values() if key == ANY_KEY else filter(None, (slots.get(key), slots.get(ANY_KEY)))
            ):
                cell.readers[self.scope] = None
                found |= cell.values
            if source.kind is Kind.DOCUMENT:
                found[self._section(source, key)] = None
            elif source.kind is Kind.PARSER and _NAMES_CONFIG.search(key):
                found |= {Given(entry): None for entry in source.definitions.values() if entry.name == key}
        self.scope.work += len(found)
        if len(found) > _MOST_STRINGS:
            return [UNKNOWN, *(value for value in found if not isinstance(value, str | External))]
        return list(found)

    def _section(self, document: Bag, key: str) -> Value:
        trail = document.trail
        if key in document.built:
            return UNKNOWN
        if (
            (trail[-1] if trail else "", key) not in self._sections
            or key in trail
            or len(trail) >= _DEEPEST_SECTION
        ):
            return UNKNOWN
        if key not in document.sections:
            section = Bag(Kind.DOCUMENT, document.place, trail=(*trail, key))
            document.sections[key] = self.bags[document, key] = section
        return document.sections[key]

    def store(self, bag: Bag, key: str, values: Values) -> None:
        """Put values under a key. Of strings only file names are kept, since tables hold so many."""
        values = [UNKNOWN if type(v) is str and not v.endswith(_FILE_SUFFIXES) else v for v in values]
        if key not in bag.slots:
            bag.slots[key] = Cell()
            self.queue |= bag.watchers.readers
        self.put(bag.slots[key], values)

    def touch(
        self, holders: Values, key: str, line: int, mode: Mode, default: str | None = None
    ) -> list[Bag]:
        """Note that a key is read or written, and give the bags that it is on."""
        bags = bags_in(holders)
        if bags:
            is_exact = len(bags) == len(holders)
            access = Access(tuple(bags), key, self.scope.at(line), mode, self.certainty, is_exact, default)
            self.scope.events.append(access)
        if not holders or UNKNOWN in holders:
            self.scope.loose.setdefault((key, mode is Mode.WRITE), line)
        for value in holders:
            if type(value) is ValueOf and value.bag.kind is Kind.DOCUMENT:
                self.escape([value], line, Loss.COMPUTED_KEY)
        return bags

    def read(
        self, holders: Values, keys: Values, line: int, mode: Mode, default: str | None = None
    ) -> Values:
        """Read under each key that `keys` may be: a string, a key of some bag, or anything."""
        names = strings_in(keys)
        found: list[Value] = []
        for name in names:
            mode = mode if len(keys) == 1 else Mode.OPTIONAL
            for bag in self.touch(holders, name, line, mode, default):
                found += self.lookup(bag, ANY_KEY if "*" in name else name)
        if len(names) < len(keys) or not keys:
            found += [value for bag in bags_in(holders) for value in self._read_computed(bag, keys, line)]
        is_known = found and all(type(holder) is Bag for holder in holders)
        return dict.fromkeys(found if is_known else [*found, UNKNOWN])

    def _read_computed(self, bag: Bag, keys: Values, line: int) -> list[Value]:
        others = [key.bag for key in keys if isinstance(key, KeyOf)]
        if not keys or any(isinstance(key, External | Given | ValueOf) for key in keys):
            self.scope.events.append(Escape(bag, self.scope.at(line), Loss.COMPUTED_KEY))
        own = [other for other in others if bag in self.sources(other) or other in self.relatives(bag)]
        self.scope.events += [
            SharedKeys(bag, other, self.scope.at(line)) for other in others if other not in own
        ]
        return [*([ValueOf(bag)] if own else []), *self.lookup(bag, ANY_KEY)]

    def write(self, holders: Values, keys: Values, values: Values, line: int) -> None:
        """Assign under each key that `keys` may be."""
        if UNKNOWN in holders:
            self.escape([bag for bag in bags_in(values) if bag.kind is Kind.DOCUMENT], line, Loss.PASSED)
        names = [name for name in strings_in(keys) if "*" not in name]
        for name in names:
            for bag in self.touch(holders, name, line, Mode.WRITE):
                self.store(bag, name, values)
        if len(names) < len(keys) or not keys:
            copied = [key.bag for key in keys if isinstance(key, KeyOf)]
            for bag in bags_in(holders):
                bag.is_open = True
                for other in copied:
                    self.include(bag, other, Inclusion(is_filtered=True))
                self.store(
                    bag, ANY_KEY, [v for v in values if not (isinstance(v, ValueOf) and v.bag in copied)]
                )
            lost = [
                v for v in values if isinstance(v, ValueOf) and (v.bag not in copied or UNKNOWN in holders)
            ]
            self.escape(lost, line, Loss.COMPUTED_KEY)

    def escape(self, values: Iterable[Value], line: int, loss: Loss, to: str = "") -> None:
        """Note that the trace of these values ends here."""
        for value in values:
            if isinstance(value, Bag | ValueOf):
                bag = value if isinstance(value, Bag) else value.bag
                self.scope.events.append(
                    Escape(bag, Place(self.scope.path, line, self.scope.body.symbol), loss, to)
                )

    def each(self, values: Values) -> Values:
        """What a loop yields. A list stands for its items, so each value also yields itself."""
        found = list(values)
        for bag in bags_in(values):
            if bag.kind is Kind.ROW and bag.is_open:
                found += self.lookup(bag, ANY_KEY)
            elif bag.kind in (Kind.DICT, Kind.KEYWORDS, Kind.SETTINGS, Kind.DOCUMENT):
                found += self.keys(bag)
        return found
