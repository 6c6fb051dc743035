"""Every gate of the repo, with its condition linked across files."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from valhalla.analyses.gpu_gates.describe import subject_of
from valhalla.program.conditions.evaluate import decide
from valhalla.program.conditions.linker import Linker
from valhalla.program.conditions.machine import NEWEST, imaginary, keys_of, module_key
from valhalla.program.docs import Docs
from valhalla.program.files import CodeFile, Site, locate
from valhalla.program.imports.graph import ImportGraph
from valhalla.program.installs.declarations import Declaration, Environments, Role
from valhalla.program.zones.evidence import zone_of
from valhalla.records.facts.conditions import Fact, Kind, Term, facts_in
from valhalla.records.facts.files import ScannedFile
from valhalla.records.facts.gates import Effect, Form
from valhalla.records.places import Location
from valhalla.records.terms import Zone

_Notice = tuple[str, Fact, str, Effect]  # a file, what it checks, in which function or "*", and how loudly
_BEST = imaginary(NEWEST, (99, 0))
_WORST = (imaginary(None, (99, 0)), imaginary("0.0.1", (5, 0)))
_LOUD = (Effect.RAISES, Effect.WARNS)
_MOST_TRIED = 4  # every combination of these facts is tried, so each one more doubles the work
_GENERATIONS = ("computecapability", "ampere", "hopper", "turing", "volta", "blackwell", "sm80", "sm90")
_WORDS = {
    Kind.CAPABILITY: _GENERATIONS,
    Kind.BUILT_FOR: ("torchcudaarchlist", *_GENERATIONS),
    Kind.BF16: ("bf16", "bfloat16"),
    Kind.PLATFORM: ("rocm", "amd"),
    Kind.GPU: ("vram",),
}
_DEVICE_WORDS = {"cuda": ("gpu", "gpus", "nvidia"), "mps": ("mac", "macos", "apple")}
# Only an install command shows that these words mean a package.
_EVERYDAY_WORDS = frozenset(
    {"accelerate", "datasets", "evaluate", "tokenizers", "rich", "click", "fire", "spaces", "git"}
)
_SYNONYMS = {
    "cuda": ("cuda#",),
    "nvcc": ("cuda#", "nvcc"),
    "flashattn": ("flashattn", "flashattention", "flashattention2"),
    "flashattninterface": ("flashattninterface", "flashattention3"),
}


@dataclass(frozen=True, eq=False)
class LinkedGate:
    """A condition that does depend on the environment."""

    site: Site
    form: Form
    test: Term
    within: tuple[Term, ...]
    if_true: Effect
    if_false: Effect
    only_imports: bool = False

    @cached_property
    def facts(self) -> list[Fact]:
        """What it asks, one fact for each subject. Asking for a device first is only a precaution."""
        asked = (f._replace(view="") if f.kind is Kind.PACKAGE else f for f in facts_in(self.test))
        found = list({subject_of(fact): fact for fact in asked}.values())
        devices = {fact.name for fact in found if fact.kind is Kind.DEVICE}
        # `hasattr(torch.backends, "mps")` only prepares the question about that device.
        found = [f for f in found if f.kind is not Kind.API or f.name.rpartition(".")[2] not in devices]
        return [fact for fact in found if fact.kind not in (Kind.DEVICE, Kind.PLATFORM)] or found

    @property
    def subject(self) -> str:
        """What is tested."""
        return ", ".join(map(subject_of, self.facts[:3]))

    @property
    def truth_when_present(self) -> bool | None:
        """What the test gives where its one subject is there; None unless that alone decides it."""
        fact, *others = dict.fromkeys(facts_in(self.test))
        if others or fact.kind not in (Kind.PACKAGE, Kind.API) or fact.name.endswith("()"):
            return None
        present, absent = (decide(self.test, {fact: answer}.get) for answer in (True, False))
        return present if absent is not None and present != absent else None

    @property
    def is_device_pick(self) -> bool:
        """Whether it only asks which device there is, and goes on either way."""
        kinds = {fact.kind for fact in self.facts}
        return kinds <= {Kind.DEVICE, Kind.PLATFORM} and not {self.if_true, self.if_false} & {
            Effect.RAISES,
            Effect.WARNS,
            Effect.PRECISION,
        }


class Gates:
    """The gates of first-party files, at most one on a line."""

    def __init__(
        self,
        files: Mapping[str, ScannedFile],
        code: Mapping[str, CodeFile],
        linker: Linker,
        docs: Docs,
        environments: Environments,
        graph: ImportGraph,
    ) -> None:
        self._graph = graph
        self._files, self._code, self._docs, self._environments = files, code, docs, environments
        self.linker = linker
        self._mentions: dict[Fact, Location | None] = {}
        found = [gate for file in files.values() for gate in self._linked(file)]
        loud = {notice for gate in found for notice in _notices(gate)}
        self._all = [self._with_fallback(gate, loud) for gate in found]

    def __iter__(self) -> Iterator[LinkedGate]:
        return iter(self._all)

    def site(self, path: str, line: int, symbol: str = "") -> Site:
        """The site of a line of any file that was read; a file that is set aside has no zone."""
        if path in self._code:
            return self._code[path].at(line, symbol)
        if path not in self._files:
            return Site(Location(path, line), symbol)
        return Site(locate(self._files[path], line), symbol, zone_of(path, None))

    def origins(self, gate: LinkedGate) -> list[Site]:
        """The other lines at which the condition's facts are read and compared."""
        places = dict.fromkeys(
            (part.path, part.line) for part in gate.test.parts() if part.path and part.line
        )
        return [site for place in places if (site := self.site(*place)).location != gate.site.location]

    def _linked(self, file: ScannedFile) -> Iterator[LinkedGate]:
        seen = set()
        for gate in file.facts.gates.gates if file.facts.gates else ():
            test = self.linker.link(gate.test, file.path)
            site = self.site(file.path, gate.line, gate.symbol)
            if test.is_live and site.location not in seen:
                seen.add(site.location)
                within = tuple(dict.fromkeys(self.linker.link(term, file.path) for term in gate.within))
                if_false = Effect.CONTINUES if _closes_a_choice(test, within) else gate.if_false
                yield LinkedGate(site, gate.form, test, within, gate.if_true, if_false, gate.only_imports)

    def _with_fallback(self, gate: LinkedGate, loud: set[_Notice]) -> LinkedGate:
        """Name the side that a poorer machine takes, if it does so with no word."""
        sides = {True: gate.if_true, False: gate.if_false}
        if gate.is_device_pick or {*_LOUD, Effect.REPORTS, Effect.SKIPS} & set(sides.values()):
            return gate
        best = decide(gate.test, _BEST.answer)
        worse = (decide(gate.test, machine.answer) for machine in _WORST)
        side = next((truth for truth in worse if truth is not None and truth != best), None)
        if side is None or sides[side] is not Effect.CONTINUES:
            return gate
        if gate.only_imports or self._is_moot(gate):
            return gate
        paths = {site.location.path for site in (gate.site, *self.origins(gate))}
        is_told = any(notice in loud for path in paths for notice in _notices_for(gate, path))
        effect = Effect.FALLS_BACK if is_told else Effect.SILENT
        return replace(gate, if_true=effect) if side else replace(gate, if_false=effect)

    def _is_moot(self, gate: LinkedGate) -> bool:
        """Whether the file, or one that it loads, imports the package anyway, so that nothing falls back."""
        path, names = gate.site.location.path, {f.name for f in gate.facts if f.kind is Kind.PACKAGE}
        if not names or path not in self._code:
            return False
        loaded = (self._code[other] for other in (path, *self._graph.loaded_by(path)))
        return any(
            module_key(item.module.partition(".")[0]) in names and not item.guard
            for file in loaded
            for item in file.python.imports
        )

    def documented(self, gate: LinkedGate) -> tuple[Fact, Location] | None:
        """The first of the gate's facts that the docs name, and where."""
        for fact in gate.facts:
            if fact not in self._mentions:
                self._mentions[fact] = self.mention_of(fact)
        return next(((fact, place) for fact in gate.facts if (place := self._mentions[fact])), None)

    def mention_of(self, fact: Fact) -> Location | None:
        """The first line of the docs that names the subject; for a package's version, that states one."""
        if fact.kind is Kind.VERSION and fact.name not in ("cuda", "nvcc", "cudnn", "nccl", "rocm", "driver"):
            return self._stated_version(fact.name)
        if fact.kind is Kind.PACKAGE:
            installed = next((d.site.location for d in self._named_in_guides(fact.name)), None)
            if installed or fact.name in _EVERYDAY_WORDS:
                return installed
        pattern = re.compile(f" (?:{'|'.join(map(re.escape, _words_for(fact)))}):(\\d+)")
        for file, _ in self._docs.pages:
            if lines := pattern.findall(file.facts.gates.words if file.facts.gates else ""):
                return Location(file.path, min(map(int, lines)))
        return None

    def _stated_version(self, name: str) -> Location | None:
        if name != "python":
            return next((d.site.location for d in self._named_in_guides(name) if d.is_bounded), None)
        guides = self._environments.with_role(Role.GUIDE)
        return next(
            (locate(guide.file, stated.line) for guide in guides for stated in guide.facts.python), None
        )

    def _named_in_guides(self, name: str) -> Iterator[Declaration]:
        for guide in self._environments.with_role(Role.GUIDE):
            yield from (d for d in guide.own if module_key(name) in keys_of(d.name))


def _closes_a_choice(test: Term, within: tuple[Term, ...]) -> bool:
    """Whether the branches before it leave no other case, so that its `else` is never reached."""
    facts = list(dict.fromkeys(facts_in(test)))
    before = [term for term in within if term.is_live and set(facts_in(term)) <= set(facts)]
    if not before or len(facts) > _MOST_TRIED or any(f.kind not in (Kind.PACKAGE, Kind.API) for f in facts):
        return False
    cases = (
        dict(zip(facts, truths, strict=True)).get for truths in product((True, False), repeat=len(facts))
    )
    return all(decide(test, case) or any(decide(term, case) is False for term in before) for case in cases)


def _words_for(fact: Fact) -> tuple[str, ...]:
    """How a page would name the subject, as `page_words` spells it."""
    *owners, last = re.findall(r"\w+", fact.name or "gpu")
    name = last.lower().replace("_", "")
    if fact.kind is Kind.API and owners and last.isalpha() and last.islower():
        return (f"{owners[-1].lower().replace('_', '')}.{name}",)  # `compile` alone is an everyday word
    if fact.kind is Kind.DEVICE:
        return name, f"{name}#", *_DEVICE_WORDS.get(name, ())
    return _WORDS.get(fact.kind) or _SYNONYMS.get(name, (name,))


def is_routine(gate: LinkedGate) -> bool:
    """Whether reports fold the gate away."""
    return gate.is_device_pick or gate.site.zone is Zone.TESTS


def _notices(gate: LinkedGate) -> Iterator[_Notice]:
    """What a gate tells the user of. Word of a missing package or name counts for its whole file."""
    for effect, fact in product({gate.if_true, gate.if_false}.intersection(_LOUD), gate.facts):
        yield gate.site.location.path, fact, gate.site.symbol, effect
        if fact.kind in (Kind.PACKAGE, Kind.API):
            yield gate.site.location.path, fact, "*", effect


def _notices_for(gate: LinkedGate, path: str) -> Iterator[_Notice]:
    """A warning covers later fallbacks. A check that raises covers its own function, and a guarded import."""
    symbol = gate.site.symbol
    for fact in gate.facts:
        yield from ((path, fact, scope, Effect.WARNS) for scope in (symbol, "*"))
        raising = (symbol, "*") if gate.form is Form.TRY else (symbol,) if symbol else ()
        yield from ((path, fact, scope, Effect.RAISES) for scope in raising)
