"""The facts of one file, whatever its format."""

import posixpath
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from valhalla.records.facts.gates import GateFacts
from valhalla.records.facts.hardware import Statement
from valhalla.records.facts.licences import Licence, Stipulation
from valhalla.records.facts.manifests import ManifestFacts, Mention
from valhalla.records.facts.pages import Occasion, PageOutline, Snippet
from valhalla.records.facts.python import PythonFacts
from valhalla.records.facts.release import ReleaseFacts, ServingFacts
from valhalla.records.facts.runs import Run
from valhalla.records.facts.settings import SettingFacts
from valhalla.records.facts.usage import NativeUses, UsageFacts
from valhalla.records.text import Message

_CLONE_VALUES = ("-b", "--branch", "--depth", "-c", "--config", "-j", "--jobs", "-o", "--filter")


class Format(StrEnum):
    """Which reader a file gets."""

    PYTHON = "python"
    SETUP_PY = "setup.py"
    NOTEBOOK = "notebook"
    REQUIREMENTS = "requirements"
    PYPROJECT = "pyproject"
    MANIFEST = "manifest"  # one of parse/manifests/formats
    LOCK = "lock"
    CONDA = "conda"
    COG = "cog"
    DOCKERFILE = "dockerfile"
    SHELL = "shell"
    CI = "ci"
    YAML = "yaml"
    JSON = "json"
    TOML = "toml"
    INI = "ini"
    DOTENV = "dotenv"
    MARKDOWN = "markdown"
    RST = "rst"
    LICENCE = "licence"
    PYTHON_VERSION = "python-version"
    MODEL_CONFIG = "model-config"
    TOKENIZER = "tokenizer"
    WEIGHT_INDEX = "weight-index"
    CHAT_TEMPLATE = "chat-template"
    NATIVE = "native"
    CMAKE = "cmake"

    @cached_property
    def is_code(self) -> bool:
        """Whether the file holds Python."""
        return self in (Format.PYTHON, Format.SETUP_PY, Format.NOTEBOOK)

    @cached_property
    def is_manifest(self) -> bool:
        """Whether the file's purpose is to list packages."""
        return self in (
            Format.REQUIREMENTS,
            Format.PYPROJECT,
            Format.SETUP_PY,
            Format.MANIFEST,
            Format.CONDA,
        )

    @cached_property
    def syntax(self) -> "Format":
        """The format that a loader takes the file for."""
        return Format.JSON if self is Format.MODEL_CONFIG else self

    @cached_property
    def is_config(self) -> bool:
        """Whether the file may hold settings."""
        return self.syntax in (Format.YAML, Format.JSON, Format.TOML, Format.INI)

    @cached_property
    def is_document(self) -> bool:
        """Whether the file is prose."""
        return self in (Format.MARKDOWN, Format.RST)


class Unit(StrEnum):
    """What a rule counts; tells how much an unreadable file may have hidden from it."""

    MODULE = "module"
    FUNCTION = "function"
    IMPORT = "import"
    LIBRARY_USE = "library use"  # an import of a third-party package
    HANDLER = "handler"
    LOAD = "load"
    DECLARATION = "declaration"
    KEY = "key"
    CLAIM = "claim"  # that one file fits another; any unreadable file may hide one that fails
    REPO = "repo"


class Clone(NamedTuple):
    """What `git clone` fetches, and where to."""

    address: str
    name: str  # the repository's
    folder: str
    revision: str


class Folder(NamedTuple):
    """One part of the path that `cd` has led to."""

    name: str
    move: int  # the position of that `cd` among the file's commands
    is_clone: bool = False  # the file made it with `git clone`


class Command(Struct, frozen=True, array_like=True):
    """One simple shell command, unquoted."""

    words: tuple[str, ...]
    lines: tuple[int, ...]  # of each word
    is_commented: bool = False
    is_conditional: bool = False  # in a branch or a function, or after `||`
    unquoted: tuple[int, ...] = ()  # the words with a `<` or `>` that a shell takes for a redirection
    variables: tuple[tuple[str, str], ...] = ()  # the settings of pip and uv that are in force
    occasion: Occasion = Occasion.ALWAYS
    block: int = 0  # the first line of the page's block that holds it
    run: Run | None = None  # where it changes an environment
    inside: tuple[Folder, ...] = ()  # where it leaves the reader, from where the file began

    @property
    def clone(self) -> Clone | None:
        """For `git clone` and `gh repo clone`."""
        if self.words[0] not in ("git", "gh") or "clone" not in self.words[1:4]:
            return None
        pairs = list(pairwise(self.words[self.words.index("clone") :]))
        places = [word for flag, word in pairs if word[:1] != "-" and flag not in _CLONE_VALUES]
        names = [posixpath.basename(place.rstrip("/")).removesuffix(".git") for place in places[:2]] or [""]
        revision = next((word for flag, word in pairs if flag in ("-b", "--branch")), "")
        return Clone(next(iter(places), ""), names[0], names[-1], revision)

    @property
    def cloned_names(self) -> list[str]:
        """The repository's name, and that of the folder that it is put in if that differs."""
        clone = self.clone
        return list(dict.fromkeys((clone.name, clone.folder))) if clone else []

    @property
    def entered(self) -> str | None:
        """The folder that `cd` goes to, as written."""
        return self.words[1] if self.words[0] in ("cd", "pushd") and len(self.words) > 1 else None


class Topic(StrEnum):
    """Guidance that an adopter looks for in the docs."""

    INSTALL = "install"
    USAGE = "usage"
    HARDWARE = "hardware"


class DocumentFacts(Struct, frozen=True, omit_defaults=True):
    """What a page of prose covers."""

    words: int = 0
    topics: dict[Topic, int] = {}  # with the first line of each
    reasons: tuple[Mention, ...] = ()  # the heading of each section that says why, and the line that does
    licensing: tuple[Stipulation, ...] = ()
    hardware: tuple[Statement, ...] = ()


class Census(Struct, frozen=True):
    """Why a file could not be read, and at most how many units of each kind it holds."""

    reason: Message
    units: dict[Unit, int] = {}
    invalid_line: int | None = None  # where Python rejects it


class FileFacts(Struct, frozen=True, omit_defaults=True):
    """One file's facts. Lines count in the file as stored, except in a notebook: see `places`."""

    python: PythonFacts | None = None
    flow: bytes = b""  # the encoded bodies of facts/flow.py
    settings: SettingFacts | None = None
    usage: UsageFacts | None = None
    native: NativeUses | None = None
    manifest: ManifestFacts | None = None
    document: DocumentFacts | None = None
    outline: PageOutline | None = None
    gates: GateFacts | None = None
    commands: tuple[Command, ...] = ()
    targets: tuple[Mention, ...] = ()  # dotted names that a config instantiates
    licence: Licence | None = None
    release: ReleaseFacts | None = None
    serving: ServingFacts | None = None
    is_generated: bool = False  # for C and C++; Python's facts have their own
    places: tuple[tuple[int, int], ...] = ()  # for each line of a notebook's joined cells: stored line, cell
    unread: Census | None = None  # may stand beside other facts, when only part of the file is unread

    @property
    def snippets(self) -> tuple[Snippet, ...]:
        """The Python that a page shows."""
        return self.outline.snippets if self.outline else ()


class ScannedFile(Struct, frozen=True):
    """A file's facts, joined to its path."""

    path: str
    format: Format
    facts: FileFacts
    clean_digest: bytes = b""  # of its bytes, where they hold no secret
