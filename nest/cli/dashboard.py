"""dashboard."""

from __future__ import annotations

import sys
import threading
import webbrowser

from nest.cli.invocation import Invocation
from nest.cli.parsing import argument, command, number
from nest.views.dashboard import serve


@command("dashboard", "nest dashboard", argument("--port", "default: a free one", type=number, metavar="N", default=0))
def dashboard(call: Invocation) -> None:
    """Serve a live, read-only page about the org, until Ctrl-C."""
    with serve(call.org.folder, call.args.port) as page:
        call.show(page.url, url=page.url)
        if sys.stdout.isatty():
            webbrowser.open(page.url)
        threading.Event().wait()
