"""`nest diff` and what `task show` gives, in a pipe and on a terminal."""

import os
import pty
import subprocess
from pathlib import Path

from nest.store import place
from tests.working import GREEN, finish, submit, write


def nest(*words, **options):
    return subprocess.run([*place.nest_command(), *words], check=True, **options)


def on_terminal(*words):
    """What the user's pager is given."""
    ours, theirs = pty.openpty()
    try:
        nest(*words, stdout=theirs, env={**os.environ, "TERM": "xterm"})
    finally:
        os.close(ours)
        os.close(theirs)
    return Path.home().joinpath("paged").read_text()


def test_a_change_at_each_stage_and_the_whole_result(office):
    office.init(f"merge.test=echo 3 passed; {GREEN}")
    for name in ("ann", "bob", "cat"):
        office.hire(name)
    assert office.nest("diff") == office.nest("diff", 1) == "" and office.json("diff", 1)["files"] == []
    assert "there is no task 9" in office.nest("diff", 9, code=1) and office.nest("diff", 0, code=1)
    assert "not a whole number" in office.nest("diff", "main", code=2)

    write(office, "ann", a="draft")
    assert "+draft" in office.nest("diff", 1) and "+draft" in office.nest("diff", 1, by="bob")
    assert office.git("status", "--porcelain", cwd=office.member("ann").workspace.cwd) == "?? a.txt"
    submit(office, "ann", a="final")
    assert "+final" in office.nest("diff", 1)
    finish(office, "bob", b="RED")
    assert "+RED" in office.nest("diff", 2) and "final" not in office.nest("diff", 2)
    write(office, "cat", c="dropped")
    office.stop("cat", "Hm")
    office.stop("cat", "Hm, hm")
    office.nest("task", "cancel", 3)
    assert "+dropped" in office.nest("diff", 3)

    shown = office.nest("task", "show", 1)
    assert f"Commits:\n  {office.git('rev-parse', 'main')[:12]}  The task of ann\n\nFiles:\n  a.txt  +1 -0" in shown
    assert "\n  passed in " in shown and shown.endswith("\n  3 passed\n")
    assert office.nest("task", "show", 2).count("\n  failed in ") == 2
    office.nest("close", "--force")
    assert office.nest("diff", "--stat") == " a.txt | 1 +\n 1 file changed, 1 insertion(+)\n"
    assert ["+final" in office.nest("diff", 1), "+RED" in office.nest("diff", 2)] == [True, True]


def test_a_pipe_gets_the_bytes_and_a_terminal_the_users_pager_and_colours(office):
    office.git("config", "core.pager", 'cat > "$HOME/paged"')
    office.git("config", "color.diff.new", "blue")
    office.init()
    for name, content in (("ann", b"caf\xe9\r\n"), ("bob", b"safe \x1b[8m hidden\n")):
        office.hire(name)
        Path(office.member(name).workspace.cwd, name).write_bytes(content)

    subprocess.run(["git", "apply"], input=nest("diff", "1", capture_output=True).stdout, check=True)
    assert (office.repo / "ann").read_bytes() == b"caf\xe9\r\n"
    assert "\x1b[34m+" in on_terminal("diff", "1", "--stat")
    assert "+safe \\x1b[8m hidden" in on_terminal("diff", "2")
