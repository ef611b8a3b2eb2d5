"""From a checklist, through review, to a pushed branch."""

import re
from pathlib import Path

from nest.rehearsal.demo_story import done, rewrite, write
from nest.rehearsal.home import NEST
from nest.rehearsal.script import bash, together, tool

TODO = "- [x] Set up\n- [ ] Add is_leap(year)\n  In leap.py. 1900 is no leap year.\n"
WRONG = "def is_leap(year):\n    return year % 4 == 0\n"
RIGHT = "def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"
FINDING = "leap.py:2 gives True for 1900, and should give False."


def test_a_checklist_goes_through_an_agents_rejection_and_a_humans_approval_to_a_pushed_branch(home):
    origin = home.root / "origin.git"
    home.git("clone", "--bare", ".", origin)
    home.git("remote", "add", "origin", origin)
    (home.repo / "TODO.md").write_text(TODO)
    before = home.git("rev-parse", "HEAD")
    home.api.script(
        "task-1",
        together(write("leap.py", WRONG), done("Trust me: centuries do not matter.")),
        together(rewrite("leap.py", RIGHT), done("Centuries are handled.")),
    )
    looks = together(tool("Read", file_path="leap.py"), write("leap.py", RIGHT), bash("git log"))
    home.api.script("review-1", looks, f"{FINDING}\nVERDICT: send back")
    home.api.script("review-1-2", "1900 and 2000 are right.\n\n**VERDICT: pass**")

    options = ("--from", "TODO.md", "--branch", "leap", "--review", "both", "--set", "merge.test=test -e README.md")
    terminal = home.terminal(*NEST, "run", *options, "--set", "permissions.shell=ask")
    terminal.wait_for("Land it?")
    for shown in ("Centuries are handled.", "review-1-2 passed it", "leap.py | 2 ++", "year % 400"):
        terminal.wait_for(shown)
    assert home.git("rev-parse", "leap") == before
    terminal.press("y", "enter")
    assert terminal.wait() == 0

    first, second = home.api.of("review-1")
    assert "1900 is no leap year" in first.text and "+    return year % 4 == 0" in first.text
    assert "Trust me" not in second.text and "read-only" in second.results[1]
    assert FINDING in home.api.of("task-1", "sent back from review")[0].new
    assert len({request.session for request in home.api.of("task-1")}) == 1
    (only,) = home.api.of("review-1-2")  # a verdict costs one request
    assert FINDING in only.text and only.session != first.session

    pushed = home.json("pr")
    assert home.git("show", "leap:leap.py", cwd=origin) == RIGHT.strip() and pushed["branch"] == "leap"
    assert re.search(
        r"(?s)Review: review-1 sent.*review-1-2 passed.*human passed", Path(pushed["body_file"]).read_text()
    )
    assert (home.git("rev-parse", "HEAD"), home.git("status", "--porcelain")) == (before, "?? TODO.md")
