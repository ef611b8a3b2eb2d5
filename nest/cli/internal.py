"""Commands that only nest itself runs."""

from __future__ import annotations

import json

from nest.actions import signals
from nest.cli.invocation import Invocation
from nest.cli.parsing import argument, command
from nest.harness import claude_hooks
from nest.org.state import event
from nest.store import finding


@command("steward", "nest steward .git/nest/team", argument("folder", "the org's folder"))
def steward(call: Invocation) -> None:
    """Carry out what is due, until the org is at rest."""
    from nest.steward import loop

    loop.main(call.args.folder)


@command("statusline", "nest statusline")
def statusline(call: Invocation) -> None:
    """Record a session's cost and usage windows from Claude Code's status line input."""
    session, official, windows = claude_hooks.read_status(json.loads(call.read("-")))
    if held := finding.position_of(call.orgs, session):
        org, member = held
        official = 0.0 if org.charter["models.prices"] else official
        if official > member.official or any(org.state.windows.get(key) != now for key, now in windows.items()):
            signals.commit(org, event("measured", member.name, session=session, official=official, windows=windows))
        print(f"nest: {member.name}")
