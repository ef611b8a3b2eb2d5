"""Where the page's orders arrive. Each is carried out once, and only while what the person saw is recent."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

from nest.errors import Refused
from nest.views.dashboard import access

Order = dict[str, Any]
Answer = tuple[int, str]  # an HTTP status, and a sentence for the person

FRESH = 60.0  # seconds from the news that the page showed to the order's arrival
WRONG_CODE = "That is not the code. Type the one that `nest dashboard --act` printed in its terminal."
TOO_OLD = "Nothing was done, because the page was out of date. Look at it again, then try again."


class Desk:
    def __init__(self, perform: Callable[[Order], str]) -> None:
        self.perform, self.code = perform, access.new_code()
        self._turns: dict[str, threading.Lock] = {}
        self._done: dict[str, str] = {}

    def take(self, order: Order) -> Answer:
        """A page that got no answer cannot know what became of its order, and sends it again with the same `once`."""
        if not access.is_code(order.get("code"), self.code):
            return 401, WRONG_CODE
        if order.get("act") == "unlock":
            return 200, "This tab can now act."
        once, seen = order.get("once"), order.get("seen")
        if not (once and isinstance(once, str) and isinstance(seen, (int, float))):
            return 400, "An order needs `once` and `seen`. Reload the page."
        with self._turns.setdefault(once, threading.Lock()):
            if once in self._done:
                return 200, self._done[once]
            if not seen > time.time() - FRESH:  # as when the server was suspended with the order in its queue
                return 409, TOO_OLD
            try:
                self._done[once] = self.perform(order)
            except (Refused, OSError) as error:
                return 409, f"Not done: {error}"
            return 200, self._done[once]
