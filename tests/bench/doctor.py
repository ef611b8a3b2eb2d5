"""How long `nest doctor --live` takes. It must pass."""

import time

from nest.rehearsal.home import Home
from nest.rehearsal.install import pinned_claude
from tests.bench.measure import Figure


def figures():
    with Home(pinned_claude()) as home:
        start = time.monotonic()
        home.nest("doctor", "--live", timeout=300)
        yield Figure("doctor --live", time.monotonic() - start, 60, "s")
