"""What the code itself puts into a file that it reads later."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from valhalla.analyses.bodies.contents import At, spelled
from valhalla.analyses.config_trace.interpreter.values import Scope
from valhalla.analyses.exposure import sources
from valhalla.analyses.exposure.meanings import Meanings
from valhalla.analyses.exposure.sources import Source
from valhalla.knowledge.downloads import format_of
from valhalla.records.facts import flow
from valhalla.records.facts.flow import Expr, Invoke, last_name, parts_of, within

_FETCHES = re.compile(r"(?i)download|urlretrieve|from_url")
_CHECKSUM = re.compile(r"(?i)sha\d|md5|checksum|hash_prefix|_hash$|file_digest|integrity")
_WRITES = re.compile(rb"(?i)download|retrieve|from_url|dump|save|to_pickle|write|copyfile")
_LOOKS_FOR_FILE = ("exists", "isfile", "is_file")
_SAVES = {"dump": 1, "save": 1, "to_pickle": 0}
_MOVING = ("None", "main", "master")
_TEXT_ENDINGS = (".json", ".jsonl", ".yaml", ".yml", ".txt", ".csv", ".tsv")
_DEEPEST_NAME = 4
_RENAMES = ("join", "joinpath", "urljoin", "format", "replace", "removesuffix", "rstrip", "splitext", "glob")


class Written(NamedTuple):
    """A call that fills a file; with no source, the expression that it writes."""

    source: Source | None
    at: At
    is_sure: bool = True


class Files:
    """Two paths are one where they are written alike, in one function or of shared names."""

    def __init__(self, code: Meanings) -> None:
        self._code, self._writers = code, cache(self._writers_in)

    def written_to(self, path: At) -> list[Written]:
        """What fills the file at this path."""
        code, scope = self._code, path.scope
        found = self._writers(scope.path).get(spelled(path.expr), [])
        names = (
            [each for each in within(path.expr) if isinstance(each, str) and each != "self"] if found else []
        )
        is_shared = not any(scope.parent and name in scope.body.names for name in names)
        found = [each for each in found if is_shared or each.at.scope is scope]
        # A converter saves over the file that it was given, and a cache is looked for first.
        is_cache = not last_name(path.expr) or any(n in code.contents(scope).calls for n in _LOOKS_FOR_FILE)
        return [each for each in found if is_cache or each.source is not Source.OWN_FILE]

    def is_inert(self, path: At, depth: int = 0) -> bool:
        """Whether every name that the path may end in shows a format that is no pickle."""
        code, expr, names = self._code, path.expr, list[At]()
        match expr:
            case flow.Const() | flow.Pattern():
                name = expr.text.partition("?")[0].lower()
                return name.endswith(_TEXT_ENDINGS) or format_of(name) not in (None, "pickle")
            case flow.Opaque(is_sum=True):
                names = [path.to(each) for each in expr.parts[-1:]]
            case str() if home := code.home(path.scope, expr):
                is_parameter = any(slot.name == expr for slot in home[0].head.slots)
                names = [] if is_parameter else code.given(*home)
            case Invoke():
                called = code.library_names(path.scope, expr.callee)
                if any(map(sources.JOINS.fullmatch, called)):
                    names = [path.to(each) for each in expr.args[-1:]]
                else:
                    names = [path.to(e) for e in (sources.file_named(name, expr) for name in called) if e]
        return depth < _DEEPEST_NAME and bool(names) and all(self.is_inert(at, depth + 1) for at in names)

    def download(self, at: At) -> Source:
        """Whether a commit or a checksum fixes what a call fetches."""
        options = dict(at.call.keywords)
        revision = options.get("revision")
        is_pinned = isinstance(revision, str | flow.Const) and flow.constant(revision) not in _MOVING
        is_checked = any(map(_CHECKSUM.search, options)) or any(map(self.checks, self._code.callees(at)[0]))
        return Source.PINNED if is_checked or is_pinned else Source.DOWNLOAD

    def checks(self, scope: Scope) -> bool:
        """Whether a body takes a checksum. That of a text is only a name in a cache."""
        calls = self._code.contents(scope).calls
        hashed = (at.call.args[:1] for name in calls if _CHECKSUM.search(name) for at in calls[name])
        return any(not given or not flow.written(given[0]).endswith("encode") for given in hashed)

    def _writers_in(self, path: str) -> dict[str, list[Written]]:
        code, found = self._code, defaultdict(list)
        for scope in (scope for unit in code.units_in(path) for scope in unit.scopes):
            if _WRITES.search(bytes(scope.body.packed_steps)):
                for at in chain.from_iterable(code.contents(scope).calls.values()):
                    for target, written in self._fills(at):
                        for each in self._paths(at.to(target)):
                            found[spelled(each)].append(written)
        return found

    def _fills(self, at: At) -> Iterator[tuple[Expr, Written]]:
        call, name = at.call, last_name(at.call.callee)
        base = call.callee.base if isinstance(call.callee, flow.Attr) else None
        if _FETCHES.search(name):
            callees = map(self._code.contents, self._code.callees(at)[0])
            inside = [at, *(each for callee in callees for calls in callee.calls.values() for each in calls)]
            names = (each for a in inside for each in self._code.library_names(a.scope, a.call.callee))
            is_sure = any(sources.downloads_file(each) or sources.RESPONSE.fullmatch(each) for each in names)
            targets = (each for each in parts_of(call)[1:] if not isinstance(each, flow.Literal))
            yield from ((each, Written(self.download(at), at, is_sure)) for each in targets)
        elif name in ("write", "write_bytes", "write_text") and base and call.args:
            yield base, Written(None, at.to(call.args[0]))
        elif name == "copyfileobj" and call.args[1:]:
            yield call.args[1], Written(None, at.to(call.args[0]))
        elif name == "save" and base and len(call.args) == 1:  # an upload
            yield call.args[0], Written(None, at.to(base))
        elif name in _SAVES:
            position = 0 if "numpy.save" in self._code.library_names(at.scope, call.callee) else _SAVES[name]
            yield from ((each, Written(Source.OWN_FILE, at)) for each in call.args[position : position + 1])

    def _paths(self, target: At) -> list[Expr]:
        """The path behind an open file, or else the expression itself and the `name` of a temporary file."""
        held = self._code.contents(target.scope).writes.get(spelled(target.expr), [])
        for call in (each for each in (target.expr, *(at.expr for at in held)) if isinstance(each, Invoke)):
            if last_name(call.callee) == "open":
                return [opened_by(call)]
        names = [target.expr, target.expr.partition("@")[0]] if isinstance(target.expr, str) else []
        return [target.expr, *(flow.Attr(name, "name", 0) for name in dict.fromkeys(names))]


def may_rename(path: Expr) -> bool:
    """Whether a path may end otherwise than the paths that it is made of."""
    if isinstance(path, Invoke):
        name = last_name(path.callee)
        return name in _RENAMES or (name == "Path" and len(path.args) > 1)
    return isinstance(path, flow.Pattern | flow.Opaque)


def opened_by(call: Invoke) -> Expr:
    """The path in `open(path, mode)`, `disk.open(path)` or `path.open(mode)`."""
    is_mode = not call.args or re.fullmatch(r"[rwaxbt+]{1,3}|utf-?8", flow.constant(call.args[0]) or "")
    return (
        call.callee.base if is_mode and isinstance(call.callee, flow.Attr) else (*call.args, call.callee)[0]
    )
