"""`shiphold judge pairwise`."""

from pathlib import Path

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet


@click.command()
@click.argument("run", type=PATH)
@click.option("--judge", required=True, metavar="NAME", help="A judge's file or a built-in.")
@click.option("--baseline", metavar="NAME", help="One variant.  [default: the run's baseline]")
@click.option("--candidate", metavar="NAME", help="The other.  [default: the run's other variant]")
@click.option(
    "--suite",
    type=PATH,
    metavar="SUITE",
    help="Take the cases and the judge's model from this suite.  [default: the run's]",
)
@prints_sheet("pairwise:sheet", page=True)
def pairwise(
    run: Path, judge: str, baseline: str | None, candidate: str | None, suite: Path | None
) -> object:
    """Ask a judge which of two variants' answers is better.

    Each pair is shown in both orders.
    """
    from shiphold.gating.existing.pairwise import pairwise

    return pairwise(run, judge, baseline, candidate, suite)
