"""An org on the real Claude Code: hiring, reporting and waking, with nobody told to do any of it."""

import json
import re

from nest.rehearsal.home import NEST, PLUGIN
from nest.rehearsal.script import bash
from tests.live.org import after_the_hire, at_rest, becomes, found, gated, hire, inbox, member, reported


def test_a_result_travels_up_two_levels_with_no_keystroke(home):
    home.install_plugin()
    home.api.script("executive", bash("nest hire --name lead --task 'Find the answer'"), "Waiting.", "It is 42.")
    home.api.script("lead", bash("nest hire --name digger --task 'Dig for it'"), "Waiting.", "My digger found 42.")
    home.api.script("digger", after_the_hire(home, "The answer is 42."))
    terminal = home.interactive("--permission-mode", "acceptEdits")

    terminal.type("/nest:start Answer the question")

    assert "The answer is 42." in home.sent("lead", 'from="digger"').new
    assert "My digger found 42." in home.sent("executive", "found 42").new
    terminal.wait_for("It is 42.")
    at_rest(home)
    assert not any("nest report" in event.get("action", "") for event in events(home))
    tree = [(row["name"], row["supervisor"], row["tier"]) for row in home.json("status")["members"]]
    assert tree == [("executive", "human", "executive"), ("lead", "executive", "manager"), ("digger", "lead", "staff")]


def events(home):
    return [json.loads(line) for line in home.nest("log", "--json").stdout.splitlines()]


def test_three_open_terminals_join_and_report(home):
    home.install_plugin()
    names = ["api", "docs", "ui"]
    terminals = {name: home.interactive() for name in names}
    for name, terminal in terminals.items():
        home.api.script(name, "Joined.", f"The {name} work is finished.")
        terminal.type(f"/nest:join {name}")
    for name, terminal in terminals.items():
        terminal.wait_for("Joined.")
        terminal.ready().type("Do your part")
        reported(home, name, f"The {name} work is finished.")

    assert sorted((row["name"], row["supervisor"]) for row in home.json("status")["members"]) == [
        (name, "human") for name in names
    ]
    assert all(name in home.nest("status").stdout for name in names)
    assert "nest" not in home.api.of("api")[1].new  # a quiet turn gets no text


def test_a_wrong_slash_command_costs_no_request_and_makes_no_org(home):
    home.install_plugin()
    terminal = home.interactive()

    terminal.type("/nest:join ../api")

    terminal.wait_for("cannot be a name")
    assert home.api.of(None) == []
    assert not (home.repo / ".git" / "nest").exists()


def test_an_open_session_is_adopted_and_briefed_at_its_next_turn(home):
    home.install_plugin()
    session = "0b7c9a52-6f0e-4c1d-9a53-2f4e8d1c7b60"
    terminal = home.interactive("--session-id", session)
    found(home)
    home.api.script("api", "Adopted and done.")

    home.nest("adopt", session, "--name", "api")
    home.nest("msg", "api", "Welcome aboard.")

    assert "You are api in the nest org acme" in home.sent("api", "Welcome aboard.").new
    reported(home, "api", "Adopted and done.")
    terminal.wait_for("Adopted and done.")


def test_the_brief_comes_back_after_compaction_clear_and_resume(home):
    home.install_plugin()
    home.api.script("executive", bash("nest hire --name ann --task Greet"), "Waiting.")
    terminal = home.interactive()
    terminal.type("/nest:start Greet the world")
    home.sent("executive", 'from="ann"')

    def starts():
        return sum(event["type"] == "bound" and event["member"] == "executive" for event in events(home))

    def briefed(terminal, prompt):
        terminal.ready().type(prompt)
        request = home.sent("executive", prompt)
        at_rest(home)
        return all(part in request.new for part in ("You are executive", "Greet the world", "Your team: ann"))

    at_rest(home)
    terminal.ready().type("/compact")
    terminal.wait_for("Compacted")
    assert briefed(terminal, "after compaction")

    before = starts()
    terminal.ready().type("/clear")
    home.until(lambda: starts() > before, "the new session to be bound")
    assert briefed(terminal, "after clear")

    terminal.ready().type("/exit")
    terminal.wait()
    home.nest("msg", "executive", "While you were away.")
    resumed = home.interactive("--resume", member(home, "executive")["session"])
    assert "You are executive" in home.sent("executive", "While you were away.").text.rpartition("after clear")[2]
    at_rest(home)
    resumed.wait_for("after clear")


def test_mail_arrives_in_the_middle_of_a_turn(home):
    step, go = gated(bash("ls"))
    found(home)
    home.api.script("ann", step, bash("ls -a"), "Done.")
    hire(home, "ann")
    home.sent("ann")

    home.nest("msg", "ann", "Use the other flag.")
    go()

    assert home.sent("ann", "Use the other flag.") is home.api.of("ann")[1]
    at_rest(home)
    assert len(home.api.of("ann")) == 3


def test_a_long_report_is_cut_with_a_command_that_reads_the_rest(home):
    def read_the_rest(request):
        return bash(re.search(r"`(nest inbox --id \d+)`", request.new)[1])

    found(home)
    home.api.script("boss", bash("nest hire --name ann --task Greet"), "Waiting.", read_the_rest)
    home.api.script("ann", after_the_hire(home, "START " + "\N{BIRD}" * 6000 + " END"))
    hire(home, "boss")

    cut = home.sent("boss", "START")

    assert " END" not in cut.new
    assert cut.new.count("\N{BIRD}") > 4000
    assert "\N{BIRD} END" in home.sent("boss", " END").results[0]


def test_a_member_may_refuse_to_retire_and_then_retires(home):
    found(home)
    home.api.script("ann", "Hello.", bash("nest retire ann --refuse 'The tests still run.'"), "Staying.", "Bye.")
    hire(home, "ann")
    pid = becomes(home, "ann", "idle")["pid"]

    home.nest("retire", "ann")
    reported(home, "ann", "Staying.")
    assert ("ann", "I will not retire: The tests still run.") in inbox(home)
    assert "ann" in home.nest("close", check=False).stderr

    home.nest("retire", "ann")
    becomes(home, "ann", "retired")
    home.until(lambda: pid not in home.processes(), "its process to end")
    home.nest("close")


def test_attach_opens_the_members_own_session(home):
    found(home)
    home.api.script("ann", "Hello from ann.")
    hire(home, "ann")
    becomes(home, "ann", "idle")

    terminal = home.terminal(*NEST, "attach", "ann")

    terminal.wait_for("Hello from ann.")
    terminal.ready().type("A word from the person")
    home.sent("ann", "A word from the person")


def test_with_no_org_the_hooks_show_nothing_and_leave_nothing(home):
    home.install_plugin()
    home.api.script(None, bash("ls"), "Finished.")
    before = set(home.repo.rglob("*"))
    terminal = home.interactive()

    terminal.type("Look around")
    terminal.wait_for("Finished.")

    assert ["hook additional context" in request.text for request in home.api.of(None)] == [False, False]
    assert set(home.repo.rglob("*")) == before
    home.until(lambda: not any("wait.py" in line for line in home.processes().values()), "no hook to be left")


def test_the_plugin_and_its_marketplace_pass_strict_validation(home):
    for manifest in ("plugin.json", "marketplace.json"):
        assert "passed" in home.claude("plugin", "validate", "--strict", PLUGIN / ".claude-plugin" / manifest).stdout
