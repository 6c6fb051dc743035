"""The settings that code defines: flags, schema fields, and attributes of config objects."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from valhalla.analyses.config_trace.interpreter.interfaces import Interface, Tool
from valhalla.analyses.config_trace.interpreter.schemas import Style, default_of
from valhalla.analyses.config_trace.interpreter.values import (
    Bag,
    Class,
    Definition,
    Function,
    Kind,
    Scope,
    bags_in,
)
from valhalla.analyses.config_trace.keys import Key
from valhalla.analyses.config_trace.trace import Trace
from valhalla.knowledge import outside_tools
from valhalla.records.config import KeySource, KeyStatus
from valhalla.records.facts import flow
from valhalla.records.terms import Confidence
from valhalla.records.text import say

_NAMED_AS_SETTINGS = re.compile(
    r"(?:Config|Configs|Configuration|Conf|Cfg|Arguments|Options|Opts|Settings|[Hh]yper[Pp]aram\w*|H[Pp]arams|Args)$"
)
_FOR_LAUNCHER = ("local_rank",)
_BUILT_IN = ("help", "version")
_FILLED_BY_LIBRARY = ("ctx", "context", "self", "cls")


class CodeKeys:
    """Lists them, each with its status."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._usage, self._schemas = trace, trace.usage, trace.schemas

    def __iter__(self) -> Iterator[Key]:
        definers: dict[Definition, list[Bag]] = defaultdict(list)
        for bag in self._trace.heap.bags.values():
            for definition in bag.definitions.values():
                definers[definition].append(bag)
        for definition, bags in definers.items():
            yield from (
                self._flag(definition, bags)
                if bags[0].kind is Kind.PARSER
                else self._attribute(definition, bags)
            )
        for owner in self.schemas:
            yield from self._fields(owner)
        seen: set[Scope] = set()
        for interface in self._trace.interfaces.values():
            for _, command in interface.commands:
                if isinstance(command, Function) and command.scope not in seen:
                    seen.add(command.scope)
                    yield from self._parameters(interface, command)

    def _flag(self, definition: Definition, parsers: list[Bag]) -> Iterator[Key]:
        name, place = definition.name, definition.place
        if definition.action in _BUILT_IN:
            return
        key = _flag_key(definition).settle(self._usage.fate(parsers, name))
        holders = [holder for parser in parsers for holder in self._usage.reach(parser, name)]
        if key.status is KeyStatus.UNUSED:
            if name in _FOR_LAUNCHER:
                key.mark(KeyStatus.EXTERNAL, say("the launcher passes it"))
            elif definition.action == "custom":
                key.mark(KeyStatus.UNKNOWN, say("it has an action of its own"))
            elif not any(h.kind is Kind.NAMESPACE or h is self._trace.heap.bags.get("absl") for h in holders):
                key.mark(KeyStatus.UNKNOWN, say("its parser is run by code that was not traced"))
        yield key.doubt(self._trace.loosely_read(name, place.path))

    def _attribute(self, definition: Definition, bags: list[Bag]) -> Iterator[Key]:
        name, place = definition.name, definition.place
        if not name.startswith("__") and not any(
            inner.definitions for inner in bags_in(bags[0].slots[name].values)
        ):
            key = Key(self._prefixes.get(bags[0], "") + name, KeySource.FIELD, place, definition.default)
            key.settle(self._usage.fate(bags, name))
            if key.is_lost and self._trace.rules_out(name, bags[0].slots, key.name.split(".")[:-1]):
                key.rule_out()
            yield key.doubt(self._trace.loosely_read(name, place.path))

    @cached_property
    def _prefixes(self) -> dict[Bag, str]:
        """The dotted path of each section of a config object."""
        found: dict[Bag, str] = {}
        for bag in self._trace.heap.bags.values():
            for name, cell in bag.slots.items() if bag.kind is Kind.SETTINGS else ():
                for inner in bags_in(cell.values):
                    found.setdefault(inner, f"{found.get(bag, '')}{name}.")
        return found

    @cached_property
    def schemas(self) -> list[Scope]:
        """The classes that hold settings: by their name, or since a command line or a file fills them."""
        program, interfaces = self._trace.program, self._trace.interfaces.values()
        filled = {c.scope for interface in interfaces for _, c in interface.commands if isinstance(c, Class)}
        classes = [scope for scope in program.scopes if scope.body.is_class and self._schemas.style(scope)]
        chosen = [
            scope
            for scope in classes
            if scope in filled
            or self._schemas.style(scope) is Style.HUB
            or _NAMED_AS_SETTINGS.search(scope.body.name)
        ]
        related = {relative for scope in chosen for relative in program.lineage(scope)}
        return [scope for scope in classes if scope in related]

    def _fields(self, owner: Scope) -> list[Key]:
        keys = [self._field(owner, slot) for slot in self._schemas.own_fields(owner) if slot.name[0] != "_"]
        if len(keys) > 1 and all(key.status is KeyStatus.UNUSED for key in keys):
            for key in keys:
                key.mark(KeyStatus.UNKNOWN, say("no reader of any field of its class was found"))
        return keys

    def _field(self, owner: Scope, slot: flow.Slot) -> Key:
        key = Key(slot.name, KeySource.FIELD, owner.at(slot.line), default_of(slot), help=_help_of(slot))
        program = self._trace.program
        outside = [
            b
            for member in program.family(owner)
            for b in member.outside_bases
            if not b.startswith("pydantic")
        ]
        inherited = {base: outside_tools.inherited_fields(base) for base in outside}
        is_trusted = bool(outside) and None not in inherited.values()
        key.settle(self._usage.fate([self._trace.heap.instance(owner)], slot.name, is_trusted))
        if self._schemas.is_consumed(owner, slot):
            key.status, key.reads, key.note = KeyStatus.USED, key.reads or [key.place], None
        if key.status is KeyStatus.USED:
            return key
        for base, fields in inherited.items():
            if fields is None:
                return key.mark(KeyStatus.UNKNOWN, say("`{base}` may read it", base=base))
            if slot.name in fields:
                return key.mark(KeyStatus.EXTERNAL, say("`{base}` reads it", base=base))
        if key.is_lost and self._trace.rules_out(slot.name, self._schemas.fields(owner)):
            key.rule_out()
        if self._schemas.style(owner) is Style.HUB:  # serving engines read a model's config too
            key.confidence = Confidence.MEDIUM
        return key.doubt(self._trace.loosely_read(slot.name, owner.path))

    def _parameters(self, interface: Interface, command: Function) -> Iterator[Key]:
        scope = command.scope
        for slot in command.parameters:
            option = interface.options.get((scope, slot.name))
            if (
                slot.name in _FILLED_BY_LIBRARY
                or slot.name[0] == "_"
                or (interface.tool is Tool.CLICK and not option)
            ):
                continue
            place = scope.at(slot.line)
            plain = Definition(slot.name, place, default_of(slot), (f"--{slot.name}",), _help_of(slot))
            key = _flag_key(option or plain)
            if slot.uses:
                key.status, key.reads = KeyStatus.USED, [place]
            elif (option and option.action) or any(
                isinstance(e, flow.Invoke) and "callback" in dict(e.keywords) for e in slot.expressions()
            ):
                key.mark(KeyStatus.UNKNOWN, say("it has an action of its own"))
            elif slot.name in _FOR_LAUNCHER:
                key.mark(KeyStatus.EXTERNAL, say("the launcher passes it"))
            yield key
        yield from self._options_in_keywords(interface, scope)

    def _options_in_keywords(self, interface: Interface, scope: Scope) -> Iterator[Key]:
        """click's options that arrive in `**kwargs`."""
        keywords = self._trace.heap.bags.get((scope, "**"))
        named = {slot.name for slot in scope.head.slots}
        for (owner, name), option in interface.options.items():
            if owner is scope and keywords and not option.action and name not in named:
                key = _flag_key(option).settle(self._usage.fate([keywords], name))
                yield key.doubt(self._trace.loosely_read(name, scope.path))


def _flag_key(flag: Definition) -> Key:
    return Key(flag.name, KeySource.FLAG, flag.place, flag.default, flags=flag.flags, help=flag.help)


def _help_of(slot: flow.Slot) -> str:
    keywords = dict(slot.default.keywords) if isinstance(slot.default, flow.Invoke) else {}
    metadata = keywords.get("metadata")
    entries = (
        {flow.constant(key): value for key, value in metadata.entries}
        if isinstance(metadata, flow.Table)
        else {}
    )
    return flow.constant(entries.get("help") or keywords.get("help") or keywords.get("description")) or ""
