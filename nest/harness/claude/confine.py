"""A PreToolUse hook that keeps a sealed member's file tools in its worktree, the only argument.

The sandbox covers commands alone, and no permission rule can say "everywhere but here".
"""

import json
import os
import sys


def objection(tree: str, tool: str, path: str) -> str:
    if tool in ("Read", "Grep"):
        # These tools run inside Claude Code, whose environment holds the API key.
        return "a sealed member cannot read /proc" if path == "/" or f"{path}/".startswith("/proc/") else ""
    parts = os.path.relpath(path, tree).split(os.sep)
    if {"..", ".git", ".claude", ".mcp.json"}.intersection(parts):
        return f"a sealed member writes only in {tree}, and not git's or Claude Code's own files"
    return ""


if __name__ == "__main__":
    call = json.load(sys.stdin)
    given = call["tool_input"]
    named = given.get("file_path") or given.get("notebook_path") or given.get("path") or "."
    target = os.path.realpath(os.path.join(call["cwd"], os.path.expanduser(named.strip())))
    sys.exit(objection(sys.argv[1], call["tool_name"], target) or None)
