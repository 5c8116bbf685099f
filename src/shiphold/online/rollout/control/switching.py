"""Fires and lifts the kill switch, with no need of the key, the forge or the evidence."""

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.online.rollout.analysis.model import Analysis
from shiphold.online.rollout.control.kills import Kill, Kills
from shiphold.online.rollout.control.publishing import go_dark
from shiphold.online.rollout.control.state import Home


class Switched(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rollout-switch@1"
    rollout: str
    kill: Kill | None
    list: str


def pull_switch(home: Home, reason: str, breach: Analysis | None) -> None:
    with home.locked():
        kills = Kills(home)
        if is_new := not kills.standing:
            kills.fire(reason, by="gateway evidence" if breach else "a person")
        go_dark(home)
        if is_new:
            home.update(fatal=breach)


def kill(home: Home, reason: str) -> Switched:
    pull_switch(home, reason, None)
    Kills(home).audit()
    return Switched(rollout=home.local.name, kill=Kills(home).standing, list=str(home.list))


def lift(home: Home, reason: str) -> Switched:
    """The next tick starts the step afresh."""
    with home.locked():
        kills = Kills(home)
        if not (standing := kills.standing):
            raise InputError(f"`{home.local.name}` is not killed, so there is nothing to lift")
        kills.lift(standing, reason)
        home.update(fatal=None)
    return Switched(rollout=home.local.name, kill=kills.standing, list=str(home.list))
