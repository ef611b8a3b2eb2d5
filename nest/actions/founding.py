"""Making an org, bringing open sessions into it, changing its charter and closing it."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
import time
from typing import Any

from nest.actions import faults, hiring, landing, signals
from nest.actions.callers import Caller
from nest.errors import Refused
from nest.org import budget, replay
from nest.org.charter import Charter
from nest.org.state import EXECUTIVE, HUMAN, REFINERY, Event, event
from nest.store import files, log, place, processes, settings
from nest.store.finding import choose, open_orgs, position_of, repository
from nest.store.org import Org
from nest.workspace import git


def found(cwd: str, name: str, objective: str, chosen: dict[str, Any]) -> Org:
    """The org is made aside and renamed into place, so nobody sees half of one."""
    top, common = repository(cwd)
    values = settings.resolve(top, common, chosen)
    taken = [os.path.basename(folder) for folder in place.orgs(common)]
    words = "-".join(re.findall(r"[a-z0-9]+", objective[:200].lower())[:3])[:24].strip("-") or "org"
    name = hiring.check_name(name) if name else hiring.unused_name(words, taken)
    founding = event("founded", HUMAN, text=objective, root=top, branch=git.branch(top))
    folder = os.path.join(common, "nest", name)
    drafts = os.path.join(common, "nest", ".drafts")
    os.makedirs(drafts, exist_ok=True)
    draft = tempfile.mkdtemp(dir=drafts)
    try:
        files.write_json(os.path.join(draft, "charter.json"), {key: value for key, (value, _) in values.items()})
        files.write_json(os.path.join(draft, "sources.json"), {key: at for key, (_, at) in values.items()})
        log.append(os.path.join(draft, place.LOG), [{"v": replay.VERSION, "t": time.time(), **founding}])
        try:
            os.rename(draft, folder)
        except OSError:
            raise Refused(f"this repository already has an org named {name}; choose another with --name") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _register(common)
    return Org(folder)


def _register(common: str) -> None:
    """Note the repository for `nest status --all`. The org works without that, as in a sandbox."""
    try:
        key = hashlib.sha256(os.fsencode(common)).hexdigest()[:32]
        files.replace(os.path.join(settings.user_folder(), "repositories", key), os.fsencode(common))
    except OSError:
        return


def check_free(common: str, session: str) -> None:
    if held := position_of(open_orgs(common), session):
        org, member = held
        raise Refused(f"this session is already {member.name} in the org {org.name}; close or leave that first")


def join(cwd: str, org_name: str, name: str, session: str, backend: str, phase: str = "busy") -> Org:
    """Join an org, made now if there is none. Sessions that join at once end up in the same one."""
    common, name = repository(cwd)[1], hiring.check_name(name)
    held = position_of(open_orgs(common), session)
    if held and held[1].name == name:
        return held[0]
    check_free(common, session)
    os.makedirs(os.path.join(common, "nest"), exist_ok=True)
    with files.Held(os.path.join(common, "nest", "founding.lock"), Org.patience):
        unused = org_name or hiring.unused_name("team", [os.path.basename(path) for path in place.orgs(common)])
        org = choose(open_orgs(common) or [found(cwd, unused, "", {})], org_name)
    enrol(org, name, session, cwd, backend, phase)
    return org


def enrol(org: Org, name: str, session: str, cwd: str, backend: str, phase: str = "busy") -> None:
    """Make a person's session an attended member, or seat it where one has closed. Its hooks tell the rest."""
    with org:
        state, seat = org.state, _seat(name, session, cwd, phase)
        if name in state.members and state.members[name].attended and not processes.alive(state.members[name]):
            signals.commit(org, seat)
            return
        supervisor = EXECUTIVE if EXECUTIVE in state.members and name != EXECUTIVE else HUMAN
        hiring.check_place(org, name, supervisor)
        usd = 0 if name == EXECUTIVE else budget.default_share(state, org.charter, supervisor)
        terms = {"supervisor": supervisor, "usd": usd, "backend": backend, "attended": True, "cwd": seat["cwd"]}
        signals.commit(org, event("hired", name, **terms), seat)


def _seat(name: str, session: str, cwd: str, phase: str) -> Event:
    unknown = {"pid": 0, "birth": "", "job": "", "transcript": ""}
    return event("bound", name, session=session, state=phase, attended=True, cwd=repository(cwd)[0], **unknown)


def succeed(org: Org, session: str, backend: str, cwd: str) -> None:
    """Seat a person's session as the executive. The session that was there, open or not, is let go."""
    with org:
        former = org.state.members.get(EXECUTIVE)
        if former and not former.attended:
            faults.stop(org, former)
        if former:
            signals.commit(org, _seat(EXECUTIVE, session, cwd, "busy"))
        else:
            enrol(org, EXECUTIVE, session, cwd, backend)


def amend(org: Org, caller: Caller, values: dict[str, Any], source: str = "--set") -> None:
    """Anyone at the top may lower the budget. Every other change is the human's."""
    with org:
        lower = set(values) == {"budget.total_usd"} and values["budget.total_usd"] <= org.charter["budget.total_usd"]
        if not (lower and caller.name == EXECUTIVE):
            caller.must_be_person("change the charter")
        charter = Charter({**org.charter.values, **values})
        settings.check_together(charter)
        for member in org.state.members.values():
            if changed := [
                name for name in member.hands if charter["hands"].get(name) != org.charter["hands"].get(name)
            ]:
                raise Refused(
                    f"{member.name} holds {changed[0]} hands, which only their recipe can release; retire it first"
                )
        least = charter["budget.total_usd"] - budget.uncommitted(org.state, charter)
        if charter["budget.total_usd"] < min(least, org.charter["budget.total_usd"]) - 1e-6:
            raise Refused(f"${least:.2f} is already spent or handed out; retire members first, or set at least that")
        org.write(charter.values, "charter.json")
        org.write({**(org.read("sources.json") or {}), **dict.fromkeys(values, source)}, "sources.json")
        org.charter = charter
        signals.commit(org, event("amended", caller.name, text=", ".join(values)))


def close(org: Org, caller: Caller, force: bool) -> None:
    with org:
        if caller.name != EXECUTIVE:
            caller.must_be_person("close the org")
        staying = (EXECUTIVE, REFINERY)
        active = [m.name for m in org.state.members.values() if m.name not in staying or hiring.mid_work(m)]
        active += [f"task {task.id}'s merge" for task in org.state.tasks.values() if task.state == "done"]
        if active and not force:
            raise Refused(f"still active: {', '.join(active)}; retire them first, or use `nest close --force`")
        for member in reversed(list(org.state.members.values())):
            hiring.dismiss(org, member, caller.name)
        signals.commit(org, event("closed", caller.name))
    landing.tidy(org)
