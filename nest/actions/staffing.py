"""Running an approved plan: checking its base, hiring for its tasks, and ending it."""

from __future__ import annotations

from nest.actions import branches, hiring, signals, tasking, trials, worktrees
from nest.actions.callers import Caller
from nest.errors import Refused
from nest.org import budget, events, mail, pipeline, tasks
from nest.org.state import HUMAN
from nest.store import log
from nest.store.org import Org
from nest.workspace import layout


def check_base(org: Org, _: str) -> None:
    """A plan starts only from a base on which set-up and tests pass."""
    if org.state.plan != "checking":
        return
    failed = _test_base(org)
    said = f"The plan has not started, since the base is red. Fix and commit that, then `nest resume`. {failed}"
    with org:
        told = [mail.alert(name, "", said) for name in sorted({HUMAN, org.state.planner})] if failed else []
        signals.commit(org, events.Planned(state="red" if failed else "running"), *told)


def _test_base(org: Org) -> str:
    start = branches.latest(org, HUMAN)
    try:
        return start and trials.run(org, start) and trials.run(org, start, failed_before=True)
    except Refused as error:
        return str(error)


def staff(org: Org, _: str) -> None:
    state = org.state
    task = next(task for task in tasks.ready(state) if task.planned)
    added, planner = log.at(org.log, task.added_offset), state.members.get(state.planner)
    terms = hiring.Terms(
        name=hiring.unused_name(f"task-{task.id}", {*state.members, *state.retired}),
        task=task.id,
        usd=pipeline.plan_share(state, org.charter),
        cwd=planner.workspace.cwd if planner else org.root,
    )
    if added and added.type == "added":
        terms.signals, terms.read_only, terms.backend = added.signals, added.read_only, added.backend or terms.backend
    try:
        hiring.hire(org, Caller(state.planner), terms, events.Planned(state="running"))
    except Refused as error:
        tasking.escalate(org, task, f"nobody could be hired for it: {error}")


def starve(org: Org, _: str) -> None:
    spare = budget.cents(budget.spare(org.state, org.charter, org.state.planner))
    said = (
        f"The plan cannot start its next task: ${spare:.2f} can be handed out, and the org has "
        f"{len(org.state.members)} of {org.charter['limits.max_members']} members. Raise the limit that is in the way."
    )
    signals.commit(org, events.Planned(state="starved"), mail.alert(HUMAN, "", said))


def end_plan(org: Org, _: str) -> None:
    state = org.state
    worktrees.catch_up_at_rest(org, state.planner)
    planned = [task for task in state.tasks.values() if task.planned]
    others = [task for task in planned if task.stage != "landed"]
    tested = "tested" if org.charter["merge.test"] else "untested"
    said = [f"The plan has ended: {len(planned) - len(others)} of {len(planned)} tasks have landed ({tested})"]
    if state.behind:
        said.append(f"the work is on {layout.integration(org.name)}, which {state.branch} could not follow")
    said += [f"task {task.id} ({task.title}) {tasks.fate(task)}" for task in others[:20]]
    signals.commit(org, events.Planned(state=""), mail.notice(state.planner, "; ".join(said) + "."))
