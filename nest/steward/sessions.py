"""Starting, resuming, mending and clearing away members' sessions. One launcher means no twins."""

from __future__ import annotations

import mmap
import os
import shutil
import time

from nest import __version__, harness
from nest.actions import callers, faults, hiring, landing, running, signals, spending
from nest.errors import Refused
from nest.org import budget, chart, mail, rights, tasks
from nest.org.state import HUMAN, NEST, Event, Member, event
from nest.store import files, place, processes
from nest.store.org import Org
from nest.views import briefs
from nest.workspace import git, trees

PLUGIN_PARTS = (".claude-plugin", "hooks", "skills")
LAST_HOOK = 0.5  # seconds for a hook that outlives its session


def plugin(org: Org) -> str:
    """The org's own copy of the plugin: an update moves the installed one, and a session keeps its path."""
    copy = org.path(f"plugin-{__version__}")
    if not os.path.isdir(copy):
        source, draft = place.plugin_source(), f"{copy}.{os.urandom(4).hex()}"
        for part in PLUGIN_PARTS:
            shutil.copytree(os.path.join(source, part), os.path.join(draft, part))
        shutil.copytree(place.PACKAGE, os.path.join(draft, "nest"), ignore=shutil.ignore_patterns("plugin"))
        os.chmod(os.path.join(draft, "hooks", "bin", "nest"), 0o755)
        try:
            os.rename(draft, copy)
        except OSError:  # another start was quicker
            shutil.rmtree(draft)
    return copy


def post_folder(org: Org, member: Member) -> str:
    posts = harness.get(member.backend).posts(org.charter["sandbox"])
    return os.path.join(org.root, ".nest", "post", org.name, member.name) if posts else ""


def _spawn(org: Org, member: Member, ticket: str, prompt: str) -> None:
    folder, post = org.path("members", member.name), post_folder(org, member)
    for path in filter(None, (folder, post)):
        os.makedirs(path, exist_ok=True)
    own = [f"{tool}(nest {name} *)" for tool in ("Bash", "PowerShell") for name in rights.PRE_APPROVED]
    launch = harness.Launch(
        **{key: getattr(member, key) for key in ("name", "cwd", "branch", "model", "mode", "read_only", "session")},
        common=org.common,
        folder=folder,
        plugin=plugin(org),
        prompt=prompt,
        permission=callers.rights_of(org, member.name)["permission"],
        allow=[*callers.rules_of(org, member.name), *own],
        plan_first=bool(member.plan),
        sealed=org.charter["sandbox"],
        post=post,
        ticket=ticket,
    )
    org.refresh()
    if member.phase == "starting" and member.ticket == ticket:
        pid, job = harness.get(member.backend).start(launch)
        org.append(event("spawned", member.name, pid=pid, birth=processes.birth(pid), job=job))


def launch(org: Org, name: str) -> None:
    member, ticket = org.state.members.get(name), os.urandom(16).hex()
    if member is None:
        return
    stop(org, name)
    with org:
        if member not in chart.admitted(org.state, org.charter, time.time()):
            return
        if budget.left(org.state, org.charter, member) <= 0:  # its first prompt, which has the task, would be refused
            spending.exhaust(org, member)
            return
        org.append(event("launched", name, ticket=ticket))
    try:
        unready = org.path("members", name, "unready")  # outlasts a halt, or a steward's death, during set-up
        isolated = member.isolated or org.charter["sandbox"]
        if isolated and (member.clean or not member.branch or not os.path.isdir(member.cwd)):
            files.replace(unready, b"")
            place_in_worktree(org, member)
        elif not os.path.isdir(member.cwd):
            host = org.state.members.get(member.supervisor)
            cwd = host.cwd if host and os.path.isdir(host.cwd) else org.root
            org.append(event("placed", name, cwd=cwd, branch="", base=""))
        if os.path.exists(unready) and (failed := running.set_up(org, member.cwd)):
            raise Refused(f"its worktree could not be set up; fix merge.setup. {failed}")
        files.remove(unready)
        _spawn(org, member, ticket, briefs.first_prompt(org, member))
    except (Refused, OSError) as error:
        _failed_start(org, member, str(error))


def place_in_worktree(org: Org, member: Member) -> None:
    """A direct hire starts from its supervisor's HEAD; planned or rejected work from what has landed."""
    task = org.state.tasks.get(member.task)
    kept = "" if member.clean or not member.branch else git.resolve(org.root, member.branch)  # its folder was removed
    fresh = member.clean or (task and (task.planned or task.after))
    start = kept or (landing.latest(org, member.name) if fresh else "")
    start = start or git.require(member.cwd if os.path.isdir(member.cwd) else org.root, "HEAD")
    saved = trees.remove(org.root, member.cwd, member.branch, [start]) if member.branch else ""
    path, branch = trees.create(org.root, org.name, member.name, start)
    org.append(event("placed", member.name, cwd=path, branch=branch, base=member.base if kept else start, ref=saved))


def _failed_start(org: Org, member: Member, why: str) -> None:
    """A hire that never ran gives up its place. A later session's failure goes down the usual ladder."""
    with org:
        if member.phase != "starting":
            return
        if member.session or member.predecessors:
            faults.record(org, member, "crash", f"it did not start: {why}")
        else:
            org.append(mail.alert(member.supervisor, member.name, f"{member.name} failed to start: {why}"))
            hiring.dismiss(org, member, NEST, why)


def resume(org: Org, name: str) -> None:
    member = org.state.members.get(name)
    if member is None or member.phase != "idle":
        return
    if member.mode == "batch" or member.gone:  # it is on its way out, and writes its cost as it goes
        processes.wait(member.pid, member.birth, 5)
    org.refresh()
    if member.phase != "idle":
        return
    stop(org, name)
    with org:
        if member.phase not in ("idle", "busy") or not mail.can_wake(org.state, org.charter, member):
            return
        if why := _unresumable(member):
            signals.commit(org, event("replaced", name, text=why))
            return
        org.append(*_unseen(org, member), event("launched", name, ticket=""))
    try:
        _spawn(org, member, "", f"{harness.OURS} You have mail.")
    except (Refused, OSError) as error:
        _failed_start(org, member, str(error))


def _unresumable(member: Member) -> str:
    if member.transcript and not os.path.isfile(member.transcript):  # it ended before its first prompt was saved
        return "its transcript is gone"
    return "" if os.path.isdir(member.cwd) else "its folder is gone"  # a session resumes only where it began


def stop(org: Org, name: str) -> None:
    member = org.state.find(name)
    if member and not member.attended and not member.gone and (member.pid or member.job):
        faults.stop(org, member)
        org.append(event("exited", name))


def reap(org: Org, job: str) -> None:
    if job in org.state.strays:
        harness.get(org.state.strays[job]).stop(Member(job=job))
        org.append(event("reaped", job=job))


def _last_words(org: Org, member: Member) -> str:
    path = org.path("members", member.name, "output.log")
    if member.mode != "batch" or not os.path.isfile(path):
        return ""
    return " ".join(files.tail(path, 400).decode(errors="replace").split())


def unstarted(org: Org, name: str) -> None:
    member = org.state.members.get(name)
    if member is None or member.phase != "starting":
        return
    why = "it never reached its first prompt" if processes.alive(member) else "its process ended at once"
    stop(org, name)
    if member.spawned:
        _failed_start(org, member, _last_words(org, member) or f"{why}; `nest doctor` checks the install")
        return
    with org:  # a steward died halfway, which is no fault of the member's
        if member.phase == "starting":
            again = (
                event("stopped", name, waiting="", call=0)
                if member.session
                else event("replaced", name, text=member.handover)
            )
            signals.commit(org, again)


def crashed(org: Org, name: str) -> None:
    """Under -p an API error ends the process and fires no hook."""
    member = org.state.members.get(name)
    if member is None or processes.alive(member):
        return
    known = os.path.isfile(member.transcript) and harness.get(member.backend).last_fault(member.transcript)
    pid = member.pid
    time.sleep(0 if known else LAST_HOOK)
    with org:
        if member.pid == pid and not org.state.halted and (member.phase == "busy" or member.waiting == "background"):
            faults.record(org, member, *(known or ("crash", "its process ended mid-turn")))


def overspent(org: Org, name: str) -> None:
    stop(org, name)
    with org:
        if name in org.state.members and org.state.members[name].phase == "busy":
            spending.exhaust(org, org.state.members[name])


def _unseen(org: Org, member: Member) -> list[Event]:
    """Put back mail that a session was handed just before it died, and that its transcript does not have."""
    shown = [letter.id for letter in org.state.mail.values() if letter.shown and letter.holder == member.name]
    if shown and os.path.isfile(member.transcript) and os.path.getsize(member.transcript):
        with open(member.transcript, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            shown = [key for key in shown if text.rfind(b'<mail id=\\"%d\\"' % key) < 0]
    return [event("unread", member.name, ids=shown)] if shown else []


def recover(org: Org, name: str) -> None:
    """The same session twice, a fresh one twice, then the human. A rate limit is only waited out."""
    member = org.state.members.get(name)
    if member is None:
        return
    if member.fault in ("crash", "hung", "context"):
        stop(org, name)
    with org:
        if not member.stuck and member.phase == "idle" and (member.fault or not member.session):
            signals.commit(org, *_next_try(org, member))


def _next_try(org: Org, member: Member) -> list[Event]:
    name, task, why = member.name, org.state.tasks.get(member.task), member.evidence
    failed = member.fault not in ("", "limited")
    attempts = 0 if not failed else task.attempts if task else len(member.predecessors) + tasks.SAME_SESSION + 1
    if attempts > tasks.FRESH_SESSION:
        told = f"{name} failed {attempts} times, so nest gave up: {why}\n`nest reassign {name}` tries again."
        return [event("abandoned", name), mail.alert(HUMAN, name, told)]
    if failed and org.state.tripped:
        return [event("abandoned", name)]
    if failed and faults.systemic(org):
        told = f"Several sessions failed within ten minutes, the last being {name}: {why}\n`nest resume` retries."
        return [event("abandoned", name), event("tripped"), mail.alert(HUMAN, name, told)]
    if attempts > tasks.SAME_SESSION or member.fault == "context" or not member.session:
        return [event("replaced", name, text=member.handover or why)]
    said = f" You have already reported {member.status}." if member.status else ""
    again = mail.notice(name, f"Your turn was cut short ({why[:200]}). Carry on from where you were.{said}")
    return [*_unseen(org, member), event("retried", name), again]


def clear(org: Org, name: str) -> None:
    """After a retirement: end the process, release its hands, and save unmerged work before the worktree goes."""
    member, saved, told = org.state.retired.get(name), "", []
    if member is None or member.cleared:
        return
    stop(org, name)
    spending.settle(org, member)
    running.release_all(org, member)
    if member.branch:
        try:
            saved = trees.remove(org.root, member.cwd, member.branch, [member.base, landing.target(org, name)])
            _evict(org, member)
            told = (
                [mail.notice(member.supervisor, f"{name}'s unmerged work is kept on {saved}.", False)] if saved else []
            )
        except Refused as error:
            told = [mail.alert(member.supervisor, name, f"{name}'s worktree stays at {member.cwd}: {error}")]
    files.remove(place.bell(org.common, member.session))
    for folder in (org.path("members", name), post_folder(org, member)):
        shutil.rmtree(folder, ignore_errors=True)
    signals.commit(org, event("cleared", name, ref=saved), *told)


def _evict(org: Org, leaver: Member) -> None:
    """Hires that shared a worktree which has gone get a fresh session elsewhere: now, or when they next have mail."""
    for member in [m for m in org.state.members.values() if m.cwd == leaver.cwd and not (m.isolated or m.attended)]:
        if member.phase in ("starting", "busy"):
            signals.commit(org, event("replaced", member.name, text="its folder is gone"))
        stop(org, member.name)


SLOW = (launch, resume, stop, reap, unstarted, crashed, overspent, recover, clear)
