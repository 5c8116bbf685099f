"""The command that serves the review page."""

from pathlib import Path

import click

from shiphold.cli.output import PATH


@click.command()
@click.argument("suite", type=PATH)
@click.argument("runs", type=PATH, nargs=-1, metavar="[RUN]...")
@click.option(
    "--labeller", metavar="NAME", help="Put this name in the link.  [default: the page asks]"
)
@click.option("--changed", is_flag=True, help="Offer only cases whose verdict moved.")
@click.option("--recheck", is_flag=True, help="Offer only labels that predate a rule.")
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
    port: int | None,
) -> None:
    """Serve a local page on which people label trials.

    Without a RUN, the suite's runs under .shiphold/runs are read.
    """
    from shiphold.review.server import serve
    from shiphold.review.session import Session
    from shiphold.trust.people.desk import Desk, person
    from shiphold.wording import count

    if changed and recheck:
        raise click.UsageError("choose one of --changed and --recheck")
    name = None if labeller is None else person(labeller)
    desk = Desk.open(suite, runs)
    session = Session(desk, "changed" if changed else "recheck" if recheck else "all")

    def announce(link: str) -> None:
        found = count(len(desk.pool.trials), "distinct trial"), count(len(desk.pool.runs), "run")
        click.echo("{} in {}. Open this link, and stop with Ctrl-C.".format(*found), err=True)
        if not desk.pool.trials:
            click.echo("There is nothing new to label. Name a RUN, or make one.", err=True)
        click.echo(link)

    serve(session, port, name, announce)
