"""What benchmarks share: a figure beside its target, and CPU time against a bare Python start."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PYTHON = [os.path.realpath(sys.executable), "-I", "-S"]
NEST = [*PYTHON, str(ROOT / "nest" / "__main__.py")]


class Figure(NamedTuple):
    what: str
    value: float
    most: "float | None" = None  # the target, if there is one
    unit: str = "x"


class Case(NamedTuple):
    command: list
    cwd: object = None
    stdin: bytes = b""
    env: "dict | None" = None  # added to an otherwise empty environment
    before: object = None  # called before each run, and not measured


def once(case):
    """The CPU seconds of one run, user and system."""
    if case.before:
        case.before()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as stdin:
        stdin.write(case.stdin)
        stdin.seek(0)
        env = {"HOME": home, "PATH": "/usr/bin:/bin", **(case.env or {})}
        process = subprocess.Popen(case.command, cwd=case.cwd, env=env, stdin=stdin, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, case.command
    return usage.ru_utime + usage.ru_stime


def over_bare_start(cases, runs=31):
    """Each case's median CPU time over that of `python3 -I -S -c pass`, run in shuffled turns."""
    cases = {None: Case([*PYTHON, "-c", "pass"]), **cases}
    times = {name: [] for name in cases}
    for turn in range(runs + 1):
        for name in random.Random(turn).sample(list(cases), len(cases)):
            times[name].append(once(cases[name]))
    bare = statistics.median(times.pop(None)[1:])  # the first turn writes bytecode
    return {name: statistics.median(seconds[1:]) / bare for name, seconds in times.items()}
