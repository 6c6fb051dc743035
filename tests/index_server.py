"""A real package index on loopback, for tests.

    def test_something(index_server):
        index_server.wheel("lib", "1.0", files={"lib/__init__.py": "x = 1"}, requires=["other>=2"])
        index_server.source("other", "2.0", files={"other.py": ""})
        published = index_server.open()

The fixture also points pip's and uv's settings at the server, so a review or a command finds it.
"""

import hashlib
import html
import io
import json
import os
import re
import socket
import tarfile
import textwrap
import threading
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from packaging.utils import canonicalize_name

from valhalla.scan.published import open_index


@dataclass
class Upload:
    """One file. Set `data` to damage it, or `status` to have it refused."""

    project: str
    filename: str
    data: bytes
    size: int
    sha256: str
    uploaded: str | None
    requires_python: str
    yanked: bool
    metadata: bytes | None = None
    status: int = 200


class IndexServer(ThreadingHTTPServer):
    """Faults and habits are attributes, which a test may set at any time."""

    status = 200  # of every answer: 401, 429, 503...
    is_silent = False  # accepts a request, and never answers
    takes_ranges = True
    gives_dates = True
    gives_metadata = False  # `.metadata` files
    speaks_json = True
    withheld = ()  # the projects whose listing gets HTTP 403
    page = None  # bytes to send in place of every listing
    login = None  # the Authorization header that it wants
    files_at = None  # another server, to which it redirects downloads
    advisories = None  # by `name/version`, the entries of its JSON API, or a body in place of the answer
    delay = 0  # seconds before each answer
    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/simple/"
        self.folder = folder
        self.uploads = {}
        self.requests = []  # paths
        self.ranges = []  # each request's path with its Range header
        self.sockets, self.most_sockets = set(), 0
        self.logins = []  # each request's Authorization header
        self.progress = []
        self.closing, self.has_stopped = ExitStack(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def wheel(self, name, version, files=None, requires=(), tag="py3-none-any", **listed):
        """Publish a wheel. `listed`: uploaded="2020-01-01", requires_python=">=3.8", yanked=True."""
        stem = f"{re.sub(r'[-_.]+', '_', name)}-{version}"
        metadata = _metadata(name, version, "2.1", requires, listed.get("requires_python"))
        members = _encoded({f"{stem.partition('-')[0]}/__init__.py": ""} if files is None else files)
        members[f"{stem}.dist-info/METADATA"] = metadata
        members[f"{stem}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nTag: {tag}\n".encode()
        members[f"{stem}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in members).encode()
        upload = self.publish(name, f"{stem}-{tag}.whl", _zipped(members), **listed)
        upload.metadata = metadata
        return upload

    def source(self, name, version, files=None, requires=None, suffix=".tar.gz", **listed):
        """Publish a source archive. Unless `files` has a build file, a setup.py lists `requires`."""
        members = _encoded(files or {})
        if not {"setup.py", "pyproject.toml"} & members.keys():
            call = f"setup(name={name!r}, version={version!r}, install_requires={list(requires or ())!r})"
            members["setup.py"] = f"from setuptools import setup\n{call}\n".encode()
        elif requires is not None:
            members[f"{name.replace('-', '_')}.egg-info/requires.txt"] = "\n".join(requires).encode()
        members.setdefault("PKG-INFO", _metadata(name, version, "1.2", (), listed.get("requires_python")))
        members = {f"{name}-{version}/{path}": data for path, data in members.items()}
        data = _zipped(members) if suffix == ".zip" else _tarred(members, suffix.rpartition(".")[2])
        return self.publish(name, f"{name}-{version}{suffix}", data, **listed)

    def publish(self, name, filename, data, uploaded="2020-01-01", requires_python="", yanked=False):
        """Publish any bytes."""
        digest, day = hashlib.sha256(data).hexdigest(), uploaded and str(uploaded)
        self.uploads[filename] = Upload(
            canonicalize_name(name), filename, data, len(data), digest, day, requires_python, yanked
        )
        return self.uploads[filename]

    def open(self, day=None):
        """The PackageIndex, as a new review would open it. All share one cache."""
        return self.closing.enter_context(open_index(self.folder, day, self.progress.append))

    def stop(self):
        """Go down: connections are refused."""
        if not self.has_stopped.is_set():
            self.has_stopped.set()
            self.shutdown()
            self.server_close()

    def process_request(self, request, address):
        self.sockets.add(request)
        self.most_sockets = max(self.most_sockets, sum(map(_is_open, list(self.sockets))))
        super().process_request(request, address)

    def shutdown_request(self, request):
        self.sockets.discard(request)
        super().shutdown_request(request)

    def handle_error(self, *_):
        """A client may hang up."""

    def listing(self, name):
        """A project's page and its type."""
        rows = [
            {
                "filename": upload.filename,
                "url": f"../../files/{upload.filename}",
                "hashes": {"sha256": upload.sha256},
                "requires-python": upload.requires_python,
                "size": upload.size,
                "yanked": upload.yanked,
                "core-metadata": bool(self.gives_metadata and upload.metadata),
                "upload-time": f"{upload.uploaded}T12:00:00Z"
                if self.gives_dates and upload.uploaded
                else None,
            }
            for upload in self.uploads.values()
            if upload.project == name
        ]
        if not rows:
            return None
        if self.speaks_json:
            page = {"meta": {"api-version": "1.1"}, "name": name, "files": rows}
            return json.dumps(page).encode(), "application/vnd.pypi.simple.v1+json"
        return "\n".join(map(_anchor, rows)).encode(), "text/html"


def _is_open(connection):
    """A client may have hung up and come again before the thread of its old connection has noticed."""
    try:
        return bool(connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
    except OSError as error:
        return isinstance(error, BlockingIOError)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        server.logins.append(self.headers["Authorization"])
        server.ranges.append((self.path, self.headers["Range"]))
        server.has_stopped.wait(server.delay)
        _, kind, name, *_ = (self.path + "//").split("/")
        upload = server.uploads.get(name.removesuffix(".metadata"))
        if server.is_silent or server.has_stopped.is_set():
            server.has_stopped.wait()
            self.close_connection = True
        elif server.status != 200 or (server.login and server.logins[-1] != server.login):
            self._send(401 if server.status == 200 else server.status)
        elif kind == "simple" and name in server.withheld:
            self._send(403)
        elif kind == "simple" and not name:
            self._send(200, b'<a href="any/">any</a>')
        elif kind == "simple" and (
            page := (server.page, "text/html") if server.page else server.listing(name)
        ):
            self._send(200, page[0], {"Content-Type": page[1]})
        elif kind == "pypi" and server.advisories is not None:
            self._send_advisories(server.advisories.get(self.path[len("/pypi/") : -len("/json")], []))
        elif kind != "files" or not upload:
            self._send(404)
        elif server.files_at:
            self._send(302, headers={"Location": server.files_at.origin + self.path})
        elif name.endswith(".metadata"):
            self._send(200, upload.metadata)
        else:
            self._send_file(upload)

    def _send_advisories(self, entries):
        if isinstance(entries, int):
            return self._send(entries)
        body = entries if isinstance(entries, bytes) else json.dumps({"vulnerabilities": entries}).encode()
        return self._send(200, body)

    def _send_file(self, upload):
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not asked or not self.server.takes_ranges or upload.status != 200:
            return self._send(upload.status, upload.data)
        size = len(upload.data)
        start, end = int(asked[1]), min(int(asked[2]) + 1, size)
        return self._send(206, upload.data[start:end], {"Content-Range": f"bytes {start}-{end - 1}/{size}"})

    def _send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _anchor(row):
    marks = f' data-requires-python="{html.escape(row["requires-python"])}"' + " data-yanked" * row["yanked"]
    marks += ' data-core-metadata="true"' * row["core-metadata"]
    return f'<a href="{row["url"]}#sha256={row["hashes"]["sha256"]}"{marks}>{row["filename"]}</a>'


def _metadata(name, version, standard, requires, requires_python):
    lines = [f"Metadata-Version: {standard}", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Python: {requires_python}"] if requires_python else []
    return "\n".join([*lines, *(f"Requires-Dist: {line}" for line in requires), ""]).encode()


def _encoded(files):
    """Text is dedented, and starts at its first line."""
    return {
        path: textwrap.dedent(content).removeprefix("\n").encode() if isinstance(content, str) else content
        for path, content in files.items()
    }


def _zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in members.items():
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def _tarred(members, compression):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for path, data in members.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


@pytest.fixture
def index_server(tmp_path_factory, monkeypatch):
    """An empty index, which is the only one that this process and its children know of."""
    server = IndexServer(tmp_path_factory.mktemp("packages"))
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.lower().endswith("_proxy") or name == "VALHALLA_OFFLINE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    with server.closing:
        yield server
        server.stop()
