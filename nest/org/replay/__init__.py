"""Events to state. Each event type is one function, named after it, in the modules beside this one."""

from __future__ import annotations

from nest.org.replay import members, messages, money, turns, work
from nest.org.state import HUMAN, NEST, Member, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from nest.org.state import Event

VERSION = 1

# A field has the same type in every event, so one table keeps foreign values out of the state.
_FIELDS = {
    str: "type member text to kind topic about status supervisor role backend mode model plan cwd branch base ref "
    "session ticket job birth transcript permission action waiting boot root commit onto title rival path handle "
    "hands state key",
    int: "v id offset task pid parent priority call context",
    (int, float): "t usd timeout hold dearest official",
    bool: "wake typed attended read_only planned isolated clean worked touched stuck ok",
    list: "ids after patterns",
    dict: "known cursors start models windows budgets",
}
FIELDS: dict[str, Any] = {name: kind for kind, names in _FIELDS.items() for name in names.split()}

HANDLERS: dict[str, Callable[[State, Member, Event], None]] = {
    handler.__name__: handler for module in (members, messages, money, turns, work) for handler in module.EVENTS
}


def is_event(value: Any) -> bool:
    if type(value) is not dict or "type" not in value or "t" not in value or "v" not in value:
        return False
    for key, field in value.items():  # noqa: SIM110, since a loop is twice as fast as all()
        if not isinstance(field, FIELDS.get(key, object)):
            return False
    return True


def apply(state: State, event: Event) -> None:
    """Fold in the event at `state.position` and `state.offset`. Unknown types are left for later releases."""
    handler = HANDLERS.get(event["type"])
    if handler is None:
        return
    name = event.get("member", "")
    state.time = event["t"]
    member = state.members.get(name) or (None if name in ("", HUMAN, NEST) else state.retired.get(name))
    try:
        # The human, nest and strangers have no record: what is set on theirs is dropped.
        handler(state, member or Member(name=name), event)
    except (KeyError, TypeError, ValueError, IndexError, OverflowError):
        state.damaged += 1
