"""Events that send, deliver and answer mail. A piece of mail's id is the position of its `sent` event."""

from __future__ import annotations

from nest.org import chart
from nest.org.state import HUMAN, NEST, Mail, Member, Request, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Event

EXCHANGES = 3  # of nothing but talk, after which mail between two members wakes neither
BURST = 2.0  # seconds within which mail from several senders counts as one burst
REPEAT = 0.3  # the same, for one sender
AT_HAND = 40  # pieces of mail


def sent(s: State, m: Member, e: Event) -> None:
    to, kind, text = chart.heir(s, e["to"]), e["kind"], e["text"]
    mail = Mail(id=s.position, sender=m.name, to=to, holder=to, kind=kind, offset=s.offset, since=e["t"])
    vars(mail).update({key: e[key] for key in ("wake", "about") if e.get(key)})
    s.mail[mail.id] = mail
    if kind == "report":
        _note_report(s, m, mail, e)
    if "topic" in e:
        line = text if len(text) <= 200 else f"(cut: `nest inbox --id {mail.id}`) {text[:160]}…"
        _open_request(s, m, mail, e["topic"], line, e.get("call", 0))
    reader = s.members.get(to)
    if reader is None:
        _reach_human(s, mail)
        _shelve(s)
        return
    if kind in ("message", "nudge") and m.name != NEST:
        _note_answer(s, m, reader)
    if kind in ("message", "report") and mail.wake and m.name in s.members and "status" not in e:
        mail.wake = min(m.talk.get(to, 0), reader.talk.get(m.name, 0)) < EXCHANGES
        m.talk = {**m.talk, to: m.talk.get(to, 0) + 1}
    if mail.wake:
        sender, when = reader.mailed
        gap = REPEAT if sender == m.name else BURST
        reader.mailed, reader.calm = [m.name, e["t"]], e["t"] + gap if 0 <= e["t"] - when < gap else 0.0


def _note_report(s: State, m: Member, mail: Mail, e: Event) -> None:
    m.report, m.summary = s.offset, e["text"][:200]
    if m.attended:
        m.chats = 0 if m.typed or m.calls else m.chats + 1
    if e.get("status", "progress") != "progress":
        close_requests(s, m.name, "question")
        m.status, m.said, mail.hold = e["status"], mail.id, e["t"] + e.get("hold", 0)


def _open_request(s: State, m: Member, mail: Mail, topic: str, line: str, call: int) -> None:
    if topic in ("plan", "graph"):
        close_requests(s, m.name, topic)
    if topic == "plan":
        m.plan = "needed"
    s.requests[mail.id] = Request(
        id=mail.id, member=m.name, topic=topic, holder=mail.to, line=line, offset=s.offset, since=mail.since, call=call
    )  # fmt: skip


def _note_answer(s: State, sender: Member, reader: Member) -> None:
    """A word from above answers a member's question, and gives one that nest gave up on another try."""
    for request in s.requests.values():
        request.exchanges += {request.member, request.rival} == {sender.name, reader.name}
    above = reader.supervisor
    while above in s.members and above != sender.name:
        above = s.members[above].supervisor
    # One who passed the question on has no answer to give, and may only be saying so.
    passed_on = any(r.member == reader.name and sender.name in r.passers for r in s.requests.values())
    if above == sender.name and not passed_on:
        close_requests(s, reader.name, "question")
        reader.said = reader.said if reader.status == "done" else 0
        reader.reminded, reader.status = False, ""
        if reader.stuck:
            reader.fault, reader.stuck = "", False


def _reach_human(s: State, mail: Mail) -> None:
    if mail.holder == HUMAN and (mail.id in s.requests or mail.to != HUMAN or mail.kind == "alert"):
        s.urgent = s.position


def _shelve(s: State) -> None:
    """Mail that the human never reads must not slow every hook."""
    if len(s.mail) > AT_HAND:
        open_ = {*s.requests, *(member.said for member in s.members.values())}
        plain = [m for m in s.mail.values() if m.to == HUMAN and m.kind != "alert" and m.id not in open_]
        if len(plain) > AT_HAND // 2:
            s.older.update({mail.id: s.mail.pop(mail.id) for mail in plain})
            s.shelved = len(s.older)


def close_requests(s: State, name: str, topic: str = "") -> None:
    for request in list(s.requests.values()):
        if request.member == name and topic in ("", request.topic):
            del s.requests[request.id]
            if request.id in s.mail and s.mail[request.id].to != request.holder:  # it climbed for an answer
                s.mail[request.id].wake = False


def read(s: State, m: Member, e: Event) -> None:
    """A session's mail is kept until its turn ends, in case the process dies before the model sees it."""
    for mail in [s.mail[key] for key in e["ids"] if key in s.mail]:
        if mail.attached >= e["offset"]:  # attached while the reader was reading the rest
            mail.offset, mail.attached, mail.wake = mail.attached, 0, False
        elif m.phase == "busy":
            mail.shown = True
        else:
            del s.mail[mail.id]
    for key in e["ids"] if m.name == HUMAN else ():
        s.shelved -= bool(s.older.pop(key, None))
    if "known" in e:
        m.known = e["known"]


def unread(s: State, m: Member, e: Event) -> None:
    for key in e["ids"]:
        if key in s.mail:
            s.mail[key].shown = False


def climbed(s: State, m: Member, e: Event) -> None:
    key, to = e["id"], e["to"]
    if key in s.requests:
        request = s.requests[key]
        request.holder, request.since = to, e["t"]
        if m.name and request.topic == "question":
            request.passers = [*request.passers, m.name]
        kind = "question" if request.topic in ("question", "dispute") else "approval"
        s.mail.setdefault(key, Mail(id=key, sender=request.member, to=to, kind=kind, offset=request.offset))
    mail = s.mail[key]
    mail.holder, mail.since, mail.wake, mail.shown = to, e["t"], True, False
    _reach_human(s, mail)


def take_back(s: State, m: Member, e: Event) -> None:
    """Mail that climbed past a member, and that nobody has read, returns once the member can take it."""
    for mail in s.mail.values():
        if mail.to == m.name and not mail.shown and mail.id not in s.requests:
            mail.holder, mail.since = m.name, e["t"]


def held(s: State, m: Member, e: Event) -> None:
    """A hook began or ceased to hold a tool call for a request."""
    m.seen = e["t"]
    if e["id"] in s.requests:
        s.requests[e["id"]].waiting = e["ok"]


def answered(s: State, m: Member, e: Event) -> None:
    request = s.requests.pop(e["id"])
    s.mail.pop(request.id, None)
    if request.member in s.members:
        asker = s.members[request.member]
        asker.until = asker.until and e["t"] + max(asker.until - asker.seen, 0)
        asker.seen = e["t"]
        if request.topic == "plan" and e["ok"]:
            asker.plan = "approved"


def replanned(s: State, m: Member, e: Event) -> None:
    m.plan = "needed"


def told(s: State, m: Member, e: Event) -> None:
    m.told = e["id"]


def notified(s: State, m: Member, e: Event) -> None:
    s.notified = e["id"]


def digested(s: State, m: Member, e: Event) -> None:
    s.standup = e["id"]


EVENTS = (sent, read, unread, climbed, held, answered, replanned, told, notified, digested)
