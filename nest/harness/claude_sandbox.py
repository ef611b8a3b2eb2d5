"""The settings that put a member under Claude Code's own sandbox."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from nest.errors import Refused
from nest.workspace import git, seal

# A member can commit project settings, and the hooks and servers that those name would run unsealed.
FLAGS = ("--setting-sources", "user", "--strict-mcp-config")

# The sandbox lets a worktree write the whole common dir, and a denial beats any allowance beneath it.
# So the dir cannot be denied as one, and the post folder cannot be inside it.
_DENIED_FOLDERS = ("nest", "hooks", "info", "modules")
_DENIED_FILES = ("config", "HEAD", "index", "packed-refs")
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
    writable = [post, *_branch_folders(common, branch)]
    for folder in (post, *(common / name for name in _DENIED_FOLDERS)):
        folder.mkdir(parents=True, exist_ok=True)
    (common / "packed-refs").open("a").close()
    denied = [tree / ".git", *(common / name for name in _DENIED_FOLDERS + _DENIED_FILES)]
    denied += [own / name for name in ("commondir", "gitdir", "config.worktree")]
    # Hidden and then shown again, a folder comes back read-only but for what allowWrite names inside it.
    refs = [str(common / "refs"), str(common / "logs")]
    secrets = seal.secret_paths(environ)
    confine = [sys.executable, "-I", "-S", str(Path(__file__).with_name("claude_confine.py")), str(tree)]
    hook = {"type": "command", "command": f"{shlex.join(confine)} || exit 2"}
    return {
        "env": _ignoring_placeholders(common, environ),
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
                "envVars": [{"name": name, "mode": "deny"} for name in seal.secret_variables(environ)],
            },
        },
        "permissions": {"deny": ["EnterWorktree", "ExitWorktree", *(f"Read(/{path})" for path in secrets)]},
        "hooks": {"PreToolUse": [{"matcher": "Read|Grep|Edit|Write|NotebookEdit", "hooks": [hook]}]},
    }


def _branch_folders(common: Path, branch: str) -> list[Path]:
    """Where the branch and its reflog are. Git replaces a ref by renaming, so it needs the whole folder."""
    folders = [(base / "refs" / "heads" / branch).parent for base in (common, common / "logs")]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        keeper = folder / "nest-keeps-this-folder.lock"  # `git gc` removes an empty one
        if not keeper.is_symlink():
            keeper.touch()
    return folders


def _ignoring_placeholders(common: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """A git setting without which `git add -A` fails. Git reads one such file, so the user's is copied in."""
    named = git.attempt(str(common), "config", "--path", "core.excludesFile")[1]
    usual = Path(environ.get("XDG_CONFIG_HOME") or Path(environ.get("HOME", ""), ".config"), "git", "ignore")
    users = common / (named or usual)
    rules = "".join(f"\n/{name}" for name in PLACEHOLDERS).encode()
    merged = common / "info" / "nest-sealed-exclude"
    merged.write_bytes((users.read_bytes() if users.is_file() else b"") + rules)
    return {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": str(merged)}
