"""Attributes and items of instances, classes and modules, and what declarations tell of them."""

from functools import cache
from typing import TypeVar

from valhalla.analyses.config_trace.interpreter.file_names import folders
from valhalla.analyses.config_trace.interpreter.heap import Heap
from valhalla.analyses.config_trace.interpreter.schemas import Schemas, Style
from valhalla.analyses.config_trace.interpreter.values import (
    DATA,
    UNKNOWN,
    Bag,
    Cell,
    Class,
    External,
    FlagHolder,
    Function,
    KeyOf,
    Kind,
    Mode,
    Module,
    Scope,
    Super,
    Value,
    Values,
    bags_in,
)
from valhalla.records.facts import flow

_LISTS_FIELDS = ("__dataclass_fields__", "__annotations__", "model_fields", "__fields__", "_fields")
_FLAG_HOLDERS = (
    "absl.flags.FLAGS",
    "tensorflow.flags.FLAGS",
    "tensorflow.app.flags.FLAGS",
    "tensorflow.compat.v1.flags.FLAGS",
)
# `node = node.parent` in a loop would lengthen a library's name for ever.
_LONGEST_NAME = 5
_Value = TypeVar("_Value", bound=Value)


class Members:
    """Evaluates `value.name`."""

    def __init__(self, heap: Heap, schemas: Schemas) -> None:
        self._heap, self._program, self._schemas = heap, heap.program, schemas
        self._in_family = cache(self._find_in_family)
        self._attributes = cache(self._find_attributes)

    def declare(self, scope: Scope) -> None:
        """Give `self`, annotated parameters and annotated fields their values."""
        for cell in scope.cells.values():  # `from os import environ`
            if len(cell.values) == 1 and type(value := next(iter(cell.values))) is External:
                cell.values = (self._modelled(value),)
        if scope.body.is_class:
            self._declare_fields(scope)
        elif scope.parent:
            self._declare_parameters(scope, scope.parent)
            if scope.parent.body.is_class and scope.head.slots and not _is_marked(scope, "staticmethod"):
                self._declare_self(scope, scope.parent)

    def _declare_fields(self, owner: Scope) -> None:
        heap = self._heap
        for slot in owner.head.slots:
            values = self.annotated(owner, slot)
            heap.store(heap.instance(owner), slot.name, values)
        if configs := self._config_of(owner):
            heap.store(heap.instance(owner), "config", configs)

    def _declare_parameters(self, function: Scope, around: Scope) -> None:
        heap, head = self._heap, function.head
        is_hook = self._may_be_hook(function)
        for slot in head.slots:
            values = self.annotated(function, slot)
            named = self._program.named(around, slot.default) if isinstance(slot.default, str) else ()
            if values or named:
                heap.put(function.cells[slot.name], [*values, *(v for v in named if isinstance(v, Class))])
            if is_hook and not values and slot is not head.slots[0]:
                heap.put(function.cells[slot.name], [UNKNOWN])
        if head.double_star:
            heap.put(function.cells[head.double_star.name], [self.keywords_of(function)])

    def _declare_self(self, method: Scope, owner: Scope) -> None:
        heap, body, head = self._heap, method.body, method.head
        is_on_class = _is_marked(method, "classmethod") or body.name == "__new__"
        heap.put(method.cells[head.slots[0].name], [Class(owner) if is_on_class else heap.instance(owner)])
        if body.name == "__init__" and len(head.slots) > 1 and head.slots[1].name == "config":
            heap.put(method.cells["config"], self._config_of(owner))

    def _may_be_hook(self, method: Scope) -> bool:
        """Whether a library may call the method too, as a trainer calls those of its callbacks."""
        bases = self._program.outside_bases(method.parent) if method.parent else []
        return not method.body.name.startswith("__") and any(not base.endswith(".Module") for base in bases)

    def annotated(self, scope: Scope, slot: flow.Slot) -> list[Bag]:
        """Instances of the repo's classes that the slot's annotation names."""
        if slot.annotation is None:
            return []
        is_nested = scope.body.is_class and slot.annotation != slot.name  # it may name a class in this one
        named = self._program.named(scope if is_nested else scope.parent or scope, slot.annotation)
        return [self._heap.instance(value.scope) for value in named if isinstance(value, Class)]

    def _config_of(self, owner: Scope) -> list[Bag]:
        """transformers builds a model with an instance of its `config_class`."""
        return [
            self._heap.instance(value.scope)
            for scope in self._program.lineage(owner)
            for step in scope.steps
            if step.targets == ("config_class",)
            for value in self._program.named(scope, step.value)
            if isinstance(value, Class) and self._schemas.style(value.scope) is Style.HUB
        ][:1]

    def keywords_of(self, function: Scope) -> Bag:
        """The function's `**kwargs`."""
        bags = self._heap.bags
        if (function, "**") not in bags:
            bags[function, "**"] = Bag(Kind.KEYWORDS, function.at(function.body.line), is_open=True)
        return bags[function, "**"]

    def read(self, holders: Values, name: str, line: int, mode: Mode = Mode.READ) -> Values:
        """The attribute's values on any of the holders."""
        heap = self._heap
        if name == "__dict__":
            return [self.view(bag) for bag in bags_in(holders)] or [UNKNOWN]
        if (environment := heap.bags.get("environment")) and environment in holders:
            return [UNKNOWN]  # a method that is passed on, and no variable
        if name in _LISTS_FIELDS:
            return self.keys_of(holders)
        found: list[Value] = []
        # A class's own defaults are read through the class.
        objects = [heap.instance(holder.scope) if type(holder) is Class else holder for holder in holders]
        for bag in heap.touch(objects, name, line, mode):
            found += heap.lookup(bag, name)
        for holder in holders:
            if type(holder) is FlagHolder and name in ("value", "present"):
                found += heap.read([heap.bags["absl"]], [holder.name], line, Mode.OPTIONAL)
            else:
                found += self._member(holder, name)
        return dict.fromkeys(found) if found or not holders else [UNKNOWN]

    def read_item(self, holders: Values, keys: Values, line: int) -> Values:
        """The values of `holder[key]`. An instance has items only through a method of its own."""
        found = list(self._heap.read(holders, keys, line, Mode.READ))
        for bag in bags_in(holders):
            if bag.owner:
                getters = self._in_family(bag.owner, "__getitem__")
                found += [value for f in getters for value in self._heap.get(f.scope.cells[flow.RESULT])]
        return found

    def view(self, bag: Bag) -> Bag:
        """The dict that `vars` gives."""
        if bag.kind is Kind.DICT:
            return bag
        view = self._heap.bag((bag, "vars"), Kind.DICT, 1)
        # Each sees what is put into the other.
        self._heap.include(view, bag)
        self._heap.include(bag, view)
        return view

    def keys_of(self, holders: Values) -> Values:
        """Any field name of the instances or classes."""
        classes = [self._heap.instance(holder.scope) for holder in holders if isinstance(holder, Class)]
        return [KeyOf(bag) for bag in (*classes, *bags_in(holders))] or [UNKNOWN]

    def _member(self, holder: Value, name: str) -> Values:
        match holder:
            case External():
                return [self._outside(holder, name)]
            case Bag(owner=Scope() as owner):
                return self._on_instance(owner, name)
            case Module():
                return self._heap.get(self._program.member(holder, name))
            case Class() | Super():
                cell = self._program.class_attribute(holder.scope, name, isinstance(holder, Super))
                values = self._heap.get(cell) if cell else [UNKNOWN]
                return [bound(value, through_class=isinstance(holder, Class)) for value in values]
            case str() if name == "parent":
                return folders([holder])
            case KeyOf():
                return [holder if name == "name" else UNKNOWN]
        return ()

    def _outside(self, holder: External, name: str) -> Value:
        """An attribute of something from a library."""
        if not holder.name or holder is DATA or holder.name.count(".") >= _LONGEST_NAME:
            return UNKNOWN
        return self._modelled(External(f"{holder.name}.{name}"))

    def _modelled(self, value: External) -> Value:
        """The bag for a library's global object that holds settings; else the value itself."""
        if value.name == "os.environ":
            return self._heap.bag("environment", Kind.ENVIRONMENT, 1)
        if value.name in _FLAG_HOLDERS:
            return self._heap.bag("absl", Kind.PARSER, 1)
        return value

    def _on_instance(self, owner: Scope, name: str) -> Values:
        methods, properties, cell = self._attributes(owner, name)
        found = list(methods)
        for getter in properties:
            self._heap.scope.callees[getter] = None
            found += self._heap.get(getter.cells[flow.RESULT])
        if cell:
            found += [value for value in self._heap.get(cell) if not isinstance(value, Function)]
        return found

    def _find_attributes(self, owner: Scope, name: str) -> tuple[list[Value], list[Scope], Cell | None]:
        """The bound methods and the properties of this name, and the class's own variable."""
        functions = self._in_family(owner, name)
        properties = [f.scope for f in functions if _is_marked(f.scope, "property")]
        methods: list[Value] = [bound(f) for f in functions if f.scope not in properties]
        return methods, properties, self._program.class_attribute(owner, name)

    def _find_in_family(self, owner: Scope, name: str) -> list[Function]:
        """The method that the class has, and those by which its subclasses replace it."""
        lineage = self._program.lineage(owner)
        cells = [self._program.class_attribute(owner, name)]
        cells += [scope.cells.get(name) for scope in self._program.family(owner) if scope not in lineage]
        return [value for cell in cells if cell for value in cell.values if isinstance(value, Function)]


def _is_marked(function: Scope, decorator: str) -> bool:
    return any(flow.written(each).endswith(decorator) for each in function.head.decorators)


def bound(value: _Value, through_class: bool = False) -> _Value | Function:
    """A function as an attribute of an instance, or of the class, gives it."""
    if not isinstance(value, Function) or value.filled or _is_marked(value.scope, "staticmethod"):
        return value
    return Function(value.scope, int(not through_class or _is_marked(value.scope, "classmethod")))
