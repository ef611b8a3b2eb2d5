"""Claude Code's command line. docs/claude-code.md has the facts behind each flag."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import time
from typing import Any

from nest.errors import Refused
from nest.harness import Launch, Occupant, launching
from nest.harness.claude import sandbox as claude_sandbox
from nest.store import files, place, processes
from nest.workspace import seal

PACKAGE = "@anthropic-ai/claude-code"
# Variables that only its sessions' hooks and commands have.
SESSION_MARKS = (
    r"CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|ENV_FILE|JOB_DIR|PROJECT_DIR|PLUGIN_(ROOT|DATA)|BG_.*)"
    r"|CLAUDE_CODE_(SESSION_.*|CHILD_.*|MESSAGING_.*|ENTRYPOINT|EXECPATH|SSE_PORT|STARTER_.*)"
)
# Tools that take a hire out of its worktree, its budget or its chain of command, or that need a person to be
# there. A tool that is denied by its bare name is left out of every request.
UNFIT_TOOLS = (
    *("EnterWorktree", "ExitWorktree", "EnterPlanMode", "ExitPlanMode", "ReportFindings", "ListAgents", "Workflow"),
    *("ScheduleWakeup", "CronCreate", "CronDelete", "CronList", "RemoteTrigger", "PushNotification"),
)


def refuses(terms: Launch) -> str:
    launching.program("claude", PACKAGE)
    return seal.unavailable() if terms.sealed else ""


def _settings(launch: Launch) -> dict[str, Any]:
    """The background service gives every session its first caller's environment, so ours travels here."""
    settings: dict[str, Any] = {}
    if launch.sealed:
        settings = claude_sandbox.settings(launch.cwd, launch.common, launch.post, os.environ, launch.branch)
    variables = {"NEST_TICKET": launch.ticket, "NEST_POST": launch.post, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "1000"}
    settings.setdefault("env", {}).update(variables)
    settings.setdefault("permissions", {}).setdefault("allow", []).extend(launch.allow)
    settings["permissions"].setdefault("deny", []).extend(UNFIT_TOOLS)
    settings["worktree"] = {"bgIsolation": "none"}
    settings["statusLine"] = {
        "type": "command",
        "command": shlex.join([*place.nest_command(launch.plugin), "statusline"]),
    }
    return settings


def start(launch: Launch) -> tuple[int, str]:
    claude, settings = launching.program("claude", PACKAGE), os.path.join(launch.folder, "settings.json")
    files.write_json(settings, _settings(launch))
    flags = [f"--model={launch.model}", "--permission-mode", launch.permission]
    flags += ["--plugin-dir", launch.plugin, "--settings", settings]
    flags += claude_sandbox.FLAGS if launch.sealed else ()
    resume = ["--resume", launch.session] if launch.session else []
    if launch.mode == "batch":
        return launching.detach([claude, "-p", *flags, *resume], launch, {}), ""
    if resume:
        _await_exit(claude, launch)
    # A background session keeps its flags, and resuming it with any would start a copy.
    code, output = _run([claude, "--bg", *(resume or ["--name", launch.name, *flags])], launch.cwd, launch.prompt)
    started = re.search(r"^backgrounded\W+(\w+)", output, re.MULTILINE)
    if code or not started:
        if "not trusted" in output:
            raise Refused("Claude Code does not trust this folder; run `claude` in it once and accept")
        raise Refused(f"Claude Code did not start: {' '.join(output.split())[-400:] or f'exit code {code}'}")
    if resume and "started a copy" in output:
        stop(Occupant(job=started[1]))
        raise Refused("Claude Code still had the session running, and started a copy, which was stopped")
    return 0, started[1]


def _await_exit(claude: str, launch: Launch) -> None:
    """`claude stop` returns before a slow process has ended, and resuming then starts a copy with none of its flags."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        listing = _run([claude, "agents", "--json"], launch.cwd, "")[1]
        row = re.search(rf'"id": *"(\w+)"[^{{}}]*"sessionId": *"{re.escape(launch.session)}"', listing)
        if not row:
            return
        stop(Occupant(job=row[1]))
    raise Refused("Claude Code could not stop the session's earlier process")


def stop(member: Occupant) -> None:
    """The service restarts a background session that was only killed, even one that is already dead."""
    if member.job:
        _run([launching.program("claude", PACKAGE), "stop", member.job], os.path.expanduser("~"), "")
    processes.end(member.pid, member.birth)


def _run(command: list[str], cwd: str, prompt: str) -> tuple[int, str]:
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            input=prompt.encode(errors="replace"),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=60,
            check=False,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        return 1, "it did not answer within a minute"
    return done.returncode, re.sub(r"\x1b\[[0-9;]*m", "", done.stdout.decode(errors="replace"))
