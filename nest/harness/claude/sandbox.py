"""The settings that put a member under Claude Code's own sandbox."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from nest.errors import Refused
from nest.store import files
from nest.workspace import credentials, git, seal

# A member can commit project settings, and the hooks and servers that those name would run unsealed.
FLAGS = ("--setting-sources", "user", "--strict-mcp-config")

# While a command runs, each of these that the worktree lacks is a device inside and an empty file outside.
PLACEHOLDERS = (
    *(".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc", ".ripgreprc"),
    *(".gitconfig", ".gitmodules", ".idea", ".vscode", ".mcp.json", ".claude"),
)


def settings(
    worktree: str, common_dir: str, post_dir: str, environ: Mapping[str, str], branch: str
) -> dict[str, object]:
    """The fragment for `--settings`. Makes the folders that it names, since only what exists is mounted.

    `branch` must come from nest's records: the member can point its HEAD at any other.
    """
    tree, common, post = (Path(path).resolve() for path in (worktree, common_dir, post_dir))
    own = Path(git.git_dir(worktree)).resolve()
    if own == common or common in post.parents:
        raise Refused("a sealed member needs its own worktree and a post folder outside .git; give it both")
    if re.search(r"[*?[]", f"{tree}{common}{post}"):
        raise Refused(f"the sandbox ignores paths with *, ? or [; move the repository out of {common.parent}")
    # The sandbox lets a worktree write the whole common dir, and a denial beats any allowance beneath it.
    # So the dir cannot be denied as one, and the post folder cannot be inside it.
    writable, denied = [post, *seal.branch_folders(common, branch)], seal.protected(tree, common, own)
    _furnish(common, writable, environ)
    # Hidden and then shown again, a folder comes back read-only but for what allowWrite names inside it.
    refs = [str(common / "refs"), str(common / "logs")]
    secrets = credentials.secret_paths(environ)
    confine = [sys.executable, "-I", "-S", str(Path(__file__).with_name("confine.py")), str(tree)]
    hook = {"type": "command", "command": f"{shlex.join(confine)} || exit 2"}
    return {
        "env": {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "core.excludesFile",
            "GIT_CONFIG_VALUE_0": str(common / seal.IGNORED),
        },
        "sandbox": {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "autoAllowBashIfSandboxed": False,  # sealing takes rights away and gives none
            "filesystem": {
                "disabled": False,
                "allowWrite": [str(path) for path in writable],
                "denyWrite": [str(path) for path in denied],
                "denyRead": refs,
                "allowRead": refs,
            },
            "credentials": {
                "files": [{"path": path, "mode": "deny"} for path in secrets],
                "envVars": [{"name": name, "mode": "deny"} for name in credentials.secret_variables(environ)],
            },
        },
        "permissions": {"deny": ["EnterWorktree", "ExitWorktree", *(f"Read(/{path})" for path in secrets)]},
        "hooks": {"PreToolUse": [{"matcher": "Read|Grep|Edit|Write|NotebookEdit", "hooks": [hook]}]},
    }


def _furnish(common: Path, writable: list[Path], environ: Mapping[str, str]) -> None:
    for folder in (*writable, *(common / name for name in seal.GIT_FOLDERS)):
        folder.mkdir(parents=True, exist_ok=True)
    for keeper in (folder / "nest-keeps-this-folder.lock" for folder in writable[1:]):
        if not keeper.is_symlink():
            keeper.touch()  # `git gc` removes an empty folder
    # Each holds what git assumes in its absence. A commondir of a member's own would give git another config.
    for name, content in {"packed-refs": b"", "config.worktree": b"", "commondir": b".\n"}.items():
        if not (common / name).exists():
            files.replace(str(common / name), content)
    # Without these rules `git add -A` fails. Git reads one such file, so the user's is copied in.
    named = git.attempt(str(common), "config", "--path", "core.excludesFile")[1]
    usual = Path(environ.get("XDG_CONFIG_HOME") or Path(environ.get("HOME", ""), ".config"), "git", "ignore")
    users = common / (named or usual)
    rules = "".join(f"\n/{name}" for name in PLACEHOLDERS).encode()
    files.replace(str(common / seal.IGNORED), (users.read_bytes() if users.is_file() else b"") + rules)
