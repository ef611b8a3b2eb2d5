"""Where nest's worktrees are, and what its branches and refs are called."""

from __future__ import annotations

import os
import re
from pathlib import Path

from nest.errors import Refused

TREES = os.path.join(".nest", "worktrees")


def task_ref(org: str, task: int) -> str:
    """Holds a task's changes while they are in no worktree and on no branch."""
    return f"refs/nest/{org}/tasks/{task}"


def integration(org: str) -> str:
    return f"nest/{org}/integration"


def branch_for(path: str) -> str:
    """The branch that goes with a tree. Any tree that is not nest's is refused, so none is ever reset.

    Each has a folder to itself, since a sealed member can only be allowed to write a whole folder of refs.
    """
    parts = Path(path).parts
    if parts[-5:-3] != Path(TREES).parts or ".." in parts[-3:] or os.path.islink(path):
        raise Refused(f"{path} is not one of nest's worktrees; name one under {TREES}")
    return "/".join(("nest", *parts[-3:], "work"))


def ref_for(kind: str, path: str) -> str:
    """Where a tree's work is kept once the tree is reset or removed."""
    return "/".join(("refs", "nest", kind, *Path(path).parts[-3:]))


def tree_path(root: str, org: str, kind: str, name: str) -> str:
    for word in (org, name):
        if not re.fullmatch(r"\w[\w.-]*", word):
            raise Refused(f"{word!r} cannot name a worktree; use letters, digits, dots and dashes")
    return os.path.join(os.path.abspath(root), TREES, org, kind, name)
