"""Which of the wanted baseline trials come from store. Pure, so a simulation can drive it."""

from shiphold.gating.steering import Batch
from shiphold.stats.types import Counts


def split_stored(batch: Batch, baseline: str, depth: Counts) -> tuple[Batch, Batch]:
    """The batch in two: the trials to take from store, and those to run.

    `depth` is the number of stored trials of each case. They serve its first rounds, one a round,
    whatever they show. Reruns are numbered beyond any depth, so they are always run.
    """
    stored, fresh = Batch(), Batch()
    for trial, sides in batch.trials.items():
        for variant, cases in sides.items():
            in_store = cases & (trial < depth) & (variant == baseline)
            for part, wanted in ((stored, in_store), (fresh, cases & ~in_store)):
                if wanted.any():
                    part.trials.setdefault(trial, {})[variant] = wanted
    return stored, fresh
