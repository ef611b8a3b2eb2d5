"""status."""

from __future__ import annotations

from nest.cli.invocation import Invocation
from nest.cli.parsing import command
from nest.views import status


@command("status", "nest status")
def show_status(call: Invocation) -> None:
    """Show what needs you, then the org as a tree."""
    org = call.org
    if org.state.behind:
        from nest.actions import landing

        landing.check_behind(org)
    data = status.as_data(org)
    call.show(status.as_text(data), **data)
