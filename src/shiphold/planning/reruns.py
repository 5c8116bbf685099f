"""The reruns of suspect cases, in many simulated gates at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shiphold.gating.steering import LEAST_RERUN_ALLOWANCE
from shiphold.planning.shape import Shape
from shiphold.scorecard.weighing.finding import FALSE_BLOCK_ON_CASES
from shiphold.stats.single_cases import worse_by_betting
from shiphold.stats.types import Counts, Flags, Floats

_ROUNDING = 1e-4


@dataclass(frozen=True)
class Reruns:
    """What the reruns took and showed, in each gate."""

    calls: Counts
    waves: Counts
    """The batches, each of which waits for its slowest call."""
    blocks: Flags
    open: Flags

    @classmethod
    def none(cls, gates: int) -> Self:
        return cls(*np.zeros((2, gates), int), *np.zeros((2, gates), bool))

    def then(self, later: "Reruns") -> "Reruns":
        calls, waves = self.calls + later.calls, self.waves + later.waves
        return Reruns(calls, waves, self.blocks | later.blocks, later.open)

    def beside(self, other: "Reruns") -> "Reruns":
        """With reruns of mostly the same cases, which serve both."""
        calls, waves = np.maximum(self.calls, other.calls), np.maximum(self.waves, other.waves)
        return Reruns(calls, waves, self.blocks, self.open)


@dataclass(frozen=True)
class Cases:
    """The single cases, with a row for each gate."""

    before: Floats
    after: Floats
    lead: Counts
    """The baseline's successes less the candidate's."""
    pairs: Counts

    def copy(self) -> "Cases":
        return Cases(self.before, self.after, self.lead.copy(), self.pairs.copy())

    def rerun(self, drop: float, shape: Shape, rng: np.random.Generator) -> Reruns:
        """Rerun each case that is down by `drop` until it is confirmed or no longer is."""
        gates, allowed = len(self.lead), shape.rules.max_regressed_cases
        before, after = self.before.ravel(), self.after.ravel()
        lead, pairs = self.lead.ravel(), self.pairs.ravel()
        calls, waves, regressed = np.zeros((3, gates), int)
        at = np.flatnonzero(_down(lead, pairs, drop))
        for wave in range(LEAST_RERUN_ALLOWANCE + 1):
            confirmed = _confirmed(lead[at], pairs[at], shape)
            regressed += self._by_gate(at[confirmed])
            at = at[~confirmed]
            matters = (regressed <= allowed) & (regressed + self._by_gate(at) > allowed)
            at = at[matters[at // shape.cases]]
            if not len(at) or wave == LEAST_RERUN_ALLOWANCE:
                break
            calls += 2 * self._by_gate(at)
            waves += matters
            lead[at] += rng.random(len(at)) < before[at]
            lead[at] -= rng.random(len(at)) < after[at]
            pairs[at] += 1
            at = at[_down(lead[at], pairs[at], drop)]
        return Reruns(calls, waves, regressed > allowed, matters)

    def _by_gate(self, at: Counts) -> Counts:
        return np.bincount(at // self.lead.shape[1], minlength=len(self.lead))


def _down(lead: Counts, pairs: Counts, drop: float) -> Flags:
    return np.asarray((pairs > 1) & (lead >= pairs * np.float32(drop - _ROUNDING)))


def _confirmed(lead: Counts, pairs: Counts, shape: Shape) -> Flags:
    if not len(lead):
        return np.zeros(0, bool)
    # The test divides its error rate among the cases that it is given, so give it their share.
    alpha = FALSE_BLOCK_ON_CASES / shape.candidates * len(lead) / shape.cases
    return worse_by_betting(lead, np.zeros_like(lead), pairs, alpha=alpha)
