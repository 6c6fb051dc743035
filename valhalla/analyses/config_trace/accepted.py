"""The flags that a script accepts."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

from valhalla.analyses.config_trace.interpreter.interfaces import Interface, Tool
from valhalla.analyses.config_trace.interpreter.values import Bag, Class, External, Function, Place, Scope
from valhalla.analyses.config_trace.script_globals import ScriptGlobals
from valhalla.analyses.config_trace.trace import Trace
from valhalla.knowledge import outside_tools
from valhalla.program.imports.resolver import Resolver
from valhalla.program.recipes.commands import Invocation
from valhalla.program.spelling import MISTYPED, Vocabulary
from valhalla.records.facts import flow

_ALWAYS = ("--help",)
_GROUPS = (Tool.CLICK, Tool.TYPER)
_BUILT_IN = {
    Tool.JSONARGPARSE: ("--config", "--print_config", "--print_shtab"),
    Tool.TYPER: ("--install-completion", "--show-completion"),
    Tool.CLICK: ("--version",),
    Tool.ABSL: (
        "--flagfile",
        "--undefok",
        "--helpfull",
        "--helpshort",
        "--verbosity",
        "--logtostderr",
        "--alsologtostderr",
        "--log_dir",
        "--stderrthreshold",
        "--pdb",
        "--pdb_post_mortem",
        "--run_with_pdb",
        "--run_with_profiling",
    ),
}


@dataclass(eq=False)
class Accepted:
    """Every flag of a command line. A flag that ends in a dot stands for all that start so."""

    place: Place
    flags: list[str] = field(default_factory=lambda: list(_ALWAYS))
    takes_prefixes: bool = False
    ignores_extra_dashes: bool = False
    is_open: bool = False
    fills_dataclasses: bool = False  # through transformers' parser

    def accepts(self, flag: str) -> bool:
        """Whether the flag gets through."""
        flag = f"--{flag.lstrip('-')}" if self.ignores_extra_dashes else flag
        starts = (flag[: end + 1] for end, letter in enumerate(flag) if letter == ".")
        is_known = any(self.starting_with(name)[:1] == [name] for name in (flag, *starts))
        return self.is_open or is_known or (self.takes_prefixes and bool(self.starting_with(flag)))

    def starting_with(self, text: str) -> list[str]:
        """The flags that start so, in order."""
        return self._sorted[bisect_left(self._sorted, text) : bisect_left(self._sorted, f"{text}\U0010ffff")]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.flags)

    def closest(self, flag: str) -> str | None:
        """The flag that a refused one was meant to be."""
        return self._vocabulary.closest(flag, MISTYPED)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.flags)

    def add(self, name: str, *prefixes: str) -> None:
        """Add a parameter's name in both spellings, and with each prefix."""
        for spelling in dict.fromkeys((name, name.replace("_", "-"))):
            self.flags += [f"--{prefix}{spelling}" for prefix in ("", *prefixes)]


class CommandChecker:
    """Works out what an invocation may pass."""

    def __init__(self, trace: Trace, scripts: ScriptGlobals, resolver: Resolver) -> None:
        self._trace, self._scripts, self._resolver = trace, scripts, resolver
        self.interfaces_of = cache(self._interfaces_of)
        self._accepted = cache(self._find_accepted)
        self._by_file: dict[str, list[tuple[int, Interface]]] = defaultdict(list)
        for position, interface in enumerate(trace.interfaces.values()):
            self._by_file[interface.scope.path].append((position, interface))
        self._subcommands = set(trace.subcommands.values())

    def _interfaces_of(self, path: str, function: str | None = None) -> tuple[list[Interface], bool]:
        """The command lines that running a file sets up, and whether it also reads `sys.argv` itself."""
        trace = self._trace
        modules = trace.loaded_by(path)
        cell = modules[0].cells.get(function or "") if modules else None
        entries = [value.scope for value in (cell.values if cell else ()) if isinstance(value, Function)]
        # An imported script's own `main` is not run, so the file's own command line comes first.
        for is_borrowed in (False, True):
            scopes = trace.reached_from([*(modules if is_borrowed else modules[:1]), *entries])
            homes = {path, *(scope.path for scope in scopes)}
            found = [
                each
                for _, each in sorted(entry for home in homes for entry in self._by_file[home])
                if each.scope in scopes
                or (each.scope.path == path and each.tool in (Tool.CLICK, Tool.TYPER, Tool.HYDRA))
            ]
            found = [each for each in found if each.scope.path == path] or found  # it is met first
            if found:
                paths = {path, *(each.scope.path for each in found)}
                is_open = is_borrowed or self._has_commands_elsewhere(path, (each.path for each in modules))
                return found, is_open or any(self._edits_arguments(each) for each in paths)
        return [], True

    def _edits_arguments(self, path: str) -> bool:
        python = self._resolver.python(path)
        return bool(python and any(name.startswith("sys.argv") for name in python.references))

    def _has_commands_elsewhere(self, path: str, loaded: Iterable[str]) -> bool:
        """A group of click or Typer may be given its commands, or be decorated with them, in other files."""
        python = self._resolver.python(path)
        homes = {home for home in (path, *loaded) for _, each in self._by_file[home] if each.tool in _GROUPS}
        is_given = bool(python and not python.methods_called.keys().isdisjoint(("add_command", "add_typer")))
        return path in homes and (is_given or len(homes) > 1)

    def accepted(self, invocation: Invocation) -> Accepted | None:
        """None where the script's flags cannot be told."""
        path, words = invocation.script or "", [word.text for word in invocation.arguments]
        if not any(
            each.tool is Tool.JSONARGPARSE for each in self.interfaces_of(path, invocation.function)[0]
        ):
            # Only a subcommand changes the answer, so the commands of a page mostly share one.
            first = ["-" if word.startswith("-") else word for word in words[:1]]
            words = [*first, *(word for word in words[1:] if word in self._subcommands)]
        return self._accepted(path, invocation.function, *words)

    def _find_accepted(self, path: str, function: str | None, *words: str) -> Accepted | None:
        if keys := self._scripts.scripts.get(path):
            module = self._trace.program.modules[path]
            return Accepted(next(iter(keys.values())).place, [f"--{name}" for name in module.cells])
        interfaces, is_open = self.interfaces_of(path, function)
        if is_open:
            return None
        result = Accepted(interfaces[0].scope.at(interfaces[0].line))
        for interface in interfaces:
            self._add_interface(result, interface, list(words))
        return None if result.is_open else result

    def _add_interface(self, result: Accepted, interface: Interface, words: list[str]) -> None:
        result.is_open |= interface.is_open
        result.fills_dataclasses |= interface.tool is Tool.DATACLASSES
        result.takes_prefixes |= interface.takes_prefixes
        result.ignores_extra_dashes |= interface.tool is Tool.FIRE
        result.flags += _BUILT_IN.get(interface.tool, ())
        result.flags += [flag for option in interface.options.values() for flag in option.flags]
        for parser in self._parsers(interface.parser, words) if interface.parser else ():
            result.is_open |= parser.is_open or any(
                escape.to for escape in self._trace.usage.escapes.get(parser, ())
            )
            flags = [flag for definition in parser.definitions.values() for flag in definition.flags]
            result.flags += [*flags, *(f"{flag}." for flag in flags if interface.tool is Tool.ABSL)]
        named = [
            command
            for name, command in interface.commands
            if name and words[:1] in ([name], [name.replace("_", "-")])
        ]
        for command in named or [command for _, command in interface.commands]:
            if interface.tool is not Tool.CLICK:
                self._add_command(result, interface.tool, command, words)

    def _parsers(self, root: Bag, words: list[str]) -> Iterator[Bag]:
        """A parser with its parents, and the sub-parser that the words choose."""
        names = self._trace.subcommands
        pending = [root]
        for parser in pending:
            yield parser
            chosen = [child for child in parser.included if names.get(child) in words]
            pending += [
                c
                for c in parser.included
                if c not in pending and (c not in names or c in chosen or not chosen)
            ]

    def _add_command(
        self, result: Accepted, tool: Tool, command: Function | Class | External, words: list[str]
    ) -> None:
        if isinstance(command, External):
            bases, slots = [command.name], []
        elif isinstance(command, Class):
            bases = list(self._trace.program.outside_bases(command.scope))
            slots = list(self._trace.schemas.fields(command.scope).values())
            result.is_open |= not self._trace.schemas.style(command.scope)
        else:
            bases, slots = [], [(command.scope, slot) for slot in command.parameters]
            result.is_open |= command.scope.head.double_star is not None
            result.place = command.scope.at(command.scope.body.line)
        for fields in map(outside_tools.inherited_fields, bases):
            result.is_open |= fields is None
            for name in sorted(fields or ()):
                result.add(name, "no_", "no-")
        for scope, slot in slots:
            result.add(slot.name, "no", "no_", "no-")
            result.flags += _declared_flags(slot)
            self._add_nested(result, scope, slot, words if tool is Tool.JSONARGPARSE else None)

    def _add_nested(self, result: Accepted, scope: Scope, slot: flow.Slot, words: list[str] | None) -> None:
        """jsonargparse takes `--train.epochs` for a schema, and `--data.x` for the class of `--data`."""
        program, schemas = self._trace.program, self._trace.schemas
        owners = [
            v.scope for v in program.named(scope.parent or scope, slot.annotation) if isinstance(v, Class)
        ]
        flag = f"--{slot.name}"
        if words and len(owners) == 1 and flag in words[:-1]:
            chosen = words[words.index(flag) + 1].rpartition(".")[2]
            owners = [member for member in program.family(owners[0]) if member.body.name == chosen]
        if words is None or len(owners) != 1 or not schemas.style(owners[0]) or owners[0].subclasses:
            result.add(f"{slot.name}.")
            return
        result.flags += [f"{flag}.{name}" for name in ("help", "class_path", "init_args.", "dict_kwargs.")]
        for name in schemas.fields(owners[0]):
            result.flags += [f"{flag}.{name}", f"{flag}.{name}."]


def _declared_flags(slot: flow.Slot) -> list[str]:
    """The spellings that Typer's `Option` or a field's `aliases` give."""
    texts = [expr.text for expr in slot.expressions() if isinstance(expr, flow.Const)]
    return [part.strip() for text in texts if text.startswith("--") for part in text.split("/")]
