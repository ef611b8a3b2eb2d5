"""`nest doctor` on the real Claude Code: what it reads there, and that its fixes work."""

import json

from nest.rehearsal.home import PLUGIN
from tests.live.org import found, hire


def wrong(home):
    checks = json.loads(home.nest("doctor", "--json", check=False).stdout)["checks"]
    return {row["check"]: row["fix"] for row in checks if row["state"] != "ok"}


def test_following_each_fix_leaves_nothing_wrong(home):
    assert set(wrong(home)) == {"plugin", "command"}
    home.run("sh", "-c", wrong(home)["plugin"])
    home.claude("plugin", "disable", "nest@nest")
    home.run("sh", "-c", wrong(home)["plugin"])
    (home.bin / "nest").write_text(f'#!/bin/sh\nexec "{PLUGIN}/hooks/bin/nest" "$@"\n')
    (home.bin / "nest").chmod(0o755)
    assert wrong(home) == {}


def test_doctor_and_claude_code_agree_that_trust_in_a_parent_folder_is_not_enough(home):
    settings = json.loads((home.path / ".claude.json").read_text())
    settings["projects"] = {str(home.root): {"hasTrustDialogAccepted": True}}
    (home.path / ".claude.json").write_text(json.dumps(settings))
    assert "trust" in wrong(home)
    assert "not trusted" in home.claude("--bg", stdin="Hello.", check=False).stderr


def test_an_older_claude_code_is_named_at_a_hire_which_still_starts(home, claude):
    (home.bin / "claude").unlink()
    (home.bin / "claude").write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo 2.1.261 || exec "{claude}" "$@"\n')
    (home.bin / "claude").chmod(0o755)
    found(home)
    said = hire(home, "ann")
    assert "Claude Code 2.1.261 is older than" in said.stdout + said.stderr
    home.sent("ann")
