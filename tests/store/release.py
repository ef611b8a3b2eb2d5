"""`python3 -m tests.store.release` keeps an org of this release, left in mid-work, with what commands say of it."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from nest import __version__
from tests.costs import spend, status_line
from tests.office import Office
from tests.working import GREEN, finish, start_plan, submit

RELEASES = Path(__file__).with_name("releases").resolve()
STORED = ("events.jsonl", "charter.json", "sources.json", "members/*/rights.json", "requests/*.json")
OF_THE_MOMENT = ("age", "root", "health", "evidence", "next", "windows")  # they follow the clock, or the folder


def story(office):
    office.init(f"merge.test={GREEN}", "permissions.timeout=0.01s", "limits.max_members=12", "limits.max_concurrent=9")
    office.join("pat")
    start_plan(office, "One", "Other", {"title": "Überprüfung 日本語", "after": [1, 2]})
    spend(office, "task-1", 0.25)
    submit(office, "task-2", other="2")
    office.steward()
    finish(office, "task-1", one="1")
    office.nest("task", "retry", 1, "--reason", "It clashes with task 2.", by="refinery")
    office.stop("refinery")
    office.steward()

    office.hire("boss", "--budget", "4")
    office.hire("ann", "--plan-first", by="boss")
    office.hire("bob", by="boss")
    office.stop("ann", "First the tests,\nthen the code.")
    office.nest("claim", "src/**", by="bob")
    office.nest("claim", "src/a.py", by="boss", code=1)
    office.nest("note", "The tests need TZ=UTC.", by="bob")
    office.nest("heartbeat", "--note", "Halfway", by="bob")
    office.hook("bob", "PermissionRequest", tool_name="Bash", tool_input={"command": "make install"})
    spend(office, "bob", 1)
    office.nest("grant", "bob", "1.50")
    status_line(office, "boss", 0.5, five_hour=(40, 2_000_000_000))
    office.nest("escalate", "--reason", "May the old flag go?", by="boss")
    office.nest("reassign", "ann", "--model", "opus")
    office.steward()

    office.hire("cy")
    office.hook("cy", "StopFailure", error="billing_error", error_details="Your credit balance is too low")
    office.nest("retire", "cy", "--force")
    office.hook("boss", "PermissionRequest", tool_name="Bash", tool_input={"command": "make install"})
    office.nest("task", "edit", 3, "--priority", 1)
    office.nest("config", "--set", "merge.review=human")
    office.hire("dee")
    office.nest("escalate", "--reason", "Which port?", by="dee")
    office.nest("withdraw", by="dee")
    finish(office, "dee", dee="1")
    office.nest("undo", 2)
    office.steward()
    office.nest("task", "add", "Later", "--after", 3, "--priority", 1)
    office.stop("pat", 'A report with "quotes", <tags> and \x1b[31m.')
    office.nest("standup")
    office.nest("halt")
    office.nest("resume")
    office.nest("msg", "ann", "Still unread.")


def views(office):
    def lasting(value):
        if isinstance(value, dict):
            return {key: lasting(inner) for key, inner in value.items() if key not in OF_THE_MOMENT}
        return list(map(lasting, value)) if isinstance(value, list) else value

    said = {line: office.json(*line.split()) for line in ("status", "ledger", "task list", "inbox --peek", "note")}
    said["config"] = {key: row["value"] for key, row in office.json("config")["settings"].items()}
    if not said["status"]["closed"]:
        said["mail of ann"] = office.json("inbox", "--peek", session=office.member("ann").session.id)
    return lasting({**said, "events": len(office.nest("log", "--json").splitlines())})


def keep(folder):
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        top = os.path.realpath(scratch)
        for name in os.environ.keys() - {"PATH"}:
            patch.delenv(name)
        patch.setenv("HOME", top)
        Path(top, ".gitconfig").write_text("[user]\nname=Test\nemail=test@example.invalid\n[init]\ndefaultBranch=main")
        office = Office(patch, Path(top, "repo"))
        story(office)
        org = Path(office.org.folder)
        kept = {path.relative_to(org): path.read_text() for pattern in STORED for path in org.glob(pattern)}
        kept["expected.json"] = json.dumps(views(office), indent=1) + "\n"
    folder.mkdir(parents=True)  # a release's folder is never written twice
    for name, text in kept.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace(top, "/project"))


if __name__ == "__main__":
    keep(RELEASES / __version__)
