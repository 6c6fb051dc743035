"""The networks that one recipe builds or loads, and which of them is its model."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from valhalla.knowledge.packages import is_standard_library
from valhalla.program.files import folder_of, locate, stem_of
from valhalla.program.network_names import NetworkNames, is_driver
from valhalla.program.reach.definitions import Node
from valhalla.program.reach.trail import Ground
from valhalla.program.recipes.recipe import Recipe
from valhalla.program.zones.evidence import NETWORK_BASE, builds_graph, defines_network
from valhalla.records.facts.routines import LOAD, MAIN, RETURNED, Reference, Routine, Touch
from valhalla.records.places import Location
from valhalla.records.terms import ModelHome, Reach

_LIBRARY_MODEL = re.compile(
    r"(?:transformers|diffusers)\.(?:\w+\.)*(?!DataCollator|\w*Dataset|Processor|\w*(?:Scheduler|Loader)Mixin)"
    r"\w*(?:Model|ModelMixin|GenerationMixin|For[A-Z]\w+)$|huggingface_hub\.PyTorchModelHubMixin$"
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
PIPELINE = re.compile(r"diffusers\.[\w.]*Pipeline")
# A class that is built from fewer of the repo's layers only patches a model from elsewhere.
_FEWEST_PARTS = 2
# A network of less than this share of the largest's lines is a detail beside it.
_PEER_SHARE = 0.25
# A namesake of fewer lines, with no parts, is a single layer.
_FEWEST_LINES = 100
LOADS_MODEL = re.compile(
    r"(?:transformers|modelscope|diffusers)\.(?!\w*(?:Tokenizer|Processor|Config|Extractor|Scheduler))"
    r"\w+\.from_pretrained|transformers\.(?:pipeline|AutoModel\w*)"
)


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


class Built:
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
            if node.symbol != chief.symbol  # a second class of its name is a version, and reads as itself
            if node.path not in self._borrowed and not self._names.is_helper(node)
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
            self._is_namesake(node) and node.path not in self._borrowed,
            not is_driver(node),
            self._repo_names.is_exact(node.symbol),
            self._repo_names.is_exact(node.symbol) and self._repo_names.is_exact(stem_of(node.path)),
            any(map(self._extends_library, members)),
            -self._arrivals[node].reach.rank,
            node.path not in self._borrowed,
            self._is_namesake(node),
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
                # A shared part stays with a network that every run builds.
                rival = self._arrivals[found.get(part[0], holder)]
                if rival.reach is not Reach.ALWAYS or self._arrivals[holder].reach is Reach.ALWAYS:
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
        for user, reference, is_remote in (chief or uses)[:1]:
            home = ModelHome.DIFFUSERS if reference.name.startswith("diffusers") else ModelHome.TRANSFORMERS
            return Model(
                ModelHome.HUB if is_remote else home,
                locate(self._ground.files[user.path], reference.line),
                loader=reference.name,
            )
        for node in (
            node for node, at in self._arrivals.items() if at.reach.is_met and node.symbol.isidentifier()
        ):
            if any(map(PIPELINE.fullmatch, self._ground.definitions.lineage(node)[1])):
                return Model(
                    ModelHome.DIFFUSERS, locate(self._ground.files[node.path], self._routine(node).first)
                )
        return None

    def _made_by_library(self) -> Model | None:
        for user, reference, _ in self._references():
            if reference.touch is Touch.CALLS and _DENOISER.fullmatch(reference.name):
                return Model(ModelHome.DIFFUSERS, locate(self._ground.files[user.path], reference.line))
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
