"""The bets that a gate makes on Δ, and how they share its error rates. No result affects them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from shiphold.records.manifest import Repeats
from shiphold.scorecard.weighing.finding import FALSE_BLOCK_ON_DELTA, FALSE_SHIP
from shiphold.stats.mixture import Mixture
from shiphold.stats.sampling import shuffled
from shiphold.stats.splits import Wager
from shiphold.stats.types import Counts, Flags
from shiphold.suite.schema.policy import Rules

_ON_SPLITS = 0.7
"""Of the error rate of a ship. Whole rounds keep the rest, and settle what splits cannot."""
_ON_SAMPLES = 0.1
"""Of the error rate of a block, for all samples together."""
_SIZES = (128, 256, 512, 1024)


@dataclass(frozen=True)
class Bets:
    ship: float
    block: float
    """The error rates that are left for whole rounds."""
    wager: Wager | None = None
    sizes: tuple[int, ...] = ()
    """Those of the samples of the first round."""
    block_on_sample: float = 0.0

    @classmethod
    def of(cls, cases: int, repeats: Repeats, rules: Rules, candidates: int) -> Self:
        ship, block = FALSE_SHIP / candidates, FALSE_BLOCK_ON_DELTA / candidates
        if repeats.exact or rules.claim == "population":
            return cls(ship, block)
        wager = Wager.on(repeats.min, cases, margin=rules.max_pass_drop, alpha=ship * _ON_SPLITS)
        if wager:
            ship *= 1 - _ON_SPLITS
        if sizes := sample_sizes(cases, repeats, rules):
            on_each = block * _ON_SAMPLES / len(sizes)
            return cls(ship, block * (1 - _ON_SAMPLES), wager, sizes, on_each)
        return cls(ship, block, wager)

    def samples(self, kept: Flags, seed: int) -> Iterator[Flags]:
        """Random samples of the kept cases, each holding the one before it.

        Only running a case shows that no counted check covers it. The order is that of all cases,
        so that leaving such a case out keeps the rest of its sample.
        """
        if self.sizes:
            order, places = shuffled(len(kept), f"{seed}/samples"), np.full(len(kept), len(kept))
            places[order[kept[order]]] = np.arange(kept.sum())
            yield from (places < size for size in self.sizes)

    def on_sample(self, leads: Counts) -> Mixture:
        """Maclaurin's inequality bounds a random sample's wealth as AM–GM does a whole round's."""
        return Mixture(leads.astype(float), least=-1, alpha=self.block_on_sample)


def sample_sizes(cases: int, repeats: Repeats, rules: Rules) -> tuple[int, ...]:
    """Empty where a gate looks at whole rounds only."""
    if repeats.exact or rules.claim != "suite" or rules.flaky != "keep" or cases < 2 * _SIZES[0]:
        return ()
    return tuple(size for size in _SIZES if size < cases)
