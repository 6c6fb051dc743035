"""Under what condition a line runs. Every rule that excuses a guarded line asks here."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count

from msgspec import Raw

from valhalla.program.conditions.evaluate import decide
from valhalla.program.conditions.linker import Linker
from valhalla.program.conditions.machine import Machine, module_key
from valhalla.program.imports.resolver import Resolver
from valhalla.records.facts.conditions import Kind, Term, facts_in
from valhalla.records.facts.files import ScannedFile
from valhalla.records.facts.gates import Effect, Form, unpacked_spans, unpacked_term
from valhalla.records.facts.python import Class, Function, Import

_ABOUT_SOFTWARE = frozenset({Kind.VERSION, Kind.PACKAGE, Kind.API})
_ANY_MACHINE = Machine("")


@dataclass(frozen=True)
class Condition:
    """All of `terms` hold where the line runs."""

    terms: tuple[Term, ...] = ()
    # A machine has no hash, so it is kept beside its answer, where its id cannot pass to another.
    _held: dict[int, tuple[bool | None, Machine | None]] = field(default_factory=dict, compare=False)

    def holds(self, machine: Machine | None) -> bool | None:
        """Whether the line runs there; None where that depends on the run, or on what is not known."""
        if id(machine) not in self._held:
            truths = {decide(term, (machine or _ANY_MACHINE).answer) for term in self.terms}
            self._held[id(machine)] = False if False in truths else None if None in truths else True, machine
        return self._held[id(machine)][0]

    @cached_property
    def checks_software(self) -> bool:
        """Whether the code first asks for a version, a package or a name, or runs only on another system."""
        kinds = {fact.kind for fact in facts_in(*self.terms)}
        return bool(kinds & _ABOUT_SOFTWARE) or self.holds(None) is False

    @property
    def checks_machine(self) -> bool:
        """Whether it first asks anything about the machine, the kind of device included."""
        return self.checks_software or any(f.kind is not Kind.SYSTEM for f in facts_in(*self.terms))


class _Layers:
    """One file's spans. A layer is a span within the layer around it; layer 0 has no span."""

    def __init__(self, packed: bytes) -> None:
        spans = unpacked_spans(packed)
        self.of_line = array("I", [0]) * (max((last for _, last, _ in spans), default=0) + 1)
        self._around, self._terms = [0], [Raw()]
        for first, last, term in spans:
            outer = self.of_line[first : last + 1]
            inner = dict(zip(dict.fromkeys(outer), count(len(self._around))))
            self._around += inner
            self._terms += [term] * len(inner)
            self.of_line[first : last + 1] = array("I", map(inner.__getitem__, outer))
        self.conditions: dict[int, Condition] = {}

    def terms(self, layer: int) -> list[Term]:
        """As they are written, the outermost first."""
        found = []
        while layer:
            found.append(unpacked_term(self._terms[layer]))
            layer = self._around[layer]
        return found[::-1]


class Conditions:
    """The condition of each line within its own function or module."""

    def __init__(self, files: Mapping[str, ScannedFile], resolver: Resolver) -> None:
        self._files, self._linker = files, Linker(files, resolver, asks_system=True)
        self._layers, self._starts = cache(self._layers_in), cache(self._starts_in)
        self._shared = cache(Condition)  # most lines have the same few, which are then decided once

    def at(self, path: str, line: int) -> Condition:
        """`line` counts as the file's facts do."""
        layers = self._layers(path)
        layer = layers.of_line[line] if line < len(layers.of_line) else 0
        if layer not in layers.conditions:
            terms = [self._linker.link(term, path) for term in layers.terms(layer)]
            layers.conditions[layer] = self._shared(tuple(terms))
        return layers.conditions[layer]

    def checks_software(self, path: str, line: int, symbol: str) -> bool:
        """Whether the line, or the definition around it, stands under a test of what is installed."""
        starts = self._starts(path).get(symbol.partition(".")[0], ()) if symbol else ()
        start = starts[before - 1] if (before := bisect_right(starts, line)) else line
        return self.at(path, line).checks_software or self.at(path, start).checks_software

    def _layers_in(self, path: str) -> _Layers:
        gates = self._files[path].facts.gates if path in self._files else None
        return _Layers(gates.spans if gates else b"")

    def _starts_in(self, path: str) -> dict[str, list[int]]:
        python, found = self._files[path].facts.python, defaultdict(list)
        defined: Sequence[Function | Class] = (*python.functions, *python.classes) if python else ()
        for each in sorted((each for each in defined if "." not in each.symbol), key=lambda each: each.line):
            found[each.symbol].append(each.line)
        return found

    def is_optional(self, path: str, item: Import) -> bool:
        """Whether the code expects that the import may fail: it catches that, or asks first."""
        if item.guard.is_optional or self.at(path, item.line).checks_software:
            return True
        gates = self._files[path].facts.gates
        top = module_key(item.module.partition(".")[0])
        return any(
            fact.kind in _ABOUT_SOFTWARE and (top in module_key(fact.name) or fact.name.endswith("()"))
            for gate in (gates.gates if gates and top else ())
            if gate.line < item.line and gate.symbol == item.symbol and gate.form is not Form.TRY
            if Effect.RAISES in (gate.if_true, gate.if_false)
            for fact in facts_in(self._linker.link(gate.test, path))
        )
