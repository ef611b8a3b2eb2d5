"""The org at a glance."""

from __future__ import annotations

import time

from nest.org import budget, chart, health, needs
from nest.store import processes
from nest.views import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from nest.store.org import Org


def _needs(org: Org) -> list[tuple[str, str]]:
    return needs.needs(org.state, org.charter, processes.living(org.state), time.time(), f"nest/{org.name}/integration")


def needs_lines(org: Org, width: int) -> list[str]:
    return [f"{text.line(what, width)}\n  {command}" for what, command in _needs(org)]


def as_data(org: Org) -> dict[str, Any]:
    state, rows = org.state, []
    for member, depth in [*chart.tree(state), *((member, 0) for member in state.retired.values())]:
        word, evidence, step = health.health(state, org.charter, member, processes.alive(member), time.time())
        rows.append(
            {
                "name": member.name,
                "supervisor": member.supervisor,
                "tier": chart.tier(state, member),
                "health": word,
                "session": member.session or None,
                "pid": member.pid if member.pid and not member.gone else None,
                "cwd": member.cwd,
                "spent_usd": round(member.spent, 6),
                "budget_usd": budget.budget(state, org.charter, member),
                "depth": depth,
                "task": member.task or None,
                "model": member.model,
                "evidence": evidence,
                "next": step,
            }
        )
    found = [{"text": what, "command": command} for what, command in _needs(org)]
    return {"org": org.name, "objective": org.text(state.objective), "needs": found, "members": rows}


def as_text(data: dict[str, Any]) -> str:
    lines = [f"{need['text']}\n  {need['command']}" for need in data["needs"]]
    lines += [
        f"{'  ' * row['depth']}{row['name']} {row['health']} {text.line(row['evidence'], 50)}"
        for row in data["members"]
    ]
    return "\n".join([data["org"], *lines])
