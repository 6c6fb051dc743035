"""Which names of other packages a file relies on, and which Python its syntax needs."""

from enum import StrEnum
from functools import cached_property

from msgspec import Struct, msgpack

from valhalla.records.facts.manifests import Mention
from valhalla.records.facts.python import Guard


class Use(Struct, frozen=True, array_like=True, gc=False):
    """An imported name that is reached with nothing to fall back on."""

    name: str  # written out in full
    keywords: tuple[str, ...] | None  # None where it is not called; "**" stands for unknown ones
    guard: Guard
    symbol: str
    lines: tuple[int, ...]
    is_import: bool = False
    is_inferred: bool = False  # a method of an object that is only known to be of this class or a subclass


class Construct(StrEnum):
    """Language features that older Pythons reject."""

    WALRUS = ":="
    POSITIONAL_ONLY = "def f(a, /)"
    BUILTIN_GENERIC = "list[...]"
    STRIP_AFFIX = "removeprefix / removesuffix"
    MATCH = "match"
    UNION = "X | Y"
    STRICT_ZIP = "zip(strict=)"
    EXCEPT_STAR = "except*"
    TYPE_PARAMETERS = "def f[T]"
    TYPE_STATEMENT = "type X = ..."

    @cached_property
    def is_syntax(self) -> bool:
        """Whether it fails as the file is compiled, so that no guard helps."""
        return self not in (self.BUILTIN_GENERIC, self.STRIP_AFFIX, self.UNION, self.STRICT_ZIP)


class Feature(Struct, frozen=True, array_like=True, gc=False):
    """One use of a construct."""

    construct: Construct
    line: int
    symbol: str
    on_load: bool  # it fails as the file is compiled or imported


class CheckpointLoad(Struct, frozen=True, array_like=True):
    """What the code expects of the value of one `torch.load`."""

    line: int
    entries: tuple[str, ...]  # the keys that it reads, at any depth
    attribute: Mention | None  # one that no tensor or plain container has


class SavedObject(Struct, frozen=True, array_like=True):
    """An entry of a checkpoint that holds parsed arguments, a whole model, a config or a numpy value."""

    key: str
    line: int
    entries: tuple[str, ...]  # all keys of that checkpoint


class NativeUses(Struct, frozen=True, array_like=True):
    """What a C++ or CUDA file takes from headers."""

    headers: tuple[Mention, ...]
    macros: tuple[Mention, ...]  # torch's; "(tensor.type())" follows the name of one that is given that
    defined: tuple[str, ...]  # macros of torch's that it defines itself


class UsageFacts(Struct, frozen=True, omit_defaults=True):
    """What the rules on version drift know about one file."""

    uses: tuple[Use, ...] = ()
    packed_features: bytes = b""  # only a repo that states its Python is asked for them
    tested: tuple[str, ...] = ()  # attributes that it asks for with `hasattr`, or `getattr` and a default
    patched: tuple[str, ...] = ()  # dotted names that it supplies itself, as in `np.float = float`
    assigned: str = ""  # the attributes that it sets on any object or class, joined by spaces
    versions_read: tuple[str, ...] = ()  # packages whose version it branches on; "sys" for Python's
    checkpoint_loads: tuple[CheckpointLoad, ...] = ()
    saved_objects: tuple[SavedObject, ...] = ()

    @property
    def features(self) -> tuple[Feature, ...]:
        """A fresh copy of each use of a construct."""
        return msgpack.decode(self.packed_features, type=tuple[Feature, ...]) if self.packed_features else ()
