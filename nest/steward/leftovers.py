"""Ending what a hire's session left running, however it was detached.

A server that was started with `nohup` or `setsid` has no parent to tell whose it is. But it keeps the environment
that it inherited, in which the keeper put a mark that is this member's alone.
"""

from __future__ import annotations

import contextlib
import os
import signal

from nest.harness import MARK
from nest.org.state import Member
from nest.store import processes
from nest.store.org import Org

GRACE = 0.5  # seconds between asking a process to end and insisting
ROUNDS = 5  # of looking again, since a process may start another as it is ended


def mark(org: Org, member: Member) -> str:
    return f"{org.name}:{org.state.founded}:{member.name}:{member.hired_at}"


def end(value: str) -> None:
    for attempt in range(ROUNDS):
        found = {pid: processes.birth(pid) for pid in processes.bearers(MARK, value)}
        if not found:
            return
        for pid in found:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM) if attempt else signal.SIGTERM)
        for pid, born in list(found.items())[:4]:
            processes.wait(pid, born, GRACE)
