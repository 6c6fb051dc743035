"""Every byte that comes from an index: within limits, counted, and with a cause for each failure."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote, urlsplit

from valhalla.records.limits import Limit
from valhalla.records.packages import IndexUnavailableError, Traffic
from valhalla.records.text import Message, say
from valhalla.sources.package_index.settings import Settings, without_login

if TYPE_CHECKING:
    from requests import Response, Session

_PAGE_FORMATS = (
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
)


class TooLargeError(IndexUnavailableError):
    """More would have to be read than the limit allows."""


class MissingError(IndexUnavailableError):
    """Nothing is at the address."""


class ForbiddenError(IndexUnavailableError):
    """HTTP 403, which some indexes give for a name that they lack."""


class WithheldError(IndexUnavailableError):
    """An index that answers otherwise refuses one project, or a file of it."""

    def __init__(self, name: str) -> None:
        super().__init__(say("the package index refuses `{name}` (HTTP 403)", name=name))
        self.name = name


class Answer(NamedTuple):
    """Some bytes of a file, or all."""

    data: bytes
    start: int
    size: int  # of the whole file
    url: str  # after redirects


class Connections:
    """The sockets of one review, which its transports share."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.is_closed = settings, False
        self.turns = threading.Semaphore(Limit.INDEX_CONNECTIONS.amount)
        self._session: Session | None = None
        self._lock = threading.Lock()

    def session(self) -> "Session":
        """Made for the first request, as its library is slow to import."""
        from valhalla.sources.package_index.session import new_session

        with self._lock:
            self._session = self._session or new_session(self.settings, Limit.INDEX_CONNECTIONS.amount)
            return self._session

    def close(self) -> None:
        """Stop what is under way."""
        self.is_closed = True
        if self._session:
            self._session.close()


class Transport:
    """Safe in threads. A host that is found to be down is not asked again."""

    def __init__(self, connections: Connections, traffic: Traffic) -> None:
        self._connections, self._settings, self._traffic = connections, connections.settings, traffic
        self._lock = threading.Lock()
        self._down: dict[str, Message] = {}
        self._waiters, self._waiting_since, self._waited = 0, 0.0, 0.0

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Time that counts towards the deadline. Waits that overlap count once."""
        with self._lock:
            self._waiting_since = self._waiting_since if self._waiters else time.monotonic()
            self._waiters += 1
        try:
            yield
        finally:
            with self._lock:
                self._waiters -= 1
                self._waited += 0 if self._waiters else time.monotonic() - self._waiting_since

    def check_deadline(self) -> None:
        """Raise once the review has waited long enough. Call it while `waiting`."""
        limit = Limit.INDEX_SECONDS
        with self._lock:
            waited = self._waited + time.monotonic() - self._waiting_since
        if self._connections.is_closed or waited > limit.amount:
            raise IndexUnavailableError(
                say(
                    "the package index took over {seconds} s in all; {variable} sets this limit",
                    seconds=limit.amount,
                    variable=limit.variable,
                )
            )

    def get(self, url: str, span: tuple[int, int] | None = None, is_page: bool = False) -> Answer:
        """A file, or a slice of it. A server that ignores ranges sends the whole."""
        if url.startswith("file:"):
            return _from_disk(url, span)
        from urllib3.exceptions import HTTPError

        host = urlsplit(url).netloc
        with self._connections.turns, self.waiting():
            for is_last in (False, True):  # the library retries only until the body begins
                self.check_deadline()
                if host in self._down:
                    raise IndexUnavailableError(self._down[host])
                with self._open(url, span, is_page) as response:
                    self._check_status(response.status_code, url, is_page)
                    try:
                        return self._body(response, url)
                    except (HTTPError, OSError) as error:
                        if _is_timeout(error):
                            raise self._give_up(host, _cause(error, host)) from None
                        if is_last:
                            break
        raise IndexUnavailableError(say("the download of {file} broke off", file=_name(url)))

    def _open(self, url: str, span: tuple[int, int] | None, is_page: bool) -> "Response":
        from urllib3.exceptions import HTTPError

        session = self._connections.session()
        with self._lock:
            self._traffic.requests += 1
        headers = {"Accept": _PAGE_FORMATS} if is_page else {"Accept-Encoding": "identity"}
        if span:
            headers["Range"] = f"bytes={span[0]}-{span[1] - 1}"
        proxy = self._settings.proxy
        try:
            return session.get(
                url,
                headers=headers,
                auth=self._login(url),
                proxies={"http": proxy, "https": proxy} if proxy else {},
                stream=True,
                timeout=Limit.INDEX_SILENCE_SECONDS.amount,
            )
        except (OSError, HTTPError, ValueError) as error:
            host = urlsplit(url).netloc
            raise self._give_up(host, _cause(error, host)) from None

    def _login(self, url: str) -> Any:
        """That of the index on the same host whose address is most like this one."""
        logins = self._settings.logins
        near = [index for index in logins if urlsplit(index)[:2] == urlsplit(url)[:2]]
        if not near:
            return None
        user, password = logins[max(near, key=lambda index: len(os.path.commonprefix([index, url])))]  # noqa: RUF071
        return user.encode(), password.encode()  # requests would encode text as Latin-1

    def _check_status(self, status: int, url: str, is_page: bool) -> None:
        host = urlsplit(url).netloc
        if status in (200, 206):
            return
        login = say("the package index at {host} wants a login (HTTP {status})", host=host, status=status)
        failure = say(
            "the package index at {host} answers HTTP {status} for {file}",
            host=host,
            status=status,
            file=_name(url),
        )
        if status in (401, 407):
            raise self._give_up(host, login)
        if status == 403:
            raise ForbiddenError(login)
        if status == 429:
            raise self._give_up(
                host, say("the package index at {host} limits the rate of requests", host=host)
            )
        if status in (404, 410):
            raise MissingError(failure)
        raise self._give_up(host, failure) if is_page and status >= 500 else IndexUnavailableError(failure)

    def _body(self, response: "Response", url: str) -> Answer:
        most, body = Limit.ARCHIVE_MIB.in_bytes, bytearray()
        announced = re.fullmatch(r"\d{1,18}", response.headers.get("Content-Length", ""))
        if announced and int(announced[0]) > most:
            raise too_large(_name(url))
        try:
            while chunk := response.raw.read1(2**18, decode_content=True):
                body += chunk
                self.check_deadline()
                if len(body) > most:
                    raise too_large(_name(url))
        finally:
            with self._lock:
                self._traffic.bytes += response.raw.tell() or len(body)
        part = re.match(r"bytes (\d{1,18})-\d+/(\d{1,18})", response.headers.get("Content-Range", ""))
        start, size = map(int, part.groups()) if part and response.status_code == 206 else (0, len(body))
        return Answer(bytes(body), start, size, without_login(response.url))

    def _give_up(self, host: str, cause: Message) -> IndexUnavailableError:
        return IndexUnavailableError(self._down.setdefault(host, cause))


def too_large(filename: str) -> TooLargeError:
    """The error for a file that would have to be read whole."""
    return TooLargeError(
        say(
            "reading {file} would take more than {most} MiB at once; {variable} sets this limit",
            file=filename,
            most=Limit.ARCHIVE_MIB.amount,
            variable=Limit.ARCHIVE_MIB.variable,
        )
    )


def _name(url: str) -> str:
    return ascii(unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]))[1:-1][:120]


def _is_timeout(error: Exception) -> bool:
    return "timed out" in str(error)


def _cause(error: Exception, host: str) -> Message:
    """In our own words, since the library's can hold a proxy's password."""
    from requests.exceptions import ProxyError, SSLError

    if isinstance(error, SSLError):
        return say("the certificate of the package index at {host} is not trusted", host=host)
    if isinstance(error, ProxyError):
        return say("the proxy does not reach the package index at {host}", host=host)
    if _is_timeout(error):
        return say(
            "the package index at {host} was silent for {seconds} s; {variable} sets this limit",
            host=host,
            seconds=Limit.INDEX_SILENCE_SECONDS.amount,
            variable=Limit.INDEX_SILENCE_SECONDS.variable,
        )
    return say("the package index at {host} cannot be reached", host=host)


def _from_disk(url: str, span: tuple[int, int] | None) -> Answer:
    path = Path(unquote(urlsplit(url).path))
    try:
        with (path / "index.html" if url.endswith("/") else path).open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            start, end = span or (0, size)
            if end - start > Limit.ARCHIVE_MIB.in_bytes:
                raise too_large(_name(url))
            file.seek(start)
            return Answer(file.read(max(end - start, 0)), start, size, url)
    except (OSError, ValueError) as error:
        kind = MissingError if isinstance(error, FileNotFoundError) else IndexUnavailableError
        raise kind(say("{file} cannot be read from the index's folder", file=_name(url))) from None
