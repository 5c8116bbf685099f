"""The commands that hold the suite to people's labels."""

from pathlib import Path

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet


@click.command()
@click.argument("suite", type=PATH)
@click.argument("runs", type=PATH, nargs=-1, metavar="[RUN]...")
@click.option(
    "--labeller", metavar="NAME", help="Put this name in the link.  [default: the page asks]"
)
@click.option("--changed", is_flag=True, help="Offer only cases whose verdict moved.")
@click.option("--recheck", is_flag=True, help="Offer only labels that predate a rule.")
@click.option("--judges", is_flag=True, help="Open at Judges, to label the items of a judge.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Listen here. 0 is any.  [default: the first free from 7420]",
)
def review(
    suite: Path,
    runs: tuple[Path, ...],
    labeller: str | None,
    changed: bool,
    recheck: bool,
    judges: bool,
    port: int | None,
) -> None:
    """Serve a local page on which people label trials.

    Without a RUN, the suite's runs under .shiphold/runs are read.
    """
    from shiphold.review.server import serve
    from shiphold.review.session import Session
    from shiphold.trust.people.review import Review, person
    from shiphold.wording import count

    if changed + recheck + judges > 1:
        raise click.UsageError("choose one of --changed, --recheck and --judges")
    name = None if labeller is None else person(labeller)
    opened = Review.open(suite, runs)
    session = Session(opened, "changed" if changed else "recheck" if recheck else "all")

    def announce(link: str) -> None:
        pool = opened.pool
        found = f"{count(len(pool.trials), 'distinct trial')} in {count(len(pool.runs), 'run')}"
        click.echo(f"{found}. Open this link, and stop with Ctrl-C.", err=True)
        if not pool.trials:
            click.echo("There is nothing new to label. Name a RUN, or make one.", err=True)
        click.echo(f"{link}#judges" if judges else link)

    serve(session, port, name, announce)


@click.command()
@click.argument("suite", type=PATH)
@click.argument("runs", type=PATH, nargs=-1, metavar="[RUN]...")
@click.option("--labels", type=PATH, metavar="FILE", help="First add the labels in this file.")
@prints_sheet("agreement:sheet", page=True)
def agreement(suite: Path, runs: tuple[Path, ...], labels: Path | None) -> object:
    """Measure how well the suite agrees with people's labels.

    Labelled trials are graded again with today's checks. No agent or judge is called. Without a
    RUN, the suite's runs under .shiphold/runs are read.
    """
    from shiphold.trust.people.agreement import measure
    from shiphold.trust.people.labels import import_labels
    from shiphold.trust.people.review import Review
    from shiphold.wording import count

    opened = Review.open(suite, runs)
    if labels:
        click.echo(f"Added {count(import_labels(opened, labels), 'label')}.", err=True)
    return measure(opened)
