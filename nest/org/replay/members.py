"""Events that change the org, who is in it, and which session fills each position."""

from __future__ import annotations

from nest.org import budget
from nest.org.replay.messages import climbed, close_requests, take_back
from nest.org.state import HUMAN, Member, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Event

TERMS = ("role", "attended", "backend", "mode", "model", "read_only", "plan", "cwd", "isolated")


def founded(s: State, m: Member, e: Event) -> None:
    s.root, s.branch, s.objective, s.founded = e["root"], e["branch"], s.offset, e["t"]


def closed(s: State, m: Member, e: Event) -> None:
    s.closed = True


def halted(s: State, m: Member, e: Event) -> None:
    s.halted = e["text"]
    if m.name in s.members:
        s.urgent = s.position
    for member in s.members.values():
        if not member.attended and member.phase in ("starting", "busy"):
            member.interrupted = bool(member.session)
            member.phase = "idle" if member.session else "queued"
            member.ticket, member.until = "", 0.0


def resumed(s: State, m: Member, e: Event) -> None:
    s.halted, s.tripped, s.failures = "", False, {}
    s.plan = "checking" if s.plan == "red" else s.plan
    for member in s.members.values():
        member.seen, member.interrupted, member.fault, member.stuck = e["t"], False, "", False


def booted(s: State, m: Member, e: Event) -> None:
    s.boot = e["boot"]


def jumped(s: State, m: Member, e: Event) -> None:
    """The clock jumped or the machine slept, so every wait starts again."""
    for member in s.members.values():
        member.until = member.until and e["t"] + member.until - member.seen
        member.seen, member.calm = e["t"], 0.0
    for mail in s.mail.values():
        mail.since, mail.hold = e["t"], 0.0
    for request in s.requests.values():
        request.since = e["t"]


def hired(s: State, m: Member, e: Event) -> None:
    name, supervisor = e["member"], e["supervisor"]
    if name in s.members or name in ("", HUMAN) or (supervisor != HUMAN and supervisor not in s.members):
        raise ValueError(name)
    member = Member(name=name, supervisor=supervisor, budget=e["usd"], since=e["t"], seen=e["t"])
    vars(member).update({key: e[key] for key in TERMS if e.get(key)})
    if name in s.retired:
        _set_aside(s, s.retired.pop(name))
    s.members[name] = member


def _set_aside(s: State, former: Member) -> None:
    """Free a retired member's name, and keep its record under another."""
    name, former.name = former.name, f"{former.name}~{s.position}"
    s.retired[former.name] = former
    s.sessions = {key: former.name if value == name else value for key, value in s.sessions.items()}
    for task in s.tasks.values():
        if task.owner == name:
            task.owner = former.name


def placed(s: State, m: Member, e: Event) -> None:
    m.cwd, m.branch, m.base, m.clean = e["cwd"], e["branch"], e["base"], False
    m.saved, m.forsaken = e.get("ref") or m.saved, False


def launched(s: State, m: Member, e: Event) -> None:
    if m.phase == "retired":
        return
    m.phase, m.seen, m.spawned, m.pid, m.gone, m.fault = "starting", e["t"], False, 0, False, ""
    m.ticket = e["ticket"]
    if m.ticket:
        s.tickets[m.ticket] = m.name
        m.job = ""


def spawned(s: State, m: Member, e: Event) -> None:
    m.spawned, m.job, m.seen = True, e["job"] or m.job, e["t"]
    if not m.pid:
        m.pid, m.birth = e["pid"], e["birth"]


def bound(s: State, m: Member, e: Event) -> None:
    session = e["session"]
    s.sessions[session] = m.name
    s.tickets.pop(m.ticket, None)
    if session != m.session:
        _end_session(m)
        m.session, m.handover, m.ticket = session, "", ""
        # Only now is the last session's account closed: its final requests are counted after it is replaced.
        m.earlier, m.metered, m.official, m.unlisted, m.before, m.cursors = m.spent, 0.0, 0.0, 0.0, 0.0, {}
    if e.get("attended"):  # a person's session takes the position, and what it spent so far is theirs
        m.attended, m.phase, m.typed, m.before, m.fault, m.stuck = True, e["state"], True, -1.0, "", False
        m.cwd, m.job, m.interrupted = e["cwd"] if not m.branch else m.cwd, "", False
        for mail in s.mail.values():
            mail.shown = mail.shown and mail.holder != m.name
    m.pid, m.birth, m.job = e["pid"], e["birth"], e["job"] or m.job
    m.transcript, m.gone, m.seen = e["transcript"], False, e["t"]
    if m.attended:
        take_back(s, m, e)


def strayed(s: State, m: Member, e: Event) -> None:
    """A session that the member no longer has came to life."""
    s.sessions[e["session"]] = m.name
    if e["ticket"] != m.ticket:  # a revived session reads the settings file of its replacement
        s.tickets.pop(e["ticket"], None)
    if e["job"]:
        s.strays[e["job"]] = e["backend"]


def reaped(s: State, m: Member, e: Event) -> None:
    s.strays.pop(e["job"], None)


def _end_session(m: Member) -> None:
    if m.transcript:
        m.predecessors = [*m.predecessors, [m.backend, m.transcript]]
    m.session, m.transcript, m.calls, m.context, m.merges = "", "", [], 0, 0


def replaced(s: State, m: Member, e: Event) -> None:
    """The member's next session is a fresh one. The old one is disowned at once."""
    if m.phase == "retired":
        return
    m.handover = e["text"][:500]
    _end_session(m)
    m.phase, m.ticket, m.clean = "queued", "", e.get("clean", False)
    m.model, m.backend, m.mode = (e.get(key, getattr(m, key)) for key in ("model", "backend", "mode"))
    m.fault, m.stuck, m.status, m.said, m.until, m.nudges = "", False, "", 0, 0.0, 0
    close_requests(s, m.name)
    for mail in s.mail.values():
        if mail.holder == m.name:
            mail.shown = False


def exited(s: State, m: Member, e: Event) -> None:
    m.gone = True
    if m.attended and m.phase == "busy":
        m.phase = "idle"


def retiring(s: State, m: Member, e: Event) -> None:
    m.retiring = e["id"]


def retired(s: State, m: Member, e: Event) -> None:
    """Its subordinates and its mail move up, and only what it spent stays charged to its supervisor."""
    del s.members[m.name]
    s.retired[m.name] = m
    m.phase, m.ticket = "retired", ""
    (s.members.get(m.supervisor) or s).departed += budget.charged(m)
    close_requests(s, m.name)
    for other in s.members.values():
        if other.supervisor == m.name:
            other.supervisor = m.supervisor
    for mail in [mail for mail in s.mail.values() if mail.holder == m.name]:
        mail.holder = m.supervisor
        if mail.shown or (mail.sender == "nest" and mail.kind != "alert"):
            del s.mail[mail.id]
    for request in s.requests.values():
        if request.holder == m.name:
            climbed(s, Member(), {"id": request.id, "to": m.supervisor, "t": e["t"]})
    if s.planner == m.name:
        s.planner = m.supervisor
    for field in ("claims", "calls", "talk", "known", "warned", "first", "action"):
        vars(m).pop(field, None)


def cleared(s: State, m: Member, e: Event) -> None:
    m.cleared, m.saved, m.branch, m.hands, m.gone = True, e["ref"] or m.saved, "", {}, True
    if not m.session and not m.predecessors:  # it never started, so it leaves no trace in the chart
        s.retired.pop(m.name)


def provisioned(s: State, m: Member, e: Event) -> None:
    m.hands = {**m.hands, e["hands"]: e["handle"]}


def dropped(s: State, m: Member, e: Event) -> None:
    m.hands = {name: handle for name, handle in m.hands.items() if name != e["hands"]}


EVENTS = (
    *(founded, closed, halted, resumed, booted, jumped),
    *(hired, placed, launched, spawned, bound, replaced, exited, retiring, retired, cleared),
    *(strayed, reaped, provisioned, dropped),
)
