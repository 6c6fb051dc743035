"""What a variable can hold."""

from __future__ import annotations

import sys
from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

from msgspec import Struct

from valhalla.records.facts.flow import RESULT, Body, Head, Slot, Step


class Place(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A line of a file's facts."""

    path: str
    line: int
    symbol: str = ""


class Kind(Enum):
    """What a bag is."""

    PARSER = auto()
    NAMESPACE = auto()  # parsed flags
    SETTINGS = auto()  # EasyDict, yacs, ml_collections: assigning a key defines it
    DOCUMENT = auto()  # a loaded file, or a section of one; which file is settled afterwards
    INSTANCE = auto()  # all the instances of one class
    DICT = auto()
    KEYWORDS = auto()  # a function's `**kwargs`
    ROW = auto()
    ENVIRONMENT = auto()


class Cell(Struct, eq=False):
    """The values of one variable, and what to evaluate again when it gains one."""

    values: tuple[Value, ...] = ()  # they are few, and a dict takes four times the memory
    readers: dict[Task | Lookup, None] | None = None  # most never have one

    def watch(self, reader: Task | Lookup) -> None:
        """Have it evaluated again when the cell gains a value."""
        if self.readers is None:
            self.readers = {}
        self.readers[reader] = None


class Task(Struct, eq=False):
    """One step of a body, with what its latest evaluation saw. With no step, the body's declarations."""

    scope: Scope
    step: Step | None = None
    events: list[Event] = []


class Lookup(Struct, eq=False):
    """The values under one key of a bag, gathered once for all the steps that ask."""

    bag: Bag
    key: str
    values: Values = ()
    readers: dict[Task | Lookup, None] = {}


class Definition(NamedTuple):
    """A key as the code defines it."""

    name: str
    place: Place
    default: str | None = None
    flags: tuple[str, ...] = ()
    help: str = ""
    action: str = ""  # argparse's; "custom" where code of the repo's runs as the flag is parsed


class Inclusion(NamedTuple):
    """How one bag's keys pass into another."""

    without: frozenset[str] = frozenset()
    is_filtered: bool = False


class Bag(Struct, eq=False):
    """An object with keys. There is one for each place that makes such objects."""

    kind: Kind
    place: Place
    slots: dict[str, Cell] = {}
    included: dict[Bag, Inclusion] = {}
    definitions: dict[tuple[Place, str], Definition] = {}
    watchers: dict[Task | Lookup, None] = {}  # they wake when a key or an inclusion is added
    is_open: bool = False  # may have keys that no line shows
    is_plain: bool = False  # a dict that so far holds only data
    owner: Scope | None = None  # an instance's class
    trail: tuple[str, ...] = ()  # a section's keys from the top of its document
    built: frozenset[str] = frozenset()  # the keys whose section Hydra turns into an object
    sections: dict[str, Bag] = {}


class Scope(Struct, eq=False):
    """A body with its variables."""

    path: str
    body: Body
    parent: Scope | None
    children: list[Scope] | None = None  # its functions and classes, until it has cells for them
    bases: tuple[Scope, ...] = ()
    outside_bases: tuple[str, ...] = ()
    subclasses: list[Scope] = []
    callees: dict[Scope, None] = {}
    work: int = 0
    tasks: list[Task] = []
    _cells: dict[str, Cell] | None = None
    _head: Head | None = None
    _steps: tuple[Step, ...] | None = None
    _some_steps: dict[int, Step] | None = None  # an expression is known by its id, so each is decoded once

    @property
    def head(self) -> Head:
        """The body's head, kept from the first time that it is asked for."""
        if self._head is None:
            self._head = self.body.head()
        return self._head

    @property
    def cells(self) -> dict[str, Cell]:
        """The body's variables, made when they are first asked for."""
        if self._cells is None:
            self._cells = {name: Cell() for name in (*map(sys.intern, self.body.names), RESULT)}
            for child in self.children or ():
                value = Class(child) if child.body.is_class else Function(child)
                self._cells.setdefault(child.body.name, Cell()).values += (value,)
            self.children = None
        return self._cells

    @property
    def steps(self) -> tuple[Step, ...]:
        """The body's steps, kept from the first time that they are asked for."""
        if self._steps is None:
            fresh, some = self.body.steps(), self._some_steps
            self._steps = tuple(starmap(some.get, enumerate(fresh))) if some else fresh
        return self._steps

    def steps_with(self, part: bytes) -> dict[int, Step]:
        """Those of the steps whose encoding holds these bytes, by their numbers. The others stay packed."""
        fresh = self.body.steps_with(part)
        if self._steps is not None:
            return {number: self._steps[number] for number in fresh}
        self._some_steps = fresh | (self._some_steps or {})
        return {number: self._some_steps[number] for number in fresh}

    def at(self, line: int) -> Place:
        """A line of this body."""
        return Place(self.path, line, self.body.symbol)


class Function(Struct, frozen=True):
    """A function with its first parameters `filled`, as a bound method or a partial has."""

    scope: Scope
    filled: int = 0

    @property
    def parameters(self) -> tuple[Slot, ...]:
        """Those that a caller gives."""
        return self.scope.head.slots[self.filled :]


class Class(Struct, frozen=True):
    """A class of the repo."""

    scope: Scope


class Super(Struct, frozen=True):
    """`super()` inside a class."""

    scope: Scope


class Module(Struct, frozen=True):
    """A module of the repo, by the name that a file uses for it."""

    importer: str
    name: str


class External(Struct, frozen=True):
    """A name from a library, or a builtin."""

    name: str


class KeyOf(Struct, frozen=True):
    """Any key of a bag, as a loop yields it."""

    bag: Bag


class ValueOf(Struct, frozen=True):
    """The value of any key of a bag."""

    bag: Bag


class Given(Struct, frozen=True):
    """The value of a flag that names a config file."""

    definition: Definition


class FlagHolder(Struct, frozen=True):
    """What absl returns for a flag that is defined."""

    name: str


UNKNOWN = External("")
DATA = External("{}")  # any plain dict, once it has left the body that made it
ANY_KEY = "*"
CONTAINERS = (Kind.DICT, Kind.KEYWORDS, Kind.ROW)

Value = str | Bag | Function | Class | Super | Module | External | KeyOf | ValueOf | Given | FlagHolder
Values = Collection[Value]


class Mode(Enum):
    """How a key is touched."""

    READ = auto()
    OPTIONAL = auto()  # with a default, or a test for its presence
    WRITE = auto()


class Access(Struct, frozen=True):
    """A key is read or written on any of `bags`. `is_exact`: the object can be nothing else."""

    bags: tuple[Bag, ...]
    key: str  # may hold `*`
    place: Place
    mode: Mode
    is_exact: bool
    is_caught: bool
    short_circuits: bool
    default: str | None = None


class Handover(NamedTuple):
    """A bag is unpacked into a function's parameters or a class's fields."""

    bag: Bag
    receiver: Scope
    slots: tuple[Slot, ...]
    place: Place
    is_closed: bool  # any other key is an error


class Loss(Enum):
    """How the trace of an object ends."""

    UNTRACED = auto()  # in the repo's own code
    PASSED = auto()  # to what may be a library
    UNPACKED = auto()  # into a library's function
    COMPUTED_KEY = auto()
    RETURNED = auto()

    @cached_property
    def is_inside(self) -> bool:
        """Whether only the repo's code can read on, so that it would have to spell a key's name."""
        return self in (Loss.UNTRACED, Loss.RETURNED)


class Escape(Struct, frozen=True):
    """From here on, any key of the bag may be read."""

    bag: Bag
    place: Place
    loss: Loss
    to: str = ""


class SharedKeys(NamedTuple):
    """A bag is read under each key of another."""

    bag: Bag
    keys_of: Bag
    place: Place


class Supplied(NamedTuple):
    """A keyword that a class has no field for."""

    key: str
    receiver: Scope
    place: Place


class Loose(Struct, frozen=True, gc=False):
    """A name is read or written on an object that was not traced."""

    name: str
    is_written: bool
    line: int


Event = Loose | Access | Handover | Escape | SharedKeys | Supplied


def bags_in(values: Values) -> list[Bag]:
    """The bags among the values."""
    return [value for value in values if type(value) is Bag]


def strings_in(values: Values) -> list[str]:
    """The strings among the values."""
    return [value for value in values if type(value) is str]
