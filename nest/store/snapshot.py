"""A saved replay, so that the cost of a hook does not grow with history. Deleting it changes only speed.

Its first line holds the log offset that it reaches, its own length, and a checksum of itself and of the
log just before that offset. A damaged snapshot, or one of another log, fails the check.
"""

from __future__ import annotations

import json
import os
import zlib

from nest.org.state import State
from nest.store import files, place


def _header(folder: str, offset: int, body: bytes) -> bytes:
    with open(os.path.join(folder, place.LOG), "rb") as log:
        log.seek(max(offset - 256, 0))
        return b"%d %d %d\n" % (offset, len(body), zlib.crc32(body, zlib.crc32(log.read(min(offset, 256)))))


def load(folder: str) -> State:
    try:
        with open(os.path.join(folder, place.SNAPSHOT), "rb") as file:
            header, body = file.readline(), file.read()
        if header == _header(folder, int(header.partition(b" ")[0]), body):
            return State.load(json.loads(body))
    except (OSError, ValueError, OverflowError):
        pass
    return State()


def save(folder: str, state: State) -> None:
    body = json.dumps(state.dump(), separators=(",", ":")).encode()
    try:
        files.replace(os.path.join(folder, place.SNAPSHOT), _header(folder, state.offset, body) + body)
    except OSError:
        return  # a full or read-only disk: the org can still be read, only more slowly
