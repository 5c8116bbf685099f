"""The offline verdict that a rollout stands on."""

from typing import Literal

import msgspec

from shiphold.errors import InputError
from shiphold.formats.documents import read_document
from shiphold.online.rollout.plan import Rollout


class _Comparison(msgspec.Struct, frozen=True):
    candidate: str
    verdict: str


class _Build(msgspec.Struct, frozen=True):
    version: str | None = None


class _Conditions(msgspec.Struct, frozen=True):
    variants: dict[str, _Build] = {}


class _Scorecard(msgspec.Struct, frozen=True):
    schema: Literal["shiphold/scorecard@1"]
    comparisons: list[_Comparison]
    verdict: str | None = None
    conditions: _Conditions | None = None


def stamped(name: str, version: str | None) -> str:
    return f"{name}@{version}" if version else name


def shipped_stamp(rollout: Rollout) -> str:
    """The build that the verdict is about. Results files record none, which leaves the name."""
    name, conditions = rollout.settings.candidate or "", _scorecard(rollout).conditions
    build = conditions.variants.get(name) if conditions else None
    return stamped(name, build.version if build else None)


def _scorecard(rollout: Rollout) -> _Scorecard:
    return msgspec.convert(read_document(rollout.beside(rollout.settings.offline)), _Scorecard)


def offline_problem(rollout: Rollout) -> str | None:
    """Why the candidate has not shipped offline. It never raises, so a breach is still seen."""
    path, name = rollout.beside(rollout.settings.offline), rollout.settings.candidate
    fix = f"Write it with: shiphold gate SUITE --json > {path}"
    try:
        scorecard = _scorecard(rollout)
    except (InputError, msgspec.ValidationError) as error:
        return f"the offline scorecard cannot be read ({error}). {fix}"
    verdicts = [each.verdict for each in scorecard.comparisons if name in (None, each.candidate)]
    if not verdicts:
        return f"the offline scorecard compares no candidate{f' `{name}`' if name else ''}. {fix}"
    if other := [verdict for verdict in (scorecard.verdict, *verdicts) if verdict != "ship"]:
        return f"the offline verdict is {other[0]}, and must be ship"
    return None
