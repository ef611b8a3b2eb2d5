"""Worktrees: one for each member, and reusable ones for the merge queue."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from nest.errors import Refused
from nest.workspace import saving
from nest.workspace.git import SEQUENCES, TREES, attempt, common_dir, git, git_dir, names, require, resolve

_EXCLUDE = b"/.nest/worktrees/"
_READY = "nest-ready"


def integration(org: str) -> str:
    return f"nest/{org}/integration"


def branch_for(path: str) -> str:
    """The branch that goes with a tree. Any tree that is not nest's is refused, so none is ever reset."""
    parts = Path(path).parts
    if parts[-5:-3] != Path(TREES).parts or ".." in parts[-3:] or os.path.islink(path):
        raise Refused(f"{path} is not one of nest's worktrees; name one under {TREES}")
    return "/".join(("nest", *parts[-3:]))


def create(root: str, org: str, name: str, start: str) -> tuple[str, str]:
    """A new tree and branch. The random suffix keeps them apart from any that the name had before."""
    path = f"{_place(root, org, 'members', name)}-{os.urandom(3).hex()}"
    branch, commit = branch_for(path), require(root, start)
    if os.path.lexists(path):
        return create(root, org, name, start)
    try:
        _add(root, path, commit, "-b", branch)
    except Refused:
        attempt(root, "update-ref", "-d", "refs/heads/" + branch, commit)
        raise
    return path, branch


def scratch(root: str, org: str, name: str, start: str) -> tuple[str, bool]:
    """A clean detached tree at `start`, and whether it is new. Only one process may use it at a time."""
    path, commit = _place(root, org, "scratch", name), require(root, start)
    with contextlib.suppress(Refused):  # It never holds work, so one that is past repair is made again.
        if Path(git_dir(path), _READY).exists():
            reset(path, commit)
            _copy_included(root, path)
            return path, False
    _discard(root, path)
    _add(root, path, commit, "--detach")
    Path(git_dir(path), _READY).touch()
    return path, True


def reset(tree: str, commit: str) -> None:
    """Detach at `commit`, dropping all else but ignored files, whatever a killed git left behind."""
    branch_for(tree)
    admin = Path(git_dir(tree))
    for lock in admin.glob("*.lock"):
        lock.unlink(missing_ok=True)
    for name in SEQUENCES:
        shutil.rmtree(admin / name, ignore_errors=True)
    git(tree, "checkout", "--quiet", "--force", "--detach", commit, "--")
    git(tree, "clean", "-ffdq")


def remove(root: str, path: str, branch: str, landed: list[str]) -> str:
    """Remove a tree and its branch. Returns the ref that holds whatever had not landed, or ""."""
    own = branch_for(path)
    if branch not in ("", own):
        raise Refused(f"{branch} is not the branch of {path}; give {own}")
    tips = []
    if os.path.isdir(path) and os.listdir(path):
        tips = saving.snapshot(path)
    head = listing(root).get(os.path.realpath(path), {}).get("HEAD")
    tip = resolve(root, "refs/heads/" + own)
    tips += [resolve(root, head) if head else "", tip]
    ref = saving.save(root, "refs/nest/saved/" + own.removeprefix("nest/"), tips, landed)
    _discard(root, path)
    if tip and all(facts.get("branch") != "refs/heads/" + own for facts in listing(root).values()):
        git(root, "update-ref", "-d", "refs/heads/" + own, tip)
    return ref


def strays(root: str, known: set[str]) -> list[str]:
    """Members' trees, of every org, whose paths are not among `known`."""
    real = {os.path.realpath(path) for path in known}
    found = (str(path) for path in Path(root, TREES).glob("*/members/*") if path.is_dir())
    return sorted(path for path in found if os.path.realpath(path) not in real)


def listing(root: str) -> dict[str, dict[str, str]]:
    """What git knows of each worktree (`HEAD`, `branch`), by real path."""
    with _turn(root):
        blocks = git(root, "worktree", "list", "--porcelain").split("\n\n")
    trees = (dict(line.partition(" ")[::2] for line in block.split("\n")) for block in blocks)
    return {os.path.realpath(facts["worktree"]): facts for facts in trees if "worktree" in facts}


def _place(root: str, org: str, kind: str, name: str) -> str:
    for word in (org, name):
        if not re.fullmatch(r"\w[\w.-]*", word):
            raise Refused(f"{word!r} cannot name a worktree; use letters, digits, dots and dashes")
    return os.path.join(os.path.abspath(root), TREES, org, kind, name)


@contextlib.contextmanager
def _turn(root: str) -> Iterator[Path]:
    """Git's worktree commands fail on an entry that another is still writing, so they take turns."""
    common = Path(common_dir(root))
    with open(common / "nest-worktrees", "ab") as lock:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield common


def _add(root: str, path: str, commit: str, *options: str) -> None:
    try:
        with _turn(root) as common:
            _ignore_trees(common / "info" / "exclude")
            git(root, "worktree", "add", "--quiet", "--no-checkout", *options, path, commit)
        git(path, "reset", "--quiet", "--hard")  # The slow part needs no turn.
        _copy_included(root, path)
    except (OSError, Refused) as error:
        with contextlib.suppress(OSError):
            _discard(root, path)
        if isinstance(error, Refused):
            raise
        raise Refused(f"cannot make the worktree {path} ({error}); put that right and try again") from error


def _ignore_trees(exclude: Path) -> None:
    exclude.parent.mkdir(exist_ok=True)
    with open(exclude, "a+b") as file:
        file.seek(0)
        if _EXCLUDE not in file.read().splitlines():
            file.write(b"\n" + _EXCLUDE + b"\n")


def _copy_included(root: str, tree: str) -> None:
    """Copy the files that .worktreeinclude names and the tree ignores: any other would get committed."""
    rules = os.path.join(os.path.abspath(root), ".worktreeinclude")
    if not os.path.isfile(rules):
        return
    named = names(git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-from", rules, ":!" + TREES))
    # A name that ends in a slash is another repository or worktree.
    files = "".join(f"./{name}\0" for name in named if not name.endswith("/"))
    for name in names(attempt(tree, "check-ignore", "-z", "--stdin", stdin=files)[1]):
        copy = Path(tree, name)
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copy2(Path(root, name), copy, follow_symlinks=False)
        except OSError as error:
            raise Refused(f"cannot copy {name!r} ({error.strerror}); check .worktreeinclude") from error


def _discard(root: str, path: str) -> None:
    """The tree leaves its place in one step, so that a half-deleted one is never taken for work."""
    place = Path(path)
    trash = place.parent.with_name("trash") / f"{place.parent.name}-{place.name}"
    if place.exists():
        trash.parent.mkdir(exist_ok=True)
        place.rename(trash.with_name(f"{trash.name}+{os.urandom(4).hex()}"))
    with _turn(root):
        # Not `prune`, which would also forget the user's worktrees on a drive that is not mounted.
        attempt(root, "worktree", "remove", "--force", "--force", os.path.realpath(path))
    for leftover in trash.parent.glob(f"{trash.name}+*"):
        shutil.rmtree(leftover, ignore_errors=True)
