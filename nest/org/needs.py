"""What needs the human, each with the command that deals with it."""

from __future__ import annotations

from nest.org import health, mail, stalls, tasks
from nest.org.state import HUMAN, Member, Request, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from nest.org.charter import Charter
    from nest.org.words import Health

    Need = tuple[str, str]  # what it is, and the command


def needs(state: State, charter: Charter, alive: set[str], now: float, integration: str) -> list[Need]:
    found = [] if state.closed else list(_of_org(state, charter))
    found += _of_requests(state)
    for member in state.members.values():
        found += _of_member(state, charter, member, member.name in alive, now)
    if not state.closed:
        found += _of_tasks(state, charter)
    found += _of_stalls(state, charter, alive, now)
    found += _of_mail(state)
    if state.behind:
        why = f": {state.why_behind}" if state.why_behind else ""
        what = f"Work has landed that {state.branch} could not follow{why}"
        found.append((what, state.catch_up or f"git merge {integration}"))
    return found


def command_for(state: State, request: Request) -> str:
    if request.topic == "dispute":
        return f"nest rule {request.id} --give {request.member} --decision 'WHY'"
    if request.topic == "question":
        return f"{mail.answering(state, request)} 'YOUR ANSWER'"
    return f"nest approve {request.id}"


def _of_org(state: State, charter: Charter) -> Iterator[Need]:
    if state.halted:
        yield f"The org is halted: {state.halted}", "nest resume"
    if state.tripped:
        yield "Several sessions failed within ten minutes, so nest stopped retrying", "nest resume"
    if state.outage and any(m.phase == "queued" or mail.waking(state, m.name) for m in state.members.values()):
        yield f"No session can start: {state.outage}", "nest resume"
    if state.plan == "red":
        yield "Set-up or tests fail before any work; `nest inbox` has the output", "nest resume"
    if state.plan == "starved" and len(state.members) >= charter["limits.max_members"]:
        more = f"limits.max_members={len(state.members) + 2}"
        yield "The plan has no place for its next task", f"nest config --set {more}"
    elif state.plan == "starved":
        more = f"budget.total_usd={charter['budget.total_usd'] + 10:g}"
        yield "The plan has no money for its next task", f"nest config --set {more}"


def asked_of_human(state: State) -> list[Request]:
    """Of equal requests, only the first."""
    return [request for request in state.requests.values() if request.holder == HUMAN and not request.same_as]


def askers(state: State, request: Request) -> list[str]:
    return [request.member, *(other.member for other in state.requests.values() if other.same_as == request.id)]


def _of_requests(state: State) -> Iterator[Need]:
    for request in asked_of_human(state):
        yield f"{request.member}: {health.asked(request)}", command_for(state, request)


def _of_member(state: State, charter: Charter, member: Member, alive: bool, now: float) -> Iterator[Need]:
    if not _is_the_humans_concern(member):
        return
    word, evidence, command = health.health(state, charter, member, alive, now)
    asking = any(r.member == member.name and r.holder == HUMAN for r in state.requests.values())
    if not asking and not _passes_by_itself(member, word):
        yield f"{member.name} is {word}: {evidence}", command
    elif word == "idle" and _holds_up_plan(state, charter, member):
        yield f"{member.name} stopped without calling its task done", f"nest task done {member.task}"


def _is_the_humans_concern(member: Member) -> bool:
    given_up = member.fault.given_up and member.fault.kind != "loop"  # a loop is its supervisor's to mend
    return member.supervisor == HUMAN or given_up or _failed_while_woken(member)


def _failed_while_woken(member: Member) -> bool:
    """nest began a turn in a person's session, and will not retry it."""
    return member.attended and bool(member.fault.kind) and not member.turn.typed


def _passes_by_itself(member: Member, word: Health) -> bool:
    if word in (*health.FINE, "quiet", "waiting"):
        return True
    if member.fault.kind:
        return not member.fault.given_up and not _failed_while_woken(member)
    pressed_escape = member.attended and member.turn.typed  # which fires no hook, and so looks like silence
    return pressed_escape and word in ("stalled", "lost")


def _holds_up_plan(state: State, charter: Charter, member: Member) -> bool:
    task = tasks.current(state, member)
    asking = any(request.member == member.name for request in state.requests.values())
    return bool(task and task.planned and not asking and not mail.at_work(state, charter, member))


def _of_tasks(state: State, charter: Charter) -> Iterator[Need]:
    planner = state.members.get(state.planner)
    for task in state.tasks.values():
        if task.stage == "escalated":
            yield f"Task {task.id} ({task.title}): {task.result}", f"nest task retry {task.id}"
        elif task.stage == "unchanged" and not (planner and mail.at_work(state, charter, planner)):
            said = f"Task {task.id} ({task.title}) was called done with no change. Retry it, or accept that"
            yield said, f"nest task done {task.id}"


def _of_stalls(state: State, charter: Charter, alive: set[str], now: float) -> Iterator[Need]:
    """A dialog is listed in any turn, and rings only in one that nest began."""
    for member in state.members.values():
        if member.turn.dialog and member.name in alive and member.phase == "busy":
            yield stalls.at_dialog(member)
    for key, what, command in stalls.found(state, charter, alive, now):
        if not key.startswith("dialog:"):
            yield what, command


def _of_mail(state: State) -> Iterator[Need]:
    unread = mail.unread(state, HUMAN)
    passed_over = {m.to for m in unread if m.to != HUMAN and m.wake and m.id not in state.requests}
    if passed_over:
        yield f"Mail that {', '.join(sorted(passed_over))} could not take has come up to you", "nest inbox"
    for alert in unread:
        if alert.kind == "alert" and alert.about and not state.find(alert.about):
            yield f"{alert.about} failed to start", "nest inbox"
