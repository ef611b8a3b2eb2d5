"""A hire's tool call as a request: making it, holding the call, and taking the answer.

The log notes an answer. The right itself is a file that a sealed member cannot write.
"""

from __future__ import annotations

import os

from nest.actions import signals
from nest.org import events, mail, rights
from nest.org.state import HUMAN
from nest.store import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from nest.org.state import Member, Request
    from nest.store.org import Org

    Exact = dict[str, Any]  # `tool`, `subject`, `shell`, `arguments`, and `plain` if a rule can describe it


def call_file(key: int) -> tuple[str, str]:
    """Holds what exactly was asked."""
    return "requests", f"{key}.json"


def answer_file(member: str, key: int) -> tuple[str, ...]:
    """Holds `ok`, `reason` and the call. The hook that uses it removes it, so an approval is good once."""
    return "members", member, "answers", f"{key}.json"


def within_reach(org: Org, request: Request) -> bool:
    """Whether the charter lets a supervisor approve this without the human."""
    if request.topic != "permission":
        return request.topic == "approach"
    call = org.read(*call_file(request.id))
    delegated = org.charter["permissions.delegate"]
    return bool(call and call["plain"]) and rights.allows(delegated, call["tool"], call["subject"], call["shell"])


def ask(org: Org, member: Member, exact: Exact, text: str, fingerprint: int, holding: bool) -> int:
    """The id of the request for this call, which is made unless it is already open."""
    with org:
        key = _already_open(org, member, exact)
        if not key:
            sent = events.Sent(member=member.name, to=member.supervisor, kind="approval", topic="permission", text=text)
            sent.wake, sent.call = True, fingerprint
            key = org.append(sent)
            org.write(exact, *call_file(key))
        said = f"That denial is now request {key}, and mail will tell you the answer. Do not work around it."
        told = [] if holding else [mail.notice(member.name, said, wake=False)]
        signals.commit(org, *told, events.Held(member=member.name, id=key, ok=holding, to=member.supervisor))
        return key


def _already_open(org: Org, member: Member, exact: Exact) -> int:
    own = (request.id for request in org.state.requests.values() if request.member == member.name)
    return next((key for key in own if org.read(*call_file(key)) == exact), 0)


def stop_holding(org: Org, member: Member, key: int, refused_in_terminal: bool) -> tuple[bool, str]:
    """Whether the held call may run, and if not, why."""
    with org:
        if refused_in_terminal and key in org.state.requests and not org.state.halted:
            signals.commit(org, events.Answered(member=HUMAN, id=key, ok=False))
        answer = org.read(*answer_file(member.name, key))
        if answer and files.remove(org.path(*answer_file(member.name, key))):
            return answer["ok"], answer["reason"]
        if key not in org.state.requests:  # as when the same call of another subagent took the answer
            return False, f"nest: request {key} is closed. If you still need this, ask again."
        signals.commit(org, events.Held(member=member.name, id=key, ok=False))
    return False, f"nest: nobody answered request {key} in time. It stays open; mail will tell you. Work on without it."


def use_late_approval(org: Org, member: Member, exact: Exact) -> bool:
    """An approval that came after the call was denied lets that very call through, once."""
    folder = org.path("members", member.name, "answers")
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        answer = org.read(folder, name)
        if answer and answer["ok"] and answer["call"] == exact and files.remove(os.path.join(folder, name)):
            return True
    return False


def note_allowed_in_terminal(org: Org, keys: list[int]) -> None:
    """The calls of these requests have run, so a person said Yes in the member's attached terminal."""
    with org:
        answers = [events.Answered(member=HUMAN, id=key, ok=True) for key in keys if key in org.state.requests]
        if answers:
            signals.commit(org, *answers)
