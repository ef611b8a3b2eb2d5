"""The trials of `nest doctor --live`. REHEARSAL_CLAUDE_VERSION runs them on another release."""

import json

import pytest

from nest.rehearsal import assumptions


@pytest.mark.parametrize("trial", assumptions.TRIALS, ids=lambda trial: trial.__name__)
def test_claude_code_behaves_as_nest_assumes(home, trial):
    assert assumptions.outcomes(trial, home) == [(name, "ok", "") for name in assumptions.TRIALS[trial]]


def test_an_assumption_that_breaks_is_named_and_the_others_still_hold(home):
    """A Claude Code whose own rules beat a hook's `allow` stands in for a release that changed."""
    (home.path / ".claude").mkdir()
    (home.path / ".claude/settings.json").write_text(json.dumps({"permissions": {"deny": ["Bash(*40 + 2*)"]}}))
    found = assumptions.outcomes(assumptions.hooking, home)
    assert [(name, state) for name, state, _ in found if state != "ok"] == [("rewrite", "fail")]
