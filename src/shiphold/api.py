"""The commands, for Python. Each prints nothing, and works inside a running event loop.

Each also takes `markdown`, `junit` and `html`: files to write the result to.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold.gating.audit import audited
from shiphold.gating.existing.comparison import comparison_of, report_of
from shiphold.gating.existing.regrade import regrade as regrade_run
from shiphold.gating.loop import play
from shiphold.gating.options import Options
from shiphold.scorecard import build
from shiphold.scorecard.model import Scorecard

File = str | PathLike[str]
Source = File | Sequence[File]
"""A results file, logs, a run, or the runs of one build: in a list, a folder, or with commas."""


class _Reports(Struct, frozen=True):
    """The files that a scorecard is also written to."""

    markdown: File | None = None
    junit: File | None = None
    html: File | None = None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "_Reports":
        return cls(*(options.pop(name, None) for name in cls.__struct_fields__))

    def written(self, card: Scorecard) -> Scorecard:
        if self != _Reports():
            from shiphold.render.files import write_reports

            write_reports([card], _path(self.markdown), _path(self.junit), html=_path(self.html))
        return card


def run(suite: File | None = None, **options: Any) -> Scorecard:
    """Run a suite, score it and apply its absolute bounds.

    The options are those of `shiphold run`, such as `out`, `variant`, `tag` and `resume`.
    """
    reports = _Reports.taken_from(options)
    return reports.written(play("run", _path(suite), Options.parse(options)))


def gate(suite: File | None = None, **options: Any) -> Scorecard:
    """Run the baseline and the candidates until the verdict is settled.

    The options are those of `shiphold gate`, such as `out`, `max_repeats` and `resume`.
    """
    reports = _Reports.taken_from(options)
    return reports.written(play("gate", _path(suite), Options.parse(options)))


def compare(
    source: Source,
    second: Source | None = None,
    *,
    baseline: str | None = None,
    candidate: str | Sequence[str] | None = None,
    variable: str | Sequence[str] | None = None,
    suite: File | None = None,
    single_trial: bool = False,
    score: str | Sequence[str] | None = None,
    **files: File,
) -> Scorecard:
    """The verdict on results that exist: within one source, or the second against the first."""
    reports = _Reports(**files)
    subject = comparison_of(
        _paths(source),
        None if second is None else _paths(second),
        baseline=baseline,
        candidates=_names(candidate),
        variables=_names(variable),
        suite=_path(suite),
        single_trial=single_trial,
        passing=_names(score),
    )
    return reports.written(audited(subject, build.score(subject), "compare"))


def report(
    source: Source,
    *,
    suite: File | None = None,
    grading: int | None = None,
    score: str | Sequence[str] | None = None,
    **files: File,
) -> Scorecard:
    """The scorecard of a run or a results file. `grading=0` is a run as it was first graded."""
    reports = _Reports(**files)
    subject = report_of(_paths(source), suite=_path(suite), grading=grading, passing=_names(score))
    return reports.written(build.score(subject))


def regrade(run: File, *, suite: File | None = None, **files: File) -> Scorecard:
    """Apply today's checks to a run's stored outputs, without calling the agent."""
    return _Reports(**files).written(regrade_run(Path(run), _path(suite)))


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _paths(source: Source) -> list[Path]:
    return [Path(source)] if isinstance(source, str | PathLike) else [*map(Path, source)]


def _names(names: str | Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()
