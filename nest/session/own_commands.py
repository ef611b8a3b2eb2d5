"""A member's `nest` calls need no prompt, except those that take a person's word.

For those the hook asks, which reaches a person in every permission mode. It puts a token into the command that
they confirm, and the command refuses without it, so no other call gets through and a "No" leaves nothing to use.
"""

from __future__ import annotations

import os

from nest.harness import Reply
from nest.harness.claude_start import LAUNCHER
from nest.org import rights, shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.harness import Call
    from nest.org.state import Member
    from nest.store.org import Org

QUOTING = "nest: the shell would expand $ or ` in those double quotes. Use single quotes, or `-` with <<'EOF'."


def check(org: Org, member: Member, call: Call) -> Reply | None:
    line, posix = call.command.strip(), call.tool != "PowerShell"
    words = shell.words(call.command, call.tool)
    if not words and posix and not member.attended and line.startswith("nest ") and shell.expands_in_quotes(line):
        return Reply(decision="deny", reason=QUOTING)
    arguments = rights.command_of(words[1:])
    if words[:1] not in (["nest"], [LAUNCHER]) or "".join(arguments[:1]) not in rights.PRE_APPROVED:
        return None
    if not member.attended:
        return Reply(decision="allow")
    if posix and line.startswith("nest "):  # a session that got the plugin after its start has no `nest` on its PATH
        line = "'" + LAUNCHER.replace("'", "'\\''") + "'" + line[4:]
    question = _for_person(org, member, arguments)
    if not question:
        return Reply(decision="allow", command=line)
    token = os.urandom(6).hex()
    org.write([token, *words[1:]], "members", member.name, "consent.json")
    setting = f"NEST_CONSENT={token}" if posix else f"$env:NEST_CONSENT = '{token}';"
    return Reply(decision="ask", reason=f"nest: {question}", command=f"{setting} {line}")


def _for_person(org: Org, member: Member, arguments: list[str]) -> str:
    """What the person is asked to confirm, or "" if the call widens nothing."""
    command, flags = arguments[0], {word.partition("=")[0] for word in arguments}
    if command == "approve":
        from nest.actions import approvals
        from nest.views import text

        named = {word.strip().lstrip("#0") for word in arguments}
        asked = [request for key, request in org.state.requests.items() if str(key) in named]
        beyond = [r for r in asked if "--always" in flags or not approvals.within_reach(org, r)]
        return text.printable("\n".join(f"approve for {r.member}? {_shown(org.text(r.offset), r.id)}" for r in beyond))
    if command == "config" and flags & {"--set", "--accept"}:
        return "this changes the charter." + (_unaccepted(org, member) if "--accept" in flags else "")
    if command == "hire" and "--allow" in flags:
        return "this gives a hire a permission rule."
    if command == "grant" and member.name in arguments:
        return "this raises the budget."
    return {"resume": "this restarts spending.", "adopt": "this brings a session into the org."}.get(command, "")


def _shown(said: str, key: int) -> str:
    return said if len(said) <= 4000 else f"(cut: `nest inbox --id {key}` reads it all) {said[:4000]}…"


def _unaccepted(org: Org, member: Member) -> str:
    """The person accepts what they have seen, and the command alone shows none of it."""
    from nest.store import settings

    return "".join(f"\n{key} = {value!r}" for key, value in settings.unaccepted(member.cwd, org.common).items())
