"""What the standard library answers about the install: its packages, its Python and its platform."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet

from valhalla.analyses.startup import plain_calls
from valhalla.analyses.startup.disk import Disk
from valhalla.analyses.startup.failures import Kind
from valhalla.analyses.startup.operators import binary, method, store
from valhalla.analyses.startup.queries import Queries
from valhalla.analyses.startup.values import (
    ABSENT,
    UNKNOWN,
    Class,
    Instance,
    Method,
    Module,
    Namespace,
    Record,
    Standard,
    Table,
    Value,
    escape,
)

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

#: What these modules' functions mean is known, wherever a copy of them lies.
MEANINGS = {
    "packaging.version": {"parse": "Version", "Version": "Version"},
    "packaging.requirements": {"Requirement": "Requirement"},
    "packaging.specifiers": {"SpecifierSet": "SpecifierSet"},
    "pkg_resources": {"parse_version": "Version", "get_distribution": "pkg_resources.get_distribution"},
    "importlib_metadata": {
        name: f"importlib.metadata.{name}"
        for name in ("version", "distribution", "metadata", "packages_distributions")
    },
    "typing_extensions": {name: f"typing.{name}" for name in ("deprecated", "final", "override")},
    "utils.versions": {"require_version": "require_version"},  # of transformers and its kin
    "setuptools": {"setup": "setuptools.setup"},
    "lazy_loader": {"attach_stub": "lazy_loader.attach_stub"},
}
# Reviews assume x86-64 Linux.
_CONSTANTS = {
    "sys.platform": "linux",
    "os.name": "posix",
    "os.sep": "/",
    "os.path.sep": "/",
    "os.pathsep": ":",
    "sys.implementation.name": "cpython",
    "typing.TYPE_CHECKING": False,
}
_RESULTS = {
    "platform.system": "Linux",
    "platform.machine": "x86_64",
    "platform.python_implementation": "CPython",
}
# Set on most machines, or on those with a GPU.
_OFTEN_SET = (
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "TERM",
    "CUDA",
    "CONDA",
    "LD_",
    "LC_",
    "XDG_",
    "VIRTUAL_ENV",
    "DISPLAY",
)
_BUILTINS = {name: Standard(name) for name in dir(builtins) if name[0] != "_" or name == "__import__"}
_PATCH = 20  # of the Python: a late one, as a new environment has


class Library:
    """A call that is not listed here gives an object of which nothing is known."""

    def __init__(self, world: World) -> None:
        self._world, self._state, self._disk = world, world.state, Disk(world)
        self.version_info = (*world.python, _PATCH, "final", 0)
        self.environ: dict[str, Value] = {}
        self.builtins: dict[str, Value] = _BUILTINS | {"__builtins__": Standard("builtins")}
        self._stand_ins: dict[str, Callable[[Mapping[str, Value]], None]] = {}
        self._takes = cache(plain_calls.takes)
        self._patched: set[str] = set()
        version = ".".join(map(str, self.version_info[:3]))
        self._constants = _CONSTANTS | {"sys.version_info": self.version_info, "sys.version": version}
        self._results = _RESULTS | {"platform.python_version": version}
        self._calls: dict[str, Callable[..., Value]] = {
            "lazy_loader.attach_stub": lambda *_: (Standard("lazy_loader.by_stub"), UNKNOWN, UNKNOWN),
            "hasattr": self._hasattr,
            "getattr": self._getattr,
            "setattr": world.names.set_attribute,
            "globals": lambda: Namespace(self._state.stack[-1].module),
            "locals": self._vars,
            "vars": self._vars,
            "exec": self._exec,
            "os.getenv": self._getenv,
            "os.environ.get": self._getenv,
            "os.environ.setdefault": lambda name, _: self.environ.setdefault(str(name), UNKNOWN),
            "sys.modules.get": lambda name, *_: self.item(Standard("sys.modules"), name),
            "sys.modules.setdefault": world.modules.register,
            "sys.exit": self._exit,
            "exit": self._exit,
            "dataclasses.dataclass": self._dataclass,
            "typing.cast": lambda _, value: value,
            **plain_calls.CALLS,
            **self._disk.calls,
            **Queries(world).calls,
        }

    def attribute(self, owner: Standard, name: str, error: str = "AttributeError") -> Value:
        """A name of the standard library, which this Python may lack."""
        dotted = f"{owner.name}.{name}"
        if dotted in self._constants:
            return self._constants[dotted]
        is_patched = dotted in self._patched or owner.name in self._patched
        if not is_patched and self._world.lacks(dotted) and not self._world.home.patches(dotted):
            return self._state.fail(Kind.NO_NAME, dotted, error)
        return Standard(dotted) if dotted.count(".") < 6 else UNKNOWN

    def stand_in(self, names: Sequence[str], function: Callable[[Mapping[str, Value]], None]) -> None:
        """Have the keywords of calls to these names handed to a function."""
        self._stand_ins |= dict.fromkeys(names, function)

    def patch(self, owner: Standard, name: Value, value: Value) -> None:
        """Code has added a name to a module of the standard library; any name, if it is unknown."""
        self._patched.add(f"{owner.name}.{name}" if type(name) is str else owner.name)
        if owner.name == "builtins" and type(name) is str:
            self.builtins[name] = UNKNOWN if self._state.unsure else value
        if owner.name == "sys" and name == "path":
            self._world.modules.absences.note_path_edit()

    def holds(self, whole: Standard, key: Value) -> Value:
        """`key in whole`."""
        value = self._getenv(key, ABSENT) if whole.name == "os.environ" else UNKNOWN
        return UNKNOWN if value is UNKNOWN else value is not ABSENT

    def item(self, whole: Standard, key: Value) -> Value:
        """`whole[key]`."""
        if whole.name == "sys.modules" and type(key) is str and key in self._world.modules.named:
            return self._world.modules.named[key]
        return self._state.doubt() if whole.name.startswith(("sys.", "os.")) else UNKNOWN

    def call(self, callee: Standard | Method, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        """Call a function of the standard library, or a method of a known value."""
        forced = self._world.calls.forced
        if isinstance(callee, Method):
            is_stored = callee.name in ("append", "add")
            return self._method(callee, arguments if is_stored else [forced(a) for a in arguments], keywords)
        name = callee.name
        if name in self._stand_ins:
            return self._stand_ins[name](keywords)
        if name in self._results:
            return self._results[name]
        if name.startswith(("sys.path.", "site.addsitedir")):
            self._world.modules.absences.note_path_edit()
        known = self._calls.get(name)
        if name.startswith("os.path.") and known is None:
            known = plain_calls.path_function(name.rpartition(".")[2])
        if known and "" not in keywords and (not keywords or name in _TAKE_KEYWORDS):
            is_modelled = self._takes(known, len(arguments), tuple(keywords))
            value = known(*map(forced, arguments), **keywords) if is_modelled else ABSENT
            if value is not ABSENT:
                return value
        for argument in (*arguments, *keywords.values()):
            if type(argument) is not Module:
                escape(argument)
        if not name.startswith(_NEVER_RAISE):
            self._state.doubt()
        return Instance(callee, tuple(arguments), keywords)

    def _method(self, callee: Method, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        owner, name, is_sure = callee.owner, callee.name, not self._state.unsure
        if type(owner) is Record:
            return owner.fields[name].owner
        if type(owner) is PurePosixPath:
            return self._disk.method(owner, name, arguments)
        if type(owner) is SpecifierSet:
            return (
                binary("In", arguments[0], owner)
                if name == "contains" and len(arguments) == 1 and not keywords
                else UNKNOWN
            )
        if type(owner) is Namespace:
            return self._of_namespace(owner.module, name, arguments, keywords)
        if isinstance(owner, str) and keywords.keys() == {"maxsplit"} and len(arguments) == 1:
            return method(owner, name, [*arguments, keywords["maxsplit"]], is_sure)
        if keywords and type(owner) is Table:
            for key, value in keywords.items():
                store(owner, key or UNKNOWN, value, is_sure)
            return method(owner, name, arguments, is_sure) if arguments else UNKNOWN
        return UNKNOWN if keywords else method(owner, name, arguments, is_sure)

    def _of_namespace(
        self, module: Module, name: str, arguments: Sequence[Value], more: dict[str, Value]
    ) -> Value:
        given = arguments[0] if arguments else None
        if name == "update" and type(given) is Table and given.is_exact and not more:
            for key, value in list(given.values.items()):
                self._world.names.set_attribute(module, key, value)
        elif name in ("update", "setdefault"):
            module.is_open = True
        return UNKNOWN

    def _hasattr(self, owner: Value, name: Value) -> Value:
        has = self._world.lookup.has(owner, name) if type(name) is str else None
        return UNKNOWN if has is None else has

    def _getattr(self, owner: Value, name: Value, default: Value = ABSENT) -> Value:
        has = True if default is ABSENT else self._hasattr(owner, name)
        if type(name) is not str or has is UNKNOWN:
            return self._state.doubt() if default is ABSENT else UNKNOWN
        return self._world.names.attribute(owner, name) if has else default

    def _vars(self, owner: Value = None) -> Value:
        scope = self._state.stack[-1]
        if owner is None and scope.outer is None:
            return Namespace(scope.module)
        return Namespace(owner) if type(owner) is Module else UNKNOWN

    def _exec(self, _: Value, *spaces: Value) -> Value:
        for space in spaces or (Namespace(self._state.stack[-1].module),):
            escape(space)
        return self._state.doubt()

    def _getenv(self, key: Value, default: Value = None) -> Value:
        """A variable is taken to be unset, unless the repo names it."""
        if type(key) is str and key in self.environ:
            return self.environ[key]
        is_open = type(key) is not str or key.startswith(_OFTEN_SET) or self._world.home.may_set(key)
        return UNKNOWN if is_open else default

    def _exit(self, reason: Value = None) -> Value:
        self._world.flow.throw(Instance(Standard("SystemExit"), (reason,)), "", self._state.stack[-1])
        return UNKNOWN

    def _dataclass(self, kind: Value = None, **options: Value) -> Value:
        if type(kind) is not Class:
            return ABSENT
        self._world.definitions.dataclass(kind, options)
        return kind


_TAKE_KEYWORDS = frozenset(
    {
        "importlib.import_module",
        "__import__",
        "dataclasses.dataclass",
        "dict",
        "open",
        "os.getenv",
        "os.environ.get",
    }
)
_NEVER_RAISE = ("logging.", "warnings.", "print", "typing.", "functools.", "isinstance", "re.compile")
