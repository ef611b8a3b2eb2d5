"""Pinned harnesses from npm, kept in the user's cache."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path
from typing import Callable

from nest.errors import Refused
from nest.harness.claude import install as claude_install
from nest.store import files

CLAUDE_VERSION = claude_install.NEWEST
PATIENCE = 1800.0  # seconds, for another caller's install


def npm_command(package: str, version: str, command: str, say: Callable[[str], object] = print) -> Path:
    """The path of a package's `command`, installed on first use. Concurrent callers share one install."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "nest" / f"{command}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with files.Held(str(folder / "lock"), PATIENCE):
        if not (folder / "complete").exists():
            say(f"Installing {package} {version} from npm into {folder}")
            _install(f"{package}@{version}", folder)
            (folder / "complete").touch()
    return folder / "node_modules" / ".bin" / command


def pinned_claude(version: str = CLAUDE_VERSION, say: Callable[[str], object] = print) -> Path:
    return npm_command("@anthropic-ai/claude-code", version, "claude", say)


def any_claude(say: Callable[[str], object] = print) -> Path:
    """The user's own Claude Code, or else the pinned one."""
    found = shutil.which("claude")
    return Path(found) if found else pinned_claude(say=say)


def _install(spec: str, folder: Path) -> None:
    if not shutil.which("npm"):
        raise Refused(f"npm is needed to install {spec}; install Node.js and try again")
    command = ["npm", "install", "--no-audit", "--no-fund", "--prefix", str(folder), spec]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = " ".join(done.stderr.split())[:300]
        raise Refused(f"npm could not install {spec} ({cause}); check the version and the network")
