"""The command that says what a gate will take, before anything is spent."""

from pathlib import Path
from typing import Any

import click

from shiphold.cli.output import PATH, json_option
from shiphold.cli.running import gate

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
@json_option
def plan(suite: Path, as_json: bool, **options: Any) -> None:
    """Say what a gate will take, and what a budget can settle."""
    from shiphold.planning import build
    from shiphold.render.plan import render

    found = build.plan(suite, **options)
    click.echo(found.to_json() if as_json else render(found))
