"""The offline verdict that a rollout stands on."""

from typing import Literal

import msgspec

from shiphold.errors import InputError
from shiphold.formats.documents import read_document
from shiphold.online.rollout.schema import Rollout


class _Comparison(msgspec.Struct, frozen=True):
    candidate: str
    verdict: str


class _Scorecard(msgspec.Struct, frozen=True):
    schema: Literal["shiphold/scorecard@1"]
    comparisons: list[_Comparison]
    verdict: str | None = None


def offline_problem(rollout: Rollout) -> str | None:
    """Why the candidate has not shipped offline. It never raises, so a breach is still seen."""
    path, name = rollout.beside(rollout.settings.offline), rollout.settings.candidate
    fix = f"Write it with: shiphold gate SUITE --json > {path}"
    try:
        scorecard = msgspec.convert(read_document(path), _Scorecard)
    except (InputError, msgspec.ValidationError) as error:
        return f"the offline scorecard cannot be read ({error}). {fix}"
    verdicts = [each.verdict for each in scorecard.comparisons if name in (None, each.candidate)]
    if not verdicts:
        return f"the offline scorecard compares no candidate{f' `{name}`' if name else ''}. {fix}"
    if other := [verdict for verdict in (scorecard.verdict, *verdicts) if verdict != "ship"]:
        return f"the offline verdict is {other[0]}, and must be ship"
    return None
