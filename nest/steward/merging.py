"""Plans and the merge queue. Every step can be run again, so a steward may die at any of them."""

from __future__ import annotations

import contextlib
import time

from nest.actions import hiring, landing, running, signals, tasking
from nest.actions.callers import Caller
from nest.errors import Refused
from nest.org import budget, mail, pipeline, tasks
from nest.org.state import EXECUTIVE, HUMAN, NEST, REFINERY, Event, Member, Task, event
from nest.store import log
from nest.store.org import Org
from nest.views import text
from nest.workspace import commands, git, merge, trees

REFINERY_MERGES, REFINERY_CONTEXT = 20, 100_000
RETESTS = 3  # of one task, when the user commits while its tests run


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
    state = org.state
    _catch_up(org, state.planner)
    planned = [task for task in state.tasks.values() if task.planned]
    left = [f"task {task.id} ({task.title}) is {task.state}" for task in planned if task.state != "finalized"]
    tested = "tested" if org.charter["merge.test"] else "untested"
    said = [f"The plan has ended: {len(planned) - len(left)} of {len(planned)} tasks are finalized ({tested})"]
    said += [f"the work is on {trees.integration(org.name)}, which {state.branch} could not follow"] * state.behind
    signals.commit(org, event("planned", state=""), mail.notice(state.planner, "; ".join(said + left[:20]) + "."))


def _catch_up(org: Org, name: str) -> None:
    """Between its turns only. A broken worktree just stays behind."""
    member = org.state.members.get(name)
    if member and member.phase == "idle":
        with contextlib.suppress(Refused):
            landing.catch_up(org, member)


def settled(org: Org, key: str) -> None:
    """The claim that a member waited for has ended."""
    dispute = org.state.requests[int(key)]
    _catch_up(org, dispute.member)
    said = f"{dispute.rival} has released {dispute.path}."
    signals.commit(org, event("answered", NEST, id=dispute.id, ok=True), mail.notice(dispute.member, said))


def land(org: Org, _: str) -> None:
    """Rebase, test, note the tested commit, and only then move the target."""
    task = pipeline.next_merge(org.state, time.time())
    if task is None:
        return
    try:
        target, manager = landing.target(org, task.owner), tasks.landing_place(org.state, task.owner)
        if not git.resolve(org.root, target):
            merge.advance(org.root, target, landing.latest(org, task.owner) or task.base)
        with org:
            if manager and manager.phase == "idle":
                git.commit_all(manager.cwd, f"Work of {manager.name} so far")
        if _still_tested(org, task, target) or _test(org, task, target, manager):
            org.refresh()
            with org if manager else contextlib.nullcontext():  # so that its turn cannot begin while its files change
                _advance(org, task, target, manager)
    except Refused as error:
        with org:
            if task.state == "done":
                tasking.escalate(org, task, f"it could not be merged: {error}")


def _still_tested(org: Org, task: Task, target: str) -> bool:
    """Whether the target is where it was for the task's last green test, or has already taken that commit."""
    if not task.landing:
        return False
    onto, commit = task.landing
    return git.resolve(org.root, target) == onto or git.contains(org.root, target, commit)


def _test(org: Org, task: Task, target: str, manager: Member | None) -> bool:
    """The user's own new commits go in with the work. If those are what breaks it, the work lands without them."""
    users = "" if manager else org.state.branch
    for _ in range(RETESTS):
        theirs = users and git.resolve(org.root, users)
        candidate, trouble = _try(org, task, target, users)
        if trouble and theirs and not git.contains(org.root, target, theirs):
            candidate, trouble = _try(org, task, target, "")
        if not users or git.resolve(org.root, users) == theirs:
            break
    with org:  # it can be canceled until it has passed
        if task.state != "done":
            return False
        if trouble:
            signals.commit(org, event("troubled", task.owner, task=task.id, text=trouble))
        else:
            tested = {"task": task.id, "onto": candidate.onto, "commit": candidate.commit}
            org.append(event("tested", manager.name if manager else NEST, **tested))
        return not trouble


def _try(org: Org, task: Task, target: str, follow: str) -> tuple[merge.Candidate, str]:
    tree = trees.scratch(org.root, org.name, landing.QUEUE, target)[0]
    candidate = merge.prepare(tree, target, task.commit, task.base, follow)
    if not candidate.commit:
        return candidate, f"it conflicts with {target} in {', '.join(candidate.conflicts)}"
    if paths := merge.intrusions(tree, candidate.onto, candidate.commit):
        raise Refused(f"it tracks {paths[0]}, which is nest's own; take that out of its commits")
    return candidate, running.test(org, tree)


def _advance(org: Org, task: Task, target: str, manager: Member | None) -> None:
    state, (onto, commit) = org.state, task.landing
    if state.halted or state.closed or target != landing.target(org, task.owner):
        return
    if manager and manager.phase != "idle":
        return
    if not merge.advance(org.root, target, commit):
        if git.resolve(org.root, target) == onto and not (manager and git.uncommitted(manager.cwd)):
            raise Refused(f"{target} cannot be moved; finish or undo what is under way where it is checked out")
        return
    events, where = [], "your branch" if manager else target
    if state.branch and not manager:
        followed = landing.lead(org, commit)
        events, where = [event("followed", ok=followed)], state.branch if followed else target
    result, owner = "merged, tested" if org.charter["merge.test"] else "merged, untested", state.find(task.owner)
    events.append(
        event("moved", NEST, task=task.id, state="finalized", text=result, base=task.submitted, commit=commit)
    )
    if owner and not task.planned:
        if not manager:
            _catch_up(org, owner.supervisor)
        events.append(mail.notice(owner.supervisor, f"Task {task.id} by {owner.name} is {result}, on {where}."))
    signals.commit(org, *events)
    merge.unpin(org.root, f"{org.name}/tasks/{task.id}")


def refer(org: Org, _: str) -> None:
    """Give the refinery the next task in trouble. If it has had it, or cannot be hired, the task goes back."""
    task, refinery = pipeline.next_trouble(org.state), org.state.members.get(REFINERY)
    if task is None:
        return
    with contextlib.suppress(Refused):
        if not task.refined:
            _refer(org, task, refinery)
            return
        if refinery:  # what it holds is a copy, which should not be saved as its own work
            landing.restage(org, refinery, refinery.base, refinery.base)
    with org:
        if task.state == "done" and not (org.state.halted or org.state.closed):
            _send_back(org, task)


def _send_back(org: Org, task: Task) -> None:
    """Under the lock. Work goes back to its member twice, then twice to a fresh session, then to the human."""
    owner, why = org.state.members.get(task.owner), task.trouble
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
        begun = git.contains(org.root, trees.ref_for("leftovers", owner.cwd), task.submitted)  # by a killed steward
        if owner.phase == "idle" and not owner.attended and (begun or not git.differs(owner.cwd, task.submitted)):
            conflicts = landing.restage(org, owner, tip, task.submitted, owner.base)
            left = f", with conflicts in {', '.join(conflicts[:20])}" if conflicts else ""
            return f"What has landed since is merged into your worktree{left}. "
    return f"Run `git merge {tip[:12]}`. "


def _refer(org: Org, task: Task, refinery: Member | None) -> None:
    if refinery and (refinery.stuck or budget.left(org.state, org.charter, refinery) <= 0):
        with org:
            hiring.dismiss(org, refinery, NEST)
        return
    tip = landing.latest(org, task.owner)
    path, branch = (refinery.cwd, refinery.branch) if refinery else trees.create(org.root, org.name, REFINERY, tip)
    try:
        merge.stage(path, tip, task.commit, task.base)
        running.set_up(org, path)  # the conflict may be what breaks it, so its failure is the refinery's to see
        with org:
            if task.state != "done":
                raise Refused(f"task {task.id} was canceled meanwhile")
            _hand_over(org, task, refinery, event("placed", REFINERY, cwd=path, branch=branch, base=tip))
    except (Refused, commands.Interrupted):
        if not refinery:
            trees.reset(path, tip)
            trees.remove(org.root, path, branch, [tip, task.commit])
        raise


def _hand_over(org: Org, task: Task, refinery: Member | None, placed: Event) -> None:
    said = (
        f"Task {task.id} ({task.title}) by {task.owner} did not land: {task.trouble}\n"
        f"It is merged into your worktree. Resolve it and run `nest report --status done --summary WHAT`, or send "
        f"it back with `nest task retry {task.id} --reason WHY`, or escalate with `nest report --status blocked`."
    )
    events = [placed, mail.notice(REFINERY, said), event("referred", REFINERY, task=task.id)]
    if refinery is None:
        boss = Caller(EXECUTIVE if EXECUTIVE in org.state.members else HUMAN)
        hiring.hire(org, boss, hiring.Terms(name=REFINERY, role="refinery", cwd=org.root), *events)
    elif refinery.merges >= REFINERY_MERGES or refinery.context >= REFINERY_CONTEXT:
        signals.commit(org, event("replaced", REFINERY, text=""), *events)
    else:
        signals.commit(org, *events)


def unrefined(org: Org, _: str) -> None:
    """The refinery came to rest without a verdict."""
    task = next(task for task in org.state.tasks.values() if task.refiner)
    signals.commit(org, event("troubled", REFINERY, task=task.id, text=task.trouble))


QUICK = (staff, starve, let_go, end_plan, settled, unrefined)
SLOW = (check_base, land, refer)
