"""The hook scripts as processes: what they cost a stranger, and what a fault of ours costs a member."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from nest.store import place

HOOKS = Path(place.PLUGIN, "hooks")
SCRIPTS = sorted(HOOKS.glob("*.py"))


def fire(script, data, *flags):
    return subprocess.run([sys.executable, "-I", "-S", *flags, script], input=data, capture_output=True)


def test_the_manifest_names_every_script():
    commands = {hook["command"] for hook in hooks_in(json.loads((HOOKS / "hooks.json").read_text()))}
    assert commands == {f'hook={script.stem}; . "$CLAUDE_PLUGIN_ROOT/hooks/run.sh"' for script in SCRIPTS}


def hooks_in(manifest):
    return [hook for groups in manifest["hooks"].values() for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
@pytest.mark.parametrize("has_org", [False, True])
def test_a_stranger_is_shown_nothing_and_pays_for_no_json(office, script, has_org):
    if has_org:
        office.init()
    before = {path: path.stat().st_mtime_ns for path in office.repo.rglob("*")}

    done = fire(script, b'{"session_id": "0b7c9a52", "prompt": "Hello"}', "-X", "importtime")

    assert (done.returncode, b"additionalContext" in done.stdout, b" json\n" in done.stderr) == (0, False, False)
    assert {path: path.stat().st_mtime_ns for path in office.repo.rglob("*")} == before


@pytest.mark.parametrize(
    "data", [b"", b"\xff\xfe", b"[]", b'{"session_id": "SESSION', b'{"session_id": "SESSION", "tool_input": 5}']
)
def test_bad_input_fails_no_hook_and_grants_nothing(office, data):
    office.init()
    office.join("api")
    for script in SCRIPTS:
        done = fire(script, data.replace(b"SESSION", office.member("api").session.id.encode()))
        assert (done.returncode, b"ecision" in done.stdout, done.stderr) == (0, False, b"")
    assert Path(office.org.path(place.FAULTS)).exists() == (b"SESSION" in data)


def test_a_broken_org_does_not_break_its_neighbour(office):
    office.init()
    office.nest("init", "--name", "other", "--objective", "Something else")
    office.nest("join", "api", "--org", "other", session="the-session")
    charter = Path(office.org.path("charter.json"))
    charter.write_text("{")

    fire(HOOKS / "stop.py", b'{"session_id": "the-session", "last_assistant_message": "Still filed."}')

    charter.write_text("{}")
    assert "Still filed." in office.nest("inbox", "--org", "other")
