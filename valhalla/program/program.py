"""The program model: each view of it is built once, when it is first asked for."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

from valhalla.program.borrowed import borrowed
from valhalla.program.budget import shared_view
from valhalla.program.built_model import Model
from valhalla.program.conditions.lines import Conditions
from valhalla.program.docs import Docs
from valhalla.program.files import CodeFile, ancestors, folder_of
from valhalla.program.imports.graph import ImportGraph
from valhalla.program.imports.load_order import Loader
from valhalla.program.imports.module_tree import ModuleTree
from valhalla.program.imports.resolver import Resolver
from valhalla.program.installs.declarations import Environments
from valhalla.program.installs.outcomes import Installs
from valhalla.program.installs.privacy import private_names
from valhalla.program.main_model import main_route
from valhalla.program.reach.definitions import Definitions
from valhalla.program.reach.places import Places
from valhalla.program.reach.trail import Ground
from valhalla.program.recipes.book import RecipeBook
from valhalla.program.recipes.paths import Paths
from valhalla.program.recipes.recipe import Recipe, Standing
from valhalla.program.setups import Setup, setups_of
from valhalla.program.vendored import set_aside
from valhalla.program.watched_index import WatchedIndex
from valhalla.program.zones.inherited import zones_of
from valhalla.program.zones.overrides import overridden_zones
from valhalla.records.advisories import Advisories
from valhalla.records.errors import ValhallaError
from valhalla.records.facts.files import ScannedFile
from valhalla.records.facts.python import PythonFacts
from valhalla.records.packages import PackageIndex
from valhalla.records.places import Location
from valhalla.records.review import Ratio
from valhalla.records.settings import SettingsFile
from valhalla.records.snapshot import Snapshot
from valhalla.records.terms import ModelHome, Zone
from valhalla.records.text import listing


class Program:
    """The files of one repo, and what holds across them."""

    #: The reviewer's folder of advisories, which is asked in place of the index.
    advisories: Advisories | None = None

    def __init__(
        self,
        snapshot: Snapshot,
        scanned: Mapping[str, ScannedFile],
        exclusions: Mapping[str, set[str]],
        settings: SettingsFile | None = None,
        index: PackageIndex | None = None,
        python: str | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.watched_index = WatchedIndex(index) if index else None
        #: What each install leaves, by the real packages.
        self.installs = Installs(self.watched_index, python, lambda: private_names(self.environments))
        self.scanned = scanned
        self.paths = {file.path for file in snapshot.files}
        self.aside = set_aside(scanned)
        self._hidden = {omission.path for omission in snapshot.omitted}
        #: The paths that each of the reviewer's patterns leaves out.
        self.exclusions = exclusions
        self._unjudged = set(self.aside).union(*exclusions.values())
        #: First-party files of every format.
        self.files = {path: file for path, file in scanned.items() if self.is_judged(path)}
        self.settings = settings
        zones = overridden_zones(settings, self.files)
        pythons = {path: file.facts.python for path, file in self.files.items() if file.facts.python}
        #: First-party Python files and notebooks that could be read.
        self.code = {
            path: CodeFile(self.files[path], pythons[path], zone)
            for path, zone in zones_of(pythons, self.resolver, zones, self._is_about_outside_model()).items()
        }
        #: Who imports whom. No review can do without it, so no rule's budget pays for it.
        self.graph = ImportGraph(self.code.values(), self.resolver)

    def _is_about_outside_model(self) -> bool:
        """Whether the README's examples are of a model in a library, and there is nothing to install."""
        snippets = self.docs.readme.facts.snippets if self.docs.readme else ()
        shown = {item.module.partition(".")[0] for snippet in snippets for item in snippet.imports}
        return not self.environments.projects and not shown.isdisjoint(
            (ModelHome.TRANSFORMERS, ModelHome.DIFFUSERS)
        )

    def is_judged(self, path: str) -> bool:
        """Whether the path is neither set aside nor excluded."""
        return not _is_under(path, self._unjudged)

    @cached_property
    def shipped(self) -> list[CodeFile]:
        """The code outside the tests."""
        return [file for file in self.code.values() if file.zone is not Zone.TESTS]

    @cached_property
    def core(self) -> list[CodeFile]:
        """The code that an adopter runs in production."""
        return [file for file in self.code.values() if file.zone.is_core]

    def density(self, count: Callable[[PythonFacts], int]) -> dict[Zone, Ratio]:
        """How often something occurs in each zone, against the zone's lines of code."""
        by_zone = {zone: [file.python for file in self.code.values() if file.zone is zone] for zone in Zone}
        return {
            zone: Ratio(sum(map(count, files)), sum(python.code_lines for python in files))
            for zone, files in by_zone.items()
        }

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self.paths | self._hidden for folder in ancestors(path)}

    def is_absent(self, path: str) -> bool:
        """Whether the repo certainly has no such file or folder."""
        return path not in self.paths and path not in self._folders and not _is_under(path, self._hidden)

    @cached_property
    def clones(self) -> set[str]:
        """The folders that the repo's commands make with `git clone`, and that it does not have itself."""
        names = {name for f in self.files.values() for c in f.facts.commands for name in c.cloned_names}
        return {name for name in names if name and self.is_absent(name)}

    @cached_property
    def environments(self) -> Environments:
        """What the repo declares."""
        return Environments(self.files, self.vendored, self.is_absent)

    @cached_property
    def resolver(self) -> Resolver:
        """What each dotted name means."""
        manifests = [file.facts.manifest for file in self.scanned.values() if file.facts.manifest]
        tree = ModuleTree(
            self.paths,
            (omission.path for omission in self.snapshot.omitted if omission.may_hold_code),
            (name for manifest in manifests for name in manifest.extensions),
        )
        return Resolver(tree, self.scanned, self.environments.import_names.__contains__)

    @cached_property
    def conditions(self) -> Conditions:
        """Under what condition each line runs."""
        return Conditions(self.scanned, self.resolver)

    @cached_property
    def named(self) -> Paths:
        """Looks up the files that docs and commands name."""
        return Paths(self.snapshot, self.environments, self.resolver, self.is_absent)

    @shared_view
    def book(self) -> RecipeBook:
        """The routes that the docs give."""
        return RecipeBook(self.files, self.code, self.docs, self.named, self.environments, self.graph)

    @cached_property
    def ground(self) -> Ground:
        """What a trail from any recipe is laid over."""
        files = {**self.files, **self.vendored}
        return Ground(files, self.resolver, Definitions(self.resolver), self.conditions, self.named)

    @cached_property
    def borrowed(self) -> set[str]:
        """The files that came from other projects."""
        return borrowed(self.code.values())

    @shared_view
    def main_route(self) -> tuple[Recipe | None, Model | None]:
        """The recipe that a newcomer tries first, and the model that it gets to."""
        tops = (folder_of(path).removeprefix("src/") for path, file in self.code.items() if file.is_init)
        names = {*self.named.own_names, *(top for top in tops if top and "/" not in top)}
        return main_route(self.book, self.ground, names, self.borrowed | self.vendored.keys())

    @cached_property
    def recipes(self) -> list[Recipe]:
        """Every recipe, the main one first."""
        main = self.main_route[0]
        # Of the scripts that no page runs, only the likeliest can be taken to be what an adopter starts.
        others = [
            replace(recipe, standing=Standing.SIDE) if recipe.is_assumed and not recipe.is_package else recipe
            for recipe in self.book.recipes
            if recipe is not main
        ]
        return (
            [replace(main, is_main=True), *sorted(others, key=lambda recipe: recipe.standing)] if main else []
        )

    def follow_only(self, entry: str | None) -> Recipe:
        """Keep the main recipe alone, or the one at a file or line. It must come before any reach."""
        wanted = entry and posixpath.normpath(entry)
        chosen = next(
            (each for each in self.recipes if wanted in (None, each.entry, str(each.location))), None
        )
        if chosen is None and wanted and wanted in self.code:
            chosen = Recipe(
                wanted,
                (Location(wanted, None),),
                self.book.plain_install(wanted),
                Standing.FRONT,
                is_script=True,
            )
        if chosen is None:
            entries = listing(dict.fromkeys(each.entry for each in self.recipes), 8)
            problem = f"No recipe runs {entry!r}" if entry else "No page says what to run"
            raise ValhallaError(
                f"{problem}; give --recipe a Python file{f', such as {entries}' if self.recipes else ''}."
            )
        self.recipes = [replace(chosen, is_main=True, standing=Standing.FRONT)]
        return self.recipes[0]

    @shared_view
    def setups(self) -> list[Setup]:
        """The distinct installs, in the order in which to resolve them: the main recipe's first."""
        return setups_of(self.recipes, self.book, self.environments)

    @shared_view
    def places(self) -> Places:
        """Whether an adopter gets to each place, and in which install."""
        return Places(self.ground, self.book, self.recipes, self.code, self.graph)

    @shared_view
    def loaded(self) -> dict[str, CodeFile]:
        """The repo's code, and the vendored files that it loads, which break an install just the same."""
        return self.code | {
            path: CodeFile(file, file.facts.python, Zone.TOOLS)
            for path, file in self.vendored.items()
            if file.facts.python and self.places.is_loaded(path)
        }

    @shared_view
    def loader(self) -> Loader:
        """What happens when a module is imported."""
        return Loader(self.code, self.graph, self.resolver)

    @cached_property
    def vendored(self) -> dict[str, ScannedFile]:
        """The files that are set aside, less those that the reviewer excludes."""
        excluded = set[str]().union(*self.exclusions.values())
        return {p: f for p, f in self.scanned.items() if p not in self.files and not _is_under(p, excluded)}

    @cached_property
    def docs(self) -> Docs:
        """The prose."""
        return Docs(self.files)


def _is_under(path: str, roots: set[str]) -> bool:
    return path in roots or any(folder in roots for folder in ancestors(path))
