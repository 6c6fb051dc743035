"""The strings that an expression may be, found by going back from it to where they are written.

The config trace goes forwards and keeps only what may be a key. This asks about a few arguments,
and keeps whole strings with their lines.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple

from valhalla.analyses.config_trace.interpreter.values import Cell, Class, External, Module, Scope
from valhalla.analyses.fetches.given import Given, Text
from valhalla.analyses.fetches.running import Running, owner_of
from valhalla.program.recipes.options import as_attribute
from valhalla.records.facts import flow
from valhalla.records.terms import Reach

# A table of a library's every checkpoint is cut here.
_MOST_VALUES = 60
# Each level takes a dozen of Python's own frames.
_DEEPEST = 30
# Counted in expressions, so that results do not depend on the machine. Real repos take a few thousand.
_MOST_WORK = 50_000
_UNCHANGED = re.compile(
    r"str|list|tuple|sorted|dict|Path|fspath|cached_path|expanduser|abspath|realpath|normpath|resolve|as_posix|"
    r"[lr]?strip|copy|deepcopy|OrderedDict|EasyDict|tqdm|enumerate|vars"
)
_DEFAULTED = ("get", "getenv", "pop", "setdefault", "getattr")
_SETTINGS = re.compile(r"(?i)(?<!kw)args?$|opts?$|options$|flags$|cfg|conf|params$|settings$")
_NOTHING = flow.Opaque()
_FIELD = re.compile(r"\{(\w*)[^{}]*\}|%[sd]")


@dataclass(frozen=True, eq=False)
class Frame:
    """A body, and the call that entered it where only that one is meant."""

    scope: Scope
    caller: "Frame | None" = None
    call: flow.Invoke | None = None


class Holder(NamedTuple):
    """A dict, a tuple in a list, or the call that made an object, where it is written."""

    frame: Frame
    made: flow.Table | flow.Invoke | flow.Mix | flow.Row
    line: int
    reach: Reach = Reach.ALWAYS
    by_main: bool = True

    def under(self, reach: Reach, by_main: bool) -> "Holder":
        """The same, having come one more way."""
        return self._replace(reach=Reach.weakest(self.reach, reach), by_main=self.by_main and by_main)

    def holding(self, values: Iterable["Value"]) -> list["Value"]:
        """What is taken from it is no surer than it is."""
        return [value.under(self.reach, self.by_main) for value in values]


Value = Text | Holder


class Texts:
    """Errs towards too few values: what cannot be followed gives none."""

    def __init__(self, code: Running, given: Given) -> None:
        self._code, self._given = code, given
        self.frame, self._writes = cache(Frame), cache(_writes)
        self._known: dict[object, list[Value]] = {}
        self._depth = self._work = 0

    def of(self, frame: Frame, expr: flow.Expr | None, line: int) -> list[Text]:
        """The strings alone."""
        return self._strings(self._values(frame, expr, line))

    def argument(self, frame: Frame, call: flow.Invoke, position: int | None, *names: str) -> list[Text]:
        """The strings that a call is given at a position, or under one of some names."""
        return self._strings(self._argument(frame, call, position, names) or ())

    def _strings(self, values: Iterable[Value]) -> list[Text]:
        return [value for value in self._untupled(values) if isinstance(value, Text)]

    def _untupled(self, values: Iterable[Value], place: str = "") -> list[Value]:
        """With each tuple's item at a place, or else all its items."""
        found: list[Value] = []
        for value in values:
            if isinstance(value, Holder) and isinstance(value.made, flow.Mix | flow.Row):
                parts = value.made.parts[int(place) :][:1] if place.isdigit() else value.made.parts
                inner = self._values(value.frame, flow.Mix(parts), value.line)
                found += value.holding(
                    self._once((value.frame, id(value.made), place), partial(self._untupled, inner))
                )
            else:
                found.append(value)
        return found

    def _argument(
        self, frame: Frame, call: flow.Invoke, position: int | None, names: Sequence[str]
    ) -> list[Value] | None:
        keywords = dict(call.keywords)
        expr = next((keywords[name] for name in names if name in keywords), None)
        if expr is None and position is not None and 0 <= position < len(call.args):
            expr = call.args[position]
        if expr is not None:
            return self._values(frame, expr, call.line)
        unpacked = (expr for keyword, expr in call.keywords if keyword == "**")
        return [
            v for expr in unpacked for name in names for v in self._key(frame, expr, name, call.line)
        ] or None

    def _values(self, frame: Frame, expr: flow.Expr | None, line: int) -> list[Value]:
        self._work += 1
        if expr is None or self._depth > _DEEPEST or self._work > _MOST_WORK:
            return []
        self._depth += 1
        found = _distinct(self._evaluate(frame, expr, line))
        self._depth -= 1
        return found

    def _once(self, key: object, find: Callable[[], Iterable[Value]]) -> list[Value]:
        if key not in self._known:
            self._known[key] = []  # what depends on itself gains nothing by that
            self._known[key] = _distinct(find())
        return self._known[key]

    def _evaluate(self, frame: Frame, expr: flow.Expr, line: int) -> Iterable[Value]:
        match expr:
            case flow.Const() | flow.Literal():
                return [] if expr == flow.Literal("None") else [self.text(frame.scope, expr.text, line)]
            case str():
                return self._variable(frame, self._code.bodies.cell(frame.scope, expr), expr)
            case flow.Mix():
                return [value for part in expr.parts for value in self._part(frame, part, line)]
            case flow.Row():
                return [Holder(frame, expr, line)]
            case flow.Each():
                return self._each(self._values(frame, expr.base, line), keys=True, values=False)
            case flow.Table():
                return [Holder(frame, expr, expr.line)]
            case flow.Attr():
                return self._attribute(frame, expr)
            case flow.Item():
                return self._item(frame, expr.base, expr.key, expr.line)
            case flow.Pattern():
                return self._pattern(frame, expr, line)
            case flow.Opaque(is_sum=True):
                return self._sum(frame, expr.parts, line)
            case flow.Invoke():
                return self._result(frame, expr)
        return []

    def _part(self, frame: Frame, part: flow.Expr, line: int) -> list[Value]:
        is_tuple = isinstance(part, flow.Mix) and all(isinstance(each, flow.Const) for each in part.parts[:1])
        return (
            [Holder(frame, part, line)]
            if isinstance(part, flow.Mix) and is_tuple
            else self._values(frame, part, line)
        )

    def text(self, scope: Scope, text: str, line: int) -> Text:
        """A string where it is written."""
        return Text(text, self._code.site(scope, line).location)

    def entries(self, scope: Scope) -> Iterator[tuple[Frame, Reach, bool]]:
        """The body once for each caller, so that an id stays with its own file and revision."""
        callers = self._code.callers(scope) if scope.parent and not scope.body.is_class else []
        ways = [self._code.way(at.scope, at.line) for at in callers]
        for at, way in zip(callers[:_MOST_VALUES], ways, strict=False):
            yield Frame(scope, self.frame(at.scope), at.call), *way
        if not any(by_main for _, by_main in ways) or len(callers) > _MOST_VALUES:
            yield self.frame(scope), Reach.ALWAYS, True

    def through(self, scope: Scope, line: int, values: Iterable[Value]) -> list[Value]:
        """Values that depend on a line being run."""
        found: list[Value] = []
        for value in values:
            reach, by_main = self._code.way(scope, line)
            if reach.may_run:
                found.append(value.under(reach, by_main))
        return found

    def _variable(self, frame: Frame, cell: Cell, name: str) -> list[Value]:
        home: Scope | None = frame.scope
        while home and home.cells.get(name) is not cell:
            home = home.parent
        if home and home.parent:
            own = frame if home is frame.scope else self.frame(home)
            return self._once((own, name), lambda: [*self._parameter(own, name), *self._written(own, name)])
        return self._global(cell, name)

    def _global(self, cell: Cell, name: str) -> list[Value]:
        def find() -> list[Value]:
            return [v for s in self._code.sharing(name, cell) for v in self._written(self.frame(s), name)]

        return self._once(cell, find)

    def _written(self, frame: Frame, name: str) -> Iterator[Value]:
        for step in self._writes(frame.scope).get(name, ()):
            yield from self.through(frame.scope, step.line, self._values(frame, step.value, step.line))

    def _parameter(self, frame: Frame, name: str) -> Iterator[Value]:
        scope, body, head = frame.scope, frame.scope.body, frame.scope.head
        slot = next((slot for slot in head.slots if slot.name == name), None)
        if slot is None:
            return
        skipped = not body.is_class and head.slots[0].name in ("self", "cls")
        position = head.slots.index(slot) - skipped if head.slots.index(slot) < head.positional else None
        outer = self.frame(scope.parent or scope)
        default = self._values(outer, slot.default, slot.line)
        if frame.caller and frame.call:
            passed = self._argument(frame.caller, frame.call, position, [name])
            yield from default if passed is None else passed
            return
        callers = self._code.callers(scope) if position != -1 else []
        for at in callers:
            passed = self._argument(self.frame(at.scope), at.call, position, [name])
            yield from self.through(at.scope, at.line, default if passed is None else passed)
        if not any(self._code.way(at.scope, at.line)[1] for at in callers):
            # A user calls it, or a library that makes flags of its parameters does.
            options = (each for each in head.decorators if isinstance(each, flow.Invoke))
            default += (v for each in options if name in _dests(each) for v in self._default(outer, each))
            is_command = not (body.is_class or skipped) or any(
                r.entry == scope.path for r in self._code.repo.recipes
            )
            yield from self._given.flag(scope.path, [name] if is_command else [], default)

    def _default(self, frame: Frame, call: flow.Invoke) -> list[Value]:
        return self._argument(frame, call, None, ["default"]) or []

    def _flag(self, name: str, user: Scope) -> Iterator[Value]:
        """By its name, among the parsers of programs that load the file which reads it."""
        for at in self._code.calls(["add_argument"]):
            if name in (dests := _dests(at.call)) and self._given.run_together(at.scope.path, user.path):
                if flow.constant(dict(at.call.keywords).get("action")) == "store_true":
                    yield self.text(at.scope, str(self._given.is_set(dests)), at.line)
                    continue
                default = self.through(at.scope, at.line, self._default(self.frame(at.scope), at.call))
                yield from self._given.flag(at.scope.path, dests, default)

    def _attribute(self, frame: Frame, expr: flow.Attr) -> Iterable[Value]:
        code, owner, name = self._code, owner_of(frame.scope), expr.name
        named = list(code.named(frame.scope, expr.base))
        if modules := [value for value in named if isinstance(value, Module)]:
            return [v for module in modules for v in self._global(code.bodies.member(module, name), name)]
        classes = [value.scope for value in named if isinstance(value, Class)]
        if owner and expr.base in ("self", "cls"):
            classes = code.family(owner)
        if classes:
            return [v for each in classes for v in self._field(each, name)]
        return (
            []
            if any(isinstance(v, External) for v in named)
            else self._key(frame, expr.base, name, expr.line)
        )

    def _field(self, owner: Scope, name: str) -> list[Value]:
        def find() -> Iterator[Value]:
            if name in owner.cells:
                own = self.frame(owner)
                is_field = any(slot.name == name for slot in owner.head.slots)
                yield from (self._parameter(own, name) if is_field else self._written(own, name))
            for scope in (each for each in self._code.using(name, owner.path) if owner_of(each) is owner):
                yield from self._written(self.frame(scope), f"self.{name}")

        return self._once((owner, name), find)

    def _key(self, frame: Frame, base: flow.Expr, name: str, line: int) -> list[Value]:
        """`base.name` or `base["name"]`."""
        return self._once((frame, id(base), name), lambda: self._look_up(frame, base, name, line))

    def _look_up(self, frame: Frame, base: flow.Expr, name: str, line: int) -> list[Value]:
        """Settings that are not seen being made are looked up by the name alone."""
        found: list[Value] = []
        for holder in (value for value in self._values(frame, base, line) if isinstance(value, Holder)):
            if isinstance(holder.made, flow.Table):
                found += self._entries(holder, [name])
            elif not isinstance(holder.made, flow.Invoke):
                continue
            elif (passed := self._argument(holder.frame, holder.made, None, [name])) is not None:
                found += holder.holding(self.through(holder.frame.scope, holder.line, passed))
            else:
                for made in self._code.callees(holder.frame.scope, holder.made.callee):
                    lineage = self._code.among(self._code.bodies.lineage(made))
                    found += (v for each in lineage for v in self._field(each, name))
        if found or not _SETTINGS.search(flow.written(base)):
            return found
        scope = frame.scope
        given = self._once((scope.path, name), lambda: [*self._flag(name, scope)] or self._given.key(name))
        return [*given, *self._written(frame, f"{flow.written(base)}.{name}")]

    def _item(self, frame: Frame, base: flow.Expr, key: flow.Expr, line: int) -> list[Value]:
        if isinstance(key, flow.Const):
            return self._key(frame, base, key.text, line)
        holders = self._values(frame, base, line)
        if isinstance(key, flow.Literal):  # a list stands for its items
            return [] if key.text == ":" else self._untupled(holders, key.text[:3])
        tables = [each for each in holders if isinstance(each, Holder) and isinstance(each.made, flow.Table)]
        keys = self.of(frame, key, line) if tables else []
        chosen = [
            value.under(key.reach, key.by_main)
            for key in keys
            for table in tables
            for value in self._entries(table, [key.text])
        ]
        others = self._each(holders, keys=False, values=True)
        is_settled = any(key.by_main and "*" not in key.text for key in keys)
        return chosen + [v.under(Reach.CONDITIONAL, not is_settled) for v in others]

    def _entries(self, holder: Holder, keys: Sequence[str] | None) -> Iterator[Value]:
        if isinstance(table := holder.made, flow.Table):
            for (key, value), line in zip(table.entries, table.lines or [table.line], strict=False):
                if keys is None or flow.constant(key) in keys:
                    yield from holder.holding(self._values(holder.frame, value, line))

    def _each(self, holders: Iterable[Value], keys: bool, values: bool) -> list[Value]:
        found: list[Value] = []
        for holder in holders:
            if isinstance(holder, Holder) and isinstance(table := holder.made, flow.Table):
                named = (key for key, _ in table.entries if keys)
                found += (value for key in named for value in self._values(holder.frame, key, table.line))
                # A list of dicts stands for its items too.
                found += self._entries(holder, None) if values else [holder]
            else:
                found.append(holder)
        return found

    def _pattern(self, frame: Frame, expr: flow.Pattern, line: int) -> list[Text]:
        match expr:
            case flow.Pattern(text="*", parts=(flow.Mix(parts=(flow.Const(text=text), *rest)),)) if (
                "%" in text
            ):
                parts = rest[0].parts if len(rest) == 1 and isinstance(rest[0], flow.Mix) else rest
                return self._filled(frame, _FIELD.sub("*", text), parts, line)
        return self._filled(frame, expr.text, list(_blanks(expr)), line)

    def _sum(self, frame: Frame, parts: Sequence[flow.Expr], line: int) -> list[Text]:
        """It is not known whether `+` or `/` joins the parts, so the first must show that."""
        first = [each.text for each in self.of(frame, parts[0], line)]
        if not first or not all("/" in text for text in first):
            return []
        is_prefix = all("://" in text or text.endswith("/") for text in first)
        return self._filled(frame, ("" if is_prefix else "/").join("*" * len(parts)), parts, line)

    def _filled(self, frame: Frame, text: str, parts: Sequence[flow.Expr | None], line: int) -> list[Text]:
        """Each way to fill the stars. The result is cited where its longest piece is written."""
        own, pieces = self.text(frame.scope, text, line), text.split("*")
        if len(pieces) != len(parts) + 1:
            return [own]
        choices = [self.of(frame, part, line) or [own._replace(text="*")] for part in parts]
        found = []
        for chosen in islice(_together(parts, choices, own._replace(text="*")), _MOST_VALUES):
            whole = max((own, *chosen), key=lambda each: len(each.text.strip("*/")))
            for each in chosen:
                whole = whole.under(each.reach, each.by_main)
            words = (each.text + piece for each, piece in zip(chosen, pieces[1:], strict=True))
            found.append(whole._replace(text=re.sub(r"\*+", "*", pieces[0] + "".join(words))[:500]))
        return found

    def _result(self, frame: Frame, call: flow.Invoke) -> Iterable[Value]:
        name, line = flow.written(call.callee).rpartition(".")[2], call.line
        receiver = call.callee.base if isinstance(call.callee, flow.Attr) else None
        if name in ("join", "urljoin") and len(call.args) > 1:
            joined = self._filled(frame, "/".join("*" * len(call.args)), call.args, line)
            return [each._replace(text=re.sub(r"(?<!:)//+", "/", each.text)) for each in joined]
        if name == "format" and receiver:
            return [
                each for text in self.of(frame, receiver, line) for each in self._formatted(frame, text, call)
            ]
        if name in ("items", "values", "keys") and receiver:
            return self._each(self._values(frame, receiver, line), name != "values", name != "keys")
        if name in _DEFAULTED and call.args:
            base, *rest = call.args if name == "getattr" else (receiver or _NOTHING, *call.args)
            found = self._item(frame, base, rest[0], line) if rest else []
            return found + (self._argument(frame, call, 1 + (name == "getattr"), ["default"]) or [])
        if name in ("field", "Field", "Option", "Argument", "Input"):
            return self._argument(frame, call, 0, ["default", "default_factory"]) or []
        if _UNCHANGED.fullmatch(name) and not call.keywords:
            return self._values(frame, call.args[0] if call.args and "strip" not in name else receiver, line)
        callees = self._code.callees(frame.scope, call.callee)
        if not callees or callees[0].body.is_class:
            return [Holder(frame, call, line)] if callees or call.keywords else []
        return [value for callee in callees for value in self._returned(frame, call, callee)]

    def _returned(self, frame: Frame, call: flow.Invoke, callee: Scope) -> list[Value]:
        inner = Frame(callee, frame, call)
        outer: Frame | None = frame
        while outer:
            if outer.scope is callee:
                return []
            outer = outer.caller
        return self._once((frame, id(call), callee), lambda: self._written(inner, flow.RESULT))

    def _formatted(self, frame: Frame, text: Text, call: flow.Invoke) -> list[Text]:
        places = iter(range(len(text.text)))
        fields = [found[1] or str(next(places)) for found in _FIELD.finditer(text.text)]
        parts = [call.argument(int(name[:3]) if name.isdigit() else len(call.args), name) for name in fields]
        found = self._filled(frame, _FIELD.sub("*", text.text), parts, call.line)
        return [each.under(text.reach, text.by_main)._replace(location=text.location) for each in found]


def _together(
    parts: Sequence[flow.Expr | None], choices: Sequence[list[Text]], star: Text
) -> Iterator[Sequence[Text]]:
    """Which values of two parts go with each other is not known, so only one part may vary."""
    keys = [part if isinstance(part, str) else place for place, part in enumerate(parts)]
    options = dict(zip(keys, choices, strict=True))
    varying = [key for key, values in options.items() if len(values) > 1]
    if len(varying) > 1:
        sure = {key: [each for each in options[key] if each.by_main] for key in varying}
        lead = max(varying, key=lambda key: "://" in options[key][0].text)
        blurred = options | {key: [star] for key in varying if key != lead}
        is_settled = all(sure.values()) and sum(len(values) > 1 for values in sure.values()) < 2
        options = options | sure if is_settled else blurred
    for values in product(*options.values()):
        chosen = dict(zip(options, values, strict=True))
        yield [chosen[key] for key in keys]


def _writes(scope: Scope) -> dict[str, list[flow.Step]]:
    """A body's steps, by the variable or `base.name` that they set. A dict's keys count as the dict."""
    found = defaultdict(list)
    for step in scope.steps:
        for target in step.targets:
            found[flow.written(target) if not isinstance(target, str) else target].append(step)
    return found


def _blanks(pattern: flow.Pattern) -> Iterator[flow.Expr]:
    for part in pattern.parts:
        yield from _blanks(part) if isinstance(part, flow.Pattern) else [part]


def _dests(call: flow.Invoke) -> list[str]:
    """The names of a flag, as attributes."""
    names = map(flow.constant, (*call.args, dict(call.keywords).get("dest")))
    return [as_attribute(name) for name in names if name]


def _distinct(values: Iterable[Value]) -> list[Value]:
    """The main recipe's first, so that the cut spares them."""
    found: dict[object, Value] = {}
    for value in sorted(values, key=lambda v: (not v.by_main, v.reach.rank)):
        found.setdefault(value.text if isinstance(value, Text) else (value.frame, id(value.made)), value)
    return list(found.values())[:_MOST_VALUES]
