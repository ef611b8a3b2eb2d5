"""Running a whole scratch home as an ordinary user, from tests that run as root."""

import pwd
import shutil
import subprocess
from pathlib import Path

from nest.rehearsal.home import PACKAGE


def hand_over(home, user="nobody"):
    """From here on the home's commands run as `user`, who may be unable to read root's Python, nest or Claude Code."""
    account, copy, run = pwd.getpwnam(user), home.root / "plugin", home.run
    for name in ("nest", "hooks", "skills", ".claude-plugin"):
        shutil.copytree(PACKAGE.parent / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name, program in {"python3": Path("/usr/bin/python3"), "claude": (home.bin / "claude").resolve()}.items():
        (home.bin / name).unlink()
        (home.bin / name).symlink_to(program) if name == "python3" else shutil.copy(program, home.bin / name)
    subprocess.run(["chown", "-hR", f"{account.pw_uid}:{account.pw_gid}", home.root], check=True)
    become = ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--clear-groups"]

    def run_as_user(*command, **options):
        return run(*become, *(str(copy) if word == str(PACKAGE.parent) else word for word in command), **options)

    home.run = run_as_user
