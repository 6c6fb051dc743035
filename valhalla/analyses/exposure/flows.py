"""The calls that run what they are given, each with where that comes from."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

from valhalla.analyses.bodies.contents import At, spelled
from valhalla.analyses.config_trace.interpreter.values import Class, Scope
from valhalla.analyses.exposure.main_recipe import is_judged
from valhalla.analyses.exposure.meanings import Meanings
from valhalla.analyses.exposure.origins import Origin, Origins
from valhalla.analyses.exposure.servers import Server, Servers
from valhalla.analyses.exposure.sources import Source
from valhalla.analyses.repo import Repo
from valhalla.program.conditions.lines import Condition
from valhalla.program.files import Site
from valhalla.program.reach.places import Way
from valhalla.records.facts import flow
from valhalla.records.terms import Reach


class Sink(Enum):
    """What is done with the data, and the last names of the calls that may do it."""

    EVAL = ("eval", "exec")
    LOAD = (
        "load",
        "loads",
        "load_all",
        "Unpickler",
        "read_pickle",
        "unsafe_load",
        "unsafe_load_all",
        "load_hyperpyyaml",
    )
    SHELL = (
        *("system", "popen", "getoutput", "getstatusoutput", "create_subprocess_shell"),
        *("run", "call", "check_call", "check_output", "Popen"),
    )
    EXTRACT = ("extractall", "unpack_archive")


_PICKLE = r"(?:_?pickle|cPickle|pickle5|dill|cloudpickle)"
_CALLS = {
    Sink.EVAL: re.compile(r"eval|exec"),
    Sink.LOAD: re.compile(
        rf"{_PICKLE}\.(?:loads?|Unpickler)|(?:torch|numpy|joblib)\.load|pandas\.read_pickle|"
        r"(?:ruamel[._])?yaml\.(?:unsafe_)?load(?:_all)?|hyperpyyaml\.load_hyperpyyaml"
    ),
    Sink.SHELL: re.compile(r"os\.(?:system|popen)|subprocess\.\w+|asyncio\.create_subprocess_shell"),
    # `zipfile` drops the parts of a name that lead out of the folder.
    Sink.EXTRACT: re.compile(r"tarfile\.(?:open|TarFile)\(\)\.extractall|shutil\.unpack_archive"),
}
_ALWAYS_SHELL = ("system", "popen", "getoutput", "getstatusoutput", "create_subprocess_shell")
# The origins of one value that are compared for the surest way. Further ones are longer ways round.
_MOST_WAYS = 12
_FALSE = ("", "0", "0.0", "None", "False")
_TAKES_PATH = ("torch.load", "numpy.load", "joblib.load", "pandas.read_pickle", "shutil.unpack_archive")


class Flow(NamedTuple):
    """A sink, with the gravest of its origins."""

    site: Site
    callee: str
    source: Source
    start: Site
    way: Way  # its chain goes on from the source to the sink
    is_sure: bool
    server: Server | None  # the open one that takes the request
    given: flow.Expr
    is_confined: bool  # `eval` has a namespace of its own
    is_from_file: bool
    is_built: bool  # the same function puts the text together


class Flows:
    """Each kind of sink is searched for when a rule first asks."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._code, self._origins = repo, repo.view(Meanings), repo.view(Origins)
        self.into = cache(lambda sink: list(self._into(sink)))

    def _into(self, sink: Sink) -> Iterator[Flow]:
        for at, callee in self._sinks(sink):
            given = _given(sink, at.call, callee)
            if given is None or not is_judged(self._repo, self._code.site(at.scope, at.line)):
                continue
            origins = self._origins.of(at.to(given), is_path=callee in _TAKES_PATH)
            if sink is Sink.LOAD and "yaml" not in callee:
                origins = [self._if_unpickled(at, each) for each in origins]
            sources = {origin.source for origin in origins}
            gravest = min(sources, key=lambda source: source.value)
            # A fixed text or the program's own file is harmless only if nothing else gets there.
            if gravest in (Source.OWN_FILE, Source.FIXED) and Source.UNKNOWN in sources:
                gravest = Source.UNKNOWN
            nearest = [each for each in origins if each.source is gravest][:_MOST_WAYS]
            flows = [self._flow(at, callee, given, each) for each in nearest]
            yield min(
                flows, key=lambda f: (f.server is None, f.way.reach.rank, not f.is_sure, not f.is_from_file)
            )

    def _if_unpickled(self, sink: At, origin: Origin) -> Origin:
        """Where a loader branches, a file that is no pickle by its name takes the other way."""
        if not (origin.is_inert and origin.source.is_untrusted):
            return origin
        conditions = (self._repo.conditions.at(scope.path, line) for scope, line in origin.hops)
        is_skippable = any(step.short_circuits for step in sink.scope.steps[sink.step : sink.step + 1])
        branches = is_skippable or not all(each.holds(None) for each in conditions)
        return Origin(Source.UNKNOWN, origin.hops[-1:]) if branches else origin

    def _sinks(self, sink: Sink) -> Iterator[tuple[At, str]]:
        code = self._code
        for at in code.calls(sink.value):
            yield from ((at, found[0]) for found in [code.match(_CALLS[sink], at)] if found)
        for kind in code.bodies.scopes if sink is Sink.LOAD else ():
            base = next((each for each in kind.outside_bases if each.endswith(".Unpickler")), None)
            if base and not self._refuses(kind):
                made = code.calls([kind.body.name])
                yield from (
                    (at, base) for at in made if Class(kind) in code.meanings(at.scope, at.call.callee)
                )

    def _refuses(self, unpickler: Scope) -> bool:
        """Whether its `find_class` raises for some classes."""
        finders = (s for s in self._code.methods("find_class") if s.parent is unpickler)
        return any(n.endswith(("Error", "Exception")) for s in finders for n in self._code.contents(s).calls)

    def _flow(self, at: At, callee: str, given: flow.Expr, origin: Origin) -> Flow:
        if any(flow.Const("__builtins__") == key for table in _tables(at.call) for key, _ in table.entries):
            origin = origin._replace(is_sure=False)  # there are ways out of that, which other checks may bar
        site, start = self._code.site(at.scope, at.line), self._code.site(*origin.hops[0])
        is_visit = origin.source in (Source.REQUEST, Source.CHOSEN_FILE)
        server = self._repo.view(Servers).serving(start.location.path) if is_visit else None
        writes = self._code.contents(at.scope).writes.get(spelled(given), [])
        return Flow(
            site,
            "tarfile.extractall" if callee.startswith("tarfile") else callee,
            origin.source,
            start,
            self._way(origin, server) if origin.source.is_untrusted else self._repo.places.of(site),
            origin.is_sure,
            server,
            given,
            callee in Sink.EVAL.value and len(at.call.args) + len(at.call.keywords) > 1,
            origin.is_file,
            bool(writes) and all(isinstance(w.expr, flow.Const | flow.Pattern | flow.Opaque) for w in writes),
        )

    def _way(self, origin: Origin, server: Server | None) -> Way:
        """It is as sure as the way to the outermost function on it, and as each of its own lines."""
        places, sites = self._repo.places, [self._code.site(*hop) for hop in origin.hops]
        hops = [
            (s, site)
            for (s, line), site in zip(origin.hops, sites, strict=True)
            if line != s.body.line or not s.parent
        ]
        roots = (
            [(scope, site) for scope, site in hops if scope not in origin.called]
            or hops
            or [(origin.hops[-1][0], sites[-1])]
        )
        ways = [
            places.of(site) if _is_nested(scope) else places.of_routine(scope.path, site.line)
            for scope, site in roots
        ]
        way = max(ways, key=lambda each: each.reach.rank)
        if server and way.reach.may_run:  # the visitor chooses to call the handler
            way, ways = server.way, []
        # Each line may be met by some recipe, and no one recipe meet them all.
        is_sure = origin.is_sure and len({each.recipe for each in ways}) <= 1
        is_sure = is_sure and all(self._is_unguarded(s, site.line, origin.source) for s, site in hops)
        is_dead = any(places.of(site).reach is Reach.UNREACHED for _, site in hops)
        reach = Reach.UNREACHED if is_dead else Reach.ALWAYS if is_sure else Reach.CONDITIONAL
        route = [*(way.recipe.route if way.recipe else ()), *([server.site.location] if server else [])]
        chain = tuple(dict.fromkeys((*route, sites[0].location, *(site.location for _, site in hops))))
        return Way(Reach.weakest(way.reach, reach), chain, way.recipe)

    def _is_unguarded(self, scope: Scope, line: int, source: Source) -> bool:
        """A branch protects nobody if the data itself decides it, or a constant that lets it through."""
        terms = self._repo.conditions.at(scope.path, line).terms
        undecided = sum(not Condition((term,)).holds(None) for term in terms)
        tests = [At(scope, n, s.value) for n, s in enumerate(scope.steps) if s.line < line <= s.guards_to]
        is_open = (all(self._lets_through(at.to(part), source) for part in _parts(at.expr)) for at in tests)
        return not undecided or (len(tests) == len(terms) and all(is_open))

    def _lets_through(self, test: At, source: Source) -> bool:
        sought = flow.constant(test.expr.key) if isinstance(test.expr, flow.Has) else ""
        if sought is None:  # a value is held against a list
            return False
        origins = self._origins.of(test.to(test.expr.base) if isinstance(test.expr, flow.Has) else test)
        if {each.source for each in origins} == {Source.FIXED}:
            return all(sought in each.text and each.text not in _FALSE for each in origins)
        return {each.source for each in origins} - {Source.FIXED} == {source}


def _tables(call: flow.Invoke) -> list[flow.Table]:
    return [each for each in call.args[1:] if isinstance(each, flow.Table)]


def _parts(test: flow.Expr) -> tuple[flow.Expr, ...]:
    return test.parts if isinstance(test, flow.Mix) else (test,)


def _is_nested(scope: Scope) -> bool:
    return bool(scope.parent and scope.parent.parent and not scope.parent.body.is_class)


def _given(sink: Sink, call: flow.Invoke, callee: str) -> flow.Expr | None:
    """The argument that is run; None where the call's options make it safe."""
    options = dict(call.keywords)
    if (
        sink is Sink.SHELL
        and not callee.endswith(_ALWAYS_SHELL)
        and flow.constant(options.get("shell")) != "True"
    ):
        return None
    is_filtered = "filter" in options and flow.constant(options["filter"]) != "fully_trusted"
    if sink is Sink.EXTRACT and (is_filtered or "members" in options):
        return None
    if callee.startswith("tarfile") and isinstance(call.callee, flow.Attr):
        return call.callee.base
    return next(iter(call.args), None) or next(
        (options[k] for k in ("f", "file", "args") if k in options), None
    )
