"""The reach of any place in the repo, and the install that it is met in."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from valhalla.program.files import CodeFile, Site
from valhalla.program.imports.graph import ImportGraph
from valhalla.program.installs.install import Install
from valhalla.program.reach.definitions import Node
from valhalla.program.reach.trail import Arrival, Ground, Trail
from valhalla.program.recipes.book import RecipeBook
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.facts.files import Format
from valhalla.records.facts.routines import LOAD, MAIN
from valhalla.records.places import Location
from valhalla.records.terms import Reach

_WAYS_KEPT = 20_000  # more than most repos have places that are asked about


class Way(NamedTuple):
    """How an adopter gets to a place."""

    reach: Reach
    chain: tuple[Location, ...] = ()
    recipe: Recipe | None = None
    is_on_load: bool = False  # the line runs as its file is imported or started
    is_plain: bool = False  # the recipe always runs it, though it may be a recipe beside the README

    @property
    def is_main(self) -> bool:
        """Whether the main recipe always comes by, as every recipe does by the repo as a whole."""
        return self.reach is Reach.ALWAYS and (self.recipe is None or self.recipe.is_main)


def _load(trail: Trail, at: Arrival, files: Iterable[CodeFile]) -> None:
    for file in files:
        trail.load(at, file.path)
    trail.run()


class Places:
    """`recipes` has the main one first."""

    def __init__(
        self,
        ground: Ground,
        book: RecipeBook,
        recipes: Sequence[Recipe],
        code: Mapping[str, CodeFile],
        graph: ImportGraph,
    ) -> None:
        self._ground, self._book, self._recipes, self._code = ground, book, recipes, code
        self._rank = {recipe: rank for rank, recipe in enumerate(recipes)}
        self.of, self.install = lru_cache(_WAYS_KEPT)(self._way_to), cache(self._install_of)
        trail = Trail(ground)
        self._arrivals = trail.arrivals
        for recipe in recipes:
            trail.start(recipe)
        trail.run()
        modules = [file for file in code.values() if file.is_module and not file.python.is_script]
        if hidden := trail.hidden_import:
            _load(trail, hidden.onward(hidden.node, Reach.UNKNOWN), (f for f in modules if f.zone.is_core))
        packages = tuple(r.entry.removesuffix("__init__.py") for r in recipes if r.is_import)
        library = (file for file in code.values() if file.path.startswith(packages) and file.zone.is_core)
        # A module that others import is left to them, since they may be ready for it to fail.
        for reach, files in ((Reach.IMPORTABLE, list(library)), (Reach.UNREACHED, list(code.values()))):
            nowhere = Arrival(Node(""), reach, None)
            _load(trail, nowhere, (file for file in files if not graph.whole.in_degree(file.path)))
            _load(trail, nowhere, files)
        ground.definitions.forget()

    def _way_to(self, site: Site) -> Way:
        """The surest way to a place."""
        path = site.location.path
        is_code = path in self._ground.files and self._ground.files[path].facts.python
        way = self._in_code(site) if is_code and path not in self._read else self._in_file(path)
        if is_code and path in self._read and self._is_in_own_command(path, site.line):
            way = Way(Reach.UNREACHED)
        if path in self._stand_ins and site.location.line not in self._stand_ins[path]:
            way = way._replace(reach=Reach.weakest(way.reach, Reach.CONDITIONAL))
        return way

    def _is_in_own_command(self, path: str, line: int) -> bool:
        """Whether a line of setup.py is in a command that it adds, such as `upload`, which pip never runs."""
        definitions = self._ground.definitions
        owner = Node(path, definitions.around(path, line).symbol.rpartition(".")[0])
        return any(base.endswith(".Command") for base in definitions.lineage(owner)[1])

    def of_routine(self, path: str, line: int) -> Way:
        """The way to the function or module around a line, whatever the line's own condition."""
        at = self._routine_at(path, line)
        return Way(at.reach, at.chain, at.recipe, is_plain=at.is_plain and at.reach.is_met)

    def is_export(self, path: str, line: int) -> bool:
        """Whether the line is in a function that a library offers its users to call."""
        at = self._routine_at(path, line)
        return bool(
            at.recipe and at.recipe.is_import and at.parent and not at.parent.parent and at.node.symbol
        )

    def first(self, sites: Iterable[Site]) -> list[Site]:
        """Distinct sites, led by the one that an adopter most surely meets."""
        distinct = {site.location: site for site in reversed(list(sites))}.values()
        return sorted(distinct, key=self.order)

    def order(self, site: Site) -> tuple[int, bool, int, int, str, int]:
        """Sorts by reach, then by recipe, then by how near the top a place is."""
        way, (path, line) = self.of(site), (site.location.path, site.location.line or 0)
        is_side = bool(site.zone and not site.zone.is_core)
        recipe = self._rank[way.recipe] if way.recipe else len(self._rank)
        return way.reach.rank, is_side and way.reach is not Reach.ALWAYS, recipe, path.count("/"), path, line

    def is_loaded(self, path: str) -> bool:
        """Whether the repo's own code imports the file, or a recipe runs it."""
        at = self._arrivals.get(Node(path))
        return bool(at and (at.recipe or at.chain))

    def is_optional(self, path: str) -> bool:
        """Whether the module is loaded only by importers that are ready for that to fail."""
        at = self._arrivals.get(Node(path))
        return bool(at and at.is_optional)

    def _install_of(self, path: str) -> Install:
        """The install of the recipe that leads to a file, or else the plain one for its folder."""
        at = self._arrivals.get(Node(path))
        if at and at.recipe and (at.reach.is_met or path not in self._code):  # vendored code has no plain one
            return at.recipe.install
        return self._book.plain_install(path)

    def _routine_at(self, path: str, line: int) -> Arrival:
        arrivals, node = self._arrivals, self._ground.definitions.around(path, line)
        if at := arrivals.get(node):
            return at
        loaded = arrivals.get(Node(path)) or Arrival(Node(path), Reach.UNREACHED, None)
        if node == loaded.node:
            return loaded
        # What a hidden import loads, hidden code may call.
        idle = Reach.UNKNOWN if loaded.reach is Reach.UNKNOWN else Reach.IMPORTABLE
        return loaded.onward(node, Reach.UNREACHED if node.symbol == MAIN else idle)

    def _in_code(self, site: Site) -> Way:
        path = site.location.path
        at = self._routine_at(path, site.line)
        routine = self._ground.definitions.routine(at.node)
        if routine and site.line < routine.body and site.symbol != routine.symbol:
            at = self._routine_at(path, 0)  # defaults and annotations are evaluated as the file loads
        node, is_on_load = at.node, at.node.symbol in (LOAD, MAIN)
        holds = self._ground.conditions.at(path, site.line).holds(
            at.recipe.install.machine if at.recipe else None
        )
        is_nested = not is_on_load and site.symbol.startswith(f"{node.symbol}.")
        reach = Reach.weakest(at.reach, Reach.ALWAYS if holds and not is_nested else Reach.CONDITIONAL)
        if holds is False or reach is Reach.UNREACHED:
            return Way(Reach.UNREACHED, is_on_load=is_on_load)
        return Way(reach, at.chain, at.recipe, is_on_load)

    @cached_property
    def _read(self) -> dict[str, Way]:
        """The pages, shell scripts and manifests that some recipe goes through."""
        found = {path: Way(Reach.ALWAYS) for path in self._book.front_pages}
        for recipe in self._recipes:
            reach = recipe.reach
            for place in recipe.route:
                if place.path not in self._code:
                    found.setdefault(place.path, Way(reach, recipe.route[:1], recipe))
            for step in (step for step in recipe.install.steps if not step.is_optional):
                for source in step.sources:
                    if source.file.format not in (Format.NOTEBOOK, Format.PYTHON):
                        found.setdefault(source.path, Way(reach, (step.location,), recipe, True))
        plain = self._book.plain_install("")
        has_front = any(recipe.reach is Reach.ALWAYS for recipe in self._recipes)
        for step in () if has_front else plain.steps:
            found |= {source.path: Way(Reach.ALWAYS, (step.location,)) for source in step.sources}
        return found

    @cached_property
    def _stand_ins(self) -> dict[str, set[int]]:
        """The lines that hold for the published release, of each manifest that the README never builds."""
        installs = {recipe.install for recipe in self._recipes if recipe.reach is Reach.ALWAYS}
        steps = [step for install in installs for step in install.steps if not step.is_optional]
        built = {source for step in steps for source in step.sources if source not in step.stand_ins}
        return {
            manifest.path: {r.line for r in manifest.facts.requirements}
            | {m.line for m in manifest.facts.python}
            for step in steps
            for manifest in step.stand_ins
            if manifest not in built
        }

    def _in_file(self, path: str) -> Way:
        if way := self._read.get(path):
            return way
        if at := self._arrivals.get(Node(path)):
            return Way(at.reach, at.chain, at.recipe)
        file = self._ground.files.get(path)
        if file is None or file.facts.release or file.format is Format.LICENCE:
            return Way(Reach.ALWAYS)  # the repo as a whole, or what comes with every use of it
        if file.format.is_code:  # it cannot be read, so only an import of it shows
            return Way(Reach.UNREACHED)
        # A reader picks a page or a manifest, and a flag may name any config.
        return Way(Reach.UNKNOWN if file.format.is_config else Reach.CONDITIONAL)
