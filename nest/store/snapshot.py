"""A saved replay, so that the cost of a hook does not grow with history. Deleting it changes only speed.

Its first line holds the log offset that it reaches, its own length, and a checksum of itself and of the
log just before that offset. A damaged snapshot, or one of another log, fails the check.
"""

from __future__ import annotations

import os
import zlib

from nest.org.state import State
from nest.store import files, log, place

STEP = 32_000_000  # bytes of log between saves in a long replay
PATIENCE = 40.0  # seconds to wait for another process to do it


def _header(folder: str, offset: int, body: bytes) -> bytes:
    with open(os.path.join(folder, place.LOG), "rb") as file:
        file.seek(max(offset - 256, 0))
        return b"%d %d %d\n" % (offset, len(body), zlib.crc32(body, zlib.crc32(file.read(min(offset, 256)))))


def load(folder: str) -> State:
    try:
        with open(os.path.join(folder, place.SNAPSHOT), "rb", buffering=0) as file:
            header, body = file.readline(), file.read()
        if header == _header(folder, int(header.partition(b" ")[0]), body):
            return State.load(body)
    except (OSError, ValueError, OverflowError):
        pass
    return State()


def save(folder: str, state: State) -> None:
    body = state.dump()
    try:
        files.replace(os.path.join(folder, place.SNAPSHOT), _header(folder, state.offset, body) + body)
    except OSError:
        return  # a full or read-only disk: the org can still be read, only more slowly


def rebuild(folder: str) -> State:
    """A long replay is done by one process while the others wait, and saved as it goes in case that is killed."""
    try:
        fd = files.lock(os.path.join(folder, "replay.lock"), PATIENCE)
    except OSError:  # a read-only folder
        fd = None
    try:
        state, path = load(folder), os.path.join(folder, place.LOG)
        for end in range(state.offset, os.path.getsize(path), STEP):
            log.fold(path, state, until=end + STEP)
            save(folder, state)
        return state
    finally:
        if fd is not None:
            os.close(fd)
