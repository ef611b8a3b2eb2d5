import contextlib
import json
import subprocess
from http.client import HTTPConnection

import pytest

from nest.views.dashboard import serve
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

    def request(self, path, headers=(), method="GET"):
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers=dict(headers))
            response = connection.getresponse()
            return response.status, response.headers, response.read()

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
