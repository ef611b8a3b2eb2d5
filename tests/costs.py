"""Transcript lines that cost a known amount, for tests that play a session."""

import json
import uuid

SONNET = "claude-sonnet-5-6"


def reply(usd, key=None, model=SONNET):
    """One of a reply's lines. On sonnet, it costs `usd`."""
    usage = {"input_tokens": 0, "output_tokens": round(usd * 100_000)}
    return line(type="assistant", message={"id": key or f"msg_{uuid.uuid4().hex}", "model": model, "usage": usage})


def total(usd):
    """Claude Code's own figure, which it writes as a session ends."""
    return line(type="cost-state", totalCostUSD=usd)


def line(**entry):
    return json.dumps(entry) + "\n"


def write(office, name, *lines):
    with open(office.transcript(office.member(name).session.id), "a") as transcript:
        transcript.writelines(lines)


def spend(office, name, usd):
    """One request and its tool call. Returns what the hook after it answered."""
    write(office, name, reply(usd))
    return office.tool(name, command=f"echo {uuid.uuid4()}")[1]


def row(office, name):
    return next(member for member in office.json("ledger")["members"] if member["name"] == name)


def status_line(office, name, usd=0, **windows):
    """Run a session's status line. Each window is its percent used and its reset time."""
    limits = {key: {"used_percentage": used, "resets_at": at} for key, (used, at) in windows.items()}
    given = {"session_id": office.member(name).session.id, "cost": {"total_cost_usd": usd}, "rate_limits": limits}
    return office.nest("statusline", stdin=json.dumps(given).encode())
