"""The commands that move an alias, and those that look back over releases."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

if TYPE_CHECKING:
    from shiphold.release.drift.report import Drift
    from shiphold.release.history import History, Verified
    from shiphold.release.promotion import Outcome
    from shiphold.release.validation import Validation

_suite = click.argument("suite", type=PATH)
_alias = click.option(
    "--alias", default="production", show_default=True, metavar="NAME", help="Which alias."
)
_reason = click.option("--reason", metavar="TEXT", help="Why, for the audit log.")
_REQUEST = [
    _suite,
    click.argument("version", required=False),
    _alias,
    click.option(
        "--evidence",
        multiple=True,
        type=PATH,
        metavar="SOURCE",
        help="A run, a results file or a table of metrics. Twice: the incumbent's, then the "
        "version's.  [default: the newest gate of the two]",
    ),
    click.option(
        "--if",
        "conditions",
        multiple=True,
        metavar="CONDITION",
        help="Also require this, as in 'rmse < 5'.",
    ),
    click.option("--first", is_flag=True, help="This is the alias's first version."),
]


def _request_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_REQUEST):
        command = option(command)
    return command


@click.command()
@_request_options
@click.option("--name", metavar="NAME", help="Call a new version this.  [default: VARIANT-HASH]")
@click.option("--auto", is_flag=True, help="For a scheduled job: refuse whatever needs a person.")
@click.option("--force", is_flag=True, help="Promote in spite of the check. Needs --reason.")
@_reason
@prints_sheet("promotion:outcome")
def promote(suite: Path, auto: bool, force: bool, reason: str | None, **asked: Any) -> "Outcome":
    """Move an alias to a version that shipped against it.

    VERSION is a variant of the suite, a version's name, or an alias such as @staging. Without it,
    the suite's only candidate is meant, as it is in the working tree.
    """
    from shiphold.release import promotion
    from shiphold.release.proposal import Request

    return promotion.promote(suite, Request(**asked), auto=auto, force=force, reason=reason)


@click.command()
@_request_options
@prints_sheet("promotion:validation")
def validate(suite: Path, **asked: Any) -> "Validation":
    """Check that a version serves in time and may be promoted.

    VERSION is as for promote. The agent is called on up to 10 cases, and no alias moves.
    """
    from shiphold.release import validation
    from shiphold.release.proposal import Request

    return validation.validate(suite, Request(**asked))


@click.command()
@_suite
@_alias
@_reason
@prints_sheet("promotion:outcome")
def rollback(suite: Path, alias: str, reason: str | None) -> "Outcome":
    """Move an alias back to the version before."""
    from shiphold.release import promotion

    return promotion.rollback(suite, alias, reason)


@click.command()
@click.argument("suites", type=PATH, nargs=-1, required=True, metavar="SUITE...")
@click.option(
    "--csv", type=PATH, metavar="FILE", help="Also write every result to this file as CSV."
)
@click.option("--record", type=PATH, multiple=True, metavar="RUN", help="First add this run.")
@click.option("--verify", is_flag=True, help="Check that no line of the audit log was changed.")
@click.option(
    "--head",
    multiple=True,
    metavar="HASH",
    help="With --verify: an earlier hash that must still be there.",
)
@prints_sheet("history:sheet", page=True)
def history(
    suites: tuple[Path, ...],
    csv: Path | None,
    record: tuple[Path, ...],
    verify: bool,
    head: tuple[str, ...],
) -> "History | Verified":
    """List scores, cost, verdicts and promotions by version.

    Runs made here are recorded as they end. --record takes one from elsewhere, such as CI, or a
    folder of them. --verify exits 3 on a changed line.
    """
    if (record or head) and len(suites) > 1:
        raise click.UsageError("--record and --head go with one suite")
    if (head and not verify) or (csv and verify):
        raise click.UsageError("--head goes with --verify, and --csv without it")
    if csv and csv.suffix.lower() != ".csv":  # or `--csv evals/*.yaml` would replace a suite
        raise click.UsageError(f"--csv names the file to write, and {csv} does not end in .csv")
    from shiphold.release import history
    from shiphold.render.history_csv import write_csv

    if record:
        new, known = history.record(suites[0], record)
        click.echo(f"Runs recorded: {new:,} new, {known:,} known already.", err=True)
    if verify:
        return history.verify(suites, head)
    found = history.history(suites)
    if csv:
        write_csv(found, csv)
    return found


@click.command()
@_suite
@click.option("--pin", metavar="REASON", help="Pin a new reference, and clear any alarm.")
@click.option("--run", type=PATH, metavar="RUN", help="Use this run's trials, and call no agent.")
@click.option(
    "--repeats", type=click.IntRange(min=1), metavar="N", help="Exactly this many rounds."
)
@click.option("--show", is_flag=True, help="Only show where the checks stand.")
@prints_sheet("drift:sheet", page=True)
def drift(
    suite: Path, pin: str | None, run: Path | None, repeats: int | None, show: bool
) -> "Drift":
    """Check whether the released version has got worse.

    Frozen cases are run again and held to a pinned reference. A reference takes about 2,000 trials,
    and a check about 500. It exits 3 for an alarm, which stays until the next --pin, and 4 for a
    check that could not be measured.
    """
    from shiphold.release.drift.report import report
    from shiphold.release.drift.series import Series

    if show and (pin is not None or run or repeats):
        raise click.UsageError("--show changes nothing, so it takes no --pin, --run or --repeats")
    if show:
        return report(Series.of(suite))
    from shiphold.cli.progress import show_progress
    from shiphold.release.drift import checks

    if pin is not None:
        return checks.pin(suite, pin, run=run, repeats=repeats, watcher=show_progress)
    if run and repeats:
        raise click.UsageError("a run has its rounds already. Leave out --repeats")
    return checks.check(suite, run=run, repeats=repeats, watcher=show_progress)
