"""The scope table: what binds each name, and which variable a name means where it is read."""

from __future__ import annotations

import ast
from functools import cached_property

from msgspec import Struct

from valhalla.parse.python.nodes import FunctionNode


class Binding(Struct, frozen=True, gc=False):
    """One place that binds or deletes a name."""

    node: ast.stmt | ast.expr | ast.arg | ast.excepthandler | ast.pattern
    value: ast.expr | None = None  # where the name alone is assigned it
    imported: str = ""  # in full, with leading dots when relative

    @property
    def unbinds(self) -> bool:
        """Whether the name is gone afterwards, as it is after `del` and `except ... as name`."""
        return type(self.node) is ast.ExceptHandler or type(getattr(self.node, "ctx", None)) is ast.Del


class Variable(Struct, gc=False):
    """A name in one scope, or an attribute such as `self.size`, which has only values."""

    bindings: list[Binding] = []
    values: list[ast.expr] = []  # `options["key"] = v` adds `{"key": v}`
    imported: str = ""  # by its first import

    @property
    def is_only_imported(self) -> bool:
        """Whether every binding imports the same thing."""
        return bool(self.imported) and (
            len(self.bindings) == 1 or all(each.imported == self.imported for each in self.bindings)
        )

    @property
    def sole(self) -> Binding | None:
        """Its only binding, leaving aside `del` and a placeholder of None."""
        if len(self.bindings) < 2:
            return self.bindings[0] if self.bindings else None
        real = [
            each
            for each in self.bindings
            if not (each.unbinds or (isinstance(each.value, ast.Constant) and each.value.value is None))
        ]
        return real[0] if len(real) == 1 else None

    def __add__(self, other: Variable) -> Variable:
        imported = self.imported or other.imported
        return Variable(self.bindings + other.bindings, self.values + other.values, imported)


class Names:
    """The variables of any scope, that of a lambda or a comprehension included."""

    def __init__(self, node: ast.AST, around: Names | None) -> None:
        self.node, self.around = node, around or self
        self.is_class = isinstance(node, ast.ClassDef)
        self.variables: dict[str, Variable] = {}
        self.globals: set[str] = set()
        self.module: Names = around.module if around else self
        # What stands inside a class does not see its names, but does reach the attributes of `self`.
        self.outer: Names | None = around.outer if around and around.is_class else around
        self.attributes: Names = around.attributes if around and not self.is_class else self

    def holder(self, name: str) -> Names | None:
        """The scope whose variable the name means here; None for a builtin or an unbound name."""
        names = self.attributes if "." in name and name.startswith("self.") else self
        while name not in names.variables:
            if names.outer is None:
                return None
            names = names.module if name in names.globals else names.outer
        return names

    def find(self, name: str) -> Variable:
        """The variable that the name means here; an empty one where nothing binds it."""
        holder = self.holder(name)
        if holder is None:
            return Variable()
        if holder.is_class and holder.outer:  # until a class binds a name, it reads the one outside
            return holder.variables[name] + holder.outer.find(name)
        return holder.variables[name]

    def values_of(self, name: str) -> list[ast.expr]:
        """What the variable or attribute is assigned."""
        return self.find(name).values

    def own(self, name: str) -> Variable:
        """The variable that an assignment made here sets."""
        is_attribute = "." in name and name.startswith("self.")
        holder = self.module if name in self.globals else self.attributes if is_attribute else self
        return holder.variables.get(name) or holder.variables.setdefault(name, Variable())

    def bind(self, name: str, binding: Binding) -> None:
        """Note a binding."""
        variable = self.own(name)
        variable.bindings.append(binding)
        variable.imported = variable.imported or binding.imported
        if binding.value:
            variable.values.append(binding.value)

    def hand_out(self, name: str) -> None:
        """Give what was bound to a `nonlocal` name to its owner, once that is known."""
        variable = self.variables.pop(name, None)
        if variable and (holder := self.holder(name)):
            holder.variables[name] += variable


class Scope(Names):
    """The module, a class or a function."""

    node: ast.Module | ast.ClassDef | FunctionNode

    def __init__(self, node: ast.Module | ast.ClassDef | FunctionNode, parent: Scope | None = None) -> None:
        super().__init__(node, parent)
        self.parent = parent
        self.name: str = getattr(node, "name", "")
        self.symbol: str = f"{parent.symbol}.{self.name}".lstrip(".") if parent else ""
        self.docstring = ast.get_docstring(node, clean=False)
        self.has_result = False
        outer = parent.functions if parent else ()
        #: This scope and the enclosing ones that are functions, innermost first.
        self.functions: tuple[Scope, ...] = (self, *outer) if isinstance(node, FunctionNode) else outer

    @cached_property
    def values(self) -> dict[str, list[ast.expr]]:
        """What each of its own variables and attributes is assigned."""
        return {name: variable.values for name, variable in self.variables.items() if variable.values}
