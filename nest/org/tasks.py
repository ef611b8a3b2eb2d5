"""The task graph."""

from __future__ import annotations

from nest.org.state import EXECUTIVE, Member, State, Task

FINISHED = ("finalized", "canceled")
SAME_SESSION, FRESH_SESSION = 2, 4  # a task's attempts: up to here by the same session, then by a fresh one


def next_id(state: State) -> int:
    return max(state.tasks, default=0) + 1


def current(state: State, member: Member) -> Task | None:
    """The task that the member is working on."""
    task = state.tasks.get(member.task)
    return task if task and task.state == "in_progress" and task.owner == member.name else None


def unfinished_children(state: State, task: Task) -> list[Task]:
    return [other for other in state.tasks.values() if other.parent == task.id and other.state not in FINISHED]


def blockers(state: State, task: Task) -> list[int]:
    return [key for key in task.after if key in state.tasks and state.tasks[key].state not in FINISHED]


def ready(state: State) -> list[Task]:
    """Open tasks whose blockers and children are finished, by priority and then by id."""
    unfinished = {task.id: task for task in state.tasks.values() if task.state not in FINISHED}
    parents = {task.parent for task in unfinished.values()}
    found = [
        task
        for task in unfinished.values()
        if task.state == "open" and task.id not in parents and not any(key in unfinished for key in task.after)
    ]
    return sorted(found, key=order)


def order(task: Task) -> tuple[int, int]:
    return task.priority, task.id


def waits_for(state: State, start: list[int], goal: int) -> bool:
    """Whether any of `start` cannot finish before `goal` does."""
    children: dict[int, list[int]] = {}
    for task in state.tasks.values():
        children.setdefault(task.parent, []).append(task.id)
    todo, seen = list(start), set(start)
    while todo:
        key = todo.pop()
        new = {*(state.tasks[key].after if key in state.tasks else ()), *children.get(key, ())} - seen
        seen |= new
        todo += new
    return goal in seen


def landing_place(state: State, name: str) -> Member | None:
    """The manager on whose branch a member's work lands. None means the org's integration branch."""
    member = state.find(name)
    while member and member.supervisor in state.members:
        member = state.members[member.supervisor]
        if member.branch and member.name != EXECUTIVE and not (member.read_only or member.attended):
            return member
    return None


def stranded(state: State, task: Task) -> bool:
    """Whether it was merged into a manager's work which has not itself landed."""
    for _ in state.tasks:
        if task.via not in state.tasks:
            break
        task = state.tasks[task.via]
        if task.state != "finalized":
            return True
    return False


def projected_cost(state: State, spent: float) -> float:
    """The final cost if each planned task that is left costs what the finished ones did. 0 if unknown."""
    to_do = [task for task in state.tasks.values() if task.planned and task.state not in FINISHED]
    finished = [task for task in state.tasks.values() if task.planned and task.state == "finalized"]
    if not finished or not to_do:
        return 0.0
    usual = sum(task.cost for task in finished) / len(finished)
    return spent + sum(max(usual - _cost(state, task), 0) for task in to_do)


def _cost(state: State, task: Task) -> float:
    owner = state.find(task.owner) if task.owner else None
    return owner.spent + owner.departed if owner else 0.0


def title(text: str) -> str:
    line = text.strip()[:200].splitlines()[0]
    return line if len(line) <= 80 else line[:79] + "…"
