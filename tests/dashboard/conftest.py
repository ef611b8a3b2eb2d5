import contextlib
import functools
import json
import subprocess
import time
import uuid
from http.client import HTTPConnection

import pytest

from nest.cli import clicks
from nest.views.dashboard import serve
from nest.views.dashboard.desk import Desk
from tests.dashboard.scripted import Script


@pytest.fixture
def repository(tmp_path):
    subprocess.run(["git", "init", "-q", str(tmp_path)], check=True)
    return tmp_path


@pytest.fixture
def org(repository):
    return Script(repository)


class Client:
    def __init__(self, dashboard):
        self.url, self.port, self.token, self.stop = (dashboard.url, dashboard.port, dashboard.token, dashboard.stop)
        self.code = dashboard.desk.code if dashboard.desk else ""

    def request(self, path, headers=(), method="GET", body=None):
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def order(self, headers=(), **fields):
        """The status and text of the answer to an order as the page sends it."""
        order = {"code": self.code, "seen": time.time(), "once": str(uuid.uuid4()), **fields}
        headers = {"Origin": f"http://127.0.0.1:{self.port}", **dict(headers)}
        headers = {name: value for name, value in headers.items() if value}
        status, _, body = self.request(f"/{self.token}/act", headers, "POST", json.dumps(order))
        return status, body.decode()

    def state(self, query=""):
        """The answer once the whole log is indexed."""
        while True:
            status, _, body = self.request(f"/{self.token}/state?{query}")
            assert status == 200, body
            data = json.loads(body)
            if data["log"]["indexed"] == data["log"]["length"]:
                return data


@pytest.fixture
def served():
    with contextlib.ExitStack() as stack:

        def start(org):
            org.write()
            return Client(stack.enter_context(serve(str(org.folder))))

        yield start


@pytest.fixture
def acting():
    """Serves an org as `nest dashboard --act` does."""
    with contextlib.ExitStack() as stack:

        def start(org, origin=""):
            folder = str(org.folder)
            return Client(
                stack.enter_context(serve(folder, 0, origin, Desk(functools.partial(clicks.perform, folder))))
            )

        yield start
