"""Halting an org, and carrying on after a halt, a closed terminal or a reboot."""

import os
import signal
import threading

from nest.org import events
from nest.rehearsal import processes
from nest.rehearsal.script import bash, hang, hold
from tests.live.watch import Watch


def test_a_halt_ends_every_hire_and_its_commands_and_a_resume_loses_nothing(home):
    org = Watch(home)
    home.api.script("bob", hang(), "Bob is through.")
    org.hire("bob", "--mode", "batch")
    org.supervised("ann", bash("touch half.txt"), bash("sleep 600"), bash("ls"), "Ann is through.")
    command, before = org.noted("sleep 600"), org.member("ann")
    org.rests("boss")
    home.nest("msg", "ann", "Mind the gap.")

    assert sorted(home.json("halt")["stopped"]) == ["ann", "bob", "boss"]

    assert org.running("ann") == org.running("bob") == org.running("boss") == []
    asked = len(home.api.of("ann") + home.api.of("bob") + home.api.of("boss"))
    org.rests()
    assert command not in home.processes()
    assert org.listed() == []
    assert len(home.api.of("ann") + home.api.of("bob") + home.api.of("boss")) == asked

    home.nest("resume")

    assert home.sent("ann", "Mind the gap.").session == before.session.id
    home.sent("ann", "half.txt")
    home.sent("boss", "Ann is through.")
    org.human_gets("Bob is through.")
    assert org.events("faulted") == org.alerts() == []


def test_a_halt_or_a_killed_steward_ends_the_merge_test_and_the_work_still_lands(home):
    go = home.root / "go"
    org = Watch(home, f"merge.test=test -e '{go}' || sleep 600")
    home.api.script("ann", bash("touch new.txt"), bash("nest report --status done --summary 'Added it.'"))
    org.hire("ann")
    first = org.noted("sleep 600")

    os.kill(org.steward(), signal.SIGKILL)
    home.until(lambda: first not in home.processes(), "the orphaned test to end")
    second = org.noted("sleep 600")
    home.nest("halt")
    home.until(lambda: second not in home.processes(), "the test to end")
    org.rests()
    go.touch()
    home.nest("resume")

    home.until((home.repo / "new.txt").exists, "the work to land")
    assert org.events("troubled", "rejected") == []
    assert home.json("task", "list")["tasks"][0]["state"] == "finalized"


def test_a_killed_steward_comes_back_with_no_session_left_to_start_it(home):
    org = Watch(home)
    home.api.script("ann", hang(), "Finished after all.")
    org.hire("ann", "--mode", "batch")
    home.sent("ann")

    os.kill(org.steward(), signal.SIGKILL)
    os.kill(org.member("ann").session.pid, signal.SIGKILL)

    org.human_gets("Finished after all.")


def test_after_a_reboot_nothing_is_spent_until_the_human_resumes(home):
    org = Watch(home)
    org.supervised("ann", bash("echo halfway"), hang(), "Finished after all.")
    home.sent("ann", "halfway")
    org.rests("boss")

    processes.end_all(home.path)
    with org.org as locked:
        locked.append(events.Booted(boot="an earlier boot"))
    asked = len(home.api.requests)
    home.nest("msg", "ann", "Are you there?")

    org.human_gets("The machine restarted")
    org.rests()
    assert "nest resume" in home.nest("status").stdout
    assert len(home.api.requests) == asked
    home.nest("resume")
    home.sent("ann", "Are you there?")
    home.sent("boss", "Finished after all.")
    assert org.events("faulted") == []


def test_a_new_session_takes_the_place_of_an_executive_whose_terminal_closed(home):
    gate = threading.Event()
    home.api.script("ann", hold(gate, "The answer is 42."), "The other answer is 43.")
    org, terminal = Watch.with_executive(home, "ann")
    terminal.process.send_signal(signal.SIGHUP)
    terminal.wait()
    gate.set()
    org.human_gets("The answer is 42.")
    home.nest("halt")
    home.api.script(None, bash("nest resume"))
    home.api.script("executive", bash("nest msg ann 'And the other?'"), "Waiting.")

    home.interactive("--allowedTools", "Bash(nest resume)").type("Carry on with the org.")

    briefed = home.sent("executive", "The answer is 42.")
    assert "Greet the world" in briefed.new
    assert home.sent("executive", "The other answer is 43.").session == briefed.session
