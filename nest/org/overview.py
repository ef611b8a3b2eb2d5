"""Where an org stands as a whole."""

from __future__ import annotations

from nest.org.state import EXECUTIVE, Member, State


def is_finished(state: State) -> bool:
    """Whether an open org has only been left open: a person's session led it, and nothing in it is under way."""
    executive = state.members.get(EXECUTIVE)
    if state.closed or not executive or not executive.attended or state.requests or state.behind:
        return False
    at_rest = all(member is executive or _has_no_more_to_do(member) for member in state.members.values())
    woken = executive.phase == "busy" and not executive.turn.typed
    talking = executive.phase == "busy" and not state.tasks  # it has yet to begin
    return at_rest and not (woken or talking) and all(task.finished for task in state.tasks.values())


def _has_no_more_to_do(member: Member) -> bool:
    return member.session.exited if member.attended else member.phase == "idle"


def standing(state: State) -> str:
    if state.closed:
        return "closed"
    return "halted" if state.halted else "finished" if is_finished(state) else "open"
