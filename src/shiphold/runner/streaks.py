"""Notices a run in which nothing works any more, so that it can stop paying."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from shiphold.checks.judge import JudgeCheck
from shiphold.exchange import UNFINISHED, UNMEASURED, Outcome
from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Stop

_Row = str | JudgeCheck | None
"""The trials of a variant, those of a judge, or all."""
Places = dict[_Row, int]


class Streaks:
    """Finds operational failures in a row, in the order in which the trials were started.

    Failures tend to end first, so in the order of ending a few of them would look like a row.
    The row runs across variants: a candidate that crashes beside a working baseline is being
    measured, and will be blocked. Only trials that could not be measured, for a provider's fault
    or a judge's, also make a row within their own variant. A judge has a row of its own too, which
    the cases that it does not check cannot break.
    """

    def __init__(self, limit: int, *, patient: bool) -> None:
        """When `patient`, an agent that does not finish is what is being measured."""
        self._limit = limit
        self._patient = patient
        self._started: Counter[_Row] = Counter()
        self._lengths: defaultdict[_Row, dict[int, int]] = defaultdict(dict)
        """The length of each row, under the places of its first and last trial."""

    def start(self, variant: str, judges: Sequence[JudgeCheck]) -> Places:
        started, places = self._started, {}
        for row in (None, variant, *judges):
            places[row] = started[row] = started[row] + 1
        return places

    def before(self, judges: Sequence[JudgeCheck]) -> Stop | None:
        """Stops for a judge that was down just now, when a resume gave it the stored outputs."""
        down = (judge.name for judge in judges if judge.bound.outages >= self._limit)
        return next((self._stop(f"no verdict from {name}") for name in down), None)

    def note(self, attempt: Attempt, places: Places, is_rerun: bool) -> Stop | None:
        """Take the last attempt of a trial. Stops if that completes a row."""
        if (cause := self._cause(attempt, is_rerun)) is None:
            return None
        lengths = [self._extend(row, at) for row, at in places.items() if _joins(attempt, row)]
        return self._stop(cause) if max(lengths, default=0) >= self._limit else None

    def _stop(self, cause: str) -> Stop:
        message = f"stopped after {self._limit} operational failures in a row, such as {cause}"
        return Stop("failures_in_a_row", message)

    def _cause(self, attempt: Attempt, is_rerun: bool) -> str | None:
        if attempt.outcome is Outcome.OK:
            erred = (name for name, each in (attempt.judged or {}).items() if each.score is None)
            return next((f"no verdict from {name}" for name in erred), None)
        # A rerun is made because its case fails, and the next case may have its recording.
        is_expected = self._patient or is_rerun or attempt.outcome is Outcome.NOT_RECORDED
        return attempt.outcome if attempt.outcome in UNMEASURED or not is_expected else None

    def _extend(self, row: _Row, place: int) -> int:
        lengths = self._lengths[row]
        before, after = lengths.get(place - 1, 0), lengths.get(place + 1, 0)
        length = lengths[place - before] = lengths[place + after] = before + 1 + after
        return length


def _joins(failure: Attempt, row: _Row) -> bool:
    if isinstance(row, JudgeCheck):
        judged = (failure.judged or {}).get(row.name)
        return judged is not None and judged.score is None and judged.calls > 0
    return failure.passed is None and (row is None or failure.outcome not in UNFINISHED)
