"""Whoever has mail is woken for it, once, and nobody is woken for nothing."""

import json
import os
import signal
import threading

import pytest

from nest.harness import WAKE
from nest.rehearsal.script import bash, hold
from tests.live.org import after_the_hire, at_rest, becomes, found, gated, hire, inbox, member, reported
from tests.live.watch import Watch

PAST_THE_WAKE_LIMIT = 12


def wake_again_and_again(home, name):
    for count in range(PAST_THE_WAKE_LIMIT):
        becomes(home, name, "idle")
        home.nest("msg", name, f"ping {count}.")
        home.sent(name, f"ping {count}.")
    at_rest(home)
    assert len(home.api.of(name)) == 1 + PAST_THE_WAKE_LIMIT


def test_an_idle_background_member_is_woken_every_time(home):
    found(home)
    hire(home, "ann")
    wake_again_and_again(home, "ann")


def test_an_executive_that_joined_after_its_session_began_is_woken_every_time(home):
    home.install_plugin()
    home.interactive().type("/nest:start Greet the world")
    home.sent("executive")
    wake_again_and_again(home, "executive")


def test_an_executive_that_got_the_plugin_mid_session_hires_and_is_woken_every_time(home):
    terminal = home.interactive("--permission-mode", "manual")
    home.install_plugin()
    terminal.type("/reload-plugins")
    terminal.wait_for("Reloaded")
    terminal.ready().type("/nest:start Greet the world")
    home.sent("executive")
    wake_again_and_again(home, "executive")

    home.api.script("executive", bash("nest hire --name ann --task Greet"))
    home.api.script("ann", "Hello.")
    home.nest("msg", "executive", "Hire someone.")
    home.sent("executive", "Hello.")


@pytest.mark.parametrize("mode", ["bg", "batch"])
def test_a_member_whose_process_is_gone_is_resumed_once_for_two_senders(home, mode):
    found(home)
    hire(home, "ann", "--mode", mode)
    session = becomes(home, "ann", "idle")["session"]
    if mode == "bg":
        os.kill(Watch(home, found=False).member("ann").session.pid, signal.SIGTERM)
    at_rest(home)

    senders = [threading.Thread(target=home.nest, args=("msg", "ann", text)) for text in ("first!", "second!")]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()

    assert {home.sent("ann", text).session for text in ("first!", "second!")} == {session}
    at_rest(home)
    assert [len(home.api.of("ann", text)) for text in ("first!", "second!")] == [1, 1]
    assert "You are ann in the nest org acme: staff" in home.api.of("ann")[1].new


def test_ten_reports_at_once_cost_at_most_two_turns(home):
    names, gate = [f"w{n}" for n in range(10)], threading.Event()
    found(home, "limits.max_members=12", "limits.max_concurrent=12")
    hires = [bash(f"nest hire --name {name} --task Work --mode batch --read-only") for name in names]
    home.api.script("boss", *hires, "Waiting.")
    for name in names:
        home.api.script(name, hold(gate, f"Result of {name}."))
    hire(home, "boss", "--budget", "15")
    for name in names:
        home.sent(name)
    becomes(home, "boss", "idle")
    before = len(home.api.of("boss"))

    gate.set()

    at_rest(home)
    assert [len(home.api.of("boss", f"Result of {name}.")) for name in names] == [1] * 10
    assert len(home.api.of("boss")) - before <= 2


def test_thanks_do_not_ping_pong(home):
    def thanks(other):
        return lambda request: "Thank you!" if request.results else bash(f"nest msg {other} 'Thanks!'")

    found(home)
    home.api.script("boss", bash("nest hire --name ann --task Greet"), "Waiting.", then=thanks("ann"))
    home.api.script("ann", after_the_hire(home, "Hello."), then="You are welcome.")
    hire(home, "boss")
    home.sent("ann", "Thanks!")

    at_rest(home)

    assert len(home.api.of("ann")) <= 4


def test_a_manager_that_only_waits_wakes_nobody_and_makes_no_call(home):
    slow, finish = gated("Dug.")
    found(home)
    home.api.script("top", bash("nest hire --name lead --task Lead"), "Waiting for lead.", "All done.")
    home.api.script("lead", bash("nest hire --name digger --task Dig"), "Waiting for digger.", "It is dug.")
    home.api.script("digger", slow)
    hire(home, "top")
    home.sent("digger")
    becomes(home, "lead", "idle")
    becomes(home, "top", "idle")
    assert member(home, "digger")["health"] == "ok"

    finish()

    reported(home, "top", "All done.")
    at_rest(home)
    assert [len(home.api.of(name)) for name in ("top", "lead", "digger")] == [3, 3, 1]
    assert inbox(home) == [("top", "Waiting for lead."), ("top", "All done.")]


def test_a_session_with_no_bell_is_woken_after_a_cancelled_wake(home):
    terminal = home.interactive()
    home.install_plugin()
    terminal.type("/reload-plugins")
    terminal.wait_for("Reloaded")
    terminal.ready().type("/nest:join api")
    reported(home, "api", "ok")
    terminal.ready().type("/help")  # an open dialog holds the wake back
    terminal.wait_for("For more help")

    def waiters():
        return [line for line in home.processes().values() if "wait.py" in line]

    home.until(waiters, "a waiter")
    home.nest("msg", "api", "Read elsewhere.")
    home.until(lambda: not waiters(), "the waiter to fire")
    home.nest("inbox", env={"CLAUDE_CODE_SESSION_ID": member(home, "api")["session"]})
    terminal.press("esc")
    terminal.wait_for("no new mail")

    home.nest("msg", "api", "Still there?")

    assert home.sent("api", "Still there?") is home.api.of("api")[1]


def test_a_notification_queued_behind_an_empty_wake_still_reaches_the_model(home):
    """The user's own hooks stand in for a late wake of nest's, and for a background task that ends just after it."""

    def notify(text, mark, after):
        first = f"until test -e {home.root}/{after}; do sleep 0.1; done; mkdir {home.root}/{mark} 2>/dev/null || exit 0"
        return {"type": "command", "asyncRewake": True, "command": f"{first}; echo '{text}' >&2; exit 2"}

    hooks = [notify(WAKE, "one", "go"), notify("The build has ended.", "two", "next")]
    (home.root / "user.json").write_text(json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": hooks}]}}))
    home.install_plugin()
    terminal = home.interactive("--settings", str(home.root / "user.json"))
    terminal.type("/nest:join api")
    reported(home, "api", "ok")
    terminal.ready().type("/help")  # an open dialog holds both back
    terminal.wait_for("For more help")
    for cue, mark in (("go", "one"), ("next", "two")):
        (home.root / cue).touch()
        home.until(lambda mark=mark: not any(f"{home.root}/{mark}" in line for line in home.processes().values()))
    terminal.press("esc")

    assert home.sent("api", "The build has ended.") is home.api.of("api")[1]
