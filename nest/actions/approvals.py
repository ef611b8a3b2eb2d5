"""Answering requests for approval: of a tool call, of a hire's approach, and of a plan."""

from __future__ import annotations

from nest.actions import consent, requests, signals
from nest.errors import Refused
from nest.org import chart, events, mail, rights
from nest.store import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.actions.callers import Caller
    from nest.org.state import Request
    from nest.store.org import Org

GO_AHEAD = "Your plan is approved. Go ahead. To depart from it, first run `nest replan`."


def _pending(org: Org, caller: Caller, key: int) -> Request:
    request = org.state.requests.get(key)
    if not request or request.topic in ("question", "dispute"):
        raise Refused(f"no approval {key} is open; `nest status` lists those that are")
    withdrawing = request.topic == "plan" and request.member == caller.name
    if not (caller.oversees(org.state, request.member) or withdrawing):
        raise Refused(f"{request.member} is not below you, so request {key} is not yours to answer; leave it")
    return request


def approve(org: Org, caller: Caller, key: int, always: bool = False, tasks_only: bool = False) -> Request:
    with org:
        request = _pending(org, caller, key)
        if not caller.person and (always or not requests.within_reach(org, request)):
            if request.holder == caller.name:
                up = chart.above(org.state, caller.name)[0]
                signals.commit(org, events.Climbed(member=caller.name, id=key, to=up))
            consent.require(caller, "approve", key, "it is on its way up, so end your turn or deny it")
        if always and request.topic != "permission":
            raise Refused(f"request {key} is a plan, which no rule can cover; leave --always out")
        if request.topic == "plan":
            from nest.actions import plans

            plans.adopt(org, request, tasks_only)
            return request
        if always:
            _add_rule(org, caller, request)
        again = GO_AHEAD if request.topic == "approach" else f"Approved, so make the same call again: {request.line}"
        _answer(org, caller, request, True, again)
        return request


def _add_rule(org: Org, caller: Caller, request: Request) -> None:
    from nest.actions import amending

    call = org.read(*requests.call_file(request.id))
    if not call or not call["plain"] or "*" in call["subject"]:
        raise Refused("no rule would allow exactly this; approve it once, or set permissions.allow yourself")
    rule = rights.rule_for(call["tool"], call["subject"])
    others = [other for other in org.charter["permissions.allow"] if other != rule]
    amending.amend(org, caller, {"permissions.allow": [*others, rule]}, "approve --always")


def deny(org: Org, caller: Caller, key: int, reason: str) -> Request:
    with org:
        request = _pending(org, caller, key)
        what = "this call" if request.holds_call else f"request {key} ({request.line})"
        what = what if request.topic == "permission" else "your plan"
        _answer(org, caller, request, False, f"{caller.name} denied {what}" + (f": {reason}" if reason else "."))
        return request


def replan(org: Org, caller: Caller) -> str:
    """Lock a member again until its changed plan is approved. Returns who will be asked."""
    with org:
        member = caller.own_record(org.state)
        if not member.approach:
            raise Refused("you were not hired with --plan-first, so you need no approval; carry on")
        files.remove(org.path("members", member.name, "plan.json"))
        org.append(events.Replanned(member=member.name))
        return member.supervisor


def _answer(org: Org, caller: Caller, request: Request, ok: bool, text: str) -> None:
    if request.topic == "permission" and (ok or request.holds_call):
        answer = {"ok": ok, "reason": text, "call": org.read(*requests.call_file(request.id))}
        org.write(answer, *requests.answer_file(request.member, request.id))
    if request.topic == "approach" and ok:
        org.write(request.id, "members", request.member, "plan.json")
    told = [] if request.holds_call or request.member == caller.name else [mail.notice(request.member, text)]
    signals.commit(org, events.Answered(member=caller.name, id=request.id, ok=ok), *told)
