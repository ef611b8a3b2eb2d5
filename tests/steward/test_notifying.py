"""`notify` hears of each need once, of nothing that is settled, and of the ending."""

import os
import sys

import pytest

from tests.working import finish, start_plan


@pytest.fixture
def heard(office):
    path = office.repo.parent / "heard"
    path.touch()
    office.init(f"notify=cat >>'{path}'")

    def news():
        office.steward()
        said = path.read_text()
        path.write_text("")
        return said

    return news


def test_each_need_is_told_once_and_a_settled_one_never(office, heard):
    for name in ("ann", "bob", "cy"):
        office.hire(name)
    office.nest("escalate", "--reason", "Which port?", by="ann")
    assert "Which port?" in heard()

    office.nest("escalate", "--reason", "Which host?", by="bob")
    said = heard()
    assert "Which host?" in said and "Which port?" not in said

    office.nest("escalate", "--reason", "Which user?", by="cy")
    office.nest("msg", "cy", "root")
    assert heard() == ""


def test_the_ending_is_told_once_with_the_result_and_the_cost(office, heard):
    start_plan(office, "Parse", "Flag")
    finish(office, "task-1", a="a")
    assert heard() == ""

    finish(office, "task-2", b="b")

    said = heard()
    assert all(part in said for part in ("acme has ended", "Landed on main", "Parse", "Flag", "Cost: $0.00 of $20.00"))
    assert heard() == "" and office.due() == []


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for notify-send")
def test_with_no_command_the_desktop_is_notified_in_plain_text(office, monkeypatch, tmp_path):
    (tmp_path / "notify-send").write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >'{tmp_path}/shown'\n")
    (tmp_path / "notify-send").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    office.init()
    office.hire("ann")

    office.nest("escalate", "--reason", "May I use <b>$(x)</b>?", by="ann")
    office.steward()

    assert "--\nnest org acme:\n" in (shown := (tmp_path / "shown").read_text())
    assert "May I use &lt;b>$(x)&lt;/b>?" in shown
