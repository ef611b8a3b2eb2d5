"""Adding, taking and finishing tasks, and what a member says of its work."""

from __future__ import annotations

from nest.actions import callers, signals
from nest.errors import Refused
from nest.org import mail, routing, tasks
from nest.org.state import HUMAN, Member, Task, event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.actions.callers import Caller
    from nest.org.state import Event
    from nest.store.org import Org

# How long a status waits for the turn's last message, so that the two arrive as one report.
HOLD = {"done": 30, "blocked": 1.5, "failed": 1.5, "progress": 0}


def known(org: Org, key: int) -> Task:
    if key not in org.state.tasks:
        raise Refused(f"there is no task {key}; `nest task list` shows them")
    return org.state.tasks[key]


def _controlled(org: Org, caller: Caller, key: int) -> Task:
    task = known(org, key)
    subject = task.owner or task.author
    if caller.name not in (subject, task.refiner) and not caller.oversees(org.state, subject):
        raise Refused(f"task {key} is {subject}'s, who is not below you; ask with `nest msg`")
    return task


def add(org: Org, caller: Caller, text: str, after: list[int], parent: int, priority: int, hire: bool) -> int:
    with org:
        state = org.state
        for key in after:
            known(org, key)
        if parent and (_controlled(org, caller, parent).state in tasks.FINISHED):
            raise Refused(f"task {parent} is finished, so it takes no children; leave --parent out")
        if parent and tasks.waits_for(state, after, parent):
            raise Refused(f"that would be a cycle: task {parent} waits for its children; drop --after or --parent")
        if hire and not (caller.name in (state.planner, HUMAN) and any(task.planned for task in state.tasks.values())):
            raise Refused("--hire adds to an approved plan of yours; propose one with `nest plan`, or use `nest hire`")
        key = tasks.next_id(state)
        fields = {"after": after, "parent": parent, "priority": priority, "planned": hire}
        signals.commit(org, event("added", caller.name, task=key, title=tasks.title(text), text=text, **fields))
        return key


def take(org: Org, caller: Caller, key: int) -> Task:
    with org:
        task = known(org, key) if key else next((t for t in tasks.ready(org.state) if not t.planned), None)
        if task is None:
            raise Refused("no task is ready; `nest task list` shows what each waits for")
        if why := _untakeable(org, task):
            raise Refused(f"task {key} {why}; `nest task take` takes the next that is ready")
        signals.commit(org, event("taken", caller.name, task=task.id))
    member = org.state.members.get(caller.name)
    if member and member.branch and task.after:
        from nest.actions import landing

        landing.catch_up(org, member)
    return task


def _untakeable(org: Org, task: Task) -> str:
    if task.state != "open":
        return f"is {task.state}" + (f", with {task.owner}" if task.owner else "")
    if waits := tasks.blockers(org.state, task):
        return f"waits for task {waits[0]}"
    return "is in a plan, so nest hires for it" if task.planned else ""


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
            escalate(org, referred, f"the refinery could not resolve it: {text}")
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
    task = _controlled(org, caller, key)
    worker = org.state.members.get(task.refiner if task.refiner == caller.name else task.owner)
    own = bool(worker and worker.name == caller.name)
    _check_finishable(org, task, worker, own)
    commit = _gather(org, task, worker, text) if worker and not worker.read_only else ""
    with org:
        _check_finishable(org, task, worker, own)
        said = []
        if worker and own and not task.refiner:
            over = task.state in tasks.FINISHED
            said = [_status(worker, "done", text or f"Task {key} is done.", not commit and (over or not task.planned))]
            if over and not commit:
                signals.commit(org, *said)
                return f"Reported to {worker.supervisor}."
            task = _follow_up(org, worker, task, text) if over else task
        if worker and commit:
            from nest.workspace import merge

            merge.pin(org.root, f"{org.name}/tasks/{task.id}", commit)
            signals.commit(org, *said, event("submitted", worker.name, task=task.id, commit=commit, base=worker.base))
            return f"Task {task.id} is in the merge queue." + " End your turn." * own
        signals.commit(org, *said, event("moved", caller.name, task=key, state="finalized", text="nothing to merge"))
        return f"Task {key} is finalized."


def _gather(org: Org, task: Task, worker: Member, text: str) -> str:
    """Pass the gates and commit what a hire left uncommitted. Returns the commit, or "" if it changed nothing."""
    from nest.workspace import git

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
            escalate(org, task, f"its gate keeps failing: {failure}")
        return task.state != "escalated"


def escalate(org: Org, task: Task, why: str) -> None:
    owner = org.state.find(task.owner)
    text = f"Task {task.id} ({task.title}) is escalated: {why}\n`nest task retry {task.id}` tries again."
    readers = {HUMAN, owner.supervisor if owner and not task.planned else HUMAN}
    alerts = [mail.alert(name, task.owner, text) for name in sorted(readers)]
    signals.commit(org, event("moved", task=task.id, state="escalated", text=why), *alerts)


def cancel(org: Org, caller: Caller, key: int) -> None:
    with org:
        task = _controlled(org, caller, key)
        if task.state in tasks.FINISHED or (task.state == "done" and not task.trouble):
            raise Refused(f"task {key} is {task.state}, too late to cancel; see `nest task show {key}`")
        doomed, events = [task], []
        for each in doomed:
            doomed += [child for child in tasks.unfinished_children(org.state, each) if child.state != "done"]
            events.append(event("moved", caller.name, task=each.id, state="canceled", text=f"by {caller.name}"))
            owner = org.state.members.get(each.owner)
            if owner and owner.name != caller.name:
                events.append(
                    mail.notice(owner.name, f"Task {each.id} is canceled. Stop work on it.", owner.phase != "idle")
                )
        signals.commit(org, *events)


def retry(org: Org, caller: Caller, key: int, reason: str) -> None:
    """The refinery sends work back with this. Anyone else gives a task that ended badly a new start."""
    with org:
        task = _controlled(org, caller, key)
        if task.refiner == caller.name:
            signals.commit(org, event("troubled", caller.name, task=key, text=f"{reason}\n{task.trouble}".strip()))
            return
        if task.state not in ("escalated", "canceled"):
            raise Refused(f"task {key} is {task.state}; only an escalated or canceled one can be retried")
        if task.owner == caller.name:
            caller.must_be_person("give your own task more attempts")
        owner, why = (org.state.members.get(task.owner), f"Task {key} gets another try. {reason or task.result}")
        events = [event("moved", caller.name, task=key, state="open", text=task.result)]
        if owner:
            events += [event("taken", owner.name, task=key), event("retried", owner.name), mail.notice(owner.name, why)]
        signals.commit(org, *events)
