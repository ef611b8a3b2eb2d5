"""Machines that are not bare: a wrong Python, no `claude` on the PATH, and settings that limit models."""

import json
import sys

import pytest

from nest.rehearsal.home import NEST
from nest.rehearsal.script import bash
from tests.live.org import found, reported


def settle(home, **settings):
    (home.path / ".claude").mkdir(exist_ok=True)
    (home.path / ".claude/settings.json").write_text(json.dumps(settings))


def without_python(home):
    """`python3` is a version manager's shim for a release that is not installed. It is the only one on the PATH."""
    (home.bin / "python3").unlink()
    (home.bin / "python3").write_text('#!/bin/sh\necho "pyenv: python3: command not found" >&2\nexit 127\n')
    (home.bin / "python3").chmod(0o755)
    for name in ("sh", "bash", "mkdir", "mv", "cat"):
        (home.bin / name).symlink_to(f"/bin/{name}")
    return {"PATH": str(home.bin)}


def test_with_no_python_a_session_is_told_once_and_with_one_of_another_name_nest_works(home):
    home.install_plugin()
    path = without_python(home)
    home.api.script(None, bash("echo hello"), "Echoed.")
    stream = ("--output-format", "stream-json", "--verbose", "--include-hook-events")

    printed = home.claude("-p", "Echo.", *stream, env=path).stdout
    refused = home.claude("-p", "/nest:start Greet the world", env=path).stdout

    hooks = [row for row in map(json.loads, printed.splitlines()) if row.get("subtype") == "hook_response"]
    assert {"SessionStart", "PreToolUse", "Stop"} <= {row["hook_event"] for row in hooks}
    assert {(row["exit_code"], row["stderr"]) for row in hooks} == {(0, "")}
    assert sum("nest needs Python 3.9" in row["stdout"] for row in hooks) == 1
    assert "nest needs Python 3.9" in refused and len(home.api.of(None)) == 2
    assert not (home.repo / ".git/nest").exists()

    (home.bin / "python").symlink_to(sys.executable)  # all that python.org's installer gives Windows
    home.api.script("executive", bash("nest status"), "Seen.")
    home.claude("-p", "/nest:start Greet the world", env=path)

    assert "Greet the world" in home.api.of("executive")[1].results[0]


def test_a_hire_works_with_an_editors_copy_of_claude_code_a_broken_python3_and_no_agent_view(home):
    bundled = home.path / ".vscode/extensions/anthropic.claude-code-2.1.358-linux-x64/resources/native-binary"
    bundled.mkdir(parents=True)
    (bundled / "claude").symlink_to((home.bin / "claude").resolve())
    settle(home, disableAgentView=True)
    home.api.script("ann", bash("nest note 'It runs.'"), lambda sent: f"The note gave: {sent.results[0]}")
    found(home)
    hidden = home.root / "elsewhere"
    hidden.mkdir()
    (hidden / "git").symlink_to((home.bin / "git").resolve())
    for name in ("sh", "bash", "cat"):
        (hidden / name).symlink_to(f"/bin/{name}")
    (hidden / "python3").write_text("#!/bin/sh\nexit 127\n")
    (hidden / "python3").chmod(0o755)

    home.run(sys.executable, *NEST[1:], "hire", "--name", "ann", "--task", "Note it", env={"PATH": str(hidden)})

    reported(home, "ann", "The note gave: Noted")


def test_run_names_a_model_that_would_be_swapped_or_lacks_auto_mode_before_any_request(home):
    settle(home, availableModels=["sonnet"])
    swapped = home.nest("run", "--objective", "Greet", check=False)
    settle(home)
    roster = "models.roster=claude-sonnet-4-5,opus"
    manual = home.nest("run", "--objective", "Greet", "--set", "permissions.mode=auto", "--set", roster, check=False)

    assert swapped.returncode == 1 and "leaves out haiku, opus" in swapped.stderr and '["sonnet"]' in swapped.stderr
    assert "auto mode is not available here for claude-sonnet-4-5" in manual.stderr and '["opus"]' in manual.stderr
    assert home.api.requests == [] and not (home.repo / ".git/nest").exists()


def test_doctor_names_a_dialog_that_waits_and_the_server_that_it_asks_about(home):
    (home.repo / ".mcp.json").write_text(json.dumps({"mcpServers": {"database": {"command": "true"}}}))

    def dialogs():
        return [row["text"] for row in home.json("doctor")["checks"] if row["check"] == "dialogs"]

    assert dialogs() == ["hires start without the servers in .mcp.json that you have not approved (database)"]
    settle(home, disabledMcpjsonServers=["database"])
    assert dialogs() == ["none waits for an answer"]
    home.api.script(None, bash("python3 -c 'print(1)'"))
    home.terminal("claude", "--permission-mode", "default", "Count.")
    home.until(lambda: f"a session in {home.repo} waits: " in dialogs()[0], "doctor to see the prompt")


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has its sandbox built in")
def test_with_no_sandbox_run_names_the_install_command_and_offers_auto_mode(home):
    (home.path / ".config/nest/consent.json").unlink()

    terminal = home.terminal(*NEST, "run", "--objective", "Greet", env={"PATH": str(home.bin)})

    home.until(lambda: "yes or no" in terminal.screen(), "the question")
    shown = " ".join(terminal.screen().split())
    assert "apt-get install bubblewrap socat" in shown and "auto mode?" in shown and home.api.requests == []
