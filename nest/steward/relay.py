"""Taking the `nest` calls that members post. A member controls all that is in its folder, so none is trusted."""

from __future__ import annotations

import contextlib
import json
import os
import stat
import subprocess
import sys
import threading
from itertools import islice

from nest.steward import sessions
from nest.store.org import Org
from nest.workspace import hands

LARGEST = 8_000_000  # bytes of a call: the longest input that a command takes, escaped as JSON
AT_ONCE = 8  # calls of one member
LOOKED_AT = 100  # entries of one folder


def collect(org: Org) -> None:
    """Start on each new call. The threads outlast the steward's loop, so every call that is taken is answered."""
    for member in org.state.members.values():
        folder = "" if member.attended or org.state.halted else sessions.post_folder(org, member)
        for path in _calls(folder) if folder else ():
            name = f"relay {org.folder} {member.name}"
            if sum(thread.name == name for thread in threading.enumerate()) < AT_ONCE and (fd := _take(path)) >= 0:
                threading.Thread(target=_answer, args=(org, member.name, fd), name=name, daemon=False).start()


def _calls(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            found = sorted(entry.path for entry in islice(entries, LOOKED_AT) if entry.name.endswith(".call"))
    except OSError:  # the member has not started yet
        return []
    return [] if found and os.path.islink(folder) else found


def _take(path: str) -> int:
    """The call, locked, or -1. Only a plain file with no name left is kept, so no answer lands in another file."""
    import fcntl

    fd = -1
    with contextlib.suppress(OSError):
        try:
            fd = os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        finally:
            os.remove(path)
        facts = os.fstat(fd)
        if stat.S_ISREG(facts.st_mode) and facts.st_nlink == 0:
            return fd
    if fd >= 0:
        os.close(fd)
    return -1


def _answer(org: Org, name: str, fd: int) -> None:
    """A process of its own runs the call, so that nothing in it can block or end the steward."""
    commands = 1 + len(org.charter["gates.done"])
    limit = commands * 2 * (hands.PROVISION_SECONDS + org.charter.seconds("merge.timeout"))
    with open(fd, "r+b") as file:
        main = os.path.join(sessions.plugin(org), "nest", "__main__.py")
        command = [sys.executable, "-I", "-S", "-X", "utf8", main, "relay", "--", org.folder, name]
        try:
            done = subprocess.run(command, input=file.read(LARGEST), capture_output=True, timeout=limit, check=False)
            answer = {"code": done.returncode, "output": done.stdout.decode(), "errors": done.stderr.decode()}
        except subprocess.TimeoutExpired:
            answer = {"code": 1, "output": "", "errors": "nest: the call never ended; report that you are blocked\n"}
        file.seek(0)
        file.write(json.dumps(answer).encode())
        file.truncate()
