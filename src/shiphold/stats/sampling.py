"""Seeded random orders that are the same under every version of numpy."""

import random

import numpy as np

from shiphold.stats.types import Counts


def shuffled(size: int, seed: str) -> Counts:
    return np.frombuffer(random.Random(seed).randbytes(8 * size), "<u8").argsort()
