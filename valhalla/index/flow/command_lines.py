"""The libraries that turn a command line into settings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from valhalla.index.flow.calls import Arguments, Calls
from valhalla.index.flow.flags import flag_definition, option_definition
from valhalla.index.flow.loaders import Loaders
from valhalla.index.flow.values import (
    UNKNOWN,
    Bag,
    Class,
    Definition,
    External,
    FlagHolder,
    Function,
    Kind,
    Scope,
    Value,
    Values,
    bags_in,
    strings_in,
)
from valhalla.model.facts import flow
from valhalla.model.facts.files import Format


class Tool(StrEnum):
    """A command-line library."""

    ARGPARSE = "argparse"
    DATACLASSES = "HfArgumentParser"
    ABSL = "absl"
    CLICK = "click"
    TYPER = "Typer"
    FIRE = "Fire"
    JSONARGPARSE = "jsonargparse"
    TYRO = "tyro"
    HYDRA = "Hydra"


@dataclass(eq=False)
class Interface:
    """One command line: a parser with its flags, or the functions and classes that it calls."""

    tool: Tool
    scope: Scope
    line: int
    parser: Bag | None = None
    commands: dict[tuple[str, Function | Class | External], None] = field(default_factory=dict)
    options: dict[tuple[Scope, str], Definition] = field(
        default_factory=dict
    )  # click's, by function and name
    is_open: bool = False  # accepts flags that it does not define
    takes_prefixes: bool = False


_CALLS_FUNCTIONS = {
    "fire.Fire": Tool.FIRE,
    "jsonargparse.CLI": Tool.JSONARGPARSE,
    "jsonargparse.auto_cli": Tool.JSONARGPARSE,
    "jsonargparse.cli.CLI": Tool.JSONARGPARSE,
    "typer.run": Tool.TYPER,
    "tyro.cli": Tool.TYRO,
}
_ABSL_FLAG = re.compile(r"(?:absl|tensorflow|ml_collections)\.(?:\w+\.)*DEFINE_\w+")
_SAME_PARSER = ("add_argument_group", "add_mutually_exclusive_group", "add_subparsers")
_HARMLESS = re.compile(r"error|exit|print_\w+|format_\w+|get_default|register")
_CLICK_COMMAND = re.compile(r"(?:^|\.)(?:command|group|callback)$")


class CommandLines:
    """Models them, and lists each interface that the program sets up."""

    def __init__(self, calls: Calls, loaders: Loaders, evaluate: Callable[[flow.Expr], Values]) -> None:
        self._calls, self._heap, self._loaders, self._evaluate = calls, calls.heap, loaders, evaluate
        self.interfaces: dict[object, Interface] = {}
        #: Each sub-parser's name.
        self.subcommands: dict[Bag, str] = {}
        self._schemas: dict[Bag, list[Class | External]] = {}
        self._strict: set[Bag] = set()

    def _interface(self, key: object, tool: Tool, line: int) -> Interface:
        return self.interfaces.setdefault(key, Interface(tool, self._heap.scope, line))

    def model(self, name: str) -> Callable[[flow.Invoke, Arguments], Values] | None:
        """The model for a library's function, if there is one here."""
        if name.endswith(("ArgumentParser", "TrlParser", "configargparse.ArgParser")):
            return partial(self.parser, name)
        if name in _CALLS_FUNCTIONS:
            return partial(self._run, _CALLS_FUNCTIONS[name])
        if name in ("absl.app.run", "tensorflow.app.run"):
            return self._absl_run
        return self._absl_flag if _ABSL_FLAG.fullmatch(name) else None

    def parser(self, name: str, node: flow.Invoke, arguments: Arguments) -> Values:
        """A new parser of the library's class `name`."""
        parser = self._heap.bag(id(node), Kind.PARSER, node.line)
        if name.endswith(("HfArgumentParser", "TrlParser")):
            self._schemas[parser] = [
                v for v in arguments.at(0, "dataclass_types") if isinstance(v, Class | External)
            ]
        parser.is_open |= (
            not name.endswith(("argparse.ArgumentParser", "HfArgumentParser")) or "jsonargparse" in name
        )
        if flow.constant(dict(node.keywords).get("allow_abbrev")) == "False":
            self._strict.add(parser)
        self._heap.merge(parser, arguments.named.get("parents", ()))
        return (parser,)

    def method(self, node: flow.Invoke, holders: Values, name: str, arguments: Arguments) -> Values | None:
        """The result of a parser's method; None where the call is something else."""
        heap = self._heap
        parsers = [bag for bag in bags_in(holders) if bag.kind is Kind.PARSER]
        if not parsers:
            if name == "add_argument" and self._is_stray(node):
                parsers = [heap.bag((heap.scope, "stray"), Kind.PARSER, node.line)]
                self._calls.leave(
                    Arguments(node.line, positional=[parsers]), flow.written(node.callee).rpartition(".")[0]
                )
            else:
                return None
        if name.startswith("parse_"):
            return [value for parser in parsers for value in self._parse(node, parser, name)]
        for parser in parsers:
            self._extend(node, parser, name, arguments)
        if name == "add_parser":
            return (heap.bag(id(node), Kind.PARSER, node.line),)
        return parsers if name in _SAME_PARSER else (UNKNOWN,)

    def _is_stray(self, node: flow.Invoke) -> bool:
        """Whether flags are added to a parser that the trace did not bring here."""
        if not self._calls.is_settled:
            self._calls.undecided[self._heap.task] = None
        return self._calls.is_settled and any(
            (flow.constant(arg) or "").startswith("--") for arg in node.args
        )

    def _extend(self, node: flow.Invoke, parser: Bag, name: str, arguments: Arguments) -> None:
        heap, place = self._heap, self._heap.scope.at(node.line)
        if name == "add_argument":
            definition, is_open = flag_definition(node, place)
            parser.is_open |= is_open
            if definition and (place, definition.name) not in parser.definitions:
                parser.definitions[place, definition.name] = definition
                heap.queue |= parser.watchers.readers
        elif name == "add_parser":
            child = heap.bag(id(node), Kind.PARSER, node.line)
            self.subcommands[child] = next(iter(strings_in(arguments.at(0, "name"))), "")
            heap.merge(child, arguments.named.get("parents", ()))
            heap.include(parser, child)
        elif name in ("set_defaults", "add_subparsers"):
            names = (
                arguments.named
                if name == "set_defaults"
                else dict.fromkeys(strings_in(arguments.named.get("dest", ())), ())
            )
            for key, values in names.items():
                heap.store(parser, key, values)
            heap.merge(parser, arguments.unpacked)
        elif name not in _SAME_PARSER and not _HARMLESS.fullmatch(name):
            parser.is_open = True

    def _parse(self, node: flow.Invoke, parser: Bag, name: str) -> Values:
        heap, keywords = self._heap, dict(node.keywords)
        classes = self._schemas.get(parser, [])
        interface = self._interface(
            (id(node), parser), Tool.DATACLASSES if classes else Tool.ARGPARSE, node.line
        )
        interface.parser, interface.takes_prefixes = parser, parser not in self._strict
        interface.is_open = (
            "known" in name or "return_remaining_strings" in keywords or bool(node.args or "args" in keywords)
        )
        interface.commands = {("", value): None for value in classes}
        namespace = heap.bag(id(node), Kind.NAMESPACE, node.line)
        namespace.is_open |= "namespace" in keywords
        heap.include(namespace, parser)
        parts: list[Value] = [namespace, UNKNOWN]
        if name in ("parse_args", "parse_intermixed_args"):
            for value in classes:
                heap.merge(namespace, [heap.instance(value.scope) if isinstance(value, Class) else value])
            return (namespace,)
        if "known" not in name:
            parts = [
                *(heap.instance(value.scope) if isinstance(value, Class) else UNKNOWN for value in classes),
                namespace,
            ]
        row = heap.bag((id(node), "row"), Kind.ROW, node.line)
        row.is_open = True
        for position, part in enumerate(parts):
            heap.store(row, str(position), [part])
        return (row,)

    def _absl_flag(self, node: flow.Invoke, arguments: Arguments) -> Values:
        heap, place = self._heap, self._heap.scope.at(node.line)
        flags, keywords = heap.bag("absl", Kind.PARSER, 1), dict(node.keywords)
        names = strings_in(arguments.at(0, "name"))
        flags.is_open |= len(names) != 1
        for name in names:
            default = flow.constant(node.args[1] if len(node.args) > 1 else keywords.get("default"))
            flags.definitions[place, name] = Definition(name, place, default, (f"--{name}", f"--no{name}"))
            if arguments.written.endswith("config_file"):  # ml_collections calls the file's `get_config`
                modules = heap.program.modules.values()
                getters = [
                    f
                    for module in modules
                    if "get_config" in module.cells
                    for f in module.cells["get_config"].values
                ]
                heap.store(flags, name, self._calls.call(getters, Arguments(node.line)))
        return [FlagHolder(name) for name in names] or (UNKNOWN,)

    def _absl_run(self, node: flow.Invoke, arguments: Arguments) -> Values:
        interface = self._interface(id(node), Tool.ABSL, node.line)
        interface.parser, interface.is_open = (
            self._heap.bag("absl", Kind.PARSER, 1),
            "flags_parser" in arguments.named,
        )
        return self._calls.call(arguments.at(0, "main"), Arguments(node.line))

    def _run(self, tool: Tool, node: flow.Invoke, arguments: Arguments) -> Values:
        heap, interface = self._heap, self._interface(id(node), tool, node.line)
        given = arguments.at(0, "component" if tool is Tool.FIRE else "components")
        interface.is_open = not given or not all(isinstance(value, Function | Class | Bag) for value in given)
        interface.takes_prefixes = tool is Tool.JSONARGPARSE
        named = [("", value) for value in given]
        for table in bags_in(given):
            table.watchers.readers[heap.task] = None
            named += [(key, value) for key, cell in table.slots.items() for value in heap.get(cell)]
            interface.is_open |= table.is_open or table.kind is not Kind.DICT
        found: list[Value] = []
        for name, value in named:
            if isinstance(value, Function | Class):
                interface.commands[name, value] = None
                found += self._call_command(tool, node, value)
        return found or (UNKNOWN,)

    def _call_command(self, tool: Tool, node: flow.Invoke, command: Function | Class) -> Values:
        if tool is not Tool.JSONARGPARSE:
            return self._calls.call([command], Arguments(node.line))
        document = self._loaders.document((id(node), command), node.line, (Format.YAML, Format.JSON)).bag
        if isinstance(command, Function):
            self._calls.nest(document, [(command.scope, slot) for slot in command.parameters], is_closed=True)
        return self._calls.call([command], Arguments(node.line, unpacked=[document]))

    def decorate(self, scope: Scope, decorator: flow.Expr) -> None:
        """Note what a decorator of click, Typer or Hydra makes of a function."""
        program, written = self._heap.program, flow.written(decorator)
        callee = decorator.callee if isinstance(decorator, flow.Invoke) else decorator
        name = next(
            (v.name for v in program.named(scope.parent or scope, callee) if isinstance(v, External)), ""
        )
        if (
            name in ("hydra.main", "dora.hydra_main")
            and isinstance(decorator, flow.Invoke)
            and scope.body.slots
        ):
            self._hydra(scope, decorator)
        elif name in ("click.option", "click.argument") and isinstance(decorator, flow.Invoke):
            interface = self._interface((scope.path, Tool.CLICK), Tool.CLICK, scope.body.line)
            option = option_definition(decorator, scope.at(decorator.line))
            interface.options |= {(scope, option.name): option} if option else {}
            interface.is_open |= option is None
        elif tool := _CLICK_COMMAND.search(written) and self._command_tool(scope):
            interface = self._interface((scope.path, tool), tool, scope.body.line)
            interface.commands[scope.body.name, Function(scope)] = None
            known = ("click.", "pass_context", written)
            others = [
                d for d in map(flow.written, scope.body.decorators) if not any(part in d for part in known)
            ]
            interface.is_open |= bool(others) or "context_settings" in dict(
                getattr(decorator, "keywords", ())
            )

    def _command_tool(self, scope: Scope) -> Tool | None:
        imported = {
            value.name.partition(".")[0]
            for cell in self._heap.program.modules[scope.path].cells.values()
            for value in cell.values
            if isinstance(value, External)
        }
        return Tool.TYPER if "typer" in imported else Tool.CLICK if "click" in imported else None

    def _hydra(self, scope: Scope, decorator: flow.Invoke) -> None:
        given = dict(zip(("config_path", "config_name"), decorator.args, strict=False)) | dict(
            decorator.keywords
        )
        folder, name = (given.get(key) for key in ("config_path", "config_name"))
        names = [name.text] if isinstance(name, flow.Const) else []
        load = self._loaders.document(id(decorator), decorator.line, (Format.YAML,), names)
        load.hydra_folder = folder.text if isinstance(folder, flow.Const) else None
        self._heap.put(scope.cells[scope.body.slots[0].name], [load.bag])
        self._interface(id(decorator), Tool.HYDRA, decorator.line).is_open = True
