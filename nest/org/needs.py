"""What needs the human, each with the command that settles it."""

from __future__ import annotations

from nest.org import health, mail
from nest.org.charter import Charter
from nest.org.state import HUMAN, Request, State


def settle(request: Request) -> str:
    if request.topic == "dispute":
        return f"nest rule {request.id} --give {request.member} --decision 'WHY'"
    if request.topic == "question":
        return f"nest msg {request.member} 'YOUR ANSWER'"
    return f"nest approve {request.id}"


def needs(state: State, charter: Charter, alive: set[str], now: float, integration: str) -> list[tuple[str, str]]:
    found = []
    if state.halted:
        found.append((f"The org is halted: {state.halted}", "nest resume"))
    if state.tripped:
        found.append(("Several sessions failed within ten minutes, so nest stopped retrying", "nest resume"))
    if state.plan == "red":
        found.append(("Set-up or tests fail before any work; `nest inbox` has the output", "nest resume"))
    if state.plan == "starved":
        more = f"nest config --set budget.total_usd={charter['budget.total_usd'] + 10:g}"
        found.append(("The plan has no money or place left for its next task", more))
    asking = [request for request in state.requests.values() if request.holder == HUMAN]
    found += [(f"{request.member}: {health.asked(request)}", settle(request)) for request in asking]
    for member in state.members.values():
        word, evidence, command = health.health(state, charter, member, member.name in alive, now)
        dropped = member.attended and member.fault and not member.typed  # nest woke it, and will not retry
        yours = member.supervisor == HUMAN or dropped or (member.stuck and member.fault != "loop")
        mending = member.fault and not member.stuck and not dropped
        passing = mending or word in (*health.FINE, "quiet", "waiting")
        if yours and not passing and all(request.member != member.name for request in asking):
            found.append((f"{member.name} is {word}: {evidence}", command))
    for task in state.tasks.values():
        if task.state == "escalated":
            found.append((f"Task {task.id} ({task.title}): {task.result}", f"nest task retry {task.id}"))
    climbed = [m for m in mail.unread(state, HUMAN) if m.to != HUMAN and m.wake and m.id not in state.requests]
    if climbed:
        names = ", ".join(sorted({m.to for m in climbed}))
        found.append((f"Mail that {names} could not take has come up to you", "nest inbox"))
    if state.behind:
        found.append((f"Work has landed that {state.branch} could not follow", f"git merge {integration}"))
    return found
