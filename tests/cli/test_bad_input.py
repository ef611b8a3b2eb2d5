"""Bad input gets one line with the next step, and changes nothing."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from nest.cli import help, invocation, parsing
from nest.store import place

HIRE = ("hire", "--task", "Work", "--name")


def everything(office):
    files = [path for path in office.repo.rglob("*") if path.is_file() and path.name != place.SNAPSHOT]
    return {path: path.read_bytes() for path in files if not path.name.endswith("lock")}


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (("msg", "anne", "Hello"), 1, "did you mean ann?"),
        (("msg", "ann", "  "), 1, "is empty"),
        (("msg", "ann"), 2, "takes a name and a text"),
        (("retire", "nobody"), 1, "no member named 'nobody'"),
        (("log", "--member", "nobody"), 1, "no member named"),
        (("log", "--after", "-3"), 2, "not a whole number"),
        (("inbox", "--id", "1"), 1, "no mail 1"),
        (("inbox", "--id", "9999"), 1, "no mail 9999"),
        ((*HIRE, "ann"), 1, "already a member named ann"),
        ((*HIRE, "ANN"), 1, "already a member"),
        *[((*HIRE, name), 1, "cannot be a name") for name in ("../x", "a/b", "a b", ".", "", "-x", "x" * 99)],
        ((*HIRE, "human"), 1, "reserved"),
        ((*HIRE, "bob", "--budget", "500"), 1, "can still be handed out"),
        ((*HIRE, "bob", "--budget", "nan"), 1, "not a clear amount"),
        ((*HIRE, "bob", "--mode", "fast"), 2, "invalid choice: 'fast'"),
        ((*HIRE, "bob", "--allow", "rm -rf"), 1, "permission rules"),
        ((*HIRE,), 2, "expected one argument"),
        (("status", "--jsno"), 2, "unrecognized arguments: --jsno"),
        (("status", "--org", "other"), 1, "no org named 'other'"),
        (("stauts",), 2, "did you mean `nest status`?"),
        (("task", "lst"), 2, "did you mean `nest task list`?"),
        (("init", "--objective", "Again", "--name", "acme"), 1, "already has an org named acme"),
        (("init", "--objective", "X", "--set", "limits.max_member=3"), 1, "did you mean limits.max_members?"),
        (("init", "--objective", "X", "--set", "stall.quiet=soon"), 1, "such as 30s"),
        (("config", "--set", "limits.max_depth=0"), 1, "whole number from 1"),
        (("report", "--status", "done", "--summary", "X"), 1, "only a member"),
        (("join", "api"), 1, "/nest:join"),
        (("adopt", "0b7c9a52", "--name", "api"), 1, "not a whole session id"),
        (("close",), 1, "still active: ann"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(office, monkeypatch, words, code, said):
    office.init()
    office.hire("ann")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    before = everything(office)

    [line] = office.nest(*words, code=code).splitlines()

    assert said in line
    assert everything(office) == before


def test_limits_name_their_setting(office):
    office.init("limits.max_members=2", "limits.max_depth=1")
    office.hire("ann")
    assert "limits.max_depth" in office.hire("bob", by="ann", code=1)
    office.hire("bob")
    assert "limits.max_members" in office.hire("cy", code=1)


def test_no_org_and_no_git_each_name_the_next_step(office, monkeypatch, tmp_path):
    assert "nest init" in office.nest("status", code=1)
    monkeypatch.chdir(tmp_path)
    assert "git init" in office.nest("init", "--objective", "X", code=1)


def test_a_stranger_gets_an_error_and_not_an_empty_inbox(office):
    office.init()
    assert "no member of the org acme" in office.nest("inbox", session="stranger", code=1)


def test_a_broken_settings_file_is_named_and_no_org_is_made(office):
    (office.repo / ".nest").mkdir()
    (office.repo / ".nest" / "settings.json").write_text('{"budget": {"total_usd": 5,}}')

    said = office.nest("init", "--objective", "X", code=1)

    assert "settings.json is not valid JSON" in said and "line 1" in said
    assert office.folders == []


@pytest.mark.parametrize(
    "text",
    [
        "-n",
        "--force is broken",
        "--json=x y",
        'it\'s "so" $HOME `x`',
        "a\n\nb\n",
        "日本語 עברית \N{BIRD}",
        "x" * 100_000,
    ],
)
def test_text_arrives_intact(office, text):
    office.init()
    office.hire("ann")

    office.nest("msg", "ann", text)
    office.nest("msg", "ann", "--", text)
    office.nest("msg", "ann", "-", stdin=text.encode())
    office.nest("hire", "--name", "bob", "--task", text)

    assert [m["text"] for m in office.json("inbox", by="ann")["messages"]] == [text] * 3
    assert office.json("task", "show", "2")["text"] == text


def test_text_past_the_limit_is_refused(office):
    office.init()
    said = office.nest("task", "add", "-", stdin=b"x" * (invocation.LONGEST_TEXT + 1), code=1)
    assert "limit of 500,000 bytes" in said


@pytest.mark.parametrize(
    "words", [("inbox",), ("status",), ("log",), ("task", "list"), ("standup",), ("inbox", "--json")]
)
def test_control_characters_never_reach_the_terminal(office, words):
    nasty = "\x1b]0;title\x07\x1b[2J\rforged\x9b\u202e"
    office.init()
    office.nest("hire", "--name", "ann", "--task", nasty, "--role", nasty)
    office.stop("ann", nasty)

    shown = office.nest(*words)

    assert "title" in shown
    assert not set(shown) & set("\x1b\x07\r\x9b\u202e")


def test_every_command_has_help_with_an_example_that_parses(capsys):
    for command in [each for commands in help.listed().values() for each in commands]:
        with pytest.raises(SystemExit, match="0"):
            command.parse(["--help"])
        assert f"example:\n  {command.example}" in capsys.readouterr().out
        name, rest = parsing.split(shlex.split(re.search(r"nest ((?:'[^']*'|[^)>])*)", command.example)[1]))
        assert (name, command.parse(["--json", "--org", "acme", *rest]).json) == (command.name, True)


def test_what_is_not_ours_goes_to_the_other_nest_and_never_round_in_a_circle(tmp_path):
    launcher = os.path.join(place.PLUGIN, "hooks", "bin", "nest")
    (tmp_path / "python3").symlink_to(sys.executable)
    env = {"PATH": f"{os.path.dirname(launcher)}:{tmp_path}"}
    assert subprocess.run([launcher, "build"], env=env, capture_output=True).returncode == 2

    (tmp_path / "nest").write_text('#!/bin/sh\necho "NestJS $*"\nexit 7\n')
    (tmp_path / "nest").chmod(0o755)
    done = subprocess.run([launcher, "generate", "--flat"], env=env, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (7, "NestJS generate --flat\n")
    assert (
        "hire"
        in json.loads(subprocess.run([launcher, "--json", "help"], env=env, capture_output=True).stdout)["commands"]
    )
