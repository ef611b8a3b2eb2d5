"""A plan lands as a commit for each task, and one is undone after the org has closed."""

import json

from nest.rehearsal.script import bash
from tests.live.org import found

PLAN = {"tasks": [{"title": "Add the greeting"}, {"title": "Add the farewell", "after": [1]}]}


def test_a_task_is_read_and_undone_with_no_model(home):
    commits = "echo helo > hello && git add . && git commit -m wip && echo hello > hello && git commit -am 'fix typo'"
    home.api.script("task-1", bash(f"{commits} && nest report --status done --summary 'It says hello.'"))
    home.api.script("task-2", bash("echo bye > bye && nest report --status done --summary 'It says bye.'"))
    found(home, "merge.test=! grep -s helo hello", "permissions.allow=Bash")
    home.nest("approve", str(home.json("plan", "-", stdin=json.dumps(PLAN))["id"]))
    home.until(lambda: [task["stage"] for task in home.json("task", "list")["tasks"]] == ["landed"] * 2, "both to land")
    home.nest("close", "--force")
    requests = len(home.api.requests)
    assert "+hello" in home.nest("diff", "1").stdout and "2 files changed" in home.nest("diff", "--stat").stdout

    said = home.nest("undo", "1").stdout

    assert "Add the farewell (finalized; it came after)" in said and "Task 1 is undone (merged, tested)" in said
    assert home.git("log", "--format=%s").splitlines() == [
        'Revert "Add the greeting"', "Add the farewell", "Add the greeting", "Start the project",
    ]  # fmt: skip
    assert home.git("log", "-1", "--format=%b", "main~2").endswith("<noreply@anthropic.com>\nNest-Task: acme/1")
    assert sorted(path.name for path in home.repo.glob("[a-z]*")) == ["bye"] and not home.git("status", "--porcelain")
    assert len(home.api.requests) == requests and len(home.git("worktree", "list").splitlines()) == 1
