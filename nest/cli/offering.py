"""The one question of `nest run`: whether hires may work unasked, in a sandbox or else in auto mode."""

from __future__ import annotations

from nest.actions import autonomy
from nest.cli.watching import Watch
from nest.store.org import Org


def offer(org: Org, watch: Watch) -> None:
    if not autonomy.is_open(org, "contained") or autonomy.remembered("contained") is False:
        return
    if why := autonomy.no_sandbox():
        watch.say(why)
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
