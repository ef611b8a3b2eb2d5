"""No silent stop, as a rule that is checked.

Every open task has a live member, a wake on its way, or a wait that somebody knows of. This looks at the state and
not at how it came about, so it also finds a stop whose cause nobody foresaw. The steward tells the human of each.
"""

from __future__ import annotations

from nest.org import chart, health, mail, tasks
from nest.org.state import Member, State, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from nest.org.charter import Charter

    Stall = tuple[str, str, str]  # a key that tells it from the next, what it is, and the command

LONG_WAIT = 3600.0  # seconds
LONG_OUTAGE = 5  # failed tries in a row


def found(state: State, charter: Charter, alive: set[str], now: float) -> list[Stall]:
    if state.halted or state.closed:
        return []
    stalls = [*_of_provider(state, charter, now)]
    for member in state.members.values():
        if member.turn.dialog and not member.turn.typed and member.phase == "busy" and member.name in alive:
            stalls.append((f"dialog:{member.name}:{member.turn.last_seen}", *at_dialog(member)))
    for task in tasks.at(state, "working"):
        if why := _stopped(state, charter, task, alive):
            owner = state.members.get(task.owner)
            key = f"task:{task.id}:{owner.turn.last_seen if owner else 0}"
            stalls.append((key, f"Task {task.id} ({task.title}) has stopped: {why[0]}", why[1]))
    return stalls


def untold(state: State, charter: Charter, alive: set[str], now: float) -> list[Stall]:
    return [stall for stall in found(state, charter, alive, now) if stall[0] not in state.alarms]


def at_dialog(member: Member) -> tuple[str, str]:
    return f"{member.name} waits for an answer in its terminal: {member.turn.dialog}", f"nest inspect {member.name}"


def _of_provider(state: State, charter: Charter, now: float) -> Iterator[Stall]:
    hires = [member for member in state.members.values() if not member.attended]
    limited = [member for member in hires if member.fault.kind == "limited"]
    models = [m.model for m in hires if m.backend == chart.WINDOWED and (m.phase == "queued" or m in limited)]
    models += [""] * (state.plan == "running" and any(task.planned for task in tasks.ready(state)))
    reset = max((chart.window_reset(state, charter, now, model) for model in models), default=0)
    if reset - now > LONG_WAIT:
        said = f"Work waits {health.span(reset - now)} for a usage window of your subscription to reset"
        spent = any(used >= 100 and at == reset for used, at in state.windows.values())
        yield f"window:{reset}", said, "nest ledger" if spent else "nest config --set budget.max_window_pct=100"
    elif failing := [member for member in hires if member.fault.rate_limits >= LONG_OUTAGE]:
        said = f"The API keeps failing, and nest keeps retrying: {failing[0].fault.evidence}"
        yield f"api:{state.spent:.4f}", said, "nest resume"


def _stopped(state: State, charter: Charter, task: Task, alive: set[str]) -> tuple[str, str] | None:
    """Why nothing will move a task that a member holds, and the command that would."""
    owner = state.members.get(task.owner)
    if owner is None:
        return "nobody has it", f"nest task cancel {task.id}"
    if owner.attended:
        closed = owner.name not in alive and not owner.fault.kind and not task.is_objective
        return (f"{owner.name}'s session is closed", f"nest retire {owner.name}") if closed else None
    if _will_go_on(state, charter, owner) or _has_named_wait(state, owner):
        return None
    nudge, boss = f"nest nudge {owner.name}", state.members.get(owner.supervisor)
    if any(letter.kind == "message" and letter.sender in chart.above(state, owner.name)
           for letter in mail.unread(state, owner.name)):  # fmt: skip
        return f"{owner.name} has mail from above that does not wake it", nudge
    if not owner.report.offset:
        return f"{owner.name}'s turn ended with no report", nudge
    unread = boss and any(letter.offset == owner.report.offset for letter in mail.unread(state, boss.name))
    if (
        boss
        and unread
        and not boss.attended
        and not (_will_go_on(state, charter, boss) or _has_named_wait(state, boss))
    ):
        return f"nothing wakes {boss.name} for {owner.name}'s report", f"nest nudge {boss.name}"
    return None  # it waits for its supervisor's word, and the supervisor's own task is checked in its turn


def _will_go_on(state: State, charter: Charter, member: Member) -> bool:
    """Mail that cannot wake its reader climbs, or leads to word of the spent budget."""
    planning = member.name == state.planner and bool(state.plan)
    waking = mail.waking(state, member.name) or mail.awaited(state, charter, member.name)
    return planning or bool(waking) or mail.at_work(state, charter, member)


def _has_named_wait(state: State, member: Member) -> bool:
    asking = any(member.name in (request.member, request.rival) for request in state.requests.values())
    in_queue = any(task.owner == member.name and task.state == "done" for task in state.tasks.values())
    return asking or in_queue or bool(member.fault.kind) or member.meter.exhausted
