"""What the steward has to do now. Each duty is a function's name and its subject."""

from __future__ import annotations

import zlib
from collections.abc import Iterator

from nest.org import budget, chart, health, mail, pipeline, tasks
from nest.org.charter import Charter
from nest.org.state import HUMAN, REFINERY, Mail, Member, Request, State

Duty = tuple[str, str]
DEAF = 60.0  # seconds that a live hire may ignore its bell before it is restarted


def due(state: State, charter: Charter, alive: set[str], now: float) -> list[Duty]:
    found = [("clear", m.name) for m in state.retired.values() if not m.cleared]
    found += [("reap", job) for job in state.strays]
    if charter["notify"] and state.urgent > state.notified:
        found.append(("notify", "(notify)"))
    if state.halted or state.closed:
        return found + [("stop", m.name) for m in state.members.values() if _has_process(m)]
    starting = {member.name for member in chart.admitted(state, charter, now)}
    for member in state.members.values():
        duty = "launch" if member.name in starting else _for_member(state, charter, member, alive, now)
        if duty:
            found.append((duty, member.name))
    found += [("climb", str(key)) for key in _overdue(state, charter, alive, now)]
    return found + list(pipeline.due(state, charter, now))


def _has_process(member: Member) -> bool:
    return not member.attended and not member.gone and bool(member.pid or member.job)


def _for_member(state: State, charter: Charter, member: Member, alive: set[str], now: float) -> str:
    if member.retiring and member.phase == "idle" and not mail.can_wake(state, charter, member):
        return "retire"
    look = _for_terminal if member.attended else _for_process
    duty = look(state, charter, member, member.name in alive, now)
    if duty or member.phase not in ("idle", "busy"):
        return duty
    if mail.wake_due(state, charter, member, now):
        if member.attended:
            return "ring" if member.name in alive else ""
        deaf = now - max(member.seen, *(letter.since for letter in mail.waking(state, member.name))) > DEAF
        restart = member.phase == "idle" and (member.mode == "batch" or member.name not in alive or deaf)
        return "resume" if restart else "ring"
    return _for_idle(state, charter, member, now) if member.phase == "idle" else ""


def _for_terminal(state: State, charter: Charter, member: Member, alive: bool, now: float) -> str:
    """A person's session is never mended, but someone waits for a turn that nest began there."""
    lost = not alive or health.silence(state, member, now) >= charter.seconds("stall.lost")
    return "hung" if lost and member.phase == "busy" and not member.typed else ""


def _for_process(state: State, charter: Charter, member: Member, alive: bool, now: float) -> str:
    if member.phase == "queued":
        return "stop" if _has_process(member) else ""
    if member.phase == "starting":
        return "unstarted" if not alive or now - member.seen > charter.seconds("stall.start") else ""
    if not member.stuck and (member.fault or not (member.session or member.exhausted)):
        return "recover" if member.fault != "limited" or now >= retry_time(state, charter, member) else ""
    if not alive and (member.phase == "busy" or (member.waiting == "background" and not member.gone)):
        return "crashed"
    # Hooks stop a member at its budget. One that is a whole request past it has a path with no hook.
    if member.phase == "busy" and not member.typed and budget.left(state, charter, member) < -member.dearest:
        return "overspent"
    return _for_silence(charter, member, health.silence(state, member, now))


def _for_silence(charter: Charter, member: Member, silent: float) -> str:
    """Nudges are spread from quiet to stalled. Then the supervisor is told, once; then the session is restarted."""
    quiet, stalled, most = (charter.seconds("stall.quiet"), charter.seconds("stall.stalled"), charter["stall.nudges"])
    if member.nudges < most:
        return "nudge" if silent >= quiet + (stalled - quiet) * member.nudges / most else ""
    if member.nudges == most:
        return "stalled" if silent >= stalled else ""
    return "hung" if silent >= charter.seconds("stall.lost") else ""


def retry_time(state: State, charter: Charter, member: Member) -> float:
    """After a rate limit. The member's name staggers it, so that the org does not return all at once."""
    first = charter.seconds("recovery.backoff")
    stagger = zlib.crc32(member.name.encode()) % 100 / 100 * first
    resets = [at for used, at in state.windows.values() if used >= charter["budget.max_window_pct"]]
    return max(member.seen + first * 2.0 ** min(member.retries - 1, 5), *resets, 0) + stagger


def _for_idle(state: State, charter: Charter, member: Member, now: float) -> str:
    task = state.tasks.get(member.task)
    if task and task.planned and task.state in tasks.FINISHED and not mail.waking(state, member.name):
        return "retire"
    if member.name == REFINERY and not state.plan and all(t.state != "done" for t in state.tasks.values()):
        return "retire"
    if member.exhausted and budget.left(state, charter, member) > 0:
        return "funded"
    if mail.waking(state, member.name):
        broke = budget.left(state, charter, member) <= 0
        return "exhausted" if broke and not member.exhausted else ""
    if member.waiting == "team" and not mail.awaited(state, charter, member.name):
        return "waited"
    if member.waiting == "background" and now - member.seen > charter.seconds("stall.lost"):
        return "waited"
    return ""


def _overdue(state: State, charter: Charter, alive: set[str], now: float) -> Iterator[int]:
    """Requests, and mail from below, whose holder cannot or does not answer."""

    def absent(name: str) -> bool:
        holder = state.members[name]
        broke = holder.phase == "idle" and budget.left(state, charter, holder) <= 0
        return holder.stuck or broke or (holder.attended and name not in alive)

    patience = charter.seconds("stall.stalled")
    for request in state.requests.values():
        if request.holder in state.members:
            if absent(request.holder) or _passed_over(state, charter, request, now):
                yield request.id
        elif not request.holder and (request.exchanges >= 6 or now - request.since > charter.seconds("claims.settle")):
            yield request.id
    unwoken = {letter.holder for letter in state.mail.values() if letter.wake}
    for letter in state.mail.values():
        if letter.holder in state.members and letter.holder in unwoken and _from_below(state, letter):
            reader = state.members[letter.holder]
            if letter.shown:  # to a turn that failed
                overdue = reader.name not in alive if reader.attended else reader.stuck
            else:  # it can wait for a reader that is in a long tool call, or is being brought back
                waited = now - max(letter.since, reader.seen, reader.until) > patience
                overdue = absent(reader.name) or (waited and reader.phase in ("idle", "busy"))
            if overdue:
                yield letter.id


def _from_below(state: State, letter: Mail) -> bool:
    if letter.id in state.requests or letter.about == letter.holder:
        return False
    below = letter.kind == "message" and letter.holder in chart.above(state, letter.sender)
    return below or letter.kind in ("report", "alert")


def _passed_over(state: State, charter: Charter, request: Request, now: float) -> bool:
    if request.topic != "permission":
        return now - request.since > charter.seconds("stall.stalled")
    return request.id not in state.mail or now - request.since > charter.seconds("permissions.climb")


def in_flight(state: State, charter: Charter, alive: set[str], now: float) -> bool:
    """Whether the steward is needed: something is due, or will be without anyone acting."""
    if not (state.halted or state.closed):
        for m in state.members.values():
            if m.attended:  # a sandboxed `nest` call cannot start the steward, so one must be there for it
                busy = m.phase == "busy" and (not m.typed or (m.action.startswith("nest hire") and now < m.until))
            else:
                busy = m.phase in ("starting", "busy") or m.waiting == "background" or (bool(m.fault) and not m.stuck)
            reachable = m.name in alive or not m.attended
            if busy or (reachable and mail.will_wake(state, charter, m)):
                return True
        if chart.window_reset(state, charter, now) or any(task.state == "done" for task in state.tasks.values()):
            return True
        if any(request.holder != HUMAN for request in state.requests.values()):
            return True
    return bool(due(state, charter, alive, now))
