"""Many tasks, a clean merge, and tasks side by side. The last two use real sessions and a scripted model."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from nest.org import events
from nest.rehearsal.demo_story import done, write
from nest.rehearsal.home import Home
from nest.rehearsal.install import pinned_claude
from nest.rehearsal.script import together
from nest.store import log
from nest.store.org import Org
from tests.bench.measure import NEST, Case, Figure, over_bare_start

TASK_SECONDS = 30  # that the scripted model thinks about each task


def figures():
    yield from _many_tasks()
    claude = pinned_claude()
    (one, _), (four, merges) = _plan(claude, 1), _plan(claude, 4)
    yield Figure("what nest adds to a clean merge, median of four", statistics.median(merges), 1, "s")
    yield Figure("the same, slowest of the four", max(merges), 1, "s")
    yield Figure(f"four independent {TASK_SECONDS} s tasks, against one", four / one, 1.3)
    yield Figure("the time that those four take beyond one", four - one, unit="s")


def _many_tasks():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        init = [*NEST, "init", "--name", "bench", "--objective", "Measure nest"]
        subprocess.run(init, cwd=folder, env={"HOME": folder, "PATH": "/usr/bin:/bin"}, check=True, capture_output=True)
        org = Org(str(Path(folder, ".git", "nest", "bench")))
        for key in range(1, 1001):
            title, after = f"Make the parser accept case {key}", [key - 1] if key % 4 == 0 else []
            with org:
                org.append(
                    events.Added(member="human", task=key, title=title, text=title * 20, after=after, priority=key % 3)
                )
        org.refresh()
        commands = ("task list", "task list --json", "task take")
        for name, ratio in over_bare_start({name: Case([*NEST, *name.split()], folder) for name in commands}).items():
            yield Figure(f"{name}, 1,000 tasks", ratio, 8)


def _work(request):
    time.sleep(TASK_SECONDS)
    return together(write(f"{request.member}.txt", "Written.\n"), done("Written."))


def _plan(claude, count):
    """Seconds from the approval to the last landing, and for each merge from its turn in the queue to its landing."""
    with Home(claude) as home:
        for key in range(1, count + 1):
            home.api.script(f"task-{key}", _work)
        home.nest("init", "--name", "bench", "--objective", "Measure nest", "--set", "merge.test=true")
        plan = json.dumps({"tasks": [{"title": "Write a file"}] * count})
        home.nest("approve", str(home.json("plan", "-", stdin=plan)["id"]))
        org = Org(str(home.repo / ".git" / "nest" / "bench"))
        home.until(lambda: org.refresh() or not org.state.plan, "the plan to end")
        assert len(list(home.repo.glob("task-*.txt"))) == count
        seen = [vars(each) for _, _, each in log.after(org.log, org.state, 0)]
    began = free = next(each["t"] for each in seen if each["type"] == "answered")
    last_words = {each["member"]: each["t"] for each in seen if each["type"] == "stopped"}
    merges = []
    for landed in (each for each in seen if each["type"] == "moved"):
        merges.append(landed["t"] - max(free, last_words[f"task-{landed['task']}"]))
        free = landed["t"]
    return free - began, merges
