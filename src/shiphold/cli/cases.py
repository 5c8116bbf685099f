"""The commands that say what a suite's cases are worth."""

from pathlib import Path
from typing import Any

import click

from shiphold.cli.drafting import draft, vary, weekly
from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

_suite = click.argument("suite", type=PATH)


def _names(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(map(str.strip, names)):
        raise click.BadParameter("a name cannot be empty")
    return tuple(map(str.strip, names))


@click.group(commands=[draft, weekly, vary])
def cases() -> None:
    """Draft, screen, size and prune a suite's cases."""


@cases.command()
@_suite
@click.option(
    "--case", "ids", multiple=True, metavar="ID", help="Only this case, or pattern of ids."
)
@click.option(
    "--by",
    "read_by",
    multiple=True,
    metavar="NAME",
    callback=_names,
    help="Record that this person has read these cases.",
)
@click.option("--judges", is_flag=True, help="Ask the judges too, which may cost money.")
@prints_sheet("screening:sheet", page=True)
def screen(suite: Path, ids: tuple[str, ...], **options: Any) -> object:
    """Try each case on a right answer and an idle agent.

    The hooks run, and no agent does. It exits 3 if a case fails.
    """
    from shiphold.suite.load import load_suite
    from shiphold.suite.select import Selection, select
    from shiphold.trust.cases.screens import screen_suite

    return screen_suite(select(load_suite(suite), Selection(cases=ids)), **options)


@cases.command()
@_suite
@click.argument("ids", nargs=-1, metavar="[CASE]...")
@click.option("--by", metavar="NAME", default="", help="Who has read these cases.")
@prints_sheet("screening:acceptance")
def accept(suite: Path, ids: tuple[str, ...], by: str) -> object:
    """Let synthetic cases run and count.

    CASE is an id or a pattern. Without one, list those that wait.
    """
    from shiphold.suite.load import load_as_written
    from shiphold.trust.cases.acceptance import accept_cases

    if ids and not by.strip():
        raise click.UsageError("say who has read these cases, with --by NAME")
    return accept_cases(load_as_written(suite), ids, by)


@cases.command()
@_suite
@click.option(
    "--half-width",
    type=click.FloatRange(0.001, 0.5),
    metavar="SHARE",
    default=0.05,
    show_default=True,
    help="How closely quality is to be known, as a share.",
)
@click.option(
    "--pass-rate",
    type=click.FloatRange(0.01, 0.99),
    metavar="SHARE",
    default=0.5,
    show_default=True,
    help="The rate that you expect. 0.5 needs the most cases.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1, 100_000),
    metavar="N",
    default=5,
    show_default=True,
    help="Trials of each case, for the detectable effect.",
)
@prints_sheet("allocation:sheet", page=True)
def allocate(suite: Path, **options: Any) -> object:
    """Size the error-finding and quality-estimate sets."""
    from shiphold.suite.load import load_as_written
    from shiphold.trust.cases import allocation

    return allocation.allocate(load_as_written(suite), **options)


@cases.command()
@_suite
@prints_sheet("coverage:sheet", page=True)
def coverage(suite: Path) -> object:
    """Find the cases to write next, by an outside list."""
    from shiphold.suite.load import load_as_written
    from shiphold.trust.cases.coverage import coverage_of

    return coverage_of(load_as_written(suite))


@cases.command()
@click.argument("sources", nargs=-1, required=True, type=PATH, metavar="SOURCE...")
@click.option(
    "--suite",
    type=PATH,
    metavar="SUITE",
    help="Keep guards for this suite's cells.  [default: the runs']",
)
@prints_sheet("redundancy:sheet", page=True)
def redundancy(sources: tuple[Path, ...], suite: Path | None) -> object:
    """Find the cases that tell versions apart.

    A SOURCE is a run, a folder of runs or a results file. With one version of the agent, it
    only says how often each check fails.
    """
    from shiphold.gating.existing.redundancy import redundancy

    if not suite and sources[0].suffix in (".yaml", ".yml"):  # first, as the other commands take it
        suite, sources = sources[0], sources[1:]
    return redundancy(sources, suite)
