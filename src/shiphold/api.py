"""The commands, for Python. Each prints nothing, and works inside a running event loop."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from shiphold.gating.existing import comparison_of, open_source
from shiphold.gating.loop import play
from shiphold.gating.options import Options
from shiphold.gating.regrade import regrade as regrade_run
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Scorecard

File = str | PathLike[str]


def run(suite: File | None = None, **options: Any) -> Scorecard:
    """Run a suite, score it and apply its absolute bounds.

    The options are those of `shiphold run`, such as `out`, `variant`, `tag` and `resume`.
    """
    return play("run", _path(suite), Options.parse(options))


def gate(suite: File | None = None, **options: Any) -> Scorecard:
    """Run the baseline and the candidates until the verdict is settled.

    The options are those of `shiphold gate`, such as `out`, `max_repeats` and `resume`.
    """
    return play("gate", _path(suite), Options.parse(options))


def compare(
    source: File,
    second: File | None = None,
    *,
    baseline: str | None = None,
    candidate: str | Sequence[str] | None = None,
    suite: File | None = None,
    single_trial: bool = False,
) -> Scorecard:
    """The verdict on results that exist: within one source, or the second against the first."""
    subject = comparison_of(
        [Path(each) for each in (source, second) if each is not None],
        baseline=baseline,
        candidates=[candidate] if isinstance(candidate, str) else candidate or (),
        suite=_path(suite),
        single_trial=single_trial,
    )
    return score(subject)


def report(source: File, *, grading: int | None = None) -> Scorecard:
    """The scorecard of a run or a results file. `grading=0` is a run as it was first graded."""
    return score(open_source(Path(source), grading))


def regrade(run: File, *, suite: File | None = None) -> Scorecard:
    """Apply today's checks to a run's stored outputs, without calling the agent."""
    return regrade_run(Path(run), _path(suite))


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)
