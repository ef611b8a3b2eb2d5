"""The merge queue's steps: test, merge, finalize, announce. Each can be run again, so a steward may die at any."""

from __future__ import annotations

import time

from nest.actions import branches, signals, tasking, trials, worktrees
from nest.errors import Refused
from nest.org import events, mail, pipeline, tasks
from nest.org.state import NEST, Member, Task
from nest.store.org import Org
from nest.workspace import git, layout, trees
from nest.workspace import merge as merging

RETESTS = 3  # of one task, when the user commits while its tests run


def test(org: Org, _: str) -> None:
    """Put the next submission on top of its target, and run the tests there. It can be canceled meanwhile."""
    task = pipeline.next_test(org.state, time.time())
    if task is None:
        return
    since = task.moved_at
    try:
        verdict = _verdict(org, task)
    except Refused as error:
        with org:
            if task.moved_at == since:
                tasking.escalate(org, task, f"it could not be merged: {error}")
        return
    with org:
        if task.moved_at == since:
            signals.commit(org, verdict)


def _verdict(org: Org, task: Task) -> events.Tested | events.Troubled:
    target, manager = branches.target(org, task.owner), tasks.landing_place(org.state, task.owner)
    if not git.resolve(org.root, target):
        merging.advance(org.root, target, branches.latest(org, task.owner) or task.submission.base)
    if manager:
        _commit_work_so_far(org, manager)
    candidate, trouble = _try(org, task, target, "") if manager else _try_with_users_commits(org, task, target)
    if trouble:
        return events.Troubled(member=task.owner, task=task.id, text=trouble)
    name = manager.name if manager else NEST
    tested = events.Tested(member=name, task=task.id, target=target, onto=candidate.onto, commit=candidate.commit)
    users = org.state.branch and git.resolve(org.root, org.state.branch)
    tested.base = (
        users
        if users and git.contains(org.root, users, candidate.onto) and git.contains(org.root, candidate.commit, users)
        else ""
    )
    return tested


def _commit_work_so_far(org: Org, manager: Member) -> None:
    with org:  # so that its turn cannot begin meanwhile
        if manager.phase == "idle":
            git.commit_all(manager.workspace.cwd, f"Work of {manager.name} so far")


def _try_with_users_commits(org: Org, task: Task, target: str) -> tuple[merging.Candidate, str]:
    """The user's own new commits go in with the work. If those are what breaks it, the work lands without them."""
    users = org.state.branch
    for _ in range(RETESTS):
        theirs = users and git.resolve(org.root, users)
        candidate, trouble = _try(org, task, target, users)
        if trouble and theirs and not git.contains(org.root, target, theirs):
            candidate, trouble = _try(org, task, target, "")
        if not users or git.resolve(org.root, users) == theirs:
            break
    return candidate, trouble


def _try(org: Org, task: Task, target: str, follow: str) -> tuple[merging.Candidate, str]:
    tree = trees.scratch(org.root, org.name, branches.QUEUE, target)[0]
    candidate = merging.prepare(tree, target, task.submission.commit, task.submission.base, follow)
    if not candidate.commit:
        return candidate, f"it conflicts with {target} in {', '.join(candidate.conflicts)}"
    if paths := merging.intrusions(tree, candidate.onto, candidate.commit):
        raise Refused(f"it tracks {paths[0]}, which is nest's own; take that out of its commits")
    return candidate, trials.run(org, candidate.commit, [task.id])


def merge(org: Org, _: str) -> None:
    """Move the target to the tested commit. The log says so first, which is what puts a task past canceling."""
    with org:
        task = next(iter(tasks.at(org.state, "merging")), None) or _begin_merge(org)
        if task is None:
            return
        if task.submission.carrier:  # the manager's turn must not begin while its files change
            return _move_target(org, task)
    return _move_target(org, task)


def _begin_merge(org: Org) -> Task | None:
    task = pipeline.next_merge(org.state)
    if task is None or org.state.halted or org.state.closed:
        return None
    if not _test_stands(org, task):
        signals.commit(org, events.Requeued(task=task.id))
        return None
    org.append(events.Merging(task=task.id))
    return task


def _test_stands(org: Org, task: Task) -> bool:
    """Whether the task's target is still the one that it was tested on, and where it was then."""
    submission, manager = task.submission, tasks.landing_place(org.state, task.owner)
    if manager and (manager.phase != "idle" or manager.workspace.task != submission.carrier):
        return False
    same_target = submission.target == branches.target(org, task.owner)
    return same_target and git.resolve(org.root, submission.target) == submission.tested_onto


def _move_target(org: Org, task: Task) -> None:
    target, commit = task.submission.target, task.submission.tested_commit
    moved = git.contains(org.root, target, commit)  # by a steward that was killed
    moved = moved or (_test_stands(org, task) and merging.advance(org.root, target, commit))
    with org:
        manager = tasks.landing_place(org.state, task.owner)
        if moved:
            signals.commit(org, events.Merged(task=task.id))
        elif not _test_stands(org, task) or (manager and git.uncommitted(manager.workspace.cwd)):
            signals.commit(org, events.Requeued(task=task.id))
        else:
            why = f"{target} cannot be moved; finish or undo what is under way where it is checked out"
            tasking.escalate(org, task, f"it could not be merged: {why}")


def finalize(org: Org, _: str) -> None:
    """The target has the work: bring along the user's branch and the supervisor's worktree, and end the task."""
    task = next(iter(tasks.at(org.state, "merged")), None)
    if task is None:
        return
    submission, owner = task.submission, org.state.find(task.owner)
    if org.state.branch and not submission.carrier:
        org.append(events.Followed(ok=branches.lead(org, submission.tested_commit)))
    if owner and not task.planned and not submission.carrier:
        worktrees.catch_up_at_rest(org, owner.supervisor)
    merging.unpin(org.root, layout.task_ref(org.name, task.id))
    result = "merged, tested" if org.charter["merge.test"] else "merged, untested"
    moved = events.Moved(member=NEST, task=task.id, state="finalized", text=result)
    moved.base, moved.commit = task.changes.commit, submission.tested_commit
    with org:
        if task.stage == "merged":
            signals.commit(org, moved)


def announce(org: Org, _: str) -> None:
    """Tell the supervisor. A planner hears of its tasks together, when the plan ends."""
    state, task = org.state, tasks.at(org.state, "announcing")[0]
    owner, told = state.find(task.owner), []
    if owner and not task.planned:
        followed = state.branch and not state.behind
        where = "your branch" if task.submission.carrier else state.branch if followed else task.submission.target
        told.append(mail.notice(owner.supervisor, f"Task {task.id} by {owner.name} is {task.result}, on {where}."))
    signals.commit(org, events.Announced(task=task.id), *told)
