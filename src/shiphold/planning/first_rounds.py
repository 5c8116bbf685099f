"""The two ways in which parts of rounds settle a gate, in many simulated gates at once."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shiphold.planning.reruns import Reruns
from shiphold.planning.shape import Shape
from shiphold.stats.splits import Wager
from shiphold.stats.types import Counts, Flags, Floats

_MOST_AHEAD = 40


@dataclass(frozen=True)
class FirstRounds:
    before: Floats
    after: Floats
    leads: Counts
    """The candidate's, by round, gate and case."""

    def samples(self, shape: Shape) -> Reruns:
        """Which gates block on a sample of the first round, and what that takes."""
        bets, line = shape.bets, shape.applied.tolerated_drop
        ended = Reruns.none(len(self.before))
        for wave, sample in enumerate(bets.samples(np.ones(shape.cases, bool), seed=0), 1):
            drops = -self.leads[0][:, sample]
            plain = drops.sum(axis=1) > 3 * np.sqrt(np.count_nonzero(drops, axis=1))
            for gate in np.flatnonzero(plain & ~ended.blocks).tolist():
                if bets.on_sample(drops[gate]).exceeds(line):
                    ended.blocks[gate], ended.waves[gate] = True, wave
                    ended.calls[gate] = _calls_a_pair(shape, 0) * drops.shape[1]
        return ended

    def run_ahead(self, wager: Wager, shape: Shape, among: Flags) -> Reruns:
        """Reruns the cases that split. A gate that this does not settle stays `open`."""
        line, gates = -shape.applied.max_pass_drop, len(among)
        calls, waves, won = np.zeros(gates), np.zeros(gates, int), np.zeros(gates, bool)
        going = among & (self.leads.mean(axis=(0, 2)) > line) & (shape.cases >= shape.fewest_cases)
        gate, case = np.nonzero(self.leads.any(axis=0) & going[:, None])
        ups, downs = ((self.leads[:, gate, case] == sign).sum(axis=0) for sign in (1, -1))
        early, rng = ups + downs, np.random.default_rng(3)
        for round_ in range(shape.repeats.min, min(shape.repeats.max, _MOST_AHEAD) + 1):
            if not going.any():
                break
            total = partial(_by_gate, gate, gates)
            wealth = wager.log_wealth(total(_log_gains(wager, (early, ups, downs), line)), line)
            won |= going & (wealth >= wager.goal)
            going &= ~won & wager.is_in_reach(wealth, total(early**2 / (ups + downs)))
            gate, case, early, ups, downs = (
                x[going[gate]] for x in (gate, case, early, ups, downs)
            )
            b, a = (rng.random(len(gate)) < p[gate, case] for p in (self.before, self.after))
            ups, downs = ups + (a > b), downs + (b > a)
            calls += _calls_a_pair(shape, round_) * np.bincount(gate, minlength=gates)
            waves += going
        return Reruns(calls.astype(int), waves, np.zeros(gates, bool), ~won)


def _log_gains(wager: Wager, counts: tuple[Counts, Counts, Counts], line: float) -> Floats:
    """Millions of cases share a few counts, so each is worked out once."""
    shape = [int(each.max(initial=0)) + 1 for each in counts]
    codes = np.ravel_multi_index(counts, shape)
    seen, gains = np.flatnonzero(np.bincount(codes)), np.empty(np.prod(shape))
    early, ups, downs = np.unravel_index(seen, shape)
    gains[seen] = wager.log_gains(early, ups, downs, line)
    return np.asarray(gains[codes])


def _by_gate(gate: Counts, gates: int, values: Floats) -> Floats:
    return np.asarray(np.bincount(gate, values, minlength=gates), float)


def _calls_a_pair(shape: Shape, round_: int) -> float:
    """A stored trial of the baseline is free, and candidates share the others."""
    fresh = 1 - int((shape.stored > round_).sum()) / shape.cases
    return 1 + fresh / shape.candidates
