"""The commands of a rollout."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

_file = click.argument("file", type=PATH, metavar="ROLLOUT")
_reason = click.option("--reason", required=True, metavar="TEXT", help="Why, for the audit log.")
_valued = partial(click.option, metavar="N", show_default=True)


@click.group()
def rollout() -> None:
    """Expose a candidate step by step, and measure it.

    ROLLOUT is the rollout's YAML file.
    """


@rollout.command()
@_file
@_valued("--host", metavar="ADDRESS", default="127.0.0.1", help="Listen on this address.")
@_valued("--port", type=click.IntRange(0, 65535), default=4318, help="Listen here. 0 is any.")
def serve(file: Path, host: str, port: int) -> None:
    """Receive measurements over OTLP/HTTP.

    If the file has `control`, the controller runs too.
    """
    from shiphold.online.rollout import server
    from shiphold.online.rollout.control.controller import Controller, Ticker
    from shiphold.online.rollout.plan import load_rollout
    from shiphold.render.sheet_text import render
    from shiphold.render.views.rollout_control import pull_request, standing

    local, tell, ticker = load_rollout(file), partial(click.echo, err=True), None
    if local.settings.control:
        ticker = Ticker(Controller(local, pull_request), lambda now: tell(render(standing(now))))
    server.serve(local, host, port, tell, ticker)


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


@rollout.command()
@_file
@click.option("--since", type=_time, metavar="TIME", help="When the step began: ISO 8601, in UTC.")
@prints_sheet("rollout:sheet", page=True)
def analyze(file: Path, since: datetime | None) -> object:
    """Show where the current step stands, and act on nothing.

    It exits 0 to advance or when complete, 3 for a breach, kill or rollback, and 4 to wait.
    """
    from shiphold.online.rollout.report import report_now

    return report_now(file, since)


def _setting(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name, float(number)
    except ValueError:
        raise ValueError(f"write it as METRIC=NUMBER, not as {text!r}") from None


_for_metrics = partial(click.option, type=_setting, multiple=True, metavar="METRIC=NUMBER")


@rollout.command()
@_file
@_for_metrics("--mean", help="The baseline's true mean.")
@_for_metrics("--change", help="What the candidate adds to it.  [default: 0]")
@_valued("--units-per-hour", type=click.IntRange(1, 10**9), default=1000, help="How much traffic.")
@_valued("--runs", type=click.IntRange(1, 10_000), default=20, help="How many rehearsals.")
@_valued("--seed", type=click.IntRange(min=0), default=0, help="Another gives other traffic.")
@prints_sheet("rollout:rehearsal_sheet", page=True)
def simulate(
    file: Path,
    mean: tuple[tuple[str, float], ...],
    change: tuple[tuple[str, float], ...],
    units_per_hour: int,
    runs: int,
    seed: int,
) -> object:
    """Rehearse the rollout on simulated traffic.

    This shows how it ends, and after how long.
    """
    from shiphold.online.rollout.plan import load_rollout
    from shiphold.online.rollout.simulation import rehearse, traffic_for

    plan = load_rollout(file)
    return rehearse(plan, traffic_for(plan, units_per_hour, dict(mean), dict(change)), runs, seed)


@rollout.command()
@click.argument("file", type=PATH)
@prints_sheet("rollout_control:key")
def keygen(file: Path) -> object:
    """Write a new signing key to FILE, and print its public key."""
    from shiphold.online.rollout.control.signer import generate

    return generate(file)


@rollout.command()
@click.argument("suite", type=PATH)
@click.argument("variant")
def stamp(suite: Path, variant: str) -> None:
    """Print NAME@VERSION for a variant as it is in this checkout.

    Run it when you build the application, and give the client the result as `candidate`. A build
    that is not the one that shipped offline then serves the baseline.
    """
    from shiphold.online.rollout.stamp import stamp_of

    click.echo(stamp_of(suite, variant))


@rollout.command()
@_file
@prints_sheet("rollout_control:standing")
def tick(file: Path) -> object:
    """Run the controller once.

    It analyses, signs the list and opens pull requests. It exits 3 if killed or breached, 1 if a
    part failed, 4 if the rollout may not start, and else 0.
    """
    from shiphold.online.rollout.control.controller import Controller
    from shiphold.online.rollout.plan import load_rollout
    from shiphold.render.views.rollout_control import pull_request

    return Controller(load_rollout(file), pull_request).tick_alone()


@rollout.command()
@_file
@_reason
@prints_sheet("rollout_control:switched")
def kill(file: Path, reason: str) -> object:
    """Send everyone to the baseline, until the kill is lifted."""
    from shiphold.online.rollout.control import switch

    return switch.kill(file, reason)


@rollout.command()
@_file
@_reason
@prints_sheet("rollout_control:switched")
def lift(file: Path, reason: str) -> object:
    """Turn the switch on, at the first start or after a kill.

    The step then begins with no evidence.
    """
    from shiphold.online.rollout.control import switch

    return switch.lift(file, reason)
