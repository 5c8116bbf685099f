"""The result of several suites. Within a schema version its JSON only gains keys."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import ShipholdError
from shiphold.records.privacy.secrets import Secrets
from shiphold.scorecard.model import Scorecard, Verdict

FailOn = Literal["hold", "block"]

_GRAVEST_STATUS_FIRST = (2, 1, 3, 4, 0)
_GRAVEST_VERDICT_FIRST: tuple[Verdict, ...] = ("block", "hold", "ship")


class Unscored(Struct, frozen=True):
    """A suite that has no scorecard, and why."""

    suite: str
    message: str
    status: int

    @classmethod
    def of(cls, suite: str, error: ShipholdError | OSError) -> Self:
        status = error.exit_status if isinstance(error, ShipholdError) else 1
        return cls(suite, Secrets().scrub_text(str(error)), status)


Result = Scorecard | Unscored


class Scorecards(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/scorecards@1"
    verdict: Verdict | None
    """The gravest. A suite without a scorecard counts as a hold."""
    scorecards: list[Scorecard]
    unscored: list[Unscored] = []

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        verdicts = {each.verdict if isinstance(each, Scorecard) else "hold" for each in results}
        return cls(
            verdict=next((each for each in _GRAVEST_VERDICT_FIRST if each in verdicts), None),
            scorecards=[each for each in results if isinstance(each, Scorecard)],
            unscored=[each for each in results if isinstance(each, Unscored)],
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        return msgspec.json.decode(text, type=cls)

    @property
    def results(self) -> list[Result]:
        return [*self.scorecards, *self.unscored]

    def exit_status(self, fail_on: FailOn = "hold") -> int:
        statuses = [card.exit_status(fail_on) for card in self.scorecards]
        statuses += [each.status for each in self.unscored]
        return min(statuses, key=_GRAVEST_STATUS_FIRST.index, default=0)

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self), indent=2).decode()


def told_apart(placed: Sequence[tuple[str, Result]]) -> list[Result]:
    """Results that share a name get the place that they came from added to it."""
    uses = Counter(result.suite for _, result in placed)
    return [
        replace(result, suite=f"{result.suite} ({place})") if uses[result.suite] > 1 else result
        for place, result in placed
    ]
