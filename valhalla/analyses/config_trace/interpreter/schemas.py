"""Classes whose fields are declared: dataclasses, attrs, pydantic, and transformers' configs."""

import re
from enum import Enum, auto
from functools import cache

from valhalla.analyses.config_trace.interpreter.program import Program
from valhalla.analyses.config_trace.interpreter.values import Function, Scope
from valhalla.records.facts import flow

_DECLARES = re.compile(r"(?:^|\.)(?:dataclass|define|frozen|mutable)$|^attrs?\.(?:s|attrs)$")
_MODEL_BASE = re.compile(r"pydantic\w*\.(?:\w+\.)?Base(?:Model|Settings)$")
_HUB_CONFIG = re.compile(r"\.Pre[tT]rainedConfig$")
_FIELD_MAKERS = ("field", "Field", "ib", "attrib", "Option", "Argument")


class Style(Enum):
    """How a class takes its fields."""

    STRICT = auto()  # an unknown keyword is an error
    LENIENT = auto()
    HUB = auto()  # a `PretrainedConfig`, whose constructor lists the fields


class Schemas:
    """The style and fields of each class."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.style, self.fields = cache(self._style), cache(self._fields)

    def _style(self, owner: Scope) -> Style | None:
        lineage, outside = self._program.lineage(owner), self._program.outside_bases(owner)
        if any(map(_HUB_CONFIG.search, outside)) or any(
            _HUB_CONFIG.search(f".{s.body.name}") for s in lineage[1:]
        ):
            return Style.HUB
        if any(map(_MODEL_BASE.search, outside)):
            return Style.LENIENT
        decorators = [flow.written(d) for scope in lineage for d in scope.head.decorators]
        if any(map(_DECLARES.search, decorators)) or any(
            flow.written(b).endswith("NamedTuple") for b in owner.body.bases
        ):
            return Style.LENIENT if outside else Style.STRICT
        return None

    def _fields(self, owner: Scope) -> dict[str, tuple[Scope, flow.Slot]]:
        """Every field with the class that declares it, inherited ones first."""
        return {
            slot.name: (scope, slot)
            for scope in reversed(self._program.lineage(owner))
            for slot in self.own_fields(scope)
        }

    def own_fields(self, owner: Scope) -> list[flow.Slot]:
        """The fields that the class's own body declares."""
        fields = [slot for slot in owner.head.slots if not flow.written(slot.annotation).endswith("ClassVar")]
        fields += [
            flow.Slot(step.targets[0], step.line, None, step.value)
            for step in owner.steps
            if step.targets
            and isinstance(step.targets[0], str)
            and flow.written(step.value) in ("attr.ib", "attr.attrib")
        ]
        if self.style(owner) is Style.HUB and "__init__" in owner.cells:
            fields += [
                s
                for f in owner.cells["__init__"].values
                if isinstance(f, Function)
                for s in f.scope.head.slots[1:]
            ]
        return fields

    def is_consumed(self, owner: Scope, slot: flow.Slot) -> bool:
        """Whether the constructor does more with a parameter than store it under its own name."""
        if slot.name in _aliased(owner):
            return True
        if not slot.uses:
            return False
        bodies = [value.scope for value in owner.cells["__init__"].values if isinstance(value, Function)]
        stores = [
            t for body in bodies for step in body.steps if step.value == slot.name for t in step.targets
        ]
        return slot.uses > sum(
            isinstance(target, flow.Attr) and target.name == slot.name for target in stores
        )


def _aliased(owner: Scope) -> list[str | None]:
    """The fields that transformers' `attribute_map` lets code read under another name."""
    tables = (step.value for step in owner.steps if step.targets == ("attribute_map",))
    return [
        flow.constant(value)
        for table in tables
        if isinstance(table, flow.Table)
        for _, value in table.entries
    ]


def default_of(slot: flow.Slot) -> str | None:
    """A slot's constant default, also inside `field(default=...)` or `Option(...)`."""
    default = slot.default
    if isinstance(default, flow.Invoke) and flow.written(default).rpartition(".")[2] in _FIELD_MAKERS:
        default = dict(default.keywords).get("default", default.args[0] if default.args else None)
    text = flow.constant(default)
    return None if text == "Ellipsis" else text
