import shlex

import pytest

from nest.rehearsal.home import NEST


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("nest sta", ["status", "standup"]),
        ("nest --json  stan", ["standup"]),
        ("nest ste", []),
        ("nest ta", ["task"]),
        ("nest task ca", ["cancel"]),
        ("nest help task ret", ["retry"]),
        ("nest status --w", ["--watch"]),
        ("nest task add --pri", ["--priority"]),
        ("nest hire --mode ", ["bg", "batch"]),
        ("nest hire --name ", []),
        ("nest completion ", ["bash", "zsh", "fish"]),
        ("nest retire ", ["api", "web"]),
        ("nest retire --force --org acme w", ["web"]),
        ("nest msg api ", []),
        ("nest log --member a", ["api"]),
        ("nest --org ", ["acme"]),
        ("nest nonsense ", []),
        ("nest", []),
    ],
)
def test_a_line_is_completed_from_the_table_and_the_org(office, line, words):
    office.init()
    office.join("api")
    office.join("web")
    assert office.json("completion", "bash", "--line", line)["words"] == words


def test_outside_a_repository_commands_still_complete(office, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert office.nest("completion", "bash", "--line", "nest doc") == "doctor\n"
    assert office.nest("completion", "bash", "--line", "nest retire ") == ""


def press_tab(desk, shell, setup):
    (desk.bin / "nest").write_text(f'#!/bin/sh\nexec {shlex.join(NEST)} "$@"\n')
    (desk.bin / "nest").chmod(0o755)
    (desk.repo / "plan.json").touch()
    terminal = desk.terminal(*shell)
    terminal.press(f"{setup}; echo set''up\r")
    terminal.wait_for("setup")
    for keys, shown in [
        ("nest stan\t", "nest standup"),
        ("--pe\t", "--peek"),
        ("\x15nest plan pl\t", "plan plan.json"),
    ]:
        terminal.press(keys)
        terminal.wait_for(shown)


def test_tab_completes_in_bash(desk):
    press_tab(desk, ["bash", "--norc"], 'eval "$(nest completion bash)"')
