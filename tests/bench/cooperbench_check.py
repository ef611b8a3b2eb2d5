"""The test command of `cooperbench`: the data set's tests for each feature that the checkout has a marker file of."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

APPLY = ("apply", "--ignore-whitespace", "--whitespace=nowarn")


def passes(task, feature):
    """Many pairs share a feature, so the verdict is remembered for the files that the tests can read."""
    files = sorted(path for top in ("src", "tests") for path in Path(top).rglob("*") if path.is_file())
    digest = hashlib.sha256(b"\0".join(bytes(path) + b"\0" + path.read_bytes() for path in files))
    verdict = task / feature / digest.hexdigest()
    if not verdict.exists():
        verdict.write_text(str(run_tests(task, feature)))
    return verdict.read_text() == "0"


def run_tests(task, feature):
    files = re.search(r"-m pytest ((?:tests/\S+ )+)", (task / "runner.sh").read_text())[1].split()
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(".", Path(folder, "click"), ignore=shutil.ignore_patterns(".git", "docs", "examples"))
        subprocess.run(["git", *APPLY, task / feature / "tests.patch"], cwd=copy, check=True)
        env = {**os.environ, "PYTHONPATH": str(copy / "src"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-qx", "--assert=plain", *files], cwd=copy, env=env
        ).returncode


if __name__ == "__main__":
    sys.exit(not all(passes(Path(sys.argv[1]), marker.stem) for marker in sorted(Path().glob("feature*.txt"))))
