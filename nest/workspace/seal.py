"""What a sealed member may not read, and bubblewrap around the commands that nest runs on its files."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from nest.errors import Refused
from nest.store import place
from nest.workspace import commands, layout

# Relative to the home folder.
SECRET_FILES = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".password-store"),
    *(".aws", ".azure", ".config/gcloud", ".oci", ".kube", ".docker", ".terraform.d", ".vault-token"),
    *(".config/gh", ".config/glab-cli", ".local/share/keyrings", ".pgpass", ".cache/huggingface/token"),
    *(".npmrc", ".pypirc", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml"),
    *(".claude.json", ".config/anthropic", ".codex"),
)
_CLAUDE_FILES = (".credentials.json", ".claude.json", "settings.json", "backups", "daemon", "ide", "sessions")
# Variables that move a secret file somewhere else.
_POINTERS = (
    *("AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS"),
    *("AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG", "KUBECONFIG", "GH_CONFIG_DIR", "CODEX_HOME", "SSH_AUTH_SOCK"),
)
# Listed even when unset: Claude Code's background service keeps the environment of its first caller.
_USUAL_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_MESSAGING_TOKEN"),
    *("OPENAI_API_KEY", "GH_TOKEN", "GITHUB_TOKEN", "NPM_TOKEN", "SSH_AUTH_SOCK", "ANTHROPIC_CUSTOM_HEADERS"),
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
)
_SECRET_NAME = re.compile(r"SECRET|PASSW|CREDENTIAL|(KEY|TOKEN|AUTH|JWT|COOKIE|_PASS|_PAT|_PWD)(_|$)", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s]*:[^/@\s]+@")
# What a worktree's commands may not write in git's shared folder, besides refs and other worktrees' state.
GIT_FOLDERS = ("nest", "hooks", "info", "modules")
_GIT_FILES = ("config", "config.worktree", "commondir", "HEAD", "index", "packed-refs", "nest-worktrees")
IGNORED = os.path.join("info", "nest-sealed-exclude")  # in that folder: the rules that hide a sandbox's placeholders
_BWRAP = (
    *("bwrap", "--unshare-all", "--new-session", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    # A socket can be used through a read-only mount, and these folders hold agents' and daemons' sockets.
    *("--tmpfs", "/tmp", "--tmpfs", "/run", "--setenv", "TMPDIR", "/tmp"),
)


def secret_variables(environ: Mapping[str, str]) -> list[str]:
    """The names of the variables that a sealed command must not get."""
    found = {
        name
        for name, value in environ.items()
        if _PASSWORD_IN_URL.search(value)
        # Git stops if GIT_CONFIG_COUNT promises a key that is missing.
        or (_SECRET_NAME.search(name) and not name.startswith("GIT_CONFIG_KEY_"))
    }
    return sorted(found.union(_USUAL_VARIABLES))


def secret_paths(environ: Mapping[str, str]) -> list[str]:
    """Where the secret files are, or would be, with links resolved."""
    home = environ.get("HOME") or os.path.expanduser("~")
    claude = environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
    paths = [os.path.join(home, name) for name in SECRET_FILES]
    paths += [os.path.join(claude, name) for name in _CLAUDE_FILES]
    paths += [path for name in _POINTERS for path in environ.get(name, "").split(os.pathsep) if path]
    return sorted({os.path.realpath(path) for path in paths} - {os.devnull})


def unavailable() -> str:
    """Why sealing cannot work on this machine, or "" if it can."""
    if not sys.platform.startswith("linux"):
        return "sealing needs Linux or WSL2; run nest there, or turn `sandbox` off"
    if not (shutil.which("bwrap") and shutil.which("socat")):
        return "sealing needs bubblewrap and socat; install both, or turn `sandbox` off"
    tried = commands.run([*_BWRAP, "true"], os.sep, 30)
    said = " ".join(tried.output.split())
    return f"bubblewrap cannot start ({said}); allow it to make user namespaces" if tried.code else ""


def protected(tree: Path, common: Path, own: Path) -> list[Path]:
    """The files that tell git and nest what to run. `own` is git's folder for this worktree."""
    shared = [common / name for name in GIT_FOLDERS + _GIT_FILES]
    return [tree / ".git", *shared, *(own / name for name in ("commondir", "gitdir", "config.worktree"))]


def branch_folders(common: Path, branch: str) -> list[Path]:
    """Where the branch and its reflog are. Git replaces a ref by renaming, so it needs the whole folder."""
    return [(base / "refs" / "heads" / branch).parent for base in (common, common / "logs")]


def ignoring_placeholders(common: Path) -> dict[str, str]:
    setting = {"GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": str(common / IGNORED)}
    return {"GIT_CONFIG_COUNT": "1", **setting} if (common / IGNORED).exists() else {}


def run(command: str | list[str], cwd: str, timeout: float, stdin: str = "", network: bool = False) -> commands.Result:
    """`commands.run`, able to write only the checkout at `cwd` and a /tmp of its own, and blind to the secrets."""
    if reason := unavailable():
        raise Refused(reason)
    tree = Path(layout.tree_of(cwd) or place.checkout(cwd)[0]).resolve()
    common = Path(place.checkout(str(tree))[1])
    resolver = Path("/etc/resolv.conf").resolve()  # often a link into /run
    options = [*_mount("--bind", tree), *_mount("--ro-bind", common, tree / ".git", tree / ".nest", resolver)]
    options += ["--die-with-parent", "--chdir", os.path.realpath(cwd), *(["--share-net"] if network else [])]
    argv = ["sh", "-c", command] if isinstance(command, str) else command
    wrapped, env = _wrap(argv, commands.environment(), options, common)
    return commands.run(wrapped, cwd, timeout, stdin, env)


def around_git(argv: list[str], env: dict[str, str], cwd: str) -> tuple[list[str], dict[str, str]]:
    """A git command and its environment, sealed if `cwd` is in a worktree of a sealed org.

    Git would run the filters of a repository that a member made inside its worktree, and write through a
    link that a member put in the place of COMMIT_EDITMSG or a reflog.
    """
    top = layout.tree_of(cwd)
    if not top or not _is_sealed(top):
        return argv, env
    tree, common = Path(top), Path(layout.common_of(top))
    pointer = (tree / ".git").read_bytes() if (tree / ".git").is_file() else b"lost"
    own = common / "worktrees" / os.path.basename(os.fsdecode(pointer).rstrip("\n"))
    leftovers = common / "refs" / "nest" / "leftovers"
    leftovers.mkdir(parents=True, exist_ok=True)
    index = [Path(env["GIT_INDEX_FILE"]).parent] if "GIT_INDEX_FILE" in env else []
    options = [
        *_mount("--bind", common),
        *_mount("--ro-bind", common / "refs", common / "logs", common / "worktrees"),
        *_mount("--bind", tree, own, leftovers, *index, *branch_folders(common, layout.branch_for(str(tree)))),
        *_mount("--ro-bind", *protected(tree, common, own)),
    ]
    return _wrap(argv, env, options, common)


def _is_sealed(tree: str) -> bool:
    charter = Path(layout.common_of(tree), "nest", Path(tree).parts[-3], "charter.json")
    return charter.is_file() and bool(json.loads(charter.read_bytes()).get("sandbox"))


def _mount(how: str, *paths: Path) -> list[str]:
    return [word for path in paths for word in (f"{how}-try", str(path), str(path))]


def _wrap(argv: list[str], env: dict[str, str], options: list[str], common: Path) -> tuple[list[str], dict[str, str]]:
    """Secret variables are left out of bubblewrap's own environment, since that can be read from inside."""
    hidden = []
    for path in reversed(secret_paths(os.environ)):  # a folder after what it holds
        if os.path.exists(path):
            hidden += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    secret = secret_variables(env)
    plain = {name: value for name, value in env.items() if name not in secret}
    return [*_BWRAP, *options, *hidden, "--", *argv], {**plain, **ignoring_placeholders(common)}
