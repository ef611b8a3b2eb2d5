"""A run that nobody attends, and leaving an org, on real sessions."""

import json
import re
import shlex
from pathlib import Path

from nest.rehearsal.demo_story import done, write
from nest.rehearsal.home import NEST, PLUGIN
from nest.rehearsal.script import bash, hang, together
from tests.live.org import becomes


def test_the_manuals_workflow_runs_in_a_fresh_clone_until_its_time_is_up(home):
    """As CI has it: shallow, detached, in a folder that Claude Code has never seen, and with no git identity."""
    (home.repo / "TODO.md").write_text("- [ ] Greet\n- [ ] Never finish\n")
    home.git("add", ".")
    home.git("commit", "--message", "List the work")
    origin, clone, page = home.root / "origin.git", home.root / "runner", home.root / "page.md"
    home.git("clone", "--bare", ".", origin)
    home.git("clone", "--depth=1", origin.as_uri(), clone)
    home.git("checkout", "--detach", cwd=clone)
    for name in (".gitconfig", ".claude.json", ".config/nest/consent.json"):
        (home.path / name).unlink(missing_ok=True)
    home.api.script("task-1", bash("python3 -c 'print(6 * 7)'"), together(write("hi.txt", "Hi\n"), done("Greeted.")))
    home.api.script("task-2", then=hang())
    home.api.script("review-1", "VERDICT: pass")

    manual = (Path(__file__).parents[2] / "docs" / "pull-requests.md").read_text()
    words = shlex.split(re.search(r"(?s)nest (run --unattended --timeout 30m --from.*?)\n +env:", manual)[1])
    words = [{"merge.test=npm test": "merge.test=true"}.get(word, word) for word in words if "npm ci" not in word]
    words[words.index("--branch") + 1] = "result"
    run = home.terminal(*NEST, *words, cwd=clone, env={"GITHUB_STEP_SUMMARY": str(page)})
    home.until(lambda: home.git("ls-tree", "result", "hi.txt", cwd=clone, check=False), "task 1 to land")
    run.press("ctrl-c")
    assert run.wait() == 130
    assert "unattended" in home.api.of("task-1")[1].results[0] and "42" not in home.api.of("task-1")[1].results[0]

    late = home.nest("run", "--unattended", "--timeout", "2s", "--json", cwd=clone, check=False)
    result = json.loads(late.stdout)
    assert late.returncode == 124 and [task["id"] for task in result["landed"] + result["not_landed"]] == [1, 2]
    assert "Its time ran out" in Path(result["summary"]).read_text()
    for line in ("Task 1, Greet (merged, tested", "### Denied", "print(6 * 7)", "Task 2, Never finish"):
        assert line in page.read_text()
    assert not any(row["pid"] for row in home.json("status", cwd=clone)["members"])
    home.nest("pr", cwd=clone)
    assert home.git("show", "result:hi.txt", cwd=origin) == "Hi"


def test_a_join_says_that_it_made_an_org_and_leaving_costs_no_request(home):
    terminal = home.interactive("--plugin-dir", str(PLUGIN))
    terminal.type("/nest:join ann")
    terminal.wait_for("made a new one, team")
    becomes(home, "ann", "idle")
    terminal.type("/nest:leave")
    terminal.wait_for("ann has left the org team")
    assert len(home.api.of("ann")) == 1 and home.json("orgs")["orgs"][0]["state"] == "closed"
