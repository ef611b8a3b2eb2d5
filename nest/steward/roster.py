"""What carries out each duty."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from nest.actions import alarms, batching, claims, landing, refining, retiring, staffing, supervision, unattended
from nest.org.state import REFINERY
from nest.steward import notifying, reviews, sessions
from nest.store.org import Org
from nest.views import history

if TYPE_CHECKING:
    from nest.org.duties import DutyName

Work = Callable[[Org, str], None]  # given the duty's subject

# These run under the lock, on the state that made them due.
QUICK: dict[DutyName, Work] = {
    "nudge": supervision.nudge,
    "stalled": lambda org, name: supervision.stalled(org, name, history.excerpt(org.state.members[name])),
    "hung": supervision.hung,
    "exhausted": supervision.exhausted,
    "funded": supervision.funded,
    "waited": supervision.waited,
    "alarm": alarms.tell_of_stalls,
    "climb": supervision.climb,
    "turn_away": unattended.turn_away,
    "retire": retiring.let_go,
    "let_go": lambda org, _: retiring.let_go(org, REFINERY),  # its place and money go to a plan that lacks them
    "staff": staffing.staff,
    "starve": staffing.starve,
    "end_plan": staffing.end_plan,
    "end_dispute": claims.end_dispute,
    "unrefined": refining.unrefined,
    "announce": landing.announce,
    "hold": reviews.hold,
    "assign_reviewer": reviews.assign_reviewer,
    "unreviewed": reviews.unreviewed,
    "dismiss_reviewer": retiring.let_go,
    "ask_human": reviews.ask_human,
    "rework": reviews.rework,
    "release": reviews.release,
}
# Each of these gets a thread, and looks at the state again.
SLOW: dict[DutyName, Work] = {
    "launch": sessions.launch,
    "resume": sessions.resume,
    "stop": sessions.stop,
    "reap": sessions.reap,
    "unstarted": sessions.unstarted,
    "crashed": sessions.crashed,
    "overspent": sessions.overspent,
    "recover": sessions.recover,
    "clear": sessions.clear,
    "notify": notifying.notify,
    "check_base": staffing.check_base,
    "test": batching.test,
    "merge": landing.merge,
    "finalize": landing.finalize,
    "refer": refining.refer,
    "send_back": refining.send_back,
}
HALTABLE: tuple[DutyName, ...] = ("launch", "check_base", "test", "refer")  # they run the project's commands
