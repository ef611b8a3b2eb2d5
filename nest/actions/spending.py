"""Measuring spend from transcripts, stopping a member that has none left, and granting more."""

from __future__ import annotations

import os

from nest import harness
from nest.actions import callers, signals
from nest.errors import Refused
from nest.org import budget, chart, mail, prices
from nest.org.state import EXECUTIVE, HUMAN, event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from nest.actions.callers import Caller
    from nest.org.state import Event, Member
    from nest.store.org import Org


def meter(org: Org, member: Member) -> list[Event]:
    """An event for whatever the session's transcripts have gained, if they have."""
    if not member.transcript:
        return []
    found = event("metered", member.name, session=member.session, start={}, cursors={}, models={})
    found.update(context=0, dearest=0.0, official=0.0)
    for path in harness.get(member.backend).transcripts(member.transcript):
        cursor = member.cursors.get(os.path.basename(path), (0, "", 0.0, 0))
        if os.path.isfile(path) and os.path.getsize(path) > cursor[0]:
            _count(org, member, path, list(cursor), found)
    if org.charter["models.prices"]:  # the harness's total is at its own prices
        found["official"] = 0.0
    return [found] if found["cursors"] or member.before < 0 else []


def _count(org: Org, member: Member, path: str, cursor: list[Any], found: Event) -> None:
    """A cursor is an offset, and the last request's key, dollars and tokens: a later line may add to those."""
    usage_of, name = harness.get(member.backend).usage, os.path.basename(path)
    found["start"][name], found["cursors"][name] = cursor[0], cursor
    with open(path, "rb") as file:
        file.seek(cursor[0])
        for line in file:
            if line[-1] != 10:
                break
            cursor[0] += len(line)
            usage = usage_of(line, member.model)
            if usage and usage.tokens:
                usd, tokens = (prices.cost(usage.model, usage.tokens, org.charter["models.prices"]), sum(usage.tokens))
                counted = cursor[2:] if usage.key == cursor[1] else (0.0, 0)
                total = found["models"].setdefault(usage.model, [0.0, 0])
                total[:] = total[0] + max(usd - counted[0], 0), total[1] + max(tokens - counted[1], 0)
                cursor[1:] = usage.key, max(usd, counted[0]), max(tokens, counted[1])
                found["dearest"] = max(found["dearest"], usd)
                found["context"] = tokens if path == member.transcript else found["context"]
            elif usage:
                found["official"] = max(found["official"], usage.official)


def settle(org: Org, member: Member) -> None:
    events = meter(org, member)
    if events:
        org.append(*events)


def exhaust(org: Org, member: Member) -> None:
    """End the member's turn for want of money, and give its supervisor the state of the work."""
    events = [event("exhausted", member.name)]
    if not member.exhausted:
        from nest.workspace import git

        changed = git.changed_since(member.cwd, member.base) if member.branch else []
        text = (
            f"{member.name} is over_budget: it has spent ${member.spent - member.exempt:.2f} and is stopped. "
            f"Last word: {member.summary or 'none'}\n"
            f"Changed in {member.cwd}: {', '.join(changed[:20]) or 'nothing'}\n"
            f"`nest inspect {member.name}` shows its last steps; `nest grant {member.name} USD` lets it carry on."
        )
        events.append(mail.alert(member.supervisor, member.name, text))
    signals.commit(org, *events)


def grant(org: Org, caller: Caller, name: str, usd: float) -> float:
    """Move money down to a member, through everyone between. Returns how much the total had to rise."""
    with org:
        state, charter = org.state, org.charter
        member = callers.known(state, name) if caller.person else caller.subordinate(state, name)
        source = HUMAN if caller.person else caller.name
        path = [name, *chart.above(state, name)]
        spare = 0.0 if name == EXECUTIVE else budget.spare(state, charter, source)
        if source == HUMAN and EXECUTIVE in path[1:]:
            spare = budget.spare(state, charter, EXECUTIVE)
        rise = max(round(usd - spare, 6), 0.0)
        if rise and not caller.person:
            raise Refused(f"you can hand out only ${spare:.2f} more; grant less, or ask with `nest escalate`")
        if rise:
            org.charter.values["budget.total_usd"] = round(charter["budget.total_usd"] + rise, 6)
            org.write(charter.values, "charter.json")
        budgets = {step: usd for step in path[: path.index(source)] if step != EXECUTIVE}
        text = f"You were granted ${usd:.2f} more. Carry on."
        signals.commit(org, event("granted", name, budgets=budgets, usd=usd), mail.notice(name, text, member.exhausted))
        return rise
