"""The command that grades outputs that exist."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import shiphold
from shiphold.cli.output import OUT_HELP, PATH, prints_scorecard

if TYPE_CHECKING:
    from shiphold.scorecard.model import Scorecard


@click.command()
@click.argument("outputs", type=PATH)
@click.option(
    "--suite",
    type=PATH,
    metavar="SUITE",
    help="Take further checks and the policy from this suite.",
)
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="Only N cases, the same each time."
)
@click.option("--out", type=PATH, metavar="DIR", help=OUT_HELP)
@prints_scorecard
def grade(outputs: Path, **options: Any) -> "Scorecard":
    """Grade outputs that exist, with no agent.

    OUTPUTS is a JSON Lines or CSV file with the columns prompt, output and reference.
    """
    return shiphold.grade(outputs, **options)
