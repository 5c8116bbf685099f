"""The commands of a rollout."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shiphold.cli import steering
from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

if TYPE_CHECKING:
    from shiphold.online.rollout.analysis.report import Report
    from shiphold.online.rollout.rehearsal import Rehearsal

_TICK_SECONDS = 60


@click.group(commands=steering.COMMANDS)
def rollout() -> None:
    """Expose a candidate step by step, and measure it.

    FILE is the rollout's YAML file, except for keygen.
    """


@rollout.command()
@click.argument("file", type=PATH)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="Listen on this address.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=4318,
    show_default=True,
    help="Listen here. 0 is any.",
)
def serve(file: Path, host: str, port: int) -> None:
    """Receive measurements over OTLP/HTTP.

    If the file has `control`, the controller runs too.
    """
    from shiphold.online.rollout.analysis.report import look
    from shiphold.online.rollout.evidence import serving
    from shiphold.online.rollout.schema import load_rollout

    local, announce = load_rollout(file), partial(click.echo, err=True)
    if local.settings.control:
        steering.serve(local, host, port, announce)
    else:
        tasks = [serving.Periodic(_TICK_SECONDS, partial(look, file))]
        serving.serve(local, host, port, announce, tasks=tasks)


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


@rollout.command()
@click.argument("file", type=PATH)
@click.option("--since", type=_time, metavar="TIME", help="When the step began: ISO 8601, in UTC.")
@prints_sheet("rollout:sheet", page=True)
def analyze(file: Path, since: datetime | None) -> "Report":
    """Show where the current step stands, and act on nothing.

    It exits 0 to advance, 3 for a breach and 4 to wait.
    """
    from shiphold.online.rollout.analysis.report import report_now

    return report_now(file, since)


def _setting(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name, float(number)
    except ValueError:
        raise ValueError(f"write it as METRIC=NUMBER, not as {text!r}") from None


_for_metrics = partial(click.option, type=_setting, multiple=True, metavar="METRIC=NUMBER")
_number = partial(click.option, metavar="N", show_default=True)


@rollout.command()
@click.argument("file", type=PATH)
@_for_metrics("--mean", help="The baseline's true mean.")
@_for_metrics("--change", help="What the candidate adds to it.  [default: 0]")
@_number("--units-per-hour", type=click.IntRange(1, 10**9), default=1000, help="How much traffic.")
@_number("--runs", type=click.IntRange(1, 10_000), default=20, help="How many rehearsals.")
@_number("--seed", type=click.IntRange(min=0), default=0, help="Another gives other traffic.")
@prints_sheet("rollout:rehearsal_sheet", page=True)
def simulate(
    file: Path,
    mean: tuple[tuple[str, float], ...],
    change: tuple[tuple[str, float], ...],
    units_per_hour: int,
    runs: int,
    seed: int,
) -> "Rehearsal":
    """Rehearse the rollout on simulated traffic.

    This shows how it ends, and after how long.
    """
    from shiphold.online.rollout.rehearsal import rehearse
    from shiphold.online.rollout.rehearsal_traffic import traffic_for
    from shiphold.online.rollout.schema import load_rollout

    plan = load_rollout(file)
    return rehearse(plan, traffic_for(plan, units_per_hour, dict(mean), dict(change)), runs, seed)
