"""The commands that act on a rollout."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

if TYPE_CHECKING:
    from shiphold.online.rollout.control.keys import NewKey
    from shiphold.online.rollout.control.standing import Standing
    from shiphold.online.rollout.control.switching import Switched
    from shiphold.online.rollout.schema import Rollout

_file = click.argument("file", type=PATH)
_reason = click.option("--reason", required=True, metavar="TEXT", help="Why, for the audit log.")


@click.command()
@_file
@prints_sheet("steering:key")
def keygen(file: Path) -> "NewKey":
    """Write a new signing key to FILE, and print its public key."""
    from shiphold.online.rollout.control.keys import generate

    return generate(file)


@click.command()
@click.argument("suite", type=PATH)
@click.argument("variant")
def stamp(suite: Path, variant: str) -> None:
    """Print NAME@VERSION for a variant as it is in this checkout.

    Run it when you build the application, and give the client the result as `candidate`. A build
    that is not the one that shipped offline then serves the baseline.
    """
    from shiphold.online.rollout.stamping import stamp_of

    click.echo(stamp_of(suite, variant))


@click.command()
@_file
@prints_sheet("steering:standing")
def tick(file: Path) -> "Standing":
    """Run the controller once.

    It analyses, signs the list and opens pull requests. It exits 3 if killed or breached, 1 if a
    part failed, 4 if the merged file may not start, and else 0.
    """
    from shiphold.online.rollout.control.controller import Controller
    from shiphold.online.rollout.schema import load_rollout
    from shiphold.render.views.steering import pull_request

    return Controller(load_rollout(file), pull_request).tick_alone()


@click.command()
@_file
@_reason
@prints_sheet("steering:switched")
def kill(file: Path, reason: str) -> "Switched":
    """Send everyone to the baseline, until the kill is lifted."""
    from shiphold.online.rollout.control import switching

    return switching.kill(file, reason)


@click.command()
@_file
@_reason
@prints_sheet("steering:switched")
def lift(file: Path, reason: str) -> "Switched":
    """End a kill, and start the step again with no evidence."""
    from shiphold.online.rollout.control import switching

    return switching.lift(file, reason)


def serve(local: "Rollout", host: str, port: int, announce: Callable[[str], None]) -> None:
    from shiphold.online.rollout.control import serving
    from shiphold.online.rollout.control.controller import Controller
    from shiphold.render.sheet_text import render
    from shiphold.render.views import steering as views

    controller = Controller(local, views.pull_request)
    serving.serve(controller, host, port, announce, lambda now: render(views.standing(now)))


COMMANDS = (keygen, stamp, tick, kill, lift)
