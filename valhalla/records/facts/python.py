"""Facts about Python source. Dotted names are written out through the file's own imports."""

from enum import IntFlag, StrEnum, auto
from functools import cached_property

from msgspec import Struct

from valhalla.records.facts.manifests import Mention
from valhalla.records.facts.signatures import Signature


class Guard(IntFlag):
    """What stands between loading a module and running one of its statements."""

    NONE = 0
    FUNCTION = auto()
    TYPE_CHECKING = auto()
    MAIN = auto()  # under `if __name__ == "__main__"`
    CONDITION = auto()
    TRY_IMPORT = auto()  # a handler catches ImportError
    FALLBACK = auto()  # inside such a handler
    DEMANDED = auto()  # after a call such as `importorskip`, which stops without the package

    def __and__(self, other: int) -> "Guard":
        return _GUARDS[int.__and__(self, other)]  # Flag's own `&` and `|` are several times as slow

    def __or__(self, other: int) -> "Guard":
        return _GUARDS[int.__or__(self, other)]

    @cached_property
    def runs_on_load(self) -> bool:
        """Whether importing the module can run the statement."""
        return not self & _DEFERRED

    @cached_property
    def is_optional(self) -> bool:
        """Whether the code expects that an import here may be unavailable."""
        return bool(self & _OPTIONAL)


_GUARDS = tuple(map(Guard, range(2 ** len(Guard))))
_DEFERRED = Guard.FUNCTION | Guard.TYPE_CHECKING | Guard.MAIN
_OPTIONAL = Guard.TYPE_CHECKING | Guard.TRY_IMPORT | Guard.FALLBACK | Guard.DEMANDED


class Import(Struct, frozen=True, array_like=True, gc=False):
    """One imported module, or one name taken from a module."""

    module: str  # with leading dots when relative
    name: str | None  # None for `import module`; may be "*"
    bound_as: str
    line: int  # of the statement
    symbol: str
    guard: Guard

    @property
    def dotted(self) -> str:
        """The module and the name together."""
        if self.name is None:
            return self.module
        return self.module + self.name if self.module.endswith(".") else f"{self.module}.{self.name}"


class PathEdit(Struct, frozen=True, array_like=True, gc=False):
    """A change to `sys.path`."""

    line: int
    symbol: str
    folder: str | None  # None when it cannot be worked out
    from_file: bool  # `folder` is relative to the file's folder, not to the working directory


class Function(Struct, frozen=True, array_like=True, gc=False):
    """A function or method. Counts include the functions nested in it."""

    symbol: str
    line: int
    code_lines: int
    statements: int
    complexity: int | None  # by radon; None where it is certainly low or cannot be measured
    is_public: bool
    is_nested: bool
    slots: int  # parameters and the result
    typed_slots: int
    has_docstring: bool
    is_documented: bool  # the docstring says more than the name
    is_commented: bool
    has_remark: bool  # any docstring or comment in or just above it, however slight
    takes_tensors: bool
    notes_shapes: bool
    checks: int  # `assert`, `raise` and calls of assertion helpers
    calls: tuple[str, ...]
    decorators: tuple[str, ...]

    @property
    def name(self) -> str:
        """The name without its class."""
        return self.symbol.rpartition(".")[2]

    @property
    def owner(self) -> str:
        """The enclosing class or function, or ""."""
        return self.symbol.rpartition(".")[0]


class Class(Struct, frozen=True, array_like=True, gc=False):
    """A class definition."""

    symbol: str
    line: int
    bases: tuple[str, ...]
    is_public: bool
    has_docstring: bool
    is_documented: bool
    has_remark: bool  # any docstring, or a comment just above or below its first line
    notes_shapes: bool


class Handling(StrEnum):
    """What an `except` block does with the error."""

    RAISES = "raises"
    REPORTS = "reports"  # logs it, or hands it or a failure signal to the caller
    PROBES = "probes"  # the failure is the answer: a feature test, or an optional import with a fallback
    CLEANS_UP = "cleans up"  # best-effort teardown
    RETRIES = "retries"  # tries another way, which may itself fail loudly
    SUBSTITUTES = "substitutes"  # carries on with a stand-in value
    DROPS = "drops"
    MENTIONS = "mentions"  # logs a text that does not hold the error, and goes on


class Handler(Struct, frozen=True, array_like=True, gc=False):
    """An `except` block or a `contextlib.suppress`."""

    line: int
    symbol: str
    caught: str
    is_broad: bool
    handling: Handling
    guards_import: bool
    guards_work: bool = False  # the guarded block loads, saves or computes, or is long
    tried: tuple[int, int] = (0, 0)  # the first and last line of that block


class Call(Struct, frozen=True, array_like=True, gc=False):
    """A call of an imported or own name or with keywords, or a dict of options (`callee` is "dict")."""

    callee: str
    line: int
    symbol: str
    first_text: str | None  # the first argument, where it is a literal string
    options: dict[str, bool | str | None]  # keywords, also those passed by `**`; None: not a literal
    option_lines: dict[str, int]  # of the options set to True
    has_hidden_options: bool  # a `**` whose keys are unknown
    guard: Guard
    positional: int | None = None  # None beside `*` or `**`, or where the callee's name has several meanings
    receiver: str = ""  # for a method of a variable that is set once: the callee that made its value


class Launch(Struct, frozen=True, array_like=True, gc=False):
    """A call that starts a program by its name."""

    program: str
    verb: str  # the second word, where it is a plain one
    line: int
    symbol: str
    is_in_shell: bool


class UndefinedName(Struct, frozen=True, array_like=True, gc=False):
    """A read of a name that nothing in the file binds there."""

    name: str
    line: int
    symbol: str
    is_in_error: bool  # in a `raise` or the message of an `assert`, so the code was failing anyway


class SlipKind(StrEnum):
    """A mistake that one line shows."""

    BOOL_FLAG = "bool flag"
    PRIVATE_PATH = "private path"
    PARTIAL_LOAD = "partial load"


class Slip(Struct, frozen=True, array_like=True, gc=False):
    """One such line."""

    kind: SlipKind
    line: int
    symbol: str
    guard: Guard
    text: str = ""  # the flag, the path, or what is evaluated
    is_default: bool = False  # the flag is on, or the path is used, unless the caller says otherwise


class Comments(Struct, frozen=True):
    """Prose comments. Licence headers, pragmas and commented-out code are left out."""

    lines: int = 0
    reasons: tuple[int, ...] = ()  # lines of comments and docstrings that say why


class Outline(Struct, frozen=True):
    """What a module imports and binds. It is the same for a file of the repo and of a wheel."""

    imports: tuple[Import, ...]
    bindings: dict[str, int]  # top-level names, with the line that first binds each
    exports: tuple[str, ...] | None  # `__all__`, where all of it is written out
    is_dynamic: bool  # may have names that no statement shows


class PythonFacts(Outline, frozen=True):
    """Everything that the rules know about one Python file or notebook."""

    code_lines: int
    has_docstring: bool
    is_documented: bool
    main_guard: int | None
    first_work: int | None  # the line where loading it starts a program: parsing flags, training
    path_edits: tuple[PathEdit, ...]
    references: dict[str, int]  # imported names in use, with the first line of each
    routines: bytes  # packed, as facts/routines.py has them
    load_references: dict[str, int]  # those used while the module loads
    functions: tuple[Function, ...]
    classes: tuple[Class, ...]
    handlers: tuple[Handler, ...]
    calls: tuple[Call, ...]
    launches: tuple[Launch, ...]
    methods_called: dict[str, int]
    asserts: tuple[int, ...]
    raises: tuple[int, ...]
    strings: dict[str, int]  # short literals with no spaces, and the first word of commands
    comments: Comments
    is_generated: bool
    undefined: tuple[UndefinedName, ...]
    slips: tuple[Slip, ...]
    signatures: dict[str, Signature]  # by symbol; a class has that of its own constructor
    credit: str  # whom the header credits with the code; "" for nobody
    restriction: Mention | None  # licence terms in the header that limit use

    @property
    def is_script(self) -> bool:
        """Whether the file is meant to be run."""
        return self.main_guard is not None or self.first_work is not None
