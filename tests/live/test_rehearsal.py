import json
import os
import re
import sys
import threading

import pytest

from nest.rehearsal.home import Home, RehearsalFailed
from nest.rehearsal.script import bash, costing, error, hang, hold, together, tool

ANN = "You are ann in the nest org acme."
PRINT = ("-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash", "--output-format", "json", "--")


def ask(home, prompt, **options):
    return json.loads(home.claude(*PRINT, prompt, **options).stdout)


def test_a_member_follows_its_script_and_its_requests_are_recorded(home):
    note = home.repo / "note.txt"
    home.api.script(None, "not for a member")
    home.api.script(
        "ann",
        together("Both at once.", bash("echo $((6 * 7))"), tool("Write", file_path=str(note), content="hi")),
        lambda request: f"got {request.results[0]}",
    )
    result = ask(home, ANN)
    first, second = home.api.of("ann")
    assert result["result"] == "got 42"
    assert note.read_text() == "hi"
    assert (first.org, first.session) == ("acme", result["session_id"])
    assert ANN in first.new and ANN in second.text and ANN not in second.new


def test_a_sessions_shell_has_the_real_python_and_no_nest(home):
    home.api.script(None, bash("python3 -c 'import sys; print(sys.version)'; command -v nest || echo none"))
    ask(home, "look around")
    assert home.api.of(None)[1].results == [f"{sys.version}\nnone"]


@pytest.mark.parametrize(("name", "cue"), [(None, ""), ("ann", "please join")])
def test_one_script_serves_a_session_before_and_after_it_joins(home, name, cue):
    home.api.script(name, bash(f"echo {ANN}"), "joined", cue=cue)
    assert ask(home, "please join")["result"] == "joined"
    assert [r.member for r in home.api.requests if r.kind == "turn"] == [None, "ann"]


def test_a_subagent_does_not_take_its_parents_steps(home):
    home.api.script("ann", tool("Agent", description="look", prompt="Look around."), then="parent")
    home.api.script("ann", "found by the subagent", kind="subagent")
    assert ask(home, ANN)["result"] == "parent"
    assert len(home.api.of("ann", "Look around.", kind="subagent")) == 1
    assert home.api.of("ann", "found by the subagent")


def test_a_scripted_error_is_retried_and_scripted_usage_is_billed(home):
    limited = error(429, "rate_limit_error", headers={"retry-after": "1"})
    home.api.script(None, limited, costing("paid", input=7, output=5, cache_read=3, cache_write=2))
    result = ask(home, "hello")
    kinds = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    assert result["result"] == "paid"
    assert [result["usage"][kind] for kind in kinds] == [7, 5, 3, 2]


def test_a_person_types_interrupts_compacts_and_leaves(home):
    gate = threading.Event()
    home.api.script("ann", hold(gate, "first answer"), hang(), "second answer", "third answer")
    terminal = home.interactive()
    terminal.type(ANN)
    home.sent("ann")
    assert "first answer" not in terminal.screen()
    gate.set()
    terminal.wait_for("first answer")
    terminal.type("wait for ever")
    home.sent("ann", "wait for ever")
    terminal.press("esc")
    home.until(lambda: "esc to interrupt" not in terminal.screen())
    terminal.press("ctrl-c")
    terminal.ready().type("日本語 " + "a long line " * 30)
    terminal.wait_for("second answer")
    terminal.type("/compact")
    terminal.wait_for("Compacted")
    terminal.type("a pasted line " * 200)
    terminal.wait_for("third answer")
    terminal.type("/exit")
    assert terminal.wait() == 0
    assert len(home.api.of("ann")) == 4


def test_a_background_session_can_be_attached(home):
    started = home.claude("--bg", "--", ANN).stdout
    home.sent("ann")
    terminal = home.interactive("attach", started.split("backgrounded · ")[1].split()[0])
    terminal.type("typed while attached")
    assert home.sent("ann", "typed while attached").session == home.api.of("ann")[0].session


def test_any_command_runs_on_a_terminal_and_gets_ctrl_c(home):
    terminal = home.terminal("sh", "-c", 'echo Name?; read name; echo "hello $name"; exec cat')
    terminal.wait_for("Name?")
    terminal.type("ann")
    terminal.wait_for("hello ann")
    terminal.press("ctrl-c")
    assert terminal.wait() == -2


def test_leaving_a_home_ends_its_processes_and_no_others(claude, home):
    bystander = home.terminal("cat")
    detach = "import subprocess as s; s.Popen(['sleep', '600'], start_new_session=True, stdout=-3, stderr=-3)"
    with Home(claude) as other:
        other.api.script("ann", hang())
        other.claude("--bg", "--", ANN)
        other.run("python3", "-c", detach)
        other.sent("ann")
        (session,) = json.loads(other.claude("agents", "--json").stdout)
        running = other.processes()
    assert session["pid"] in running
    assert any(command.startswith("sleep 600") for command in running.values())
    states = home.run("ps", "-o", "stat=", "-p", ",".join(map(str, running)), check=False).stdout.split()
    assert [state for state in states if not state.startswith("Z")] == []
    assert not other.root.exists()
    assert bystander.process.poll() is None


def test_an_untrusted_home_with_no_commit(make_home):
    home = make_home(commit=False, trusted=False)
    assert home.git("rev-list", "--all") == ""
    assert "not trusted" in home.claude("--bg", "--", "hello", check=False).stderr


def test_a_wait_that_fails_shows_requests_logs_and_screens(home):
    ask(home, ANN)
    os.makedirs(home.repo / ".git/nest/acme")
    (home.repo / ".git/nest/acme/steward.log").write_text("the steward's last words\n")
    home.terminal("echo", "on the screen").wait()
    with pytest.raises(RehearsalFailed, match="bob to be sent 'news'") as failure:
        home.sent("bob", "news", timeout=0)
    for evidence in ("turn of ann", "the steward's last words", "on the screen"):
        assert evidence in failure.value.details


def test_a_script_that_raises_fails_the_wait_at_once(claude):
    with Home(claude) as home, pytest.raises(RehearsalFailed, match="a script raised") as failure:
        home.api.script(None, lambda request: request.results[0])
        home.interactive().type("hello")
        home.sent("nobody")
    assert "IndexError" in failure.value.details


def test_the_screen_stays_true_while_a_named_session_scrolls(home):
    turns = [[f"turn {turn} item {item}" for item in range(30)] for turn in range(5)]
    home.api.script(None, *("\n".join(f"- {line}" for line in lines) for lines in turns))
    terminal = home.interactive("--name", "ann")
    for lines in turns:
        terminal.type("go on")
        terminal.wait_for("".join(f"- {line}" for line in lines))
    assert re.findall(r"turn \d item \d+", terminal.screen())[-60:] == turns[3] + turns[4]
