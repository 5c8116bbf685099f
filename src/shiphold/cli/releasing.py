"""The commands that move an alias, or say whether it may move."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shiphold.cli.output import PATH
from shiphold.cli.sheets import prints_sheet

if TYPE_CHECKING:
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
    click.option("--first", is_flag=True, help="The alias points to nothing yet."),
]


def _request_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_REQUEST):
        command = option(command)
    return command


@click.command()
@_request_options
@click.option("--name", metavar="NAME", help="Call a new version this.  [default: VARIANT-HASH]")
@click.option("--auto", is_flag=True, help="Unattended: no --force and no --first.")
@click.option("--force", is_flag=True, help="Promote in spite of the check. Needs --reason.")
@_reason
@prints_sheet("releasing:outcome")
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
@prints_sheet("releasing:validation")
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
@prints_sheet("releasing:outcome")
def rollback(suite: Path, alias: str, reason: str | None) -> "Outcome":
    """Move an alias back to the version before."""
    from shiphold.release import promotion

    return promotion.rollback(suite, alias, reason)
