"""Plans and the merge queue. Every step can be run again, so a steward may die at any of them."""

from __future__ import annotations

import contextlib
import time

from nest.actions import hiring, landing, running, signals, tasking
from nest.actions.callers import Caller
from nest.errors import Refused
from nest.org import budget, mail, pipeline, tasks
from nest.org.state import EXECUTIVE, HUMAN, NEST, REFINERY, Member, Task, event
from nest.store import log
from nest.store.org import Org
from nest.views import text
from nest.workspace import git, merge, trees

REFINERY_MERGES, REFINERY_CONTEXT = 20, 100_000


def check_base(org: Org, _: str) -> None:
    """A plan starts only from a base on which set-up and tests pass."""
    if org.state.plan != "checking":
        return
    start, failed = landing.latest(org, HUMAN), ""
    if start and (org.charter["merge.test"] or org.charter["merge.setup"]):
        try:
            failed = running.test(org, trees.scratch(org.root, org.name, landing.QUEUE, start)[0])
        except Refused as error:
            failed = str(error)
    said = f"The plan has not started, since the base is red. Fix and commit that, then `nest resume`. {failed}"
    told = [mail.alert(name, "", said) for name in sorted({HUMAN, org.state.planner})] if failed else []
    signals.commit(org, event("planned", state="red" if failed else "running"), *told)


def staff(org: Org, _: str) -> None:
    state = org.state
    task = next(task for task in tasks.ready(state) if task.planned)
    wanted, planner = log.at(org.log, task.offset), state.members.get(state.planner)
    terms = hiring.Terms(
        name=hiring.unused_name(f"task-{task.id}", {*state.members, *state.retired}),
        task=task.id,
        usd=pipeline.plan_share(state, org.charter),
        cwd=planner.cwd if planner else org.root,
        **{key: wanted[key] for key in ("signals", "read_only", "backend") if key in wanted},
    )
    try:
        hiring.hire(org, Caller(state.planner), terms, event("planned", state="running"))
    except Refused as error:
        tasking.escalate(org, task, f"nobody could be hired for it: {error}")


def starve(org: Org, _: str) -> None:
    spare = budget.spare(org.state, org.charter, org.state.planner)
    said = (
        f"The plan cannot start its next task: {text.usd(spare)} can be handed out, and the org has "
        f"{len(org.state.members)} of {org.charter['limits.max_members']} members. Raise the limit that is in the way."
    )
    signals.commit(org, event("planned", state="starved"), mail.alert(HUMAN, "", said))


def let_go(org: Org, _: str) -> None:
    """An idle refinery gives its place and money back to a plan that lacks them."""
    hiring.dismiss(org, org.state.members[REFINERY], NEST)


def end_plan(org: Org, _: str) -> None:
    if org.state.planner in org.state.members:
        _catch_up(org, org.state.members[org.state.planner])
    planned = [task for task in org.state.tasks.values() if task.planned]
    left = [f"task {task.id} ({task.title}) is {task.state}" for task in planned if task.state != "finalized"]
    tested = "tested" if org.charter["merge.test"] else "untested"
    said = f"The plan has ended: {len(planned) - len(left)} of {len(planned)} tasks are finalized ({tested})"
    signals.commit(org, event("planned", state=""), mail.notice(org.state.planner, "; ".join([said, *left[:20]]) + "."))


def _catch_up(org: Org, member: Member) -> None:
    """Under the lock, so that its turn cannot begin meanwhile. A broken worktree only stays behind."""
    if member.phase == "idle":
        with contextlib.suppress(Refused):
            landing.catch_up(org, member)


def settled(org: Org, key: str) -> None:
    """The claim that a member waited for has ended."""
    dispute = org.state.requests[int(key)]
    _catch_up(org, org.state.members[dispute.member])
    said = f"{dispute.rival} has released {dispute.path}."
    signals.commit(org, event("answered", NEST, id=dispute.id, ok=True), mail.notice(dispute.member, said))


def land(org: Org, _: str) -> None:
    """Rebase, test, note the tested commit, and only then move the target."""
    task = pipeline.next_merge(org.state, time.time())
    if task is None:
        return
    try:
        target = landing.target(org, task.owner)
        if not git.resolve(org.root, target):
            merge.advance(org.root, target, landing.latest(org, task.owner) or task.base)
        manager = tasks.landing_place(org.state, task.owner)
        with org:
            if manager and manager.phase == "idle":
                git.commit_all(manager.cwd, f"Work of {manager.name} so far")
        tip = git.require(org.root, target)
        current = task.landing and (task.landing[0] == tip or git.contains(org.root, tip, task.landing[1]))
        if current or _test(org, task, target):
            _advance(org, task, target)
    except Refused as error:
        with org:
            tasking.escalate(org, task, f"it could not be merged: {error}")


def _test(org: Org, task: Task, target: str) -> bool:
    manager = tasks.landing_place(org.state, task.owner)
    users = "" if manager else org.state.branch
    ahead = users and git.resolve(org.root, users) and not git.contains(org.root, target, users)
    # The user's own new commits go in with the work. If those are what breaks it, the work lands without them.
    for follow in (users, "") if ahead else ("",):
        tree = trees.scratch(org.root, org.name, landing.QUEUE, target)[0]
        candidate = merge.prepare(tree, target, task.commit, task.base, follow)
        if candidate.commit and (paths := merge.intrusions(tree, candidate.onto, candidate.commit)):
            raise Refused(f"it tracks {paths[0]}, which is nest's own; take that out of its commits")
        conflict = f"it conflicts with {target} in {', '.join(candidate.conflicts)}"
        trouble = running.test(org, tree) if candidate.commit else conflict
        if not trouble:
            tested = {"task": task.id, "onto": candidate.onto, "commit": candidate.commit}
            org.append(event("tested", manager.name if manager else NEST, **tested))
            return True
    signals.commit(org, event("troubled", task.owner, task=task.id, text=trouble))
    return False


def _advance(org: Org, task: Task, target: str) -> None:
    """Under the lock, so that a manager's turn cannot begin while its files change."""
    with org:
        state, (onto, commit) = org.state, task.landing
        manager, owner = tasks.landing_place(state, task.owner), state.find(task.owner)
        if state.halted or target != landing.target(org, task.owner) or (manager and manager.phase != "idle"):
            return
        if not merge.advance(org.root, target, commit):
            if git.resolve(org.root, target) == onto and not (manager and git.uncommitted(manager.cwd)):
                raise Refused(f"{target} cannot be moved; finish or undo what is under way where it is checked out")
            return
        events = []
        if not manager and state.branch:
            events.append(event("followed", ok=merge.advance(org.root, state.branch, commit)))
        result = "merged, tested" if org.charter["merge.test"] else "merged, untested"
        events.append(
            event("moved", NEST, task=task.id, state="finalized", text=result, base=task.submitted, commit=commit)
        )
        if owner and not task.planned:
            where = "your branch" if manager else state.branch if events[0].get("ok") else target
            events.append(mail.notice(owner.supervisor, f"Task {task.id} by {owner.name} is {result}, on {where}."))
        executive = state.members.get(EXECUTIVE)
        if owner and not task.planned and not manager and executive and executive is not owner:
            _catch_up(org, executive)
        signals.commit(org, *events)
    merge.unpin(org.root, f"{org.name}/tasks/{task.id}")


def refer(org: Org, _: str) -> None:
    """Give the refinery the next task in trouble. If it has had it, or cannot be hired, the task goes back."""
    task = pipeline.next_trouble(org.state)
    if task and not task.refined:
        with contextlib.suppress(Refused):
            return _refer(org, task)
    with org:
        if task and task.state == "done" and not (org.state.halted or org.state.closed):
            _send_back(org, task)


def _send_back(org: Org, task: Task) -> None:
    """Under the lock. Work goes back to its member twice, then twice to a fresh session, then to the human."""
    owner, refinery, why = org.state.members.get(task.owner), org.state.members.get(REFINERY), task.trouble
    if refinery and refinery.phase == "idle":  # what it holds is a copy, which should not be saved as its own work
        with contextlib.suppress(Refused):
            landing.restage(org, refinery, refinery.base, refinery.base)
    if not owner or task.attempts >= tasks.FRESH_SESSION:
        tasking.escalate(org, task, why)
        return
    if task.attempts < tasks.SAME_SESSION or owner.attended:
        said = f"Task {task.id} was sent back: {why}\n{_bring_in(org, task, owner)}Fix it, and report done again."
        step = mail.notice(owner.name, said)
    else:
        step = event("replaced", owner.name, text=f"commit {task.submitted[:12]} was rejected: {why}", clean=True)
    signals.commit(org, event("rejected", owner.name, task=task.id, text=why), step)


def _bring_in(org: Org, task: Task, owner: Member) -> str:
    """Merge what has landed into a worktree that is as it was submitted, which spares its member a permission."""
    tip = landing.latest(org, owner.name)
    if git.contains(org.root, task.submitted, tip):
        return ""
    with contextlib.suppress(Refused):
        if owner.phase == "idle" and not owner.attended and not git.differs(owner.cwd, task.submitted):
            conflicts = landing.restage(org, owner, tip, task.submitted, owner.base)
            left = f", with conflicts in {', '.join(conflicts[:20])}" if conflicts else ""
            return f"What has landed since is merged into your worktree{left}. "
    return f"Run `git merge {tip[:12]}`. "


def _refer(org: Org, task: Task) -> None:
    state, refinery = org.state, org.state.members.get(REFINERY)
    if refinery and (refinery.stuck or budget.left(state, org.charter, refinery) <= 0):
        with org:
            hiring.dismiss(org, refinery, NEST)
        return
    tip = landing.latest(org, task.owner)
    path, branch = (refinery.cwd, refinery.branch) if refinery else trees.create(org.root, org.name, REFINERY, tip)
    try:
        merge.stage(path, tip, task.commit, task.base)
        running.set_up(org, path)
        said = (
            f"Task {task.id} ({task.title}) by {task.owner} did not land: {task.trouble}\n"
            f"It is merged into your worktree. Resolve it and run `nest report --status done --summary WHAT`, or send "
            f"it back with `nest task retry {task.id} --reason WHY`, or escalate with `nest report --status blocked`."
        )
        events = [event("placed", REFINERY, cwd=path, branch=branch, base=tip), mail.notice(REFINERY, said)]
        if refinery and (refinery.merges >= REFINERY_MERGES or refinery.context >= REFINERY_CONTEXT):
            events.insert(0, event("replaced", REFINERY, text=""))
        events.append(event("referred", REFINERY, task=task.id, base=tip))
        if refinery:
            signals.commit(org, *events)
        else:
            boss = Caller(EXECUTIVE if EXECUTIVE in state.members else HUMAN)
            hiring.hire(org, boss, hiring.Terms(name=REFINERY, role="refinery", cwd=org.root), *events)
    except Refused:
        if not refinery:
            trees.reset(path, tip)
            trees.remove(org.root, path, branch, [tip, task.commit])
        raise


def unrefined(org: Org, _: str) -> None:
    """The refinery came to rest without a verdict."""
    task = next(task for task in org.state.tasks.values() if task.refiner)
    signals.commit(org, event("troubled", REFINERY, task=task.id, text=task.trouble))


QUICK = (staff, starve, let_go, end_plan, settled, unrefined)
SLOW = (check_base, land, refer)
