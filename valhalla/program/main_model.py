"""Which recipe is the main one, and which model it builds."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from valhalla.knowledge.packages import is_standard_library
from valhalla.program.borrowed import under_others_name
from valhalla.program.files import CodeFile, folder_of, locate, stem_of
from valhalla.program.network_names import NetworkNames, is_driver
from valhalla.program.reach.definitions import Node
from valhalla.program.reach.trail import Ground
from valhalla.program.recipes.book import RecipeBook
from valhalla.program.recipes.recipe import Recipe, Standing
from valhalla.program.zones.evidence import NETWORK_BASE, builds_graph, defines_network, is_network
from valhalla.records.facts.routines import LOAD, MAIN, RETURNED, Reference, Routine, Touch
from valhalla.records.places import Location
from valhalla.records.terms import ModelHome, Reach

_LIBRARY_MODEL = re.compile(
    r"(?:transformers|diffusers)\.(?:\w+\.)*(?!DataCollator|\w*Dataset|Processor|\w*(?:Scheduler|Loader)Mixin)"
    r"\w*(?:Model|ModelMixin|GenerationMixin|For[A-Z]\w+)$|huggingface_hub\.PyTorchModelHubMixin$"
)
LOADS_MODEL = re.compile(
    r"(?:transformers|modelscope|diffusers)\.(?!\w*(?:Tokenizer|Processor|Config|Extractor|Scheduler))"
    r"\w+\.from_pretrained|transformers\.(?:pipeline|AutoModel\w*)"
)
_LOADS_HELPER = re.compile(
    r"\.(?:Autoencoder|CLIP|Siglip|U?M?T5Encoder|WhisperModel|Wav2Vec2Model|HubertModel)"
)
_DENOISER = re.compile(r"diffusers\.[\w.]*(?:UNet|Transformer)\w*Model")
_RUNS_SAVED_GRAPH = re.compile(
    r"[\w.]*\.(?:saved_model\.load|keras\.models\.load_model)|torch\.jit\.load|onnxruntime\.InferenceSession"
)
_FUNCTIONAL_MODEL = re.compile(r"(?:tensorflow\.)?keras\.(?:models\.)?Model")
_LAYER = re.compile(r"[\w.]*\.(?:nn|linen|nnx|layers)\.(?!\w*(?:Loss|Parallel)|Module)[A-Z]\w*")
_LOADS_PART = re.compile(r"[\w.]*\.from_pretrained")
_PIPELINE = re.compile(r"diffusers\.[\w.]*Pipeline")
_PREPARES = re.compile(
    r"(?i)download|prepar|process|extract|check|install|setup|merge|cast|weight|ckpt|data|tools?/|utils?/"
)
# A class that is built from fewer of the repo's layers only patches a model from elsewhere.
_FEWEST_PARTS = 2
# A network of less than this share of the largest's lines is a detail beside it.
_PEER_SHARE = 0.25
# A namesake of fewer lines, with no parts, is a single layer.
_FEWEST_LINES = 100
# Each recipe that is tried costs a walk of the program, and a README gives the model within its first few.
_MOST_TRIED = 12


class Model(NamedTuple):
    """Where the model's code is, with the class or the line that loads it."""

    home: ModelHome
    location: Location
    name: str = ""
    is_built: bool = True  # by some recipe
    loader: str = ""  # the call that takes it from a library
    peers: tuple[Node, ...] = ()  # the networks that it works with, where no class holds them all
    used_at: str | None = None  # the main recipe's entry, if the docs give that as a first use
    runtime: str = ""  # the call that runs a saved graph, where no code of the model is seen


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
        self._built = partial(_Built, ground=ground, names=names, borrowed=borrowed)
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

    def _closer(self, first: Recipe, built: "_Built", loaded: Model) -> tuple[Recipe, Model] | None:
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
        if is_network(each)
        or any(b.endswith("PreTrainedModel") or _PIPELINE.fullmatch(b) for b in each.bases)
    ]
    # Its parts have longer names than the whole.
    return min(found, key=lambda pair: len(pair[0].removesuffix("Model")), default=None)


class _Built:
    """What one recipe builds."""

    def __init__(
        self, recipe: Recipe, ground: Ground, names: NetworkNames, borrowed: Collection[str]
    ) -> None:
        self._recipe, self._ground, self._borrowed = recipe, ground, borrowed
        self._names, self._repo_names = names, NetworkNames(ground.paths.repo_names)
        self._arrivals = ground.arrivals_of(recipe)
        networks = list(filter(self._is_network, self._arrivals))
        self._networks = dict.fromkeys(n for n in networks if not is_driver(n) or self._has(_LAYER, n))
        # Inside another network, a wrapper is a part like any other.
        self._networks |= dict.fromkeys([n for n in networks if n not in self._networks and self._builder(n)])

    def _has(self, callee: re.Pattern[str], network: Node) -> bool:
        """Whether a method of the class, or of its bases in the repo, makes such a call."""
        return any(
            callee.fullmatch(call.callee) and routine.first <= call.line <= routine.last
            for each in self._ground.definitions.lineage(network)[0]
            if (python := self._ground.resolver.python(each.path)) and (routine := self._routine(each))
            for call in python.calls
        )

    @property
    def is_alone(self) -> bool:
        """Whether it gets to no other file of the repo."""
        return all(node.path == self._recipe.entry for node in self._arrivals)

    @property
    def loads_networks(self) -> bool:
        """Whether it gets to a file that defines one."""
        pythons = map(self._ground.resolver.python, {node.path for node in self._arrivals})
        return any(python and defines_network(python) for python in pythons)

    @property
    def only_shows_result(self) -> bool:
        """Whether it is an example of loading, with none of the repo's code, what other recipes make."""
        return self.is_alone and any(snippet.has_blank for snippet in self._recipe.snippets)

    def _is_network(self, node: Node) -> bool:
        definitions = self._ground.definitions
        routine = definitions.routine(node)
        if not (routine and routine.is_class):
            return False
        outside = [base for base in definitions.lineage(node)[1] if not base.endswith("autograd.Function")]
        is_layer = any(NETWORK_BASE.search(base) or _LIBRARY_MODEL.match(base) for base in outside)
        is_layer |= any(
            base.endswith(".Module") and not base.startswith(("ast.", "types.")) for base in outside
        )
        # Other frameworks' layers have a `forward` too, and so has a turtle.
        python = self._ground.resolver.python(node.path)
        has_library = python and any(
            not is_standard_library(i.module.partition(".")[0]) for i in python.imports
        )
        is_operator = len(outside) < len(definitions.lineage(node)[1])
        return is_layer or bool(has_library and not is_operator and "forward" in definitions.methods(node))

    def own(self, least: Reach, is_whole: bool) -> Model | None:
        """The likeliest of the networks that are no part of another."""
        members: dict[Node, list[Node]] = defaultdict(list)
        for node in (node for node in self._networks if self._arrivals[node].reach.rank <= least.rank):
            members[self._whole_of(node)].append(node)
        whole = [n for n in members if len(members[n]) > _FEWEST_PARTS or self._extends_library(n)]
        if (named := list(filter(self._is_namesake, whole))) and all(map(is_driver, named)):
            whole += [n for n in members if self._is_namesake(n) and self._size([n]) >= _FEWEST_LINES]
        if not is_whole and whole and all(node.path in self._borrowed for node in whole):
            # The authors' network may be handed its borrowed parts by a config.
            whole += [n for n in members if n.path not in self._borrowed and self._size([n]) >= _FEWEST_LINES]
        candidates = whole or [node for node in members if not is_whole or self._is_namesake(node)]
        if not candidates:
            return None
        node = max(candidates, key=lambda node: self._claim(node, members[node]))
        chosen, peers = node, tuple[Node, ...]()
        if not (self._is_namesake(node) or (self._extends_library(node) and len(members[node]) > 1)):
            node = self._collector(members[node]) or self._unwrapped(node, members[node])
            peers = self._peers(node, members) if node == chosen else ()
        elif self._arrivals[node].reach is not Reach.ALWAYS and not self._extends_library(node):
            # An option picks one of several versions.
            versions = filter(self._is_namesake, self._peers(node, members))
            peers = tuple(each for each in versions if folder_of(each.path) == folder_of(node.path))
        if self._is_in_named_file(chosen) and not self._is_namesake(chosen):
            peers = tuple(each for each in peers if each.path == chosen.path)
        node = self._assembler(node) or self._original(node)
        location = locate(self._ground.files[node.path], self._routine(node).first)
        return Model(ModelHome.HERE, location, node.symbol, peers=peers if node == chosen else ())

    def _original(self, variant: Node) -> Node:
        """A smaller subclass of the class that has the repo's name is one version of that model."""
        bases = self._ground.definitions.lineage(variant)[0]
        named = (n for n in bases if self._names.is_exact(n.symbol) and self._is_network(n))
        return max((variant, *named), key=lambda node: self._size([node]))

    def in_place_of_hub(self) -> Model | None:
        """The repo's own subclass of a library's model, if the recipe takes no code from the Hub for it."""
        if any(is_remote and LOADS_MODEL.fullmatch(each.name) for _, each, is_remote in self._references()):
            return None
        model = self.own(Reach.CONDITIONAL, is_whole=True)
        node = model and Node(model.location.path, model.name)
        return model if node and self._extends_library(node) and not self._names.is_aside(node) else None

    def _peers(self, chief: Node, members: Mapping[Node, list[Node]]) -> tuple[Node, ...]:
        """The authors' other networks of some size, in its folder or one beside it, the largest first."""
        home = folder_of(folder_of(chief.path)) or folder_of(chief.path)
        sizes = {
            node: self._size(parts)
            for node, parts in members.items()
            if home in (folder_of(node.path), folder_of(folder_of(node.path)))
            if node != chief and node.path not in self._borrowed and not self._names.is_helper(node)
            if self._arrivals[node].reach.rank <= self._arrivals[chief].reach.rank
        }
        least = _PEER_SHARE * self._size(members[chief])
        return tuple(sorted((n for n in sizes if sizes[n] >= least), key=lambda n: -sizes[n]))

    def _collector(self, rival: list[Node]) -> Node | None:
        """The function that returns the largest container of networks, if that outweighs the rival."""
        held: dict[Node, set[Node]] = defaultdict(set)
        for node, each, _ in self._references():
            part = self._ground.definitions.named(node.path, each.name) if each.into == RETURNED else None
            if part and part[0] in self._networks and self._whole_of(part[0]) == part[0]:
                held[node].add(part[0])
        sizes = {
            node: self._size(each for each in self._networks if self._whole_of(each) in parts)
            for node, parts in held.items()
            if len(parts) > _FEWEST_PARTS
        }
        largest = max(sizes, key=sizes.__getitem__, default=None)
        return largest if largest and sizes[largest] >= self._size(rival) else None

    def _unwrapped(self, whole: Node, members: list[Node]) -> Node:
        """A class with no layer of its own, which builds one network, only drives that network."""
        parts = [each for each in members if self._holder(each) == whole]
        is_layered = self._has(_LAYER, whole) or self._has(_LOADS_PART, whole)
        is_wrapper = len(parts) == 1 and self._builder(parts[0]) == whole and not is_layered
        return parts[0] if is_wrapper and len(members) - 1 > _FEWEST_PARTS else whole

    def _assembler(self, layer: Node) -> Node | None:
        """The function that makes a Keras model of the layer."""
        at, makers = self._arrivals[layer].parent, self._callers(_FUNCTIONAL_MODEL)
        while at:
            if at.node in makers and at.node.symbol.isidentifier() and at.node.symbol not in (LOAD, MAIN):
                return at.node
            at = at.parent
        # A module that is only imported may get to the layer through a helper first.
        own = (node for node in makers if node.path == self._recipe.entry and self._recipe.is_import)
        return min((node for node in own if node.symbol.isidentifier() and node.symbol != MAIN), default=None)

    def runs_saved_graph(self, least: Reach) -> bool:
        """Whether it loads, at least so surely, a model that needs no code."""
        loaders = filter(None, map(self._arrivals.get, self._callers(_RUNS_SAVED_GRAPH)))
        return any(at.reach.rank <= least.rank for at in loaders)

    @property
    def imports_runtime(self) -> bool:
        """Whether it gets to a file that can run a saved graph."""
        return bool(self._callers(_RUNS_SAVED_GRAPH))

    def saved_graph(self) -> Model | None:
        """The first call by which it may run a model that needs no code."""
        for node, each, _ in self._references():
            if each.touch is Touch.CALLS and _RUNS_SAVED_GRAPH.fullmatch(each.name):
                return Model(
                    ModelHome.UNKNOWN, locate(self._ground.files[node.path], each.line), runtime=each.name
                )
        return None

    def _callers(self, callee: re.Pattern[str]) -> set[Node]:
        return {
            self._ground.definitions.around(path, call.line)
            for path in {node.path for node in self._arrivals}
            if (python := self._ground.resolver.python(path))
            for call in python.calls
            if callee.fullmatch(call.callee)
        }

    def _claim(self, node: Node, members: list[Node]) -> tuple[int, ...]:
        """A pipeline also builds codecs and encoders, which are seldom named after it or published alone."""
        return (
            not self._names.is_helper(node),
            # A package at the top, which also lends its name, may be a copy of another project.
            self._repo_names.is_namesake(node.symbol),
            self._is_in_named_file(node),
            self._is_namesake(node),
            not is_driver(node),
            any(map(self._extends_library, members)),
            -self._arrivals[node].reach.rank,
            node.path not in self._borrowed,
            any(self._has(_LAYER, each) for each in members),
            self._size(members),
        )

    def _is_in_named_file(self, node: Node) -> bool:
        """Whether its file has the repo's very name, in place of the class."""
        names = self._repo_names
        return names.is_exact(stem_of(node.path)) and not names.is_namesake(node.symbol)

    def _size(self, networks: Iterable[Node]) -> int:
        return sum(each.last - each.first for each in map(self._routine, networks))

    def _routine(self, node: Node) -> Routine:
        return self._ground.definitions.routines(node.path)[node.symbol]

    def _whole_of(self, part: Node) -> Node:
        """The outermost network that builds this one in a method, or is given it as an argument."""
        seen = [part]
        for node in seen:
            if (holder := self._holder(node)) and holder not in seen:
                seen.append(holder)
        return seen[-1]

    def _holder(self, node: Node) -> Node | None:
        return self._holders.get(node) or self._builder(node)

    def _builder(self, node: Node) -> Node | None:
        at = self._arrivals[node].parent
        while at:
            for owner in (at.node, Node(at.node.path, at.node.symbol.rpartition(".")[0])):
                if owner != node and owner in self._networks:
                    return owner
            at = at.parent
        return None

    @cached_property
    def _holders(self) -> dict[Node, Node]:
        named, found = self._ground.definitions.named, dict[Node, Node]()
        for node, each, _ in self._references():
            part = named(node.path, each.name) if each.touch is Touch.CALLS else None
            taker = named(node.path, each.into) if part and each.into else None
            holder = taker[0] if taker else Node(node.path, node.symbol.rpartition(".")[0])
            if part and holder in self._networks and holder != part[0]:
                found[part[0]] = holder
        return found

    def _extends_library(self, node: Node) -> bool:
        own, outside = self._ground.definitions.lineage(node)
        return any(map(_LIBRARY_MODEL.match, outside)) or any(
            n.symbol.endswith("PreTrainedModel") for n in own
        )

    def _is_namesake(self, node: Node) -> bool:
        return self._names.is_namesake(node.symbol)

    def loaded(self) -> Model | None:
        """The first model that it takes from a library or from the Hub; encoders and codecs come last."""
        uses = [
            use
            for use in self._references()
            if use[1].touch is not Touch.SPELLS and LOADS_MODEL.fullmatch(use[1].name)
        ]
        chief = [use for use in uses if not _LOADS_HELPER.search(use[1].name)]
        if uses and not chief and (made := self._made_by_library()):
            return made
        for (path, _), reference, is_remote in (chief or uses)[:1]:
            home = ModelHome.DIFFUSERS if reference.name.startswith("diffusers") else ModelHome.TRANSFORMERS
            return Model(
                ModelHome.HUB if is_remote else home,
                locate(self._ground.files[path], reference.line),
                loader=reference.name,
            )
        for node in (
            node for node, at in self._arrivals.items() if at.reach.is_met and node.symbol.isidentifier()
        ):
            if any(map(_PIPELINE.fullmatch, self._ground.definitions.lineage(node)[1])):
                return Model(
                    ModelHome.DIFFUSERS, locate(self._ground.files[node.path], self._routine(node).first)
                )
        return None

    def _made_by_library(self) -> Model | None:
        for (path, _), reference, _ in self._references():
            if reference.touch is Touch.CALLS and _DENOISER.fullmatch(reference.name):
                return Model(ModelHome.DIFFUSERS, locate(self._ground.files[path], reference.line))
        return None

    def _references(self) -> Iterator[tuple[Node, Reference, bool]]:
        for snippet in self._recipe.snippets:
            yield from (
                (Node(self._recipe.entry), each, snippet.trusts_remote_code) for each in snippet.references
            )
        remote: dict[str, set[int]] = {}
        for at in (at for at in self._arrivals.values() if at.reach.is_met):
            python, routine = (
                self._ground.resolver.python(at.node.path),
                self._ground.definitions.routine(at.node),
            )
            if python and routine:
                if (path := at.node.path) not in remote:
                    remote[path] = {
                        c.line for c in python.calls if c.options.get("trust_remote_code") is True
                    }
                yield from ((at.node, each, each.line in remote[path]) for each in routine.references)

    def as_functions(self) -> Model | None:
        """A model with no class, as in TensorFlow 1: the chief function of the first such file."""
        called: dict[str, list[Routine]] = defaultdict(list)
        for node in (node for node in self._arrivals if node.symbol not in (LOAD, MAIN)):
            called[node.path] += filter(None, [self._ground.definitions.routine(node)])
        for path, routines in called.items():
            if routines and (python := self._ground.resolver.python(path)) and builds_graph(path, python):
                lead = max(routines, key=lambda each: ("model" in each.symbol, each.last - each.first))
                is_named = "model" in lead.symbol.lower()
                # What is seen to be called may be a mere activation.
                defined = () if is_named else self._ground.definitions.routines(path).values()
                whole = next(
                    (each for each in defined if each.is_class and each.symbol.endswith("Model")), lead
                )
                location = locate(self._ground.files[path], whole.first)
                return Model(ModelHome.HERE, location, whole.symbol, is_built=whole in routines)
        return None
