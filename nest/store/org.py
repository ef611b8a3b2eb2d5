"""An org on disk: its log, the state that replays it, and the files beside it that hold rights."""

from __future__ import annotations

import json
import os
import sys
import time

from nest.errors import Refused
from nest.org import replay
from nest.org.charter import Charter
from nest.store import files, log, place, snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from nest.org.state import Event

SNAPSHOT_EVERY = 8192  # bytes of log
FAR_BEHIND = 4_000_000
POLL = 0.02  # seconds between looks at its size


class Org:
    """`with org:` makes a decision: it takes the lock and brings `state` and `charter` up to date.

    One thread uses an instance.
    """

    patience = 15.0  # seconds to wait for the lock

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.name = os.path.basename(folder)
        self.common = os.path.dirname(os.path.dirname(folder))
        self.log = self.path(place.LOG)
        self.state = snapshot.load(folder)
        if os.path.getsize(self.log) - self.state.offset > FAR_BEHIND:
            self.state = snapshot.rebuild(folder)
        self._saved = self.state.offset
        self._lock = files.Held(self.path("lock"), self.patience)
        self.charter = Charter({})
        self.refresh()

    def path(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)

    @property
    def root(self) -> str:
        """The main checkout."""
        parent, name = os.path.split(self.common)
        return parent if name == ".git" else self.state.root

    def refresh(self) -> None:
        log.fold(self.log, self.state)
        charter = self.read("charter.json")
        if not isinstance(charter, dict):
            raise Refused(f"{self.path('charter.json')} is missing or damaged; restore it, or write {{}} there")
        self.charter = Charter(charter)
        if self.state.offset - self._saved > SNAPSHOT_EVERY or not self._saved:
            snapshot.save(self.folder, self.state)
            self._saved = self.state.offset

    def await_news(self, seconds: float) -> None:
        """Refresh as soon as the log grows, or else after this long."""
        for _ in range(int(seconds / POLL)):
            time.sleep(POLL)
            if os.path.getsize(self.log) > self.state.offset:
                break
        self.refresh()

    def append(self, *events: Event) -> int:
        """Record events, and return the position of the first."""
        if sys.platform == "win32" and not self._lock.depth:  # its append is a seek and then a write
            with self:
                return self.append(*events)
        now = round(time.time(), 3)
        offset = log.append(self.log, [{"v": replay.VERSION, "t": now, **event} for event in events])
        log.fold(self.log, self.state, until=offset)
        position = self.state.position
        log.fold(self.log, self.state)
        return position

    def text(self, offset: int) -> str:
        """The text of the event at an offset that the state holds."""
        return str(log.at(self.log, offset).get("text", "")) if offset else ""

    def read(self, *parts: str) -> Any:
        """A JSON file of the org's, or None."""
        try:
            with open(self.path(*parts), "rb") as file:
                return json.loads(file.read())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, value: Any, *parts: str) -> None:
        files.write_json(self.path(*parts), value)

    def __enter__(self) -> Org:
        self._lock.__enter__()
        try:
            self.refresh()
        except (OSError, Refused):
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.__exit__()
