"""Facts about conditions that may depend on the machine or on what is installed."""

from enum import StrEnum

from msgspec import Raw, Struct, msgpack

from valhalla.records.facts.conditions import Term
from valhalla.records.text import Message, say

TO_CUDA = "cuda"  # the name of a use that puts something on a CUDA device


class Form(StrEnum):
    """How a gate is written."""

    IF = "if"
    EXPRESSION = "expression"
    ASSERT = "assert"
    DECORATOR = "decorator"
    TRY = "try"
    DIRECTIVE = "#if"
    ARCHITECTURES = "architectures"


class Effect(StrEnum):
    """What one side of a gate does."""

    RAISES = "raises"
    WARNS = "warns"
    REPORTS = "prints a note"
    PRECISION = "changes precision"
    SKIPS = "skips the test"
    TESTS_FURTHER = "tests further"  # holds a condition of its own that may raise or warn
    CONTINUES = "continues"
    # These need the linked condition, which tells which side the poorer machine takes.
    FALLS_BACK = "falls back"  # another gate on the same thing tells the user
    SILENT = "falls back silently"
    NO_KERNEL = "has no kernel"

    @property
    def label(self) -> Message:
        """The effect in a sentence."""
        return {
            Effect.RAISES: say("raises"),
            Effect.WARNS: say("warns"),
            Effect.PRECISION: say("sets the precision"),
            Effect.REPORTS: say("prints a note and goes on"),
            Effect.SKIPS: say("skips the test"),
            Effect.TESTS_FURTHER: say("tests further"),
            Effect.CONTINUES: say("goes on"),
            Effect.FALLS_BACK: say("leaves it to another check"),
            Effect.SILENT: say("goes on with no warning here"),
            Effect.NO_KERNEL: say("has no kernel"),
        }[self]


class Gate(Struct, frozen=True, array_like=True, gc=False):
    """A condition that may test the environment. For a `try`, the condition is that its body succeeds."""

    line: int
    symbol: str
    form: Form
    test: Term
    within: tuple[Term, ...]  # what holds wherever the gate is reached
    if_true: Effect
    if_false: Effect
    only_imports: bool = False  # an `if` with no `else`: what happens without the import is decided elsewhere


class Use(Struct, frozen=True, array_like=True, gc=False):
    """A callee, data type or option that may need newer hardware."""

    name: str
    line: int
    symbol: str
    within: tuple[Term, ...]
    fork: int = 0  # the line of a branch whose sides both use it


class Definition(Struct, frozen=True, array_like=True, gc=False):
    """The value of a module's variable, or what a function returns."""

    value: Term
    parameters: dict[str, Term] | None = None  # with their defaults; None for a variable


class Span(Struct, frozen=True, array_like=True, gc=False):
    """Lines that run only where a term holds."""

    first: int
    last: int
    term: Term


_SPANS, _TERM = msgpack.Decoder(list[tuple[int, int, Raw]]), msgpack.Decoder(Term)


def unpacked_spans(packed: bytes) -> list[tuple[int, int, Raw]]:
    """A file's spans. Their terms stay packed, as few lines are ever asked about."""
    return _SPANS.decode(packed) if packed else []


def unpacked_term(packed: Raw) -> Term:
    """The term of a span."""
    return _TERM.decode(packed)


class GateFacts(Struct, frozen=True, omit_defaults=True):
    """What one file tests, offers to other files' tests, and uses."""

    gates: tuple[Gate, ...] = ()
    definitions: dict[str, Definition] = {}
    uses: tuple[Use, ...] = ()
    spans: bytes = b""  # packed, since few of them are ever asked for
    words: str = ""  # of a page of docs: " word:line" for each word's first line
