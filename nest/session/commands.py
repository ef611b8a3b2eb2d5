"""`/nest:start` and `/nest:join`. The hook carries them out, so the objective is the person's, word for word."""

from __future__ import annotations

import re

from nest.actions import founding, joining
from nest.errors import Refused
from nest.harness import Call, Reply
from nest.org.state import EXECUTIVE
from nest.store import place, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nest.org.charter import Values


def run(call: Call, backend: str) -> tuple[Reply | None, list[str]]:
    """A refusal, if there is one, and the repository's orgs as they now are."""
    command, _, rest = re.sub(r"\s+", " ", call.text, count=1).partition(" ")
    try:
        if command == "/nest:start":
            _start(call, backend, rest)
        elif command == "/nest:join":
            _join(call, backend, rest)
    except (Refused, OSError) as error:
        return Reply(halt=f"nest: {error}"), []
    return None, place.orgs(place.checkout(call.cwd)[1])


def _options(text: str, names: str) -> tuple[dict[str, str], str]:
    """Options at the start or the end of the text, and the text without them."""
    found = {}
    while option := re.search(rf"^\s*--({names})[ =](\S+)|\s--({names})[ =](\S+)\s*$", text):
        found[option[1] or option[3]] = option[2] or option[4]
        text = text[: option.start()] + text[option.end() :]
    return found, text.strip()


def _start(call: Call, backend: str, text: str) -> None:
    options, objective = _options(text, "budget|name")
    if not objective:
        raise Refused("there is no objective; type it after the command, as in /nest:start Add a --json flag")
    joining.check_free(place.checkout(call.cwd)[1], call.session)
    chosen: Values = {"budget.total_usd": settings.dollars(options["budget"])} if "budget" in options else {}
    org = founding.found(call.cwd, options.get("name", ""), objective, chosen)
    joining.enrol(org, EXECUTIVE, call.session, call.cwd, backend)


def _join(call: Call, backend: str, text: str) -> None:
    options, name = _options(text, "org")
    if not name:
        raise Refused("there is no name; type one after the command, as in /nest:join api")
    joining.join(call.cwd, options.get("org", ""), name, call.session, backend)
