"""PermissionRequest and PermissionDenied: a hire's prompt becomes a request that somebody can answer."""

from __future__ import annotations

import json
import os
import signal
import time
from typing import Any

from nest.actions import approvals, callers, signals
from nest.harness import Call, Reply
from nest.org import mail, rights
from nest.org.state import HUMAN, Member, event
from nest.session.tools import fingerprint
from nest.store import files, processes
from nest.store.org import Org

HARMLESS = {"command", "timeout", "run_in_background"}  # of a shell call's arguments, those that add no right


def _exactly(member: Member, call: Call) -> dict[str, Any]:
    """The call as it is shown and approved. Only its description, which changes nothing, is left out."""
    shell = call.kind == "shell"
    arguments = {key: value for key, value in call.arguments.items() if not (shell and key == "description")}
    return {
        "tool": "Edit" if call.kind == "edit" else call.tool,  # as rules name it
        "subject": call.command if shell else _subject(member, call),
        "shell": shell,
        "plain": bool(call.command) and set(arguments) <= HARMLESS if shell else len(call.paths) <= 1,
        "arguments": arguments,
    }


def _subject(member: Member, call: Call) -> str:
    """What stands in a rule's brackets: ./path in the member's checkout, //path elsewhere, or a domain."""
    if call.tool == "WebFetch":
        from urllib.parse import urlsplit

        return f"domain:{urlsplit(str(call.arguments.get('url'))).hostname}"
    path = "".join(call.paths[:1]) or str(call.arguments.get("path", ""))
    if not path:
        return call.command
    path, checkout = os.path.realpath(os.path.join(call.cwd, path)), os.path.join(os.path.realpath(member.cwd), "")
    return f"./{path.removeprefix(checkout)}" if path.startswith(checkout) else f"/{path}"


def _ask(org: Org, member: Member, call: Call) -> int:
    """The id of the request for this call, which is made unless it is already open."""
    exact = _exactly(member, call)
    with org:
        for request in org.state.requests.values():
            if request.member == member.name and org.read(*approvals.call_file(request.id)) == exact:
                return request.id
        what = call.command if exact["shell"] and exact["plain"] else json.dumps(exact["arguments"], ensure_ascii=False)
        text, mark = f"{member.name} wants to run {call.tool}: {what}", fingerprint(call.tool, call.arguments)
        sent = event("sent", member.name, to=member.supervisor, kind="approval", topic="permission", text=text)
        key = org.append({**sent, "wake": True, "call": mark})
        org.write(exact, *approvals.call_file(key))
        return key


def _ruled_in(org: Org, member: Member, call: Call) -> bool:
    """A harness that has the rules asks in spite of them, for a protected path or the user's own `ask` rule.

    So there only the exact rule counts, which `approve --always` may have added since the session began.
    """
    exact = _exactly(member, call)
    tool, subject = exact["tool"], exact["subject"]
    if not exact["plain"]:
        return False
    if call.unruled:
        return rights.allows(callers.rules_of(org, member.name), tool, subject, exact["shell"])
    return rights.rule_for(tool, subject) in org.charter["permissions.allow"]


def request(org: Org, member: Member, call: Call) -> Reply | None:
    """Hold the call until it is answered or `permissions.timeout` passes."""
    if member.attended:
        return None
    if already_allowed(org, member, call):
        return Reply(decision="allow")
    with org:
        key = _ask(org, member, call)
        signals.commit(org, event("held", member.name, id=key, ok=True, to=member.supervisor))
    ended = _wait(org, member, key)
    with org:
        if ended and key in org.state.requests and not org.state.halted:
            signals.commit(org, event("answered", HUMAN, id=key, ok=False))
        answer = org.read(*approvals.answer_file(member.name, key))
        if answer and files.remove(org.path(*approvals.answer_file(member.name, key))):
            return Reply(decision="allow") if answer["ok"] else Reply(decision="deny", reason=answer["reason"])
        if key not in org.state.requests:  # as when the same call of another subagent took the answer
            return Reply(decision="deny", reason=f"nest: request {key} is closed. If you still need this, ask again.")
        signals.commit(org, event("held", member.name, id=key, ok=False))
    reason = f"nest: nobody answered request {key} in time. It stays open; mail will tell you. Work on without it."
    return Reply(decision="deny", reason=reason)


def _wait(org: Org, member: Member, key: int) -> bool:
    """True if the harness ended the wait, with a SIGTERM. That is the only sign of a No in an attached terminal."""
    ended: list[int] = []
    usual = signal.signal(signal.SIGTERM, lambda number, _: ended.append(number))
    deadline, pid, birth = time.monotonic() + org.charter.seconds("permissions.timeout"), member.pid, member.birth
    while key in org.state.requests and not ended and time.monotonic() < deadline:
        if pid and not processes.exists(pid, birth):
            break
        signals.ensure_steward(org)
        org.await_news(0.1)
    if not ended:
        signal.signal(signal.SIGTERM, usual)
    return bool(ended)


def denied(org: Org, member: Member, call: Call) -> None:
    """Auto mode denies where other modes would prompt."""
    if not member.attended:
        key = _ask(org, member, call)
        text = f"That denial is now request {key}, and mail will tell you the answer. Do not work around it."
        signals.commit(
            org,
            mail.notice(member.name, text, wake=False),
            event("held", member.name, id=key, ok=False, to=member.supervisor),
        )


def already_allowed(org: Org, member: Member, call: Call) -> bool:
    return _use_late_approval(org, member, call) or _ruled_in(org, member, call)


def _use_late_approval(org: Org, member: Member, call: Call) -> bool:
    """An approval that came after the call was denied lets that very call through, once."""
    folder, exact = org.path("members", member.name, "answers"), _exactly(member, call)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        answer = org.read(folder, name)
        if answer and answer["ok"] and answer["call"] == exact and files.remove(os.path.join(folder, name)):
            return True
    return False
