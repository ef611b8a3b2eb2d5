"""The README's commands, in its order and as it spells them."""

import json
import re
import shlex
import sys

from nest.rehearsal.home import PLUGIN
from nest.rehearsal.script import bash, tool
from tests.live.org import at_rest, reported

PLAN = {"test": "test -f README.md", "tasks": [{"title": "Write the export"}]}


def blocks():
    text = (PLUGIN / "README.md").read_text()
    return [block.splitlines() for block in re.findall(r"^```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL)]


def test_the_first_two_commands_are_the_demo_and_the_tests():
    """tests/live/test_demo.py runs the one, and the other is running."""
    assert [shlex.split(line, comments=True) for line in blocks()[0]] == [
        ["python3", "-m", "nest", "demo"],
        ["tests/run"],
    ]


def test_the_rest_do_what_it_says(home):
    _, install, [join], small, [run], [start], later = blocks()
    (home.bin / "nest").write_text(f'#!/bin/sh\nexec {sys.executable} "{PLUGIN}/nest/__main__.py" "$@"\n')
    (home.bin / "nest").chmod(0o755)

    def shell(lines, **options):
        return [home.run("sh", "-c", line, **options).stdout for line in lines]

    shell(install, cwd=PLUGIN)
    home.api.script("api", "The routes are written.")
    session = home.interactive()
    session.type(join)
    reported(home, "api", "The routes are written.")
    status, inbox, _ = shell(small[:3])
    assert "api" in status and "The routes are written." in inbox
    home.sent("api", "The schema moved")
    at_rest(home)
    shell(small[3:])

    def write(request):
        return tool("Write", file_path="export.py", content="")

    home.api.script("executive", bash(f"nest plan - <<'EOF'\n{json.dumps(PLAN)}\nEOF"), "It exports.")
    home.api.script("task-2", write, bash("nest report --status done --summary Written"))
    terminal = home.terminal("sh", "-c", run)
    terminal.wait_for("Approve it")
    terminal.press("yes", "enter")
    assert terminal.wait() == 0
    assert "merged, tested" in terminal.screen() and (home.repo / "export.py").exists()

    home.api.script("executive", "I am the executive.")
    session.ready().type(start)
    reported(home, "executive", "I am the executive.")
    standup, ledger, halt = shell(later)
    assert ("I am the executive." in standup, "of $10.00" in ledger, "Halted" in halt) == (True, True, True)
