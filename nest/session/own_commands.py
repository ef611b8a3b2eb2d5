"""A member's `nest` calls need no prompt, except those that take a person's word.

For those the hook asks, which reaches a person in every permission mode, and leaves a note of the exact
call. The command itself refuses without that note, so no other spelling of it gets through.
"""

from __future__ import annotations

from nest.actions import approvals
from nest.errors import Refused
from nest.harness import Call, Reply
from nest.harness.claude_start import LAUNCHER
from nest.org import rights, shell
from nest.org.state import Member
from nest.store.org import Org

QUOTING = "nest: the shell would expand $ or ` in those double quotes. Use single quotes, or `-` with <<'EOF'."


def check(org: Org, member: Member, call: Call) -> Reply | None:
    line = call.command.strip()
    words = shell.words(line)
    if call.tool == "PowerShell" and ("\\" in line or "<<" in line or "{" in line or not line.isascii()):
        return None  # there, quoting differs
    if not words and not member.attended and line.startswith("nest ") and shell.expands_in_quotes(line):
        return Reply(decision="deny", reason=QUOTING)
    arguments = rights.command_of(words[1:])
    if words[:1] not in (["nest"], [LAUNCHER]) or "".join(arguments[:1]) not in rights.PRE_APPROVED:
        return None
    reply = Reply(decision="allow")
    if member.attended and line.startswith("nest ") and call.tool == "Bash":
        # A session that got the plugin after its start has no `nest` on its PATH.
        reply.command = "'" + LAUNCHER.replace("'", "'\\''") + "'" + line[4:]
    if member.attended and (question := _for_person(org, member, arguments)):
        org.write(words[1:], "members", member.name, "consent.json")
        reply.decision, reply.reason = "ask", f"nest: {question}"
    return reply


def _value(arguments: list[str], flag: str) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], ""]):
        if word.partition("=")[0] == flag:
            return word.partition("=")[2] or following
    return None


def _for_person(org: Org, member: Member, arguments: list[str]) -> str:
    """What the person is asked to confirm, or "" if the call widens nothing."""
    command, flags = arguments[0], {word.partition("=")[0] for word in arguments}
    if command == "approve":
        asked = [org.state.requests.get(int(word)) for word in arguments if word.isdecimal()]
        beyond = [r for r in asked if r and ("--always" in flags or not approvals.within_reach(org, r))]
        if beyond:
            from nest.views import text

            return text.printable("\n".join(f"approve for {r.member}? {org.text(r.offset)[:4000]}" for r in beyond))
    if command == "init" and _value(arguments, "--budget"):
        from nest.store import settings

        try:
            if settings.dollars(_value(arguments, "--budget")) > org.charter["budget.total_usd"]:
                return "this raises the budget."
        except Refused:
            return ""
    if command in ("init", "config") and flags & {"--set", "--accept", "--models"}:
        return "this changes the charter."
    if command == "hire" and "--allow" in flags:
        return "this gives a hire a permission rule."
    if command == "grant" and member.name in arguments:
        return "this raises the budget."
    return {"resume": "this restarts spending.", "adopt": "this brings a session into the org."}.get(command, "")
