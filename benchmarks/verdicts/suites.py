"""Simulated suites, as each case's chance of success, and ways to make an agent worse."""

import numpy as np
from scipy import stats


def _quantiles(size: int) -> np.ndarray:
    return (np.arange(size) + 0.5) / size


def noisy(size: int) -> np.ndarray:
    """Fitted to the τ-bench airline results."""
    return stats.beta(0.64, 0.88).ppf(_quantiles(size))


def golden(size: int) -> np.ndarray:
    """Four cases in five always pass."""
    return np.concatenate([np.ones(size - size // 5), 0.3 + 0.65 * _quantiles(size // 5)])


def flat(size: int, chance: float) -> np.ndarray:
    return np.full(size, float(chance))


def spread_drop(chances: np.ndarray, drop: float) -> np.ndarray:
    return chances * (1 - drop / chances.mean())


def broken(chances: np.ndarray) -> np.ndarray:
    """The best case never passes."""
    return np.where(np.arange(len(chances)) == chances.argmax(), 0.0, chances)


def drop_on_few(chances: np.ndarray, drop: float) -> np.ndarray:
    """The best cases lose 40 points each, which is too little to make them suspects."""
    order = np.argsort(-chances, kind="stable")
    room = np.minimum(0.4, chances[order])
    lost = np.empty_like(chances)
    lost[order] = np.clip(drop * len(chances) - (np.cumsum(room) - room), 0, room)
    return chances - lost


def drop_on_flaky(chances: np.ndarray, drop: float) -> np.ndarray:
    flaky = np.where(chances < 1, chances, 0.0)
    return chances - flaky * drop / flaky.mean()


def offsetting(chances: np.ndarray, drop: float) -> np.ndarray:
    """Half the cases gain 30 points, and the others lose that and twice the drop."""
    return chances + np.resize([0.3, -0.3 - 2 * drop], len(chances))
