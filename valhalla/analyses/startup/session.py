"""Runs the repo's recipes on paper in one install, and keeps the failures that are certain."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from valhalla.analyses.startup import later
from valhalla.analyses.startup.failures import Failure, Kind
from valhalla.analyses.startup.homes import RepoHome
from valhalla.analyses.startup.shelf import Place, Shelf
from valhalla.analyses.startup.stops import Stop, frame_of, met_at, met_by
from valhalla.analyses.startup.trust import Trust
from valhalla.analyses.startup.world import World
from valhalla.knowledge import packages
from valhalla.program.files import Site, locate
from valhalla.program.installs.importable import provides
from valhalla.program.installs.installed import Installed
from valhalla.program.program import Program
from valhalla.program.reach.places import Way
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.facts import script
from valhalla.records.facts.python import Guard
from valhalla.records.facts.routines import Touch
from valhalla.records.facts.script import Script, Scripts
from valhalla.records.facts.usage import UsageFacts, Use
from valhalla.records.packages import Package, PackageIndex
from valhalla.records.places import Evidence
from valhalla.records.terms import Zone
from valhalla.records.text import Message, listing, say

_COMES_WITH_KERNEL = ("IPython", "ipywidgets", "ipykernel")
# One more package, of which nothing is known, could avert these.
_FOR_WANT_OF_A_PACKAGE = (Kind.NO_MODULE, Kind.UNBOUND, Kind.RAISES)


class Session:
    """Recipes share what is loaded, so a failure is told for the first that meets it."""

    #: Whether a failure is told even where the reader, or something unread, may avert it.
    takes_nothing_on_trust = False

    def __init__(self, program: Program, installed: Installed, index: PackageIndex, scripts: Scripts) -> None:
        self._program, self.installed, self._scripts, self._index = program, installed, scripts, index
        self._home, shelf = RepoHome(program, installed), Shelf(index, installed.packages)
        self.world = World(installed.python, shelf, self._home, scripts)
        own = (installed.packages[name] for name in program.environments.projects & installed.packages.keys())
        self._home.published = {top for package in own for top in shelf.tops(package)}
        self._trust = Trust(self.world, installed, index)
        #: What the last recipe was taken to have, and why it cannot be told whether it starts.
        self.assumptions: list[Evidence] = []
        self.doubt: Message | None = None
        #: The top-level modules that the recipes themselves have found missing.
        self.missing: set[str] = set()

    def fork(self) -> "Session":
        """Another process in the same install, which has the packages loaded."""
        other = Session(self._program, self.installed, self._index, self._scripts)
        other.world.go_on_from([self.world])
        return other

    def may_assign(self, attribute: str) -> bool:
        """Whether the repo may set an attribute of this name on some object."""
        return attribute in self._assigned

    def unread_imports(self) -> list[str]:
        """The installed projects that have been imported so far, and whose code was not read."""
        modules = self.world.modules.absences.taken_on_trust
        return [name for name in self.installed.unread if any(provides(name, each) for each in modules)]

    def serves(self, installed: Installed) -> bool:
        """Whether another install leaves just the same."""
        own = self.installed
        is_alike = own.python == installed.python and own.unread.keys() == installed.unread.keys()
        return is_alike and own.packages == installed.packages

    def providers(self, module: str) -> list[Package] | None:
        """The installed packages that have a dotted module's top; None where something unread may have it."""
        owners = self.world.shelf.owners(module.partition(".")[0])
        is_sure = not (self._trust.may_have_more or self.installed.refusals or self.world.shelf.compiled_here)
        if (inner := packages.top_package(module)) != module.partition(".")[0]:  # a namespace that many share
            return [each for each in owners if self.world.shelf.holds(each, inner)] or None
        return owners if owners or is_sure else None

    def start(self, recipe: Recipe) -> list[Stop]:
        """Follow a recipe's entry."""
        entry = self._entry(recipe)
        if entry is None:
            self.doubt = say("{path} could not be read", path=recipe.entry)
            return []
        name, body = entry
        failures = self.world.run(name, Place(self._home.tree, _base(recipe.entry)), body, recipe.entry)
        self.missing |= {each.name.partition(".")[0] for each in failures if each.kind is Kind.NO_MODULE}
        shown = [failure for failure in failures if self._is_shown(recipe, failure)]
        self.assumptions = [
            Evidence(
                say("`{name}` is taken to be there, since the example itself imports it", name=each.name),
                frame_of(self._program, each.steps[0]).location,
            )
            for each in shown
        ]
        stops = [
            met_by(self._program, recipe, each, self.installed) for each in failures if each not in shown
        ]
        self.doubt = self._doubt(
            [s.failure for s in stops if s.way.is_on_load and self._is_doubtful(s.failure)]
        )
        return list(self.certain(stops))

    def _entry(self, recipe: Recipe) -> tuple[str, Script] | None:
        """The entry's name and script. One that is imported gets a script that does so."""
        if recipe.snippets:
            example = self._scripts.example(recipe.entry, recipe.snippets[0].line)
            return ("__main__", example) if example else None
        dotted = self._dotted(recipe.entry)
        is_published = dotted.partition(".")[0] in self._home.published and not recipe.is_script
        if dotted and (recipe.is_import or recipe.function or is_published):
            self._home.entry = recipe.entry, dotted
            return "", _importing(dotted, recipe.function)
        body = self._scripts.script(None, recipe.entry)
        if body and "." in dotted and not recipe.is_script:  # `python -m` loads the packages around it first
            package = dotted.rpartition(".")[0]
            return f"{package}.__main__", replace(body, body=(script.Import(0, package, (), "_"), *body.body))
        return ("__main__", body) if body else None

    def _dotted(self, path: str) -> str:
        root = self._home.tree.modules.package_root(path)
        return _base(path)[len(root) :].strip("/").replace("/", ".")

    def _is_shown(self, recipe: Recipe, failure: Failure) -> bool:
        """Whoever copies an example sees what it imports, and whoever opens a notebook has its kernel."""
        is_direct = failure.kind is Kind.NO_MODULE and len(failure.steps) == 1
        is_own = self._program.named.is_own_name(failure.name.replace("_", "-"))
        is_of_kernel = recipe.entry.endswith(".ipynb") and failure.name in _COMES_WITH_KERNEL
        is_seen = bool(recipe.snippets) or is_of_kernel
        return is_direct and is_seen and not is_own and not self.takes_nothing_on_trust

    def certain(self, stops: Iterable[Stop]) -> Iterator[Stop]:
        """Those that nothing unread or assumed can account for."""
        for stop in stops:
            if not self._is_doubtful(stop.failure):
                yield dataclasses.replace(stop, is_too_new=self._is_too_new(stop.failure))

    def _is_doubtful(self, failure: Failure) -> bool:
        """Whether it may be due to what was not read, to a stand-in, or to our own choice of the Python."""
        may_be_fetched = failure.kind in _FOR_WANT_OF_A_PACKAGE and self.world.state.may_follow_pip(failure)
        may_be_averted = may_be_fetched or bool(self._trust.bringers(failure))
        return (
            (may_be_averted and not self.takes_nothing_on_trust)
            or bool(self._trust.stand_ins(failure))
            or self._is_our_python(failure)
        )

    def _is_our_python(self, failure: Failure) -> bool:
        return self.installed.is_python_assumed and not failure.owner and self._is_too_new(failure)

    def _is_too_new(self, failure: Failure) -> bool:
        return failure.kind is Kind.NEWER_PYTHON or (failure.is_lack and self.world.is_unborn(failure.name))

    def _doubt(self, failures: list[Failure]) -> Message | None:
        if not failures:
            return None
        if self.world.state.may_follow_pip(failures[0]):
            return say("the entry installs packages itself as it runs")
        first = failures[0]
        if self._is_our_python(first):
            return say("`{name}` needs a newer Python than the one that is assumed", name=first.name)
        if unread := self._trust.stand_ins(first) or [n for n in self._trust.bringers(first) if n != "."]:
            return say(
                "whether `{name}` is there depends on {packages}, whose real files were not read",
                name=first.name,
                packages=listing(unread, 2),
            )
        return say("it needs `{name}`, and the docs do not list all that is to be installed", name=first.name)

    def use(self, path: str, is_main: bool | None = None) -> Iterator[Stop]:
        """Check what a file that some recipe gets to takes from packages, in its functions too.

        `is_main` keeps to the lines that the main recipe always meets, or to the others.
        """
        program = self._program
        file = program.loaded[path]
        usage = file.scanned.facts.usage
        if not usage or file.zone is Zone.TESTS or program.places.is_optional(path) or not file.is_module:
            return
        if self._dotted(path).partition(".")[0] in self._home.published:  # the release's file is what runs
            return
        imports = {(item.dotted.removesuffix(".*"), item.line): item for item in file.python.imports}
        for use in (use for use in usage.uses if use.is_import or not self._is_provided_for(use)):
            ways = ((line, program.places.of(file.at(line, use.symbol))) for line in use.lines)
            line, way = min(ways, key=lambda pair: pair[1].reach.rank)
            if not way.reach.is_met or is_main not in (None, way.is_main):
                continue
            conditions = program.conditions
            is_tested = conditions.checks_software(path, line, use.symbol) or use.guard & Guard.TRY_IMPORT
            if not (
                is_tested or any(conditions.at(at.path, at.line or 0).checks_software for at in way.chain)
            ):
                item = imports.get((use.name, line)) if use.is_import else None
                failures = later.failures_of(self.world, path, replace(use, lines=(line,)), item)
                # `add_module("name", ...)` and the like give an object attributes by a string.
                failures = [each for each in failures if not (use.is_inferred and self._is_spelt(each))]
                site = file.at(line, use.symbol)
                yield from self.certain(met_at(program, site, way, each, self.installed) for each in failures)

    def use_example(self, recipe: Recipe) -> Iterator[Stop]:
        """Check the calls of an example in the docs for known clashes. Its load has met all else."""
        program, way = self._program, Way(recipe.reach, recipe.route, recipe, True)
        for reference in (each for snippet in recipe.snippets for each in snippet.references):
            if reference.touch is Touch.CALLS and reference.name.replace(".", "").isidentifier():
                use = Use(reference.name, (), Guard.NONE, "", (reference.line,))
                site = Site(locate(program.scanned[recipe.entry], reference.line))
                failures = later.failures_of(self.world, recipe.entry, use, None)
                known = (each for each in failures if each.kind is Kind.KNOWN_CLASH)
                yield from self.certain(met_at(program, site, way, each, self.installed) for each in known)

    def _is_provided_for(self, use: Use) -> bool:
        """Whether the repo tests for the attribute, or has one of its own that may be the one called."""
        parts = use.name.split(".")
        return not self._tested.isdisjoint(parts[1:]) or (use.is_inferred and parts[-1] in self._assigned)

    def _is_spelt(self, failure: Failure) -> bool:
        name, files = failure.name.rpartition(".")[2], self._program.loaded.values()
        return failure.kind is Kind.NO_NAME and any(name in file.python.strings for file in files)

    @cached_property
    def _tested(self) -> set[str]:
        return {name for usage in self._usages() for name in usage.tested}

    @cached_property
    def _assigned(self) -> set[str]:
        return {name for usage in self._usages() for name in usage.assigned.split()}

    def _usages(self) -> Iterator[UsageFacts]:
        return filter(None, (file.scanned.facts.usage for file in self._program.loaded.values()))


def _importing(dotted: str, function: str | None) -> Script:
    """A console command then calls its function, which a published release may spell otherwise."""
    arguments = script.Name(("entry",), 0), script.Constant(function), script.Constant(None)
    call = script.Call(script.Call(script.Name(("getattr",), 0), arguments, (), 0), (), (), 0)
    return Script(
        (script.Import(0, dotted, (), "entry"), *([script.Assign(0, (), call)] if function else ()))
    )


def _base(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__")
