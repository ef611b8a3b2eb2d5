"""Running the charter's commands on a checkout: here, sealed, or on hands."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from nest.actions import callers, signals
from nest.actions.callers import Caller
from nest.errors import Refused
from nest.org.state import Member, event
from nest.store import files
from nest.store.org import Org
from nest.workspace import commands, hands, seal
from nest.workspace.commands import Result

SHOWN = 3000  # characters of a failure's output


def run(org: Org, command: str, cwd: str, on: str = "", member: Member | None = None, network: bool = False) -> Result:
    timeout = org.charter.seconds("merge.timeout")
    if on:
        try:
            return on_hands(org, member, on, cwd, ["sh", "-c", command])
        except hands.Dead:  # the next call gets new ones, and a dead machine is no verdict on the work
            return on_hands(org, member, on, cwd, ["sh", "-c", command])
    if org.charter["sandbox"]:
        return seal.run(command, cwd, timeout, network=network)
    return commands.run(command, cwd, timeout)


def failure(command: str, result: Result) -> str:
    return f"`{command}` failed with exit code {result.code}:\n{result.output[-SHOWN:].rstrip()}" if result.code else ""


def set_up(org: Org, cwd: str) -> str:
    """Run the set-up command in a worktree. Returns its failure, or ""."""
    command = org.charter["merge.setup"]
    return failure(command, run(org, command, cwd, network=True)) if command else ""


def test(org: Org, cwd: str) -> str:
    command, on = org.charter["merge.test"], org.charter["merge.hands"]
    if on and command:
        command = "\n".join(
            filter(None, (org.charter["merge.setup"] and f"({org.charter['merge.setup']}) || exit", command))
        )
    elif failed := set_up(org, cwd):
        return failed
    return failure(command, run(org, command, cwd, on)) if command else ""


def gates(org: Org, member: Member, key: str) -> str:
    """The first failure among the charter's gates, or ""."""
    for command in org.charter[key]:
        failed = failure(command, run(org, command, member.cwd, org.charter["gates.hands"], member))
        if failed:
            return failed
    return ""


def _recipe(org: Org, name: str) -> hands.Recipe:
    if name not in org.charter["hands"]:
        raise Refused(f"the charter has no hands named {name!r}; it has: {', '.join(org.charter['hands']) or 'none'}")
    recipe: hands.Recipe = org.charter["hands"][name]
    return recipe


@contextlib.contextmanager
def _turn(org: Org, member: Member, name: str) -> Iterator[None]:
    """One call at a time on a member's hands, which hold one copy of its files."""
    os.makedirs(org.path("members", member.name), exist_ok=True)
    fd = files.lock(
        org.path("members", member.name, f"hands-{name.encode().hex()}.lock"), org.charter.seconds("merge.timeout")
    )
    if fd is None:
        raise Refused(f"another command is still running on {name}; try again when it ends")
    try:
        org.refresh()
        yield
    finally:
        os.close(fd)


def on_hands(org: Org, member: Member | None, name: str, cwd: str, argv: list[str]) -> Result:
    """A member keeps its hands from first use to retirement. Anyone else's last for one command."""
    recipe, timeout = _recipe(org, name), org.charter.seconds("merge.timeout")
    if member is None:
        handle = hands.provision(recipe)
        try:
            return hands.execute(recipe, handle, cwd, argv, timeout)
        finally:
            _release(recipe, handle)
    with _turn(org, member, name):
        if name not in member.hands:
            org.append(event("provisioned", member.name, hands=name, handle=hands.provision(recipe)))
        try:
            return hands.execute(recipe, member.hands[name], cwd, argv, timeout)
        except hands.Dead:
            release(org, member, name)
            raise


def _release(recipe: hands.Recipe, handle: str) -> None:
    with contextlib.suppress(hands.Dead):
        hands.release(recipe, handle)


def release(org: Org, member: Member, name: str) -> None:
    if name in org.charter["hands"]:
        _release(_recipe(org, name), member.hands[name])
    org.append(event("dropped", member.name, hands=name))


def pass_on(org: Org, caller: Caller, name: str, to: str) -> None:
    member = caller.own_record(org.state)
    with _turn(org, member, name), org:
        receiver = callers.known(org.state, to)
        if name not in member.hands or name in receiver.hands:
            raise Refused(f"you must hold {name} and {to} must not; hands are provisioned by their first `nest exec`")
        given = event("provisioned", to, hands=name, handle=member.hands[name])
        signals.commit(org, given, event("dropped", member.name, hands=name))
