"""Replay the log, ask the rules what is due, and do it. The steward keeps nothing that the log lacks."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator

from nest.actions import signals, spending
from nest.org import duties, mail
from nest.org.state import HUMAN, event
from nest.steward import merging, orphans, relay, sessions, watching
from nest.store import files, place, processes
from nest.store.org import Org
from nest.workspace import commands

POLL = 0.02  # seconds between looks at the log's size
DROWSY, SLOW_POLL = 5.0, 0.1  # once it has not grown for that long
TICK = 0.5  # between looks at the clock and the processes
ROUNDS = 0.25 if processes.PROC else 2.0  # between looks at transcripts and children, which elsewhere take a process
LINGER = 1.0  # at rest before it exits
LATE = 30.0  # a tick this late means that the machine slept
SKEW = 2.0  # and this much between the two clocks, that the time was changed

# Quick duties run under the lock, on the state that made them due. Slow ones get a thread, and look again.
QUICK: dict[str, Callable[[Org, str], None]] = {job.__name__: job for job in (*watching.QUICK, *merging.QUICK)}
SLOW = {job.__name__: job for job in (*sessions.SLOW, *watching.SLOW, *merging.SLOW)}
ROUND = ("rounds", "")  # always due
HALTABLE = ("launch", "check_base", "land", "refer")  # they run the project's commands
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
        self.tries: dict[duties.Duty, int] = {}
        self.orphans = orphans.Orphans(org)
        # Nobody watched until now, so a long silence may have been a sleep.
        watched = [m.seen for m in org.state.members.values() if not m.attended and m.phase in ("starting", "busy")]
        self.clock, self.skew = min(watched, default=time.time()), time.time() - time.monotonic()

    def serve(self) -> None:
        needed = grew = time.monotonic()
        while time.monotonic() - needed < LINGER:
            size = os.path.getsize(self.org.log)
            if self.tick():
                needed = time.monotonic()
            pause = POLL if time.monotonic() - grew < DROWSY else SLOW_POLL
            for _ in range(int(TICK / pause)):
                time.sleep(pause)
                relay.collect(self.org)
                if os.path.getsize(self.org.log) != size:
                    grew = time.monotonic()
                    break

    def look(self) -> tuple[set[str], float]:
        """Who is alive, and the time. Processes come before the log, so a dead one's last words are read."""
        org = self.org
        dead = {(m.name, m.pid) for m in org.state.members.values() if m.pid and not processes.exists(m.pid, m.birth)}
        org.refresh()
        now = time.time()
        skew, ahead = now - time.monotonic(), any(m.seen > now + SKEW for m in org.state.members.values())
        if ahead or now - self.clock > LATE or abs(skew - self.skew) > SKEW:
            org.append(event("jumped"))
        self.clock, self.skew = now, skew
        return {m.name for m in org.state.members.values() if not m.gone and (m.name, m.pid) not in dead}, now

    def do_rounds(self) -> None:
        """What no hook tells of: commands that outlive their parent or a halt, and spend between hooks."""
        org = self.org
        self.orphans.watch()
        if org.state.halted:
            relay.halt()
        for job in self.jobs.values() if org.state.halted else ():
            if job.name in HALTABLE and (pid := commands.groups.pop(job, 0)):
                job.name = "halted"  # its next command can only be one that tidies up
                orphans.end(pid, processes.birth(pid))
        for member in list(org.state.members.values()):
            if not member.attended and member.phase == "busy" and time.time() - member.seen > TICK:
                spending.settle(org, member)

    def tick(self) -> bool:
        """Start what is due. True while there is work in flight."""
        org = self.org
        self.jobs = {subject: job for subject, job in self.jobs.items() if job.is_alive()}
        if time.monotonic() >= self.rests.get(ROUND, 0):
            self.rests[ROUND] = time.monotonic() + ROUNDS
            self.attempt(ROUND, self.do_rounds)
        alive, now = self.look()
        due, position = duties.due(org.state, org.charter, alive, now), org.state.position
        self.rests = {duty: until for duty, until in self.rests.items() if duty in due or duty == ROUND}
        self.tries = {duty: count for duty, count in self.tries.items() if duty in due}
        for duty in due:
            kind, subject = duty
            if subject in self.jobs or time.monotonic() < self.rests.get(duty, 0):
                continue
            if kind == "ring":
                signals.ring(org, org.state.members[subject])
                self.back_off(duty)
            elif kind in SLOW:
                work = (duty, self.do_slow, duty)
                self.jobs[subject] = threading.Thread(target=self.attempt, args=work, name=kind, daemon=True)
                self.jobs[subject].start()
            else:
                self.attempt(duty, self.do_quick, duty, position)
        return bool(self.jobs) or duties.in_flight(org.state, org.charter, alive, now)

    def back_off(self, duty: duties.Duty) -> None:
        """After a failure, and after a ring: a session may be showing a dialog, and each ring then queues a wake."""
        self.tries[duty] = self.tries.get(duty, 0) + 1
        self.rests[duty] = time.monotonic() + 2 ** min(self.tries[duty], 6)

    def do_slow(self, duty: duties.Duty) -> None:
        SLOW[duty[0]](Org(self.org.folder), duty[1])

    def do_quick(self, duty: duties.Duty, position: int) -> None:
        alive, now = self.look()
        with self.org as org:
            if org.state.position == position or duty in duties.due(org.state, org.charter, alive, now):
                QUICK[duty[0]](org, duty[1])

    def attempt(self, duty: duties.Duty, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except commands.Interrupted:
            return  # by a halt; the duty is due again after it
        except Exception:  # noqa: BLE001, the steward's one error boundary: a duty that fails must not stop the others
            place.note_fault(self.org.folder, f"steward: {' '.join(duty)}\n{traceback.format_exc()}")
            self.back_off(duty)


def main(folder: str) -> None:
    if sys.platform != "win32" and os.fork():  # so that ending the hook's process tree does not end it
        os._exit(0)
    for name in [name for name in os.environ if INHERITED.fullmatch(name)]:
        del os.environ[name]
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's `&` ignores it, and sessions would inherit that
    org = Org(folder)
    while (fd := files.lock(org.path(signals.STEWARD_LOCK), patience=0.1)) is not None:
        with _understudy(folder):
            org.write(os.getpid(), "steward.pid")
            _notice_reboot(org)
            steward = Steward(org)
            steward.serve()
        os.close(fd)
        # Whoever added work while this one was leaving saw the lock held, and started no other.
        alive, now = steward.look()
        if not duties.in_flight(org.state, org.charter, alive, now):
            return


@contextlib.contextmanager
def _understudy(folder: str) -> Iterator[None]:
    """A shell that becomes the next steward if this one is killed. There may be no hook left to start one."""
    if sys.platform == "win32":
        yield
        return
    steward = [*place.nest_command(), "steward", folder]
    shell = subprocess.Popen(["/bin/sh", "-c", 'read -r _ || exec "$@"', "sh", *steward], stdin=subprocess.PIPE)
    try:
        yield
    finally:
        shell.communicate(b"\n")


def _notice_reboot(org: Org) -> None:
    """After a reboot only `nest resume` restarts spending."""
    state, boot = org.state, processes.boot()
    if state.boot == boot:  # a halt must not wait for the lock
        return
    with org:
        if state.boot != boot:
            hires = state.boot and any(not m.attended and m.session for m in state.members.values())
            told = mail.alert(HUMAN, "", "The machine restarted, so the org is halted. `nest resume` carries on.")
            halt = [event("halted", text="the machine restarted"), told] if hires and not state.halted else []
            org.append(*halt, event("booted", boot=boot))
