"""Each way to install nest, used outside the checkout as a new user would use it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nest.rehearsal.script import bash
from tests.live.org import after_the_hire

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The checkout as it would be committed. Module fixtures keep the user's HOME, and so pip's settings."""
    copy = tmp_path_factory.mktemp("clone")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for words in (["init"], ["add", "."], [*author, "commit", "--no-verify", "-m", "Release"]):
        run("git", *words, cwd=copy)
    return copy


def install(folder, source):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", source)
    return folder / "bin/nest"


@pytest.fixture(scope="module")
def from_wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, clone)
    return install(folder / "my tools", next(folder.glob("*.whl")))


@pytest.fixture(scope="module")
def from_git(clone, tmp_path_factory):
    return install(tmp_path_factory.mktemp("git") / "tools", f"git+{clone.as_uri()}")


def hires_from_a_terminal(home, nest):
    home.api.script("ann", bash("nest report --status done --summary 'It is 42.'"))
    home.run(nest, "init", "--objective", "Answer")
    home.run(nest, "hire", "--name", "ann", "--task", "Find the answer")
    home.until(lambda: "It is 42." in home.run(nest, "inbox", "--peek").stdout, "the report")


def hires_from_a_session(home):
    home.api.script("executive", bash("nest hire --name bob --task 'Find the question'"), "Waiting.", "Bob knows.")
    home.api.script("bob", after_the_hire(home, "Six times seven."))
    terminal = home.interactive("--permission-mode", "acceptEdits")
    terminal.type("/nest:start Find the question")
    home.sent("executive", "Six times seven.")
    terminal.wait_for("Bob knows.")


def test_a_wheel_hires_and_brings_the_plugin_as_doctor_says(from_wheel, home):
    hires_from_a_terminal(home, from_wheel)
    checks = json.loads(home.run(from_wheel, "doctor", "--json").stdout)["checks"]
    home.run("sh", "-c", next(row["fix"] for row in checks if row["check"] == "plugin"))
    hires_from_a_session(home)


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_a_pip_install_runs_the_demo(from_wheel, from_git, source, home):
    nest = from_wheel if source == "from_wheel" else from_git
    assert "Landed on main" in home.run(nest, "demo", cwd=home.path, timeout=300).stdout


def test_the_plugin_alone_runs_the_demo(clone, home):
    home.install_plugin(clone)
    (launcher,) = home.path.glob(".claude/plugins/cache/**/hooks/bin/nest")
    assert "Landed on main" in home.run(launcher, "demo", cwd=home.path, timeout=300).stdout


def test_pip_install_from_git_hires(from_git, home):
    hires_from_a_terminal(home, from_git)


def test_the_plugin_alone_hires(clone, home):
    home.install_plugin(clone)
    hires_from_a_session(home)
