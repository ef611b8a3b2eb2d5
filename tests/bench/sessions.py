"""On real sessions and a scripted model: how soon a report is read, how soon a hire starts, and what nest adds."""

import random
import statistics
import time

from nest.rehearsal.home import Home
from nest.rehearsal.install import pinned_claude
from nest.rehearsal.script import bash, tool
from tests.bench.measure import NEST, Figure
from tests.live.org import after_the_hire, at_rest, becomes, found

ROUNDS, HIRES = 30, 15


def figures():
    teams, ours = _teams(), _nest()
    yield Figure("last reply to the idle supervisor's request, agent teams", teams, unit="s")
    yield Figure("last reply to the idle supervisor's request, nest", ours, unit="s")
    yield Figure("nest over agent teams", ours / teams, 0.5)
    yield from _hiring()
    yield from _text()


class Rally:
    """A supervisor asks and a worker answers, each time after a pause that leaves the supervisor idle."""

    def __init__(self, ask):
        self.ask, self.said, self.delays, self.chance = ask, 0.0, [], random.Random(0)

    def supervisor(self, request):
        if f"RESULT {len(self.delays)}." not in request.new:
            return "Waiting."
        self.delays.append(request.time - self.said)
        return self.ask if len(self.delays) < ROUNDS else "Finished."

    def worker(self, request):
        if not request.results:
            return bash("ls")
        time.sleep(self.chance.uniform(1, 2))
        self.said = time.time()
        return f"RESULT {len(self.delays)}."

    def median(self, home):
        home.until(lambda: len(self.delays) == ROUNDS, "every round", ROUNDS * 10)
        return statistics.median(self.delays)


def _teams():
    with Home(pinned_claude()) as home:
        rally = Rally(tool("SendMessage", to="worker", message="Again.", summary="Again"))
        start = tool("Agent", name="worker", description="Work", prompt="Begin.", subagent_type="general-purpose")
        home.api.script(None, start, then=rally.supervisor)
        home.api.script(None, then=rally.worker, kind="subagent")
        teams = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
        home.interactive("--permission-mode", "acceptEdits", "--teammate-mode", "in-process", env=teams).type("Lead")
        return rally.median(home)


def _nest():
    with Home(pinned_claude()) as home:
        rally = Rally(bash("nest msg worker Again."))
        home.install_plugin()
        home.api.script("executive", bash("nest hire --name worker --task Begin."), then=rally.supervisor)
        home.api.script("worker", then=rally.worker)
        home.interactive("--permission-mode", "acceptEdits").type("/nest:start Lead")
        return rally.median(home)


def _hiring():
    """Each start finds the machine at rest."""
    with Home(pinned_claude()) as home:
        found(home)
        bare, hires = [], []
        for count in range(HIRES + 1):
            began = time.time()
            home.claude("-p", "--model", "sonnet", "--permission-mode", "acceptEdits", "--", f"Bare {count}.")
            bare.append(home.sent(None, f"Bare {count}.").time - began)
            began = time.time()
            home.run(*NEST, "hire", "--name", f"m{count}", "--task", "Work")
            hires.append(home.sent(f"m{count}").time - began)
            home.nest("retire", f"m{count}", "--force")
            time.sleep(3)
        yield Figure("start to first request, bare claude -p", statistics.median(bare[1:]), unit="s")
        yield Figure("nest hire over that", statistics.median(hires[1:]) / statistics.median(bare[1:]), 1.3)


def _text():
    """At a start, every line that a session without nest is not sent. Later, a request's new text less the reply."""
    with Home(pinned_claude()) as home:
        found(home)
        home.api.script("boss", bash("ls"), bash("nest hire --name ann --task Work"), "Waiting.")
        home.api.script("ann", after_the_hire(home, "RESULT"))
        home.nest("hire", "--name", "boss", "--task", "Work")
        report = home.sent("boss", "RESULT").new
        at_rest(home)
        first, quiet = home.api.of("boss")[:2]
        tree = becomes(home, "boss", "idle")["cwd"]
        home.claude("-p", "--model", "sonnet", "--permission-mode", "acceptEdits", "--", "Work", cwd=tree)
        added = set(first.text.splitlines()) - set(home.sent(None).text.splitlines())
        yield Figure("text added at a start", len("\n".join(added).encode()) / 1000, 3, "kB")
        yield Figure("text around a report, with Claude Code's own", (len(report.encode()) - 6) / 1000, 1, "kB")
        yield Figure("text added on a quiet turn", len(quiet.new.replace(quiet.results[0], "").strip()), 0, "B")
