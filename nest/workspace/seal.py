"""What a sealed member may not read, and bubblewrap around the commands that nest runs on its code."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Mapping

from nest.errors import Refused
from nest.workspace import commands, git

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
_BWRAP = (
    *("bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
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


def environment() -> dict[str, str]:
    """The environment to start `wrap`'s command with. Bubblewrap's own can be read from inside."""
    secret = secret_variables(os.environ)
    return {name: value for name, value in git.environment().items() if name not in secret}


def wrap(argv: list[str], cwd: str, network: bool = False) -> list[str]:
    """`argv`, able to write only the checkout at `cwd` and a /tmp of its own, and blind to the secrets."""
    reason = unavailable()
    if reason:
        raise Refused(reason)
    tree, common = os.path.realpath(cwd), os.path.realpath(git.common_dir(cwd))
    options = ["--bind", tree, tree]
    resolver = os.path.realpath("/etc/resolv.conf")  # often a link into /run
    for path in (common, os.path.join(tree, ".git"), os.path.join(tree, ".nest"), resolver):
        options += ["--ro-bind-try", path, path]
    for path in reversed(secret_paths(os.environ)):  # a folder after what it holds
        if os.path.exists(path):
            options += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    return [*_BWRAP, *options, *(["--share-net"] if network else []), "--chdir", tree, "--", *argv]


def run(command: str | list[str], cwd: str, timeout: float, stdin: str = "", network: bool = False) -> commands.Result:
    """`commands.run`, sealed."""
    argv = ["sh", "-c", command] if isinstance(command, str) else command
    return commands.run(wrap(argv, cwd, network), cwd, timeout, stdin, environment())
