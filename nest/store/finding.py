"""Finding the org that a folder, a name or a session means."""

from __future__ import annotations

from nest.errors import Refused
from nest.org.state import Member
from nest.store import place
from nest.store.org import Org


def repository(cwd: str) -> tuple[str, str]:
    top, common = place.checkout(cwd)
    if not top:
        raise Refused("this folder is not in a git repository; go to one, or run `git init`")
    return top, common


def open_orgs(common: str) -> list[Org]:
    return [org for org in map(Org, place.orgs(common)) if not org.state.closed]


def check_open(org: Org) -> None:
    if org.state.closed:
        raise Refused(f"the org {org.name} is closed; start one with `nest init`")


def choose(orgs: list[Org], name: str) -> Org:
    """The org with this name, or the only open one that is not finished, or else the latest."""
    named = [org for org in orgs if org.name == name] if name else [org for org in orgs if not org.state.closed]
    if len(named) == 1:
        return named[0]
    if not orgs:
        raise Refused("this repository has no org; start one with `nest init --objective TEXT` or /nest:start")
    if not name and not named:
        return max(orgs, key=lambda org: org.state.time)
    if not name:
        from nest.org import overview

        unfinished = [org for org in named if not overview.is_finished(org.state)]
        if len(unfinished) <= 1:
            return max(unfinished or named, key=lambda org: org.state.founded)
    cause = f"there is no org named {name!r}" if name else "this repository has several orgs"
    raise Refused(f"{cause}; choose with --org among {', '.join(org.name for org in named or orgs)}")


def position_of(orgs: list[Org], session: str) -> tuple[Org, Member] | None:
    for org in orgs:
        member = org.state.members.get(org.state.sessions.get(session, ""))
        if member and member.session.id == session:
            return org, member
    return None
