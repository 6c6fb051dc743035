"""The hardware that the repo needs: features that it uses, and gates that raise."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import networkx
from msgspec.structs import replace

from valhalla.analyses.gpu_gates.gates import Gates, LinkedGate
from valhalla.knowledge.features import Feature, feature_of
from valhalla.knowledge.gpus import generation_of, nvidia_capabilities
from valhalla.program.built_model import Model
from valhalla.program.conditions.evaluate import decide
from valhalla.program.conditions.machine import NEWEST, Machine, imaginary
from valhalla.program.files import CodeFile, Site, locate, stem_of
from valhalla.program.imports.graph import ImportGraph
from valhalla.program.imports.resolver import Origin
from valhalla.program.reach.definitions import Node
from valhalla.program.reach.places import Places
from valhalla.program.reach.trail import Arrival, Ground
from valhalla.program.recipes.recipe import Recipe
from valhalla.program.zones.evidence import is_kernel
from valhalla.records.facts.conditions import Fact, Kind, Term, conjunction, facts_in
from valhalla.records.facts.gates import TO_CUDA, Effect, Use
from valhalla.records.hardware import Architectures, Capability, Need
from valhalla.records.terms import Reach, Zone
from valhalla.records.text import Message, say, verbatim

_CHECKS = (Kind.CAPABILITY, Kind.BF16, Kind.GPU)
# No feature ends before Hopper, so a check that treats all GPUs from there on alike guards no ceiling.
_LOWEST_CEILING = (9, 0)


class Exposure(IntEnum):
    """How surely a GPU that lacks the feature meets a use."""

    CHECKED = 0  # the hardware is tested on its path
    OPTIONAL = 1  # a branch chooses it
    ASIDE = 2  # in code that no recipe is sure to run
    IF_CALLED = 3  # in a function that the package exports
    IF_INSTALLED = 4  # the presence of the package alone chooses it
    ALWAYS = 5


@dataclass(frozen=True)
class FeatureUse:
    """One place that uses a feature."""

    feature: Feature
    site: Site
    met_at: Site  # the branch above it, where either side uses the feature
    exposure: Exposure
    has_floor: bool  # older GPUs are checked for, so only newer ones can be exposed


class Needs:
    """What the code outside the tests needs."""

    def __init__(
        self,
        code: Mapping[str, CodeFile],
        gates: Gates,
        ground: Ground,
        graph: ImportGraph,
        places: Places,
        main_route: tuple[Recipe | None, Model | None],
    ) -> None:
        self._code, self._gates, self._ground, self._graph = code, gates, ground, graph
        self._places, self._main_route = places, main_route

    @cached_property
    def uses(self) -> list[FeatureUse]:
        """Every use of a feature that only some GPUs run."""
        return [
            self._use(file, use, feature)
            for file in self._code.values()
            if file.zone is not Zone.TESTS and file.scanned.facts.gates
            for use in file.scanned.facts.gates.uses
            if (feature := self._feature(file, use))
        ]

    @cached_property
    def all(self) -> list[Need]:
        """One for each cause and capability, where it is most surely met.

        The highest firm one leads. With none, the lowest on the main recipe's way does.
        """
        found: dict[tuple[str, Architectures], tuple[Need, bool]] = {}
        for need, site in self._everywhere:
            found.setdefault((need.cause.text, need.architectures), (need, self._is_aside(site)))

        def order(pair: tuple[Need, bool]) -> tuple[object, ...]:
            need, is_aside = pair
            major, minor = need.capability or (0, 0)
            height = (-major, -minor, not need.newest) if need.is_firm else (major, minor, bool(need.newest))
            return not need.is_firm, is_aside, not need.capability, height

        return [need for need, _ in sorted(found.values(), key=order)]

    @cached_property
    def _everywhere(self) -> list[tuple[Need, Site]]:
        return sorted(
            (*self._of_features(), *self._of_example(), *self._of_gates(), *self._of_moves()),
            key=lambda pair: (not pair[0].is_firm, self._is_aside(pair[1]), self._places.order(pair[1])),
        )

    @cached_property
    def of_main_recipe(self) -> list[Need]:
        """The firm needs, then what the main recipe may meet with no option set, then what degrades."""
        found = [need for need in self.all if need.is_firm]
        shown = [(feature, site) for feature, site in self._in_example if feature.degrades]
        for use in sorted(self.uses, key=lambda use: self._places.order(use.site)):
            if use.exposure > Exposure.OPTIONAL and self._is_on_main_way(use.site):
                if use.feature.degrades:
                    shown.append((use.feature, use.site))
                elif not any(need.architectures == use.feature.runs_on for need in found):
                    found.append(_need(_cause(use), use.site, use.feature.runs_on, is_firm=False))
        return found + [
            replace(_need(verbatim(feature.name), site, feature.runs_on, is_firm=False), degrades=True)
            for feature, site in shown[:1]
        ]

    @cached_property
    def _run_by_main(self) -> dict[Node, Arrival]:
        """`places` gives a line to the recipe that is surest to run it, which may be another."""
        recipe = self._main_route[0]
        return self._ground.arrivals_of(recipe) if recipe else {}

    def _is_on_main_way(self, site: Site) -> bool:
        at = self._run_by_main.get(self._ground.definitions.around(site.location.path, site.line))
        return bool(at and at.reach.is_met) or self._is_deployed(site)

    @cached_property
    def _in_example(self) -> list[tuple[Feature, Site]]:
        """What the main recipe always uses, where it is an example in the docs."""
        recipe = self._main_route[0]
        page = self._ground.files.get(recipe.entry) if recipe else None
        return [
            (feature, Site(locate(page, use.line), line=use.line))
            for snippet in (recipe.snippets if recipe else ())
            if page and page.facts.gates
            for use in page.facts.gates.uses
            if snippet.line <= use.line <= snippet.end and not (use.within or use.symbol)
            if (feature := feature_of(use.name)) and not feature.in_kernels
        ]

    def _of_example(self) -> Iterator[tuple[Need, Site]]:
        for feature, site in self._in_example:
            if not feature.degrades:
                cause = say("the example asks for {feature}", feature=feature.name)
                yield _need(cause, site, feature.runs_on, is_firm=True), site

    def _is_aside(self, site: Site) -> bool:
        """Whether it takes another recipe than the main one to get there. A build serves them all."""
        recipe = self._places.of(site).recipe
        return bool(recipe and not recipe.is_main)

    def _feature(self, file: CodeFile, use: Use) -> Feature | None:
        feature = feature_of(use.name)
        if feature is None or (feature.in_kernels and not any(map(is_kernel, file.python.functions))):
            return None
        is_own = (
            "=" not in use.name
            and self._ground.resolver.resolve_dotted(file.path, use.name).origin is not Origin.EXTERNAL
        )
        return None if is_own else feature

    def _use(self, file: CodeFile, use: Use, feature: Feature) -> FeatureUse:
        terms = [self._gates.linker.link(term, file.path) for term in use.within]
        path, checks = conjunction(terms), [term for term in terms if _tests_hardware(term)]
        has_floor = bool(checks) or file.path in self._checked_files
        card = nvidia_capabilities()[-1] if has_floor else feature.runs_on.least
        is_checked = has_floor and (
            card in feature.runs_on
            or file.path in self._files_with_ceiling
            or not all(map(_is_floor, checks))
            or decide(path, imaginary(NEWEST, card).answer) is False
        )
        exposure = Exposure.CHECKED if is_checked else self._exposure(file, use, feature, path, card)
        site, met_at = (file.at(line, use.symbol) for line in (use.line, use.fork or use.line))
        return FeatureUse(feature, site, met_at, exposure, has_floor)

    def _exposure(self, file: CodeFile, use: Use, feature: Feature, path: Term, card: Capability) -> Exposure:
        is_sure = decide(path, imaginary(None, card).answer)
        if not is_sure and not decide(path, imaginary(NEWEST, card).answer):
            return Exposure.OPTIONAL
        way = self._places.of_routine(file.path, use.line)
        if (
            (way.is_plain and way.recipe and not way.recipe.is_assumed)
            or way.reach is Reach.ALWAYS
            or self._is_deployed(file.at(use.line))
        ):
            return Exposure.ALWAYS if is_sure else Exposure.IF_INSTALLED
        is_offered = is_sure and not feature.degrades and self._places.is_export(file.path, use.line)
        return Exposure.IF_CALLED if is_offered else Exposure.ASIDE

    @cached_property
    def _checks(self) -> list[LinkedGate]:
        return [
            gate
            for gate in self._gates
            if gate.site.zone is not Zone.TESTS and gate.site.location.path in self._code
            if _tests_hardware(gate.test) and not _only_names_gpu(gate)
        ]

    @cached_property
    def _checked_files(self) -> set[str]:
        return self._covered_by(self._checks)

    @cached_property
    def _files_with_ceiling(self) -> set[str]:
        return self._covered_by([gate for gate in self._checks if not _is_floor(gate.test)])

    def _covered_by(self, checks: list[LinkedGate]) -> set[str]:
        """The files with these checks, those that they import, and those that import them directly."""
        checking = {gate.site.location.path for gate in checks}
        imports = self._graph.whole
        below = (networkx.descendants(imports, path) for path in checking)
        return checking.union(*below, *map(imports.predecessors, checking))

    def _of_features(self) -> Iterator[tuple[Need, Site]]:
        for use in self.uses:
            is_open = use.exposure is not Exposure.CHECKED and not use.feature.degrades
            if is_open and self._places.of(use.site).reach.may_run:
                is_firm = use.exposure is Exposure.ALWAYS and self._is_deployed(use.site)
                # Its own install may settle whether the package is there.
                is_firm |= use.exposure is Exposure.IF_INSTALLED and self._places.of(use.site).is_main
                yield _need(_cause(use), use.site, use.feature.runs_on, is_firm), use.site

    def _of_gates(self) -> Iterator[tuple[Need, Site]]:
        cards, cpu = nvidia_capabilities(), Machine("", "cpu")
        for gate in self._gates:
            site = gate.site
            if Effect.RAISES not in (gate.if_true, gate.if_false) or not self._counts(site):
                continue
            if _tests_hardware(gate.test):
                refused = [card for card in cards if _raises(gate, imaginary(NEWEST, card))]
                if refused and (passing := [card for card in cards if card not in refused]):
                    least, newest = passing[0], passing[-1]
                    gaps = tuple(card for card in refused if least < card < newest)
                    runs_on = Architectures(least, None if newest == cards[-1] else newest, gaps)
                    is_firm = self._is_firm(gate, imaginary(NEWEST, refused[0]))
                    yield _need(say("a check raises on other GPUs"), site, runs_on, is_firm), site
            elif (
                gate.facts == [Fact(Kind.DEVICE, "cuda")] and _raises(gate, cpu) and self._is_firm(gate, cpu)
            ):
                yield (
                    Need(
                        say("the code stops if it finds no CUDA device"),
                        site.location,
                        None,
                        None,
                        is_firm=True,
                    ),
                    site,
                )

    def _of_moves(self) -> Iterator[tuple[Need, Site]]:
        """Moves to CUDA that a recipe meets, in a file that never asks which device there is."""
        asking = [g.site for g in self._gates if any(f.kind is Kind.DEVICE for f in g.facts)]
        picks_device = any(self._places.of_routine(s.location.path, s.line).is_main for s in asking)
        for path in self._code.keys() - {site.location.path for site in asking}:
            file = self._code[path]
            for use in file.scanned.facts.gates.uses if file.scanned.facts.gates else ():
                site = file.at(use.line, use.symbol)
                if use.name == TO_CUDA and (way := self._places.of(site)).reach.is_met:
                    # That a network which is built is also called is only assumed. A recipe that picks
                    # its device is better evidence, and says that it is not.
                    is_firm = way.is_main and not (picks_device and self._is_under_forward(site))
                    cause = say("the code names CUDA as its device")
                    yield Need(cause, site.location, None, None, is_firm), site

    def _is_under_forward(self, site: Site) -> bool:
        at = self._run_by_main.get(self._ground.definitions.around(site.location.path, site.line))
        while at and not at.node.symbol.endswith((".forward", ".__call__")):
            at = at.parent
        return at is not None

    def _counts(self, site: Site) -> bool:
        """What a test or an idle function needs, the repo does not; what its build needs, it does."""
        is_build = stem_of(site.location.path) == "setup"
        return is_build or (site.zone is not Zone.TESTS and self._places.of(site).reach.may_run)

    def _is_deployed(self, site: Site) -> bool:
        """What one recipe needs the next may not, so the main one decides."""
        path = site.location.path
        is_main = self._places.of_routine(path, site.line).is_main
        return is_main or self._ground.definitions.around(path, site.line) in self._run_by_model

    @cached_property
    def _run_by_model(self) -> set[Node]:
        """What using the main model always runs, whichever task or export the adopter picks to get to it."""
        recipe, model = self._main_route
        if not (recipe and model and model.name):
            return set()
        using = Recipe(
            model.location.path, recipe.route, recipe.install, recipe.standing, function=model.name
        )
        return {node for node, at in self._ground.arrivals_of(using).items() if at.reach is Reach.ALWAYS}

    def _is_firm(self, gate: LinkedGate, machine: Machine) -> bool:
        return self._is_deployed(gate.site) and bool(decide(conjunction(gate.within), machine.answer))


def _cause(use: FeatureUse) -> Message:
    if use.has_floor:
        return say("{feature} is used with no check for newer GPUs", feature=use.feature.name)
    if use.exposure is Exposure.IF_INSTALLED:
        return say("{feature} is used if it is installed", feature=use.feature.name)
    return say("{feature} is used with no check of the GPU", feature=use.feature.name)


def _need(cause: Message, site: Site, runs_on: Architectures, is_firm: bool) -> Need:
    least = runs_on.least
    return Need(cause, site.location, least, generation_of(least), is_firm, runs_on.newest, runs_on.gaps)


def _tests_hardware(test: Term) -> bool:
    return any(fact.kind in _CHECKS for fact in facts_in(test))


def _is_floor(test: Term) -> bool:
    """Whether a check is known to tell only old GPUs from the rest, as `major >= 9` does."""
    cards = (card for card in nvidia_capabilities() if card >= _LOWEST_CEILING)
    return {decide(test, imaginary(NEWEST, card).answer) for card in cards} in ({True}, {False})


def _only_names_gpu(gate: LinkedGate) -> bool:
    """A look-up by the GPU's name or memory, as for a speed estimate, keeps no GPU out."""
    kinds = {fact.kind for fact in gate.facts if fact.kind in _CHECKS}
    return kinds == {Kind.GPU} and not {gate.if_true, gate.if_false} & {Effect.RAISES, Effect.WARNS}


def _raises(gate: LinkedGate, machine: Machine) -> bool:
    truth = decide(gate.test, machine.answer)
    if truth is None or (gate.if_true if truth else gate.if_false) is not Effect.RAISES:
        return False
    return all(decide(term, machine.answer) is not False for term in gate.within)
