"""What plans, the merge queue and disputes need of the steward now. Each duty is a function in steward/merging."""

from __future__ import annotations

from collections.abc import Iterator

from nest.org import budget, chart, globs, mail, tasks
from nest.org.charter import Charter
from nest.org.state import REFINERY, Member, Request, State, Task


def due(state: State, charter: Charter, now: float) -> Iterator[tuple[str, str]]:
    """Merging is one job at a time, so its duties share a subject."""
    for request in state.requests.values():
        if request.topic == "dispute" and not _contested(state, request):
            yield "settled", str(request.id)
    if state.plan == "checking":
        yield "check_base", "(merge)"
    if next_merge(state, now):
        yield "land", "(merge)"
    refinery = state.members.get(REFINERY)
    if any(task.refiner for task in state.tasks.values()):
        if not refinery or not mail.at_work(state, charter, refinery):
            yield "unrefined", REFINERY
    elif next_trouble(state) and (refinery.phase == "idle" if refinery else _is_cleared(state, REFINERY)):
        yield "refer", REFINERY
    if state.plan in ("running", "starved") and not state.tripped and (duty := _for_plan(state, charter, now)):
        yield duty, "(plan)"


def _is_cleared(state: State, name: str) -> bool:
    return name not in state.retired or state.retired[name].cleared


def _contested(state: State, dispute: Request) -> bool:
    rival = state.members.get(dispute.rival)
    return bool(rival and any(globs.overlap(claim[0], dispute.path) for claim in rival.claims))


def _queue(state: State) -> list[Task]:
    return sorted((task for task in state.tasks.values() if task.state == "done"), key=tasks.order)


def next_merge(state: State, now: float) -> Task | None:
    """Its author has had its last word, and a manager that it lands with is between turns."""
    for task in _queue(state):
        owner, manager = state.find(task.owner), tasks.landing_place(state, task.owner)
        talking = owner and owner.said in state.mail and state.mail[owner.said].hold > now
        if not task.trouble and not talking and not (manager and manager.phase != "idle"):
            return task
    return None


def next_trouble(state: State) -> Task | None:
    """Work that the refinery is finished with comes first, since a member waits for it."""
    troubled = [task for task in _queue(state) if task.trouble and not task.refiner]
    return min(troubled, key=lambda task: not task.refined, default=None)


def plan_share(state: State, charter: Charter) -> float:
    """A planned hire's budget. One more share than there can be hires stays back, for repairs and the refinery."""
    planned = [task.state for task in state.tasks.values() if task.planned]
    free = max(charter["limits.max_concurrent"] - planned.count("in_progress"), 1)
    return budget.default_share(state, charter, state.planner, min(planned.count("open"), free) + 1)


def _for_plan(state: State, charter: Charter, now: float) -> str:
    if not any(task.planned for task in tasks.ready(state)):
        planner = state.members.get(state.planner)
        # The planner's worktree is brought up to date as the plan ends, which cannot be done mid-turn.
        mid_turn = planner and planner.branch and planner.phase != "idle"
        going = any(task.planned and task.state in ("in_progress", "done") for task in state.tasks.values())
        return "" if going or mid_turn else "end_plan"
    queued = sum(member.phase == "queued" for member in state.members.values())
    if chart.mid_turn(state) + queued >= charter["limits.max_concurrent"] or chart.window_reset(state, charter, now):
        return ""
    hires = [member for member in chart.team(state, state.planner) if _on_the_plan(state, member)]
    going = any(mail.at_work(state, charter, member) or not tasks.current(state, member) for member in hires)
    kept_for_refinery = going and REFINERY not in state.members
    if len(state.members) + kept_for_refinery < charter["limits.max_members"] and plan_share(state, charter) > 0:
        return "staff"
    if going or state.plan == "starved":
        return ""
    refinery = state.members.get(REFINERY)
    return "starve" if not refinery else "let_go" if refinery.phase == "idle" else ""


def _on_the_plan(state: State, member: Member) -> bool:
    """Whether the member's place and money will come back to the plan with nobody's help."""
    task = state.tasks.get(member.task)
    return bool(task and task.planned and task.state != "escalated" and not member.stuck and not member.attended)
