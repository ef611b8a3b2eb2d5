"""Events about claims and notes."""

from __future__ import annotations

from nest.org.state import Member, Request, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org import events

REMEMBERED_NOTES = 200


def claimed(s: State, m: Member, e: events.Claimed) -> None:
    new = {str(pattern): (str(pattern), e.cwd, e.kind) for pattern in e.patterns}
    m.claims = [*(claim for claim in m.claims if claim[0] not in new), *new.values()]


def released(s: State, m: Member, e: events.Released) -> None:
    patterns = set(e.patterns)
    m.claims = [claim for claim in m.claims if claim[0] not in patterns]
    m.rulings = [path for path in m.rulings if path not in patterns]


def clashed(s: State, m: Member, e: events.Clashed) -> None:
    """A dispute is held by nobody while the two try to settle it."""
    dispute = Request(id=s.position, member=m.name, topic="dispute", holder="", offset=s.offset, since=e.t)
    dispute.rival, dispute.path, dispute.line = e.rival, e.path, e.text[:200]
    s.requests[dispute.id] = dispute


def ruled(s: State, m: Member, e: events.Ruled) -> None:
    """A ruling is kept apart from the claim that comes with it, which a later claim may replace."""
    m.claims = [*m.claims, (e.path, e.cwd, "explicit")]
    m.rulings = [*m.rulings, e.path]


def noted(s: State, m: Member, e: events.Noted) -> None:
    s.notes = [*s.notes[1 - REMEMBERED_NOTES :], s.offset]


EVENTS = (claimed, released, clashed, ruled, noted)
