"""The hardware that the repo needs: features that it uses, and gates that raise."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import networkx

from valhalla.hardware.evaluate import decide
from valhalla.hardware.machine import NEWEST, Machine, imaginary
from valhalla.index.files import CodeFile, Site, stem_of
from valhalla.index.gates import Gates, LinkedGate
from valhalla.index.graph import ImportGraph
from valhalla.index.modules import Origin, Resolver
from valhalla.index.zones import is_kernel
from valhalla.knowledge.features import Feature, feature_of
from valhalla.knowledge.gpus import all_gpus, generation_of
from valhalla.model.facts.conditions import Fact, Kind, Term, conjunction, facts_in
from valhalla.model.facts.gates import Effect, Use
from valhalla.model.facts.python import Guard
from valhalla.model.hardware import Capability, Need
from valhalla.model.terms import Zone
from valhalla.model.text import say

_CHECKS = (Kind.CAPABILITY, Kind.BF16, Kind.GPU)
_ENTRIES = ("forward", "__call__", "__init__", "main")
# Code named after a feature is one implementation among others, which somebody has to choose.
_VARIANT = re.compile(r"(?i)flash|sage|fp8|float8|fa[234]|sm_?\d\d|hopper|blackwell|xpu|rocm|npu")
_CHOSEN = Guard.CONDITION | Guard.TRY_IMPORT | Guard.TYPE_CHECKING
_FARTHEST_CALLER = 5


class Exposure(IntEnum):
    """How surely an older GPU meets a use."""

    CHECKED = 0  # the hardware is tested on its path
    OPTIONAL = 1  # the user or a caller chooses it
    IF_INSTALLED = 2  # the presence of the package alone chooses it
    ALWAYS = 3


@dataclass(frozen=True)
class FeatureUse:
    """One place that uses a feature."""

    feature: Feature
    site: Site
    exposure: Exposure


class Needs:
    """What the code outside the tests needs."""

    def __init__(
        self, code: Mapping[str, CodeFile], gates: Gates, resolver: Resolver, graph: ImportGraph
    ) -> None:
        self._code, self._gates, self._resolver, self._graph = code, gates, resolver, graph

    @cached_property
    def uses(self) -> list[FeatureUse]:
        """Every use of a feature that needs newer hardware."""
        return [
            FeatureUse(feature, file.at(use.line, use.symbol), self._exposure(file, use, feature))
            for file in self._code.values()
            if file.zone is not Zone.TESTS and file.scanned.facts.gates
            for use in file.scanned.facts.gates.uses
            if (feature := self._feature(file, use))
        ]

    @cached_property
    def all(self) -> list[Need]:
        """One need for each cause and capability: the highest firm one first, then the others from the lowest."""
        found: dict[tuple[str, Capability | None], Need] = {}
        for need in sorted((*self._of_features(), *self._of_gates()), key=lambda need: not need.is_firm):
            found.setdefault((need.cause.text, need.capability), need)

        def order(need: Need) -> tuple[bool, float]:
            major, minor = need.capability or (0, 0)
            return not need.is_firm, (major + minor / 10) * (-1 if need.is_firm else 1)

        return sorted(found.values(), key=order)

    def _feature(self, file: CodeFile, use: Use) -> Feature | None:
        feature = feature_of(use.name)
        if feature is None or (feature.in_kernels and not any(map(is_kernel, file.python.functions))):
            return None
        is_own = (
            "=" not in use.name
            and self._resolver.resolve_dotted(file.path, use.name).origin is not Origin.EXTERNAL
        )
        return None if is_own else feature

    def _exposure(self, file: CodeFile, use: Use, feature: Feature) -> Exposure:
        path = self._path(file, use.within)
        if file.path in self._checked_files or any(fact.kind in _CHECKS for fact in facts_in(path)):
            return Exposure.CHECKED
        if not self._runs(file.path, use.symbol):
            return Exposure.OPTIONAL
        if decide(path, imaginary(None, feature.capability).answer):
            return Exposure.ALWAYS
        is_chosen = decide(path, imaginary(NEWEST, feature.capability).answer)
        return Exposure.IF_INSTALLED if is_chosen else Exposure.OPTIONAL

    def _path(self, file: CodeFile, within: tuple[Term, ...]) -> Term:
        return conjunction(self._gates.linker.link(term, file.path) for term in within)

    @cached_property
    def _checked_files(self) -> set[str]:
        """The files that test the hardware, those that they import, and those that import them directly."""
        checking = {
            gate.site.location.path
            for gate in self._gates
            if gate.site.zone is not Zone.TESTS and gate.site.location.path in self._code
            if any(fact.kind in _CHECKS for fact in gate.facts)
        }
        imports = self._graph.whole
        below = (networkx.descendants(imports, path) for path in checking)
        return checking.union(*below, *map(imports.predecessors, checking))

    @cached_property
    def _callers(self) -> dict[tuple[str, str], list[tuple[str, str, bool]]]:
        """For each function or class, the file and symbol of each caller, and whether the call is a plain one."""
        found = defaultdict(list)
        for file in (file for file in self._code.values() if file.zone is not Zone.TESTS):
            plain = file.scanned.facts.gates.plain_calls if file.scanned.facts.gates else ()
            for caller, callee in plain:
                found[file.path, callee].append((file.path, caller, True))
            imported = {entry.dotted for entry in file.python.imports}
            for call in file.python.calls:
                if call.callee in imported or call.callee.rpartition(".")[0] in imported:
                    home = self._resolver.definition(self._resolver.resolve_dotted(file.path, call.callee))
                    if home.file and home.name:
                        found[home.file, home.name].append((file.path, call.symbol, not call.guard & _CHOSEN))
        return found

    def _runs(self, path: str, symbol: str, distance: int = 0) -> bool:
        """Whether using the repo runs this code with no option to choose it, as far as plain calls show."""
        file = self._code[path]
        owner, _, name = symbol.rpartition(".")
        if not symbol:
            return not _VARIANT.search(stem_of(path)) or file.python.is_script
        if name in _ENTRIES and not _VARIANT.search(f"{owner} {path}"):
            built = self._callers.get((path, owner), ())
            return not built or any(is_plain for _, _, is_plain in built)
        callers = self._callers.get((path, symbol), [])
        if not callers:
            is_mentioned = any(
                name == call.rpartition(".")[2] for f in file.python.functions for call in f.calls
            )
            return (
                not (distance or owner or is_mentioned or _VARIANT.search(f"{name} {path}"))
                and len(self._code) == 1
            )
        return distance < _FARTHEST_CALLER and any(
            is_plain and self._runs(there, caller, distance + 1) for there, caller, is_plain in callers[:8]
        )

    def _of_features(self) -> Iterator[Need]:
        for use in sorted(self.uses, key=lambda use: (-use.exposure, use.site.zone is Zone.TOOLS)):
            if use.exposure is not Exposure.CHECKED and not use.feature.degrades:
                is_firm = use.exposure is Exposure.ALWAYS and use.site.zone in (Zone.MODEL, Zone.INFERENCE)
                cause = say("{feature} is used with no check", feature=use.feature.name)
                least = use.feature.capability
                yield Need(cause, use.site.location, least, generation_of(least), is_firm)

    def _of_gates(self) -> Iterator[Need]:
        cards = sorted({gpu.capability for gpu in all_gpus() if gpu.capability and gpu.backend == "cuda"})
        for gate in self._gates:
            if gate.site.zone is Zone.TESTS or Effect.RAISES not in (gate.if_true, gate.if_false):
                continue
            path = gate.site.location.path
            raising = [_raises(gate, imaginary(NEWEST, card)) for card in cards]
            least = cards[raising.index(False)] if raising[0] and False in raising else None
            if least and any(fact.kind in _CHECKS for fact in gate.facts):
                cause, poorest = say("a check raises on older GPUs"), imaginary(NEWEST, cards[0])
            elif gate.facts == [Fact(Kind.DEVICE, "cuda")] and _raises(gate, poorest := Machine("", "cpu")):
                cause, least = say("a check raises without one"), None
            else:
                continue
            is_firm = path in self._code and gate.site.zone in (Zone.MODEL, Zone.INFERENCE)
            is_firm = (
                is_firm
                and bool(decide(conjunction(gate.within), poorest.answer))
                and self._runs(path, gate.site.symbol)
            )
            yield Need(cause, gate.site.location, least, generation_of(least) if least else None, is_firm)


def _raises(gate: LinkedGate, machine: Machine) -> bool:
    truth = decide(gate.test, machine.answer)
    is_reached = all(decide(term, machine.answer) is not False for term in gate.within)
    return is_reached and truth is not None and (gate.if_true if truth else gate.if_false) is Effect.RAISES
