"""Twenty real sessions on three levels finish a hundred scripted tasks, each of which takes two wakes."""

import re
import time

from nest.rehearsal.home import Home
from nest.rehearsal.install import pinned_claude
from nest.rehearsal.script import bash, together
from tests.bench.measure import Figure
from tests.live.org import at_rest, found, reported

TASKS = 100
TEAMS = {f"lead{n}": [f"staff{n}{k}" for k in range(size)] for n, size in enumerate((6, 5, 5))}


def staff(request):
    """Take a task, finish it, and say which."""
    if not request.results:
        return bash("nest task take")
    if taken := re.search(r"You have task (\d+)", request.new):
        return bash(f"nest task done {taken[1]} --summary 'FINISHED {taken[1]}.'")
    return "NONE LEFT." if "no task is ready" in request.new else "That is all."


class Lead:
    """Ask for another task after each, until every one of the team has found none."""

    def __init__(self, team):
        self.team, self.finished, self.idle = team, [], set()

    def __call__(self, request):
        again = []
        for name, text in re.findall(r'from="(staff\d+)" kind="report">\n(.*?)\n</mail>', request.new, re.DOTALL):
            self.idle |= {name} if "NONE LEFT." in text else set()
            self.finished += (done := re.findall(r"FINISHED (\d+)", text))
            again += [bash(f"nest msg {name} Next.")] if done else []
        return together(*again) if again else "TEAM DONE." if len(self.idle) == len(self.team) else "Waiting."


def figures():
    with Home(pinned_claude()) as home:
        # No nudge may make up for a lost wake.
        found(home, "limits.max_members=20", "limits.max_concurrent=20", "budget.total_usd=500", "stall.quiet=15m")
        for count in range(TASKS):
            home.nest("task", "add", f"Task {count}")
        leads = {name: Lead(team) for name, team in TEAMS.items()}

        def hires(names, usd):
            return [bash(f"nest hire --name {name} --task Work --read-only --budget {usd}") for name in names]

        def executive(request):
            return "ALL DONE." if request.text.count("TEAM DONE.") >= len(TEAMS) else "Waiting."

        home.api.script("executive", together(*hires(TEAMS, 100)), then=executive)
        for name, lead in leads.items():
            home.api.script(name, together(*hires(lead.team, 10)), then=lead)
            for member in lead.team:
                home.api.script(member, then=staff)
        began = time.monotonic()
        home.nest("hire", "--name", "executive", "--task", "Lead")
        home.until(lambda: all(len(lead.idle) == len(lead.team) for lead in leads.values()), "the tasks", 900)
        reported(home, "executive", "ALL DONE.")
        yield Figure("20 sessions finish 100 tasks in", time.monotonic() - began, unit="s")
        at_rest(home)
        seen = sorted(int(key) for lead in leads.values() for key in lead.finished)
        assert len({request.session for request in home.api.requests if request.member}) == 20
        yield Figure(
            "results lost or doubled", len(set(range(1, TASKS + 1)) - set(seen)) + len(seen) - len(set(seen)), 0, ""
        )
        log = home.nest("log", "--json").stdout
        yield Figure(
            "wakes made up for by a restart or a nudge", log.count('"launched"') - 20 + log.count('"nudged"'), 0, ""
        )
