"""Starting programs in the ways that differ from one system to the next."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

CAFFEINATE = "/usr/bin/caffeinate"


def detached(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a process that outlives this one, its terminal and its Ctrl-C."""
    if sys.platform == "win32":
        # With no console at all, each program that it ran would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        with contextlib.suppress(PermissionError):  # from a job that lets no process leave
            return subprocess.Popen(command, creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, **options)
        return subprocess.Popen(command, creationflags=flags, **options)
    return subprocess.Popen(command, start_new_session=True, **options)


def become(command: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    """Hand the terminal to another program. On Windows `exec` would return it to the shell at once."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([shutil.which(command[0]) or command[0], *command[1:]], env=environment))
    os.execvpe(command[0], list(command), environment)


@contextlib.contextmanager
def family_of(pid: int) -> Iterator[None]:
    """On Windows, what a new process goes on to start ends with this block. Elsewhere `processes.bearers` finds it."""
    if sys.platform == "win32":
        from nest.store import windows

        with contextlib.closing(windows.Job(pid)):
            yield
    else:
        yield


@contextlib.contextmanager
def awake() -> Iterator[None]:
    """Keep a Mac from falling asleep for want of input. Closing its lid still sends it to sleep."""
    if not os.path.exists(CAFFEINATE):
        yield
        return
    keeper = subprocess.Popen([CAFFEINATE, "-i", "-w", str(os.getpid())], stdin=subprocess.DEVNULL)
    try:
        yield
    finally:
        keeper.terminate()
        keeper.wait()
