"""What watching costs: the steward and the keepers while hires wait on a slow model, and how fast faults show."""

import os
import time
from pathlib import Path

from nest.rehearsal.home import Home
from nest.rehearsal.install import pinned_claude
from nest.rehearsal.script import hang
from nest.steward import loop
from nest.store import processes
from tests.bench.measure import Figure
from tests.live.watch import Watch, fails

MEMBERS, SECONDS = 6, 30


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(pid):
    """At its largest."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def figures():
    with Home(pinned_claude()) as home:
        org, names = Watch(home, "limits.max_concurrent=8"), [f"m{count}" for count in range(MEMBERS)]
        for name in names:
            home.api.script(name, then=hang())
            org.hire(name)
            home.sent(name)
        time.sleep(loop.DROWSY + 2)
        steward = org.steward()
        keepers = [pid for pid, command in home.processes().items() if "keep.py" in command]
        assert len(keepers) == MEMBERS
        standby = set(processes.children(steward)) - set(keepers)  # the shell that replaces a killed steward
        before = {pid: cpu_seconds(pid) for pid in (steward, *keepers)}
        time.sleep(SECONDS)
        share = {pid: 100 * (cpu_seconds(pid) - then) / SECONDS for pid, then in before.items()}
        yield Figure(f"idle steward, {MEMBERS} members mid-turn: share of a core", share[steward], 1, "%")
        yield Figure("idle steward: memory", sum(map(megabytes, (steward, *standby))), 30, "MB")
        yield Figure("a hire's keeper: share of a core", max(share[pid] for pid in keepers), unit="%")
        yield Figure("a hire's keeper: memory", max(map(megabytes, keepers)), unit="MB")
        sessions = [session for pid in keepers for session in processes.children(pid)]
        yield Figure("the session that it keeps: memory", max(map(megabytes, sessions)), unit="MB")

        for mode in ("bg", "batch"):
            home.api.script(mode, then=fails(400, "invalid_request_error", "Your credit balance is too low."))
            org.hire(mode, "--mode", mode)
            fault = home.until(lambda mode=mode: org.events("faulted", member=mode))[0]
            asked = max(request.time for request in home.api.of(mode) if request.time < fault["t"])
            yield Figure(f"time to notice: API error, {mode} session", fault["t"] - asked, 2, "s")

        began = time.monotonic()
        home.nest("halt")
        assert not any(org.running(name) for name in names)
        yield Figure(f"nest halt, {MEMBERS} members mid-turn, until all have ended", time.monotonic() - began, 2, "s")
