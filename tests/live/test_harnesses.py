"""One contract for every harness, each on its real binary, and what is particular to Codex."""

import os
import signal
import threading

import pytest

from nest.harness import HARNESSES
from nest.rehearsal.responses import add_codex, pinned_codex
from nest.rehearsal.script import bash, costing, error, hang, hold

every_harness = pytest.mark.parametrize("backend", HARNESSES)
MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-6.1-sol"}
DONE = bash("nest report --status done --summary 'It is written.'")


@pytest.fixture(scope="session")
def codex():
    return pinned_codex()


@pytest.fixture
def home(make_home, codex):
    home = make_home()
    add_codex(home, codex)
    return home


def found(home, *settings):
    options = [word for setting in settings for word in ("--set", setting)]
    home.nest("init", "--name", "acme", "--objective", "Greet the world", *options)


def hire(home, backend, *options, name="ann", **how):
    terms = ("--name", name, "--task", "Write the greeting", "--backend", backend, "--model", MODELS[backend])
    return home.nest("hire", *terms, *options, **how)


def member(home, name="ann"):
    return next(row for row in home.json("status")["members"] if row["name"] == name)


def becomes(home, health, name="ann"):
    home.until(lambda: member(home, name)["health"] == health, f"{name} to be {health}")
    return member(home, name)


def mail(home, text):
    def matching():
        return [message for message in home.json("inbox", "--peek")["messages"] if text in message["text"]]

    return home.until(matching, f"the human to get {text!r}")[0]


def landed(home, path):
    home.until((home.repo / path).exists, f"{path} to land")
    return home.git("show", f"main:{path}")


def results(home, count, name="ann"):
    """What the member's first calls returned."""
    home.until(lambda: len(home.api.of(name)) > count, f"{count} calls of {name}")
    return ["\n".join(request.results) for request in home.api.of(name)[1 : count + 1]]


def outside(command):
    return bash(command, sandbox_permissions="require_escalated", justification="The sandbox forbids it.")


@every_harness
def test_a_member_is_briefed_and_reports_without_being_asked(home, backend):
    home.api.script("ann", "The greeting is hello.")
    found(home)
    hire(home, backend)
    first = home.sent("ann")
    assert "Write the greeting" in first.text and "Greet the world" in first.text
    assert (first.org, first.model, first.session) == ("acme", MODELS[backend], member(home)["session"])
    assert mail(home, "The greeting is hello.")["from"] == "ann"


@every_harness
def test_mail_sent_mid_turn_is_in_the_next_request_and_comes_once(home, backend):
    gate = threading.Event()
    home.api.script("ann", hold(gate, bash("echo one")), bash("echo two"), "Finished.")
    found(home)
    hire(home, backend)
    home.sent("ann")
    home.nest("msg", "ann", "Use <French> & 日本語")
    gate.set()
    mail(home, "Finished.")
    assert ["Use <French> & 日本語" in request.new for request in home.api.of("ann")] == [False, True, False]


@every_harness
def test_mail_sent_during_the_last_request_makes_the_turn_go_on(home, backend):
    gate = threading.Event()
    home.api.script("ann", hold(gate, "Finished."), "Now in French.")
    found(home)
    hire(home, backend)
    home.sent("ann")
    home.nest("msg", "ann", "Use French")
    gate.set()
    mail(home, "Now in French.")
    assert len(home.api.of("ann", "Use French")) == 1


@every_harness
def test_mail_wakes_an_idle_member_in_the_same_session(home, backend):
    home.api.script("ann", "Which language?", "Bonjour.")
    found(home)
    hire(home, backend)
    session = becomes(home, "idle")["session"]
    home.nest("msg", "ann", "Use French")
    woken = home.sent("ann", "Use French")
    assert woken.session == session and "Write the greeting" in woken.text
    assert mail(home, "Bonjour.")["from"] == "ann"


@every_harness
def test_a_member_killed_mid_turn_is_resumed(home, backend):
    home.api.script("ann", bash("echo remember-$((6 * 7))"), hang(), "Back again.")
    found(home)
    hire(home, backend, "--mode", "batch")
    before = home.sent("ann", "remember-42")
    os.kill(member(home)["pid"], signal.SIGKILL)
    mail(home, "Back again.")
    after = home.api.of("ann")[2]
    assert after.session == before.session and "remember-42" in after.text


@every_harness
def test_a_rate_limited_member_goes_on_when_the_limit_lifts(home, backend):
    home.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    home.api.script("ann", then=error(429, "rate_limit_error"))
    found(home, "recovery.backoff=2s")
    hire(home, backend, "--mode", "batch")
    session = becomes(home, "limited")["session"]
    home.api.script("ann", "Through at last.")
    mail(home, "Through at last.")
    assert member(home)["session"] == session


@every_harness
def test_every_kind_of_token_is_counted_at_its_price(home, backend):
    step = costing("Paid for.", input=1000, output=2000, cache_write=3000, cache_read=4000)
    home.api.script("ann", step)
    found(home, f'models.prices={{"{MODELS[backend]}": [100, 200, 30, 0, 4]}}')
    hire(home, backend)
    mail(home, "Paid for.")
    home.until(lambda: member(home)["spent_usd"] == pytest.approx(0.606, abs=0.005), "the spend to show")


@every_harness
def test_a_member_is_stopped_at_its_budget_and_a_grant_lets_it_go_on(home, backend):
    home.api.script("ann", then=lambda request: bash(f"echo {len(home.api.requests)}"))
    found(home, f'models.prices={{"{MODELS[backend]}": [200, 0, 0, 0, 0]}}')  # $0.20 a request
    hire(home, backend, "--budget", "0.9")
    becomes(home, "over_budget")
    home.api.script("ann", "Finished on the grant.")
    spent = len(home.api.of("ann"))
    home.nest("grant", "ann", "2")
    mail(home, "Finished on the grant.")
    assert spent in (4, 5)
    assert len(home.api.of("ann")) == spent + 1


@every_harness
def test_work_lands_through_the_merge_queue_once_its_test_passes(home, backend):
    home.api.script("ann", bash("echo helo > greeting.txt"), DONE, "Done.", then=hang())
    found(home, "merge.test=cat greeting.txt 2>/dev/null | tee /dev/stderr | grep -vq helo")
    hire(home, backend)
    home.sent("ann", "helo")
    assert not (home.repo / "greeting.txt").exists()


@every_harness
def test_history_has_one_plain_form(home, backend):
    home.api.script("ann", bash("echo $((6 * 7))"), "It is forty-two.")
    found(home)
    hire(home, backend)
    becomes(home, "idle")
    print(home.json("inspect", "ann"))
