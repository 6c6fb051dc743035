"""The libraries that make a command line of a function or class: click, Typer, Fire, Hydra and the like."""

import re
from collections.abc import Callable
from functools import partial

from valhalla.analyses.config_trace.interpreter.calls import Arguments, Calls
from valhalla.analyses.config_trace.interpreter.flags import option_definition
from valhalla.analyses.config_trace.interpreter.interfaces import Interface, Tool
from valhalla.analyses.config_trace.interpreter.loaders import Loaders
from valhalla.analyses.config_trace.interpreter.values import (
    UNKNOWN,
    Bag,
    Class,
    External,
    Function,
    Kind,
    Scope,
    Value,
    Values,
    bags_in,
)
from valhalla.records.facts import flow
from valhalla.records.facts.files import Format

_CALLS_FUNCTIONS = {
    "fire.Fire": Tool.FIRE,
    "jsonargparse.CLI": Tool.JSONARGPARSE,
    "jsonargparse.auto_cli": Tool.JSONARGPARSE,
    "jsonargparse.cli.CLI": Tool.JSONARGPARSE,
    "typer.run": Tool.TYPER,
    "tyro.cli": Tool.TYRO,
}
_CLICK_COMMAND = re.compile(r"(?:^|\.)(?:command|group|callback)$")


class CommandLines:
    """Models them, and lists each interface that the program sets up."""

    def __init__(self, calls: Calls, loaders: Loaders) -> None:
        self._calls, self._heap, self._loaders = calls, calls.heap, loaders
        self.interfaces: dict[object, Interface] = {}

    def _interface(self, key: object, tool: Tool, line: int) -> Interface:
        return self.interfaces.setdefault(key, Interface(tool, self._heap.scope, line))

    def model(self, name: str) -> Callable[[flow.Invoke, Arguments], Values] | None:
        """The model for a library's function, if there is one here."""
        return partial(self._run, _CALLS_FUNCTIONS[name]) if name in _CALLS_FUNCTIONS else None

    def _run(self, tool: Tool, node: flow.Invoke, arguments: Arguments) -> Values:
        heap, interface = self._heap, self._interface(id(node), tool, node.line)
        given = arguments.at(0, "component" if tool is Tool.FIRE else "components")
        interface.is_open = not given or not all(isinstance(value, Function | Class | Bag) for value in given)
        interface.takes_prefixes = tool is Tool.JSONARGPARSE
        named = [("", value) for value in given]
        for table in bags_in(given):
            table.watchers[heap.task] = None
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
            and scope.head.slots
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
                d for d in map(flow.written, scope.head.decorators) if not any(part in d for part in known)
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
        folder, name = decorator.argument(0, "config_path"), decorator.argument(1, "config_name")
        names = [name.text] if isinstance(name, flow.Const) else []
        load = self._loaders.document(id(decorator), decorator.line, (Format.YAML,), names)
        load.hydra_folder = folder.text if isinstance(folder, flow.Const) else None
        self._heap.put(scope.cells[scope.head.slots[0].name], [load.bag])
        self._interface(id(decorator), Tool.HYDRA, decorator.line).is_open = True
