"""A digest in Markdown of what the log holds after some position."""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

from nest.org import health
from nest.store import log
from nest.store.org import Org
from nest.views import status, text

if TYPE_CHECKING:
    from nest.org.state import Event, State

Json = dict[str, Any]

MOST, LONGEST = 60, 240  # items in a section, and characters in an item


def as_data(org: Org, since: int) -> Json:
    """`since` is a position. The `digested` event that names it says what had been spent by then."""
    state, now = org.state, status.as_data(org, retired=False)
    start, before = state.founded, 0.0
    events: defaultdict[str, list[Event]] = defaultdict(list)
    reports: dict[str, str] = {}
    for _, _, event in log.after(org.log, state, since):
        kind = event["type"]
        if kind == "digested" and since and event.get("id") == since:
            start, before = event["t"], event.get("usd", 0.0)
        elif kind == "sent" and event.get("kind") == "report":
            reports[event.get("member", "")] = text.line(event.get("text", ""), LONGEST)
        elif kind in ("moved", "rejected", "faulted", "halted", "noted", "hired", "retired"):
            events[kind].append(event)
    landed = _landed(org, events["moved"])
    told = {(task["owner"], task["report"]) for task in landed}
    return {
        **{key: now[key] for key in ("org", "needs", "members", "budget_usd", "projected_usd", "api_equivalent")},
        "since": start,
        "position": state.position,
        "spent_usd": now["spent_usd"],
        "spent_since_usd": round(max(now["spent_usd"] - before, 0), 6),
        "landed": landed,
        "reports": [{"member": name, "text": said} for name, said in reports.items() if (name, said) not in told],
        "setbacks": _setbacks(state, events),
        "notes": [{"member": note.get("member", ""), "text": note.get("text", "")} for note in events["noted"]],
        **{kind: [event.get("member", "") for event in events[kind]] for kind in ("hired", "retired")},
    }


def _landed(org: Org, moves: list[Event]) -> list[Json]:
    found = (org.state.tasks.get(move.get("task", 0)) for move in moves if move.get("state") == "finalized")
    return [
        {"id": task.id, "title": task.title, "owner": task.owner, "report": text.line(org.text(task.report), LONGEST)}
        for task in found
        if task
    ]


def _setbacks(state: State, events: dict[str, list[Event]]) -> list[str]:
    def task(event: Event) -> str:
        known = state.tasks.get(event.get("task", 0))
        return f"Task {known.id} ({known.title})" if known else "A task"

    ends = [move for move in events["moved"] if move.get("state") in ("escalated", "canceled")]
    said = [
        *(f"The org was halted: {halt.get('text')}" for halt in events["halted"]),
        *(f"{task(move)} was {move['state']}: {move.get('text')}" for move in ends),
        *(f"{task(event)} went back to {event.get('member')}" for event in events["rejected"]),
        *(f"{fault.get('member')} stopped: {fault.get('text')}" for fault in events["faulted"]),
    ]
    counted = Counter(text.line(line, LONGEST - 20) for line in said)
    return [line + f" ({count} times)" * (count > 1) for line, count in counted.items()]


def _plain(said: str) -> str:
    """Nothing in it is markup."""
    return re.sub(r"[\\`*\[\]<>~&|]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text.line(said, LONGEST))


def _item(lead: str, *rest: str) -> str:
    return f"- **{_plain(lead)}** {' - '.join(_plain(part) for part in rest if part.strip())}".rstrip()


def as_markdown(data: Json) -> str:
    sections = {
        "Needs you": [f"- {_plain(need['text'])}\n  `{need['command']}`" for need in data["needs"]],
        "Landed": [_item(f"#{t['id']} {t['title']}", t["owner"], t["report"]) for t in reversed(data["landed"])],
        "Setbacks": [f"- {_plain(line)}" for line in data["setbacks"]],
        "Members": [
            *(_item(kind.title(), ", ".join(data[kind])) for kind in ("hired", "retired") if data[kind]),
            *(_item(m["name"], m["health"], m["title"] or "", m["evidence"]) for m in data["members"]),
        ],
        "Other reports": [_item(report["member"], report["text"]) for report in data["reports"]],
        "Notes": [_item(note["member"], note["text"]) for note in reversed(data["notes"])],
    }
    since, count = time.strftime("%Y-%m-%d %H:%M", time.localtime(data["since"])), len(data["landed"])
    parts = [
        f"# Standup: {_plain(data['org'])}",
        f"Since {since} ({health.span(time.time() - data['since'])} ago): {count:,} task{'s' * (count != 1)} landed "
        f"and {text.usd(data['spent_since_usd'])} was spent. In all: {status.cost(data)}.",
    ]
    for heading, items in sections.items():
        more = [f"- and {len(items) - MOST:,} more, which `nest log` has"] if len(items) > MOST else []
        parts += [f"## {heading}", "\n".join([*items[:MOST], *more])] if items else []
    return "\n\n".join(parts)
