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


def shipped(rollout: Rollout) -> str:
    """The build that the verdict ships, as NAME@VERSION. Results files record only the name."""
    path, name = rollout.beside(rollout.settings.offline), rollout.settings.candidate
    fix = f"Write it with: shiphold gate SUITE --json > {path}"
    try:
        scorecard = msgspec.convert(read_document(path), _Scorecard)
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"the offline scorecard cannot be read ({error}). {fix}") from None
    verdicts = [each.verdict for each in scorecard.comparisons if name in (None, each.candidate)]
    if not verdicts:
        which = f" `{name}`" if name else ""
        raise InputError(f"the offline scorecard compares no candidate{which}. {fix}")
    if other := [verdict for verdict in (scorecard.verdict, *verdicts) if verdict != "ship"]:
        raise InputError(f"the offline verdict is {other[0]}, and must be ship")
    build = scorecard.conditions.variants.get(name or "") if scorecard.conditions else None
    return stamped(name or "", build.version if build else None)


def stamped(name: str, version: str | None) -> str:
    return f"{name}@{version}" if version else name


def offline_problem(rollout: Rollout) -> str | None:
    """Why the candidate has not shipped offline. It never raises, so a breach is still seen."""
    try:
        shipped(rollout)
    except InputError as error:
        return str(error)
    return None
