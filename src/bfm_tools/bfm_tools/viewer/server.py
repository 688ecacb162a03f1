"""The viewer's HTTP server, which answers its own page and no other. Needs no ROS."""

import ipaddress
import json
import secrets
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from socketserver import TCPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from bfm_core.errors import BfmError, InputError

PORTS_TO_TRY = 20  # for several robots on one machine
MAX_CONNECTIONS = 64
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
PAGE_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
GUARDS = {
    "Content-Security-Policy": "default-src 'self'; img-src blob: data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}


class HttpRoute(NamedTuple):
    """`answer(query, body)` gives bytes, or a value to send as JSON."""

    method: str
    answer: Callable[[dict[str, str], bytes], Any]
    max_bytes: int = 0  # of the body


class Server(ThreadingHTTPServer):
    """Off the loopback, every request but those for the page's files must bring the `key`."""

    def __init__(self, host: str, port: int, routes: Mapping[str, HttpRoute]) -> None:
        self.routes, self._free = routes, threading.Semaphore(MAX_CONNECTIONS)
        self.page = {
            f"/{file.name}": file.read_bytes() for file in (files(__package__) / "page").iterdir()
        }
        try:
            address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
        except ValueError:
            raise InputError(
                f"viewer: host must be an address of this machine, not {host!r}"
            ) from None
        self.address_family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
        self.key = "" if address.is_loopback else secrets.token_urlsafe(16)
        super().__init__((str(address), port), _Handler, bind_and_activate=False)
        self._bind(str(address), port)
        name = f"[{address}]" if address.version == 6 else str(address)
        name = socket.gethostname() if address.is_unspecified else name
        self.url = f"http://{name}:{self.server_address[1]}/" + (self.key and f"#{self.key}")

    def _bind(self, host: str, first: int) -> None:
        for port in range(first, min(first + PORTS_TO_TRY, 2**16)):
            try:
                self.server_address = host, port
                TCPServer.server_bind(self)  # HTTPServer's would ask the DNS for our name
                return self.server_activate()
            except OSError as error:
                cause = error.strerror
        self.server_close()
        raise InputError(f"viewer: cannot listen on {host}, from port {first} on: {cause}")

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._free.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._free.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # as when a tab closes
            super().handle_error(request, client_address)


class _RefusedError(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        self.status, self.reason = status, reason


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version, timeout, disable_nagle_algorithm = "HTTP/1.1", 10, True

    def do_GET(self) -> None:
        try:
            self._reply(HTTPStatus.OK, *self._answer())
        except _RefusedError as refusal:
            self.close_connection = True  # its body has not been read
            self._reply(refusal.status, {"error": refusal.reason})
        except BfmError as error:
            bad = isinstance(error, InputError)
            status = HTTPStatus.BAD_REQUEST if bad else HTTPStatus.SERVICE_UNAVAILABLE
            self._reply(status, {"error": str(error)})

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self) -> tuple[Any, str]:
        path, _, query = self.path.partition("?")
        self._check_host()
        path = "/index.html" if path == "/" else path
        if self.command == "GET" and path in self.server.page:
            return self.server.page[path], PAGE_TYPES[path.rpartition(".")[2]] + "; charset=utf-8"
        self._check_sender()
        route = self.server.routes.get(path.removeprefix("/api/"))
        if not route or route.method != self.command:
            raise _RefusedError(HTTPStatus.NOT_FOUND, "there is no such thing")
        length = self.headers.get("Content-Length", "0")
        if not (length.isdecimal() and len(length) < 12 and int(length) <= route.max_bytes):
            limit = f"it is larger than {route.max_bytes} bytes"
            raise _RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, limit)
        body = self.rfile.read(int(length))
        if len(body) < int(length):
            raise _RefusedError(HTTPStatus.BAD_REQUEST, "it was cut short")
        return route.answer(dict(parse_qsl(query)), body), "application/octet-stream"

    def _check_host(self) -> None:
        """Another site can point its own name at 127.0.0.1, and would then count as our origin."""
        try:
            name = urlsplit(f"//{self.headers.get('Host', '')}").hostname
        except ValueError:
            name = None
        if not (self.server.key or name in (*LOCAL_NAMES, self.server.server_address[0])):
            raise _RefusedError(HTTPStatus.FORBIDDEN, "open the viewer as localhost")

    def _check_sender(self) -> None:
        """A browser sends our header to another origin only with a consent that we never give."""
        ours = f"http://{self.headers.get('Host')}"
        key = self.headers.get("X-Bfm-Key")
        if key is None or self.headers.get("Origin", ours) != ours:
            raise _RefusedError(HTTPStatus.FORBIDDEN, "only the viewer's own page may ask this")
        if self.server.key and not secrets.compare_digest(key.encode(), self.server.key.encode()):
            raise _RefusedError(HTTPStatus.FORBIDDEN, "open the whole address that was printed")

    def _reply(self, status: HTTPStatus, content: Any, kind: str = "") -> None:
        if not isinstance(content, bytes):
            content, kind = json.dumps(content).encode(), "application/json"
        self.send_response(status)
        for name, value in (
            GUARDS | {"Content-Type": kind, "Content-Length": len(content)}
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)
