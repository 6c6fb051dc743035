"""What a file does as it loads, in order. It is the same for a file of the repo and of a package."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from enum import IntFlag, auto
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from valhalla.records.packages import IndexUnavailableError, Package
from valhalla.records.snapshot import Snapshot

if TYPE_CHECKING:
    from valhalla.records.facts.members import Members


class _Node(Struct, frozen=True, array_like=True, gc=False, tag=True):
    pass


class Constant(_Node, frozen=True):
    """A short text, a number or None."""

    value: str | int | float | bool | None


class Constants(_Node, frozen=True):
    """A `List`, `Tuple` or `Set` of nothing else, as most tables of names are."""

    kind: str
    values: tuple[str | int | float | bool | None, ...]


class Opaque(_Node, frozen=True):
    """A value that is not followed, with the parts that are evaluated for it."""

    parts: tuple[Expression, ...] = ()


class Name(_Node, frozen=True):
    """`a`, or `a.b.c`."""

    parts: tuple[str, ...]
    line: int


class Attribute(_Node, frozen=True):
    """Of something other than a name."""

    owner: Expression
    name: str


class Call(_Node, frozen=True):
    """A keyword of "" stands for `**`."""

    callee: Expression
    arguments: tuple[Expression, ...]
    keywords: tuple[tuple[str, Expression], ...]
    line: int


class Operation(_Node, frozen=True):
    """Any other expression. `operator` is the name of Python's own node, such as `Add`, `List` or `IfExp`."""

    operator: str
    operands: tuple[Expression, ...]


class Comprehension(_Node, frozen=True):
    """`kind` is `List`, `Set` or `Dict`. The loops end in a `Yield` of each item, or of a key and a value."""

    kind: str
    loops: For


Expression = Constant | Constants | Opaque | Name | Attribute | Call | Operation | Comprehension


class Import(_Node, frozen=True):
    """`import a.b`, with no names; or `from a import b as c`. A relative module starts with dots."""

    line: int
    module: str
    names: tuple[tuple[str, str], ...] = ()
    alias: str = ""


class Assign(_Node, frozen=True):
    """With no target, an expression that stands alone."""

    line: int
    targets: tuple[Expression, ...]
    value: Expression
    is_field: bool = False  # annotated, and not as a `ClassVar`


class If(_Node, frozen=True):
    """Also an `assert`."""

    line: int
    test: Expression
    body: Block
    otherwise: Block


class For(_Node, frozen=True):
    """Also a `while`, whose source is opaque."""

    line: int
    target: Expression
    source: Expression
    body: Block
    otherwise: Block = ()


class Handler(Struct, frozen=True, array_like=True, gc=False):
    """An `except` block."""

    caught: Expression
    name: str
    body: Block


class Try(_Node, frozen=True):
    """With all its blocks."""

    line: int
    body: Block
    handlers: tuple[Handler, ...]
    otherwise: Block
    last: Block


class With(_Node, frozen=True):
    """One manager."""

    line: int
    manager: Expression
    target: Expression | None
    body: Block


class Leave(_Node, frozen=True):
    """`how` is `Return`, `Raise`, `Break` or `Continue`."""

    line: int
    how: str
    value: Expression | None = None
    message: str = ""  # what a `raise` spells out


class Effect(IntFlag):
    """What a function's text shows that it may do besides giving a value."""

    NONE = 0
    IMPORTS = auto()
    RAISES = auto()
    EDITS = auto()  # a module's names, the table of modules, the search path or the environment


class Define(_Node, frozen=True):
    """A function, whose text is lowered only when it is followed."""

    line: int
    name: str
    decorators: tuple[Expression, ...]
    read: tuple[Expression, ...]  # by its defaults and annotations, and by none before it
    effects: int
    text: str
    has_body: bool  # else the text is its head alone, or its opening
    has_opening: bool = False  # the body is cut after its first imports


class DefineClass(_Node, frozen=True):
    """A class."""

    line: int
    name: str
    decorators: tuple[Expression, ...]
    bases: tuple[Expression, ...]
    keywords: tuple[tuple[str, Expression], ...]
    body: Block
    methods: bytes = b""  # a packed block of those that need nothing to be defined, and are seldom looked at


Statement = Import | Assign | If | For | Try | With | Leave | Define | DefineClass
Block = tuple[Statement, ...]


class Routine(Struct, frozen=True):
    """A function's parameters and body."""

    positional: tuple[str, ...]
    named: tuple[str, ...]  # all that a keyword can set
    defaults: dict[str, Expression]
    rest: str  # `*args`
    more: str  # `**kwargs`
    body: Block | None
    outer: frozenset[str]  # declared `global` or `nonlocal`
    is_generator: bool


class Script(Struct, frozen=True, array_like=True):
    """One file."""

    body: Block = ()
    shared: frozenset[str] = frozenset()  # names that some function declares `global`, or may add to
    is_open: bool = False  # a function of it, or code that is not followed, may bind any name
    edits_modules: bool = False  # it puts something in `sys.modules`, or finds modules its own way
    moves_path: bool = False  # its submodules may lie in other folders
    pip_line: int = 0  # the first that may run pip
    words: frozenset[str] = frozenset()  # in its strings, where it makes modules or names at run time


class Scripts(Protocol):
    """Reads Python on demand. `package` is None for a file of the repo."""

    #: The first cause for which a file of each package could not be had.
    unavailable: dict[str, IndexUnavailableError]

    #: The joined release, whose files are asked for as the repo's, under `MODEL_PREFIX`.
    release: Snapshot | None

    def members(self, package: Package | None, path: str) -> Members | None:
        """What a file says of attributes. None where it cannot be read."""

    def shared_words(self, package: Package) -> Collection[str] | None:
        """The attributes and quoted names in a library's files that belong to no one model."""

    def script(self, package: Package | None, path: str) -> Script | None:
        """None where the file cannot be read."""

    def example(self, page: str, line: int) -> Script | None:
        """The example that starts at a line of a page."""

    def routine(self, function: Define) -> Routine | None:
        """A function's text, lowered."""

    def exporters(self, package: Package) -> Mapping[str, Sequence[str]]:
        """For each name, the files whose `__all__` lists it."""

    def marks(self, package: Package, path: str, marks: Sequence[str]) -> Collection[str] | None:
        """Those of the texts that stand in a file, which may be binary. None where it cannot be read."""
