"""What builtins and common libraries do with the objects that they are given."""

import re
from collections.abc import Callable
from dataclasses import replace

from valhalla.analyses.config_trace.interpreter.calls import Arguments, Calls
from valhalla.analyses.config_trace.interpreter.command_lines import CommandLines
from valhalla.analyses.config_trace.interpreter.file_names import folders, joined
from valhalla.analyses.config_trace.interpreter.loaders import Loaders
from valhalla.analyses.config_trace.interpreter.mappings import Mappings
from valhalla.analyses.config_trace.interpreter.parsers import Parsers
from valhalla.analyses.config_trace.interpreter.values import (
    UNKNOWN,
    Class,
    External,
    Given,
    KeyOf,
    Kind,
    Mode,
    Scope,
    Super,
    Value,
    ValueOf,
    Values,
    bags_in,
    strings_in,
)
from valhalla.records.facts import flow

Model = Callable[[flow.Invoke, Arguments], Values]

_LOOPS = re.compile(
    r"(?:tqdm\.(?:\w+\.)?)?(?:list|tuple|set|sorted|reversed|enumerate|zip|iter|next|filter|tqdm)"
)
_KEEPS = re.compile(
    r"copy\.(?:deep)?copy|dataclasses\.replace|typing\.cast|open|(?:io|codecs)\.open|os\.fspath|"
    r"os\.path\.(?:abspath|realpath|expanduser|normpath)|omegaconf\.OmegaConf\.to_(?:container|object)"
)
_AS_DICT = re.compile(r"vars|(?:dataclasses|attrs?)\.asdict")
_KEEPS_TEXT = ("read", "read_text", "read_bytes", "open", "resolve", "absolute", "expanduser", "strip")
_RESPELLS = ("lower", "upper", "replace", "removeprefix", "lstrip")


def _joined(_: flow.Invoke, arguments: Arguments) -> Values:
    return [UNKNOWN] if arguments.starred or not arguments.positional else joined(*arguments.positional)


class Library:
    """Evaluates a call: by a model where one fits, and else as a call of the repo's own or of unseen code."""

    def __init__(self, calls: Calls, evaluate: Callable[[flow.Expr], Values]) -> None:
        self._calls, self._heap, self._members, self._evaluate = calls, calls.heap, calls.members, evaluate
        self._mappings = Mappings(calls)
        self.loaders = Loaders(calls)
        self.command_lines = CommandLines(calls, self.loaders)
        self.parsers = Parsers(calls, self.command_lines.interfaces)
        self._models: dict[str, Model | None] = {
            "getattr": self._getattr,
            "hasattr": self._hasattr,
            "setattr": self._setattr,
            "object.__setattr__": self._setattr,
            "super": self._super,
            "str": lambda _, arguments: (
                [v for v in arguments.at(0) if isinstance(v, str | Given | ValueOf)] or [UNKNOWN]
            ),
            "os.path.join": _joined,
            "pathlib.Path": lambda node, arguments: (
                _joined(node, arguments) if len(node.args) > 1 else arguments.at(0)
            ),
            "os.path.dirname": lambda _, arguments: folders(arguments.at(0)),
            "os.getenv": self._getenv,
            "dataclasses.fields": lambda _, arguments: self._members.keys_of(arguments.at(0)),
            "dataclasses.field": self._field,
            "hydra.utils.instantiate": self._instantiate,
        }

    def invoke(self, node: flow.Invoke) -> Values:
        """The values of a call."""
        arguments = self._arguments(node)
        if not isinstance(node.callee, flow.Attr):
            return self._call(node, self._evaluate(node.callee), arguments, None)
        holders, name = self._evaluate(node.callee.base), node.callee.name
        for model in (
            self.parsers.method,
            self.loaders.method,
            self._mappings.method,
            self._text_method,
        ):
            if (found := model(node, holders, name, arguments)) is not None:
                return found
        return self._call(
            node, self._members.read(holders, name, node.callee.line, Mode.OPTIONAL), arguments, name
        )

    def _arguments(self, node: flow.Invoke) -> Arguments:
        arguments = Arguments(node.line, node.callee, list(map(self._evaluate, node.args)))
        for name, expr in node.keywords:
            values = self._evaluate(expr)
            if name == "**":
                arguments.unpacked += values or [UNKNOWN]
            elif name == "*":
                arguments.starred += values
            else:
                arguments.named[name] = values
        return arguments

    def _call(self, node: flow.Invoke, callees: Values, arguments: Arguments, method: str | None) -> Values:
        for callee in callees:
            if type(callee) is External and callee.name and (model := self._model(callee.name)):
                return model(node, arguments)
            if type(callee) is Class and self._is_plain_parser(callee.scope):
                return self.parsers.parser("argparse.ArgumentParser", node, arguments)
        return self._calls.call(callees, arguments, method)

    def _is_plain_parser(self, owner: Scope) -> bool:
        """Whether a class only changes how argparse prints or fails."""
        return (
            owner.outside_bases == ("argparse.ArgumentParser",)
            and not owner.bases
            and not any(re.match("_|add_|parse_", name) for name in owner.body.names)
        )

    def _model(self, name: str) -> Model | None:
        if name not in self._models:
            families = (self.parsers, self.command_lines, self.loaders, self._mappings)
            found = next(filter(None, (family.model(name) for family in families)), None)
            self._models[name] = found or self._generic_model(name)
        return self._models[name]

    def _generic_model(self, name: str) -> Model | None:
        if _LOOPS.fullmatch(name):
            return lambda _, arguments: self._heap.each(
                [v for values in arguments.positional for v in values]
            )
        if _KEEPS.fullmatch(name):
            return lambda _, arguments: arguments.at(-1 if name == "typing.cast" else 0)
        if _AS_DICT.fullmatch(name):
            return lambda _, arguments: (
                [self._members.view(bag) for bag in bags_in(arguments.at(0))] or [UNKNOWN]
            )
        return None

    def _text_method(
        self, node: flow.Invoke, holders: Values, name: str, arguments: Arguments
    ) -> Values | None:
        if (
            name in ("format", "join")
            and not arguments.unpacked
            and isinstance(getattr(node.callee, "base", None), flow.Const)
        ):
            return [UNKNOWN, *(value for value in arguments.passed() if isinstance(value, ValueOf))]
        if name in _RESPELLS and any(isinstance(holder, KeyOf) for holder in holders):
            return holders
        texts: list[Value] = [holder for holder in holders if isinstance(holder, str | Given)]
        return holders if texts and name in _KEEPS_TEXT else None

    def _getattr(self, node: flow.Invoke, arguments: Arguments) -> Values:
        holders, keys = arguments.at(0), arguments.at(1)
        mode = Mode.OPTIONAL if len(node.args) > 2 or len(keys) != 1 else Mode.READ
        names = [name for name in strings_in(keys) if "*" not in name]
        found = [value for name in names for value in self._members.read(holders, name, node.line, mode)]
        if len(names) < len(keys) or not keys:
            found += self._heap.read(
                holders, [key for key in keys if key not in names], node.line, Mode.OPTIONAL
            )
        return [*found, *arguments.at(2)]

    def _hasattr(self, node: flow.Invoke, arguments: Arguments) -> Values:
        for name in strings_in(arguments.at(1)):
            self._heap.touch(arguments.at(0), name, node.line, Mode.OPTIONAL)
        return ()

    def _setattr(self, node: flow.Invoke, arguments: Arguments) -> Values:
        self._heap.write(arguments.at(0), arguments.at(1), arguments.at(2), node.line)
        return ()

    def _super(self, *_: object) -> Values:
        scope: Scope | None = self._heap.scope
        while scope and not scope.body.is_class:
            scope = scope.parent
        return [Super(scope) if scope else UNKNOWN]

    def _getenv(self, node: flow.Invoke, arguments: Arguments) -> Values:
        environment = self._heap.bag("environment", Kind.ENVIRONMENT, 1)
        default = flow.constant(node.argument(1, "default"))
        return self._heap.read([environment], arguments.at(0, "key"), node.line, Mode.OPTIONAL, default)

    def _instantiate(self, node: flow.Invoke, arguments: Arguments) -> Values:
        """Hydra reads its first argument, and only hands the keywords on to the target."""
        name = "hydra.utils.instantiate"
        self._calls.leave(replace(arguments, positional=[], unpacked=[]), name, is_own=bool(node.args))
        return self._calls.leave(replace(arguments, named={}), name, is_library=True)

    def _field(self, node: flow.Invoke, arguments: Arguments) -> Values:
        factories = arguments.named.get("default_factory", ())
        made = self._calls.call(
            [f for f in factories if not isinstance(f, External | str)], Arguments(node.line)
        )
        return [*arguments.named.get("default", ()), *bags_in(factories), *(made if factories else ())]
