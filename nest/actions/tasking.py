"""Adding, taking, queueing, escalating, canceling and retrying tasks."""

from __future__ import annotations

import contextlib

from nest.actions import signals
from nest.errors import Refused
from nest.org import mail, tasks
from nest.org.state import HUMAN, Member, Task, event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.actions.callers import Caller
    from nest.org.state import Event
    from nest.store.org import Org


def known(org: Org, key: int) -> Task:
    if key not in org.state.tasks:
        raise Refused(f"there is no task {key}; `nest task list` shows them")
    return org.state.tasks[key]


def controlled(org: Org, caller: Caller, key: int) -> Task:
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
        if parent and (controlled(org, caller, parent).state in tasks.FINISHED):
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
        member = org.state.members.get(caller.name)
        set_aside(org, member)
        signals.commit(org, event("taken", caller.name, task=task.id))
    if member and member.branch and task.after:
        from nest.actions import landing

        landing.catch_up(org, member)
    return task


def set_aside(org: Org, member: Member | None) -> None:
    if member and member.forsaken:
        from nest.actions import landing

        landing.set_aside(org, member)


def _untakeable(org: Org, task: Task) -> str:
    if task.state != "open":
        return f"is {task.state}" + (f", with {task.owner}" if task.owner else "")
    if waits := tasks.blockers(org.state, task):
        return f"waits for task {waits[0]}"
    return "is in a plan, so nest hires for it" if task.planned else ""


def submit(org: Org, task: Task, worker: Member, commit: str, *said: Event) -> None:
    from nest.workspace import merge

    merge.pin(org.root, f"{org.name}/tasks/{task.id}", commit)
    signals.commit(org, *said, event("submitted", worker.name, task=task.id, commit=commit, base=worker.base))


def resubmit(org: Org, task: Task) -> bool:
    """Queue what a retired member left of an escalated task, if anything."""
    from nest.workspace import git, trees

    former = org.state.retired.get(task.owner)
    if not former or task.state != "escalated":
        return False
    if former.branch:
        raise Refused(f"{former.name}'s work is still being saved; try again in a moment")
    # Its last worktree's ref, and not one that holds a canceled task's changes.
    commit = git.resolve(org.root, trees.ref_for("saved", former.cwd)) or task.submitted
    if commit:
        submit(org, task, former, commit)
    return bool(commit)


def escalate(org: Org, task: Task, why: str) -> None:
    owner = org.state.find(task.owner)
    text = f"Task {task.id} ({task.title}) is escalated: {why}\n`nest task retry {task.id}` tries again."
    readers = {HUMAN, owner.supervisor if owner and not task.planned else HUMAN}
    alerts = [mail.alert(name, task.owner, text) for name in sorted(readers)]
    signals.commit(org, event("moved", task=task.id, state="escalated", text=why), *alerts)


def cancel(org: Org, caller: Caller, key: int) -> None:
    with org:
        task = controlled(org, caller, key)
        author = org.state.members.get(task.owner)
        built_on = author and author.task != task.id
        if task.state in tasks.FINISHED or (task.state == "done" and not task.trouble and (task.landing or built_on)):
            raise Refused(f"task {key} is {task.state}, too late to cancel; see `nest task show {key}`")
        doomed, events = [task], []
        for each in doomed:
            doomed += [child for child in tasks.unfinished_children(org.state, each) if child.state != "done"]
            events.append(event("moved", caller.name, task=each.id, state="canceled", text=f"by {caller.name}"))
            owner = org.state.members.get(each.owner)
            if owner and owner.name != caller.name:
                told = f"Task {each.id} is canceled, and its changes will not land. Stop work on it."
                events.append(mail.notice(owner.name, told, owner.phase != "idle"))
        signals.commit(org, *events)
        for each in doomed:
            if (owner := org.state.members.get(each.owner)) and owner.phase == "idle" and not each.planned:
                clear_away(org, owner)


def clear_away(org: Org, member: Member) -> None:
    """Between turns. A broken worktree is tried again before anything can land from it."""
    with contextlib.suppress(Refused):
        set_aside(org, member)


def retry(org: Org, caller: Caller, key: int, reason: str) -> None:
    """The refinery sends work back with this. Anyone else gives a task that ended badly a new start."""
    with org:
        task = controlled(org, caller, key)
        if task.refiner == caller.name:
            signals.commit(org, event("troubled", caller.name, task=key, text=f"{reason}\n{task.trouble}".strip()))
            return
        if task.state not in ("escalated", "canceled"):
            raise Refused(f"task {key} is {task.state}; only an escalated or canceled one can be retried")
        if task.owner == caller.name:
            caller.must_be_person("give your own task more attempts")
        if task.submitted and not task.planned and resubmit(org, task):  # nobody would be hired for it
            return
        owner, why = (org.state.members.get(task.owner), f"Task {key} gets another try. {reason or task.result}")
        events = [event("moved", caller.name, task=key, state="open", text=task.result)]
        if owner:
            events += [event("taken", owner.name, task=key), event("retried", owner.name), mail.notice(owner.name, why)]
        signals.commit(org, *events)
