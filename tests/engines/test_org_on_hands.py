"""A member on the real Claude Code, with hands on a real server."""

import json
import threading

import pytest

from nest.rehearsal.script import bash, hold
from tests.live.org import found
from tests.steps import DONE, hire, landed, mail, results

WRITE = bash("echo hello > greeting.txt")


def found_with(home, engine, *settings):
    home.env["SLURM_CONF"] = str(engine.folder / "slurm.conf")
    found(home, f"hands={json.dumps({'big': engine.recipe})}", "permissions.allow=Bash(nest exec *)", *settings)


@pytest.mark.parametrize("name", ["sshd", "slurm"])
def test_commands_gates_and_merge_tests_run_on_hands_and_retirement_releases_them(home, request, name):
    engine = request.getfixturevalue(name)
    check = f"grep hello greeting.txt && pwd >> {engine.folder}/places"
    home.api.script("ann", WRITE, bash("nest exec big -- sh -c 'cat greeting.txt; exit 7'"), DONE, "Done.")
    found_with(home, engine, f"gates.done={check}", f"merge.test={check}", "gates.hands=big", "merge.hands=big")
    hire(home, "claude")

    assert landed(home, "greeting.txt") == "hello"
    assert results(home, 2)[1].startswith("Exit code 7\nhello")
    gate, merge = (engine.folder / "places").read_text().splitlines()
    assert gate != merge and all(place.startswith(f"{engine.folder}/nest-hands") for place in (gate, merge))
    assert len(list(engine.folder.glob("nest-hands*"))) == 1
    home.nest("retire", "ann", "--force")
    assert list(engine.folder.glob("nest-hands*")) == []


def test_sshd_is_killed_in_the_middle_of_a_command_and_the_task_still_lands(home, sshd):
    started, restarted = sshd.folder / "started", threading.Event()
    slow = bash(f"nest exec big -- sh -c 'touch {started}; sleep 600'")
    home.api.script("ann", WRITE, slow, hold(restarted, bash("nest exec big -- cat greeting.txt")), DONE, "Done.")
    found_with(home, sshd, "merge.test=grep hello greeting.txt", "merge.hands=big")
    hire(home, "claude")
    home.until(started.exists, "the command to start")

    sshd.kill()
    assert "the hands died" in results(home, 2)[1]
    sshd.start()
    restarted.set()

    assert results(home, 3)[2].startswith("hello")
    assert landed(home, "greeting.txt") == "hello"
    mail(home, "merged, tested")
