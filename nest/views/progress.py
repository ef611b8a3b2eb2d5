"""An org's story as it happens, a line for each event that a person would want to know of."""

from __future__ import annotations

from typing import Any

from nest.org import chart, tasks
from nest.org.state import HUMAN, REFINERY, Event, State
from nest.store.org import Org
from nest.views import text

PLAN = {"checking": "the plan is approved", "red": "the base is red", "": "the plan has ended"}
PHRASES = {
    "taken": "{member} starts task {task}: {title}",
    "clashed": "{member} {text}",
    "gated": "task {task} fails a gate: {text}",
    "submitted": "{member} submits task {task}",
    "referred": "task {task} goes to the refinery",
    "rejected": "task {task} goes back to {member}: {text}",
    "replaced": "{member} gets a fresh session: {text}",
    "noted": "{member} notes: {text}",
    "halted": "halted {text}",
}


def phrase(state: State, event: Event) -> str:
    """What happened, or "" if it is routine."""
    kind, task = event["type"], state.tasks.get(event.get("task", 0))
    fields = {"member": "", "task": 0, "text": "", **event, "title": task.title if task else ""}
    form = PHRASES.get(kind, "")
    if kind == "hired" and event.get("supervisor") not in (HUMAN, state.planner):
        form = "{supervisor} hires {member}"
    elif kind == "planned":
        form = PLAN.get(event.get("state", "running"), "")
    elif kind == "troubled" and event.get("member") != REFINERY:
        form = "task {task} cannot land: {text}"
    elif kind == "moved" and event.get("state") == "finalized":
        form = "task {task} is finalized: {text}"
    elif kind == "sent" and event.get("kind") == "alert":
        form = "{text}"
    elif kind == "sent" and event.get("kind") in ("message", "question") and "to" in event:
        form = "{member} to {to}: {text}"
    return form.format(**fields).partition("\n")[0].rstrip(": ")


def gauge(org: Org) -> str:
    """Where the whole stands, in one line."""
    state = org.state
    finished = sum(task.state in tasks.FINISHED for task in state.tasks.values())
    money = f"{text.usd(state.spent)} of {text.usd(org.charter['budget.total_usd'])}"
    return f"{finished} of {len(state.tasks)} tasks finished, {chart.mid_turn(state)} at work, {money}"


def ending(result: dict[str, Any]) -> str:
    """The text for what `nest run` ends with."""
    parts = ["\n".join(f"  {line}" for line in result["answer"].strip().splitlines())]
    for heading, rows in ((f"Landed on {result['branch']}:", result["landed"]), ("Not landed:", result["not_landed"])):
        lines = [f"{row['id']:>4}  {row['title']} ({text.line(row['result'], 200)})" for row in rows]
        parts.append("\n".join([heading, *lines]) if rows else "")
    parts.append("\n".join(f"{name}'s unmerged work is on {ref}." for name, ref in result["saved"].items()))
    parts.append(f"Cost: {text.usd(result['spent_usd'])} of {text.usd(result['budget_usd'])}.")
    if result["needs"]:
        parts += [f"{need['text']}\n  {need['command']}" for need in result["needs"]]
        parts.append(f"Then `nest run --org {result['org']}` follows it again.")
    return "\n" + "\n\n".join(filter(None, parts))
