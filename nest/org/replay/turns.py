"""Events in a member's turns: its signs of life and its faults."""

from __future__ import annotations

from nest.org.health import LONGEST_CYCLE, LOOP_STOP
from nest.org.replay.messages import close_requests
from nest.org.state import NEST, Mail, Member, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Event

REMEMBERED_FAILURES = 50
FAILURES = ("crash", "hung", "error")


def prompted(s: State, m: Member, e: Event) -> None:
    if m.phase == "retired":
        return
    m.typed, m.permission = e["typed"], e["permission"] or m.permission
    m.phase, m.seen, m.until, m.began, m.action, m.gone = "busy", e["t"], 0.0, 0.0, "", False
    m.reminded, m.said, m.waiting, m.fault, m.stuck = False, 0, "", "", False
    m.transcript = e.get("transcript") or m.transcript
    m.unlisted = max(m.unlisted, m.official - m.before - m.metered)  # between turns both counts are whole
    if m.typed:
        m.talk, m.status, m.calls = {}, "", []
        close_requests(s, m.name, "question")


def called(s: State, m: Member, e: Event) -> None:
    if m.nudges:
        _drop_nudges(s, m)
    m.seen, m.action, m.retries = e["t"], e["action"], 0
    m.until, m.began = max(m.until, e["t"] + e["timeout"]), m.began or e["t"]
    m.permission = e["permission"] or m.permission
    if e.get("worked"):
        m.talk = {}
    if e.get("touched"):
        m.touched = True


def _drop_nudges(s: State, m: Member) -> None:
    """The silence is over, and a nudge that came after it would cost a turn."""
    m.nudges = 0
    for mail in [mail for mail in s.mail.values() if (mail.sender, mail.kind, mail.to) == (NEST, "nudge", m.name)]:
        del s.mail[mail.id]


def returned(s: State, m: Member, e: Event) -> None:
    m.seen, m.action, m.began = e["t"], "", 0.0
    if not e.get("subagent"):  # its parent may be in a long call meanwhile
        m.until = 0.0
    if "call" in e:  # a call that is not among the last few ends every cycle
        kept = LONGEST_CYCLE * LOOP_STOP if e["call"] in m.calls[-LONGEST_CYCLE:] else LONGEST_CYCLE
        m.calls = [*m.calls[1 - kept :], e["call"]]


def heartbeat(s: State, m: Member, e: Event) -> None:
    m.seen, m.nudges, m.summary = e["t"], 0, e["text"][:200] or m.summary


def reminded(s: State, m: Member, e: Event) -> None:
    """A Stop hook made the turn go on: to ask for a status, or because a gate failed."""
    m.first, m.seen = m.first or e["text"], e["t"]
    m.reminded = m.reminded or e["kind"] == "status"


def stopped(s: State, m: Member, e: Event) -> None:
    status = s.mail.get(m.said)
    if status:
        status.hold = 0.0
    if "text" in e and status and not status.shown:
        status.attached = s.offset
    elif "text" in e:  # the status was read before the turn ended, so its last message follows quietly
        to = m.supervisor
        s.mail[s.position] = Mail(id=s.position, sender=m.name, to=to, holder=to, kind="report", offset=s.offset)
    _end_turn(m, e)
    if m.fault == "crash":  # the hook outlived its process, and the turn was whole
        m.fault = ""
    m.waiting, m.last, m.first, m.calls, m.nudges, m.retries = e["waiting"], e["call"], "", [], 0, 0
    for mail in [mail for mail in s.mail.values() if mail.shown and mail.holder == m.name]:
        del s.mail[mail.id]


def _end_turn(m: Member, e: Event) -> None:
    if m.phase != "retired":
        m.phase = "idle"
    m.seen, m.until, m.action, m.said, m.waiting = e["t"], 0.0, "", 0, ""


def interrupted(s: State, m: Member, e: Event) -> None:
    """A halt ended the turn."""
    _end_turn(m, e)
    m.interrupted = True


def exhausted(s: State, m: Member, e: Event) -> None:
    _end_turn(m, e)
    m.exhausted = True


def faulted(s: State, m: Member, e: Event) -> None:
    m.fault, m.evidence, m.stuck, m.calls = e["kind"], e["text"][:400], e.get("stuck", False), []
    if m.said in s.mail:  # no last message will follow the status
        s.mail[m.said].hold = 0.0
    _end_turn(m, e)
    _drop_nudges(s, m)
    m.retries += m.fault == "limited"
    for request in s.requests.values():
        request.waiting = request.waiting and request.member != m.name
    if m.attended:
        return
    if m.fault in FAILURES:
        recent = sorted(s.failures.items(), key=lambda failure: failure[1])[-REMEMBERED_FAILURES:]
        s.failures = {**dict(recent), m.session or m.name: e["t"]}
    if m.fault in (*FAILURES, "context") and m.task in s.tasks:
        s.tasks[m.task].attempts += 1


def abandoned(s: State, m: Member, e: Event) -> None:
    m.stuck = True


def retried(s: State, m: Member, e: Event) -> None:
    m.fault, m.stuck = "", False


def nudged(s: State, m: Member, e: Event) -> None:
    m.nudges += 1


def tripped(s: State, m: Member, e: Event) -> None:
    s.tripped = True


def warned(s: State, m: Member, e: Event) -> None:
    m.warned = [*m.warned[-200:], e["key"]]


EVENTS = (
    *(prompted, called, returned, heartbeat, reminded, stopped, interrupted, exhausted),
    *(faulted, abandoned, retried, nudged, tripped, warned),
)
