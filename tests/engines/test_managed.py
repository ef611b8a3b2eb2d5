"""Managed settings, which the real Claude Code reads from /etc. Each command gets a view of /etc of its own."""

import json

import pytest

from nest.rehearsal.home import NEST

OVERLAY = 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"'


@pytest.fixture
def managed(home):
    (home.root / "etc/claude-code").mkdir(parents=True)

    def nest(settings, *words):
        (home.root / "etc/claude-code/managed-settings.json").write_text(json.dumps(settings))
        return home.run("unshare", "--mount", "sh", "-c", OVERLAY, home.root / "etc", *NEST, *words, check=False)

    return nest


def test_each_setting_that_would_stop_a_hire_is_named_before_any_request(home, managed):
    stopping = {"allowManagedHooksOnly": True, "disableSideloadFlags": True, "sandbox": {"enabled": False}}

    run = managed(stopping, "run", "--objective", "Greet", "--set", "permissions.shell=contained")
    doctor = json.loads(managed(stopping, "doctor", "--json").stdout)["checks"]
    harmless = json.loads(managed({"disableAgentView": True}, "doctor", "--json").stdout)

    assert run.returncode == 1 and all(f"the managed setting {key} " in run.stderr for key in stopping)
    assert [row["text"].split()[3] for row in doctor if row["state"] == "fail"] == list(stopping)[:2]
    assert harmless["ok"] and home.api.requests == [] and not (home.repo / ".git/nest").exists()


def test_a_hire_whose_hooks_policy_forbids_makes_no_request(home, managed):
    home.nest("init", "--objective", "Greet")

    hire = managed({"allowManagedHooksOnly": True}, "hire", "--name", "ann", "--task", "Greet")

    assert hire.returncode == 1 and "allowManagedHooksOnly" in hire.stderr and home.api.requests == []


def test_a_hire_that_policy_would_leave_outside_the_sandbox_is_refused(home, managed):
    home.nest("init", "--objective", "Greet", "--set", "permissions.shell=contained")

    refused = managed({"sandbox": {"enabled": False}}, "hire", "--name", "ann", "--task", "Greet")

    assert "turns Claude Code's sandbox off" in refused.stderr and home.json("status")["members"] == []


@pytest.mark.parametrize("words", [["demo"], ["doctor", "--live"]])
def test_a_rehearsal_refuses_when_its_requests_would_go_elsewhere(home, managed, words):
    """The test's own scripted API stands for the company's gateway."""
    refused = managed({"env": {"ANTHROPIC_BASE_URL": home.api.url}}, *words)

    assert refused.returncode == 1 and "managed settings set ANTHROPIC_BASE_URL" in refused.stderr
    assert "no cost" not in refused.stdout and home.api.requests == []
