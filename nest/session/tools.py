"""PreToolUse and PostToolBatch: signs of life, the budget, loops, and mail in the middle of a turn."""

from __future__ import annotations

import os
import zlib

from nest.actions import signals, spending
from nest.harness import Reply
from nest.org import health, mail
from nest.org.state import event
from nest.session import delivery
from nest.store import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.harness import Call
    from nest.org.state import Member
    from nest.store.org import Org

LOOPING = (
    "nest: you have repeated the same calls with the same results {count} times. Change approach, or report blocked."
)


def fingerprint(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


def action(call: Call) -> str:
    detail = call.command or "".join(call.paths[-1:]).rpartition(os.sep)[2]
    return " ".join(f"{'' if call.kind == 'shell' else call.tool} {detail[:100]}".split())


def before(org: Org, member: Member, call: Call) -> Reply | None:
    from nest.session import guard

    if stopped := delivery.brake(org, member, member.typed):
        return _halt(org, member, call, stopped)
    reply = guard.check(org, member, call)
    talk = call.kind == "shell" and call.command.lstrip().startswith(("nest msg", "nest inbox", "nest status"))
    fields = {"worked": not talk, "touched": call.kind in ("shell", "edit") and not call.command.startswith("nest ")}
    events = [
        event("called", member.name, action=action(call), timeout=call.timeout, permission=call.permission, **fields)
    ]
    if member.phase == "idle" and not call.subagent:  # another hook, or a restart, made the turn go on
        events.insert(0, event("prompted", member.name, typed=member.typed, permission=call.permission))
    signals.commit(org, *events)
    return reply


def _halt(org: Org, member: Member, call: Call, why: str) -> Reply:
    """No Stop follows a halted turn, so its end is recorded here. A subagent's halt ends only the subagent."""
    if not call.subagent and org.state.halted:
        signals.commit(org, event("interrupted", member.name))
    elif not call.subagent:
        spending.exhaust(org, member)
    return Reply(halt=why)


def after(org: Org, member: Member, call: Call) -> Reply:
    began, returned = member.began or member.seen, event("returned", member.name)
    if call.subagent:
        returned["subagent"] = True
    elif not member.typed:
        returned["call"] = fingerprint(*(_outcome(done) for done in call.finished))
    spending.await_reply(org, member, call.finished[-1].key if call.finished else "")
    org.append(*spending.meter(org, member), returned)
    _tidy(org, member, call, began)
    if stopped := delivery.brake(org, member, member.typed):
        return _halt(org, member, call, stopped)
    if call.subagent:
        return Reply()
    count = health.repeats(member.calls)
    if count >= health.LOOP_ALERT and count > health.repeats(member.calls[:-1]) and not member.attended:
        what = f"the same calls and results {count} times, lately: {', '.join(action(done) for done in call.finished)}"
        if count >= health.LOOP_STOP:
            from nest.actions import faults

            faults.record(org, member, "loop", what)
            return Reply(halt="nest: stopped for looping. Your supervisor has been told.")
        if count == health.LOOP_ALERT:
            text = f"{member.name} is looping: {what}\nIt has been warned, and will be stopped if it goes on."
            signals.commit(org, mail.alert(member.supervisor, member.name, text))
    warn = count == health.LOOP_WARN > health.repeats(member.calls[:-1])
    context = delivery.context(org, member, call, False, LOOPING.format(count=count) if warn else "")
    return Reply(context=context, notice=delivery.for_person(org, member))


def _outcome(done: Call) -> tuple[object, ...]:
    """A call and its result, less what changes in a loop too: its description, and how long it took."""
    import re

    result = done.text[:2000] + done.text[2000:][-2000:]
    timeless = re.sub(r"\d+(?:\.\d+)? ?m?s\b", "", result) if "s" in result and done.kind == "shell" else result
    return done.tool, done.command or done.arguments, timeless


def _tidy(org: Org, member: Member, call: Call, began: float) -> None:
    """What a finished batch settles: a consent, a request answered in an attached terminal, and claims."""
    if member.attended and not call.subagent:
        files.remove(org.path("members", member.name, "consent.json"))
    asked = [r for r in org.state.requests.values() if r.member == member.name and r.waiting]
    ran = {fingerprint(done.tool, done.arguments) for done in call.finished} if asked else set()
    events = [event("answered", "human", id=request.id, ok=True) for request in asked if request.call in ran]
    shell = [done for done in call.finished if done.kind == "shell" and not done.command.startswith("nest ")]
    if shell and any(other.claims for other in org.state.members.values()):
        from nest.actions import claims

        events += claims.after_shell(org, member, began)
        if any("commit" in done.command for done in shell):
            claims.release_committed(org, member)
    if events:
        signals.commit(org, *events)
