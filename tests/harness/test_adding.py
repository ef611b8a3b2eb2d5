"""A copy of nest that has one more module, and its name in the table, runs members on a third harness."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from nest.rehearsal import processes
from nest.store import place


def test_a_new_harness_is_one_module_and_its_registration(office, tmp_path):
    copy = tmp_path / "copy"
    for part in ("nest", "hooks", "skills", ".claude-plugin"):
        shutil.copytree(Path(place.PLUGIN, part), copy / part)
    shutil.copy(Path(__file__).with_name("toy.py"), copy / "nest/harness")
    table = copy / "nest/harness/__init__.py"
    table.write_text(table.read_text().replace("HARNESSES = {", 'HARNESSES = {"toy": "nest.harness.toy", '))

    def nest(*words):
        return json.loads(subprocess.check_output([sys.executable, "-I", copy / "nest/__main__.py", *words, "--json"]))

    def report():
        deadline = time.monotonic() + 60
        while not (messages := nest("inbox")["messages"]):
            assert time.monotonic() < deadline
        return messages[0]["text"]

    try:
        nest("init", "--name", "acme", "--objective", "Greet the world")
        nest("hire", "--name", "ann", "--task", "Write the greeting", "--backend", "toy")
        first = report()
        nest("msg", "ann", "Use French")
        assert "You are ann" in first and "Write the greeting" in first and "Use French" in report()
        assert nest("inspect", "ann")["history"][-1]["text"] == "stop"
        assert nest("retire", "ann", "--force")["retired"]
    finally:
        processes.end_all(Path.home())  # the test's own scratch home
