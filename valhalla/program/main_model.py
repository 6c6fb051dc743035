"""Which recipe is the main one, and which model it builds."""

import re
from collections.abc import Collection, Iterable
from functools import partial
from itertools import islice

from valhalla.program.borrowed import under_others_name
from valhalla.program.built_model import PIPELINE, Built, Model
from valhalla.program.files import CodeFile, locate
from valhalla.program.network_names import NetworkNames
from valhalla.program.reach.definitions import Node
from valhalla.program.reach.trail import Ground
from valhalla.program.recipes.book import RecipeBook
from valhalla.program.recipes.recipe import Recipe, Standing
from valhalla.program.zones.evidence import NETWORK_BASE, is_network
from valhalla.records.facts.routines import Touch
from valhalla.records.places import Location
from valhalla.records.terms import ModelHome, Reach

_PREPARES = re.compile(
    r"(?i)download|prepar|process|extract|check|install|setup|merge|cast|weight|ckpt|data|tools?/|utils?/"
)
# Each recipe that is tried costs a walk of the program, and a README gives the model within its first few.
_MOST_TRIED = 12


def main_route(
    book: RecipeBook, ground: Ground, own_names: Collection[str], borrowed: Collection[str]
) -> tuple[Recipe | None, Model | None]:
    """The first recipe that gets to a model. Those before it only prepare, as by converting weights."""
    names = NetworkNames(own_names)
    search = _Search(
        book, ground, names, {*borrowed, *under_others_name(ground.files, ground.paths.own_names)}
    )
    recipe, model = search.route()
    if not model or (model.home is ModelHome.HERE and not names.is_namesake(model.name)):
        model = _by_name(book, ground, recipe, NetworkNames(ground.paths.repo_names), model)
    model = model or search.saved_graph()
    is_used = bool(recipe and not (recipe.is_for_later or recipe.is_assumed))
    return recipe, model._replace(used_at=recipe.entry) if recipe and model and is_used else model


def _by_name(
    book: RecipeBook, ground: Ground, recipe: Recipe | None, names: NetworkNames, found: Model | None
) -> Model | None:
    """A registry may hide the network of the repo's very name, and leave only its helpers to be seen."""
    arrivals = ground.arrivals_of(recipe) if recipe and found else {}
    at = arrivals.get(Node(found.location.path, found.name)) if found else None
    if at and (heir := _heir(ground, arrivals, names, at.node)):
        return heir
    if at and at.reach is Reach.ALWAYS and not names.is_helper(at.node):
        return found
    for file, each in book.classes():
        node = Node(file.path, each.symbol)
        if not names.is_exact(each.symbol) or node in arrivals:
            continue
        is_layer = any(map(NETWORK_BASE.search, ground.definitions.lineage(node)[1]))
        if (is_layer or not found) and not names.is_helper(Node(file.path)):
            return Model(ModelHome.HERE, file.at(each.line).location, each.symbol, is_built=False)
    return found


def _heir(ground: Ground, reached: Iterable[Node], names: NetworkNames, network: Node) -> Model | None:
    """The class of the repo's very name, where it extends another package, to which the network belongs."""
    package = f"{network.path.partition('/')[0]}/"
    for node in (node for node in reached if names.is_exact(node.symbol)):
        routine = ground.definitions.routine(node)
        if not (routine and routine.is_class) or node.path.startswith(package):
            continue
        if any(base.path.startswith(package) for base in ground.definitions.lineage(node)[0]):
            return Model(ModelHome.HERE, locate(ground.files[node.path], routine.first), node.symbol)
    return None


class _Search:
    """Tries the recipes in order."""

    def __init__(
        self, book: RecipeBook, ground: Ground, names: NetworkNames, borrowed: Collection[str]
    ) -> None:
        self._book, self._names, self._borrowed = book, names, borrowed
        self._built = partial(Built, ground=ground, names=names, borrowed=borrowed)
        self._front = [recipe for recipe in book.recipes if recipe.standing is Standing.FRONT]
        # A library that exports no model has none, whatever its examples build.
        self._is_library = any(recipe.is_package for recipe in self._front)

    def route(self) -> tuple[Recipe | None, Model | None]:
        recipes, front = self._book.recipes, self._front
        side = [] if self._is_library else recipes[len(front) :]
        doubtful: tuple[Recipe, Model] | None = None
        runner: Recipe | None = None  # it runs a saved graph, whose code only a later recipe shows
        user: Recipe | None = None  # it loads networks, and builds them in a way that is not followed
        maybe_runner: Recipe | None = None  # a first use that may run a saved graph
        has_graph = False
        for recipe in (*front[:_MOST_TRIED], *side[:_MOST_TRIED]):
            if doubtful and recipe.standing is Standing.SIDE:
                break
            built, is_front = self._built(recipe), recipe in front
            if built.only_shows_result and any(
                each.location.path == recipe.entry and not each.snippets for each in front
            ):
                continue
            is_first_use = is_front and not (recipe.is_for_later or recipe.is_assumed)
            # A script deep in a package is more often one stage than the whole use.
            is_first = is_first_use and not (user and user.is_script and user.entry.count("/") < 2)
            start = runner or (recipe if is_first else user or (recipe if is_front else self._first()))
            if model := built.own(Reach.CONDITIONAL, is_whole=True):
                is_aside = self._names.is_aside(Node(model.location.path, model.name))
                return start, (is_aside and built.loaded()) or model
            if model := built.loaded():
                return (start is recipe and self._closer(recipe, built, model)) or (start, model)
            has_graph |= built.runs_saved_graph(Reach.CONDITIONAL)
            if (
                not maybe_runner
                and is_first_use
                and built.imports_runtime
                and not _PREPARES.search(recipe.entry)
            ):
                maybe_runner = recipe
            if not runner and is_front and not recipe.is_assumed and built.runs_saved_graph(Reach.ALWAYS):
                runner = maybe_runner or recipe
            if not user and is_first_use and built.loads_networks and not _PREPARES.search(recipe.entry):
                user = recipe
            if doubtful and doubtful[1].location.path not in self._borrowed:
                continue
            if model := built.own(Reach.UNKNOWN, is_whole=False) or built.as_functions():
                if not doubtful:
                    doubtful = runner or (maybe_runner if built.imports_runtime else None) or start, model
                elif model.location.path not in self._borrowed:
                    doubtful = doubtful[0], model
        if doubtful:
            return doubtful
        model = self._unbuilt() if has_graph or not self._is_library else None
        return runner or user or (self._first() if recipes else None), model

    def saved_graph(self) -> Model | None:
        """Where the README's recipes first run a model that needs no code."""
        return next(
            filter(None, (self._built(each).saved_graph() for each in self._front[:_MOST_TRIED])), None
        )

    def _first(self) -> Recipe:
        """An example that imports nothing of the repo, and loads no model, only prepares."""
        told = (each for each in self._front[:_MOST_TRIED] if not (each.is_for_later or each.is_assumed))
        return next((r for r in told if not (r.snippets and self._built(r).is_alone)), self._book.recipes[0])

    def _closer(self, first: Recipe, built: "Built", loaded: Model) -> tuple[Recipe, Model] | None:
        """An example of a library's port, or of one component, gives way to a use of the repo's own model."""
        if not (first.snippets and built.is_alone):
            return None
        rest = self._front[self._front.index(first) + 1 : _MOST_TRIED]
        for recipe in (r for r in rest if not (r.is_for_later or r.is_assumed)):
            if loaded.home is not ModelHome.HUB:
                model = self._built(recipe).own(Reach.CONDITIONAL, is_whole=True)
                if model and self._names.is_namesake(model.name):
                    return recipe, model
            elif recipe.entry == first.entry and self._has_release(recipe) and not self._has_release(first):
                model = self._built(recipe).loaded()
                return (recipe, model) if model else None
            elif not recipe.snippets and (model := self._built(recipe).in_place_of_hub()):
                return first, model
        return None

    def _has_release(self, recipe: Recipe) -> bool:
        spelled = (r.name for each in recipe.snippets for r in each.references if r.touch is Touch.SPELLS)
        return any(map(self._names.is_release, spelled))

    def _unbuilt(self) -> Model | None:
        modules = map(self._built, islice(self._book.network_modules(), _MOST_TRIED))
        found = (each.own(Reach.UNKNOWN, is_whole=False) or each.as_functions() for each in modules)
        chief = (m for m in found if m and not self._names.is_aside(Node(m.location.path, m.name)))
        model = min(chief, key=lambda each: each.location.path in self._borrowed, default=None)
        return model._replace(is_built=False) if model else None


def own_definition(core: Iterable[CodeFile], own_names: Collection[str]) -> tuple[str, Location] | None:
    """A network or pipeline that is named after the repo, for where the recipe loads from elsewhere."""
    names = NetworkNames(own_names)
    found = [
        (each.symbol, file.at(each.line).location)
        for file in core
        for each in file.python.classes
        if names.is_namesake(each.symbol) and not each.symbol.endswith("PreTrainedModel")
        if is_network(each) or any(b.endswith("PreTrainedModel") or PIPELINE.fullmatch(b) for b in each.bases)
    ]
    # Its parts have longer names than the whole.
    return min(found, key=lambda pair: len(pair[0].removesuffix("Model")), default=None)
