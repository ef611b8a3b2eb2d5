"""Whether hands that take 5 s to provision delay a member's start. Wall time, real Claude Code, scripted model."""

import json
import statistics
import time

from nest.rehearsal.home import Home
from nest.rehearsal.install import pinned_claude
from nest.rehearsal.script import bash
from tests.bench.measure import Figure

PAIRS = 21
SLOW = {
    "provision": ["sh", "-c", 'sleep 5; mktemp -d "$HOME/hands.XXXXXX"'],
    "execute": ["sh", "-c", "cd {handle} && exec sh"],
    "release": ["rm", "-r", "{handle}"],
}
WITH_HANDS = (f"hands={json.dumps({'slow': SLOW})}", "gates.hands=slow", "merge.hands=slow")


def first_request(home, org, name):
    """Seconds from `nest hire` to the member's first request."""
    began = time.time()
    home.nest("hire", "--org", org, "--name", name, "--task", "Say hello", "--allow", "Bash(nest exec *)")
    return home.sent(name).time - began


def figures():
    with Home(pinned_claude()) as home:
        for org, settings in {"with": WITH_HANDS, "without": ()}.items():
            options = [word for setting in (*settings, "gates.done=true") for word in ("--set", setting)]
            home.nest("init", "--name", org, "--objective", "Greet the world", *options)
        seconds = {"with": [], "without": []}
        for turn in range(PAIRS + 1):  # the first finds every cache cold, and is left out
            for org in seconds:
                seconds[org].append(first_request(home, org, f"{org}-{turn}"))
                home.nest("retire", f"{org}-{turn}", "--org", org, "--force")
        ratios = [handed / plain for handed, plain in zip(seconds["with"][1:], seconds["without"][1:])]
        yield Figure("hire to first request, without hands", statistics.median(seconds["without"][1:]), unit="s")
        yield Figure("the same with hands that take 5 s to provision, over that", statistics.median(ratios), 1.1)

        home.api.script("user", bash("nest exec slow -- echo exec-1"), bash("nest exec slow -- echo exec-2"))
        first_request(home, "with", "user")
        began, first, second = (home.sent("user", text).time for text in ("Say hello", "exec-1", "exec-2"))
        yield Figure("a member's first `nest exec` on those hands", first - began, unit="s")
        yield Figure("its second", second - first, unit="s")
