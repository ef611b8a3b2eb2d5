"""Find the member that a hook fired for, and hand the call to the event's module."""

from __future__ import annotations

import json
import os
import sys
import time

from nest import harness
from nest.actions import signals
from nest.errors import Refused
from nest.harness import Call, Reply
from nest.org.state import Member, event
from nest.store import place, processes
from nest.store.org import Org

HANDLERS = {
    "SessionStart": ("starts", "start"),
    "SessionEnd": ("starts", "end"),
    "UserPromptSubmit": ("prompts", "prompt"),
    "PreToolUse": ("tools", "before"),
    "PostToolBatch": ("tools", "after"),
    "PermissionRequest": ("permissions", "request"),
    "PermissionDenied": ("permissions", "denied"),
    "Stop": ("stops", "stop"),
    "StopFailure": ("stops", "failure"),
}
CARRY_BRIEF = ("SessionStart", "UserPromptSubmit", "PostToolBatch")
DISOWNED = "This session no longer fills its position in the nest org, so it can do nothing more."


def handle(name: str, backend: str, payload: bytes, folders: list[str]) -> tuple[bytes, int]:
    """The hook's output and exit code."""
    Org.patience = 3.0
    protocol = harness.get(backend)
    call = protocol.read_call(name, json.loads(payload))
    reply = None
    if name == "UserPromptSubmit" and call.text.startswith(("/nest:start", "/nest:join")):
        from nest.session import commands

        reply, folders = commands.run(call, backend)
    org, member = (None, None) if reply else _identify(name, call, folders)
    if org and member and name in ("FileChanged", "Wait"):
        from nest.session import waking

        path = waking.path(org, member, call, waits=name == "Wait")
        sys.stderr.write(f"{harness.WAKE} ({path})" if path else "")
        sys.stderr.flush()
        return b"", 2 if path else 0
    if org and member:
        try:
            reply = _run(name, org, member, call)
        except (OSError, Refused) as error:
            reply = _hindered(name, org, member, call, error)
    output = protocol.write_reply(name, call, reply) if reply else {}
    return json.dumps(output).encode() if output else b"", 0


def _hindered(name: str, org: Org, member: Member, call: Call, error: Exception) -> Reply:
    """The disk or the lock failed. The member goes on, but a denial stands and a wake with no mail costs no turn."""
    from nest.session import guard

    place.note_fault(org.folder, f"{name} hook: {error}")
    notice = f"nest could not record this: {error}"
    if call.origin == "wake" and member.phase != "busy":
        time.sleep(2)  # the next waiter tries again at once
        return Reply(halt=notice)
    try:
        reply = (guard.check(org, member, call) if name == "PreToolUse" else None) or Reply()
    except (OSError, Refused):
        reply = Reply()
    reply.notice = notice
    return reply


def _identify(name: str, call: Call, folders: list[str]) -> tuple[Org | None, Member | None]:
    """Identity is the session id. A ticket or a /clear only says whose a new id is."""
    ticket = os.environ.get("NEST_TICKET", "")
    found: tuple[Org | None, Member | None] = None, None
    for org in map(Org, folders):
        state = org.state
        member = state.find(state.sessions.get(call.session, ""))
        if not member and name == "SessionStart" and not state.closed:
            member = _claim(org, call, ticket)
        if member and member.session == call.session and member.phase != "retired":
            return org, member
        if member and not member.attended and not state.closed:
            found = org, member
    return found


def _claim(org: Org, call: Call, ticket: str) -> Member | None:
    state = org.state
    if call.reason == "clear":
        member = next(
            (m for m in state.members.values() if m.pid == call.pid and m.session and processes.alive(m)), None
        )
        if member and call.pid:
            _bind(org, member, call)
            return member
    if ticket not in state.tickets:
        return None
    with org:
        member = state.find(state.tickets.get(ticket, ""))
        if member and member.ticket == ticket:
            _bind(org, member, call)
        return member


def _bind(org: Org, member: Member, call: Call) -> None:
    fields = {"session": call.session, "pid": call.pid, "job": call.job, "transcript": call.transcript}
    org.append(event("bound", member.name, birth=processes.birth(call.pid), **fields))


def _run(name: str, org: Org, member: Member, call: Call) -> Reply | None:
    if member.session != call.session or member.phase == "retired":
        if name == "SessionStart":
            fields = {"session": call.session, "job": call.job, "ticket": os.environ.get("NEST_TICKET", "")}
            signals.commit(org, event("strayed", member.name, backend=member.backend, **fields))
        return Reply(halt=DISOWNED) if name in ("UserPromptSubmit", "PreToolUse", "PostToolBatch") else None
    # A session that joined or was adopted has had no SessionStart as a member.
    call.unbriefed = not member.transcript and member.attended
    if name in CARRY_BRIEF and not call.subagent:
        _follow_process(name, org, member, call)
    module, function = HANDLERS[name]
    handler = getattr(__import__(f"nest.session.{module}", fromlist=[function]), function)
    reply: Reply | None = handler(org, member, call)
    return reply


def _follow_process(name: str, org: Org, member: Member, call: Call) -> None:
    """Bind the member again if its session has another process or transcript than the log says."""
    call.pid = call.pid or member.pid
    if name == "SessionStart" and member.phase == "busy" and member.pid not in (0, call.pid) and not member.attended:
        from nest.actions import faults

        faults.restarted(org, member)
    if member.gone or (call.pid, call.transcript) != (member.pid, member.transcript):
        _bind(org, member, call)
