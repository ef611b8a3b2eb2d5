"""Budget, spent and left, by member, subtree and model."""

from __future__ import annotations

from typing import Any

from nest.org import budget, chart, prices
from nest.org.state import Member
from nest.store.org import Org
from nest.views.text import usd


def _row(org: Org, member: Member, depth: int) -> dict[str, Any]:
    state, retired = org.state, member.phase == "retired"
    below = [] if retired else [other for other, _ in chart.tree(state, member.name)]
    return {
        "name": member.name,
        "depth": depth,
        "retired": retired,
        "budget_usd": budget.budget(state, org.charter, member),
        "spent_usd": round(member.spent, 6),
        "typed_usd": round(member.exempt, 6),
        "subtree_usd": round(sum(each.spent + each.departed for each in (member, *below)), 6),
        "left_usd": 0.0 if retired else budget.left(state, org.charter, member),
        "tokens": int(sum(tokens for _, tokens in member.models.values())),
    }


def as_data(org: Org) -> dict[str, Any]:
    state = org.state
    models: dict[str, dict[str, Any]] = {}
    members = [*chart.tree(state), *((member, 0) for member in state.retired.values())]
    for member, _ in members:
        for model, (dollars, tokens) in member.models.items():
            known = bool(prices.listed(model, org.charter["models.prices"]))
            row = models.setdefault(model, {"model": model, "spent_usd": 0.0, "tokens": 0, "known": known})
            row.update(spent_usd=round(row["spent_usd"] + dollars, 6), tokens=row["tokens"] + tokens)
    total, spent = org.charter["budget.total_usd"], budget.total_spent(state)
    typed = sum(member.exempt for member, _ in members)
    return {
        "budget_usd": total,
        "spent_usd": round(spent, 6),
        "typed_usd": round(typed, 6),
        "left_usd": round(total - spent + typed, 6),
        "api_equivalent": bool(state.windows),
        "members": [_row(org, member, depth) for member, depth in members],
        "models": list(models.values()),
    }


def as_text(data: dict[str, Any]) -> str:
    unit = " (API-equivalent)" if data["api_equivalent"] else ""
    lines = [f"{usd(data['spent_usd'])} spent, {usd(data['left_usd'])} left of {usd(data['budget_usd'])}{unit}"]
    if data["typed_usd"]:
        lines.append(f"{usd(data['typed_usd'])} of that was in turns that a person typed, which no budget counts")
    lines.append(f"\n{'member':28}{'budget':>10}{'spent':>10}{'subtree':>10}{'left':>10}{'tokens':>12}")
    for row in data["members"]:
        name = "  " * row["depth"] + row["name"] + " (retired)" * row["retired"]
        amounts = "".join(f"{usd(row[f'{key}_usd']):>10}" for key in ("budget", "spent", "subtree", "left"))
        lines.append(f"{name:28}{amounts}{row['tokens']:>12,}")
    lines += ["\nmodel"] if data["models"] else []
    for row in data["models"]:
        flagged = "" if row["known"] else "\n  unknown, so counted at the top price; set models.prices"
        lines.append(f"{row['model']:38}{usd(row['spent_usd']):>10}{row['tokens']:>32,}{flagged}")
    return "\n".join(lines)
