"""Events about tasks, plans, merges, claims and notes."""

from __future__ import annotations

from nest.org.state import Member, Request, State, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Event

REMEMBERED_NOTES = 200


def added(s: State, m: Member, e: Event) -> None:
    after, parent = [int(key) for key in e.get("after", ())], e.get("parent", 0)
    if e["task"] in s.tasks:
        raise ValueError(e["task"])
    task = Task(id=e["task"], title=e["title"], author=m.name, offset=s.offset, priority=e.get("priority", 2))
    vars(task).update({k: v for k, v in (("after", after), ("parent", parent), ("planned", e.get("planned"))) if v})
    s.tasks[task.id] = task
    if task.planned and not s.plan:
        s.plan = "running"


def taken(s: State, m: Member, e: Event) -> None:
    task = s.tasks[e["task"]]
    task.state, task.owner, task.trouble = "in_progress", m.name, ""
    m.task, m.status = task.id, ""


def gated(s: State, m: Member, e: Event) -> None:
    s.tasks[e["task"]].gated += 1


def submitted(s: State, m: Member, e: Event) -> None:
    task = s.tasks[e["task"]]
    task.commit, task.base, task.refined = e["commit"], e["base"], m.name == task.refiner
    task.state, task.landing, task.trouble, task.refiner = "done", [], "", ""
    m.touched = False
    if task.refined:
        m.base, m.merges = task.commit, m.merges + 1
    else:
        task.submitted, task.report = task.commit, m.report


def troubled(s: State, m: Member, e: Event) -> None:
    """A task cannot land. Once the refinery has had it, it goes back to its member."""
    task = s.tasks[e["task"]]
    task.trouble, task.landing = e["text"][:3500], []
    if task.refiner:
        task.refined, task.refiner, m.touched, m.merges = True, "", False, m.merges + 1


def referred(s: State, m: Member, e: Event) -> None:
    s.tasks[e["task"]].refiner = m.name
    m.status = ""


def rejected(s: State, m: Member, e: Event) -> None:
    task = s.tasks[e["task"]]
    task.state, task.refiner, task.trouble, task.gated = "in_progress", "", "", 0
    task.attempts += 1
    m.task, m.status, m.touched = task.id, "", True


def tested(s: State, m: Member, e: Event) -> None:
    """The event's member is the manager on whose branch the task will land, if any."""
    task = s.tasks[e["task"]]
    task.landing, task.via, m.touched = [e["onto"], e["commit"]], m.task, True


def moved(s: State, m: Member, e: Event) -> None:
    """A task is finalized, canceled, escalated or open again."""
    task, state = s.tasks[e["task"]], e["state"]
    if state not in ("finalized", "canceled", "escalated", "open"):
        raise ValueError(state)
    owner = s.find(task.owner)
    task.state, task.result, task.refiner, task.trouble = state, e["text"][:500], "", ""
    task.ended, task.cost = e["t"], owner.spent + owner.departed if owner else 0.0
    if "commit" not in e:
        task.report, task.landing = owner.report if owner else 0, []
    if state == "open":
        task.owner, task.attempts, task.gated = "", 0, 0
    if owner and state != "escalated":
        owner.base = e.get("base", owner.base)
        others = [t.id for t in s.tasks.values() if t.owner == owner.name and t.state == "in_progress"]
        owner.task = others[-1] if others else owner.task
        owner.claims = owner.claims if others else []
        owner.forsaken = state == "canceled" and owner.task == task.id and bool(owner.branch) and not owner.attended
        for dispute in [r for r in s.requests.values() if (r.member, r.topic) == (owner.name, "dispute")]:
            del s.requests[dispute.id]
            s.mail.pop(dispute.id, None)
    if s.plan == "red" and "commit" in e:
        s.plan = "checking"
    elif not s.plan and state != "escalated":  # a plan that had ended may now be able to go on
        concerned = task.planned or any(t.planned and task.id in t.after for t in s.tasks.values())
        s.plan = "running" if concerned else ""


def planned(s: State, m: Member, e: Event) -> None:
    """The plan's state: checking its base, red, running, starved of money, or "" at its end."""
    s.plan, s.planner = e["state"], e.get("to", s.planner)


def followed(s: State, m: Member, e: Event) -> None:
    s.behind = not e["ok"]


def claimed(s: State, m: Member, e: Event) -> None:
    new = [[str(pattern), e["cwd"], e["kind"]] for pattern in e["patterns"]]
    m.claims = [*(claim for claim in m.claims if claim[0] not in e["patterns"]), *new]


def released(s: State, m: Member, e: Event) -> None:
    m.claims = [claim for claim in m.claims if claim[0] not in e["patterns"]]


def clashed(s: State, m: Member, e: Event) -> None:
    """A dispute is held by nobody while the two try to settle it."""
    s.requests[s.position] = Request(
        id=s.position, member=m.name, topic="dispute", holder="", rival=e["rival"], path=e["path"],
        line=e["text"][:200], offset=s.offset, since=e["t"],
    )  # fmt: skip


def ruled(s: State, m: Member, e: Event) -> None:
    """A ruling lets a member at a path whoever else claims it."""
    m.claims = [*m.claims, [e["path"], e["cwd"], "ruling"]]


def noted(s: State, m: Member, e: Event) -> None:
    s.notes = [*s.notes[1 - REMEMBERED_NOTES :], s.offset]


EVENTS = (
    *(added, taken, gated, submitted, troubled, referred, rejected, tested, moved, planned, followed),
    *(claimed, released, clashed, ruled, noted),
)
