"""The manual's recipes for ntfy and Slack, run as they are written against a stand-in on loopback."""

import html
import json
import re
import shlex
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.dashboard.steps import ask_to_run
from tests.reference import DOCS

COMMAND = "echo <!channel> *é* && cat a\u202eb # dry run\nrm -rf ../data"
SHOWN = "| Bash: echo <!channel> *é* && cat a<U+202E>b # dry run\n| rm -rf ../data\n"


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response_only(200)
        self.end_headers()


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.bodies, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def follow(office, service, word):
    (line,) = re.findall(rf"^nest config --set notify=.*{word}.*", (DOCS / "watching.md").read_text(), re.MULTILINE)
    office.init()
    office.nest(*shlex.split(re.sub(r"https://[^/]+", service.url, line))[1:])
    office.hire("api")
    ask_to_run(office, "api", COMMAND)
    office.steward()


def test_ntfy_gets_a_request_whole(office, service):
    follow(office, service, "ntfy")
    (body,) = service.bodies
    assert SHOWN in body


def test_slack_gets_a_request_whole_and_as_text_or_else_none_of_it(office, service):
    folder = Path.home() / ".config" / "nest"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(DOCS / "recipes" / "slack.py", folder)
    (folder / "slack-webhook").write_text(f"{service.url}/hook\n")
    follow(office, service, "slack")
    ask_to_run(office, "api", "echo " + "x" * 40_000)
    office.steward()
    short, long = map(json.loads, service.bodies)
    assert SHOWN in html.unescape(short["text"]) and "<" not in short["text"] and short["mrkdwn"] is False
    assert "too long to show whole" in long["text"] and "echo" not in long["text"]
