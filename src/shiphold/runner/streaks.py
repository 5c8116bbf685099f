"""Notices a run in which nothing works any more, so that it can stop paying."""

from collections import defaultdict

from shiphold.exchange import UNMEASURED, Outcome


class Streaks:
    """Finds operational failures in a row, in the order in which the trials were started.

    Failures tend to end first, so in the order of ending a few of them would look like a row.
    The row runs across variants: a candidate that crashes beside a working baseline is being
    measured, and will be blocked. Only trials that could not be measured also make a row
    within their own variant.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._failed: defaultdict[str | None, set[int]] = defaultdict(set)

    def fail(self, outcome: Outcome, variant: str, place: int, place_in_variant: int) -> bool:
        """Note a trial that did not end `ok`, and say whether it completes a row."""
        in_variant = outcome in UNMEASURED and self._completes(variant, place_in_variant)
        return self._completes(None, place) or in_variant

    def _completes(self, key: str | None, place: int) -> bool:
        failed = self._failed[key]
        failed.add(place)
        first = last = place
        while first - 1 in failed:
            first -= 1
        while last + 1 in failed:
            last += 1
        return last - first + 1 >= self._limit
