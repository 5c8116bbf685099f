"""Notices a run in which nothing works any more, so that it can stop paying."""

from collections import defaultdict

from shiphold.exchange import UNFINISHED, UNMEASURED, Outcome
from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Stop


class Streaks:
    """Finds operational failures in a row, in the order in which the trials were started.

    Failures tend to end first, so in the order of ending a few of them would look like a row.
    The row runs across variants: a candidate that crashes beside a working baseline is being
    measured, and will be blocked. Only trials that could not be measured, for a provider's fault
    or a judge's, also make a row within their own variant.
    """

    def __init__(self, limit: int, *, patient: bool) -> None:
        """When `patient`, an agent that does not finish is what is being measured."""
        self._limit = limit
        self._patient = patient
        self._lengths: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        """The length of each row, under the places of its first and last trial."""

    def note(
        self, attempt: Attempt, place: int, place_in_variant: int, is_rerun: bool
    ) -> Stop | None:
        """Take the last attempt of a trial that got no grade. Stops if that completes a row."""
        if (cause := self._cause(attempt, is_rerun)) is None:
            return None
        length = self._extend(None, place)
        if attempt.outcome not in UNFINISHED:
            length = max(length, self._extend(attempt.variant, place_in_variant))
        message = f"stopped after {self._limit} operational failures in a row, such as {cause}"
        return Stop("failures_in_a_row", message) if length >= self._limit else None

    def _cause(self, attempt: Attempt, is_rerun: bool) -> str | None:
        if attempt.outcome is Outcome.OK:
            erred = (name for name, each in (attempt.judged or {}).items() if each.score is None)
            return next((f"no verdict from {name}" for name in erred), None)
        # A rerun is made because its case fails, and the next case may have its recording.
        is_expected = self._patient or is_rerun or attempt.outcome is Outcome.NOT_RECORDED
        return attempt.outcome if attempt.outcome in UNMEASURED or not is_expected else None

    def _extend(self, variant: str | None, place: int) -> int:
        lengths = self._lengths[variant]
        before, after = lengths.get(place - 1, 0), lengths.get(place + 1, 0)
        length = lengths[place - before] = lengths[place + after] = before + 1 + after
        return length
