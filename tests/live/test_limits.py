"""What a hire is started with, and what holds whatever its hooks do."""

import json

from nest.rehearsal.script import bash, tool
from tests.live.org import found, hire, member


def test_a_hire_carries_no_tool_that_it_must_not_use(home):
    home.interactive("--model", "sonnet").type("A bare session.")
    bare = home.sent(None, "A bare session.")
    found(home)
    done = bash("touch made.txt"), bash("nest report --status done --summary Made")
    home.api.script("ann", tool("EnterWorktree", name="elsewhere"), tool("EnterPlanMode"), *done)

    hire(home, "ann", "--model", "sonnet")

    home.until((home.repo / "made.txt").exists, "the work to land")
    first, *later = home.api.of("ann")
    assert len(json.dumps(first.body)) <= 0.8 * len(json.dumps(bare.body))
    assert all("No such tool available" in request.results[0] for request in later[:2])
    assert ".claude" not in home.git("worktree", "list") and member(home, "ann")["health"] in ("ok", "idle")
