"""Review before work lands: what it needs of the steward now."""

from __future__ import annotations

from nest.org import budget, mail, tasks
from nest.org.state import HUMAN, Member, State, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal

    from nest.org.charter import Charter

    ReviewDuty = Literal["hold", "assign_reviewer", "ask_human", "release", "rework", "unreviewed", "dismiss_reviewer"]

LEAST_USD = 0.10  # with less to give a reviewer, it is worth waiting for what others hand back


def reviewers(state: State) -> list[Member]:
    return [member for member in state.members.values() if member.reviews]


def subject(state: State, reviewer: Member) -> Task | None:
    """The task that waits for this reviewer's verdict, if it still does."""
    task = state.tasks.get(reviewer.reviews)
    return task if task and task.stage == "reviewing" and task.submission.reviewer == reviewer.name else None


def share(state: State, charter: Charter) -> float:
    """A reviewer's budget: an even share for each that there may be at once."""
    return budget.default_share(state, charter, HUMAN, charter["limits.max_concurrent"] - len(reviewers(state)))


def due(state: State, charter: Charter) -> Iterator[tuple[ReviewDuty, str]]:
    yield from (("dismiss_reviewer", member.name) for member in reviewers(state) if not subject(state, member))
    for task in tasks.at(state, "tested", "checked", "reviewing", "refused"):
        if duty := _for_task(state, charter, task):
            yield duty, f"(review {task.id})"


def task_of(state: State, duty_subject: str) -> Task:
    return state.tasks[int(duty_subject.removeprefix("(review ").removesuffix(")"))]


def _for_task(state: State, charter: Charter, task: Task) -> ReviewDuty | None:
    if task.stage == "tested":
        return "hold" if tasks.needs_review(state, charter, task) else None
    if task.stage == "refused":
        return "rework"
    if task.stage == "reviewing":
        reviewer = state.members.get(task.submission.reviewer)
        return None if state.tripped or (reviewer and mail.at_work(state, charter, reviewer)) else "unreviewed"
    judge = tasks.next_judge(charter, task)
    if judge == "agent":
        return None if _must_wait(state, charter) else "assign_reviewer"
    return "ask_human" if judge else "release"


def _must_wait(state: State, charter: Charter) -> bool:
    """For a place among the reviewers, or for money that is on its way back."""
    if state.tripped or len(reviewers(state)) >= charter["limits.max_concurrent"]:
        return True
    returns_coming = any(m.at_work and not m.attended for m in state.members.values())
    return returns_coming and share(state, charter) < LEAST_USD
