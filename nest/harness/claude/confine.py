"""A PreToolUse hook that keeps a confined member's file tools in its worktree.

The sandbox covers commands alone, and no permission rule can say "everywhere but here". The arguments are the
worktree, and for a member that is not sealed the temporary folder of its commands.
"""

import json
import os
import sys


def objection(tool: str, path: str, tree: str, temporary: str = "") -> str:
    if tool in ("Read", "Grep"):
        # These tools run inside Claude Code, whose environment holds the API key.
        return "nest: /proc cannot be read with this tool" if path == "/" or f"{path}/".startswith("/proc/") else ""
    parts = os.path.relpath(path, tree).split(os.sep)
    if temporary and ".." in parts:
        inside = path.startswith(os.path.join(temporary, ""))
        return "" if inside else f"nest: nothing was written. Write in {tree}, or scratch files in {temporary}."
    # Claude Code asks before an edit of its own files, and a member that is not sealed may ask.
    if {"..", ".git", *(() if temporary else (".claude", ".mcp.json"))}.intersection(parts):
        return f"nest: nothing was written. Write only in {tree}, and not git's or Claude Code's own files."
    return ""


if __name__ == "__main__":
    call = json.load(sys.stdin)
    given = call["tool_input"]
    named = given.get("file_path") or given.get("notebook_path") or given.get("path") or "."
    target = os.path.realpath(os.path.join(call["cwd"], os.path.expanduser(named.strip())))
    if reason := objection(call["tool_name"], target, *sys.argv[1:]):
        answer = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": answer}))
