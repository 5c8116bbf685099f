"""The command that says what a gate will take, before anything is spent."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shiphold.cli.output import PATH
from shiphold.cli.running import gate
from shiphold.cli.sheets import prints_sheet

if TYPE_CHECKING:
    from shiphold.planning.model import Plan

_LIKE_GATE = {
    *("case", "tag", "category", "sample"),
    *("matrix", "against", "baseline_run", "baseline", "candidate"),
    *("repeats", "max_repeats", "single_trial", "max_agent_calls", "max_cost_usd", "concurrency"),
}


@click.command(params=[option for option in gate.params if option.name in _LIKE_GATE])
@click.argument("suite", type=PATH)
@click.option(
    "--from",
    "sources",
    type=PATH,
    multiple=True,
    metavar="SOURCE",
    help="An earlier run or results file.  [default: this suite's newest runs]",
)
@prints_sheet("plan:sheet")
def plan(suite: Path, **options: Any) -> "Plan":
    """Say what a gate will take, and what a budget can settle."""
    from shiphold.planning import build

    return build.plan(suite, **options)
