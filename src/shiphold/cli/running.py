"""The commands that call agents."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from shiphold.cli.output import PATH, prints_scorecard

if TYPE_CHECKING:
    from shiphold.scorecard.model import Scorecard

_COUNT = click.IntRange(min=1)
_SHARED = [
    click.argument("suite", type=PATH, required=False),
    click.option("--out", type=PATH, metavar="DIR", help="[default: .shiphold/runs/<id>]"),
    click.option("--resume", type=PATH, metavar="RUN", help="Carry on this run."),
    click.option("--retry-errors", is_flag=True, help="On resume, redo unmeasured trials too."),
    click.option("--case", multiple=True, metavar="ID", help="Only this case, or pattern of ids."),
    click.option("--tag", multiple=True, metavar="TAG", help="Only cases with this tag."),
    click.option("--category", multiple=True, metavar="NAME", help="Only this category."),
    click.option("--sample", type=_COUNT, metavar="N", help="Only N cases, the same each time."),
    click.option("--matrix", is_flag=True, help="Run the cells of the suite's matrix."),
    click.option("--repeats", type=_COUNT, metavar="N", help="Exactly this many rounds."),
    click.option("--max-repeats", type=_COUNT, metavar="N", help="The ceiling on rounds."),
    click.option("--max-agent-calls", type=_COUNT, metavar="N", help="Cap the run's calls."),
    click.option("--max-cost-usd", type=float, metavar="DOLLARS", help="Cap the run's cost."),
    click.option("--concurrency", type=_COUNT, metavar="N", help="Attempts at once."),
]


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command()
@_shared_options
@click.option("--variant", multiple=True, metavar="NAME", help="Only this variant.")
@prints_scorecard
def run(suite: Path | None, **options: Any) -> "Scorecard":
    """Run a suite, score it and apply its threshold."""
    return _play("run", suite, options)


@click.command()
@_shared_options
@click.option("--against", metavar="GIT_REF", help="The baseline is the agent of this commit.")
@click.option("--baseline-run", multiple=True, metavar="RUN", help="Stored trials, or `latest`.")
@click.option("--baseline", metavar="NAME", help="The variant that runs today.")
@click.option("--candidate", multiple=True, metavar="NAME", help="Gate only this variant.")
@click.option("--single-trial", is_flag=True, help="Give a verdict from one trial a case.")
@prints_scorecard
def gate(suite: Path | None, **options: Any) -> "Scorecard":
    """Run baseline and candidates until the verdict is settled."""
    return _play("gate", suite, options)


def _play(
    command: Literal["run", "gate"], suite: Path | None, options: dict[str, Any]
) -> "Scorecard":
    from shiphold.cli.progress import show_progress
    from shiphold.gating.loop import play
    from shiphold.gating.options import Options

    return play(command, suite, Options.parse(options), show_progress)
