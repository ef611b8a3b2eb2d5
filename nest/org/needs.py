"""What needs the human, each with the command that settles it."""

from __future__ import annotations

from nest.org import health, mail, tasks
from nest.org.charter import Charter
from nest.org.state import HUMAN, Member, Request, State


def settle(request: Request) -> str:
    if request.topic == "dispute":
        return f"nest rule {request.id} --give {request.member} --decision 'WHY'"
    if request.topic == "question":
        return f"nest msg {request.member} 'YOUR ANSWER'"
    return f"nest approve {request.id}"


def _holds_up_plan(state: State, charter: Charter, member: Member) -> bool:
    task = tasks.current(state, member)
    asking = any(request.member == member.name for request in state.requests.values())
    return bool(task and task.planned and not asking and not mail.at_work(state, charter, member))


def _of_org(state: State, charter: Charter) -> list[tuple[str, str]]:
    found = []
    if state.halted:
        found.append((f"The org is halted: {state.halted}", "nest resume"))
    if state.tripped:
        found.append(("Several sessions failed within ten minutes, so nest stopped retrying", "nest resume"))
    if state.plan == "red":
        found.append(("Set-up or tests fail before any work; `nest inbox` has the output", "nest resume"))
    if state.plan == "starved":
        full = len(state.members) >= charter["limits.max_members"]
        more = f"limits.max_members={len(state.members) + 2}"
        more = more if full else f"budget.total_usd={charter['budget.total_usd'] + 10:g}"
        found.append((f"The plan has no {'place' if full else 'money'} for its next task", f"nest config --set {more}"))
    return found


def needs(state: State, charter: Charter, alive: set[str], now: float, integration: str) -> list[tuple[str, str]]:
    found = [] if state.closed else _of_org(state, charter)
    asking = [request for request in state.requests.values() if request.holder == HUMAN]
    found += [(f"{request.member}: {health.asked(request)}", settle(request)) for request in asking]
    for member in state.members.values():
        word, evidence, command = health.health(state, charter, member, member.name in alive, now)
        dropped = member.attended and member.fault and not member.typed  # nest woke it, and will not retry
        yours = member.supervisor == HUMAN or dropped or (member.stuck and member.fault != "loop")
        mending = member.fault and not member.stuck and not dropped
        escaped = member.attended and member.typed and not member.fault and word in ("stalled", "lost")
        passing = mending or escaped or word in (*health.FINE, "quiet", "waiting")
        if yours and not passing and all(request.member != member.name for request in asking):
            found.append((f"{member.name} is {word}: {evidence}", command))
        elif yours and word == "idle" and _holds_up_plan(state, charter, member):
            found.append((f"{member.name} stopped without calling its task done", f"nest task done {member.task}"))
    for task in state.tasks.values():
        if task.state == "escalated" and not state.closed:
            found.append((f"Task {task.id} ({task.title}): {task.result}", f"nest task retry {task.id}"))
    unread = mail.unread(state, HUMAN)
    climbed = [m for m in unread if m.to != HUMAN and m.wake and m.id not in state.requests]
    if climbed:
        names = ", ".join(sorted({m.to for m in climbed}))
        found.append((f"Mail that {names} could not take has come up to you", "nest inbox"))
    for alert in unread:
        if alert.kind == "alert" and alert.about and not state.find(alert.about):
            found.append((f"{alert.about} failed to start", "nest inbox"))
    if state.behind:
        found.append((f"Work has landed that {state.branch} could not follow", f"git merge {integration}"))
    return found
