"""Events that count and move money."""

from __future__ import annotations

from nest.org import budget
from nest.org.state import Member, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Event


def metered(s: State, m: Member, e: Event) -> None:
    """Usage read from transcripts. It names where it began, so two hooks that race count it once."""
    if e["session"] != m.session or any(m.cursors.get(key, (0,))[0] != at for key, at in e["start"].items()):
        return
    usage = {model: (float(usd), int(tokens)) for model, (usd, tokens) in e["models"].items()}
    cursors = {key: [int(at), str(last), float(usd), int(n)] for key, (at, last, usd, n) in e["cursors"].items()}
    total = sum(usd for usd, _ in usage.values())
    m.cursors, m.context = {**m.cursors, **cursors}, e["context"] or m.context
    m.dearest, m.official = max(m.dearest, e["dearest"]), max(m.official, e["official"])
    if m.before < 0:
        m.before = max(total, m.official)
        return
    m.metered += total
    for model, (usd, tokens) in usage.items():
        had = m.models.get(model, (0.0, 0))
        m.models = {**m.models, model: [had[0] + usd, had[1] + tokens]}
    _settle(s, m)


def measured(s: State, m: Member, e: Event) -> None:
    """The harness's own figure for the session, and a subscription's usage windows."""
    s.windows.update({name: [float(used), float(resets)] for name, (used, resets) in e["windows"].items()})
    if e["session"] == m.session:
        m.official = max(m.official, e["official"])
        if m.before >= 0:
            _settle(s, m)


def _settle(s: State, m: Member) -> None:
    charged = budget.charged(m)
    more = max(m.earlier + max(m.metered + m.unlisted, m.official - m.before) - m.spent, 0.0)
    m.spent += more
    if m.attended and m.typed:
        m.exempt += more
    if m.phase == "retired":  # its last request is counted after it has gone
        above = m
        for _ in s.retired:
            above = s.retired.get(above.supervisor, above)
        (s.members.get(above.supervisor) or s).departed += budget.charged(m) - charged


def granted(s: State, m: Member, e: Event) -> None:
    for member, usd in [(s.members[name], float(usd)) for name, usd in e["budgets"].items()]:
        member.budget += usd
    m.exhausted = False


EVENTS = (metered, measured, granted)
