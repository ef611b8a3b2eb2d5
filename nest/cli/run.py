"""run: from an objective to merged work, in one terminal."""

from __future__ import annotations

import contextlib
import os
import queue
import shutil
import signal
import sys
import threading
import time
from typing import Any

from nest.actions import approvals, backlogs, branches, consent, faults, founding, hiring, mailing, plans, signals
from nest.actions.callers import Caller
from nest.cli import founding as options
from nest.cli.invocation import Invocation
from nest.cli.members import await_cleared, await_start
from nest.cli.parsing import Misused, argument, command, flag
from nest.errors import Refused
from nest.org import duties, mail, needs, tasks
from nest.org.state import EXECUTIVE, HUMAN, Member, Request, State, Task
from nest.store import log, processes
from nest.store.org import Org
from nest.views import progress, status, text
from nest.workspace import git, layout

UNFINISHED, NEEDS_YOU, INTERRUPTED = 1, 3, 130
PERSON = Caller(HUMAN)
PROMPTS = {
    "question": "Your answer (Enter leaves it open): ",
    "permission": "Allow it? yes, always, no, or what to do instead (Enter leaves it open): ",
    "approach": "Approve it? yes, no, or what to change (Enter leaves it open): ",
    "plan": "Approve it, with its commands and rules? yes, no, or what to change (Enter leaves it open): ",
    "review": "Land it? yes, or what to change (Enter leaves it open): ",
}
OBJECTIVE, *SETTINGS = options.CHARTER


@command(
    "run",
    "nest run --objective 'Add CSV export' --budget 10",
    (OBJECTIVE[0], {**OBJECTIVE[1], "required": False}),
    argument(
        "--from", "a backlog or a plan, as for `nest plan`, in place of an executive", dest="file", metavar="FILE"
    ),
    *SETTINGS,
    flag("--yes", "approve the plan's tasks, but not its commands or rules"),
)
def run(call: Invocation) -> int:
    """Start an org, hire its executive, and show progress until the end.

    Exit 0: everything landed. 1: something did not. 3: it needs you.
    Ctrl-C halts. Without --objective, it follows the open org again.
    """
    plan, objective = _backlog(call)
    is_new = bool(call.args.objective or plan)
    org = options.found(call, objective) if is_new else _open_org(call)
    watch = Watch(org, call)
    try:
        if is_new:
            watch.say(options.started(org) + options.withheld(call))
            if plan:
                plans.begin(org, PERSON, plan)
            if plan and not (org.charter["merge.test"] or plan["charter"].get("merge.test")):
                watch.say("Its work will land untested, since merge.test is not set.")
            isolated = org.charter["isolation"] != "never" if plan else _hire_executive(org).workspace.isolated
            if isolated and (unseen := git.uncommitted(org.state.root)):
                watch.say(f"Its members will not see your uncommitted files: {text.line(', '.join(unseen), 200)}")
        elif org.state.halted:
            faults.resume(org, PERSON)
        watch.until_rest()
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second one would leave sessions running
        faults.halt(Org(org.folder), PERSON)  # afresh, since the interrupt may have cut a replay short
        watch.say("\nHalted, and nothing is lost. `nest resume` goes on; so does `nest run`, with progress.")
        return INTERRUPTED
    result = _conclude(org)
    call.show(progress.ending(result), **result)
    return NEEDS_YOU if result["needs"] else UNFINISHED if result["not_landed"] else 0


def _backlog(call: Invocation) -> tuple[dict[str, Any], str]:
    """The plan that --from names, and the objective that stands in if none is given."""
    if not call.args.file:
        return {}, ""
    name = "the backlog" if call.args.file == "-" else call.args.file
    return backlogs.read(call.read(call.args.file), name), f"Work through {os.path.basename(name)}"


def _open_org(call: Invocation) -> Org:
    args = call.args
    charter = args.set or args.budget or args.models or args.branch or args.base or args.review
    if charter or all(org.state.closed for org in call.orgs):
        raise Misused("--objective or --from is required to start an org; see `nest run --help`")
    org = call.org
    if not call.outsider:
        consent.require(call.caller, "follow run")
    if not _is_a_run(org.state):
        raise Refused(f"the org {org.name} is not one that `nest run` started; use `nest status --watch`")
    return org


def _is_a_run(state: State) -> bool:
    """It has an executive that nest hired, or else a plan of the human's and no session that a person drives."""
    if EXECUTIVE in state.members:
        return not state.members[EXECUTIVE].attended
    has_plan = any(t.planned for t in state.tasks.values()) or any(r.topic == "plan" for r in state.requests.values())
    return has_plan and not any(member.attended for member in state.members.values())


def _hire_executive(org: Org) -> Member:
    terms = hiring.Terms(name=EXECUTIVE, text=org.text(org.state.objective_offset), signals={"scope": "system"})
    terms.cwd = org.state.root
    try:
        executive = hiring.hire(org, PERSON, terms)
        await_start(org, executive, HUMAN)
    except Refused:
        founding.close(org, PERSON, force=True)
        raise
    return executive


class Watch:
    """Prints what happens and puts requests to the person, who may also answer them from another terminal."""

    def __init__(self, org: Org, call: Invocation) -> None:
        self.org, self.yes, self.position = org, call.args.yes, org.state.position
        self.out = sys.stderr if call.args.json else sys.stdout
        self.live = self.out.isatty() and os.environ.get("TERM") != "dumb"
        self.shown: set[int] = set()
        self.attended = os.isatty(0) and self.out.isatty()
        self.keyboard: queue.SimpleQueue[bytes] | None = None

    def say(self, said: str, end: str = "\n") -> None:
        """On a terminal, this writes over the gauge."""
        print("\r\x1b[K" * self.live + text.printable(said), end=end, file=self.out, flush=True)

    def until_rest(self) -> None:
        org = self.org
        while True:
            self._tell()
            asking = [r for r in org.state.requests.values() if r.holder == HUMAN and r.id not in self.shown]
            if asking:
                self._put(asking[0])
            elif not duties.in_flight(org.state, org.charter, processes.living(org.state), time.time()):
                return self.say("", end="")
            elif self.live:
                self.say(text.line(progress.gauge(org), shutil.get_terminal_size().columns - 1), end="")
            signals.ensure_steward(org)
            org.await_news(0.5)

    def _tell(self) -> None:
        state, last = self.org.state, ""
        for _, _, event in log.after(self.org.log, state, self.position):
            said = progress.phrase(state, event)
            if said and said != last:  # one alert may go to two readers
                minutes, seconds = divmod(int(max(event.t - state.founded, 0)), 60)
                self.say(f"{minutes:2}:{seconds:02}  {text.line(said, 150)}")
            last = said
        self.position = state.position

    def _put(self, request: Request) -> None:
        self.shown.add(request.id)
        body = "\n".join(f"  {line}" for line in self.org.text(request.offset).splitlines())
        self.say(f"\nRequest {request.id}, from {request.member}:\n{body}\n")
        try:
            if request.topic == "plan" and self.yes:
                approvals.approve(self.org, PERSON, request.id, tasks_only=True)
                self.say("--yes approves its tasks. Commands and rules come only from the settings.\n")
            elif self.attended and request.topic in PROMPTS:
                _answer(self.org, request, self._ask(request))
            else:
                self.say(f"  {needs.command_for(self.org.state, request)}\n")
        except Refused as error:
            self.say(f"nest: {error}")

    def _ask(self, request: Request) -> str:
        """What the person types, or "" once the request is settled some other way."""
        if self.keyboard is None:
            self.keyboard = queue.SimpleQueue()
            threading.Thread(target=_read_lines, args=(self.keyboard,), daemon=True).start()
        time.sleep(0.1)
        while not self.keyboard.empty():  # what was typed before the question is no answer to it
            self.keyboard.get()
        self.say(PROMPTS[request.topic], end="")
        while request.id in self.org.state.requests and self.keyboard.empty():
            self.org.await_news(0.1)
        return "" if self.keyboard.empty() else self.keyboard.get().decode(errors="replace").strip()


def _read_lines(lines: queue.SimpleQueue[bytes]) -> None:
    """Ctrl-D counts as an empty line. It ends with an error when the terminal closes."""
    with contextlib.suppress(OSError):
        while os.isatty(0):
            lines.put(os.read(0, 65536))


def _answer(org: Org, request: Request, typed: str) -> None:
    word = typed.lower().rstrip(".!")
    if not typed:
        return
    if request.topic == "question":
        mailing.send(org, PERSON, request.member, typed, request.id)
    elif word in ("y", "yes") or (word in ("a", "always") and request.topic == "permission"):
        approvals.approve(org, PERSON, request.id, always=word.startswith("a"))
    else:
        approvals.deny(org, PERSON, request.id, "" if word in ("n", "no") else typed)


def _conclude(org: Org) -> dict[str, Any]:
    """Close the org, which accepts each task that was reported on and changed nothing, unless it needs the human."""
    state = org.state
    branches.follow(org)
    reports = [each for each in mail.unread(state, HUMAN) if (each.sender, each.kind) == (EXECUTIVE, "report")]
    executive = state.find(EXECUTIVE) if state.planner == EXECUTIVE or EXECUTIVE in state.members else None
    answer = mailing.text_of(org, reports[-1]) if reports else org.text(executive.report.offset if executive else 0)
    asked, saved = status.as_data(org)["needs"] or _unsubmitted(org), {}
    if not asked and not state.closed:
        leaving = list(state.members.values())
        founding.close(org, PERSON, force=True)
        saved = await_cleared(org, leaving)
    return {
        "org": org.name,
        "answer": answer,
        "branch": state.branch if state.branch and not state.behind else layout.integration(org.name),
        "landed": [_row(task) for task in state.tasks.values() if task.stage == "landed"],
        "unchanged": [_row(task) for task in tasks.counted(state) if task.stage == "accepted"],
        "not_landed": [_row(task) for task in _not_landed(state)],
        "saved": saved,
        "needs": asked,
        "spent_usd": round(state.spent, 6),
        "budget_usd": org.charter["budget.total_usd"],
    }


def _unsubmitted(org: Org) -> list[dict[str, str]]:
    """Changes that their author never called done may be half-made, so merging them is the human's choice."""
    found = []
    for member in reversed(org.state.members.values()):
        in_tree = member.workspace.branch and os.path.isdir(member.workspace.cwd)
        if tasks.current(org.state, member) and in_tree and git.differs(member.workspace.cwd, member.workspace.base):
            said = f"{member.name} has changes in {member.workspace.cwd} that it never called done. To merge them:"
            found.append({"text": said, "command": f"nest task done {member.task}"})
    return found


def _not_landed(state: State) -> list[Task]:
    """An objective that only waits for its executive's last word is no task that was left out."""
    left = [task for task in state.tasks.values() if task.stage not in ("landed", "accepted")]
    return [task for task in left if not (task.is_objective and task.stage == "working")]


def _row(task: Task) -> dict[str, Any]:
    result = task.result if task.state == "finalized" else ": ".join(filter(None, (task.state, task.result)))
    if task.stage == "carried":
        result = tasks.fate(task).removeprefix("is ")
    return {"id": task.id, "title": task.title, "state": task.state, "result": result}
