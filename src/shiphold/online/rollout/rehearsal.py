"""A rollout on simulated traffic, through the code that decides a real one."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from statistics import median

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from shiphold.online.rollout.analysis.deciding import NAMED_SHARE, decide, watched
from shiphold.online.rollout.analysis.model import Analysis
from shiphold.online.rollout.analysis.report import Report, report
from shiphold.online.rollout.evidence.model import Samples
from shiphold.online.rollout.rehearsal_traffic import Traffic
from shiphold.online.rollout.schema import Metric, Rollout, Step, duration

START = datetime(2000, 1, 1, tzinfo=UTC)
PATIENCE = timedelta(days=14)
"""How long a step is followed beyond its bake time."""
_FIRST_LOOK, _LOOK_GROWTH = timedelta(minutes=5), 1.15


class Ending(Struct, frozen=True):
    outcome: str
    step: str
    runs: int
    median_hours: float


class Rehearsal(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rehearsal@1"
    traffic: Traffic
    runs: int
    endings: list[Ending]
    if_worse: list[Ending]
    """With the primary metric two margins worse. Empty if any change was asked for."""
    first_run: Report


def rehearse(rollout: Rollout, traffic: Traffic, runs: int, seed: int) -> Rehearsal:
    random = np.random.default_rng(seed)
    first = [*play(rollout, traffic, random)]

    def lasts(given: Traffic, count: int) -> list[Analysis]:
        return [[*play(rollout, given, random)][-1] for _ in range(count)]

    worse = _worse(rollout.settings.primary, traffic)
    return Rehearsal(
        traffic=traffic,
        runs=runs,
        endings=_endings([first[-1], *lasts(traffic, runs - 1)]),
        if_worse=_endings(lasts(worse, runs)) if worse else [],
        first_run=report(rollout, first[-1], first),
    )


def _worse(primary: Metric, traffic: Traffic) -> Traffic | None:
    change = 2 * primary.margin * (-1 if primary.better == "higher" else 1)
    is_possible = primary.min <= traffic.means[primary.metric] + change <= primary.max
    if any(traffic.changes.values()) or not is_possible:
        return None
    return replace(traffic, changes=traffic.changes | {primary.metric: change})


def _endings(lasts: list[Analysis]) -> list[Ending]:
    return [
        Ending(
            *kind, n, median((a.at - START) / timedelta(hours=1) for a in lasts if _kind(a) == kind)
        )
        for kind, n in Counter(map(_kind, lasts)).most_common()
    ]


def _kind(last: Analysis) -> tuple[str, str]:
    outcomes = {"advance": "complete", "breach": "rolled back", "wait": "undecided"}
    return outcomes[last.decision.action], last.step


def play(rollout: Rollout, traffic: Traffic, random: np.random.Generator) -> Iterator[Analysis]:
    """Every pull request is merged at once, and the offline verdict is ship."""
    began = START
    for step in rollout.settings.steps:
        for analysis in _play_step(rollout, step, began, traffic, random):
            yield analysis
            if analysis.decision.action != "wait":
                break
        if analysis.decision.action != "advance":
            return
        began = analysis.at


def _play_step(
    rollout: Rollout, step: Step, began: datetime, traffic: Traffic, random: np.random.Generator
) -> Iterator[Analysis]:
    exposure, before = rollout.exposure(step), timedelta(0)
    samples = dict.fromkeys(watched(rollout, step), Samples())
    room = math.inf if exposure.percent else len(exposure.users)
    for age in _ages(duration(step.bake)):
        units = random.poisson(traffic.units_per_hour * ((age - before) / timedelta(hours=1)))
        exposed = int(min(random.binomial(units, exposure.percent / 100 or NAMED_SHARE), room))
        room, before = room - exposed, age
        for metric, old in samples.items():
            samples[metric] = traffic.added(old, metric, units - exposed, exposed, random)
        yield decide(rollout, step, began, began + age, samples, None)


def _ages(bake: timedelta) -> list[timedelta]:
    looks = math.ceil(math.log((bake + PATIENCE) / _FIRST_LOOK, _LOOK_GROWTH))
    return sorted({bake, bake + PATIENCE, *(_FIRST_LOOK * _LOOK_GROWTH**n for n in range(looks))})
