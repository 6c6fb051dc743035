"""Loads the joined release's own code on paper, as transformers does for a recipe that trusts it."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from valhalla.analyses.bodies.contents import own_calls
from valhalla.analyses.fetches.mentions import Mention
from valhalla.analyses.model_release.kin import other_family
from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.failures import Failure, Kind
from valhalla.analyses.startup.heirs import Heirs, Surroundings
from valhalla.analyses.startup.session import Session
from valhalla.analyses.startup.shelf import File, Place, Tree
from valhalla.analyses.startup.stops import Stop, met_at
from valhalla.analyses.startup.values import Class, Module, Scope, Value
from valhalla.program.files import Site, locate
from valhalla.program.reach.places import Way
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.answers.starts import Frame
from valhalla.records.deployment import MODEL_PREFIX
from valhalla.records.facts import flow
from valhalla.records.places import Location
from valhalla.records.terms import Reach

_LIBRARY = "transformers"
_PACKAGE = "transformers_modules"  # into which it copies the files
_IMPORT_CHECK = "transformers/dynamic_module_utils.py"
_MAPS = "config.json", "tokenizer_config.json", "processor_config.json", "preprocessor_config.json"


class Load(NamedTuple):
    """A recipe's call of `from_pretrained` on the main release."""

    recipe: Recipe
    mention: Mention
    site: Site
    loader: str  # the class that it is called on


def loads_of(repo: Repo) -> list[Load]:
    """Those of the main recipe first. There are none unless the release was read, and is the repo's own."""
    found: dict[Location, Load] = {}
    mentions = repo.fetches.main_loads if repo.joined and repo.recipes and not other_family(repo) else []
    for each in sorted(mentions, key=lambda each: (not each.by_main, each.reach.rank)):
        load = each.load
        if load and load.library == _LIBRARY and load.loader.endswith(".from_pretrained"):
            place, file = load.location, repo.loaded.get(load.location.path)
            site = Site(place, "", file.zone if file else None, place.line or 0)
            recipe = repo.recipes[0] if each.by_main else _recipe_at(repo, site)
            if recipe and not load.subfolder:
                found.setdefault(place, Load(recipe, each, site, load.loader.split(".")[-2]))
    return list(found.values())


def _recipe_at(repo: Repo, site: Site) -> Recipe | None:
    on_page = (recipe for recipe in repo.recipes if recipe.entry == site.location.path)
    showing = (recipe for recipe in on_page if not recipe.snippets or _shows(recipe, site.line))
    return next(showing, None) or (repo.places.of(site).recipe if site.zone else None)


def _shows(recipe: Recipe, line: int) -> bool:
    return any(snippet.line <= line <= snippet.end for snippet in recipe.snippets)


class RemoteRun:
    """The review's view. It has processes of its own, so that the repo's results stay as they are."""

    def __init__(self, repo: Repo) -> None:
        self.stops: list[Stop] = []
        self.followed: list[Load] = []
        remotes: dict[Session, Remote] = {}
        for load in loads_of(repo):
            own = repo.dry_run.sessions.get(load.recipe.install)
            if own and _LIBRARY in own.installed.packages and _has_own_classes(repo, load):
                remote = remotes[own] = remotes.get(own) or Remote(repo, own, own.fork())
                self.stops += remote.stops(load)
                self.followed.append(load)


def _has_own_classes(repo: Repo, load: Load) -> bool:
    is_trusted = load.mention.load and load.mention.load.runs_code
    is_mapped = is_trusted and _target(repo, load.loader)
    return bool(is_mapped) or any(
        c.symbol == load.loader for f in repo.loaded.values() for c in f.python.classes
    )


def _target(repo: Repo, auto: str) -> str | None:
    """`module.Class`, if it is in this release. Of two tokenizers, only the call's arguments tell which."""
    for path in _MAPS if repo.joined else ():
        entries = repo.joined.release.setting(path, "auto_map")[0] if repo.joined else None
        entry = (entries if isinstance(entries, dict) else {"AutoTokenizer": entries}).get(auto)
        targets = [each for each in (entry if isinstance(entry, list) else [entry]) if isinstance(each, str)]
        if len(set(targets)) == 1 and targets[0].count(".") == 1 and "--" not in targets[0]:
            return targets[0]
    return None


class Remote:
    """The release in one install. `own` has run the repo's recipes, and `session` may be the same."""

    def __init__(self, repo: Repo, own: Session, session: Session) -> None:
        assert repo.joined
        self._repo, self._release, self._own, self._session = repo, repo.joined, own, session
        self._world = session.world
        self._world.scripts.release = self._release.snapshot
        paths = [file.path for file in self._release.snapshot.files if file.path.endswith(".py")]
        files = {f"{_PACKAGE}/{path}": File(None, MODEL_PREFIX + path) for path in paths}
        self._tree, self._is_checked = Tree("/hub", files), set[File]()
        members = filter(None, (self._world.scripts.members(*file) for file in files.values()))
        self._patched = {name for each in members for name in each.patched}

    def stops(self, load: Load) -> Iterator[Stop]:
        """What fails as the class is imported and made, and then in the methods that the recipe calls."""
        if _LIBRARY not in self._session.installed.packages or not _has_own_classes(self._repo, load):
            return
        is_model, is_own = "Model" in load.loader, not load.loader.startswith("Auto")
        kind = self._of_repo(load.loader) if is_own else None
        config = self._imported(_target(self._repo, "AutoConfig")) if is_model and not is_own else None
        kind = kind if is_own else self._imported(_target(self._repo, load.loader))
        failures = [each for each in self._world.state.take() if not self._is_excused(each)]
        yield from self._stops(load, load.mention.reach, None, failures)
        if type(kind) is not Class:
            return
        heirs = Heirs(self._world, self._around(kind, config, is_model))
        if is_own:  # the dry run has checked what the repo's own code takes from packages
            keys = [each for each in heirs.failures_of(kind, "__init__") if each.kind is Kind.NO_KEY]
            yield from self._stops(load, load.mention.reach, None, keys)
            return
        for each in (each for each in (config, kind) if type(each) is Class):
            yield from self._stops(load, load.mention.reach, None, heirs.failures_of(each, "__init__"))
        if load.loader == "AutoTokenizer":
            yield from self._stops(
                load, load.mention.reach, load.site.location, heirs.failures_of(kind, "encode")
            )
        lineage = (each for each in kind.lineage() if type(each) is Class and not each.module.package)
        offered = dict.fromkeys(["generate", *(name for each in lineage for name in each.members())])
        for name in (name for name in offered if is_model and name[0] != "_"):
            for reach, place in sorted(self._calls(load, name), key=lambda call: call[0].rank)[:1]:
                reach = Reach.weakest(reach, load.mention.reach)
                yield from self._stops(load, reach, place, heirs.failures_of(kind, name))

    def _imported(self, target: str | None) -> Value:
        """Failures are left in the world's state."""
        name, _, member = (target or "").partition(".")
        if not (file := self._tree.files.get(f"{_PACKAGE}/{name}.py")):
            return None  # `auto-map-broken` tells of it
        world, loader = self._world, Module(f"{_PACKAGE}._", Place(self._tree, f"{_PACKAGE}/_.py"))
        self._check_imports(file)
        world.state.stack.append(Scope(loader, {}))
        try:
            module = world.modules.child(Module(_PACKAGE, Place(self._tree, _PACKAGE)), name)
        finally:
            world.state.stack.pop()
        return module.names.get(member) if type(module) is Module else None

    def _check_imports(self, file: File) -> None:
        """transformers wants each import of the file to be there, even one that is never run."""
        world, library = self._world, self._session.installed.packages[_LIBRARY]
        members = None if file in self._is_checked else world.scripts.members(*file)
        self._is_checked.add(file)
        if any(map(self._repo.fetches.code.naming, ("get_imports", "check_imports"))):
            return  # the repo patches the check, as is often advised
        # Later releases pass over imports behind a test such as `is_flash_attn_2_available()`.
        marks = world.scripts.marks(library, _IMPORT_CHECK, ["def check_imports", "is_flash_attn"]) or ()
        for top, line, is_tested in members.imports if members and "def check_imports" in marks else ():
            importer = Module(_PACKAGE, file=file)
            world.state.stack.append(Scope(importer, {}, line=line))
            try:
                if not (is_tested and "is_flash_attn" in marks) and world.modules.find(top, importer) is None:
                    world.modules.absences.missing(top, importer)
            finally:
                world.state.stack.pop()

    def _of_repo(self, name: str) -> Value:
        modules = (each for each in self._own.world.modules.by_place.values() if not each.package)
        found = {kind for module in modules if type(kind := module.names.get(name)) is Class}
        return found.pop() if len(found) == 1 else None

    def _is_excused(self, failure: Failure) -> bool:
        """A module that the repo has or may supply, or that the recipe itself lacks, which is told once."""
        top, modules = failure.name.partition(".")[0], self._own.world.modules
        return failure.kind is Kind.NO_MODULE and (
            top in (*self._own.missing, _PACKAGE)
            or any(top in names for names in (modules.named, self._repo.resolver.tree.named))
            or modules.absences.may_appear(top, Module(_PACKAGE))
            or self._release.release.loader_brings(top)
        )

    def _around(self, kind: Class, config: Value, is_model: bool) -> Surroundings:
        release = self._release.release
        named = (each.names.get("config_class") for each in kind.lineage() if type(each) is Class)
        config = config or next(filter(None, named), None)
        mixin = self._generation_mixin() if is_model else None
        is_off = any(
            release.setting(path, "use_cache")[0] is False
            for path in ("config.json", "generation_config.json")
        )
        return Surroundings(
            lambda name: name in self._patched or self._own.may_assign(name.rpartition(".")[2]),
            config if type(config) is Class and release.config else None,
            set(_keys(release.config.outer if release.config else {})),
            [mixin] if type(mixin) is Class else [],
            not is_off and not self._turns_cache_off(),
        )

    def _generation_mixin(self) -> Value:
        """The Auto classes add it to a remote model that lacks it."""
        world, loader = self._world, Module(_PACKAGE)
        world.state.stack.append(Scope(loader, {}))
        try:
            module = world.state.quietly(world.modules.load, "transformers.generation.utils", loader)
        finally:
            world.state.stack.pop()
        return module.names.get("GenerationMixin") if type(module) is Module else None

    def _turns_cache_off(self) -> bool:
        code = self._repo.fetches.code
        calls = (at.call for scope in code.using("use_cache") for at in own_calls(scope))
        given = (dict(call.keywords).get("use_cache") for call in calls)
        return any(value is not None and flow.constant(value) != "True" for value in given)

    def _calls(self, load: Load, name: str) -> Iterator[tuple[Reach, Location]]:
        """Where the recipe calls a method of this name, other than one of a module or of its own."""
        code, recipe = self._repo.fetches.code, load.recipe
        for at in code.calls([name]):
            scope, call = at.scope, at.call
            reach, by_main = code.way(scope, call.line)
            is_beside = scope.path == load.site.location.path and (
                not recipe.snippets or _shows(recipe, call.line)
            )
            is_method = isinstance(call.callee, flow.Attr) and not code.callees(scope, call.callee)
            is_run = reach.is_met and (by_main if recipe.is_main else is_beside)
            if is_method and is_run and not any(code.named(scope, call.callee)):
                yield reach, locate(self._repo.scanned[scope.path], call.line)

    def _stops(
        self, load: Load, reach: Reach, called: Location | None, failures: Sequence[Failure]
    ) -> Iterator[Stop]:
        """`called` is the line that meets the failure after the load."""
        recipe, place = load.recipe, load.site.location
        reach = Reach.weakest(reach, recipe.reach)
        way = Way(reach, recipe.route, recipe, called is None and reach is recipe.reach, True)
        own = [Frame(each) for each in dict.fromkeys((*recipe.route, place, called or place))]
        for failure in failures:
            stop = met_at(self._repo, load.site, way._replace(chain=()), failure, self._session.installed)
            trace = tuple(dict.fromkeys((*own, *stop.trace)))
            stop = dataclasses.replace(stop, way=way, trace=trace, stops_main=way.is_main and way.is_on_load)
            yield from self._own.certain([stop])


def _keys(values: dict[str, Any]) -> Iterator[str]:
    pending = [values]
    for each in pending:
        yield from each
        pending += (value for value in each.values() if isinstance(value, dict))
