"""Health: one function of the state, whether the process lives, and the time."""

from __future__ import annotations

from nest.org import budget, chart, mail
from nest.org.state import Member, Request, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from nest.org.charter import Charter

FINE = ("queued", "ok", "idle", "retired")
FAULTS = {"limited": "limited", "loop": "looping", "crash": "lost", "hung": "lost"}  # any other is "failed"
LOOP_WARN, LOOP_ALERT, LOOP_STOP = 4, 6, 10  # repeats
LONGEST_CYCLE = 6
GLIMPSE = 140  # characters of a request; the state keeps a few more, so a cut always shows


def span(seconds: float) -> str:
    seconds = max(int(seconds), 0)
    return f"{seconds}s" if seconds < 120 else f"{seconds // 60}m" if seconds < 7200 else f"{seconds // 3600}h"


def asked(request: Request) -> str:
    """Nobody should approve what they have not seen. The pointer comes first, since a view may cut the end."""
    if len(request.line) <= GLIMPSE:
        return request.line
    return f"[cut; `nest inbox --id {request.id}` shows it all] {request.line[:GLIMPSE]}…"


def repeats(calls: Sequence[int]) -> int:
    """How many times the latest call, or cycle of calls, has just run with the same results."""
    most = 1
    for period in range(1, LONGEST_CYCLE + 1):
        same = 0
        while same + period < len(calls) and calls[-1 - same] == calls[-1 - same - period]:
            same += 1
        most = max(most, 1 + same // period)
    return most


def silence(state: State, member: Member, now: float) -> float:
    """Seconds without a sign of life, mid-turn. A call within its timeout, or waiting for an answer, is none."""
    if member.phase != "busy":
        return 0.0
    if any(request.waiting and request.member == member.name for request in state.requests.values()):
        return 0.0
    return max(now - max(member.seen, member.until), 0.0)


def health(state: State, charter: Charter, member: Member, alive: bool, now: float) -> tuple[str, str, str]:
    """The member's health, the evidence for it, and the next command to run."""
    if member.phase == "retired":
        return "retired", member.saved and f"unmerged work is on {member.saved}", ""
    return _reported(state, charter, member) or _observed(state, charter, member, alive, now)


def _reported(state: State, charter: Charter, member: Member) -> tuple[str, str, str] | None:
    name = member.name
    for request in state.requests.values():
        approval = request.member == name and request.topic in ("permission", "plan", "graph")
        if approval and (request.waiting or member.phase == "idle"):
            return "waiting", asked(request), f"nest approve {request.id}"
    finished = member.status == "done" and not member.exhausted
    if not finished and not (member.typed and member.phase == "busy") and budget.left(state, charter, member) <= 0:
        whole = budget.budget(state, charter, member)
        return "over_budget", f"its budget of ${whole:.2f} is spent", f"nest grant {name} 5"
    if member.fault:
        verb = "reassign" if member.stuck and member.fault != "loop" else "inspect"
        command = "nest resume" if member.fault == "account" or member.attended else f"nest {verb} {name}"
        return FAULTS.get(member.fault, "failed"), member.evidence, command
    if member.status in ("blocked", "failed"):
        return member.status, member.summary, f"nest msg {name} 'YOUR ANSWER'"
    return None


def _held_back(state: State, charter: Charter, now: float) -> str:
    if state.halted or state.tripped:
        return "waits for `nest resume`"
    reset = chart.window_reset(state, charter, now)
    return f"the usage window is full; it resets in {span(reset - now)}" if reset else "waits for a place"


def _observed(state: State, charter: Charter, member: Member, alive: bool, now: float) -> tuple[str, str, str]:
    inspect = f"nest inspect {member.name}"
    if member.phase in ("queued", "starting") and not member.session:
        return "queued", "starting" if member.phase == "starting" else _held_back(state, charter, now), ""
    if member.phase == "idle":
        if member.interrupted:
            return "idle", "halted mid-turn", "nest resume"
        if member.attended and not alive:
            return "idle", "its session is closed", ""
        if member.waiting:
            return "idle", f"waits for its {'team' if member.waiting == 'team' else 'background tasks'}", ""
        if mail.unread(state, member.name) and not mail.waking(state, member.name):
            return "idle", "mail waits for its next turn", f"nest nudge {member.name}"
        return "idle", member.summary, ""
    if member.phase == "busy" and not alive:
        return "lost", "its process ended mid-turn", inspect
    if repeats(member.calls) >= LOOP_ALERT:
        return "looping", f"the same calls and results {repeats(member.calls)} times", inspect
    silent = silence(state, member, now)
    for word in ("lost", "stalled", "quiet"):
        if silent >= charter.seconds(f"stall.{word}"):
            return word, f"silent for {span(silent)}", inspect
    return "ok", member.action or "thinking", ""
