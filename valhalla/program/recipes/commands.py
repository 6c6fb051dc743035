"""The commands of docs and shell scripts that start something in the repo."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import NamedTuple

from valhalla.program.files import ancestors, folder_of
from valhalla.program.installs.steps import Typed
from valhalla.program.recipes.paths import Paths
from valhalla.records.facts.files import Clone, Command, Folder, ScannedFile
from valhalla.records.facts.pages import PageOutline

_PYTHON = re.compile(r"(?:\S*/)?python[\d.]*(?:\.exe)?|\$\{?PYTHON\w*\}?|py")
_LAUNCHERS = re.compile(
    r"torchrun|deepspeed|accelerate|colossalai|horovodrun|mpirun|mpiexec|srun|uv|poetry|pdm|pixi|nsys|ncu"
)
_LAUNCHER_MODULES = re.compile(
    r"torch\.distributed\.(?:launch|run)|paddle\.distributed\.launch|accelerate\.commands\.launch|pdb|cProfile"
)
_RUNNERS = ("uv", "poetry", "pdm", "pixi")
_SHELLS = ("bash", "sh", "zsh", "sbatch", "source", ".")
_RUNS_OWN_WAY = ("streamlit", "gradio", "modal")
_FILE_ARGUMENT = re.compile(r"(?i)[\w./+-]+\.(?:ya?ml|json|toml|py|txt|gin)")


class Word(NamedTuple):
    """A word of a command."""

    text: str
    line: int


@dataclass(frozen=True)
class Invocation:
    """A command that names a script, a module or one of the repo's console scripts."""

    file: ScannedFile
    named: Word
    is_module: bool
    script: str | None  # None: not in the repo
    function: str | None  # a console script's entry point
    arguments: tuple[Word, ...]
    folders: tuple[str, ...]  # where it may be run from
    launcher: tuple[Word, ...] = ()  # the words before the script

    def flags(self) -> Iterator[Word]:
        """The long flags, without their values. One with a dash too many is still a flag to a parser."""
        for word in self.arguments:
            if word.text == "--":
                return
            if found := re.fullmatch(r"(--+[A-Za-z][\w.-]*)\+?(?:=.*)?", word.text, re.DOTALL | re.ASCII):
                yield Word(found[1], word.line)

    def files(self) -> Iterator[tuple[str, Word]]:
        """The arguments that name a config file, each with the flag before it."""
        flag = ""
        for word in self.arguments:
            name, _, value = word.text.partition("=") if word.text.startswith("-") else (flag, "", word.text)
            flag = name
            if _FILE_ARGUMENT.fullmatch(value):
                yield name, Word(value, word.line)


class Visit(NamedTuple):
    """A command where it is typed, and what it starts."""

    typed: Typed
    invocation: Invocation | None


class _Place(NamedTuple):
    """What the folders that the reader entered are in this repo."""

    folders: tuple[str, ...]  # the likeliest first
    away: tuple[int, ...]  # the last moves, if they led out of the repo's folders


class Page:
    """Reads one file's commands in order, and tells which of them are typed in this repo."""

    def __init__(self, file: ScannedFile, paths: Paths) -> None:
        self.file, self._paths = file, paths
        self._commands = file.facts.commands
        self._starts = (folder_of(file.path), "", *ancestors(file.path))
        self._place = _Place(tuple(dict.fromkeys(self._starts)), ())
        self._inside: tuple[Folder, ...] = ()
        self._left: set[int] = set()  # the moves that the reader has come back from untold
        self._is_ours: dict[str, bool] = {}  # for the folder of each clone
        self._has_cloned = False
        #: Whether the page at some point works in another project.
        self.leaves_repo = False
        self.visits: list[Visit] = []
        for position, command in enumerate(self._commands):
            if not command.is_commented:
                invocation = self._read(position)
                is_away = self._has_cloned and bool(self._place.away)
                self.visits.append(Visit(Typed(command, position, self.folders, is_away), invocation))
        self.invocations = [visit.invocation for visit in self.visits if visit.invocation]

    @property
    def folders(self) -> tuple[str, ...]:
        """Where the reader may be. Docs often assume a folder, and each block may start afresh."""
        return self._place.folders

    def _read(self, position: int) -> Invocation | None:
        command, found = self._commands[position], None
        if command.inside != self._inside:
            self._inside = command.inside
            self._place = self._located()
        elif clone := _clone_of(command):
            # Nobody clones this repo into a folder that they have just made inside it.
            is_nested = bool(self._place.away) and self.folders[0] != self._starts[0]
            is_other = is_nested and not self._paths.is_own_name(clone.name)
            self._has_cloned = is_other or not self._clones_this_repo(clone.name, position)
            self._is_ours[clone.folder] = not self._has_cloned
            self._come_back()
        elif (found := self._invocation(command)) and self._is_back(found, command):
            self._has_cloned = False
            self._come_back()
        self.leaves_repo |= self._has_cloned
        return found if found and not self._place.away and (found.script or not self._has_cloned) else None

    def _is_back(self, found: Invocation, command: Command) -> bool:
        """Whether a command for one of the repo's scripts shows the reader to be in the repo again."""
        away = self._place.away
        if not found.script or (self._has_cloned and away and not self.file.format.is_document):
            return False
        if found.is_module or found.function or "/" in found.named.text.lstrip("./"):
            return True
        if not away or found.named.text == "setup.py":
            return False
        # Any project may have a script of that name, so it takes a new section to leave a clone.
        move, sections = self._commands[away[-1]], (self.file.facts.outline or PageOutline()).sections
        if self._has_cloned:
            return any(move.lines[0] < section.line < command.lines[0] for section in sections)
        return move.block != command.block

    def _come_back(self) -> None:
        if self._place.away:
            self._left.update(self._place.away)
            self._place = self._located()

    def _located(self) -> _Place:
        folders, away, is_in_clone = self._starts, list[int](), False
        for move, group in groupby(self._inside, key=lambda each: each.move):
            parts = list(group)
            names = [part.name for part in parts]
            clones = [i for i, part in enumerate(parts) if part.is_clone and part.name in self._is_ours]
            if clones:
                is_ours, rest = self._is_ours[names[clones[-1]]], "/".join(names[clones[-1] + 1 :])
                folder = self._paths.folder(rest, ("",)) if is_ours else None
            elif is_in_clone and not self._paths.is_own_name(names[0]):
                folder = None
            else:
                folder = self._paths.folder(posixpath.join(*names), (*folders[:2], *self._starts))
            if folder is not None:
                folders, away, is_in_clone = (folder, *folders), [], False
            elif move not in self._left:
                away.append(move)
                is_in_clone |= self._has_cloned
        return _Place(tuple(dict.fromkeys(folders)), tuple(away))

    def _clones_this_repo(self, name: str, position: int) -> bool:
        """By its name, or since most scripts that the page runs next are here."""
        later: list[Invocation] = []
        for command in self._commands[position + 1 :]:
            if _clone_of(command):
                break
            later += filter(None, [self._invocation(command)])
        builds_another = any(found.named.text == "setup.py" and not found.script for found in later)
        later = [found for found in later if found.named.text != "setup.py"]
        is_here = 2 * sum(bool(found.script) for found in later) > len(later) > 1
        inside = (f.named.text.removeprefix("./").partition("/") for f in later if not f.script)
        runs_another = any(top == name and not self._paths.file(rest, ("",)) for top, _, rest in inside)
        is_here &= not (self._paths.has_address or builds_another or runs_another)
        if is_here:
            self._paths.own_names.add(name.lower())
        return self._paths.is_own_name(name)

    def _invocation(self, command: Command) -> Invocation | None:
        words = [Word(*pair) for pair in zip(command.words, command.lines, strict=True)]
        if words[0].text in _RUNNERS and len(words) > 2 and words[1].text == "run":
            words = words[2:] if words[2].text in self._paths.console_scripts else words
        # After a colon, `mpirun` starts on another program.
        words = list(takewhile(lambda word: word.text != ":", words)) or words
        program = words[0].text
        if entry := self._paths.console_scripts.get(program):
            return Invocation(self.file, words[0], False, *entry, tuple(words[1:]), self.folders)
        position, is_module = _script_position([word.text for word in words])
        if position is None and self._is_on_path(words):
            position = 0
        if position is None:
            return None
        named = words[position]
        script = (
            self._paths.module(named.text, self.folders)
            if is_module
            else self._paths.file(named.text, self.folders)
        )
        arguments = () if program in _RUNS_OWN_WAY else tuple(words[position + 1 :])
        return Invocation(
            self.file, named, is_module, script, None, arguments, self.folders, tuple(words[:position])
        )

    def _is_on_path(self, words: Sequence[Word]) -> bool:
        """Whether one of the repo's scripts is typed by its bare name. Its flags tell it from a listing."""
        has_flag = len(words) > 1 and re.match(r"--?[A-Za-z]", words[1].text)
        return bool(
            has_flag and words[0].text.endswith(".py") and self._paths.file(words[0].text, self.folders)
        )


def _clone_of(command: Command) -> Clone | None:
    """A clone of weights is no project to work in."""
    clone = command.clone
    return None if clone and re.search(r"huggingface\.co|modelscope", clone.address) else clone


def _script_position(words: Sequence[str]) -> tuple[int | None, bool]:
    """Which word names what is run, and whether it is a module."""
    program = words[0]
    if re.fullmatch(r"(?i)\.?/?[\w./-]+\.(?:sh|py)", program) and (
        "/" in program and (len(words) > 1 or program.startswith("./"))
    ):
        return 0, False
    if program in _SHELLS:
        return next(
            (i for i, word in enumerate(words) if word.lower().endswith((".sh", ".bash", ".slurm"))), None
        ), False
    if not (_PYTHON.fullmatch(program) or _LAUNCHERS.fullmatch(program) or program in _RUNS_OWN_WAY):
        return None, False
    for position, word in enumerate(words[1:], 1):
        if word in ("-c", "pytest", "ruff", "black", "mypy"):
            break
        if (
            words[position - 1] in ("-m", "--module")
            and not word.startswith("-")
            and not _LAUNCHER_MODULES.fullmatch(word)
        ):
            return position, True
        if word.lower().endswith(".py") and not word.startswith("-"):
            return position, False
        if word.startswith("$") and position == 1 and _PYTHON.fullmatch(program):
            break  # the script is computed, and a later `.py` would be its argument
    return None, False
