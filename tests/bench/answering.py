"""From a click in the dashboard to the member's next request, on a real session and a scripted model."""

import re
import statistics
import time

from nest.rehearsal.home import NEST, Home
from nest.rehearsal.install import pinned_claude
from nest.rehearsal.script import bash
from tests.bench.measure import Figure
from tests.dashboard.browser import chromium
from tests.live.org import becomes, found, hire

ROUNDS = 8


def figures():
    with Home(pinned_claude()) as home, chromium() as browser:
        rounds = [
            (bash(f"python3 -c 'print({n} * 1111)'"), bash("nest escalate --reason Next?"))
            for n in range(1, ROUNDS + 1)
        ]
        home.api.script("ann", *(step for steps in rounds for step in steps))
        found(home)
        terminal = home.terminal(*NEST, "dashboard", "--act", env={"BROWSER": "true"})
        url, code = home.until(lambda: re.search(r"(http://\S+/)\n.*page: ([\w-]{19})", terminal.screen())).groups()
        page = browser.new_page()
        page.goto(url)
        page.get_by_label("The code").fill(code)
        page.get_by_role("button", name="Unlock").click()
        hire(home, "ann")
        approvals, answers = [], []
        for n in range(1, ROUNDS + 1):
            approvals.append(_delay(home, page, "Approve", str(n * 1111)))
            page.get_by_label("Your answer").fill(f"Answer {n}.")
            becomes(home, "ann", "idle")
            answers.append(_delay(home, page, "Answer", f"Answer {n}."))
    for what, delays in [("Approve", approvals), ("Answer", answers)]:
        yield Figure(f"from {what} to the member's next request, median", statistics.median(delays), unit="s")
        yield Figure(f"from {what} to the member's next request, at worst", max(delays), 2, "s")


def _delay(home, page, label, expected):
    button = page.get_by_role("button", name=label, exact=True)
    button.click(trial=True)
    clicked = time.time()
    button.click()
    delay = home.sent("ann", expected).time - clicked
    assert delay > 0
    return delay
