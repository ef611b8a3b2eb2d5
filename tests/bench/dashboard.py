"""The dashboard's server on a scripted log of 50 members, 1,000 tasks and 1,000,000 events."""

import json
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from nest.store.org import Org
from nest.views.dashboard import serve
from tests.bench.measure import Figure
from tests.dashboard.scripted import crowd

POLL = 0.4  # seconds that the page waits between two requests


def ask(url):
    start = time.perf_counter()
    with build_opener(ProxyHandler({})).open(url) as response:
        body = response.read()
    return time.perf_counter() - start, json.loads(body)["log"]


def figures():
    with tempfile.TemporaryDirectory() as scratch:
        folder = str(crowd(Path(scratch), members=50, tasks=1000, events=1_000_000).folder)
        Org(folder)  # an org in use has a snapshot
        start = time.perf_counter()
        with serve(folder) as dashboard:
            url = f"{dashboard.url}state"
            first, log = ask(url)
            yield Figure("first answer", first, unit="s")
            while log["indexed"] < log["length"]:
                log = ask(url)[1]
            yield Figure("indexing the whole log", time.perf_counter() - start, unit="s")
            live = max(ask(url)[0] for _ in range(50))
            yield Figure("from an event to the answer that holds it, at worst", POLL + 2 * live, 1, "s")
            slider = max(ask(f"{url}?at={at}")[0] for at in range(1, log["length"], 19_997))
            yield Figure("answer for a slider position, at worst", slider, unit="s")
