"""A repository whose org has a long, made-up history: five managers, and staff below them taking turns."""

import json
import os
import subprocess
import time
from itertools import count, islice

from nest.actions import founding
from nest.org.state import event
from nest.store import processes
from nest.store.org import Org

REPORT = "The parser now accepts quoted fields, and six tests cover it. " * 3


def session(name):
    return f"{name:0>8.8}-0000-4000-8000-{name:0>12}"


def make(folder, events, members=50, departed=0):
    """Returns the org. Its members' process is this one, and nobody reads the human's mail."""
    subprocess.run(["git", "init", "--quiet", str(folder)], check=True)
    os.environ["XDG_CONFIG_HOME"] = str(folder / "config")
    org = founding.found(str(folder), "bench", "Measure nest", {"limits.max_members": 100, "budget.total_usd": 1e8})
    story = _story(folder, members, departed)
    with open(org.log, "a") as log:
        position, start = 1, time.time() - 60
        for turn in story:
            if position >= events and turn[0]["type"] == "prompted":
                break
            for each in turn:
                position += 1
                if each["type"] == "read":  # of the report three lines up
                    each["ids"], each["offset"] = [position - 3], 1 << 50
                log.write("\n" + json.dumps({"v": 1, "t": round(start, 3), **each}, separators=(",", ":")) + "\n")
    return Org(org.folder)


def _hire(folder, name, supervisor, task, usd):
    process = {"pid": os.getpid(), "birth": processes.birth(os.getpid()), "job": name}
    return [
        event("hired", name, supervisor=supervisor, usd=usd, model="sonnet", cwd=str(folder), backend="claude"),
        event("added", supervisor, task=task, title=f"The task of {name}", text=REPORT),
        event("taken", name, task=task),
        event("bound", name, session=session(name), transcript=str(folder / f"{name}.jsonl"), **process),
        event("stopped", name, waiting="", call=0),
    ]


def _story(folder, members, departed):
    bosses = {f"m{n}": "human" if n < 5 else f"m{n % 5}" for n in range(members)}
    tasks, turns = count(1), {}
    for name, boss in bosses.items():
        yield _hire(folder, name, boss, next(tasks), 1e7 if boss == "human" else 1e5)
    for name, task in zip((f"gone{n}" for n in range(departed)), tasks):
        leaving = [event("moved", task=task, state="finalized", text="merged"), event("retired", name)]
        yield [*_hire(folder, name, "m0", task, 1), *_turn(name, "m0", 0), *leaving, event("cleared", name, ref="")]
    for n in count():
        name = f"m{n % members}"
        turns[name] = turns.get(name, -1) + 1
        yield _turn(name, bosses[name], turns[name])


def _turn(name, boss, number):
    steps = [event("prompted", name, typed=False, permission="acceptEdits")]
    for at in islice(count(number * 6), 6):
        used = {"start": {"t.jsonl": at}, "cursors": {"t.jsonl": [at + 1, f"msg_{at}", 0.01, 900]}}
        used.update(models={"claude-sonnet-5-6": [0.01, 900]}, context=900, dearest=0.01, official=0)
        steps += [
            event("called", name, action="pytest -q tests", timeout=120, permission="acceptEdits", worked=True),
            event("metered", name, session=session(name), **used),
            event("returned", name, call=2_000_000_000 + at),
        ]
    steps += [event("sent", name, to=boss, kind="report", text=REPORT, wake=True)]
    steps += [event("stopped", name, to=boss, waiting="", call=number), event("heartbeat", name, text="")]
    return steps + ([] if boss == "human" else [event("read", boss)])
