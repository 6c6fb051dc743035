"""Follows recipes through imports, calls, configs and registries, the surest ways first."""

import heapq
import itertools
import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from valhalla.program.conditions.lines import Conditions
from valhalla.program.files import ancestors, folder_of, locate, stem_of
from valhalla.program.imports.resolver import Origin, Resolver
from valhalla.program.reach.definitions import Definitions, Node
from valhalla.program.recipes.paths import Paths
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.facts.python import Guard, Import
from valhalla.records.facts.routines import ANY_MODULE, LOAD, MAIN, Reference, Touch
from valhalla.records.facts.settings import Entry
from valhalla.records.places import Location
from valhalla.records.terms import Reach

# Whoever builds an object is taken to use it, and these are what using it runs.
_RUN_BY_USE = ("__new__", "__init__", "__post_init__", "__call__", "forward", "setup")


@dataclass(frozen=True)
class Ground:
    """What every trail is laid over."""

    files: Mapping[str, ScannedFile]
    resolver: Resolver
    definitions: Definitions
    conditions: Conditions
    paths: Paths

    @cached_property
    def modules(self) -> dict[str, list[str]]:
        """The public modules in each folder."""
        found = defaultdict(list)
        for path, file in self.files.items():
            if file.format is Format.PYTHON and not stem_of(path).startswith("_"):
                found[folder_of(path)].append(path)
        return found

    def arrivals_of(self, recipe: Recipe) -> "dict[Node, Arrival]":
        """Where one recipe gets by itself. Several analyses ask this of the main one."""
        route = vars(recipe) | {"is_main": True}
        for followed, arrivals in self._followed:
            if followed == route:
                return arrivals
        trail = Trail(self)
        trail.start(recipe)
        trail.run()
        self._followed.append((route, trail.arrivals))
        return trail.arrivals

    @cached_property
    def _followed(self) -> "deque[tuple[object, dict[Node, Arrival]]]":
        return deque(maxlen=2)  # the main recipe, and its model

    @cached_property
    def loaded_with(self) -> Callable[[str], list[Node]]:
        """A module, then the packages that hold it."""

        def nodes(path: str) -> list[Node]:
            inits = (f"{folder}/__init__.py" for folder in ancestors(path) if folder)
            return [Node(each) for each in (path, *inits) if each in self.files]

        return cache(nodes)

    @cached_property
    def configs(self) -> dict[str, list[str]]:
        """The config files by name, with and without the extension, as Hydra's are given."""
        found = defaultdict(list)
        for path in (path for path, file in self.files.items() if file.format.is_config):
            found[posixpath.basename(path)].append(path)
            found[stem_of(path)].append(path)
        return found


class Arrival(Struct, frozen=True):
    """How a node is reached: from `via`, in the routine `parent`."""

    node: Node
    reach: Reach
    recipe: Recipe | None
    parent: "Arrival | None" = None
    via: Location | None = None
    is_optional: bool = False  # some importer on the way is ready for the import to fail
    is_plain: bool = True  # whoever runs the recipe gets here, even if few run it

    @property
    def chain(self) -> tuple[Location, ...]:
        """The lines that lead here, from the docs on."""
        places, at = [], self
        while at.parent:
            if at.via:
                places.append(at.via)
            at = at.parent
        return tuple(dict.fromkeys([*(at.recipe.route if at.recipe else ()), *reversed(places)]))

    def onward(self, node: Node, reach: Reach = Reach.ALWAYS, via: Location | None = None) -> "Arrival":
        """A way on from here, which is no surer than the way here."""
        return Arrival(
            node,
            Reach.weakest(self.reach, reach),
            self.recipe,
            self,
            via,
            self.is_optional,
            self.is_plain and reach is Reach.ALWAYS,
        )


class Trail:
    """The best arrival at each node. An earlier recipe wins a tie."""

    def __init__(self, ground: Ground) -> None:
        self._ground, self._definitions = ground, ground.definitions
        self.arrivals: dict[Node, Arrival] = {}
        #: The first import of a computed name, after which any module may load.
        self.hidden_import: Arrival | None = None
        self._queue: list[tuple[int, bool, bool, int, int, Arrival]] = []
        self._queued: dict[Node, tuple[int, bool, bool, int]] = {}  # the best place that each has there
        self._order: dict[Recipe | None, int] = {}
        self._count = itertools.count()
        # A call of `.name` meets a class with that method, and a string meets an entry of a registry.
        self._asked: dict[str, Arrival] = {}
        self._offered: dict[str, dict[Node, Arrival]] = defaultdict(dict)

    def start(self, recipe: Recipe) -> None:
        """Add the recipe's entry."""
        self._order[recipe] = len(self._order)
        root = Arrival(Node(recipe.entry), recipe.reach, recipe)
        for snippet in recipe.snippets:
            self._follow(root, snippet.imports, snippet.references)
        if not recipe.snippets:
            self.load(root, recipe.entry)
            self._push(root.onward(Node(recipe.entry, recipe.function or MAIN)))
        for argument in recipe.arguments:
            value = argument.rpartition("=")[2]
            self._spell(root, value)
            # A config written in Python is loaded by its path; ml_collections takes options after a colon.
            config = self._ground.paths.file(value.partition(":")[0], (recipe.folder, ""))
            if config and config.endswith(".py"):
                maybe = root.onward(root.node, Reach.CONDITIONAL)
                for node in (Node(config), *self._exports(config)):
                    self._push(maybe.onward(node))
        exports = list(self._exports(recipe.entry)) if recipe.is_import else []
        if recipe.is_package and not exports:  # its users import its modules
            root = root.onward(root.node, Reach.CONDITIONAL)
            for path in self._ground.modules[folder_of(recipe.entry)]:
                self.load(root, path)
                exports += self._exports(path)
        for node in exports:
            self._push(root.onward(node, Reach.CONDITIONAL))

    def load(self, at: Arrival, path: str) -> None:
        """Add a module, and the packages that hold it unless it is run as a script."""
        is_script = at.node.path == path and at.recipe and at.recipe.is_script
        for node in (Node(path),) if is_script else self._ground.loaded_with(path):
            if node not in self.arrivals:
                self._push(at.onward(node))

    def run(self) -> None:
        """Follow everything that was added."""
        while self._queue:
            at = heapq.heappop(self._queue)[-1]
            if self.arrivals.setdefault(at.node, at) is at:
                del self._queued[at.node]
                self._visit(at)

    def _push(self, at: Arrival) -> None:
        if at.node not in self.arrivals and at.node.path in self._ground.files:
            order = self._order.get(at.recipe, len(self._order))
            place = at.reach.rank, at.is_optional, not at.is_plain, order
            if at.node not in self._queued or place < self._queued[at.node]:
                self._queued[at.node] = place
                heapq.heappush(self._queue, (*place, next(self._count), at))

    def _exports(self, path: str) -> Iterator[Node]:
        python = self._ground.resolver.python(path)
        names = [name for name in self._definitions.routines(path) if name.isidentifier()]
        names += [item.dotted for item in python.imports if not item.symbol] if python else []
        public = (name for name in names if not name.rpartition(".")[2].startswith("_"))
        for node, _ in filter(None, (self._definitions.named(path, name) for name in public)):
            yield node
            yield from (m for name, m in self._definitions.methods(node).items() if not name.startswith("_"))

    def _visit(self, at: Arrival) -> None:
        path, symbol = at.node.path, at.node.symbol
        file, routine = self._ground.files[path], self._definitions.routine(at.node)
        if not file.facts.python:
            self._read_config(at, file)
        elif routine and routine.is_class:
            self._build(at)
        elif routine:
            # Where nothing runs, only what loads matters.
            self._follow(
                at, self._definitions.imports(at.node), routine.references if at.reach.may_run else ()
            )
            for each in (
                self._definitions.routines(path).values() if symbol == LOAD and at.reach.may_run else ()
            ):
                for key in each.keys:
                    reach = Reach.CONDITIONAL if key.startswith("/") else Reach.UNKNOWN  # a server's route
                    self._push(at.onward(Node(path, each.symbol), reach, locate(file, each.first)))
                    self._offer(at, key, Node(path, each.symbol))

    def _line(self, at: Arrival, line: int) -> Arrival | None:
        """The arrival at one line of a routine; None where the install never runs it."""
        machine = at.recipe.install.machine if at.recipe else None
        holds = self._ground.conditions.at(at.node.path, line).holds(machine)
        reach = Reach.ALWAYS if holds else Reach.CONDITIONAL
        via = locate(self._ground.files[at.node.path], line)
        return None if holds is False else at.onward(at.node, reach, via)

    def _follow(self, at: Arrival, imports: Iterable[Import], references: Iterable[Reference]) -> None:
        path, conditions = at.node.path, self._ground.conditions
        for item in imports:
            target = self._ground.resolver.resolve(path, item.module, item.name)
            is_run = target.file in self._ground.files and not item.guard & Guard.TYPE_CHECKING
            if not is_run or not target.file or self._has_all(self._ground.loaded_with(target.file)):
                continue
            if here := self._line(at, item.line):
                if item.guard.is_optional or (
                    here.reach is not at.reach and conditions.is_optional(path, item)
                ):
                    here = replace(here.onward(at.node, Reach.CONDITIONAL), is_optional=True)
                if item.symbol.count(".") > at.node.symbol.count(".") and at.node.symbol not in (LOAD, MAIN):
                    here = here.onward(at.node, Reach.CONDITIONAL)  # in a nested function
                self.load(here, target.file)
        for reference in references:
            if reference.touch is Touch.SPELLS:
                if here := self._line(at, reference.line):
                    self._spell(here, reference.name)
                continue
            # Most names lead nowhere new, and their lines' conditions are then never worked out.
            nodes, key = self._meant(at.node, reference.name)
            is_news = (nodes and not self._has_all(nodes)) or (key and self._is_surer(at, key))
            if is_news and (here := self._line(at, reference.line)):
                reach = Reach.ALWAYS if reference.touch is Touch.CALLS else Reach.CONDITIONAL
                self._use(replace(here.onward(at.node, reach), is_optional=False), nodes, key)

    def _has_all(self, nodes: Iterable[Node]) -> bool:
        return all(map(self.arrivals.__contains__, nodes))

    def _meant(self, user: Node, name: str) -> tuple[list[Node], str | None]:
        """The routines that a name stands for, and the method that any object may answer it with."""
        definitions, path, symbol = self._definitions, user.path, user.symbol
        receiver, _, method = name.rpartition(".")
        nodes, found = [], None
        if receiver in ("self", "super"):
            owner = Node(path, symbol.rpartition(".")[0])
            if receiver == "super":
                return list(definitions.inherited(owner, method)), None
            found = definitions.methods(owner).get(method) if owner.symbol else None
        elif receiver.endswith("()"):
            made = definitions.named(path, receiver.removesuffix("()"))
            found = definitions.methods(made[0]).get(method) if made else None
        elif named := definitions.named(path, name):
            nodes, found = [named[0]], definitions.methods(named[0]).get(named[1]) if named[1] else None
        is_open = receiver == "self" or not found  # a subclass may override it, or the object is unknown
        return [*nodes, found] if found else nodes, f".{method}" if is_open else None

    def _use(self, at: Arrival, nodes: Iterable[Node], key: str | None) -> None:
        for node in nodes:
            self._push(at.onward(node))
        if key:
            self._ask(at, key)

    def _build(self, at: Arrival) -> None:
        has_outside_base = bool(self._definitions.lineage(at.node)[1])
        methods = self._definitions.methods(at.node)
        for name, method in [each for each in methods.items() if each[1] not in self.arrivals]:
            routine = self._definitions.routine(method)
            if name in _RUN_BY_USE:
                self._push(at.onward(method))
            elif name.startswith("__") or (routine and routine.is_property):
                self._push(at.onward(method, Reach.CONDITIONAL))
            else:
                self._offer(at, f".{name}", method)
                if has_outside_base:  # a framework may call it
                    self._push(at.onward(method, Reach.UNKNOWN))

    def _is_surer(self, at: Arrival, key: str) -> bool:
        return key not in self._asked or at.reach.rank < self._asked[key].reach.rank

    def _ask(self, at: Arrival, key: str) -> None:
        if self._is_surer(at, key):
            self._asked[key] = at
            for node, offer in self._offered.get(key, {}).items():
                self._meet(at, offer, node)

    def _offer(self, at: Arrival, key: str, node: Node) -> None:
        """Many classes inherit one method, and the first of them is the surest."""
        if self._offered[key].setdefault(node, at) is at and key in self._asked:
            self._meet(self._asked[key], at, node)

    def _meet(self, asking: Arrival, offering: Arrival, node: Node) -> None:
        """Names alone match here, so the way is never certain."""
        # Had the earlier recipe both halves, it would have arrived at both.
        at = max(asking, offering, key=lambda each: self._order.get(each.recipe, -1))
        both = Reach.weakest(asking.reach, offering.reach)
        self._push(at.onward(node, Reach.weakest(both, Reach.CONDITIONAL)))

    def _spell(self, at: Arrival, text: str) -> None:
        ground, maybe = self._ground, at.onward(at.node, Reach.CONDITIONAL)
        self._ask(at, text)
        if text == ANY_MODULE:
            self.hidden_import = self.hidden_import or at
            return
        folders = (at.recipe.folder if at.recipe else "", folder_of(at.node.path), "")
        if (
            text.lower().endswith(".py")
            and (script := ground.paths.file(text, folders)) in ground.files
            and script
        ):
            self._push(maybe.onward(Node(script)))
            self._push(maybe.onward(Node(script, MAIN)))
        elif namesakes := ground.configs.get(posixpath.basename(text)):
            named = ground.paths.file(text, folders)
            for path in [named] if named in namesakes and named else namesakes:
                self._push(maybe.onward(Node(path), Reach.ALWAYS if "." in text else Reach.UNKNOWN))
        if "." in text and "/" not in text:
            self._instantiate(maybe, text.replace(":", "."))

    def _instantiate(self, at: Arrival, dotted: str) -> None:
        found = self._ground.resolver.resolve_dotted(at.node.path, dotted)
        if (
            found.origin is Origin.LOCAL
            and found.is_certain
            and found.file in self._ground.files
            and found.file
            # "sample.wav" is no name in sample.py.
            and (found.name is None or self._ground.resolver.defines(found.file, found.name) is not False)
        ):
            self.load(at, found.file)
            self._use(at, *self._meant(at.node, dotted))

    def _read_config(self, at: Arrival, file: ScannedFile) -> None:
        for target in file.facts.targets:
            self._instantiate(at.onward(at.node, via=locate(file, target.line)), target.text)
        pending: list[Entry] = (
            [file.facts.settings.root] if file.facts.settings and file.facts.settings.root else []
        )
        for entry in pending:
            pending += entry.children
            if entry.value and " " not in entry.value:
                self._spell(at.onward(at.node, via=locate(file, entry.line)), entry.value.strip("\"'"))
