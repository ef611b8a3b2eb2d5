"""What is unread, and who is due to be woken for it."""

from __future__ import annotations

from nest.org import budget, chart, tasks
from nest.org.state import EXECUTIVE, HUMAN, NEST, Mail, Member, State, event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.charter import Charter
    from nest.org.state import Event

LONGEST_HOLD = 10.0  # seconds that a burst of mail can put off a wake
TURN_DOUBT = 60.0  # an interrupt fires no hook, so a turn this silent may be over


def notice(to: str, text: str, wake: bool = True) -> Event:
    """Mail from nest itself."""
    return event("sent", NEST, to=to, kind="notice", text=text, wake=wake)


def alert(to: str, about: str, text: str) -> Event:
    return event("sent", NEST, to=to, kind="alert", about=about, text=text, wake=True)


def unread(state: State, name: str) -> list[Mail]:
    return [mail for mail in state.mail.values() if mail.holder == name and not mail.shown]


def all_unread(state: State, name: str) -> list[Mail]:
    """With the human's older mail, which `unread` leaves out since nothing waits on it."""
    older = state.older.values() if name == HUMAN else ()
    return sorted([*older, *unread(state, name)], key=lambda mail: mail.id)


def waking(state: State, name: str) -> list[Mail]:
    return [mail for mail in unread(state, name) if mail.wake]


def can_wake(state: State, charter: Charter, member: Member) -> bool:
    """An attended member's faults are its person's to clear, so they never keep mail from it."""
    if state.halted or state.closed or not member.session or (member.fault and not member.attended):
        return False
    return budget.left(state, charter, member) > 0


def will_wake(state: State, charter: Charter, member: Member) -> bool:
    return bool(waking(state, member.name)) and can_wake(state, charter, member)


def wake_due(state: State, charter: Charter, member: Member, now: float) -> bool:
    ready = [mail for mail in waking(state, member.name) if mail.hold <= now]
    if not ready or (now < member.calm and now < min(mail.since for mail in ready) + LONGEST_HOLD):
        return False
    return seems_idle(charter, member, now) and can_wake(state, charter, member)


def seems_idle(charter: Charter, member: Member, now: float) -> bool:
    doubt = min(TURN_DOUBT, charter.seconds("stall.quiet"))
    return member.phase == "idle" or (member.phase == "busy" and now >= max(member.seen + doubt, member.until))


def notice_due(state: State, member: Member) -> bool:
    """Whether the person at the executive's terminal has yet to see what needs them."""
    return member.attended and member.name == EXECUTIVE and state.urgent > member.told


def at_work(state: State, charter: Charter, member: Member) -> bool:
    """Whether more will come from this member without anyone asking."""
    if member.attended and (member.gone or member.typed):
        return False
    if member.phase != "idle" or member.waiting or member.interrupted or (member.fault and not member.stuck):
        return True
    return will_wake(state, charter, member)


def awaited(state: State, charter: Charter, name: str) -> bool:
    """Whether a supervisor has something still to come from below."""
    if name == state.planner and state.plan in ("checking", "running"):
        begun = any(task.planned and task.state == "in_progress" for task in state.tasks.values())
        if not begun or any(task.planned for task in tasks.ready(state)):
            return True
    team = chart.team(state, name)
    names = {member.name for member in team}
    return (
        any(at_work(state, charter, member) for member in team)
        or any(task.state == "done" and task.owner in names for task in state.tasks.values())
        or any(r.member in names and r.holder not in (name, "") for r in state.requests.values())
    )
