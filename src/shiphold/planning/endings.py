"""How simulated gates end, under a margin, a ceiling and a cap."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from shiphold.planning.reruns import Reruns
from shiphold.planning.shape import Shape
from shiphold.planning.trials import Trials
from shiphold.stats.types import Counts, Flags


class End(IntEnum):
    """Of several candidates, the one with the highest decides."""

    SHIP = 0
    HOLD = 1
    BLOCK = 2


@dataclass(frozen=True)
class Endings:
    """An entry for each gate."""

    ends: Counts
    rounds: Counts
    calls: Counts
    """Reruns included."""
    rerun_calls: Counts
    rerun_waves: Counts

    @classmethod
    def held(cls, gates: int) -> Self:
        return cls(np.full(gates, End.HOLD), *np.zeros((4, gates), int))

    def chance(self, end: End) -> float:
        return float((self.ends == end).mean())

    def close(self, gates: Flags, ends: Counts | End, rounds: int, reruns: Reruns) -> None:
        np.copyto(self.ends, ends, where=gates)
        self.rounds[gates] = rounds
        self.rerun_calls[gates] = reruns.calls[gates]
        self.rerun_waves[gates] = reruns.waves[gates]


def endings(shape: Shape, trials: Trials, *, alone: bool = False) -> Endings:
    """The endings of gates whose candidates are all like that of the trials.

    With `alone`, the verdict is that on one of the candidates, and not that on them all.
    """
    if shape.max_calls is not None and not shape.affords(shape.calls(shape.repeats.min)):
        cut_short = Endings.held(trials.gates)
        cut_short.calls[:] = shape.max_calls
        return cut_short
    return _together(_of_one_candidate(shape, trials), shape, alone)


def _of_one_candidate(shape: Shape, trials: Trials) -> Endings:
    ended, going = Endings.held(trials.gates), np.ones(trials.gates, bool)
    looks, first = trials.rounds(shape), trials.first_rounds(shape)
    if first and (samples := first.samples(shape)).blocks.any():
        ended.close(samples.blocks, End.BLOCK, 0, samples)
        going &= ~samples.blocks
    for rounds, following in zip(looks, [*looks[1:], None], strict=True):
        look = trials.look(rounds, shape, going)
        ended.close(going & look.worse, End.BLOCK, rounds, trials.on_the_way(rounds - 1))
        going &= ~look.worse
        reruns = trials.on_the_way(rounds)
        if first and rounds == shape.repeats.min and (wager := shape.bets.wager):
            ahead = first.run_ahead(wager, shape, going & ~reruns.blocks)
            closing = trials.closing(rounds).beside(ahead)
            ships = ~ahead.open & ~closing.open & ~closing.blocks
            ended.close(ships, End.SHIP, rounds, closing)
            going &= ~ships
        last = going & (look.no_worse | reruns.blocks | ~_has_room(shape, following, reruns))
        if last.any():
            reruns = trials.closing(rounds)
            ends = np.where(look.no_worse & ~reruns.open, End.SHIP, End.HOLD)
            ends[reruns.blocks] = End.BLOCK
            ended.close(last, ends, rounds, reruns)
        if not (going := going & ~last).any():
            break
    return ended


def _has_room(shape: Shape, rounds: int | None, reruns: Reruns) -> Flags:
    """Whether these rounds may be played, even if the other candidates stop at their first look."""
    if rounds is None or shape.max_calls is None:
        return np.full(len(reruns.calls), rounds is not None)
    return np.asarray(shape.fewest_calls(rounds) + reruns.calls <= shape.max_calls)


def _together(one: Endings, shape: Shape, alone: bool) -> Endings:
    """Deal the endings out to the candidates of each gate, and cut a gate off at the cap.

    A shared baseline makes real candidates end more alike than these, so this errs towards holds.
    """
    gates = len(one.ends)
    dealt = (np.arange(gates) + np.arange(shape.candidates)[:, None]) % gates
    rounds, rerun_calls = one.rounds[dealt].max(axis=0), one.rerun_calls[dealt].sum(axis=0)
    lengths, which = np.unique(rounds, return_inverse=True)
    baseline = np.array([shape.baseline_calls(length) for length in lengths.tolist()])[which]
    calls = baseline + shape.cases * one.rounds[dealt].sum(axis=0) + rerun_calls
    made = np.minimum(calls, shape.max_calls or calls)
    ends = np.where(made < calls, End.HOLD, one.ends if alone else one.ends[dealt].max(axis=0))
    rerun_calls = np.maximum(0, rerun_calls - (calls - made))
    return Endings(ends, rounds, made, rerun_calls, one.rerun_waves[dealt].max(axis=0))
