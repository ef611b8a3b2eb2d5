import re
import shlex
import subprocess
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/installing.md"


def test_the_manual_s_commands_leave_the_repository_as_it_was_but_for_what_landed(office):
    office.init()
    for name in ("api", "web"):
        office.hire(name)
        Path(office.member(name).workspace.cwd, f"{name}.txt").write_text("work")
    office.nest("report", "--status", "done", "--summary", "Done.", by="api")
    office.stop("api")
    office.steward()
    close, listing, clean = re.findall(r"```sh\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    office.nest(*shlex.split(close)[1:])
    assert "refs/nest/saved/" in office.git(*shlex.split(listing)[1:])
    subprocess.run(["sh", "-ec", clean], check=True)
    assert office.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert len(office.git("worktree", "list").splitlines()) == 1
    assert office.git("status", "--short", "--ignored") == "" and (office.repo / "api.txt").exists()
    assert [path.name for path in (office.repo / ".git").iterdir() if "nest" in path.name] == []
