"""Whether a session in a terminal is showing a dialog. No hook tells when one closes, but Claude Code notes it."""

from __future__ import annotations

import json
import os


def open_in(transcript: str, pid: int) -> str:
    """Claude Code's name for the dialog, such as "permission prompt", or "" if there is none to be seen."""
    settings = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    try:
        with open(os.path.join(settings, "sessions", f"{pid}.json"), "rb") as file:
            noted = json.load(file)
    except (OSError, ValueError):
        return ""
    return str(noted.get("waitingFor") or "a dialog") if noted.get("status") == "waiting" else ""
