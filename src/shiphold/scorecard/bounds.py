"""Absolute bounds: statements about the candidate alone, judged on its observed value."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from shiphold.records.marks import Mark, Tally
from shiphold.scorecard.model import Reason
from shiphold.stats.rates import pass_rate
from shiphold.stats.types import Estimate
from shiphold.wording import count, percent

Standing = Literal["met", "beyond", "wholly_beyond", "unknown"]

_ROUNDING = 1e-9


class Bound(Struct, frozen=True):
    """A floor on a metric."""

    min: float

    def judge(self, observed: Estimate) -> Standing:
        if observed.value is None:
            return "unknown"
        if observed.value >= self.min - _ROUNDING:
            return "met"
        return (
            "wholly_beyond" if observed.high is not None and observed.high < self.min else "beyond"
        )


def threshold_standing(threshold: float | None, tally: Tally) -> Standing:
    if threshold is None:
        return "met"
    return Bound(threshold).judge(pass_rate(tally.passed, tally.graded))


def threshold_reasons(threshold: float | None, tally: Tally, *, last: bool) -> Iterator[Reason]:
    """Before the `last` round, a bound blocks only once its whole interval is beyond it."""
    if threshold is None or (rate := pass_rate(tally.passed, tally.graded)).value is None:
        return
    floor, standing = percent(threshold), Bound(threshold).judge(rate)
    if standing != "met":
        message = f"the pass rate of {percent(rate.value)} is below the threshold of {floor}"
        broken = last or standing == "wholly_beyond"
        yield Reason("block" if broken else "undecided", "below_threshold", message)
    elif Bound(threshold).judge(pass_rate(tally.passed, tally.measured)) != "met":
        left_out = count(tally.total(Mark.UNFINISHED, Mark.ERRED), "trial")
        message = f"the threshold of {floor} is met only by leaving out {left_out} with no result"
        yield Reason("unmeasured", "threshold_unproven", message, "fix what kept them from one")
