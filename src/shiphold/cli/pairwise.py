"""`shiphold judge pairwise`."""

from pathlib import Path

import click

from shiphold.cli.sheets import prints_sheet


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--judge", required=True, metavar="FILE", help="A judge's file, or a built-in's name."
)
@click.option("--baseline", metavar="VARIANT", help="Default: the run's baseline.")
@click.option("--candidate", metavar="VARIANT", help="Default: the run's other variant.")
@click.option("--suite", type=click.Path(path_type=Path), help="Default: the run's own suite.")
@prints_sheet("pairwise:sheet", page=True)
def pairwise(
    run: Path, judge: str, baseline: str | None, candidate: str | None, suite: Path | None
) -> object:
    """Ask a judge which of two variants' answers is better, in both orders."""
    from shiphold.gating.pairwise import pairwise

    return pairwise(run, judge, baseline, candidate, suite)
