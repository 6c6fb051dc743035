"""The values that come from outside the code: the flags of documented commands, and config files."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import networkx as nx

from valhalla.analyses.fetches.running import Running
from valhalla.program.files import Site, locate
from valhalla.program.reach.definitions import Node
from valhalla.program.recipes.commands import Invocation, Word
from valhalla.program.recipes.options import as_attribute, options
from valhalla.records.places import Location
from valhalla.records.terms import Reach

_Other = TypeVar("_Other")


class Text(NamedTuple):
    """A string, where it is written, and who gets it to where it is used."""

    text: str
    location: Location
    reach: Reach = Reach.ALWAYS
    by_main: bool = True

    def under(self, reach: Reach, by_main: bool) -> "Text":
        """The same, having come one more way."""
        return Text(self.text, self.location, Reach.weakest(self.reach, reach), self.by_main and by_main)


class Given:
    """Looked up by name."""

    def __init__(self, code: Running) -> None:
        self._code, self._repo = code, code.repo
        pages = self._repo.book.pages.values()
        self.invocations = [each for page in pages for each in page.invocations if each.script]
        graph = self._repo.graph.whole
        self._loaded = cache(lambda path: {path, *(nx.descendants(graph, path) if path in graph else ())})

    def is_main(self, invocation: Invocation) -> bool:
        """Whether it is the main recipe's own command."""
        main = self._code.main
        if not main or invocation.script != main.entry or invocation.file.path != main.route[-1].path:
            return False
        first = min(word.line for word in (invocation.named, *invocation.launcher))
        return 0 <= first - (main.route[-1].line or 0) <= 1 and main.arguments == tuple(
            word.text for word in invocation.arguments
        )

    def typed(self, invocation: Invocation, word: Word) -> Text:
        """A word of a command. The reader may pick any command but the main one, or none."""
        is_main = self.is_main(invocation)
        return Text(
            word.text,
            locate(invocation.file, word.line),
            Reach.ALWAYS if is_main else Reach.CONDITIONAL,
            is_main,
        )

    def is_set(self, names: Sequence[str]) -> bool:
        """Whether the main recipe's command has a flag that takes no value."""
        words = self._code.main.arguments if self._code.main else ()
        return any(as_attribute(word) in names for word in words if word.startswith("-"))

    def run_together(self, one: str, other: str) -> bool:
        """Whether some recipe loads both files."""
        entries = {recipe.entry for recipe in self._repo.recipes if not recipe.snippets}
        return one == other or any({one, other} <= self._loaded(entry) for entry in entries)

    def flag(self, path: str, names: Sequence[str], default: Sequence[Text | _Other]) -> list[Text | _Other]:
        """What commands give a flag that a file defines, and its default, which they may override."""
        typed = [
            self.typed(invocation, word)
            for name in names
            for invocation, word in self._flags.get(name, ())
            if path in self._loaded(str(invocation.script))
        ]
        if any(text.by_main for text in typed):
            default = [v.under(Reach.CONDITIONAL, False) if isinstance(v, Text) else v for v in default]
        return [*typed, *default]

    @cached_property
    def _flags(self) -> dict[str, list[tuple[Invocation, Word]]]:
        found = defaultdict(list)
        for invocation in self.invocations:
            for name, word in options(invocation.arguments):
                found[as_attribute(name)].append((invocation, word))
        return found

    def key(self, name: str) -> list[Text]:
        """The values under a key, in the configs that a recipe leads to."""
        return self.keys.get(name, [])

    @cached_property
    def keys(self) -> dict[str, list[Text]]:
        """Every such value, by its key."""
        found = defaultdict(list)
        for path, file in self._repo.files.items():
            settings = file.facts.settings
            if not (settings and file.format.is_config) or settings.is_bulky:
                continue
            way, at = self._repo.places.of(Site(Location(path, None))), self._code.arrivals.get(Node(path))
            for entry in settings.entries if way.recipe else ():
                if entry.value:
                    text = Text(entry.value.strip("\"'"), locate(file, entry.line))
                    found[entry.name].append(text.under(way.reach, bool(at and at.reach.is_met)))
        return found
