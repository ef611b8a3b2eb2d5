"""Whether this machine has a sandbox for members' commands: bubblewrap on Linux, Seatbelt on macOS."""

from __future__ import annotations

import os
import shutil
import sys

from nest.workspace import commands

SEATBELT = "/usr/bin/sandbox-exec"
_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat"}
_INSTALLERS = {
    "apt-get": "apt-get install",
    "dnf": "dnf install",
    "pacman": "pacman -S",
    "zypper": "zypper install",
    "apk": "apk add",
}
_TRIALS = {
    "linux": ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"],
    "darwin": [SEATBELT, "-p", "(version 1)(allow default)", "/usr/bin/true"],
}
_REMEDIES = {
    "linux": "let it make user namespaces: Ubuntu needs an AppArmor profile for bwrap, and a container a privilege",
    "darwin": "one sandbox cannot start inside another, so run nest from a plain terminal",
}


def install_command() -> str:
    """What installs the sandbox's missing programs, or "" if none is missing."""
    missing = [package for program, package in _PACKAGES.items() if not shutil.which(program)]
    if sys.platform != "linux" or not missing:
        return ""
    installer = next((words for name, words in _INSTALLERS.items() if shutil.which(name)), _INSTALLERS["apt-get"])
    return f"{'sudo ' if os.getuid() else ''}{installer} {' '.join(missing)}"


def unavailable() -> str:
    """Why no sandbox works here and what to do about it, or "" if one does. It starts one to find out."""
    if sys.platform not in _TRIALS:
        return "the sandbox needs macOS, Linux or WSL2; run nest there"
    if install := install_command():
        return f"the sandbox needs bubblewrap and socat; install them with `{install}`"
    tried = commands.run(_TRIALS[sys.platform], os.sep, 30)
    said = " ".join(tried.output.split())
    return f"the sandbox cannot start ({said}); {_REMEDIES[sys.platform]}" if tried.code else ""
