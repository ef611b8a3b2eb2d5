"""Events that count and move money."""

from __future__ import annotations

from nest.org import budget, chart
from nest.org.replay.messages import take_back
from nest.org.state import Member, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.state import Event

UNKNOWN = 1e9  # `before`, for a session whose past was not read: the harness's next figure tells it


def metered(s: State, m: Member, e: Event) -> None:
    """Usage read from transcripts. It names where it began, so two hooks that race count it once."""
    if e["session"] != m.session or any(m.cursors.get(key, (0,))[0] != at for key, at in e["start"].items()):
        return
    usage = {model: (float(usd), int(tokens)) for model, (usd, tokens) in e["models"].items()}
    cursors = {key: [int(at), str(last), float(usd), int(n)] for key, (at, last, usd, n) in e["cursors"].items()}
    total = sum(usd for usd, _ in usage.values())
    m.cursors, m.context = {**m.cursors, **cursors}, e["context"] or m.context
    m.dearest, m.official = max(m.dearest, e["dearest"]), max(m.official, e["official"])
    if m.before < 0:  # it has just joined, and all this is its person's
        m.before = UNKNOWN if e.get("skipped") else max(total, m.official)
        m.earlier, m.metered, m.unlisted = m.spent, 0.0, 0.0
    else:
        m.metered += total
        for model, (usd, tokens) in usage.items():
            had = m.models.get(model, (0.0, 0))
            m.models = {**m.models, model: [had[0] + usd, had[1] + tokens]}
    _settle(s, m)


def measured(s: State, m: Member, e: Event) -> None:
    """The harness's own figure for the session, and a subscription's usage windows."""
    s.windows.update(budget.newer_windows(s, e["windows"]))
    if e["session"] == m.session:
        m.official = max(m.official, e["official"])
        if m.before >= 0:
            _settle(s, m)


def _settle(s: State, m: Member) -> None:
    if m.before == UNKNOWN and m.official:
        m.before = max(m.official - m.metered, 0.0)
    charged = budget.charged(m)
    more = max(m.earlier + max(m.metered + m.unlisted, m.official - m.before) - m.spent, 0.0)
    m.spent += more
    s.spent += more
    if m.attended and m.typed:
        m.exempt += more
    if m.phase == "retired":  # its last request is counted after it has gone
        (s.members.get(chart.heir(s, m.supervisor)) or s).departed += budget.charged(m) - charged


def granted(s: State, m: Member, e: Event) -> None:
    for member, usd in [(s.members[name], float(usd)) for name, usd in e["budgets"].items()]:
        member.budget += usd
    m.exhausted = False
    take_back(s, m, e)


EVENTS = (metered, measured, granted)
