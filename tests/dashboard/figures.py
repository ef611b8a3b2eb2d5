"""Makes the picture and the figures in docs/dashboard.md: python -m tests.dashboard.figures picture|speed"""

import json
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from nest.store.org import Org
from nest.views.dashboard import serve
from tests.dashboard.browser import chromium
from tests.dashboard.scripted import checkout, crowd


def picture(repository):
    with serve(str(checkout(repository).folder)) as dashboard, chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 1106}, device_scale_factor=1.5)
        page.goto(dashboard.url)
        page.locator(".node").first.wait_for()
        page.screenshot(path="docs/dashboard.png")


def ask(url):
    start = time.perf_counter()
    with build_opener(ProxyHandler({})).open(url) as response:
        body = response.read()
    return time.perf_counter() - start, len(body), json.loads(body)["log"]


def speed(repository):
    folder = str(crowd(repository, members=50, tasks=1000, events=1_000_000).folder)
    Org(folder)  # an org in use has a snapshot
    start = time.perf_counter()
    with serve(folder) as dashboard:
        url = f"{dashboard.url}state"
        _, size, log = ask(url)
        print(f"first answer: {time.perf_counter() - start:.2f} s")
        while log["indexed"] < log["length"]:
            _, size, log = ask(url)
        print(f"whole log indexed: {time.perf_counter() - start:.1f} s")
        for name, places in [("live", [0] * 50), ("slider", range(1, log["length"], 19_997))]:
            took = [ask(f"{url}?at={at}")[0] * 1000 for at in places]
            print(f"{name}: median {statistics.median(took):.0f} ms, worst {max(took):.0f} ms")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"answer: {size / 1000:.0f} kB, peak memory: {peak / 1000:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"picture": picture, "speed": speed}[sys.argv[1]](Path(scratch))
