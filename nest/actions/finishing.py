"""What a member says of its work, and the way from done through the gates to the merge queue."""

from __future__ import annotations

from nest.actions import callers, signals, tasking
from nest.errors import Refused
from nest.org import mail, routing, tasks
from nest.org.state import Member, Task, event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.actions.callers import Caller
    from nest.org.state import Event
    from nest.store.org import Org

# How long a status waits for the turn's last message, so that the two arrive as one report.
HOLD = {"done": 30, "blocked": 1.5, "failed": 1.5, "progress": 0}


def _status(member: Member, status: str, text: str, wake: bool) -> Event:
    said = event("sent", member.name, to=member.supervisor, kind="report", status=status, text=text, wake=wake)
    return {**said, "hold": HOLD[status], **({"topic": "question"} if status in ("blocked", "failed") and wake else {})}


def report(org: Org, caller: Caller, status: str, text: str, beyond: bool = False) -> str:
    """Returns what happens next."""
    member = caller.own_record(org.state)
    referred = next((task for task in org.state.tasks.values() if task.refiner == member.name), None)
    if status == "done" and (referred or member.task):
        return done(org, caller, held_by(org, caller), text)
    if referred and status != "progress":
        with org:
            tasking.escalate(org, referred, f"the refinery could not resolve it: {text}")
        return f"Task {referred.id} has gone to the human. End your turn."
    above = routing.tier_up(org.charter, callers.rights_of(org, member.name)["permission"], member.model)
    if beyond and above and not member.attended:
        note = f"{member.name} found its task beyond {member.model}, and is reassigned to {above}: {text}"
        why = f"your predecessor, on {member.model}, found the task beyond it: {text}"
        signals.commit(
            org, event("replaced", member.name, text=why, model=above), mail.notice(member.supervisor, note, False)
        )
        return f"A session on {above} takes over. End your turn."
    text = f"Beyond my capability, and no higher model is allowed: {text}" if beyond else text
    signals.commit(org, _status(member, status, text, wake=status != "progress"))
    return f"Reported to {member.supervisor}." + (
        " End your turn; the answer will wake you." if status == "blocked" else ""
    )


def held_by(org: Org, caller: Caller) -> int:
    """The task that `done` means when it names none."""
    member = org.state.members.get(caller.name)
    held = [t.id for t in org.state.tasks.values() if t.refiner == caller.name] or [member.task if member else 0]
    if not held[0]:
        raise Refused("you hold no task; name one, as in `nest task done 3`")
    return held[0]


def done(org: Org, caller: Caller, key: int, text: str) -> str:
    """Run the gates, commit what is left, and send it to the merge queue. With nothing to merge it is final."""
    task = tasking.controlled(org, caller, key)
    worker = org.state.members.get(task.refiner if task.refiner == caller.name else task.owner)
    own = bool(worker and worker.name == caller.name)
    _check_finishable(org, task, worker, own)
    gated = not (worker and worker.forsaken) and not (task.state == "escalated" and caller.person)
    tasking.set_aside(org, worker)
    commit = _gather(org, task, worker, text, gated) if worker and not worker.read_only else ""
    with org:
        _check_finishable(org, task, worker, own)
        if not worker and tasking.resubmit(org, task):
            return f"Task {key} is in the merge queue."
        said = []
        if worker and own and not task.refiner:
            over = task.state in tasks.FINISHED
            said = [_status(worker, "done", text or f"Task {key} is done.", not commit and (over or not task.planned))]
            if over and not commit:
                signals.commit(org, *said)
                return f"Reported to {worker.supervisor}."
            task = _follow_up(org, worker, task, text) if over else task
        if worker and commit:
            tasking.submit(org, task, worker, commit, *said)
            return f"Task {task.id} is in the merge queue." + " End your turn." * own
        signals.commit(org, *said, event("moved", caller.name, task=key, state="finalized", text="nothing to merge"))
        return f"Task {key} is finalized."


def _gather(org: Org, task: Task, worker: Member, text: str, gated: bool) -> str:
    """Pass the gates and commit what a hire left uncommitted. Returns the commit, or "" if it changed nothing."""
    from nest.workspace import git

    if gated:
        _pass_gates(org, task, worker)
    if worker.branch and not worker.attended and git.differs(worker.cwd, worker.base):
        if org.charter["sandbox"] and git.branch(worker.cwd) != worker.branch:
            raise Refused(f"your worktree is not on {worker.branch}; switch back to it first")
        commit = git.commit_all(worker.cwd, f"{task.title}\n\n{text[:2000]}".strip())
        if commit != worker.base:
            return commit
    if task.refiner:
        raise Refused(f"that would drop all of task {task.id}'s work; send it back with `nest task retry {task.id}`")
    return ""


def _follow_up(org: Org, worker: Member, task: Task, text: str) -> Task:
    """A task for what a member changed after its own had ended."""
    key, title = tasks.next_id(org.state), f"Follow-up to task {task.id}"
    org.append(event("added", worker.name, task=key, title=title, text=text), event("taken", worker.name, task=key))
    return org.state.tasks[key]


def _check_finishable(org: Org, task: Task, worker: Member | None, own: bool) -> None:
    if task.state == "done" and not (own and worker and worker.name == task.refiner):
        raise Refused(f"task {task.id} is already in the merge queue; nothing more is needed")
    if task.state in tasks.FINISHED and not own:
        raise Refused(f"task {task.id} is already {task.state}; nothing more is needed")
    if task.state == "escalated" and own:
        raise Refused(f"task {task.id} is with the human; end your turn")
    if worker and not own and not worker.attended and worker.phase != "idle":
        raise Refused(f"{worker.name} is still at work on task {task.id}; wait for its report")
    if worker and worker.plan == "needed" and own:
        raise Refused("your plan is not approved yet; end your turn with the plan as your last message")
    children = ", ".join(str(child.id) for child in tasks.unfinished_children(org.state, task))
    if children:
        raise Refused(f"task {task.id} has unfinished children ({children}); `nest task done` or `cancel` each first")


def _pass_gates(org: Org, task: Task, worker: Member) -> None:
    from nest.actions import running

    failed = running.gates(org, worker, "gates.done")
    if failed and gate_failed(org, task, failed):
        raise Refused(f"task {task.id} is not done until its gates pass; fix this and try again. {failed}")
    if failed:
        raise Refused(f"task {task.id} failed its gates too often and has gone to the human; end your turn")


def gate_failed(org: Org, task: Task, failure: str) -> bool:
    """Count a gate's failure. True if the member may try again."""
    with org:
        org.append(event("gated", task.owner, task=task.id, text=failure))
        if task.gated > org.charter["gates.retries"]:
            tasking.escalate(org, task, f"its gate keeps failing: {failure}")
        return task.state != "escalated"
