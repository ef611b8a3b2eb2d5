"""Where a member's work starts from, and where it lands."""

from __future__ import annotations

from nest.org import mail, tasks
from nest.org.state import Member, event
from nest.store.org import Org
from nest.workspace import git, merge, trees

QUEUE = "merge"  # the name of the merge queue's worktree


def target(org: Org, name: str) -> str:
    manager = tasks.landing_place(org.state, name)
    return manager.branch if manager else trees.integration(org.name)


def latest(org: Org, name: str) -> str:
    """The newest commit that holds all that has landed for a member: the user's own, if they are ahead."""
    branch = target(org, name)
    tip = git.resolve(org.root, branch)
    if branch != trees.integration(org.name):
        return tip
    users = git.resolve(org.root, org.state.branch or "HEAD")
    return users if not tip or git.contains(org.root, users, tip) else tip


def catch_up(org: Org, member: Member) -> None:
    """Bring a hire's worktree up to what has landed, if it has no unmerged work of its own."""
    if not member.branch or member.attended or git.branch(member.cwd) != member.branch:
        return
    tip = latest(org, member.name)
    if git.contains(org.root, member.base, tip) or git.differs(member.cwd, member.base):
        return
    if git.attempt(member.cwd, "reset", "--quiet", "--keep", tip)[0] == 0:
        org.append(event("placed", member.name, cwd=member.cwd, branch=member.branch, base=tip))


def restage(org: Org, member: Member, tip: str, commit: str, base: str = "") -> list[str]:
    """Start a member's worktree again from `tip`, with `commit` merged in. Returns the conflicts."""
    conflicts = merge.stage(member.cwd, tip, commit, base)
    org.append(event("placed", member.name, cwd=member.cwd, branch=member.branch, base=tip))
    return conflicts


def set_aside(org: Org, member: Member) -> None:
    """Move a canceled task's changes from a hire's worktree to a ref, so that they do not land with later work."""
    tip = latest(org, member.name) or member.base
    ref = trees.ref_for("leftovers", member.cwd) if git.differs(member.cwd, member.base) else ""
    merge.stage(member.cwd, tip, tip)
    said = f"{member.name}'s changes for canceled task {member.task} are on {ref}."
    told = [mail.notice(member.supervisor, said, wake=False)] if ref else []
    org.append(event("placed", member.name, cwd=member.cwd, branch=member.branch, base=tip, ref=ref), *told)


def check_behind(org: Org) -> None:
    """Notice that the user has caught up by themselves, maybe under a new name for their branch."""
    if org.state.behind:
        users = git.resolve(org.root, org.state.branch) or "HEAD"
        if git.contains(org.root, users, trees.integration(org.name)):
            org.append(event("followed", ok=True))


def lead(org: Org, commit: str) -> bool:
    """Fast-forward the user's branch. One that they renamed or deleted is not made again."""
    return bool(git.resolve(org.root, org.state.branch)) and merge.advance(org.root, org.state.branch, commit)


def follow(org: Org) -> None:
    """Try the user's branch again: what was in its way may have gone."""
    if org.state.behind and lead(org, trees.integration(org.name)):
        org.append(event("followed", ok=True))


def tidy(org: Org) -> None:
    """As an org closes: the queue's worktree goes, and so does an integration branch that the user's holds."""
    follow(org)
    trees.drop_scratch(org.root, org.name, QUEUE)
    if org.state.branch and git.contains(org.root, org.state.branch, trees.integration(org.name)):
        git.attempt(org.root, "branch", "--delete", "--force", trees.integration(org.name))
