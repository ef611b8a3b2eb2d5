"""Duties of the clock: silence, mail that nobody answers, waits that have ended, and telling the human."""

from __future__ import annotations

import time

from nest.actions import faults, hiring, signals, spending
from nest.org import chart, health, mail
from nest.org.state import NEST, event
from nest.store import place, processes
from nest.store.org import Org
from nest.views import history, status, text
from nest.workspace import commands


def _silence(org: Org, name: str) -> str:
    return f"silent for {health.span(time.time() - org.state.members[name].seen)}"


def nudge(org: Org, name: str) -> None:
    said = f"You have been {_silence(org, name)}. Carry on, or report blocked."
    signals.commit(org, event("nudged", name), event("sent", NEST, to=name, kind="nudge", text=said, wake=True))


def stalled(org: Org, name: str) -> None:
    member = org.state.members[name]
    said = (
        f"{name} is stalled: {_silence(org, name)}, despite nudges. Its last steps:\n{history.excerpt(member)}\n"
        f"`nest inspect {name}` shows more. Let it be, or `nest reassign {name}`."
    )
    signals.commit(org, event("nudged", name), mail.alert(member.supervisor, name, said))


def hung(org: Org, name: str) -> None:
    member = org.state.members[name]
    faults.record(org, member, "hung", _silence(org, name) if processes.alive(member) else "its process ended mid-turn")


def exhausted(org: Org, name: str) -> None:
    spending.exhaust(org, org.state.members[name])


def funded(org: Org, name: str) -> None:
    """Money came back by some other way than a grant."""
    signals.commit(org, event("granted", name, budgets={}), mail.notice(name, "You have money again. Carry on."))


def retire(org: Org, name: str) -> None:
    hiring.dismiss(org, org.state.members[name], NEST)


def waited(org: Org, name: str) -> None:
    """A member ended its turn to wait, and nothing more will come: it is woken, so that its result goes up."""
    team = org.state.members[name].waiting == "team"
    said = (
        "Nobody below you is at work any more."
        if team
        else "Your background tasks are still running. End them, or report."
    )
    signals.commit(org, mail.notice(name, said))


def climb(org: Org, key: str) -> None:
    state = org.state
    request = state.requests.get(int(key))
    if request and not request.holder:
        to = chart.arbiter(state, request.member, request.rival)
    else:
        to = chart.above(state, (request or state.mail[int(key)]).holder)[0]
    signals.commit(org, event("climbed", id=int(key), to=to))


def notify(org: Org, _: str) -> None:
    urgent, lines = org.state.urgent, status.needs_lines(org, 2000)
    alerts = [m for m in mail.unread(org.state, "human") if m.kind == "alert" and m.id > org.state.notified]
    said = "\n".join([f"nest org {org.name}:", *(text.printable(org.text(m.offset)) for m in alerts), *lines])
    if (alerts or lines) and (result := commands.run(org.charter["notify"], org.root, 30, said + "\n")).code:
        place.note_fault(org.folder, f"the notify command failed with exit code {result.code}\n{result.output}")
    org.append(event("notified", id=urgent))


QUICK = (nudge, stalled, hung, exhausted, funded, retire, waited, climb)
SLOW = (notify,)
