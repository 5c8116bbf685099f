"""Fires and lifts the kill switch, with no need of the key, the forge or the evidence."""

from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.online.rollout.analysis.model import Analysis
from shiphold.online.rollout.control.kills import CONTROLLER, Kill, Kills
from shiphold.online.rollout.control.publishing import go_dark
from shiphold.online.rollout.control.state import Home
from shiphold.online.rollout.schema import load_rollout


class Switched(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rollout-switch@1"
    rollout: str
    kill: Kill | None
    list: str


def pull_switch(home: Home, reason: str, breach: Analysis | None) -> None:
    with home.locked():
        kills = Kills(home)
        if is_new := not kills.standing:
            kills.fire(reason, CONTROLLER if breach else None)
        go_dark(home)
        if is_new:
            home.update(fatal=breach)


def kill(file: Path, reason: str) -> Switched:
    home = Home(load_rollout(file))
    pull_switch(home, reason, None)
    Kills(home).audit()
    if not home.state.serial:
        message = "no list was ever signed in this folder, so this kill reaches no client"
        raise InputError(f"{message}. Run it where the controller runs", file)
    return Switched(rollout=home.local.name, kill=Kills(home).standing, list=str(home.list))


def lift(file: Path, reason: str) -> Switched:
    """The next tick starts the step afresh."""
    home = Home(load_rollout(file))
    with home.locked():
        kills = Kills(home)
        if not (standing := kills.standing):
            raise InputError(f"`{home.local.name}` is not killed, so there is nothing to lift")
        kills.lift(standing, reason)
        home.update(fatal=None)
    return Switched(rollout=home.local.name, kill=kills.standing, list=str(home.list))
