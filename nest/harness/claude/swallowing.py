"""Claude Code takes queued notifications together, and makes no request for any if a hook cancels the first.

No hook is told so. A turn that begins just after a cancelled wake is therefore doubted, and the waiter follows it
with one more wake unless it shows life.
"""

from __future__ import annotations

import time

from nest.store import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Member
    from nest.store.org import Org

TOGETHER = 5.0  # seconds within which two prompts may have been taken from the queue together


def note_cancelled(org: Org, member: Member) -> None:
    org.write(time.time(), "members", member.name, "cancelled.json")


def note_begun(org: Org, member: Member) -> None:
    if abs(time.time() - (org.read("members", member.name, "cancelled.json") or 0)) < TOGETHER:
        org.write(member.turn.last_seen, "members", member.name, "doubted.json")


def swallowed(org: Org, member: Member, patience: float) -> bool:
    """True once for a doubted turn that has shown no life for `patience` seconds."""
    began = org.read("members", member.name, "doubted.json")
    if began is None or abs(time.time() - began) < patience:
        return False
    return files.remove(org.path("members", member.name, "doubted.json")) and member.turn.last_seen == began
