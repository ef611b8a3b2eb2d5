"""A scripted model on loopback, which records what it is sent."""

from __future__ import annotations

import json
import re
import socketserver
import sys
import threading
import traceback
from collections import deque
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import Any, Protocol

from nest.rehearsal import messages
from nest.rehearsal.script import Reply, Request, Step, resolve

IDENTITY = re.compile(r"You are (\S+) in the nest org ([\w.-]*\w)")


class Wire(Protocol):
    """An API's format. A module with these two functions goes into `Api.endpoints` under its path."""

    def parse(self, headers: Message, body: dict[str, Any]) -> Request: ...

    def render(self, request: Request, reply: Reply) -> dict[str, Any] | list[dict[str, Any]]: ...


class Api(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.endpoints: dict[str, Wire] = {"/v1/messages": messages}
        self.requests: list[Request] = []
        self.faults: list[str] = []  # tracebacks of scripts that raised
        self._scripts: dict[tuple[str | None, str], tuple[deque[Step], Step]] = {}
        self._cues: dict[str, str | None] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, member: str | None, *steps: Step, then: Step = "ok", cue: str = "", kind: str = "turn") -> None:
        """Answer `member` with `steps` in order, and with `then` ever after. Replaces its earlier script.

        `None` scripts sessions that are no member; one that becomes a member stays on that script unless
        its name has its own. With `cue`, a session that was sent that text follows this script before
        it has joined.
        """
        with self._lock:
            self._scripts[member, kind] = (deque(steps), then)
            if cue:
                self._cues[cue] = member

    def of(self, member: str | None, containing: str = "", kind: str = "turn") -> list[Request]:
        """The requests of `member` so far whose new text holds `containing`."""
        return [r for r in self.requests if (r.member, r.kind) == (member, kind) and containing in r.new]

    def answer(self, request: Request) -> Reply:
        with self._lock:
            self._identify(request)
            self.requests.append(request)
            step = self._next_step(request)
        reply = resolve(step, request)
        while reply.gate and not reply.gate.wait(0.1):
            if self._closed.is_set():
                raise ConnectionAbortedError
        return reply

    def _identify(self, request: Request) -> None:
        # Subagents and side requests get no brief, but carry their session's id.
        earlier = [(r.member, r.org) for r in self.requests if r.session == request.session and r.member]
        named = IDENTITY.findall(request.text) if request.kind == "turn" else []
        request.member, request.org = (named or earlier or [(None, None)])[-1]

    def _next_step(self, request: Request) -> Step:
        names = [request.member] if request.member else []
        turns = [r for r in self.requests if r.session == request.session and r.kind == "turn"]
        unnamed = [r for r in [*turns, request] if r.member is None]
        cued = [name for cue, name in self._cues.items() if any(cue in r.new for r in unnamed)]
        for name in [*names, *cued, *([None] if unnamed else [])]:
            if (name, request.kind) in self._scripts:
                steps, then = self._scripts[name, request.kind]
                return steps.popleft() if steps else then
        return "ok"

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a session was stopped mid-request
            self.faults.append(traceback.format_exc())

    def server_close(self) -> None:
        self._closed.set()
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Api

    def do_POST(self) -> None:
        size = int(self.headers.get("content-length", 0))
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionAbortedError
        wire = self.server.endpoints.get(self.path.partition("?")[0])
        if wire is None:
            return self.send_error(404)
        request = wire.parse(self.headers, json.loads(data))
        reply = self.server.answer(request)
        self._send(reply, wire.render(request, reply))

    def _send(self, reply: Reply, body: dict[str, Any] | list[dict[str, Any]]) -> None:
        kind, text = "application/json", json.dumps(body)
        if isinstance(body, list):
            kind = "text/event-stream"
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in body)
        self.send_response(reply.status)
        for name, value in {"content-type": kind, "content-length": str(len(text)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keep the access log off the user's terminal."""
