"""The charter: every setting, its default and what it means."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# key -> kind of value, default, meaning
SETTINGS: dict[str, tuple[str, Any, str]] = {
    "budget.total_usd": ("usd", 20, "The ceiling for the whole org."),
    "budget.reserve_pct": ("percent", 20, "The share of its budget that a member cannot hand out."),
    "budget.max_window_pct": ("percent", 90, "Start nothing new once a subscription window is this full."),
    "limits.max_members": ("count", 8, "Members that are not retired."),
    "limits.max_depth": ("count", 3, "Levels below the human."),
    "limits.max_concurrent": ("count", 4, "Members mid-turn. Further hires queue."),
    "stall.quiet": ("duration", "10m", "Silence mid-turn before nudges begin."),
    "stall.stalled": ("duration", "20m", "Silence before the supervisor is woken. Unanswered mail climbs."),
    "stall.lost": ("duration", "45m", "Silence before the session is restarted."),
    "stall.nudges": ("whole", 2, "Nudges between quiet and stalled."),
    "stall.start": ("duration", "45s", "How long a session may take to start."),
    "recovery.backoff": ("duration", "15s", "The first wait after a rate limit. It doubles, up to 32 times."),
    "recovery.systemic": ("count", 3, "Sessions that fail within ten minutes before nest stops retrying."),
    "isolation": ("auto always never", "auto", "Which hires get a worktree: auto is all but read-only ones."),
    "models.roster": ("list", ["haiku", "sonnet", "opus"], "The models to hire, cheapest first."),
    "models.floor": ("text", "", "The cheapest of them to use."),
    "models.ceiling": ("text", "", "The dearest of them to use."),
    "models.prices": ("prices", {}, "Model to dollars per million: input, output, 5m write, 1h write, read."),
    "permissions.mode": (
        "default manual acceptEdits auto dontAsk bypassPermissions",
        "acceptEdits",
        "The permission mode of hires from a terminal.",
    ),
    "permissions.allow": ("rules", [], "Permission rules that every hire gets."),
    "permissions.delegate": ("rules", [], "Calls that a supervisor may approve without the human."),
    "permissions.climb": ("duration", "1m", "How long a supervisor has before a permission request climbs."),
    "permissions.timeout": ("duration", "10m", "How long a call waits for an answer before it is denied."),
    "escalation.always": (
        "list",
        ["destructive operations", "outside communication", "budget overrun", "change of scope"],
        "What always goes to the human.",
    ),
    "escalation.never": ("list", ["naming", "style", "order of work"], "What never does."),
    "gates.idle": ("commands", [], "Commands that must pass when a hire ends a turn with changes."),
    "gates.done": ("commands", [], "Commands that must pass when a task is called done."),
    "gates.retries": ("whole", 3, "Gate failures that go back to the member before the task is escalated."),
    "gates.hands": ("text", "", "The hands that gates run on."),
    "merge.setup": ("text", "", "A command to run in every new worktree."),
    "merge.test": ("text", "", "The command that must pass before work lands."),
    "merge.timeout": ("duration", "15m", "The limit for set-up, a gate, a merge test or `nest exec`."),
    "merge.hands": ("text", "", "The hands that merge tests run on."),
    "claims.settle": ("duration", "2m", "How long two members have to settle a clash."),
    "notify": ("text", "", "A command that gets, on standard input, what needs the human."),
    "sandbox": ("flag", False, "Run hires, their gates and their merge tests sealed."),
    "hands": ("hands", {}, "Places to run commands, by name."),
}
UNITS = {"s": 1, "m": 60, "h": 3600}


def grants_right(key: str) -> bool:
    """Whether the setting widens what members may do or names a command, so that it takes the human's word."""
    families = ("permissions.", "gates.", "merge.", "escalation.", "models.prices", "notify", "sandbox", "hands")
    return key.startswith(families) and SETTINGS[key][0] not in ("duration", "whole")


class Charter:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    def __getitem__(self, key: str) -> Any:
        return self.values[key] if key in self.values else SETTINGS[key][1]

    def seconds(self, key: str) -> float:
        text = self[key]
        return float(text[:-1]) * UNITS[text[-1]]
