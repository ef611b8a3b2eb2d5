"""Starting members on the real Claude Code, past each trap in its command line."""

from pathlib import Path

import pytest

from nest.rehearsal.script import bash, tool
from tests.live.org import after_the_hire, at_rest, becomes, found, gated, hire, inbox, member, reported
from tests.steps import results

AWKWARD = "--help 'single' \"double\" $(touch x) `y` \\ \n\tnaïve 日本語 עברית \N{BIRD}\n"


def test_a_hire_is_bound_to_the_session_id_that_claude_code_chose(home):
    found(home)

    hired = home.json("hire", "--name", "ann", "--task", "Greet")

    assert hired["session"] == home.sent("ann").session == member(home, "ann")["session"]


def test_the_leaked_environment_makes_no_session_someone_else(home):
    home.install_plugin()
    found(home)
    for name in ("ann", "bob"):
        home.api.script(name, bash(f"nest heartbeat --note 'I am {name}'"), f"This is {name}.")
        hire(home, name)
        reported(home, name, f"This is {name}.")
    ticket = (home.repo / ".git/nest/acme/members/ann/settings.json").read_text().split('"NEST_TICKET": "')[1][:32]
    home.api.script(None, bash("nest inbox"), "A stranger.")

    settings = f'{{"env": {{"NEST_TICKET": "{ticket}"}}, "permissions": {{"allow": ["Bash(nest inbox)"]}}}}'
    home.claude("--bg", "--permission-mode", "manual", "--settings", settings, "--", "Unrelated work")

    assert "hook additional context" not in home.sent(None, "no member of the org").text
    assert inbox(home) == [("ann", "This is ann."), ("bob", "This is bob.")]
    assert "bob heartbeat I am bob" in home.nest("log").stdout


@pytest.mark.parametrize("mode", ["bg", "batch"])
def test_hires_three_deep_get_hooks_and_the_permission_mode_with_no_plugin_installed(home, mode):
    found(home, "permissions.mode=default")
    home.api.script("top", bash(f"nest hire --name lead --task Lead --mode {mode}"), "Waiting.", "Top has it.")
    home.api.script("lead", bash(f"nest hire --name digger --task Dig --mode {mode}"), "Waiting.", "Lead has it.")
    home.api.script("digger", bash("nest hire --name deeper --task Dig"), after_the_hire(home, "Digger has it."))

    hire(home, "top", "--mode", mode)

    reported(home, "top", "Top has it.")
    assert "limits.max_depth" in home.api.of("digger")[1].results[0]
    assert home.api.of("lead", "Digger has it.") and home.api.of("top", "Lead has it.")
    modes = home.nest("log", "--json", "--search", "prompted").stdout.splitlines()
    assert len(modes) == 5 and all('"permission": "default"' in line for line in modes)


@pytest.mark.parametrize("mode", ["bg", "batch"])
def test_a_long_awkward_task_arrives_whole_beside_a_rule_and_a_short_brief(home, mode):
    task = AWKWARD + "word " * 20_000 + "THE END"
    home.nest("init", "--objective", "-", stdin="Objective " * 2000 + AWKWARD)
    home.api.script("ann", bash("python3 -c 'print(6 * 7)'"))

    options = ("--mode", mode, "--allow", "Bash(python3 *)", "--role", "long " * 500)
    home.nest("hire", "--name", "ann", "--task", "-", *options, stdin=task)

    first = home.sent("ann")
    assert f'<task id="1" from="human">\n{task}\n</task>' in first.new
    assert f'<objective from="human">\n{"Objective " * 2000 + AWKWARD}\n</objective>' in first.new
    brief = first.new.partition("SessionStart hook additional context:")[2].partition(" skill.")[0]
    assert 50 < len(brief.split()) < 500
    assert results(home, 1) == ["42"]


def test_a_hire_in_a_repository_with_no_commit_writes_in_the_checkout_despite_the_worktree_guard(make_home):
    home = make_home(commit=False)
    found(home)
    write = tool("Write", file_path=str(home.repo / "hello.txt"), content="Hello")
    home.api.script("ann", write, bash("nest report --status done --summary Written"))

    hire(home, "ann")

    home.until(lambda: home.json("task", "list")["tasks"][0]["state"] == "finalized", "the task to end")
    assert (home.repo / "hello.txt").read_text() == "Hello"
    assert home.git("for-each-ref") == ""


def test_a_hire_works_in_its_own_worktree_and_is_told_what_it_lacks(home):
    (home.repo / "draft.txt").write_text("Not committed.")
    found(home)
    home.api.script("ann", bash("pwd && ls"))

    said = hire(home, "ann").stdout

    assert "draft.txt" in said
    tree = Path(member(home, "ann")["cwd"])
    assert home.sent("ann", "README.md").text and home.until(lambda: home.api.of("ann")[1:])[0].results == [
        f"{tree}\nREADME.md"
    ]
    assert tree != home.repo


def test_an_untrusted_folder_fails_the_hire_and_frees_its_place(make_home):
    home = make_home(trusted=False)
    found(home, "limits.max_members=1")

    failed = hire(home, "ann", check=False)

    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
    assert "does not trust this folder" in failed.stderr
    assert home.json("status")["members"] == inbox(home) == []
    assert len(home.git("worktree", "list").splitlines()) == 1
    hire(home, "ann", "--mode", "batch")


@pytest.mark.parametrize("script", ["echo broken install >&2; exit 3", "[ $1 = daemon ] || exec sleep 600"])
def test_a_launcher_that_exits_or_never_starts_a_session_fails_the_hire(home, script):
    (home.bin / "claude").unlink()
    (home.bin / "claude").write_text(f"#!/bin/sh\n[ $1 = --version ] && echo 2.1.358 && exit\n{script}\n")
    (home.bin / "claude").chmod(0o755)
    found(home, "stall.start=2s")

    failed = hire(home, "ann", check=False)

    assert "broken install" in failed.stderr or "never reached its first prompt" in failed.stderr
    assert home.json("ledger")["members"] == []


def test_a_queue_of_one_place_does_not_deadlock_on_waiting_managers(home):
    step, go = gated(bash("nest hire --name lead --task Lead"))
    found(home, "limits.max_concurrent=1")
    home.api.script("top", step, "Waiting.", "Top has it.")
    home.api.script("lead", bash("nest hire --name digger --task Dig"), "Waiting.", "Lead has it.")
    hire(home, "top")
    assert "queued" in hire(home, "other").stdout
    assert member(home, "other")["health"] == "queued"

    go()

    reported(home, "top", "Top has it.")
    becomes(home, "other", "idle")
    at_rest(home)


def test_nestjs_stays_usable_in_a_session(home):
    other = home.bin / "nest"
    other.write_text('#!/bin/sh\necho "NestJS got $*"\n')
    other.chmod(0o755)
    found(home)
    home.api.script("ann", bash("nest build api"), bash("nest task list"))

    hire(home, "ann", "--allow", "Bash(nest build *)")

    home.sent("ann", "NestJS got build api")
    assert "in_progress" in home.until(lambda: home.api.of("ann")[2:])[0].results[0]
