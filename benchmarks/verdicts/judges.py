"""A simulated judge whose errors are independent, and its calibration on simulated labels."""

from dataclasses import dataclass

import numpy as np

from shiphold.records.evidence.calibration import Calibration, Confusion
from shiphold.records.evidence.trust import Trust
from shiphold.records.manifest import JudgeInfo, now
from shiphold.stats.rates import wilson
from shiphold.stats.types import Estimate

NAME = "judge:simulated"
INFO = JudgeInfo(
    id="simulated", version="1", fingerprint="f", backend="python", model=None, family=None
)
FLOOR = 0.75


@dataclass(frozen=True)
class Judge:
    tpr: float
    tnr: float
    labels: int
    """Half are passes. Each simulated gate has a calibration of its own."""

    def grade(self, fields: dict, rng: np.random.Generator) -> dict:
        """The fields of an attempt, as this judge sees it."""
        passed = rng.random() < (self.tpr if fields["passed"] else 1 - self.tnr)
        return fields | {"passed": passed, "checks": {NAME: "pass" if passed else "fail"}}

    def calibrate(self, rng: np.random.Generator) -> Trust:
        each = self.labels // 2
        right = [int(rng.binomial(each, rate)) for rate in (self.tpr, self.tnr)]
        calibration = Calibration(
            at=now(),
            judge=INFO.id,
            fingerprint=INFO.fingerprint,
            models=(),
            labels=self.labels,
            threshold=None,
            confusion=Confusion(right[0], each - right[0], each - right[1], right[1]),
            tpr=wilson(right[0] / each, each),
            tnr=wilson(right[1] / each, each),
            kappa=Estimate(),
            cost_per_judgement_usd=None,
            shortfalls=("it is below a floor",) * (min(right) < FLOOR * each),
        )
        return Trust(calibrations=(calibration,))
