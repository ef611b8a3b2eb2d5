"""Telling the human, wherever they are, what needs them."""

from __future__ import annotations

from nest.actions import mailing
from nest.org import mail
from nest.org.state import HUMAN
from nest.store import place
from nest.store.org import Org
from nest.views import status, text
from nest.workspace import commands


def notify(org: Org, _: str) -> None:
    urgent, lines = org.state.urgent, status.needs_lines(org, 2000)
    alerts = [m for m in mail.unread(org.state, HUMAN) if m.kind == "alert" and m.id > org.state.notified]
    said = "\n".join([f"nest org {org.name}:", *(text.printable(org.text(m.offset)) for m in alerts), *lines])
    if (alerts or lines) and (result := commands.run(org.charter["notify"], org.root, 30, said + "\n")).code:
        place.note_fault(org.folder, f"the notify command failed with exit code {result.code}\n{result.output}")
    mailing.note_notified(org, urgent)
