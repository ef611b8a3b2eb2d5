"""UserPromptSubmit: a turn begins, or a wake that has nothing behind it is cancelled."""

from __future__ import annotations

import time

from nest.actions import signals, spending
from nest.harness import Call, Reply
from nest.org import mail
from nest.org.state import Member, event
from nest.session import delivery
from nest.store import files
from nest.store.org import Org

TOGETHER = 5.0  # seconds within which two prompts may have been taken from the queue together


def prompt(org: Org, member: Member, call: Call) -> Reply | None:
    if call.origin != "wake":
        return _begin(org, member, call)
    with org:  # so that the mail that lets a wake through is still there to show
        return _begin(org, member, call)


def _begin(org: Org, member: Member, call: Call) -> Reply | None:
    spending.settle(org, member)
    files.remove(org.path("members", member.name, "consent.json"))
    woken = call.origin == "wake"
    if woken and not mail.waking(org.state, member.name):
        if member.phase == "busy":
            return None
        org.write(time.time(), "members", member.name, "cancelled.json")
        return Reply(halt=delivery.for_person(org, member) or "nest: no new mail")
    # The harness's own prompts, such as a subagent's result, continue what the last turn was.
    typed = call.origin == "person" or (call.origin == "harness" and member.typed)
    # A typed turn that its person interrupted must not lend its freedom from the budget to a woken one.
    escaped = woken and member.typed and mail.seems_idle(org.charter, member, time.time())
    mid_turn = member.phase == "busy" and not escaped
    if stopped := delivery.brake(org, member, typed or (member.typed and mid_turn)):
        if not org.state.halted:
            spending.exhaust(org, member)
        return Reply(halt=stopped)
    if not (woken and mid_turn) or member.nudges:
        org.append(event("prompted", member.name, typed=typed, permission=call.permission))
    reply = Reply(context=delivery.context(org, member, call, True), notice=delivery.for_person(org, member))
    if call.origin in ("wake", "harness"):
        _note_doubt(org, member)
    signals.ensure_steward(org)
    return reply


def _note_doubt(org: Org, member: Member) -> None:
    """Claude Code takes queued notifications together, and makes no request for any if the first is cancelled.

    No hook is told so. The waiter therefore follows such a turn with one more wake, unless it shows life.
    """
    if abs(time.time() - (org.read("members", member.name, "cancelled.json") or 0)) < TOGETHER:
        org.write(member.seen, "members", member.name, "doubted.json")
