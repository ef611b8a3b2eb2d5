"""A hook posting to the inbox of the session that runs it.

Claude Code drops the ninth wake in a row by a waiting hook unless a tool was called in between. nest lifts that
limit for its hires, and the bell has none, but a session that got the plugin after its start has only this left.
"""

from __future__ import annotations

import json
import os
import sys
import time

from nest.harness import WAKE

WAKE_LIMIT = 6  # with room for wakes that were cancelled


def post() -> bool:
    """Whether the wake was handed over. Claude Code knows a message from its own hook by the sender's process."""
    import socket

    if sys.platform == "win32":
        return False
    text = f"{WAKE} (inbox) at {time.strftime('%H:%M:%S')}"  # the same text twice is dropped
    message = {"type": "user", "message": {"role": "user", "content": text}}
    try:
        with socket.socket(socket.AF_UNIX) as inbox:
            inbox.settimeout(5)
            inbox.connect(os.environ["CLAUDE_CODE_MESSAGING_SOCKET"])
            inbox.sendall(json.dumps(message).encode() + b"\n")
    except (KeyError, OSError):
        return False
    return True
