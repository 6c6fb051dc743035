"""Calls of the repo's own functions and classes, and calls that leave it."""

import re
from dataclasses import dataclass, field, replace

from valhalla.analyses.config_trace.interpreter.heap import Heap
from valhalla.analyses.config_trace.interpreter.members import Members, bound
from valhalla.analyses.config_trace.interpreter.schemas import Schemas, Style
from valhalla.analyses.config_trace.interpreter.values import (
    ANY_KEY,
    DATA,
    UNKNOWN,
    Bag,
    Class,
    External,
    Function,
    Handover,
    Inclusion,
    Kind,
    Loss,
    Mode,
    Scope,
    Supplied,
    Task,
    Value,
    ValueOf,
    Values,
    bags_in,
)
from valhalla.records.facts import flow

# These record or show an object. A setting that only reaches them changes nothing.
_ONLY_RECORDS = re.compile(
    r"(?:^|\.)(?:\w*print\w*|pformat|debug|info|warn|warning|error|critical|exception|success|log|log_\w+|add_text|"
    r"add_hparams|save_hyperparameters|init_trackers|write|writelines|dump|dumps|safe_dump|save|to_yaml|tabulate|len|"
    r"isinstance|issubclass|type|id|repr|bool|callable|any|all|set_struct|set_readonly|open_dict|read_write|resolve|"
    r"is_\w+|\w*Error|\w*Exception|Wandb\w*|\w+Logger)$|^(?:wandb|swanlab|mlflow|neptune)\."
    r"|^logging\.(?!config\.)"
)
_RUNS_FUNCTION = re.compile(
    r"(?:^|\.)(?:spawn|start_processes|Process|Thread|partial|submit|i?map\w*|starmap\w*|apply\w*|launch|"
    r"notebook_launcher|run_in_executor|to_thread|checkpoint)$"
)
# A name that more methods share, such as `forward`, would spread each argument over the whole program.
_MOST_NAMESAKES = 12


@dataclass(slots=True)
class Arguments:
    """The values that one call passes."""

    line: int
    callee: flow.Expr | None = None
    positional: list[Values] = field(default_factory=list)
    named: dict[str, Values] = field(default_factory=dict)
    starred: list[Value] = field(default_factory=list)
    unpacked: list[Value] = field(default_factory=list)

    @property
    def written(self) -> str:
        """The callee's name in the source."""
        return flow.written(self.callee)

    def at(self, position: int, name: str = "") -> Values:
        """The argument at a position, or else by its keyword."""
        is_given = self.positional and position < len(self.positional)
        return self.positional[position] if is_given else self.named.get(name, ())

    def passed(self) -> list[Value]:
        """Everything but what `**` unpacks."""
        return [
            *(value for values in (*self.positional, *self.named.values()) for value in values),
            *self.starred,
        ]


class Calls:
    """Binds arguments to parameters."""

    def __init__(self, heap: Heap, schemas: Schemas, members: Members) -> None:
        self.heap, self.schemas, self.members, self._program = heap, schemas, members, heap.program
        self.is_settled = False
        #: Steps that pass a bag to something not yet known.
        self.undecided: dict[Task, None] = {}

    def call(self, callees: Values, arguments: Arguments, method: str | None = None) -> Values:
        """Call whatever `callees` may be. `method` is the attribute's name, where one is called."""
        found: list[Value] = []
        own = [callee for callee in callees if isinstance(callee, Function | Class | Bag)]
        for callee in own:
            found += self._call_own(callee, arguments, is_only=len(callees) == 1)
        if outside := [
            each.name for each in callees if type(each) is External and each.name and each is not DATA
        ]:
            found += self.leave(arguments, outside[0], is_library=True)
        elif not own:
            found += self._call_unknown(arguments, method)
        return dict.fromkeys(found)

    def _call_own(self, callee: Function | Class | Bag, arguments: Arguments, is_only: bool) -> Values:
        if isinstance(callee, Function):
            return self._enter(callee, arguments, is_only)
        if isinstance(callee, Class):
            return self._construct(callee.scope, arguments, is_only)
        methods = [
            method
            for name in (("__call__", "forward") if callee.owner else ())
            for method in self.members.read([callee], name, arguments.line, Mode.OPTIONAL)
            if isinstance(method, Function)
        ]
        found = [value for method in methods for value in self._enter(method, arguments, is_only=False)]
        return found if methods else self.leave(arguments, arguments.written)

    def _call_unknown(self, arguments: Arguments, method: str | None) -> Values:
        if not any(isinstance(value, Bag | ValueOf) for value in (*arguments.passed(), *arguments.unpacked)):
            return (UNKNOWN,)
        if not self.is_settled:
            self.undecided[self.heap.task] = None
            return ()
        owner = self.heap.scope.parent
        if owner and arguments.written.startswith("super.") and (bases := self._program.outside_bases(owner)):
            return self.leave(arguments, f"{bases[0]}.{method}")
        namesakes = [] if not method or method.startswith("__") else self._program.methods.get(method, [])
        if not 0 < len(namesakes) <= _MOST_NAMESAKES:
            # What a registry or a factory gives is the repo's own; a method that no class here has is not.
            return self.leave(arguments, arguments.written, is_own=bool(namesakes) or not method)
        # A library's method may go by the same name, and it would take unpacked keys.
        self.heap.escape(arguments.unpacked, arguments.line, Loss.PASSED, arguments.written)
        callees = [bound(Function(scope)) for scope in namesakes]
        return [
            UNKNOWN,
            *(value for callee in callees for value in self._enter(callee, arguments, is_only=False)),
        ]

    def leave(self, arguments: Arguments, to: str, is_library: bool = False, is_own: bool = False) -> Values:
        """Pass the arguments to code that is out of sight."""
        passed = arguments.passed()
        functions = [value for value in passed if isinstance(value, Function | Class)]
        if functions and _RUNS_FUNCTION.search(to):
            return self._call_later(functions, arguments)
        if not any(isinstance(value, Bag | ValueOf) for value in (*passed, *arguments.unpacked)):
            return (UNKNOWN,)
        if not _ONLY_RECORDS.search(to):
            self.heap.escape(passed, arguments.line, Loss.UNTRACED if is_own else Loss.PASSED, to)
            self.heap.escape(
                arguments.unpacked, arguments.line, Loss.UNPACKED if is_library else Loss.PASSED, to
            )
        # A library that is handed a parser adds flags to it, and gives it back.
        return [UNKNOWN, *(bag for bag in bags_in(passed) if bag.kind is Kind.PARSER)]

    def _call_later(self, functions: list[Function | Class], arguments: Arguments) -> Values:
        """A thread, a pool or `partial` calls the function with the other arguments."""
        name, later = (
            arguments.written.rpartition(".")[2],
            replace(arguments, positional=arguments.positional[1:]),
        )
        if rows := [bag for bag in bags_in(arguments.named.get("args", ())) if bag.kind is Kind.ROW]:
            given = [self.heap.lookup(rows[0], place) for place in rows[0].slots]
            rank: list[Values] = [()] if name in ("spawn", "start_processes") else []
            later = Arguments(
                arguments.line, name, [*rank, *given], unpacked=[*arguments.named.get("kwargs", ())]
            )
        elif name not in ("partial", "submit", "to_thread", "checkpoint"):  # any may go to any parameter
            others: list[Value] = [value for value in arguments.passed() if isinstance(value, Bag | ValueOf)]
            later = Arguments(
                arguments.line, name, starred=others, unpacked=[*arguments.named.get("kwargs", ())]
            )
        results = [
            value for function in functions for value in self._call_own(function, later, is_only=False)
        ]
        if name != "partial":
            return [UNKNOWN, *results]
        count = len(later.positional)
        return [
            Function(f.scope, min(f.filled + count, f.scope.head.positional))
            if isinstance(f, Function)
            else UNKNOWN
            if count
            else f
            for f in functions
        ]

    def _enter(self, function: Function, arguments: Arguments, is_only: bool) -> Values:
        heap, scope, head = self.heap, function.scope, function.scope.head
        heap.scope.callees[scope] = None
        parameters = function.parameters
        by_position = [slot.name for slot in parameters[: max(0, head.positional - function.filled)]]
        star = [head.star.name] if head.star else []
        for position, values in enumerate(arguments.positional):
            for name in by_position[position : position + 1] or star:
                heap.put(scope.cells[name], values)
        for name in [*by_position[len(arguments.positional) :], *star] if arguments.starred else ():
            heap.put(scope.cells[name], arguments.starred)
        names = (
            frozenset(slot.name for slot in parameters)
            if arguments.named or arguments.unpacked
            else frozenset()
        )
        for name, values in arguments.named.items():
            if name in names:
                heap.put(scope.cells[name], values)
            elif head.double_star:
                heap.store(self.members.keywords_of(scope), name, values)
        for bag in self._unpacked(arguments):
            place = heap.scope.at(arguments.line)
            heap.task.events.append(Handover(bag, scope, parameters, place, is_only and not head.double_star))
            for slot in parameters:
                heap.put(scope.cells[slot.name], heap.lookup(bag, slot.name))
            if head.double_star:
                heap.include(self.members.keywords_of(scope), bag, Inclusion(names, not is_only))
        return heap.get(scope.cells[flow.RESULT])

    def _unpacked(self, arguments: Arguments) -> list[Bag]:
        parts = [value for value in arguments.unpacked if isinstance(value, ValueOf)]
        self.heap.escape(parts, arguments.line, Loss.UNTRACED)
        return bags_in(arguments.unpacked)

    def _construct(self, owner: Scope, arguments: Arguments, is_only: bool) -> Values:
        instance, style = self.heap.instance(owner), self.schemas.style(owner)
        cell = self._program.class_attribute(owner, "__init__")
        constructors = [value for value in (cell.values if cell else ()) if isinstance(value, Function)]
        if style is Style.HUB or (style and "__init__" not in owner.cells):
            self._fill_fields(owner, arguments, is_only and style is Style.STRICT and not constructors)
        elif constructors:
            self._enter(Function(constructors[-1].scope, filled=1), arguments, is_only)
        else:
            self.leave(
                arguments,
                ".".join(self._program.outside_bases(owner)[:1]) or arguments.written,
                is_library=True,
            )
        if post := self._program.class_attribute(owner, "__post_init__"):
            self.heap.scope.callees |= {
                value.scope: None for value in post.values if isinstance(value, Function)
            }
        return (instance,)

    def _fill_fields(self, owner: Scope, arguments: Arguments, is_closed: bool) -> None:
        heap, fields, place = self.heap, self.schemas.fields(owner), self.heap.scope.at(arguments.line)
        instance = heap.instance(owner)
        for name, values in [*zip(fields, arguments.positional, strict=False), *arguments.named.items()]:
            if name in fields or not is_closed:
                heap.store(instance, name, values)
            else:
                heap.task.events.append(Supplied(name, owner, place))
        if arguments.starred:
            heap.store(instance, ANY_KEY, arguments.starred)
        for bag in self._unpacked(arguments):
            heap.include(instance, bag)
            heap.task.events.append(
                Handover(bag, owner, tuple(slot for _, slot in fields.values()), place, is_closed)
            )
            self.nest(bag, [(scope, slot) for scope, slot in fields.values()], is_closed=False)

    def nest(self, bag: Bag, slots: list[tuple[Scope, flow.Slot]], is_closed: bool) -> None:
        """Fill each slot that is annotated with a schema from the section of its name, as parsers do."""
        for scope, slot in slots:
            sections = [
                part for part in bags_in(self.heap.lookup(bag, slot.name)) if part.kind is Kind.DOCUMENT
            ]
            owners = [each.owner for each in self.members.annotated(scope, slot) if each.owner]
            for owner in filter(self.schemas.style, owners if sections else ()):
                is_strict = is_closed and len(owners) == 1 and self.schemas.style(owner) is Style.STRICT
                self._fill_fields(
                    owner, Arguments(slot.line, unpacked=list(sections)), is_strict and not owner.subclasses
                )
