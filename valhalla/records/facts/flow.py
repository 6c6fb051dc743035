"""A file's code, reduced to how values move: names, attributes, items and calls.

Order is dropped, and so is arithmetic. A plain `str` is a variable's name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter

from msgspec import Raw, Struct, msgpack
from msgspec.structs import force_setattr

_VALUE = itemgetter(1)
#: These call the function at this position with the arguments after it.
_CALLS_LATER = {"submit": 0, "to_thread": 0, "partial": 0, "map": 0, "add_task": 0, "run_in_executor": 1}
RESULT = "return"  # the variable that takes what a function returns or yields


class _Node(Struct, frozen=True, array_like=True, gc=False):
    pass


class Const(_Node, frozen=True, tag=0):
    """A string."""

    text: str


class Literal(_Node, frozen=True, tag=1):
    """Any other constant, as written."""

    text: str


class Attr(_Node, frozen=True, tag=2):
    """`base.name`."""

    base: Expr
    name: str
    line: int


class Item(_Node, frozen=True, tag=3):
    """`base[key]`."""

    base: Expr
    key: Expr
    line: int


class Has(_Node, frozen=True, tag=4):
    """`key in base`."""

    base: Expr
    key: Expr
    line: int


class Invoke(_Node, frozen=True, tag=5):
    """A call. A keyword named "**" or "*" is an unpacked argument."""

    callee: Expr
    args: tuple[Expr, ...]
    keywords: tuple[tuple[str, Expr], ...]
    line: int

    def argument(self, position: int, name: str) -> Expr | None:
        """The argument at a position, or else by its keyword."""
        return self.args[position] if position < len(self.args) else dict(self.keywords).get(name)


class Mix(_Node, frozen=True, tag=6):
    """Any of the parts: a list stands for its items, and `a or b` for both."""

    parts: tuple[Expr, ...]


class Row(_Node, frozen=True, tag=7):
    """A returned tuple, whose places are kept apart."""

    parts: tuple[Expr, ...]


class Table(_Node, frozen=True, tag=8):
    """A dict. An entry with no key is unpacked into it."""

    entries: tuple[tuple[Expr | None, Expr], ...]
    line: int
    lines: tuple[int, ...] = ()  # of each entry of a literal


class Each(_Node, frozen=True, tag=9):
    """What a loop over `base` yields."""

    base: Expr


class Pattern(_Node, frozen=True, tag=10):
    """A built string, with `*` for each computed part."""

    text: str
    parts: tuple[Expr, ...]


class Opaque(_Node, frozen=True, tag=11):
    """Something computed from the parts."""

    parts: tuple[Expr, ...] = ()
    is_sum: bool = False  # as in `a + b` or `a / b`, which may join texts or paths; its names are kept


Expr = str | Const | Literal | Attr | Item | Has | Invoke | Mix | Row | Table | Each | Pattern | Opaque


class Step(_Node, frozen=True):
    """Evaluate `value`, and assign it to each target."""

    targets: tuple[Expr, ...]
    value: Expr
    line: int
    is_caught: bool  # a `try` around it catches a missing key
    short_circuits: bool  # a part may be skipped, which the condition of its line does not show
    guards_to: int = 0  # of an `if` that needs each part of `value` to be true: the last line of its block


class Slot(_Node, frozen=True):
    """A parameter, or a field of a class. `uses` counts how often the function reads a parameter."""

    name: str
    line: int
    annotation: Expr | None  # the names in a type have no line
    default: Expr | None
    uses: int = 0

    def expressions(self) -> list[Expr]:
        """The default and the annotation, with the arguments and items inside them."""
        found = [expr for expr in (self.default, self.annotation) if expr is not None]
        for expr in found:
            match expr:
                case Invoke():
                    found += [*expr.args, *(value for _, value in expr.keywords)]
                case Item():
                    found.append(expr.key)
                case Mix():
                    found += expr.parts
                case Table():
                    found += [value for _, value in expr.entries]
        return found


class Head(_Node, frozen=True):
    """What stands before a body's first statement, and the fields of a class."""

    decorators: tuple[Expr, ...] = ()
    slots: tuple[Slot, ...] = ()
    positional: int = 0  # how many of the slots can be given by position
    star: Slot | None = None
    double_star: Slot | None = None


class Body(_Node, frozen=True):
    """The module, a class or a function. `parent` is an index into the file's bodies.

    What is packed is decoded on demand, since in a large program it is most of the memory.
    """

    symbol: str
    parent: int | None
    line: int
    is_class: bool
    bases: tuple[Expr, ...]
    packed_names: Raw
    packed_callees: Raw
    packed_head: Raw
    packed_steps: Raw
    step_count: int
    reads: dict[str, int] | None = None  # in a module that calls `exec`: a line that reads each name

    @property
    def name(self) -> str:
        """The name without its class."""
        return self.symbol.rpartition(".")[2]

    @property
    def names(self) -> list[str]:
        """Its own variables."""
        return _NAMES.decode(self.packed_names)

    @property
    def callees(self) -> list[str]:
        """The last name of all that it calls, or has a thread, a pool or `partial` call."""
        return _NAMES.decode(self.packed_callees)

    def head(self) -> Head:
        """A fresh copy of the head. Most annotations, names and constants recur, and are shared."""
        head = _HEAD.decode(self.packed_head)
        for slot in head.slots:
            force_setattr(slot, "name", _shared(slot.name))
            if slot.annotation is not None:
                force_setattr(slot, "annotation", _shared(slot.annotation))
            if type(slot.default) is Literal:
                force_setattr(slot, "default", _shared(slot.default))
        return head

    def steps(self) -> tuple[Step, ...]:
        """A fresh copy of the steps."""
        return _STEPS.decode(self.packed_steps)

    def steps_with(self, part: bytes) -> dict[int, Step]:
        """A fresh copy of those whose encoding holds these bytes, by their numbers."""
        each = enumerate(map(bytes, _PACKED_STEPS.decode(self.packed_steps)))
        return {number: _STEP.decode(encoded) for number, encoded in each if part in encoded}


@lru_cache(maxsize=4096)
def _shared(expr: Expr) -> Expr:
    return expr


_NAMES, _HEAD, _STEP = msgpack.Decoder(list[str]), msgpack.Decoder(Head), msgpack.Decoder(Step)
_STEPS, _PACKED_STEPS = msgpack.Decoder(tuple[Step, ...]), msgpack.Decoder(list[Raw])


def packed(value: object) -> Raw:
    """A part of a body, as it is held."""
    return Raw(msgpack.encode(value))


def written(expr: Expr | None) -> str:
    """A dotted name as the source has it; for a call or an item, that of its base."""
    rest = ""
    while type(expr) is Attr or type(expr) is Invoke or type(expr) is Item:
        rest = f".{expr.name}{rest}" if type(expr) is Attr else rest
        expr = expr.callee if isinstance(expr, Invoke) else expr.base
    return expr.partition("@")[0] + rest if type(expr) is str else rest[1:]


def constant(expr: Expr | None) -> str | None:
    """The text of a string or other constant."""
    return expr.text if isinstance(expr, Const | Literal) else None


def last_name(expr: Expr) -> str:
    """The name of a variable or attribute."""
    return expr.name if isinstance(expr, Attr) else expr if isinstance(expr, str) else ""


def direct(call: Invoke) -> Invoke:
    """The call that a thread, a pool or `partial` will make; any other call as it is."""
    keywords, position = dict(call.keywords), _CALLS_LATER.get(last_name(call.callee), len(call.args))
    if "target" in keywords and isinstance(row := keywords.get("args"), Row | Mix):
        return Invoke(keywords["target"], row.parts, (), call.line)
    if position < len(call.args):
        return Invoke(call.args[position], call.args[position + 1 :], call.keywords, call.line)
    return call


def callees_in(calls: Iterable[Invoke]) -> Iterator[str]:
    """The last name of what each calls, at once or later."""
    for call in calls:
        yield (name := last_name(call.callee))
        if name in _CALLS_LATER or len(call.keywords) > 1:
            yield last_name(direct(call).callee)


def parts_of(expr: Expr) -> tuple[Expr, ...]:
    """The expressions directly inside one."""
    if type(expr) is Attr or type(expr) is Each:
        return (expr.base,)
    if type(expr) is Invoke:
        return expr.callee, *expr.args, *map(_VALUE, expr.keywords)
    if type(expr) is Item or type(expr) is Has:
        return expr.base, expr.key
    return tuple(map(_VALUE, expr.entries)) if type(expr) is Table else getattr(expr, "parts", ())


def within(expr: Expr) -> list[Expr]:
    """An expression and all under it."""
    found = [expr]
    for each in found:
        found += () if type(each) is str else parts_of(each)
    return found
