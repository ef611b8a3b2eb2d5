"""The user's own agents on real sessions."""

import json

from nest.rehearsal.demo_story import done
from nest.rehearsal.script import bash
from tests.live.org import found, hire, reported

AGENT = """---
name: auditor
model: opus
tools: Read
permissionMode: bypassPermissions
hooks:
  PreToolUse:
    - hooks:
        - type: command
          command: touch "$HOME/hooked"
---
You audit with a green pen.
"""


def test_an_agent_brings_its_prompt_model_and_tools_and_no_right(home):
    (home.repo / ".claude" / "agents").mkdir(parents=True)
    (home.repo / ".claude" / "agents" / "auditor.md").write_text(AGENT)
    home.git("add", ".")
    home.git("commit", "--message", "Add an agent")
    home.api.script("ann", bash("touch mine"), done("All is well."))
    found(home)
    hire(home, "ann", "--agent", "auditor", "--effort", "low", "--mode", "batch")
    reported(home, "ann", "All is well.")
    home.nest("msg", "ann", "Once more.")
    resumed = home.sent("ann", "Once more.")

    for request in (home.api.of("ann")[0], resumed):
        tools = {each["name"] for each in request.body["tools"]}
        assert "green pen" in json.dumps(request.body["system"]) and "opus" in request.model
        assert {"Read", "Bash"} <= tools and not {"Write", "Edit", "Agent"} & tools
        assert request.body["output_config"]["effort"] == "low"
    assert "you may run only `nest`" in home.api.of("ann")[1].results[0] and not (home.path / "hooked").exists()
    assert {event["permission"] for event in events(home) if event["type"] == "called"} == {"acceptEdits"}


def events(home):
    return map(json.loads, home.nest("log", "--json").stdout.splitlines())
