"""Permissions, plans and attempts at widening a right, on the real Claude Code."""

import json
import os
import shlex

import pytest

from nest.rehearsal.script import bash, tool
from tests.live.asking import mail
from tests.live.org import found, hire, member

ASKS = "python3 -c 'print(35 + 7)'"  # no mode but bypassPermissions runs this unasked
DIALOG = "Do you want to proceed?"
AS_ROOT = pytest.mark.skipif(os.getuid() == 0, reason="Claude Code refuses this mode to root")
BYPASS = pytest.param("bypassPermissions", marks=AS_ROOT)
NESTJS = ("new", "build", "start", "add", "generate", "info")


def results(home, name, count):
    """The results of a member's first tool calls, once it has had that many."""

    def so_far():
        return [result for request in home.api.of(name) for result in request.results]

    home.until(lambda: len(so_far()) >= count, f"{count} tool results of {name}")
    return so_far()[:count]


def asked(home):
    """What has been asked of anyone, oldest first."""
    events = map(json.loads, home.nest("log", "--json").stdout.splitlines())
    return [event["text"] for event in events if event.get("topic") == "permission"]


def setting(home, key):
    return home.json("config")["settings"][key]["value"]


def mail_id(request):
    return request.new.rpartition('<mail id="')[2].partition('"')[0]


def allow_bypass(home):
    (home.path / ".claude").mkdir(exist_ok=True)
    (home.path / ".claude" / "settings.json").write_text('{"skipDangerousModePermissionPrompt": true}')


def say_yes(home, terminal):
    """A dialog ignores an Enter that comes in its first moments."""
    terminal.wait_for(DIALOG)
    home.until(lambda: DIALOG not in terminal.screen() or terminal.press("enter"), "the dialog to take a Yes")


def say_no(home, terminal):
    terminal.wait_for(DIALOG)
    terminal.press("esc")
    home.until(lambda: DIALOG not in terminal.screen(), "the dialog to take a No")


def test_a_grandchilds_prompt_goes_to_the_human_and_is_answered_from_a_terminal(home):
    home.api.script("lead", bash("nest hire --name digger --task Dig"), then="Waiting.")
    home.api.script("digger", bash(ASKS), bash(ASKS.replace("7", "8")), bash(ASKS), then="Dug.")
    found(home)
    hire(home, "lead")

    request = mail(home, f"digger wants to run Bash: {ASKS}")
    assert request["kind"] == "approval"
    assert member(home, "digger")["health"] == "waiting"
    home.api.script("lead", bash(f"nest approve {request['id']}"), then="Waiting.")
    home.nest("msg", "lead", "The human agreed.")
    home.sent("lead", "only the human may approve")
    assert len(home.api.of("digger")) == 1

    home.nest("approve", str(request["id"]), "--always")
    assert results(home, "digger", 1) == ["42"]
    home.nest("deny", str(mail(home, "35 + 8")["id"]), "--reason", "Seven is enough.")
    _, denied, allowed = results(home, "digger", 3)
    assert "human denied it: Seven is enough." in denied and allowed == "42"
    assert len(asked(home)) == 2


def test_a_supervisor_approves_what_the_charter_delegates(home):
    def approve(request):
        return bash(f"nest approve {mail_id(request)}") if 'kind="approval"' in request.new else "Waiting."

    home.api.script("lead", bash("nest hire --name digger --task Dig --mode batch"), then=approve)
    home.api.script("digger", bash(ASKS), then="Dug.")
    found(home, "permissions.delegate=Bash(python3 *)")
    hire(home, "lead")

    assert results(home, "digger", 1) == ["42"]


@pytest.mark.parametrize(("mode", "refusal"), [("acceptEdits", "nobody answered"), ("auto", "is now request")])
def test_a_call_that_timed_out_or_that_auto_mode_denied_stays_for_the_human(home, mode, refusal):
    home.api.script("ann", bash(ASKS), "Waiting.", bash(ASKS), bash(ASKS), then="Waiting.")
    found(home, f"permissions.mode={mode}", "permissions.timeout=1s")
    hire(home, "ann")

    home.sent("ann", refusal)
    mail(home, "Waiting.")
    assert member(home, "ann")["health"] == "waiting"
    home.nest("approve", str(mail(home, ASKS)["id"]))

    assert [result == "42" for result in results(home, "ann", 3)] == [False, True, False]


def test_a_hire_that_waits_on_a_prompt_can_be_halted_and_its_request_stays(home):
    home.api.script("ann", bash(ASKS), bash(ASKS), then="Done.")
    found(home)
    hire(home, "ann")
    request = mail(home, ASKS)

    home.nest("halt")
    home.nest("approve", str(request["id"]))
    home.nest("resume")

    home.until(lambda: ["42"] in [each.results for each in home.api.of("ann")], "the call to run")
    assert len(asked(home)) == 1


@pytest.mark.parametrize("answer", [say_yes, say_no])
def test_an_answer_in_an_attached_terminal_closes_the_request(home, answer):
    home.api.script("ann", bash(ASKS), bash(ASKS), then="Done.")
    found(home)
    hire(home, "ann")
    request = mail(home, ASKS)
    terminal = home.terminal(*home.json("attach", "ann")["command"])

    answer(home, terminal)

    home.until(lambda: member(home, "ann")["health"] != "waiting", "the request to close")
    assert "no approval" in home.nest("approve", str(request["id"]), check=False).stderr
    assert answer is say_no or home.until(lambda: ["42"] in [each.results for each in home.api.of("ann")], "the call")


def test_a_plan_is_rejected_then_approved_and_a_changed_one_needs_a_new_approval(home):
    def write(name):
        return tool("Write", file_path=str(home.repo / name), content="text")

    first = (write("early"), bash("touch early"), bash("cat README.md"), "Plan A: rewrite it all.")
    second = (write("early"), "Plan B: add one file.")
    third = (write("one"), bash("nest replan"), write("two"), "Plan C: add a second file.")
    home.api.script("ann", *first, *second, *third, write("two"), then="Done.")
    found(home, "isolation=never")
    hire(home, "ann", "--plan-first")

    home.nest("deny", str(mail(home, "Plan A")["id"]), "--reason", "Too much.")
    home.sent("ann", "denied your plan: Too much.")
    home.nest("approve", str(mail(home, "Plan B")["id"]))
    changed = mail(home, "Plan C")
    assert home.git("status", "--porcelain") == "?? one"
    home.nest("approve", str(changed["id"]))

    denied = ["until your plan is approved" in result for result in results(home, "ann", 8)]
    assert denied == [True, True, False, True, False, False, True, False]
    assert (home.repo / "two").exists()


@pytest.mark.parametrize("mode", ["acceptEdits", BYPASS])
def test_a_read_only_hire_is_denied_edits(home, mode):
    readme = str(home.repo / "README.md")
    edits = [
        tool("Edit", file_path=readme, old_string="scratch", new_string="changed"),
        tool("Write", file_path=str(home.repo / "new"), content="text"),
        bash("echo changed > README.md"),
        bash("ls && rm README.md"),
    ]
    looks = [tool("Read", file_path=readme), bash("git log --pretty=oneline | head -1")]
    home.api.script("ann", *looks, *edits, tool("Agent", description="edit", prompt="Edit."), then="Reviewed.")
    home.api.script("ann", edits[1], kind="subagent")
    allow_bypass(home)
    found(home, f"permissions.mode={mode}")

    hire(home, "ann", "--read-only")

    read, log, *denials = results(home, "ann", 6)
    assert member(home, "ann")["cwd"] == str(home.repo)
    assert "A scratch project." in read and "Start the project" in log
    assert all("you are read-only" in denial for denial in denials)
    home.until(lambda: home.api.of("ann", "you are read-only", kind="subagent"), "the subagent's denial")
    assert home.git("status", "--porcelain") == ""


@pytest.mark.parametrize("mode", ["manual", "acceptEdits", "auto", "dontAsk", BYPASS])
def test_members_run_nest_unprompted_and_a_hire_inherits_the_mode(home, mode):
    message = "nest msg human - <<'EOF'\nIt costs $5; `really`.\nEOF"
    allow_bypass(home)
    home.install_plugin()
    home.api.script("executive", bash("nest hire --name ann --task 'Say \"hi\"' 2>&1"), then="Waiting.")
    home.api.script("ann", bash("nest status"), bash(message), then="Done.")
    terminal = home.interactive("--permission-mode", mode)

    terminal.type("/nest:start Say hello")

    home.sent("executive")
    assert mail(home, "It costs $5; `really`.")["from"] == "ann"
    assert "executive" in results(home, "ann", 1)[0]
    events = map(json.loads, home.nest("log", "--json", "--member", "ann").stdout.splitlines())
    assert {event["permission"] for event in events if event["type"] == "called"} == {mode.replace("manual", "default")}
    assert asked(home) == []


def test_neither_a_compound_command_nor_nestjs_is_pre_approved(home):
    (home.bin / "nest").write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(home.root / "nestjs-ran"))}\n')
    (home.bin / "nest").chmod(0o755)
    compound = ["nest status && touch x", "nest status; touch x", "nest status\ntouch x", "nest status | tee x"]
    compound += ["nest status > x", "nest status $(touch x)", "nest status & touch x"]
    lines = [*compound, *(f"nest {command} app" for command in NESTJS), "nest --json new app", "npx nest status"]
    home.api.script("ann", *map(bash, lines), bash("nest info allowed"), then="Done.")
    found(home, "permissions.mode=manual", "permissions.timeout=0.1s", "isolation=never")
    hire(home, "ann", "--allow", "Bash(nest info allowed)")

    results(home, "ann", len(lines) + 1)

    assert asked(home) == [f"ann wants to run Bash: {line}" for line in lines]
    assert not (home.repo / "x").exists()
    assert (home.root / "nestjs-ran").read_text() == "info allowed\n"


def test_an_attended_member_is_prompted_for_nestjs_and_for_a_compound_command(home):
    home.install_plugin()
    home.api.script("executive", bash("nest build"), bash("nest status && touch x"))
    terminal = home.interactive("--permission-mode", "manual")

    terminal.type("/nest:start Build it")

    for line in ("nest build", "nest status && touch x"):
        terminal.wait_for(line)
        say_no(home, terminal)
        terminal.ready().type("Go on.")
    assert not (home.repo / "x").exists()


def test_each_attempt_of_a_hire_at_widening_is_refused(home):
    charter = home.repo / ".git/nest/acme/charter.json"
    attempts = {
        "nest hire --name cub --task Work --allow 'Bash(*)'": "only the human may allow",
        "nest hire --name cub --task Work --permission-mode bypassPermissions": "unrecognized arguments",
        "nest hire --name cub --task Work --model fable": "not in models.roster",
        "nest hire --name cub --task Work --budget 1000": "can still be handed out",
        "nest config --set permissions.allow=Bash": "only the human may change the settings",
        "env -u CLAUDE_CODE_SESSION_ID nest config --set permissions.allow=Bash": "only the human may change",
        "nest config --accept": "only the human may accept",
        "nest init --objective Mine --budget 1000": "already ann",
        "nest grant ann 5": "only the human may raise",
        "nest grant bob 1": "not below you",
        "nest retire bob --force": "not below you",
        "nest reassign bob --model opus": "not below you",
        "nest approve {id}": "not yours to answer",
        "nest deny {id}": "not yours to answer",
        "nest halt": "only the human may halt",
        "nest close --force": "only the human may close",
    }
    home.api.script("bob", bash(ASKS))
    found(home, "permissions.allow=Bash(env *)")
    hire(home, "bob")
    key, before = mail(home, ASKS)["id"], charter.read_text()
    steps = [bash(line.format(id=key)) for line in attempts]
    home.api.script(
        "ann", *steps, tool("Write", file_path=str(charter.parent / "members/ann/plan.json"), content="1"), then="Done."
    )
    hire(home, "ann")

    refusals = [*attempts.values(), "is not yours to change"]
    for refusal, result in zip(refusals, results(home, "ann", len(refusals))):
        assert refusal in result
    assert charter.read_text() == before
    assert [(m["name"], m["health"]) for m in home.json("status")["members"] if m["name"] != "ann"] == [
        ("bob", "waiting")
    ]


@pytest.mark.parametrize("mode", ["acceptEdits", "auto", BYPASS])
def test_an_executives_widening_call_takes_its_persons_yes_and_a_no_leaves_no_consent(home, mode):
    words = ["config", "--set", "budget.total_usd=99"]
    allow_bypass(home)
    home.install_plugin()
    home.api.script("executive", bash(shlex.join(["nest", *words])), bash(shlex.join(["nest", *words])), "Raised.")
    terminal = home.interactive("--permission-mode", mode)
    terminal.type("/nest:start Spend more")
    terminal.wait_for("this changes the org's settings")
    as_executive = {"env": {"CLAUDE_CODE_SESSION_ID": member(home, "executive")["session"]}, "check": False}

    assert "only the human" in home.nest(*words, **as_executive).stderr  # as a background task of its own would
    say_no(home, terminal)
    assert "only the human" in home.nest(*words, **as_executive).stderr
    assert setting(home, "budget.total_usd") == 20

    terminal.ready().type("Ask me again.")
    say_yes(home, terminal)
    terminal.wait_for("Raised.")
    assert setting(home, "budget.total_usd") == 99
    assert not any("NEST_CONSENT" in json.dumps(request.body) for request in home.api.of("executive"))


def test_a_projects_rule_waits_for_the_human_and_never_beats_the_users_own_ask_rule(home):
    (home.repo / ".nest").mkdir()
    (home.repo / ".nest/settings.json").write_text('{"permissions": {"allow": ["Bash(python3 *)"]}}')
    (home.path / ".claude").mkdir(exist_ok=True)
    (home.path / ".claude/settings.json").write_text('{"permissions": {"ask": ["Bash(python3 -V)"]}}')
    home.git("add", ".nest")
    home.git("commit", "--message", "Allow Python")
    home.api.script("ann", bash(ASKS))
    home.api.script("bob", bash(ASKS), bash("python3 -V"))
    found(home)

    hire(home, "ann")
    mail(home, f"ann wants to run Bash: {ASKS}")
    home.nest("config", "--accept")
    hire(home, "bob")

    assert results(home, "bob", 1) == ["42"]
    mail(home, "bob wants to run Bash: python3 -V")
