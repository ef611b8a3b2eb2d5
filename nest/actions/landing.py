"""Where a member's work starts from, and where it lands."""

from __future__ import annotations

from nest.org import tasks
from nest.org.state import Member, event
from nest.store.org import Org
from nest.workspace import git, merge, trees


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
    """Bring a member's worktree up to what has landed, if it has no unmerged work of its own."""
    tip = latest(org, member.name)
    if tip != member.base and not git.differs(member.cwd, member.base):
        merge.stage(member.cwd, tip, tip)
        org.append(event("placed", member.name, cwd=member.cwd, branch=member.branch, base=tip))


def check_behind(org: Org) -> None:
    """Notice that the user has caught up by themselves."""
    if org.state.behind and git.contains(org.root, org.state.branch, trees.integration(org.name)):
        org.append(event("followed", ok=True))
