"""The commands that call agents."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from shiphold.cli.output import OUT_HELP, PATH, prints_scorecard

if TYPE_CHECKING:
    from shiphold.gating.scorecards import Scorecards
    from shiphold.scorecard.model import Scorecard

_COUNT = click.IntRange(min=1)
_LAYER = click.Choice(["golden", "rubric", "safety", "replay"])
_SHARED = [
    click.argument("suites", type=PATH, nargs=-1, metavar="[SUITE]..."),
    click.option("--layer", multiple=True, type=_LAYER, help="Only the suites of this layer."),
    click.option("--out", type=PATH, metavar="DIR", help=OUT_HELP),
    click.option("--resume", type=PATH, metavar="RUN", help="Carry on this run."),
    click.option("--resume-or-start", is_flag=True, help="Carry on the run in --out, if any."),
    click.option("--retry-errors", is_flag=True, help="On resume, redo unmeasured trials too."),
    click.option("--case", multiple=True, metavar="ID", help="Only this case, or pattern of ids."),
    click.option("--tag", multiple=True, metavar="TAG", help="Only cases with this tag."),
    click.option("--category", multiple=True, metavar="NAME", help="Only this category."),
    click.option("--sample", type=_COUNT, metavar="N", help="Only N cases, the same each time."),
    click.option("--matrix", is_flag=True, help="Run the cells of the suite's matrix."),
    click.option("--simulator", metavar="NAME", help="Only this simulated user."),
    click.option("--repeats", type=_COUNT, metavar="N", help="Exactly this many rounds."),
    click.option("--max-repeats", type=_COUNT, metavar="N", help="The ceiling on rounds."),
    click.option("--max-agent-calls", type=_COUNT, metavar="N", help="Cap the run's agent calls."),
    click.option("--max-cost-usd", type=float, metavar="DOLLARS", help="Cap the run's cost."),
    click.option("--concurrency", type=_COUNT, metavar="N", help="Attempts at once."),
    click.option("--cluster", metavar="tcp://HOST:PORT", help="Make attempts on Dask workers."),
]


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command()
@_shared_options
@click.option("--variant", multiple=True, metavar="NAME", help="Only this variant.")
@click.option("--replay", is_flag=True, help="Play the cases' recordings, and call no agent.")
@prints_scorecard
def run(**options: Any) -> "Scorecard | Scorecards":
    """Run suites, score them and apply their bounds.

    This compares nothing. It exits 3 on a broken bound, and 4 when it could not measure.
    """
    return _play("run", **options)


@click.command()
@_shared_options
@click.option("--against", metavar="GIT_REF", help="The baseline is this commit, or an @alias.")
@click.option(
    "--baseline-run",
    type=click.Path(readable=False),
    multiple=True,
    metavar="RUN",
    help="Take the baseline's trials from this run, or `latest`.",
)
@click.option("--baseline", metavar="NAME", help="The variant that runs today.")
@click.option("--candidate", multiple=True, metavar="NAME", help="Gate only this variant.")
@click.option("--single-trial", is_flag=True, help="Give a verdict from one trial a case.")
@prints_scorecard
def gate(**options: Any) -> "Scorecard | Scorecards":
    """Run baseline and candidates until the verdict is settled.

    The baseline is the suite's first variant, unless the suite or an option names another. It exits
    0 for ship, 3 for block and 4 for hold.
    """
    return _play("gate", **options)


def _play(
    command: Literal["run", "gate"], suites: Sequence[Path], layer: Sequence[str], **options: Any
) -> "Scorecard | Scorecards":
    from shiphold.cli.progress import show_progress
    from shiphold.gating.options import Options
    from shiphold.gating.suites import play_suites

    return play_suites(command, suites, Options.parse(options), layer, show_progress)
