"""Puts the trials of many simulated gates to the tests that a real gate uses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from shiphold.planning.shape import Shape
from shiphold.stats.betting import Betting
from shiphold.stats.mixture import Mixture
from shiphold.stats.one_look import OneLook
from shiphold.stats.types import Counts, Evidence, Flags, Floats


@dataclass(frozen=True)
class Look:
    """What Δ is shown to be, in each gate."""

    worse: Flags
    no_worse: Flags


def look_at_rounds(ups: Counts, downs: Counts, shape: Shape, among: Flags) -> Look:
    """From how many cases went up and down in each round."""
    size, gap = shape.cases, shape.applied.max_pass_drop
    up, down = ups.sum(axis=1), downs.sum(axis=1)

    def shown(sign: int, line: float, alpha: float) -> Flags:
        near = _near(sign * (up - down), up + down, size * ups.shape[1], line, alpha)
        bet = partial(Betting, size=size, line=line, gap=gap, alpha=alpha)
        return _ask(bet, (ups, downs)[::sign], line, among & near)

    return _both_ways(shown, shape)


def look_once(before: Counts, after: Counts, shape: Shape) -> Look:
    """From each case's successes in an exact number of rounds."""
    n, everyone = np.full(shape.cases, shape.repeats.max), np.ones(len(before), bool)

    def shown(sign: int, line: float, alpha: float) -> Flags:
        rows = (after, before)[::sign]
        return _ask(lambda a, b: OneLook(a, n, b, n, alpha=alpha), rows, line, everyone)

    return _both_ways(shown, shape)


def look_at_population(changes: Floats, shape: Shape, among: Flags) -> Look:
    """From each case's change in success rate."""
    total, squares = changes.sum(axis=1), (changes**2).sum(axis=1)

    def shown(sign: int, line: float, alpha: float) -> Flags:
        near = among & _near(sign * total, squares, shape.cases, line, alpha)
        return _ask(lambda row: Mixture(sign * row, least=-1, alpha=alpha), (changes,), line, near)

    return _both_ways(shown, shape)


def _both_ways(shown: Callable[[int, float, float], Flags], shape: Shape) -> Look:
    """`shown` tells where Δ, times a sign, is above a line at an error rate."""
    worse = shown(-1, shape.applied.tolerated_drop, shape.bets.block)
    if shape.cases < shape.fewest_cases:
        return Look(worse, np.zeros_like(worse))
    return Look(worse, shown(1, -shape.applied.max_pass_drop, shape.bets.ship))


def _near(
    total: Counts | Floats, squares: Counts | Floats, size: int, line: float, alpha: float
) -> Flags:
    """The gates that are worth asking: wealth is about exp(z²/2) at best."""
    ahead, spread = total - line * size, squares - 2 * line * total + line**2 * size
    return np.asarray((ahead > 0) & (ahead**2 >= -2 * np.log(alpha) * spread))


def _ask(
    weigh: Callable[..., Evidence], data: tuple[Counts | Floats, ...], line: float, among: Flags
) -> Flags:
    """Whether each gate's rows are above the line. A steady agent's gates are often the same."""
    shown, known = np.zeros_like(among), dict[int, bool]()
    for gate in np.flatnonzero(among).tolist():
        rows = [each[gate] for each in data]
        if (key := hash(tuple(row.tobytes() for row in rows))) not in known:
            known[key] = weigh(*rows).exceeds(line)
        shown[gate] = known[key]
    return shown
