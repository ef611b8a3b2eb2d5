"""Whether an org has finished what it was given."""

from __future__ import annotations

from nest.org import tasks
from nest.org.state import EXECUTIVE, State


def mark(state: State) -> int:
    """A number that tells one ending from the next, or 0 while anything is left to do or to answer.

    It says nothing of turns that are still under way, which `duties.in_flight` knows.
    """
    if state.plan or state.halted or state.requests or not state.tasks:
        return 0
    if not all(task.finished for task in tasks.counted(state)):
        return 0
    moved = max(task.moved_at for task in state.tasks.values())
    executive = state.members.get(EXECUTIVE)
    if executive is None or executive.attended:
        return moved
    return 0 if executive.fault.kind or executive.meter.exhausted else moved + executive.report.offset
