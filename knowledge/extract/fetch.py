"""Downloading a web page, within limits, without being led into the private network."""

import http.client
import re
import socket
import ssl
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import quote, urljoin, urlsplit

import certifi
import idna
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError
from urllib3.response import BaseHTTPResponse

from knowledge.extract.addresses import NOT_FETCHED_MESSAGE, Resolver, fetching_is_on, is_public, system_resolver
from knowledge.extract.result import Cause, ExtractionError
from knowledge.messages import say

PAGE_BYTES = 20 * 1024 * 1024
FETCH_SECONDS = 15
REDIRECTS = 5

_DEFAULT_PORTS = {"http": 80, "https": 443}
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_CHUNK_BYTES = 65536
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_URL_PUNCTUATION = "%/?:@!$&'()*+,;=[]"
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; graphium-server)",
    "Accept": "text/html, application/xhtml+xml, application/pdf;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
    "Connection": "close",
}


@dataclass(frozen=True)
class Fetched:
    url: str
    """Where the redirects ended."""
    content_type: str
    body: bytes


@dataclass(frozen=True)
class _Target:
    scheme: str
    host: str
    port: int
    path: str

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"


def check_url(url: str) -> None:
    """Refuse anything but an http(s) URL with a host and no credentials. Nothing is looked up."""
    _target_of(url)


def fetch_url(
    url: str,
    *,
    allowed_hosts: Collection[str] = (),
    resolver: Resolver = system_resolver,
    seconds: float = FETCH_SECONDS,
    max_bytes: int = PAGE_BYTES,
) -> Fetched:
    """Download a URL. Only the hosts in `allowed_hosts` may have an address that is not public."""
    if not fetching_is_on():
        raise ExtractionError(Cause.NOT_FETCHED, NOT_FETCHED_MESSAGE)
    deadline = time.monotonic() + seconds
    for _ in range(REDIRECTS + 1):
        target = _target_of(url)
        try:
            addresses = _permitted(target, _resolve(resolver, target, deadline), allowed_hosts)
            with _response(target, addresses, deadline) as response:
                if response.status not in _REDIRECT_STATUSES or "Location" not in response.headers:
                    return Fetched(url, response.headers.get("Content-Type", ""), _body(response, max_bytes))
                url = urljoin(url, _location(response))
        except (OSError, ValueError, HTTPError, http.client.HTTPException) as error:
            if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
                raise ExtractionError(
                    Cause.TIMED_OUT,
                    say("The page did not arrive within {seconds:g} seconds; try again later.", seconds=seconds),
                ) from error
            raise _failure(target, error) from error
    raise ExtractionError(
        Cause.FETCH_FAILED,
        say("The page redirects more than {most} times; use the address that a browser ends at.", most=REDIRECTS),
    )


def _target_of(url: str) -> _Target:
    try:
        parts = urlsplit(url.strip())
        # urlsplit drops line breaks and tabs silently, so that the URL fetched would not be the one recorded.
        if parts.scheme not in _DEFAULT_PORTS or parts.port == 0 or re.search(r"[\x00-\x1f\x7f]", url.strip()):
            raise ValueError(url)
        if "@" in parts.netloc:
            raise ExtractionError(Cause.ADDRESS_REFUSED, "The URL holds a user name or password; give it without them.")
        path = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe=_URL_PUNCTUATION)
        return _Target(
            parts.scheme, _ascii_host(parts.hostname or ""), parts.port or _DEFAULT_PORTS[parts.scheme], path
        )
    except ValueError:
        raise ExtractionError(
            Cause.ADDRESS_REFUSED,
            "This is not a web address; give a URL that starts with http:// or https:// and a host.",
        ) from None


def _ascii_host(host: str) -> str:
    """The one spelling by which a host is looked up and compared. Raises ValueError if it has none."""
    if ":" in host:
        return str(ip_address(host.strip("[]")))
    name = (host.lower() if host.isascii() else idna.encode(host, uts46=True).decode()).removesuffix(".")
    if not _HOST_NAME.fullmatch(name):
        raise ValueError(host)
    return name


def _resolve(resolver: Resolver, target: _Target, deadline: float) -> Sequence[str]:
    """A name look-up takes no timeout, so it runs in a thread that can be left behind."""
    answer: Future[Sequence[str]] = Future()

    def look_up() -> None:
        try:
            answer.set_result(resolver(target.host, target.port))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=look_up, daemon=True).start()
    if addresses := answer.result(_seconds_left(deadline)):
        return addresses
    raise socket.gaierror(target.host)


def _permitted(target: _Target, addresses: Sequence[str], allowed_hosts: Collection[str]) -> Sequence[str]:
    for allowed in allowed_hosts:
        with suppress(ValueError):
            if _ascii_host(allowed.strip()) == target.host:
                return addresses
    if public := [address for address in addresses if is_public(address)]:
        return public
    raise ExtractionError(
        Cause.ADDRESS_REFUSED,
        say(
            "{host} has a private or reserved address; to allow it, name it in GRAPHIUM_FETCH_ALLOWED_HOSTS.",
            host=target.host,
        ),
    )


def _connect(addresses: Sequence[str], port: int, deadline: float) -> socket.socket:
    """Connect by number. Giving the name again would let a second look-up answer with another address."""
    *earlier, last = addresses
    for address in earlier:
        # Only a share of the time, so that a dead IPv6 route leaves some for IPv4.
        with suppress(OSError):
            return socket.create_connection((address, port), _seconds_left(deadline) / len(addresses))
    return socket.create_connection((last, port), _seconds_left(deadline))


@contextmanager
def _response(target: _Target, addresses: Sequence[str], deadline: float) -> Iterator[BaseHTTPResponse]:
    with (
        _connect(addresses, target.port, deadline) as wire,
        _cut_at(deadline, wire),
        closing(HTTPConnection(target.host, target.port, timeout=_seconds_left(deadline))) as connection,
    ):
        wire.settimeout(_seconds_left(deadline))
        connection.sock = _secured(wire, target.host) if target.scheme == "https" else wire
        connection.request("GET", target.path, headers={"Host": target.authority, **_HEADERS}, preload_content=False)
        with connection.getresponse() as response:
            yield response


@contextmanager
def _cut_at(deadline: float, wire: socket.socket) -> Iterator[None]:
    """A socket's timeout starts afresh with every byte, so it never stops a server that drips them."""
    was_cut = threading.Event()
    # TLS takes over the original socket object; a duplicate still reaches the same connection.
    with wire.dup() as duplicate:

        def cut() -> None:
            was_cut.set()
            with suppress(OSError):
                duplicate.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(_seconds_left(deadline), cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            # To the reader, a cut looks like the end of a body of unstated length.
            if was_cut.is_set():
                raise TimeoutError


def _secured(wire: socket.socket, host: str) -> ssl.SSLSocket:
    context = ssl.create_default_context()
    # The system's store holds an institute's own authority, but Python on macOS often cannot see any store.
    context.load_verify_locations(certifi.where())
    return context.wrap_socket(wire, server_hostname=host)


def _location(response: BaseHTTPResponse) -> str:
    """Headers are decoded as Latin-1, while servers write raw UTF-8 in this one."""
    return quote(response.headers["Location"].strip(), safe=_URL_PUNCTUATION + "#", encoding="latin-1")


def _body(response: BaseHTTPResponse, max_bytes: int) -> bytes:
    if not 200 <= response.status < 300:
        raise ExtractionError(
            Cause.FETCH_FAILED,
            say(
                "The server answered with HTTP status {status}; check the URL, or add the page as a file.",
                status=response.status,
            ),
        )
    body = bytearray()
    while chunk := response.read(_CHUNK_BYTES, decode_content=True):
        body += chunk
        if len(body) > max_bytes:
            raise ExtractionError(
                Cause.TOO_LARGE,
                say(
                    "The page is larger than {megabytes:g} MB; download it and add it as a file.",
                    megabytes=max_bytes / 2**20,
                ),
            )
    return bytes(body)


def _seconds_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def _failure(target: _Target, error: Exception) -> ExtractionError:
    if isinstance(error, socket.gaierror):
        problem = say("{host} was not found", host=target.host)
    elif isinstance(error, ssl.SSLCertVerificationError):
        problem = say("{host} has a certificate that cannot be trusted", host=target.host)
    elif isinstance(error, OSError):
        problem = say("{host} could not be reached", host=target.host)
    else:
        problem = say("{host} sent a broken or incomplete answer", host=target.host)
    return ExtractionError(
        Cause.FETCH_FAILED, say("{problem}; check the URL, or add the page as a file.", problem=problem)
    )
