"""The commands that measure judges."""

from pathlib import Path

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet


@click.group()
def judge() -> None:
    """Measure a judge against people before believing it."""


@judge.command()
@click.option("--labels", type=PATH, required=True)
@click.option("--judge", "names", multiple=True)
@click.option("--category", "categories", multiple=True)
@click.option("--pass-at", type=float)
@prints_sheet("label_table:sheet", page=True)
def calibrate(
    labels: Path, names: tuple[str, ...], categories: tuple[str, ...], pass_at: float | None
) -> object:
    """Say what a judge is worth on people's labels."""
    from shiphold.trust.judges.label_table import calibrate_table

    return calibrate_table(labels, judges=names, categories=categories, pass_at=pass_at)
