"""Follows a call into its function, where the load depends on what it does or gives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from valhalla.analyses.startup.failures import Kind, TooLong
from valhalla.analyses.startup.names import member_of
from valhalla.analyses.startup.values import (
    ABSENT,
    UNKNOWN,
    Class,
    Function,
    Instance,
    Items,
    Method,
    Module,
    Pending,
    Scope,
    Standard,
    Table,
    Value,
    escape,
    merged,
)
from valhalla.records.facts import script
from valhalla.records.facts.script import Define, Effect, Routine

if TYPE_CHECKING:
    from valhalla.analyses.startup.world import World

# Enough for a table of a few thousand lazy names. The modules that a call loads are counted apart.
_STEPS_PER_CALL = 12_000
_DEEPEST_CALL = 8
_ALWAYS_FOLLOWED = Effect.IMPORTS | Effect.EDITS
# Each calls the one function that it is given, with arguments from the command line.
_LAUNCHERS = frozenset({"absl.app.run", "fire.core.Fire", "typer.main.run", "tyro._cli.cli"})


class Calls:
    """Most calls at load register or decorate something, and are left pending."""

    def __init__(self, world: World) -> None:
        self._world, self._state = world, world.state
        self._routines: dict[int, tuple[Define, Routine | None]] = {}
        self._answers: dict[tuple[object, ...], Value] = {}
        self._active: list[Define] = []

    def follow(self, node: script.Call, scope: Scope, is_statement: bool = False) -> Value:
        """The value of a call."""
        values = self._world.values
        callee, given = values.of(node.callee, scope), values.spread(node.arguments, scope)
        keywords = {name: values.of(value, scope) for name, value in node.keywords}
        if type(more := keywords.get("")) is Table and more.is_exact:
            del keywords[""]
            keywords |= {str(name): value for name, value in more.values.items()}
        if not given.is_exact:  # where the arguments land is unknown, as after `**`
            given.values, keywords[""] = [UNKNOWN] * len(given.values), UNKNOWN
        scope.line = node.line
        return self.call(callee, given.values, keywords, is_statement)

    def call(
        self, callee: Value, arguments: list[Value], keywords: dict[str, Value], is_statement: bool = False
    ) -> Value:
        """Call a value."""
        world, kind = self._world, type(callee)
        if kind is Standard or kind is Method:
            return world.library.call(callee, arguments, keywords)
        if kind is Function or kind is Class:
            world.clashes.check_call(callee)
            if keywords and not self._state.unsure and not self._is_neighbour(callee):
                self.check_keywords(callee, keywords)
            if not self._state.unsure and (started := self._started(callee, arguments, keywords)):
                self.enter(*started)
                return Instance(callee, tuple(arguments)) if kind is Class else UNKNOWN
        if kind is Function and not callee.is_wrapped:
            effects = callee.node.effects
            is_wanted = effects & _ALWAYS_FOLLOWED or (
                is_statement and (effects or all(type(each) is str for each in arguments))
            )
            if effects & Effect.EDITS if self._state.unsure else is_wanted:
                return self.enter(callee, arguments, keywords)
        self._lose_track(callee, [*arguments, *keywords.values()])
        if kind is Class and "__new__" not in callee.names:
            return Instance(callee, tuple(arguments))
        return Pending(callee, arguments, keywords) if kind is Function and not callee.is_wrapped else UNKNOWN

    def _started(
        self, callee: Function | Class, arguments: list[Value], keywords: dict[str, Value]
    ) -> tuple[Function, list[Value], dict[str, Value]] | None:
        """The call that the entry's own code makes through a constructor, a launcher or a decorator."""
        stack = self._state.stack
        if not all(scope.is_call for scope in stack[1:]) or stack[-1].module.package:
            return None
        if isinstance(callee, Class):
            made = constructor_of(callee)
            if not (made and made.node.effects & Effect.IMPORTS):
                return None
            self._lose_track(callee, [*arguments, *keywords.values()])  # the object keeps them
            return made, [Instance(callee, tuple(arguments)), *arguments], keywords
        if callee.name in _LAUNCHERS and len(arguments) == 1 and type(arguments[0]) is Function:
            return arguments[0], [], {"": UNKNOWN}
        is_main = callee.is_wrapped and len(stack) == 1 and not (arguments or keywords)
        is_own = callee.scope.module is stack[0].module or not stack[0].module.name
        return (
            (callee, [], {"": UNKNOWN})
            if is_main and is_own and callee.node.effects & Effect.IMPORTS
            else None
        )

    def _is_neighbour(self, callee: Function | Class) -> bool:
        """A release agrees with itself, so calls within one package need no check."""
        module = callee.module if isinstance(callee, Class) else callee.scope.module
        return module.package is self._state.stack[-1].module.package

    def _lose_track(self, callee: Value, arguments: list[Value]) -> None:
        """What a call that is not followed may have done."""
        may_raise = type(callee) is Function and callee.node.effects & (Effect.IMPORTS | Effect.RAISES)
        (self._state.alarm if may_raise else self._state.doubt)()
        edits = type(callee) is Function and callee.node.effects & Effect.EDITS
        for argument in arguments:
            escape(argument)
            if (
                edits
                and type(argument) is str
                and type(named := self._world.modules.named.get(argument)) is Module
            ):
                named.is_open = True
        if edits and "_getframe" in callee.node.text:
            self._state.stack[-1].module.is_open = True

    def forced(self, value: Value) -> Value:
        """The value of a pending call."""
        if type(value) is not Pending:
            return value
        if value.value is ABSENT:
            value.value = UNKNOWN
            function, arguments = value.function, value.arguments
            is_repeatable = not value.keywords and all(type(each) is str for each in arguments)
            key = (id(function), *arguments) if is_repeatable and function.receiver is ABSENT else None
            if key in self._answers:
                value.value = self._answers[key][1]
            else:
                value.value = self.forced(
                    self._state.quietly(self.enter, function, arguments, value.keywords)
                )
            if key and type(value.value) in (
                bool,
                str,
                tuple,
            ):  # `is_torch_available()` is asked all the time
                self._answers[key] = function, value.value
        return value.value

    def routine(self, function: Function) -> Routine | None:
        """The function's parameters and body."""
        node = function.node
        if id(node) not in self._routines:
            self._routines[id(node)] = node, self._world.scripts.routine(node)
        return self._routines[id(node)][1]

    def hands_back(self, decorator: Value) -> bool:
        """Whether a decorator only marks or registers the function that it is given."""
        is_plain = (
            type(decorator) is Function and not decorator.is_wrapped and "def " not in decorator.node.text[9:]
        )
        routine = self.routine(decorator) if is_plain and decorator.node.text.count("return") == 1 else None
        last = routine.body[-1] if routine and routine.body else None
        result = last.value if isinstance(last, script.Leave) else None
        return bool(routine) and isinstance(result, script.Name) and result.parts == routine.positional[:1]  # type: ignore[union-attr]

    def check_keywords(self, callee: Function | Class, keywords: dict[str, Value]) -> None:
        """Fail for a keyword that the function, or the class's constructor, does not take."""
        function = constructor_of(callee) if isinstance(callee, Class) else callee
        if function is None or function.is_wrapped or "**" in function.node.text.partition("):")[0]:
            return
        routine, owner = self.routine(function), function.scope.module.package
        for keyword in keywords if routine and not routine.more and owner else ():
            if keyword and routine and keyword not in routine.named:
                name = callee.name if isinstance(callee, Class) else function.node.name
                self._state.fail(Kind.NO_KEYWORD, f"{name}({keyword}=)", "TypeError", owner)

    def enter(self, function: Function, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        """Follow the function's body now."""
        state, routine = self._state, self.routine(function)
        is_deep = (
            len(self._active) >= _DEEPEST_CALL or sum(node is function.node for node in self._active) > 1
        )
        is_cut = function.node.has_opening
        is_skipped = is_deep or self._world.is_weary or (is_cut and function.scope.module.package)
        if routine is None or routine.body is None or is_skipped:
            self._lose_track(function, [*arguments, *keywords.values()])
            return UNKNOWN
        scope = Scope(function.scope.module, {}, function.scope, function.node.line, is_call=True)
        scope.not_local, scope.yielded = routine.outer, Items([], kind="") if routine.is_generator else None
        is_outermost = state.last_step is None
        state.last_step = state.last_step or state.steps + _STEPS_PER_CALL
        state.stack.append(scope)
        self._active.append(function.node)
        try:
            self._pass(function, routine, arguments, keywords, scope)
            left = self._world.flow.run(routine.body, scope)
        except TooLong:
            if not is_outermost:
                raise
            self._lose_track(function, [*arguments, *keywords.values()])
            return UNKNOWN
        finally:
            state.stack.pop()
            self._active.pop()
            state.last_step = None if is_outermost else state.last_step
        if is_cut:
            self._lose_track(function, [*arguments, *keywords.values()])
            return UNKNOWN
        first, *others = scope.results if left and scope.results else [*scope.results, None]
        for other in others:
            first = merged(self.forced(first), self.forced(other))
        return scope.yielded or first

    def _pass(
        self,
        function: Function,
        routine: Routine,
        arguments: list[Value],
        keywords: dict[str, Value],
        scope: Scope,
    ) -> None:
        given = arguments if function.receiver is ABSENT else [function.receiver, *arguments]
        names, is_open = scope.names, "" in keywords
        names |= dict(zip(routine.positional, given, strict=False))
        names |= {name: value for name, value in keywords.items() if name in routine.named}
        for name in (*routine.positional, *routine.named):
            if name not in names:
                default = None if is_open else routine.defaults.get(name)
                of = self._world.values.of
                names[name] = UNKNOWN if default is None else self._state.quietly(of, default, function.scope)
        if routine.rest:
            names[routine.rest] = UNKNOWN if is_open else tuple(given[len(routine.positional) :])
        if routine.more:
            more = {name: value for name, value in keywords.items() if name and name not in routine.named}
            names[routine.more] = Table(more, not is_open or keywords[""] is ABSENT)

    def suspended(self) -> list[Define]:
        """Set the active calls aside while a module loads, and return them for `resume`."""
        active, self._active = self._active, []
        return active

    def resume(self, active: list[Define]) -> None:
        """Go on with the calls that were set aside."""
        self._active = active


def constructor_of(kind: Class) -> Function | None:
    """The `__init__` that a call of the class is certain to get to."""
    lineage = list(kind.lineage())
    function = member_of(kind, "__init__")
    if not isinstance(function, Function):
        return None
    classes = [each for each in lineage if isinstance(each, Class)]
    owner = next(position for position, each in enumerate(classes) if each.names.get("__init__") is function)
    # A dataclass gets a constructor that no text shows, and a hook or a metaclass may wrap any.
    is_made = any(each.fields for each in classes[:owner])
    is_hooked = any(each.is_open or {"__new__", "__init_subclass__"} & each.names.keys() for each in classes)
    return None if is_made or is_hooked or any(each is UNKNOWN for each in lineage) else function
