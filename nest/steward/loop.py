"""Replay the log, ask the rules what is due, and do it. The steward keeps nothing that the log lacks."""

from __future__ import annotations

import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable

from nest.actions import signals
from nest.org import duties
from nest.org.state import event
from nest.steward import merging, relay, sessions, watching
from nest.store import files, place, processes
from nest.store.org import Org

POLL = 0.02  # seconds between looks at the log's size
TICK = 0.25  # and at the clock and the processes
LINGER = 1.0  # at rest before it exits
JUMP = 30.0  # a tick this late, or the clock going back, means that time cannot be trusted
RETRY = 5.0  # after a duty fails

# Quick duties run under the lock, on the state that made them due. Slow ones get a thread, and look again.
QUICK: dict[str, Callable[[Org, str], None]] = {job.__name__: job for job in (*watching.QUICK, *merging.QUICK)}
SLOW = {job.__name__: job for job in (*sessions.SLOW, *watching.SLOW, *merging.SLOW)}
# What marks a process as part of the session that happened to start the steward.
INHERITED = re.compile(
    r"CLAUDECODE|AI_AGENT|NEST_(TICKET|POST|SESSION|FORWARDED)|CODEX_(THREAD_ID|SESSION_ID|SANDBOX.*)"
    r"|GIT_(DIR|INDEX_FILE|WORK_TREE)"
    r"|CLAUDE_(PID|EFFORT|ENV_FILE|JOB_DIR|PROJECT_DIR|PLUGIN_(ROOT|DATA)|BG_.*)"
    r"|CLAUDE_CODE_(SESSION_.*|CHILD_.*|MESSAGING_.*|ENTRYPOINT|EXECPATH|SSE_PORT|STARTER_.*)"
)


class Steward:
    def __init__(self, org: Org) -> None:
        self.org = org
        self.jobs: dict[str, threading.Thread] = {}
        self.rests: dict[duties.Duty, float] = {}  # not before then
        self.rings: dict[str, int] = {}
        self.clock = time.time()

    def serve(self) -> None:
        rested = time.monotonic()
        while os.path.exists(self.org.log) and time.monotonic() - rested < LINGER:
            if self.tick():
                rested = time.monotonic()
            for _ in range(int(TICK / POLL)):
                time.sleep(POLL)
                relay.collect(self.org)
                if os.path.getsize(self.org.log) > self.org.state.offset:
                    break

    def look(self) -> tuple[set[str], float]:
        """Who is alive, and the time. Processes come before the log, so a dead one's last words are read."""
        org = self.org
        dead = {(m.name, m.pid) for m in org.state.members.values() if m.pid and not processes.exists(m.pid, m.birth)}
        org.refresh()
        now = time.time()
        if not -1 < now - self.clock < JUMP or org.state.time > now + JUMP:
            org.append(event("jumped"))
        self.clock = now
        return {m.name for m in org.state.members.values() if not m.gone and (m.name, m.pid) not in dead}, now

    def tick(self) -> bool:
        """Start what is due. True while there is work in flight."""
        org = self.org
        self.jobs = {subject: job for subject, job in self.jobs.items() if job.is_alive()}
        alive, now = self.look()
        due, position = duties.due(org.state, org.charter, alive, now), org.state.position
        self.rests = {duty: until for duty, until in self.rests.items() if duty in due}
        self.rings = {name: count for name, count in self.rings.items() if ("ring", name) in due}
        for duty in due:
            kind, subject = duty
            if subject in self.jobs or time.monotonic() < self.rests.get(duty, 0):
                continue
            if kind == "ring":
                self.ring(duty)
            elif kind in SLOW:
                self.jobs[subject] = threading.Thread(target=self.attempt, args=(duty, None), daemon=True)
                self.jobs[subject].start()
            else:
                self.attempt(duty, position)
        return bool(self.jobs) or duties.in_flight(org.state, org.charter, alive, now)

    def ring(self, duty: duties.Duty) -> None:
        """Ring ever more rarely: a session may be showing a dialog, and each ring then queues a wake."""
        count = self.rings[duty[1]] = self.rings.get(duty[1], 0) + 1
        signals.ring(self.org, self.org.state.members[duty[1]])
        self.rests[duty] = time.monotonic() + min(2.0**count, 60)

    def attempt(self, duty: duties.Duty, position: int | None) -> None:
        kind, subject = duty
        try:
            if position is None:
                SLOW[kind](Org(self.org.folder), subject)
                return
            alive, now = self.look()
            with self.org as org:
                if org.state.position == position or duty in duties.due(org.state, org.charter, alive, now):
                    QUICK[kind](org, subject)
        except Exception:  # noqa: BLE001, the steward's one error boundary: a duty that fails must not stop the others
            place.note_fault(self.org.folder, f"steward: {kind} {subject}\n{traceback.format_exc()}")
            self.rests[duty] = time.monotonic() + RETRY


def main(folder: str) -> None:
    if sys.platform != "win32" and os.fork():  # so that ending the hook's process tree does not end it
        os._exit(0)
    for name in [name for name in os.environ if INHERITED.fullmatch(name)]:
        del os.environ[name]
    org = Org(folder)
    while (fd := files.lock(org.path(signals.STEWARD_LOCK), patience=0.1)) is not None:
        org.write(os.getpid(), "steward.pid")
        _notice_reboot(org)
        steward = Steward(org)
        steward.serve()
        os.close(fd)
        # Whoever added work while this one was leaving saw the lock held, and started no other.
        alive, now = steward.look()
        if not duties.in_flight(org.state, org.charter, alive, now):
            return


def _notice_reboot(org: Org) -> None:
    """After a reboot only `nest resume` restarts spending."""
    with org:
        state, boot = org.state, processes.boot()
        if state.boot != boot:
            hires = state.boot and any(not m.attended and m.session for m in state.members.values())
            halt = [event("halted", text="the machine restarted")] if hires and not state.halted else []
            org.append(*halt, event("booted", boot=boot))
