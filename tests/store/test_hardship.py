"""A full disk, a read-only folder and a held lock: a clear message, no stuck session, nothing lost."""

import ctypes
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from nest.store import files, place

WAKE = "<task-notification>nest has mail (waiter)"
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def full_disk(office):
    room = os.path.getsize(office.org.log) + 20  # so that the first write is torn
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def read_only_folder(office):
    def enter():
        if os.geteuid() == 0:  # root would write regardless
            assert ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) == 0

    subprocess.run(["chmod", "-R", "a-w", office.org.folder], check=True)
    return enter


def run(office, script, *words, enter=None, **payload):
    given = {"session_id": office.member("ann").session.id, "cwd": str(office.repo), **payload}
    given["transcript_path"] = str(office.transcript(given["session_id"]))
    command = [sys.executable, "-I", "-S", "-B", os.path.join(place.PLUGIN, script), *words]
    return subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, preexec_fn=enter)


@pytest.fixture
def office(office):
    office.init()
    office.hire("ann", "--read-only")
    office.nest("msg", "ann", "Unread.")
    held = files.lock(office.org.path("steward.lock"))  # these hooks are real processes, and must start none
    yield office
    os.close(held)


@pytest.mark.parametrize("hardship", [full_disk, read_only_folder])
def test_when_the_log_cannot_be_written(office, hardship):
    enter = hardship(office)

    sent = run(office, "nest/__main__.py", "msg", "ann", "Lost?", enter=enter)
    edit = run(office, "hooks/pre_tool_use.py", enter=enter, tool_name="Write", tool_input={"file_path": "x"})
    stop = run(office, "hooks/stop.py", enter=enter, last_assistant_message="Done.")
    looked = run(office, "nest/__main__.py", "status", enter=enter)

    assert (sent.returncode, len(sent.stderr.splitlines())) == (1, 1) and "disk" in sent.stderr
    assert json.loads(edit.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert (stop.returncode, list(json.loads(stop.stdout))) == (0, ["systemMessage"])
    assert (looked.returncode, "ann" in looked.stdout) == (0, True)

    subprocess.run(["chmod", "-R", "u+w", office.org.folder], check=True)
    office.nest("msg", "ann", "Afterwards.")
    assert [m["text"] for m in office.json("inbox", by="ann")["messages"]] == ["Unread.", "Afterwards."]


def test_while_a_stopped_process_holds_the_lock(office, monkeypatch):
    monkeypatch.setattr("nest.store.org.Org.patience", 0.1)
    with office.org:
        refused = office.nest("task", "add", "More", code=1)
        office.stop("ann", "Filed with no lock.")
        woken = run(office, "hooks/user_prompt_submit.py", prompt=WAKE)

    assert "another process holds" in refused
    assert json.loads(woken.stdout)["decision"] == "block"
    assert "another process holds" in Path(office.org.path(place.FAULTS)).read_text()
    assert "Filed with no lock." in office.nest("inbox")
    assert "Unread." in office.prompt("ann", WAKE).context
