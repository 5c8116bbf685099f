"""The commands that work on results that exist."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import shiphold
from shiphold.cli.output import OUT_HELP, PATH, prints_scorecard

if TYPE_CHECKING:
    from shiphold.scorecard.model import Scorecard

_policy_option = click.option(
    "--suite", type=PATH, metavar="SUITE", help="Take the policy from this suite."
)
_score_option = click.option(
    "--score",
    multiple=True,
    metavar="RULE",
    help="What must pass in another tool's log: NAME, or 'NAME>=0.8'.",
)


@click.command()
@click.argument("source", type=PATH)
@click.argument("second", type=PATH, required=False, metavar="[SOURCE]")
@click.option("--baseline", metavar="NAME", help="The variant that runs today.")
@click.option("--candidate", multiple=True, metavar="NAME", help="Compare only this variant.")
@click.option(
    "--variable",
    multiple=True,
    metavar="KIND",
    help="What may differ: agent, model, params, code, prompt, tools, config, timeout or hooks.",
)
@_policy_option
@_score_option
@click.option("--single-trial", is_flag=True, help="Give a verdict from one trial a case.")
@prints_scorecard
def compare(source: Path, second: Path | None, **options: Any) -> "Scorecard":
    """Give the verdict on results that exist.

    A SOURCE is a run, a CSV or JSON Lines file with the columns variant, case, trial and passed,
    or a log of Inspect, promptfoo, pydantic-evals or lm-eval. With two, the baseline is in the
    first and the candidate in the second. The runs of one build made in parts are one SOURCE:
    RUN,RUN or the folder that holds them. So is a folder of logs.
    """
    return shiphold.compare(source, second, **options)


@click.command()
@click.argument("source", type=PATH)
@_policy_option
@_score_option
@click.option(
    "--grading",
    type=int,
    metavar="N",
    help="Show the grades from before a regrade. The first are 0.",
)
@prints_scorecard
def report(source: Path, **options: Any) -> "Scorecard":
    """Show the scorecard of results that exist.

    A SOURCE is a run, a build's runs, a results file or another tool's log, as for `compare`.
    """
    return shiphold.report(source, **options)


@click.command()
@click.argument("run", type=PATH)
@click.option(
    "--suite",
    type=PATH,
    metavar="SUITE",
    help="Take the checks from this suite.  [default: the run's]",
)
@prints_scorecard
def regrade(run: Path, suite: Path | None) -> "Scorecard":
    """Apply today's checks to a run's stored outputs."""
    return shiphold.regrade(run, suite=suite)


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
