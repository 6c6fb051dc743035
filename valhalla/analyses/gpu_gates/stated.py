"""Which of the docs' figures for GPU memory are about the main recipe."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from valhalla.analyses.repo import Repo
from valhalla.program.files import ancestors, folder_of, locate
from valhalla.records.answers.fit import ANNOUNCED, ANY_GPU, NO_GPU
from valhalla.records.deployment import in_model
from valhalla.records.facts.files import ScannedFile
from valhalla.records.facts.hardware import SIZE, SUPPOSED, Force, Statement
from valhalla.records.facts.routines import Reference, Touch
from valhalla.records.places import Location

_WORD = re.compile(r"\d+(?:\.\d+)?[bm]\b|[a-z][a-z\d]+(?:\.\d+)?|\d+(?:\.\d+)?p?", re.ASCII)
_VERSION = re.compile(r"\d\.\d+(?![\dbg]| ?g)")
_DOCS_FOLDER = re.compile(r"(?i)|docs?(?:/.*)?|\.github")
_MANUAL = re.compile(
    r"(?i)docs?/(?:source/)?(?:en/)?[\w-]*(?:usage|start|install|inference|hardware|requirement)[\w-]*\.\w+"
)
# A translation's figures would be read without the words that qualify them.
_UNREAD_LANGUAGE = re.compile(r"(?i)readme[._-](?:ja|jp|ko|kr|ru|de|fr|es|pt|vi|tr)(?:[_-][a-z]{2})?\.\w+")
_ON_TRAINING = re.compile(r"(?i)train|fine-?_?tun|lora")
_ON_FIRST_USE = re.compile(
    r"(?i)readme|hardware|requirement|memory|vram|gpu|faq|model|deploy|perf|speed|bench"
)


class Standing(IntEnum):
    """How near a page is to the main recipe."""

    FRONT = 0
    CARD = 1  # of the release that the main recipe loads
    LINKED = 2
    ASIDE = 3  # the page of a tool, a backend or a task beside the main one


class Figure(NamedTuple):
    """A statement, with its place."""

    said: Statement
    location: Location
    standing: Standing

    @property
    def gb(self) -> float:
        """Zero for a card that is named without its memory."""
        return self.said.gb or 0


class Stated:
    """What the README, the pages that it links to and the main release's card say of GPUs."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._main = next(iter(repo.recipes), None)

    @cached_property
    def all(self) -> list[Figure]:
        """Every statement of memory or of a card outside the news, the nearest page first."""
        return [f for f in self._said if f.said.option != ANNOUNCED and f.said.card not in (ANY_GPU, NO_GPU)]

    @cached_property
    def announced(self) -> list[Figure]:
        """The memory that the README's news gives."""
        return [f for f in self._said if f.said.option == ANNOUNCED and f.standing is Standing.FRONT]

    @cached_property
    def unlinked(self) -> list[Figure]:
        """The needs on pages of the manual that the README does not link to, and so ties to no recipe."""
        seen = {file.path for file, _ in self._pages()}
        return [
            figure
            for file, _ in self._repo.docs.pages
            if file.path not in seen and _MANUAL.fullmatch(file.path) and not _ON_TRAINING.search(file.path)
            for said in _statements(file)
            if _is_need(figure := Figure(said, locate(file, said.line), Standing.ASIDE))
            if not (said.is_training or said.option)
        ]

    def on_device(self, kind: str) -> Figure | None:
        """Where the README asks for `ANY_GPU`, or offers `NO_GPU`, for inference."""
        front = (f for f in self._said if f.standing is Standing.FRONT and not f.said.is_training)
        return next((figure for figure in front if figure.said.card == kind), None)

    @cached_property
    def _said(self) -> list[Figure]:
        found = [
            Figure(said, locate(file, said.line), standing)
            for file, standing in self._pages()
            for said in _statements(file)
        ]
        if card := self._repo.joined and self._repo.joined.docs.readme:
            found += [Figure(s, in_model(locate(card, s.line)), Standing.CARD) for s in _statements(card)]
        return sorted(found, key=lambda figure: figure.standing)

    def _pages(self) -> Iterator[tuple[ScannedFile, Standing]]:
        book, pages = self._repo.book, {file.path: file for file, _ in self._repo.docs.pages}
        homes = {"", *ancestors(self._main.entry)} if self._main else {""}
        linked = (path for path, _ in book.linked if path in book.pages)
        for path in dict.fromkeys([*book.front_pages, *linked]):
            is_near = _DOCS_FOLDER.fullmatch(folder_of(path)) or folder_of(path) in homes
            is_own = is_near and _ON_FIRST_USE.search(path.rpartition("/")[2])
            standing = Standing.LINKED if is_own and not _ON_TRAINING.search(path) else Standing.ASIDE
            if path in pages and not _UNREAD_LANGUAGE.fullmatch(path.rpartition("/")[2]):
                yield pages[path], Standing.FRONT if path in book.front_pages else standing

    @cached_property
    def _for_inference(self) -> list[Figure]:
        return [f for f in self.all if _is_need(f) and not f.said.is_training and f.standing < Standing.ASIDE]

    @cached_property
    def main(self) -> list[Figure]:
        """The needs of the main recipe as it is written. There are several where the docs leave a choice."""
        return self._closest(self._plain)

    @cached_property
    def _plain(self) -> list[Figure]:
        return [f for f in self._for_inference if self._has_option(f) and self._has_size(f)]

    @cached_property
    def lowered(self) -> list[Figure]:
        """What the same model takes with a setting such as quantisation, the least first."""
        found = [f for f in self._for_inference if not self._has_option(f) and self._has_size(f)]
        found = _narrowed(found, lambda f: bool(_sizes(f.said.about) & self._sizes))
        found = [figure for figure in found if figure.location.path == found[0].location.path]
        least = min((figure.gb for figure in self.main), default=float("inf"))
        return sorted((figure for figure in found if figure.gb < least), key=lambda figure: figure.gb)

    @cached_property
    def other_sizes(self) -> list[Figure]:
        """The needs of sizes that the main recipe does not load."""
        return [figure for figure in self._for_inference if not self._has_size(figure)]

    @property
    def smaller_sizes(self) -> list[Figure]:
        """Those of them with fewer parameters."""
        own = min(filter(None, map(_parameters, self._sizes)), default=0)
        return [f for f in self.other_sizes if 0 < max(map(_parameters, _sizes(f.said.about))) < own]

    @cached_property
    def recommended(self) -> list[Figure]:
        """What the docs advise for the main recipe, which may be more than it needs."""
        return self._closest([figure for figure in self._plain if figure.said.force is Force.RECOMMENDED])

    @cached_property
    def training(self) -> list[Figure]:
        """What training needs."""
        return [
            figure
            for figure in self.all
            if _is_need(figure) and figure.said.option != SUPPOSED
            if (figure.said.is_training or _ON_TRAINING.search(figure.location.path))
        ]

    @cached_property
    def asked_cards(self) -> list[Figure]:
        """The cards and generations that the docs ask for by name."""
        named = (f for f in self.all if not f.gb and f.said.force is Force.MINIMUM)
        return [f for f in named if f.standing is Standing.FRONT and not f.said.is_training]

    @cached_property
    def own_cards(self) -> list[Figure]:
        """The cards that the authors used, those for inference first."""
        found = (f for f in self.all if f.said.force is Force.OWN_CARD and f.standing < Standing.ASIDE)
        return sorted(found, key=lambda figure: figure.said.is_training)

    @property
    def leading(self) -> list[Figure]:
        """The needs that come nearest to the main recipe's."""
        return self.main or self.lowered or self.other_sizes or self.training

    @property
    def place(self) -> Location | None:
        """Where the repo's own docs give GPU memory or a card, or else the README names a CUDA version."""
        own = (f for f in (*self.leading, *self.all) if f.standing is not Standing.CARD)
        places, readme = [figure.location for figure in own], self._repo.docs.readme
        if readme and readme.facts.manifest:
            places += [locate(readme, d.line) for d in readme.facts.manifest.devices if " " in d.text]
        return next(iter(places), None)

    def _closest(self, figures: list[Figure]) -> list[Figure]:
        figures = _narrowed(figures, lambda f: bool(_sizes(f.said.about) & self._sizes))
        figures = _narrowed(figures, lambda f: f.standing is figures[0].standing)
        figures = _narrowed(figures, lambda f: bool(f.said.option))  # one that the recipe sets
        versions = set(_VERSION.findall(self._text))
        figures = _narrowed(figures, lambda f: bool(versions & set(_VERSION.findall(f.said.about.lower()))))
        # A measure below the minimum that the docs set is of some lighter task.
        floor = min(
            (f.gb for f in figures if f.said.force is Force.MINIMUM and not f.said.is_in_table), default=0
        )
        figures = [
            f for f in figures if f.gb >= floor or not (f.said.is_in_table and f.said.force is Force.USED)
        ]
        # That a card is enough adds nothing to a need, unless it is the smaller.
        least = min((f.gb for f in figures if f.said.force <= Force.USED), default=0)
        figures = _narrowed(
            figures,
            lambda f: (
                f.said.force <= Force.USED or (f.said.force is Force.ENOUGH and f.gb * f.said.cards < least)
            ),
        )
        figures = _narrowed(figures, self._is_beside_recipe)
        # Of a table's rows, the one that the recipe names. A word of prose that it shares means nothing.
        shared = {f: len(_words(f.said.about) & self._words) * f.said.is_in_table for f in figures}
        best = max(shared.values(), default=0)
        return [f for f in figures if shared[f] == best or not f.said.is_in_table]

    def _is_beside_recipe(self, figure: Figure) -> bool:
        file = self._repo.files.get(figure.location.path)
        if not (self._main and file and file.facts.outline and file.path == self._main.location.path):
            return False
        here, there = (
            file.facts.outline.sections_at(place.line or 0)
            for place in (figure.location, self._main.location)
        )
        return here == there

    def _has_size(self, figure: Figure) -> bool:
        """A number is held against a number, and a word such as "small" against a word."""
        sizes = _sizes(figure.said.about)
        if len(self._all_sizes) == 1 and all(size[-1] == "m" and _parameters(size) for size in sizes):
            return True  # a lone size in millions may be a part's, as in "its 860M UNet"
        kinds = [{bool(_parameters(size)) for size in each} for each in (sizes, self._sizes)]
        return kinds[0].isdisjoint(kinds[1]) or bool(sizes & self._sizes)

    @cached_property
    def _all_sizes(self) -> set[str]:
        return {size for figure in self._for_inference for size in _sizes(figure.said.about)}

    def _has_option(self, figure: Figure) -> bool:
        return figure.said.option.replace("-", "") in self._settings

    @cached_property
    def _settings(self) -> str:
        """An example turns an option on by a call, such as `enable_model_cpu_offload()`."""
        called = (each.name.rpartition(".")[2] for each in self._shown if each.touch is Touch.CALLS)
        return " ".join((self._text, *called)).lower().replace("-", "")

    @cached_property
    def _shown(self) -> list[Reference]:
        """An example's later blocks show other ways to load the model."""
        snippets = self._main.snippets if self._main else ()
        return [each for snippet in snippets for each in snippet.references if each.line <= snippet.end]

    @cached_property
    def _text(self) -> str:
        """What the main recipe says of the model that it loads."""
        if not (main := self._main):
            return ""
        others = {each.name for each in self._repo.fetches.all if not each.by_main}
        spelled = [e.name for e in self._shown if e.touch is Touch.SPELLS and e.name not in others]
        fetched, joined = self._repo.fetches.main, self._repo.joined
        release = fetched.name if fetched and not fetched.is_linked else ""
        release = joined.snapshot.name if joined and not fetched else release
        said = " ".join(word for word in (*main.arguments, *spelled) if " " not in word).lower()  # no prompts
        # A README's set-up may download every size, of which the command then picks one.
        return said if _sizes(said) else f"{said} {release.lower()}"

    @cached_property
    def _sizes(self) -> set[str]:
        return _sizes(self._text)

    @cached_property
    def _words(self) -> set[str]:
        return _words(self._text)


def _statements(file: ScannedFile) -> tuple[Statement, ...]:
    return file.facts.document.hardware if file.facts.document else ()


def _is_need(figure: Figure) -> bool:
    return bool(figure.gb) and figure.said.force is not Force.OWN_CARD


def _narrowed(figures: list[Figure], test: Callable[[Figure], bool]) -> list[Figure]:
    """Those that pass, or all if none does."""
    return [figure for figure in figures if test(figure)] or figures


def _sizes(text: str) -> set[str]:
    return set(SIZE.findall(text.lower().replace("_", "-")))


def _parameters(size: str) -> float:
    """In millions; zero for a size that is a word."""
    return float(size[:-1]) * (1000 if size[-1] == "b" else 1) if size[0].isdigit() else 0


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
