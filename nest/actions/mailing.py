"""Sending and taking mail."""

from __future__ import annotations

from nest.actions import callers, signals
from nest.errors import Refused
from nest.org import chart, mail
from nest.org.state import HUMAN, NEST, event
from nest.store import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.actions.callers import Caller
    from nest.org.state import Event, Mail, Member
    from nest.store.org import Org


def send(org: Org, caller: Caller, names: list[str], text: str, kind: str = "message") -> list[int]:
    """Returns the ids. A supervisor gets one line about what its subordinate tells others."""
    state = org.state
    readers = [None if name == HUMAN else callers.known(state, name) for name in names]
    letters = [event("sent", caller.name, to=name, kind=kind, text=text, wake=True) for name in names]
    parties = [state.members.get(caller.name), *readers]
    if caller.name != HUMAN and len(names) == 1 and caller.name not in chart.above(state, names[0]):
        line = f"{caller.name} to {names[0]}: {' '.join(text[:300].split())[:100]}"
        watchers = {party.supervisor for party in parties if party} - {caller.name, *names}
        letters += [event("sent", NEST, to=name, kind="summary", text=line) for name in sorted(watchers)]
    first = signals.commit(org, *letters)
    return list(range(first, first + len(names)))


def question(member: Member, text: str) -> Event:
    return event("sent", member.name, to=member.supervisor, kind="question", topic="question", text=text, wake=True)


def escalate(org: Org, caller: Caller, reason: str, request_id: int) -> str:
    """Pass a matter up one rung, and return to whom."""
    with org:
        member = caller.own_record(org.state)
        request = org.state.requests.get(request_id)
        if request_id and (not request or request.holder != member.name):
            raise Refused(f"you hold no request {request_id}; leave --request out to ask a question of your own")
        if request:
            note = event("sent", member.name, to=member.supervisor, kind="message", text=f"On {request.id}: {reason}")
            signals.commit(org, event("climbed", member.name, id=request.id, to=member.supervisor), note)
        else:
            signals.commit(org, question(member, reason))
        return member.supervisor


def text_of(org: Org, letter: Mail) -> str:
    return "\n\n".join(filter(None, (org.text(letter.offset), org.text(letter.attached))))


def mark_read(org: Org, name: str, letters: list[Mail], **more: object) -> None:
    org.append(event("read", name, ids=[letter.id for letter in letters], **{"offset": org.state.offset, **more}))


def fetch(org: Org, key: int) -> tuple[Event, str]:
    """A piece of mail by its id, read or not: its event and its whole text."""
    rows = log.after(org.log, org.state, max(key - 1, 0))
    position, _, sent = next(rows, (0, 0, {}))
    if position != key or sent["type"] not in ("sent", "stopped", "clashed") or "text" not in sent:
        raise Refused(f"there is no mail {key}; `nest log` shows each event's position")
    text = sent["text"]
    if sent.get("status", "progress") != "progress":
        ending = next((e for _, _, e in rows if e["type"] == "stopped" and e.get("member") == sent["member"]), {})
        text += "\n\n" + ending["text"] if "text" in ending else ""
    return sent, text


def nudge(org: Org, caller: Caller, name: str) -> None:
    member = caller.subordinate(org.state, name)
    text = "Carry on with your task. If you cannot, say why with `nest report --status blocked`."
    if not member.fault and member.phase == "idle" and not mail.can_wake(org.state, org.charter, member):
        raise Refused(f"{name} cannot be woken now; `nest status` says why")
    send(org, caller, [name], text, "nudge")
