"""The server. It answers only GET, and only to its own address, origin and token."""

from __future__ import annotations

import contextlib
import json
import secrets
import socketserver
import sys
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl

from nest.errors import Refused
from nest.store.org import Org
from nest.views.dashboard.history import History
from nest.views.dashboard.moment import Moment

LOOPBACK = "127.0.0.1"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Dashboard(socketserver.ThreadingTCPServer):  # not HTTPServer, which looks its own name up in DNS
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there, it would let another process share the port
    request_queue_size = 64

    def __init__(self, org: Org, port: int) -> None:
        self.history, self.lock = History(org), threading.Lock()
        page = Path(__file__).with_name("page").iterdir()
        self.files = {file.name: (TYPES[file.suffix], file.read_bytes()) for file in page if file.suffix in TYPES}
        try:
            super().__init__((LOOPBACK, port), Handler)
        except (OSError, OverflowError) as error:
            raise Refused(f"cannot listen on port {port} ({error}); choose another, or leave it out") from None
        self.port, self.token = self.server_address[1], secrets.token_urlsafe(24)
        self.url = f"http://{LOOPBACK}:{self.port}/{self.token}/"

    def state(self, member: str, at: int, session: int, before: int) -> bytes:
        with self.lock:
            self.history.org.refresh()
            self.history.extend()
            moment = Moment(self.history, at)
            return json.dumps({**moment.overview(), "detail": moment.detail(member, session, before)}).encode()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def __exit__(self, *_: object) -> None:
        self.stop()


class Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 30

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the tab was closed
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        token, slash, name = path[1:].partition("/")
        if not (slash and secrets.compare_digest(token.encode(), self.server.token.encode()) and self._is_ours()):
            self._send(403, "text/plain", b"Refused. Open the exact address that `nest dashboard` printed.")
        elif name == "state":
            self._send(*self._state(dict(parse_qsl(query))))
        elif (name or "index.html") in self.server.files:
            self._send(200, *self.server.files[name or "index.html"])
        else:
            self._send(404, "text/plain", b"There is no such page.")

    def _is_ours(self) -> bool:
        host = f"{LOOPBACK}:{self.server.port}".removesuffix(":80")
        return (
            self.headers.get_all("Host") == [host]
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and self.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        )

    def _state(self, query: dict[str, str]) -> tuple[int, str, bytes]:
        numbers = [query.get(key, "0") for key in ("at", "session", "before")]
        if not all(text.isdecimal() and len(text) < 19 for text in numbers):
            return 400, "text/plain", b"at, session and before must be whole numbers."
        try:
            return 200, "application/json", self.server.state(query.get("member", ""), *map(int, numbers))
        except (OSError, Refused) as error:
            return 503, "text/plain", f"The org cannot be read: {error}".encode(errors="replace")

    def _send(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Silent: a request's line holds the token."""


def serve(folder: str, port: int = 0) -> Dashboard:
    """Serve the org's dashboard from a thread, at `.url`, until `.stop()` or the end of a `with` block."""
    dashboard = Dashboard(Org(folder), port)
    threading.Thread(target=dashboard.serve_forever, args=(0.05,), daemon=True).start()
    return dashboard
