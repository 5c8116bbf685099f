"""Which judges and cases have earned their say."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from shiphold.records.evidence.calibration import Calibration, calibration_of
from shiphold.records.evidence.trust import Trust
from shiphold.records.manifest import JudgeInfo
from shiphold.records.overhead import Meter
from shiphold.records.table import Table
from shiphold.stats.correction import informedness
from shiphold.suite.schema.policy import Rules
from shiphold.wording import some

_LEAST_INFORMEDNESS = 0.01


@dataclass(frozen=True)
class Standing:
    """A judge, and what is known of it."""

    info: JudgeInfo
    meter: Meter
    calibration: Calibration | None
    shortfalls: tuple[str, ...]
    """Why it is not calibrated."""
    counts: bool

    @property
    def earned(self) -> Calibration | None:
        return None if self.shortfalls else self.calibration


def standings_of(
    judges: Mapping[str, JudgeInfo], table: Table, trust: Trust, rules: Rules
) -> dict[str, Standing]:
    found = {}
    for name, info in judges.items():
        meter = table.overhead().judges[name]
        calibration = calibration_of(trust.calibrations, info.fingerprint, meter.models)
        shortfalls = _shortfalls(info, calibration, meter, trust)
        counts = not shortfalls or counts_provisionally(calibration, rules)
        found[name] = Standing(info, meter, calibration, shortfalls, counts)
    return found


def counts_provisionally(calibration: Calibration | None, rules: Rules) -> bool:
    """`count` is for a judge of unknown worth, and not for one that is known to fail."""
    return rules.uncalibrated_judges == "count" and not (calibration and calibration.has_failed)


def narrowed(rules: Rules, share: float) -> Rules:
    drops = {name: getattr(rules, name) * share for name in ("max_pass_drop", "tolerated_drop")}
    return replace(rules, **drops)


def shrinkage(earned: Iterable[Calibration]) -> float:
    """The least share of a real drop that the calibrated judges let through.

    Each judge shrinks it by TPR + TNR − 1. That is itself measured, so its lower end is taken.
    """
    lows = (informedness(each.tpr, each.tnr).low or 0.0 for each in earned)
    return math.prod(max(_LEAST_INFORMEDNESS, low) for low in lows)


def _shortfalls(
    info: JudgeInfo, calibration: Calibration | None, meter: Meter, trust: Trust
) -> tuple[str, ...]:
    if calibration is None:
        if any(each.judge == info.id for each in trust.calibrations):
            return ("it was calibrated as another version, or on another backend",)
        return ("it has not been calibrated",)
    if others := sorted(meter.models - set(calibration.models)):
        return (f"{some(others)} answered, and it was calibrated on {some(calibration.models)}",)
    return calibration.shortfalls
