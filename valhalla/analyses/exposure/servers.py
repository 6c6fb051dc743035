"""Servers that listen to other machines and ask for no login, in the code and in documented commands."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from valhalla.analyses.bodies.contents import At
from valhalla.analyses.exposure.containers import Image, images_of
from valhalla.analyses.exposure.meanings import Meanings
from valhalla.analyses.exposure.origins import Origin, Origins
from valhalla.analyses.exposure.sources import NEARBY, Source
from valhalla.analyses.repo import Repo
from valhalla.program.files import Site, ancestors, locate
from valhalla.program.reach.places import Way
from valhalla.program.recipes.commands import Visit
from valhalla.program.recipes.options import values_by_flag
from valhalla.records.facts import flow
from valhalla.records.facts.flow import last_name, within
from valhalla.records.terms import Reach


class _Listens(NamedTuple):
    framework: str
    callee: str
    position: int
    keyword: str
    is_open_by_default: bool = False


_NEVER = 99  # the host is given only by its keyword
_LISTENS = (
    _Listens("Gradio", r"gradio\..*\.launch", _NEVER, "server_name"),
    _Listens("uvicorn", r"uvicorn\.(?:run|Config)", _NEVER, "host"),
    _Listens("Flask", r"(?:flask\.Flask|quart\.Quart)\(\)\.run", 0, "host"),
    _Listens("Flask", r"flask_socketio\.SocketIO\(\)\.run", 1, "host"),
    _Listens("Sanic", r"sanic\.Sanic\(\)\.run", 0, "host"),
    _Listens("waitress", r"waitress\.serve", _NEVER, "host", True),
    _Listens("gevent", r"gevent\.pywsgi\.WSGIServer", 0, "listener"),
    _Listens("aiohttp", r"aiohttp\.web\.run_app", _NEVER, "host", True),
    _Listens("aiohttp", r"aiohttp\.web\.TCPSite", 1, "host", True),
    _Listens("Tornado", r"tornado\.\w+\.(?:Application|HTTPServer)\(\)\.listen", 1, "address", True),
    _Listens("http.server", r"http\.server\.\w*HTTPServer|socketserver\.\w*TCPServer", 0, "server_address"),
    _Listens("gRPC", r"grpc\.(?:aio\.)?server\(\)\.add_insecure_port", 0, "address"),
    _Listens("websockets", r"websockets\.(?:\w+\.)*serve", 1, "host", True),
    _Listens("asyncio", r"asyncio\.start_server", 1, "host", True),
    _Listens("LitServe", r"litserve\.LitServer\(\)\.run", 0, "host", True),
    _Listens("ZeroMQ", r"zmq\..*\.bind", 0, "addr"),
    _Listens("socket", r"socket\.socket\(\)\.bind|socket\.create_server", 0, "address"),
)
_NAMES = (
    *("launch", "run", "Config", "serve", "WSGIServer", "run_app", "TCPSite", "listen", "HTTPServer", "bind"),
    *(
        "ThreadingHTTPServer",
        "TCPServer",
        "ThreadingTCPServer",
        "add_insecure_port",
        "start_server",
        "create_server",
    ),
)
_PACKAGES = frozenset(
    {
        "gradio",
        "uvicorn",
        "flask",
        "quart",
        "flask_socketio",
        "sanic",
        "waitress",
        "gevent",
        "aiohttp",
        "tornado",
    }
    | {"http", "socketserver", "grpc", "websockets", "asyncio", "litserve", "zmq", "socket"}
)
_EVERYWHERE = re.compile(r"(?:\w+://)?(?:0\.0\.0\.0|\[::\])(?::.*)?|::|tcp://\*:[\d*{}]+")
_LOGIN = re.compile(
    r"(?i)fastapi\.security|httpauth|flask_login|jwt|basic_?auth|bearer|authenticat|auth_?middleware|"
    r"(?:verify|check|validate|require)\w*(?:auth|token|key|password)|login"
)
_LOGIN_FLAG = re.compile(r"(?i)--[\w-]*(?:auth|api[-_]?keys?|password)")
_HOST_FLAG = re.compile(r"--?(?:[\w-]*host|listen|bind|b|ip|addr(?:ess)?|server[-_.](?:name|address))")
#: Programs that listen to all unless they are given a host.
_OPEN_PROGRAM = re.compile(
    r"vllm serve|vllm\.entrypoints\.(?:openai\.)?api_server|streamlit run|lmdeploy serve api_server|"
    r"http\.server"
)
_DEFAULT_PORTS = {
    **dict.fromkeys(("uvicorn", "LitServe", "Sanic", "vllm serve", "http.server"), "8000"),
    "Gradio": "7860",
    "Flask": "5000",
    "aiohttp": "8080",
    "streamlit run": "8501",
}
#: These join a program's own processes as often as they serve anyone.
_PLUMBING = ("socket", "ZeroMQ", "asyncio")


class Server(NamedTuple):
    """A server that is open as the repo starts it."""

    site: Site
    name: str  # the framework, or the program
    subject: str
    way: Way
    is_public: bool = False  # through a tunnel, so past any firewall
    script: str | None = None  # the file that sets it up
    is_command: bool = False
    is_option: bool = False  # one of several documented commands
    port: str = ""
    is_local: bool = False  # of one that is not open: it is seen to listen on this machine alone


class Servers:
    """`open` has those of the code first. `others` are local, have a login, or could not be judged."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._code, self._origins = repo, repo.view(Meanings), repo.view(Origins)
        starts = defaultdict(list)
        self._started = [each for f in repo.shipped if not f.is_notebook for each in self._starts(f.path)]
        for at, listens in self._started:
            starts[at.scope].append((at, self._judge(at, listens)))
        self.open = [server for rivals in starts.values() for server in self._by_default(rivals)]
        opened = {server.script for server in self.open}
        visits = [
            (path, v) for path, page in repo.book.pages.items() for v in page.visits if not v.typed.is_away
        ]
        commands = [(visit, self._commanded(path, visit)) for path, visit in visits]
        plain = {visit.invocation.script for visit, server in commands if visit.invocation and not server}
        for server in (server for _, server in commands if server):
            if server.script and server.script in plain:  # the docs also start it closed
                reach = Reach.weakest(server.way.reach, Reach.CONDITIONAL)
                server = server._replace(way=server.way._replace(reach=reach), is_option=True)
            self.open += [server] if server.is_public or server.script not in opened else []

    @cached_property
    def others(self) -> list[Server]:
        """One for each file that starts a server which is not seen to be open."""
        opened = {server.script for server in self.open if not server.is_command}
        found: dict[str, Server] = {}
        for at, listens in self._started:
            path, options = at.scope.path, dict(at.call.keywords)
            if path in opened or listens.framework in _PLUMBING:
                continue
            host, share = at.call.argument(listens.position, listens.keyword), options.get("share")
            hosts = [each.text for each in self._values(at, host)] if host else []
            is_near = any(map(NEARBY.fullmatch, hosts)) and not any(map(_EVERYWHERE.fullmatch, hosts))
            is_unset = not listens.is_open_by_default and (not host or "None" in hosts)
            is_shared = bool(share and "True" in {each.text for each in self._values(at, share)})
            is_local = (is_near or is_unset) and not is_shared and "**" not in options
            site, port = self._code.site(at.scope, at.line), self._port(at, listens)
            way = self._repo.places.of(site)
            server = Server(site, listens.framework, path, way, script=path, port=port, is_local=is_local)
            if not (path in found and is_local):  # an open branch must not hide behind a local one
                found[path] = server
        return list(found.values())

    @cached_property
    def open_images(self) -> list[Image]:
        """The Dockerfiles whose server takes any caller who gets into the container."""
        found = []
        for image in (each for each in images_of(self._repo) if each.listens_to_all):
            names = re.findall(r"[\w./-]+\.py", image.started)
            scripts = filter(None, (self._repo.named.file(name, ("",)) for name in names))
            if not (_LOGIN_FLAG.search(image.started) or any(map(self._has_login, scripts))):
                found.append(image)
        return found

    def _port(self, at: At, listens: _Listens) -> str:
        """Blank unless it is one number."""
        call = at.call
        options, host = dict(call.keywords), call.argument(listens.position, listens.keyword)
        given = options.get("port") or options.get("server_port")
        if given is None and listens.keyword == "host":
            given = call.argument(listens.position + 1, "port")
        if given is None and listens.keyword not in ("host", "server_name"):
            given = call.argument(0, "port") if listens.framework == "Tornado" else host
        texts = {each.text for each in self._values(at, given)} if given else {"None"}
        if texts == {"None"}:
            return "" if "**" in options else _DEFAULT_PORTS.get(listens.framework, "")
        ports = {found[1] for text in texts if (found := re.fullmatch(r"(?:.*:)?(\d{2,5})", text))}
        return ports.pop() if len(ports) == 1 else ""

    def _by_default(self, rivals: list[tuple[At, Server | None]]) -> Iterator[Server]:
        """Of one body's servers. An open branch beside a closed one is what an option asks for."""
        are_all_open = all(server for _, server in rivals)
        for at, server in rivals:
            holds = self._repo.conditions.at(at.scope.path, at.line).holds(None)
            if server and (holds or (holds is None and len(rivals) == 1)):
                yield server
            elif server and holds is None and are_all_open and not server.is_public:  # the least that happens
                yield server._replace(way=self._repo.places.of_routine(at.scope.path, at.line))

    def serving(self, path: str) -> Server | None:
        """The surest open server whose program holds a file."""
        graph = self._repo.graph.whole
        users = {path, *(nx.ancestors(graph, path) if path in graph else ())}
        found = (s for s in self.open if s.script in users and not self._has_login(path))
        return min(found, key=lambda server: server.way.reach.rank, default=None)

    def _starts(self, path: str) -> Iterator[tuple[At, _Listens]]:
        imported = {item.module.partition(".")[0] for item in self._repo.code[path].python.imports}
        names = _NAMES if imported & _PACKAGES else ("launch",)
        for at in self._code.calls(names, path):
            meant = self._code.library_names(at.scope, at.call.callee)
            keywords = {name for name, _ in at.call.keywords}
            is_gradio = keywords & {"server_name", "share"} or (
                "gradio" in imported and not (meant or at.call.args) and not self._code.callees(at)[0]
            )
            if last_name(at.call.callee) == "launch" and is_gradio:
                meant = ["gradio.Blocks().launch"]
            if kind := next((k for k in _LISTENS for name in meant if re.fullmatch(k.callee, name)), None):
                yield at, kind

    def _judge(self, at: At, listens: _Listens) -> Server | None:
        call, path, options = at.call, at.scope.path, dict(at.call.keywords)
        if "**" in options or self._has_login(path):
            return None
        if "auth" in options and {each.text for each in self._values(at, options["auth"])} != {"None"}:
            return None
        if listens.framework == "socket" and not any(self._code.calls(["accept"], path)):
            return None  # it only looks for a free port
        here = self._code.site(at.scope, at.line)
        way = self._repo.places.of(here)
        shares = self._values(at, options["share"]) if "share" in options else []
        if {each.text for each in shares} == {"True"}:
            return Server(here, listens.framework, "share", way, True, path)
        host = call.argument(listens.position, listens.keyword)
        values = self._values(at, host) if host else []
        takes_blank = listens.is_open_by_default or listens.position == 0
        opening = [
            each
            for each in values
            if each.source is Source.FIXED
            if _EVERYWHERE.fullmatch(each.text) or (takes_blank and not each.text)
        ]
        is_unset = listens.is_open_by_default and all(each.text == "None" for each in values)
        is_closed = any(NEARBY.fullmatch(each.text) for each in values if each not in opening)
        # `"0.0.0.0" if asked else None` leaves the choice to the framework, unless it is asked.
        is_closed |= not listens.is_open_by_default and any(e.text == "None" and not e.flag for e in values)
        if is_closed or not (opening or is_unset) or (opening and _is_overridden(way, opening[0].flag)):
            return None
        site = self._code.site(*opening[0].hops[0]) if opening and opening[0].flag else here
        subject = "server_name" if listens.framework == "Gradio" else flow.written(call)
        return Server(site, listens.framework, subject, way, False, path, port=self._port(at, listens))

    def _values(self, at: At, expr: flow.Expr) -> list[Origin]:
        """What it is when the user sets nothing."""
        return [each for each in self._origins.of(at.to(expr)) if each.source is not Source.USER]

    def _has_login(self, path: str) -> bool:
        """Whether the file shows any sign of one, unless it takes a flag to switch it on."""
        file = self._repo.code.get(path)
        if file is None or not self._code.covers(path):
            return False
        near = (path, *self._repo.graph.whole.successors(path))
        for at in (at for each in near for at in self._code.calls(["add_argument"], each)):
            options = dict(at.call.keywords)
            is_login = any(_LOGIN_FLAG.fullmatch(flow.constant(each) or "") for each in at.call.args)
            if is_login and "required" not in options:
                default = options.get("default", flow.Literal("None"))
                if all(flow.constant(each) in ("None", "") for each in within(default)):
                    return False
        python = file.python
        names = (*(item.dotted for item in python.imports), *(each.symbol for each in python.functions))
        return any(_LOGIN.search(name) for name in names if not name.startswith("huggingface_hub"))

    def _commanded(self, path: str, visit: Visit) -> Server | None:
        words, script = visit.typed.command.words, visit.invocation.script if visit.invocation else None
        if (published := _published_to_all(words)) and self.open_images:
            site = Site(locate(self._repo.files[path], visit.typed.command.lines[0]))
            way = self._repo.places.of(site)
            way = way._replace(reach=Reach.weakest(way.reach, Reach.CONDITIONAL))
            return Server(site, "docker run -p", "docker run", way, is_command=True, port=published)
        options = values_by_flag(words)
        hosts = [value for flag, value in options.items() if _HOST_FLAG.fullmatch(flag)]
        program = _OPEN_PROGRAM.search(" ".join(words[:4]))
        is_public = bool(script) and options.get("--share", "no").lower() in ("", "true")
        if not (is_public or any(map(_EVERYWHERE.fullmatch, hosts)) or (program and not hosts)):
            return None
        # In a container it must listen to all, and the port that is published decides.
        is_contained = "docker" in words[:2] or "docker" in path.lower()
        if is_contained or any(map(_LOGIN_FLAG.fullmatch, options)) or (script and self._has_login(script)):
            return None
        if "streamlit" in words[:3] and not hosts and self._sets_streamlit_address(script or path):
            return None
        site = Site(locate(self._repo.files[path], visit.typed.command.lines[0]))
        way, lines = self._repo.places.of(site), visit.typed.command.lines
        if recipe := next((r for r in self._repo.recipes if r.entry == script), None):
            is_this = any(place.path == path and place.line in lines for place in recipe.route)
            way = (
                way._replace(recipe=recipe)
                if is_this or not recipe.is_main
                else way._replace(reach=Reach.CONDITIONAL)
            )
        if visit.typed.command.is_conditional:
            way = way._replace(reach=Reach.weakest(way.reach, Reach.CONDITIONAL))
        named = visit.invocation.named.text if visit.invocation else words[0]
        name = program[0] if program else named
        ports = [value for flag, value in options.items() if flag.endswith("port")]
        port = next(filter(str.isdigit, ports or [_DEFAULT_PORTS.get(name, "")]), "")
        subject = "share" if is_public else name
        return Server(site, name, subject, way, is_public, script, is_command=True, port=port)

    def _sets_streamlit_address(self, path: str) -> bool:
        configs = (self._repo.files.get(f"{f}/.streamlit/config.toml".lstrip("/")) for f in ancestors(path))
        roots = (file.facts.settings.root for file in configs if file and file.facts.settings)
        servers = (root.child("server") for root in roots if root)
        addresses = (server.child("address") for server in servers if server)
        return any(not _EVERYWHERE.fullmatch((each.value or "").strip("\"'")) for each in addresses if each)


def _published_to_all(words: Sequence[str]) -> str:
    """Docker publishes a port on every interface unless it is given an address."""
    ports = (port for flag, port in pairwise(words) if flag in ("-p", "--publish"))
    is_run = "docker" in words[:2] and "run" in words[1:3]
    found = (re.fullmatch(r"(?:0\.0\.0\.0:)?(\d+):\d+(?:/tcp)?", port) for port in ports if is_run)
    return next((each[1] for each in found if each), "")


def _is_overridden(way: Way, flag: str) -> bool:
    """Whether the documented command gives the flag a host of its own."""
    given = values_by_flag(way.recipe.arguments).get(flag) if way.recipe else None
    return bool(given and not _EVERYWHERE.fullmatch(given))
