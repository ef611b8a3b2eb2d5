"""Ending what a hire's session left running, however it was detached.

A server that was started with `nohup` or `setsid` has no parent to tell whose it is. But it keeps the environment
that it inherited, in which the keeper put a mark that is this member's alone.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys

from nest.harness import MARK
from nest.org.state import Member
from nest.store import processes
from nest.store.org import Org

GRACE = 0.5  # seconds between asking a process to end and insisting
ROUNDS = 5  # of looking again, since a process may start another as it is ended


def mark(org: Org, member: Member) -> str:
    return f"{org.name}:{org.state.founded}:{member.name}:{member.hired_at}"


def _marked(value: str) -> list[int]:
    entry = os.fsencode(f"{MARK}={value}")
    if sys.platform == "win32":
        return []
    found = []
    if sys.platform == "linux":
        for pid in filter(str.isdecimal, os.listdir("/proc")):
            with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:  # gone, or another user's
                found += [int(pid)] * (entry in file.read().split(b"\0"))
    else:
        with contextlib.suppress(OSError):  # a sandbox may not let `ps` run
            listing = subprocess.run(["/bin/ps", "-xEww", "-o", "pid=,command="], capture_output=True).stdout
            found = [int(words[0]) for words in map(bytes.split, listing.splitlines()) if entry in words]
    return found


def end(value: str) -> None:
    for attempt in range(ROUNDS):
        found = {pid: processes.birth(pid) for pid in _marked(value)}
        if not found:
            return
        for pid in found:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM) if attempt else signal.SIGTERM)
        for pid, born in list(found.items())[:4]:
            processes.wait(pid, born, GRACE)
