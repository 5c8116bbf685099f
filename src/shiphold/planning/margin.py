"""The margin that a budget can settle, and the drop that it can detect."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from shiphold.gating.design import choose_repeats
from shiphold.gating.options import Options
from shiphold.planning.chances import Belief, cautious
from shiphold.planning.endings import End, endings
from shiphold.planning.shape import Shape
from shiphold.planning.trials import Trials, simulate
from shiphold.stats.types import Floats
from shiphold.suite.loaded import Suite

HOLDS = 0.05
"""The share of simulated gates that may hold. At most as many again are blocked."""
HOLDS_IF_LEARNT = 0.03
"""Less, since rates from earlier runs may be steadier than the agent is."""
_POWER = 0.8
_MARGINS = [points / 100 for points in range(1, 51)]
_DROPS = [points / 100 for points in range(1, 101)]
_MOST_GATES, _FEWEST_GATES, _MOST_CELLS = 500, 100, 400_000


def recommend_margin(suite: Suite, max_agent_calls: int) -> float | None:
    """The narrowest margin at which any unchanged agent ships 9 times in 10 within the calls.

    None when not even 50 points would do. As with --against, every variant is a candidate.
    """
    shape = Shape(
        cases=len(suite.cases),
        candidates=len(suite.variants),
        repeats=choose_repeats("gate", suite, Options()),
        rules=suite.settings.gate,
        max_calls=max_agent_calls,
    )
    return narrowest_margin(shape, simulate(shape, suites_like(cautious(shape.cases))))


def suites_like(belief: Belief, most: int = _MOST_GATES) -> Floats:
    """The chances of enough simulated suites: fewer of them the larger each is."""
    gates = min(most, max(_FEWEST_GATES, _MOST_CELLS // len(belief.wins)))
    return belief.draw(gates, np.random.default_rng(0))


def narrowest_margin(
    shape: Shape, unchanged: Trials, holds: float = HOLDS, margins: Sequence[float] = _MARGINS
) -> float | None:
    def ships(margin: float) -> bool:
        ended = endings(shape.at_margin(margin), unchanged)
        return ended.chance(End.HOLD) <= holds

    return _first([margin for margin in margins if margin > shape.rules.tolerated_drop], ships)


def detectable_drop(shape: Shape, chances: Floats) -> float | None:
    """The smallest drop, spread over the cases, at which a candidate is blocked 8 times in 10."""
    some = chances[: len(chances) // 3]

    def blocks(drop: float) -> bool:
        return endings(shape, simulate(shape, some, drop), alone=True).chance(End.BLOCK) >= _POWER

    return _first([drop for drop in _DROPS if drop <= chances.mean()], blocks)


def _first(values: Sequence[float], suffices: Callable[[float], bool]) -> float | None:
    found = bisect_left(values, True, key=suffices)
    return values[found] if found < len(values) else None
