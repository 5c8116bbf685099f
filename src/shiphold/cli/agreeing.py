"""The command that holds the suite to people's labels."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

if TYPE_CHECKING:
    from shiphold.trust.people.agreement import Measured


@click.command()
@click.argument("suite", type=PATH)
@click.argument("runs", type=PATH, nargs=-1, metavar="[RUN]...")
@click.option("--labels", type=PATH, metavar="FILE", help="First add the labels in this CSV file.")
@prints_sheet("agreement:sheet", page=True)
def agreement(suite: Path, runs: tuple[Path, ...], labels: Path | None) -> "Measured":
    """Measure how well the suite agrees with people's labels.

    Labelled trials are graded again with today's checks. No agent or judge is called. Without a
    RUN, the suite's runs under .shiphold/runs are read.
    """
    from shiphold.trust.people.agreement import measure
    from shiphold.trust.people.desk import Desk
    from shiphold.trust.people.importing import import_labels
    from shiphold.wording import count

    desk = Desk.open(suite, runs)
    if labels:
        click.echo(f"Added {count(import_labels(desk, labels), 'label')}.", err=True)
    return measure(desk)
