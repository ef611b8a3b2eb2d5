"""Whether a process lives, and ending one that nest started. A pid alone may have passed to a stranger."""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Member, State

PROC = sys.platform == "linux"


def _stat(pid: int) -> list[bytes]:
    """The fields of /proc/PID/stat that follow the command's name. Empty for a process that has ended."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return []
    return [] if not fields or fields[0] in b"ZX" else fields


def _ask(*command: str) -> str:
    import subprocess

    if sys.platform == "win32":
        return ""
    return subprocess.run(
        command, capture_output=True, text=True, env={"LC_ALL": "C", "TZ": "UTC"}, check=False
    ).stdout.strip()


def birth(pid: int) -> str:
    """When the process started, as text to compare."""
    if PROC:
        return b"".join(_stat(pid)[19:20]).decode()
    if sys.platform == "win32":
        import ctypes

        query, times = 0x1000, [ctypes.c_uint64() for _ in range(4)]
        handle = ctypes.windll.kernel32.OpenProcess(query, False, pid)
        known = handle and ctypes.windll.kernel32.GetProcessTimes(handle, *map(ctypes.byref, times))
        ctypes.windll.kernel32.CloseHandle(handle)
        return str(times[0].value) if known else ""
    return _ask("/bin/ps", "-o", "lstart=", "-p", str(pid))


def boot() -> str:
    if PROC:
        with open("/proc/sys/kernel/random/boot_id", encoding="ascii") as file:
            return file.read().strip()
    return _ask("/usr/sbin/sysctl", "-n", "kern.bootsessionuuid")


def ancestors() -> list[int]:
    found, pid = [], os.getppid()
    while pid > 1:
        found.append(pid)
        pid = int((b"".join(_stat(pid)[1:2]) if PROC else _ask("/bin/ps", "-o", "ppid=", "-p", str(pid))) or 0)
    return found


def exists(pid: int, born: str) -> bool:
    if pid <= 0:
        return False
    if PROC:
        return bool(born) and birth(pid) == born
    if sys.platform == "win32":  # there, signal 0 is Ctrl-C
        import ctypes

        synchronize, timed_out = 0x100000, 0x102
        handle = ctypes.windll.kernel32.OpenProcess(synchronize, False, pid)
        running = bool(handle) and ctypes.windll.kernel32.WaitForSingleObject(handle, 0) == timed_out
        ctypes.windll.kernel32.CloseHandle(handle)
        return running
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def alive(member: Member) -> bool:
    """A session whose pid is not known, such as one just adopted, counts as alive."""
    session = member.session
    return not session.exited and (not session.pid or exists(session.pid, session.birth))


def living(state: State) -> set[str]:
    return {member.name for member in state.members.values() if alive(member)}


def end(pid: int, born: str, patience: float = 1.0) -> None:
    """Ask the process to end, insist after `patience` seconds, and wait until it has."""
    import contextlib
    import signal

    for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        if not exists(pid, born) or birth(pid) != born:
            return
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
        wait(pid, born, patience)


def wait(pid: int, born: str, patience: float) -> None:
    deadline = time.monotonic() + patience
    while exists(pid, born) and time.monotonic() < deadline:
        time.sleep(0.01)
