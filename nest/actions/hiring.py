"""Hiring, reassigning and retiring. The steward does the starting and the stopping."""

from __future__ import annotations

import os
import re

from nest import harness
from nest.actions import callers, signals
from nest.errors import Refused
from nest.org import Record, budget, chart, mail, rights, routing, tasks
from nest.org.state import EXECUTIVE, HUMAN, NEST, REFINERY, Member, event
from nest.store import finding, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Mapping, Sequence

    from nest.actions.callers import Caller
    from nest.org.state import Event
    from nest.store.org import Org


class Terms(Record):
    name = ""
    text = ""  # a new task, or else:
    task = 0  # an open one
    role = ""
    model = ""
    signals: Mapping[str, str] = {}
    usd = 0.0
    mode = ""
    backend = "claude"
    allow: Sequence[str] = ()
    read_only = False
    plan_first = False
    cwd = ""  # the hirer's checkout


def check_name(name: str) -> str:
    """A name goes into paths, branches and commands, so it is plain."""
    name = name.strip()
    if not re.fullmatch(r"[^\W_][\w-]{0,39}", name):
        raise Refused(f"{name[:60]!r} cannot be a name; use up to 40 letters, digits, - and _, such as api-tests")
    if name.lower() in (HUMAN, NEST, "all"):
        raise Refused(f"the name {name} is reserved; choose another")
    return name


def unused_name(stem: str, taken: Container[str]) -> str:
    names = (stem if count == 1 else f"{stem}-{count}" for count in range(1, 1 << 30))
    return next(name for name in names if name not in taken)


def check_place(org: Org, name: str, supervisor: str) -> None:
    state, charter = org.state, org.charter
    finding.check_open(org)
    if state.halted:
        raise Refused("the org is halted; the human can carry on with `nest resume`")
    leaving = [member.name for member in state.retired.values() if not member.cleared]
    if name.casefold() in (other.casefold() for other in (*state.members, *leaving)):
        raise Refused(f"there is already a member named {name}; choose another name")
    if name == EXECUTIVE and supervisor != HUMAN:
        raise Refused("only the human hires an executive; choose another name")
    if len(state.members) >= charter["limits.max_members"]:
        raise Refused(f"the org is at limits.max_members ({charter['limits.max_members']}); retire a member first")
    if len(chart.above(state, supervisor)) >= charter["limits.max_depth"]:
        raise Refused(f"a hire here would pass limits.max_depth ({charter['limits.max_depth']}); do the work yourself")


def hire(org: Org, caller: Caller, terms: Terms, *more: Event) -> Member:
    from nest.workspace import git

    terms.name = check_name(terms.name)
    if terms.name == REFINERY and not more:
        raise Refused("the name refinery is the merge queue's; choose another")
    has_commit = bool(git.resolve(terms.cwd))
    with org:
        state, boss = org.state, org.state.members.get(caller.name)
        if caller.name != HUMAN and not boss:
            raise Refused("you have retired, so you cannot hire; end your turn")
        check_place(org, terms.name, caller.name)
        # The steward's hires rest on what the human approved earlier, not on the mode that their terminal is in now.
        planning = boss and (boss.plan == "needed" or (boss.permission == "plan" and not more))
        terms.read_only |= bool(boss and (boss.read_only or planning))
        if terms.name == REFINERY and terms.read_only:
            raise Refused("a refinery that may not edit can resolve nothing")
        given = _rights(org, caller, terms.allow)
        usd = _money(org, caller, terms)
        terms.model = choose_model(org, caller, terms, str(given["permission"]))
        isolated = _isolated(org, terms, has_commit)
        check_harness(org, terms, str(given["permission"]), [*callers.rules_of(org, caller.name), *terms.allow])
        work = _work(org, caller, terms)
        org.write(given, "members", terms.name, "rights.json")
        shown = {key: getattr(terms, key) for key in ("role", "model", "mode", "backend", "read_only", "cwd")}
        plan = "needed" if terms.plan_first else ""
        hired = event("hired", terms.name, supervisor=caller.name, usd=usd, plan=plan, isolated=isolated, **shown)
        signals.commit(org, hired, *work, *more)
        return state.members[terms.name]


def _rights(org: Org, caller: Caller, extra: Sequence[str]) -> dict[str, object]:
    own = callers.rights_of(org, caller.name)
    for rule in extra:
        if not rights.within(rule, callers.rules_of(org, caller.name)):
            caller.must_be_person(f"allow {rule}, which you do not have")
    permission = "default" if own["permission"] == "plan" else own["permission"]
    return {"permission": permission, "allow": [*own["allow"], *extra]}


def _money(org: Org, caller: Caller, terms: Terms) -> float:
    if terms.name == EXECUTIVE and terms.usd:
        raise Refused("the executive's budget is the org's; leave --budget out, and set budget.total_usd")
    if terms.name == EXECUTIVE:
        return 0.0
    spare = budget.cents(budget.spare(org.state, org.charter, caller.name))
    usd = terms.usd or budget.default_share(org.state, org.charter, caller.name)
    if usd > spare or not usd:
        more = "raise budget.total_usd with `nest config --set`" if caller.person else "ask with `nest escalate`"
        raise Refused(f"only ${spare:.2f} of the budget can still be handed out; give less, retire a member, or {more}")
    return usd


def choose_model(org: Org, caller: Caller, terms: Terms, permission: str) -> str:
    if terms.model and not re.fullmatch(r"\w[\w.:/@\[\]-]{0,199}", terms.model):
        raise Refused(f"{terms.model[:60]!r} is not a model's name; `nest route` suggests one")
    if not harness.get(terms.backend).ROUTED:
        return terms.model
    if not terms.model:
        return routing.choose(org.charter, permission, dict(terms.signals))[0]
    if not routing.can_run(terms.model, permission):
        raise Refused(f"{terms.model} cannot run in {permission} mode; leave --model out, or choose another")
    roster = routing.roster(org.charter)
    if not any(name in terms.model for name in roster) and not caller.person:
        raise Refused(f"{terms.model} is outside the charter's roster; choose among {', '.join(roster)}")
    return terms.model


def _isolated(org: Org, terms: Terms, has_commit: bool) -> bool:
    isolation = "always" if org.charter["sandbox"] else org.charter["isolation"]
    if isolation == "always" and not has_commit:
        raise Refused("a worktree needs a commit to start from; make one first")
    # The shared checkout may lack the code of a task's blockers.
    shares = terms.read_only and not (terms.task and org.state.tasks[terms.task].after)
    return has_commit and (isolation == "always" or (isolation == "auto" and not shares))


def check_harness(org: Org, terms: Terms, permission: str, allow: list[str]) -> None:
    backend = harness.get(terms.backend)
    terms.mode = terms.mode or backend.MODES[0]
    if terms.mode not in backend.MODES:
        raise Refused(f"{terms.backend} has no {terms.mode} mode; leave --mode out")
    asked = {key: getattr(terms, key) for key in ("model", "mode", "read_only", "plan_first")}
    why = backend.refuses(harness.Launch(permission=permission, allow=allow, sealed=org.charter["sandbox"], **asked))
    if why:
        raise Refused(why)


def _work(org: Org, caller: Caller, terms: Terms) -> list[Event]:
    state = org.state
    if terms.task:
        if terms.task not in [task.id for task in tasks.ready(state)]:
            raise Refused(f"task {terms.task} is not ready to be taken; see `nest task list`")
        return [event("taken", terms.name, task=terms.task)]
    if not terms.text:
        return []
    boss = state.members.get(caller.name)
    parent, key = boss and tasks.current(state, boss), tasks.next_id(state)
    added = event("added", caller.name, task=key, title=tasks.title(terms.text), text=terms.text)
    return [{**added, "parent": parent.id if parent else 0}, event("taken", terms.name, task=key)]


def reassign(org: Org, caller: Caller, name: str, model: str, backend: str, why: str) -> Member:
    with org:
        member = caller.subordinate(org.state, name)
        if member.attended:
            raise Refused(f"{name} is a person's session, which nest does not replace; retire it and hire instead")
        same = backend in ("", member.backend)
        terms = Terms(backend=backend or member.backend, model=model, mode=member.mode if same else "")
        terms.read_only, terms.plan_first = member.read_only, bool(member.plan)
        permission = callers.rights_of(org, name)["permission"]
        terms.model = member.model if same and not model else choose_model(org, caller, terms, permission)
        check_harness(org, terms, permission, callers.rules_of(org, name))
        if not same and not member.gone:  # only the harness that it leaves knows how to stop it
            harness.get(member.backend).stop(member)
        signals.commit(
            org, event("replaced", name, text=why, model=terms.model, backend=terms.backend, mode=terms.mode)
        )
        return member


def mid_work(member: Member) -> bool:
    return not member.attended and member.phase != "idle"


def retire(org: Org, caller: Caller, name: str, force: bool) -> bool:
    """True if the member has retired, False if it was asked to. One that cannot answer is not asked."""
    with org:
        state = org.state
        own = caller.name == name and callers.known(state, name).attended
        member = state.members[name] if own else caller.subordinate(state, name)
        present = not member.attended or processes.alive(member)
        if force or own or not (present and mail.can_wake(state, org.charter, member)):
            dismiss(org, member, caller.name)
            return True
        text = (
            f"{caller.name} asks you to retire, which you will when this turn ends. Finish or hand over what "
            f"is open, or refuse with `nest retire {name} --refuse 'REASON'`."
        )
        org.append(event("retiring", name, id=signals.commit(org, mail.notice(name, text))))
        return False


def refuse_retirement(org: Org, caller: Caller, reason: str) -> None:
    member = caller.own_record(org.state)
    if not member.retiring:
        raise Refused("nobody has asked you to retire; carry on")
    refusal = event("sent", member.name, to=member.supervisor, kind="alert", text=f"I will not retire: {reason}")
    signals.commit(org, event("retiring", member.name, id=0), {**refusal, "wake": True})


def dismiss(org: Org, member: Member, by: str, why: str = "") -> None:
    """Retire now, under the lock. Retiring a member that has reported and changed nothing accepts its task."""
    events = []
    for task in org.state.tasks.values():
        if task.owner == member.name and task.state == "in_progress":
            accepted = not task.planned and not tasks.unfinished_children(org.state, task) and _only_reported(member)
            ending = "finalized" if accepted else "escalated" if task.planned else "canceled"
            if not accepted and not task.planned and any(task.id in t.after for t in org.state.tasks.values()):
                ending = "open"  # canceling it would start what depends on it
            events.append(event("moved", by, task=task.id, state=ending, text=why or f"{member.name} retired"))
    signals.commit(org, *events, event("retired", member.name, to=member.supervisor, text=by))


def _only_reported(member: Member) -> bool:
    from nest.workspace import git

    reported = member.phase == "idle" and member.report and member.status in ("", "done")
    if not reported or member.fault or member.exhausted or member.waiting or member.interrupted:
        return False
    return not member.branch or (os.path.isdir(member.cwd) and not git.differs(member.cwd, member.base))
