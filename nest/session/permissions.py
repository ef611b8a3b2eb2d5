"""PermissionRequest and PermissionDenied: a hire's prompt becomes a request that somebody can answer."""

from __future__ import annotations

import json
import os
import time
from typing import Any

from nest.actions import approvals, callers, signals
from nest.harness import Call, Reply
from nest.org import mail, rights
from nest.org.state import Member, event
from nest.session.tools import fingerprint
from nest.store import files, processes
from nest.store.org import Org


def _exactly(call: Call) -> dict[str, Any]:
    """The call as it is shown and approved. Only its description, which changes nothing, is left out."""
    arguments = {key: value for key, value in call.arguments.items() if (key, call.kind) != ("description", "shell")}
    subject = call.command or "".join(f"/{path}" for path in call.paths[:1])
    if "url" in arguments and not subject:
        from urllib.parse import urlsplit

        subject = f"domain:{urlsplit(str(arguments['url'])).hostname}"
    tool = "Edit" if call.kind == "edit" else call.tool  # as rules name it
    return {"tool": tool, "subject": subject, "shell": call.kind == "shell", "arguments": arguments}


def _ask(org: Org, member: Member, call: Call) -> int:
    exact, print_ = _exactly(call), fingerprint(call.tool, call.arguments)
    with org:
        for request in org.state.requests.values():
            if request.member == member.name and org.read(*approvals.call_file(request.id)) == exact:
                return request.id
        plain = set(exact["arguments"]) <= {"command", "timeout"} and call.command
        what = call.command if plain else json.dumps(exact["arguments"], ensure_ascii=False)
        text = f"{member.name} wants to run {call.tool}: {what}"
        key = org.append(
            event(
                "sent",
                member.name,
                to=member.supervisor,
                kind="approval",
                topic="permission",
                text=text,
                wake=True,
                call=print_,
            )
        )
        org.write(exact, *approvals.call_file(key))
        return key


def request(org: Org, member: Member, call: Call) -> Reply | None:
    """Hold the call until it is answered or `permissions.timeout` passes."""
    if member.attended:
        return None
    exact = _exactly(call)
    # A session read its rules when it started, and the human may have added one since.
    plain = set(exact["arguments"]) <= {"command", "timeout", "run_in_background"} or not exact["shell"]
    if plain and rights.allows(callers.rules_of(org, member.name), exact["tool"], exact["subject"], exact["shell"]):
        return Reply(decision="allow")
    with org:
        key = _ask(org, member, call)
        signals.commit(org, event("held", member.name, id=key, ok=True, to=member.supervisor))
    deadline, pid = time.monotonic() + org.charter.seconds("permissions.timeout"), (member.pid, member.birth)
    while key in org.state.requests and time.monotonic() < deadline and (not pid[0] or processes.exists(*pid)):
        time.sleep(0.1)
        org.refresh()
        signals.ensure_steward(org)
    with org:
        answer = org.read(*approvals.answer_file(member.name, key))
        if answer and files.remove(org.path(*approvals.answer_file(member.name, key))):
            return Reply(decision="allow") if answer["ok"] else Reply(decision="deny", reason=answer["reason"])
        signals.commit(org, event("held", member.name, id=key, ok=False))
    reason = f"nest: nobody answered request {key} in time. It stays open; mail will tell you. Work on without it."
    return Reply(decision="deny", reason=reason)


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


def use_late_approval(org: Org, member: Member, call: Call) -> bool:
    """An approval that came after the call was denied lets that very call through, once."""
    folder = org.path("members", member.name, "answers")
    for name in os.listdir(folder):
        answer = org.read(folder, name)
        if answer and answer["ok"] and answer["call"] == _exactly(call) and files.remove(os.path.join(folder, name)):
            return True
    return False
