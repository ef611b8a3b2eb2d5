"""demo."""

from __future__ import annotations

import sys

from nest.cli.invocation import Invocation
from nest.cli.parsing import command, flag
from nest.errors import Refused


@command("demo", "nest demo", flag("--dashboard", "also serve the dashboard, until Ctrl-C"))
def demo(call: Invocation) -> int:
    """Watch an org build a small project. No account, and no cost.

    The sessions are the real Claude Code, in a scratch repository and home.
    The model is scripted.
    """
    if sys.platform == "win32":
        raise Refused("the demo needs Linux or macOS; on Windows, run it under WSL")
    from nest.rehearsal import demo

    return demo.play(call.args.dashboard, call.args.json)
