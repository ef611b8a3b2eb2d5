"""Stop and StopFailure: a turn's last message is filed as a report, whatever the model remembered."""

from __future__ import annotations

import zlib

from nest.actions import signals, spending
from nest.harness import Reply
from nest.org import mail, tasks
from nest.org.state import REFINERY, event
from nest.session import delivery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.harness import Call
    from nest.org.state import Event, Member
    from nest.store.org import Org

ASK_STATUS = (
    "nest: is your task finished? Run `nest report --status done --summary 'TEXT'`, or use `--status blocked` "
    "with your question. Your last message is already filed; do not repeat it."
)


def stop(org: Org, member: Member, call: Call) -> Reply | None:
    last = zlib.crc32(call.text.encode(errors="replace"))
    if member.phase == "idle" and last == member.last:
        return None
    spending.settle(org, member)
    background = call.background and not member.attended  # a person's may be a server that never ends
    waiting = "team" if mail.awaited(org.state, org.charter, member.name) else "background" if background else ""
    leaving = member.retiring and (member.retiring not in org.state.mail or org.state.mail[member.retiring].shown)
    ends = member.attended or member.typed or member.said or waiting or leaving or delivery.brake(org, member, False)
    if not ends and not mail.waking(org.state, member.name) and (more := _unfinished(org, member, call)):
        return Reply(context=more)
    if member.forsaken and not org.state.tasks[member.task].planned:  # a planned member's go when it retires
        from nest.actions import tasking

        tasking.clear_away(org, member)
    text = "\n\n".join(filter(None, (member.first, call.text)))
    stopped = event(
        "stopped", member.name, to=member.supervisor, call=last, waiting="" if member.said or member.typed else waiting
    )
    if member.said:
        signals.commit(org, {**stopped, "text": text} if text else stopped)
    else:
        signals.commit(org, _report(org, member, text or "(no message)", bool(waiting)), stopped)
    if leaving:
        from nest.actions import hiring

        with org:
            hiring.dismiss(org, member, member.supervisor)
    return Reply(notice=delivery.for_person(org, member))


def _report(org: Org, member: Member, text: str, waiting: bool) -> Event:
    """A report wakes the supervisor unless more is sure to follow it."""
    state = org.state
    report = event("sent", member.name, to=member.supervisor, kind="report", text=text)
    asked = [request.topic for request in state.requests.values() if request.member == member.name]
    if member.plan == "needed" and not waiting and "question" not in asked:
        return {**report, "kind": "approval", "topic": "plan", "text": f"My plan:\n{text}", "wake": True}
    task = state.tasks.get(member.task)
    handled = member.name == REFINERY or (
        task and (task.state == "done" or (task.planned and task.state != "in_progress"))
    )
    again = not member.attended and mail.will_wake(state, org.charter, member)
    if member.reminded and task and task.state == "in_progress":
        report["text"] += f"\n\n[nest: it did not say done. `nest task done {task.id}` accepts its work.]"
    return {**report, "wake": not (waiting or asked or handled or again)}


def _unfinished(org: Org, member: Member, call: Call) -> str:
    """Why a hire's turn should go on: an idle gate fails, or it has work to submit and has not said so."""
    task = tasks.current(org.state, member)
    if member.plan == "needed" or any(request.member == member.name for request in org.state.requests.values()):
        return ""
    if task and member.touched and org.charter["gates.idle"] and not member.read_only:
        from nest.actions import finishing, running

        org.append(
            event("called", member.name, action="gates", timeout=org.charter.seconds("merge.timeout"), permission="")
        )
        failed = running.gates(org, member, "gates.idle")
        if failed and finishing.gate_failed(org, task, failed):
            org.append(event("reminded", member.name, kind="gate", text=call.text))
            return f"nest: a gate failed; fix it before you finish. {failed}"
        if failed:
            return ""
    referred = any(each.refiner == member.name for each in org.state.tasks.values())
    dropped = member.task and org.state.tasks[member.task].state == "escalated"
    if (
        member.reminded
        or member.forsaken
        or dropped
        or not (referred or (task and task.planned) or _has_changes(member))
    ):
        return ""
    org.append(event("reminded", member.name, kind="status", text=call.text))
    return ASK_STATUS


def _has_changes(member: Member) -> bool:
    if not (member.branch and member.touched):
        return False
    from nest.workspace import git

    return git.differs(member.cwd, member.base)


def failure(org: Org, member: Member, call: Call) -> None:
    if not call.subagent:
        from nest.actions import faults

        spending.settle(org, member)
        faults.record(org, member, call.fault, call.text)
