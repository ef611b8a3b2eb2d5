"""The one question of `nest run`: whether hires may work unasked, in a sandbox or else in auto mode."""

from __future__ import annotations

from nest.actions import autonomy
from nest.cli.watching import Watch
from nest.store.org import Org
from nest.views import readiness


def offer(org: Org, watch: Watch) -> None:
    if not autonomy.is_open(org, "contained") or autonomy.remembered("contained") is False:
        return
    if why := autonomy.no_sandbox():
        watch.say(why)
        undecided = autonomy.is_open(org, "auto") and autonomy.remembered("auto") is not False
        if undecided and readiness.has_auto_mode(org.root, org.charter):
            _settle(org, watch, "auto")
    else:
        _settle(org, watch, "contained")


def _settle(org: Org, watch: Watch, offered: autonomy.Offer) -> None:
    agreed = autonomy.remembered(offered)
    if agreed is None:
        watch.say(f"\n{autonomy.QUESTIONS[offered]}")
        agreed = autonomy.understood(watch.ask("yes or no, which nest remembers (Enter: no, this time): "))
        if agreed is not None:
            autonomy.remember(offered, agreed)
    if agreed:
        autonomy.grant(org, offered)
