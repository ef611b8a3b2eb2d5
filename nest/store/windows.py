"""Processes on Windows, which has no signals, no process groups and no way to read another's environment."""

from __future__ import annotations

import ctypes
import sys

assert sys.platform == "win32"

from ctypes import wintypes  # noqa: E402

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
for _opener in (_kernel.OpenProcess, _kernel.CreateJobObjectW, _kernel.CreateToolhelp32Snapshot):
    _opener.restype = wintypes.HANDLE

_TERMINATE, _SET_QUOTA, _QUERY, _SYNCHRONIZE = 0x1, 0x100, 0x1000, 0x100000
_TIMED_OUT, _ALL_PROCESSES = 0x102, 0x2
_EXTENDED_LIMITS, _BREAKAWAY_OK, _KILL_ON_CLOSE = 9, 0x800, 0x2000


class _Entry(ctypes.Structure):
    """PROCESSENTRY32."""

    _fields_ = (
        *((name, wintypes.DWORD) for name in ("size", "usage", "pid")),
        ("heap", ctypes.c_size_t),
        *((name, wintypes.DWORD) for name in ("module", "threads", "parent", "priority", "flags")),
        ("program", ctypes.c_char * 260),
    )


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


def birth(pid: int) -> str:
    """When the process started. "" once it has ended, though a handle may keep its id in use."""
    handle = wintypes.HANDLE(_kernel.OpenProcess(_QUERY | _SYNCHRONIZE, False, pid))
    if not handle.value:
        return ""
    times = [ctypes.c_uint64() for _ in range(4)]
    running = _kernel.WaitForSingleObject(handle, 0) == _TIMED_OUT
    known = running and _kernel.GetProcessTimes(handle, *map(ctypes.byref, times))
    _kernel.CloseHandle(handle)
    return str(times[0].value) if known else ""


def parents() -> dict[int, int]:
    """Each process's parent. Windows goes on naming one that has ended, whose id may be a younger process's by now."""
    snapshot, entry = wintypes.HANDLE(_kernel.CreateToolhelp32Snapshot(_ALL_PROCESSES, 0)), _Entry()
    entry.size, named = ctypes.sizeof(entry), {}
    more = _kernel.Process32First(snapshot, ctypes.byref(entry))
    while more:
        named[entry.pid] = entry.parent
        more = _kernel.Process32Next(snapshot, ctypes.byref(entry))
    _kernel.CloseHandle(snapshot)
    born = {pid: int(birth(pid) or 0) for pid in named}
    return {pid: parent for pid, parent in named.items() if pid != parent and 0 < born.get(parent, 0) <= born[pid]}


class Job:
    """A process and all that it starts from now on. They end with `close`, or when this process does."""

    def __init__(self, pid: int) -> None:
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        limits = _Limits(flags=_KILL_ON_CLOSE | _BREAKAWAY_OK)  # a steward that a hook starts breaks away
        _kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA | _TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(self._handle, process)
        _kernel.CloseHandle(process)

    def close(self) -> None:
        _kernel.CloseHandle(self._handle)
