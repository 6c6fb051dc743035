"""Follows one value backwards, through variables, attributes, calls and files, to where it may come from."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from valhalla.analyses.bodies.contents import At, spelled
from valhalla.analyses.config_trace.interpreter.flags import flag_definition, option_definition
from valhalla.analyses.config_trace.interpreter.values import Class, Module, Scope
from valhalla.analyses.exposure import sources
from valhalla.analyses.exposure.files import Files, may_rename, opened_by
from valhalla.analyses.exposure.handlers import Sent, sent_to
from valhalla.analyses.exposure.meanings import Instance, Meanings, argument_for
from valhalla.analyses.exposure.sources import Source
from valhalla.analyses.repo import Repo
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Expr, Invoke, Slot, direct, last_name, within

# For one value. The longest real flows take a few hundred; past this its origin is unknown.
_MOST_STEPS = 1500
_MOST_NESTED = 4  # calls that are entered, and keys that are waited for
_SEARCHES = ("search", "match", "fullmatch", "findall", "finditer")
_VALIDATES = re.compile(r"(?i)match$|valid|check|verif|sanit|safe|allow")
_NOT_GENERATED = re.compile(r"(?i)label|input|target|prompt")
_TESTS_TEXT = ("isdigit", "isnumeric", "isdecimal", "isalnum", "isalpha", "isidentifier")

Hop = tuple[Scope, int]


class Origin(NamedTuple):
    """One end of the search."""

    source: Source
    hops: tuple[Hop, ...]  # the lines from here to the value
    text: str = ""  # of a constant
    flag: str = ""  # that has this constant as its default
    is_sure: bool = True  # no step rests on a name alone, and no test of the value was seen
    called: frozenset[Scope] = frozenset()  # the functions that a line among the hops calls
    is_file: bool = False  # it gives the path, and the value is in the file
    is_inert: bool = False  # the file's name shows a format that is no pickle


class _Lead(NamedTuple):
    """An expression that the value may come from."""

    at: At
    hops: tuple[Hop, ...]
    keys: tuple[str, ...] = ()  # the part of it that is wanted, innermost last
    is_path: bool = False  # the value is in the file that it names
    entered: tuple[At, ...] = ()  # the calls whose result is being looked for
    flag: str = ""
    is_sure: bool = True
    called: frozenset[Scope] = frozenset()
    is_inert: bool | None = None  # None until a step gives the file its name

    def to(self, expr: Expr, *keys: str) -> "_Lead":
        return self._replace(at=self.at.to(expr), keys=keys[-_MOST_NESTED:])

    def via(self, at: At) -> "_Lead":
        return self._replace(at=at, hops=((at.scope, at.line), *self.hops))

    def end(self, source: Source, text: str = "") -> Origin:
        if self.is_path and source in (Source.REQUEST, Source.MODEL, Source.CHECKPOINT):
            source = Source.CHOSEN_FILE if source is Source.REQUEST else Source.UNKNOWN
        if source is not Source.REQUEST and source.is_untrusted and self.key in sources.MEASURES:
            source = Source.UNKNOWN
        is_inert = bool(self.is_inert)
        return Origin(source, self.hops, text, self.flag, self.is_sure, self.called, self.is_path, is_inert)

    @property
    def key(self) -> str:
        return self.keys[-1] if self.keys else ""


_Found = Iterator[_Lead | Origin]


class Origins:
    """It starts from the few places that matter, so its cost follows their number and not the repo's size."""

    def __init__(self, repo: Repo) -> None:
        self._code, self._conditions, self._graph = repo.view(Meanings), repo.conditions, repo.graph
        self._files, self._is_busy = Files(self._code), False
        self._flags, self._tested = cache(self._flags_by_name), cache(self._tested_in)

    def of(self, at: At, is_path: bool = False) -> list[Origin]:
        """The nearest first. With `is_path`, those of the file that the expression names or has open."""
        start = _Lead(at, ((at.scope, at.line),), is_path=is_path)
        pending, found = deque([start]), []
        seen: set[object] = set()
        while pending and len(seen) < _MOST_STEPS:
            lead = pending.popleft()
            key = lead.at, lead.keys, lead.is_path, lead.entered[-1:], lead.is_sure, lead.is_inert
            if key not in seen:
                seen.add(key)
                for each in list(self._follow(lead)) or [lead.end(Source.UNKNOWN)]:
                    if isinstance(each, Origin):
                        found.append(each)
                    else:
                        pending.append(each)
        found += [start.end(Source.UNKNOWN)] if pending or not found else []
        return [each._replace(source=Source.PINNED) if self._is_checked(each) else each for each in found]

    def _is_checked(self, origin: Origin) -> bool:
        return origin.source is Source.DOWNLOAD and any(self._files.checks(scope) for scope, _ in origin.hops)

    def _follow(self, lead: _Lead) -> _Found:
        expr = lead.at.expr
        if lead.is_path and lead.is_inert is None:
            is_inert = self._files.is_inert(lead.at)
            lead = lead._replace(is_inert=is_inert) if is_inert or may_rename(expr) else lead
        if lead.is_path and (written := self._files.written_to(lead.at)):
            for source, at, is_sure in written:
                onward = lead.via(at)._replace(is_path=False, keys=(), is_sure=lead.is_sure and is_sure)
                yield onward.end(source) if source else onward
            return
        if lead.is_sure and type(expr) is not Invoke and spelled(expr) in self._tested(lead.at.scope):
            lead = lead._replace(is_sure=False)
        match expr:
            case str():
                yield from self._name(lead, expr)
            case flow.Const() | flow.Literal():
                yield lead.end(Source.FIXED, expr.text)
            case flow.Attr():
                yield from self._attribute(lead, expr)
            case flow.Item():
                key = flow.constant(expr.key)
                yield lead.to(expr.base, *lead.keys, *([] if key == ":" else [key or ""]))
            case Invoke():
                yield from self._call(lead, direct(expr))
            case flow.Each():
                yield lead.to(expr.base, *lead.keys)
            case flow.Row() if lead.key.isdigit():
                yield from (lead.to(part, *lead.keys[:-1]) for part in expr.parts[int(lead.key) :][:1])
            case flow.Mix() | flow.Row():
                # A list does not keep its places apart.
                is_sure = lead.is_sure and not (lead.key.isdigit() and len(expr.parts) > 1)
                yield from (lead.to(part, *lead.keys)._replace(is_sure=is_sure) for part in expr.parts)
            case flow.Table():
                yield from self._entries(lead, ((flow.constant(key), value) for key, value in expr.entries))
            case flow.Pattern():
                yield lead.end(Source.FIXED, expr.text)
                yield from map(lead.to, expr.parts)
            case flow.Opaque(is_sum=True):
                yield from map(lead.to, expr.parts)

    def _entries(self, lead: _Lead, entries: Iterable[tuple[str | None, Expr]]) -> _Found:
        wanted = lead.key.lstrip(".")
        for key, value in entries:
            if not wanted or key == wanted:
                yield lead.to(value, *lead.keys[:-1])
            elif key is None:
                yield lead.to(value, *lead.keys)._replace(is_sure=False)

    def _tested_in(self, scope: Scope) -> set[str]:
        """What the body holds against a list or a pattern, which may keep code out."""
        found = []
        for step in scope.steps:
            for each in within(step.value) if not step.targets else ():
                if isinstance(each, flow.Has):
                    found.append(each.key)
                elif isinstance(each, Invoke) and _VALIDATES.search(last_name(each.callee)):
                    found += each.args
                elif isinstance(each, Invoke) and isinstance(method := each.callee, flow.Attr):
                    found += [method.base] if method.name in _TESTS_TEXT else []
        return set(map(spelled, found))

    def _name(self, lead: _Lead, name: str) -> _Found:
        scope = lead.at.scope
        if home := self._code.home(scope, name):
            yield from self._variable(lead, *home)
        else:
            yield from self._from_library(lead, self._code.library_names(scope, name))

    def _variable(self, lead: _Lead, scope: Scope, name: str) -> _Found:
        given, is_replaced = self._code.given(scope, name), False
        if scope is lead.at.scope:
            given, is_replaced = self._latest(lead.at, name, given)
        for at in given:
            yield lead.via(at)._replace(entered=lead.entered if at.scope is lead.at.scope else ())
        slot = next((slot for slot in scope.head.slots if slot.name == name), None)
        if slot and not is_replaced and not scope.body.is_class:
            yield from self._parameter(lead, scope, slot)

    def _latest(self, use: At, name: str, given: list[At]) -> tuple[list[At], bool]:
        """What may still be in a variable at a step, and whether its first value is certainly gone."""
        writes = self._code.contents(use.scope).writes.get(name, [])
        here = self._conditions.at(use.scope.path, use.line).terms
        for last in (at for at in reversed(writes) if at.step < use.step):
            terms = self._conditions.at(use.scope.path, last.line).terms
            if terms == here[: len(terms)] and last.expr != flow.Literal("None"):
                return [a for a in given if a.scope is not use.scope or last.step <= a.step < use.step], True
        return [at for at in given if at.scope is not use.scope or at.step < use.step], False

    def _parameter(self, lead: _Lead, function: Scope, slot: Slot) -> _Found:
        code, outer = self._code, function.parent or function
        lead = lead._replace(hops=((function, function.body.line), *lead.hops))
        if lead.entered and function in code.callees(lead.entered[-1])[0]:
            callers, lead = [(lead.entered[-1], True)], lead._replace(entered=lead.entered[:-1])
        else:
            callers, lead = code.callers(function), lead._replace(entered=())
            if sent := sent_to(code, function, slot, lead.key.lstrip(".")):
                visit = lead._replace(hops=(sent[1:], *lead.hops))
                if sent[0] is Sent.VALUE or lead.is_path:
                    yield visit._replace(is_path=lead.is_path and sent[0] is Sent.VALUE).end(Source.REQUEST)
        passed = [(at, is_sure, argument_for(at.call, function, slot.name)) for at, is_sure in callers]
        for at, is_sure, expr in passed:
            if expr is not None:
                called = lead.called | {function} if at.scope is not function else lead.called
                yield lead.via(at)._replace(at=at.to(expr), is_sure=lead.is_sure and is_sure, called=called)
        options = (each for each in function.head.decorators if flow.written(each) == "click.option")
        for option in (each for each in options if isinstance(each, Invoke)):
            if (defined := option_definition(option, outer.at(option.line))) and defined.name == slot.name:
                yield from self._flag(lead, At(outer, outer.body.step_count, option), defined.flags)
                return
        is_left_out = [expr is None and "**" not in dict(at.call.keywords) for at, _, expr in passed]
        if slot.default is not None and (any(is_left_out) or not callers):
            yield lead._replace(at=At(outer, outer.body.step_count, slot.default))
        if not callers:
            yield lead.end(Source.UNKNOWN if slot.default is None else Source.USER)

    def _attribute(self, lead: _Lead, expr: flow.Attr) -> _Found:
        code, scope = self._code, lead.at.scope
        if found := list(self._from_library(lead, code.library_names(scope, expr))):
            yield from found
            return
        given = code.contents(scope).writes.get(spelled(expr), [])
        given, is_replaced = self._latest(lead.at, spelled(expr), given)
        for base in [] if is_replaced else code.meanings(scope, expr.base):
            if isinstance(base, Module) and (home := code.home_of(code.bodies.member(base, expr.name))):
                yield from self._variable(lead, *home)
            elif isinstance(base, Instance | Class):
                given = [*given, *code.fields(base.scope, expr.name)]
        yield from (lead.via(at)._replace(entered=()) for at in given)
        if expr.base != "self" and not is_replaced:
            is_path = lead.is_path and expr.name not in ("file", "stream", "raw")
            yield lead.to(expr.base, *lead.keys, f".{expr.name}")._replace(is_path=is_path)

    def _from_library(self, lead: _Lead, names: list[str]) -> Iterator[Origin]:
        for name in names:
            if sources.REQUEST.fullmatch(name):
                yield lead._replace(is_path=lead.is_path and ".files" not in name).end(Source.REQUEST)
            elif sources.USER.fullmatch(name):
                yield lead.end(Source.USER)

    def _call(self, lead: _Lead, call: Invoke) -> _Found:
        code, at = self._code, lead.at.to(call)
        names, here = code.library_names(at.scope, call.callee), lead.via(at)
        callees, is_sure = code.callees(at)
        if source := self._source(lead, at, names, is_own=bool(callees) and is_sure):
            here = here._replace(is_sure=here.is_sure and not self._is_doubtful(at, names))
            yield here._replace(is_path=lead.is_path and source is Source.MODEL).end(source)
        elif last_name(call.callee) in ("parse_args", "parse_known_args") and not (callees and is_sure):
            yield from self._parsed(here)
        elif found := list(self._from_library(here, names)):
            yield from found
            yield from map(lead.to, call.args[1:2] if found[0].source is Source.USER else ())  # its default
        elif (passed := self._passed_on(lead, call, names[0] if names else "")) and not (callees and is_sure):
            yield from passed
        elif classes := [m.scope for m in code.meanings(at.scope, call.callee) if isinstance(m, Class)]:
            fields = zip((slot.name for slot in classes[0].head.slots), call.args, strict=False)
            yield from self._entries(lead, (*fields, *call.keywords)) if lead.key and not callees else ()
        elif len(lead.entered) < _MOST_NESTED:
            inside = here._replace(entered=(*lead.entered, at), is_sure=lead.is_sure and is_sure)
            inside = inside._replace(called=lead.called.union(c for c in callees if c is not at.scope))
            yield from (inside.via(each) for callee in callees for each in code.given(callee, flow.RESULT))

    def _source(self, lead: _Lead, at: At, names: list[str], is_own: bool) -> Source | None:
        for name in names:
            if sources.RESPONSE.fullmatch(name) or (lead.is_path and sources.downloads_file(name)):
                return self._files.download(at)
            for pattern, source in (
                (sources.UPLOAD, Source.REQUEST),
                (sources.MODEL, Source.MODEL),
                (sources.CHECKPOINT, Source.UNKNOWN if lead.is_path else Source.CHECKPOINT),
            ):
                if pattern.fullmatch(name):
                    return source
        is_model = sources.MODEL_AS_WRITTEN.fullmatch(flow.written(at.expr))
        return Source.MODEL if is_model and not is_own else None

    def _is_doubtful(self, at: At, names: list[str]) -> bool:
        """An address that the code does not spell may be the user's own, and tokens may be a dataset's."""
        first = at.call.argument(0, "url")
        if first and any(map(sources.RESPONSE.fullmatch, names)) and not self._is_busy:
            self._is_busy = True  # a page may give the address of the next
            texts = [each.text for each in self.of(at.to(first)) if "://" in each.text]
            self._is_busy = False
            return not texts or any(map(sources.NEARBY.fullmatch, texts))
        return last_name(at.call.callee).endswith("decode") and bool(
            _NOT_GENERATED.search(flow.written(first))
        )

    def _passed_on(self, lead: _Lead, call: Invoke, name: str) -> list[_Lead]:
        """The arguments, or the object, whose text a library's call hands on."""
        first, method = call.args[:1], call.callee if isinstance(call.callee, flow.Attr) else None
        if sources.OPENS.fullmatch(name):
            keywords = dict(call.keywords)
            named = [*first, *(keywords[key] for key in ("file", "name") if key in keywords)]
            held = [lead.to(keywords["fileobj"])._replace(is_path=False)] if "fileobj" in keywords else []
            return held or [lead.to(each)._replace(is_path=True) for each in named]
        if sources.IN_MEMORY.fullmatch(name):
            return [lead.to(each)._replace(is_path=False) for each in first]
        if sources.RESHAPES.fullmatch(name):
            return [lead.to(each, *lead.keys) for each in first]
        if sources.JOINS.fullmatch(name):
            return list(map(lead.to, call.args))
        if name in ("zip", "enumerate") and lead.key.isdigit():
            places = call.args if name == "zip" else (flow.Literal("0"), *first)
            return [lead.to(each, *lead.keys[:-1]) for each in places[int(lead.key) :][:1]]
        if name.startswith(("re.", "regex.")) and name.rpartition(".")[2] in (*_SEARCHES, "sub", "split"):
            return self._matched(lead, call, name)
        if method is None:
            return []
        if method.name in ("get", "pop") and first:
            key = flow.constant(first[0]) or ""
            return [lead.to(method.base, *lead.keys, key), *(lead.to(e, *lead.keys) for e in call.args[1:2])]
        if method.name in ("format", "join", "joinpath"):
            return list(map(lead.to, (method.base, *call.args, *(value for _, value in call.keywords))))
        if method.name in ("read_text", "read_bytes", "open"):
            return [lead.to(opened_by(call))._replace(is_path=True)]
        if method.name in sources.READING_METHODS:
            return [lead.to(method.base)._replace(is_path=lead.is_path and method.name != "read")]
        return [lead.to(method.base)] if method.name in sources.RESHAPING_METHODS else []

    def _matched(self, lead: _Lead, call: Invoke, name: str) -> list[_Lead]:
        """The text that is searched, unless the pattern lets only digits or a word through."""
        is_compiled, is_change = "compile()" in name, not name.endswith(_SEARCHES)
        position = (not is_compiled) + name.endswith("sub")
        texts = [lead.to(each) for each in call.args[position : position + 1]]
        held = (
            call.callee.base
            if is_compiled and isinstance(call.callee, flow.Attr)
            else call.argument(0, "pattern")
        )
        home = self._code.home(lead.at.scope, held) if isinstance(held, str) else None
        written = [at.expr for at in self._code.given(*home)] if home else [held] if held else []
        patterns = [
            e.text for each in written for e in within(each) if isinstance(e, flow.Const | flow.Pattern)
        ]
        if is_change:  # taking out all but some characters is a filter
            return [] if any(re.match(r"\[\^|\\[WD]", each) for each in patterns) else texts
        if not patterns:
            return [each._replace(is_sure=False) for each in texts]
        return texts if any(map(sources.passes_code, patterns)) else []

    def _parsed(self, lead: _Lead) -> _Found:
        """The default of the flag that is wanted, from the parser's file or one that it imports."""
        path = lead.at.scope.path
        name = next((key[1:] for key in reversed(lead.keys) if key.startswith(".")), "")
        imported = sorted(self._graph.whole.successors(path)) if path in self._graph.whole else []
        defined = (self._flags(each).get(name) for each in (path, *imported))
        flag = next(filter(None, defined), None)
        yield from self._flag(lead, *flag) if flag else [lead.end(Source.USER)]

    def _flag(self, lead: _Lead, at: At, flags: tuple[str, ...]) -> _Found:
        lead, options = lead.via(at)._replace(flag=max(flags, key=len, default="")), dict(at.call.keywords)
        yield lead.end(Source.USER)
        is_on = flow.constant(options.get("action")) == "store_false"
        yield lead.to(options.get("default", flow.Literal("True" if is_on else "None")))

    def _flags_by_name(self, path: str) -> dict[str, tuple[At, tuple[str, ...]]]:
        calls = self._code.calls(["add_argument"], path)
        defined = ((at, flag_definition(at.call, at.scope.at(at.line))[0]) for at in calls)
        return {each.name: (at, each.flags) for at, each in defined if each}
