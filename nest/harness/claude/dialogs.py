"""Whether a session in a terminal is showing a dialog. No hook tells when one closes, but Claude Code notes it."""

from __future__ import annotations

import json
import os
from typing import Any


def _noted(transcript: str, pid: int) -> dict[str, Any]:
    settings = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    try:
        with open(os.path.join(settings, "sessions", f"{pid}.json"), "rb") as file:
            return dict(json.load(file))
    except (OSError, ValueError):
        return {}


def open_in(transcript: str, pid: int) -> str:
    """Claude Code's name for the dialog, such as "permission prompt", or "" if there is none to be seen."""
    noted = _noted(transcript, pid)
    return str(noted.get("waitingFor") or "a dialog") if noted.get("status") == "waiting" else ""


def idle_since(transcript: str, pid: int) -> float:
    """When the session last came to rest at its prompt, or 0 if it is not there."""
    noted = _noted(transcript, pid)
    return float(noted.get("statusUpdatedAt") or 0) / 1000 if noted.get("status") == "idle" else 0.0


def everywhere() -> list[tuple[str, str]]:
    """The folder of each live session that waits, and what for."""
    from nest.harness.claude import policy
    from nest.store import processes

    found = []
    for path in sorted(policy.config_folder(os.environ).glob("sessions/*.json")):
        pid = int(path.stem) if path.stem.isdecimal() else 0
        if processes.exists(pid, processes.birth(pid)):
            pairs = zip(policy.values([path], "cwd"), policy.values([path], "waitingFor"))
            found += [(str(folder), str(what)) for folder, what in pairs if what]
    return found
