"""The branches that work starts from and lands on, and the user's own, which follows."""

from __future__ import annotations

from nest.org import events, tasks
from nest.store.org import Org
from nest.workspace import git, layout, merge, trees

QUEUE = "merge"  # the name of the merge queue's worktree


def target(org: Org, name: str) -> str:
    """The branch that a member's work would land on now."""
    manager = tasks.landing_place(org.state, name)
    return manager.workspace.branch if manager else layout.integration(org.name)


def latest(org: Org, name: str) -> str:
    """The newest commit that holds all that has landed for a member: the user's own, if they are ahead."""
    branch = target(org, name)
    tip = git.resolve(org.root, branch)
    if branch != layout.integration(org.name):
        return tip
    users = git.resolve(org.root, org.state.branch or "HEAD")
    return users if not tip or git.contains(org.root, users, tip) else tip


def check_behind(org: Org) -> None:
    """Notice that the user has caught up by themselves, maybe under a new name for their branch."""
    if org.state.behind:
        users = git.resolve(org.root, org.state.branch) or "HEAD"
        if git.contains(org.root, users, layout.integration(org.name)):
            org.append(events.Followed(ok=True))


def lead(org: Org, commit: str) -> bool:
    """Fast-forward the user's branch. One that they renamed or deleted is not made again."""
    return bool(git.resolve(org.root, org.state.branch)) and merge.advance(org.root, org.state.branch, commit)


def follow(org: Org) -> None:
    """Try the user's branch again: what was in its way may have gone."""
    if org.state.behind and lead(org, layout.integration(org.name)):
        org.append(events.Followed(ok=True))


def tidy(org: Org) -> None:
    """As an org closes: the queue's worktree goes, and so does an integration branch that the user's holds."""
    follow(org)
    trees.drop_scratch(org.root, org.name, QUEUE)
    trees.clear_site(org.root, org.name)
    if org.state.branch and git.contains(org.root, org.state.branch, layout.integration(org.name)):
        git.attempt(org.root, "branch", "--delete", "--force", layout.integration(org.name))
