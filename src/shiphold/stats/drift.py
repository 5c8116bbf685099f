"""Evidence of a decline from one reference, valid over any number of checks.

Every check reuses the reference, so its luck never averages out. A check therefore bets against
the reference's lower bound: each trial multiplies the wealth by 1 + λ(r − slack − x), where r is
its case's rate in the reference and x is 1 for a success. While the true mean is above the bound,
a whole round's expected factor is at most 1, as in `betting`. New bettors join at check j with
the weight 1/(j(j + 1)), so that quiet months do not bury a late decline. The weights sum to 1, and
Ville's inequality covers their total.
"""

import math

import numpy as np

from shiphold.stats.one_look import POWER, OneLook
from shiphold.stats.types import Counts, Estimate, Flags, Floats, critical_value

FALSE_ALARM_RATE = 0.05
"""Half is for a lucky reference, and half for unlucky checks."""
ALARM_AT = 2 / FALSE_ALARM_RATE
REFERENCE_TRIALS, CHECK_TRIALS = 2000, 500

_STAKES = 0.9 * 0.6 ** np.arange(8)
_DECLINES = np.arange(1, 201) / 200


def rounds_for(trials: int, cases: int) -> int:
    return math.ceil(trials / cases)


def reference_rounds(cases: int) -> int:
    """Never fewer than four checks have, however large the suite."""
    return max(rounds_for(REFERENCE_TRIALS, cases), REFERENCE_TRIALS // CHECK_TRIALS)


class Watch:
    """The evidence against a reference whose cases won `wins` of `rounds` trials each."""

    def __init__(self, wins: Counts, rounds: int) -> None:
        self._wins, self._rounds = wins, rounds
        self._checks = 0
        self._log_wealth = np.full(len(_STAKES), -np.inf)
        self._slacks: dict[bytes, float] = {}
        self.slack(np.ones(len(wins), bool))

    def slack(self, cases: Flags) -> float:
        """How far luck may have raised the reference's mean on these cases.

        Each further set of cases is a further chance for luck, and gets a smaller share of it.
        """
        if (key := cases.tobytes()) not in self._slacks:
            alpha = _share(len(self._slacks) + 1) * FALSE_ALARM_RATE / 2
            wins, trials = self._wins[cases], np.full(cases.sum(), self._rounds)
            bound = OneLook(wins, trials, 0 * wins, trials, alpha=alpha).lower_bound()
            self._slacks[key] = float(wins.mean()) / self._rounds - bound
        return self._slacks[key]

    def add(self, cases: Flags, wins: Counts, rounds: int) -> float:
        """Count a check of whole rounds on these cases. The result is the evidence so far."""
        won, lost = self._log_factors(cases)
        self._checks += 1
        joined = np.logaddexp(self._log_wealth, _log_entry(self._checks))
        self._log_wealth = joined + wins @ won + (rounds - wins) @ lost
        return math.exp(min(float(np.logaddexp.reduce(self._log_wealth)), 700))

    def change(self, cases: Flags, wins: Counts, rounds: int) -> Estimate:
        """One check less the reference, with the 95% interval of that check alone."""
        ones = np.ones_like(wins)
        now, then = (wins, ones * rounds), (self._wins[cases], ones * self._rounds)
        return Estimate(
            float(wins.mean() / rounds - self._wins[cases].mean() / self._rounds),
            OneLook(*now, *then, alpha=0.025).lower_bound(),
            -OneLook(*then, *now, alpha=0.025).lower_bound(),
        )

    def detectable(self, cases: Flags, rounds: int) -> float | None:
        """The smallest decline from now on, spread over these cases, that `rounds` rounds catch.

        It is where the best bettor alone reaches the alarm with a chance of `POWER`.
        """
        rates, (won, lost) = self._wins[cases] / self._rounds, self._log_factors(cases)
        declines = _DECLINES[rates.mean() >= _DECLINES]
        noise = rates * (1 - rates) / (self._rounds - 1)
        chances = _shrunk(rates, noise) * (1 - declines[:, None] / rates.mean())
        mean = rounds * (chances @ won + (1 - chances) @ lost)
        of_checks = rounds * (chances * (1 - chances)) @ (won - lost) ** 2
        of_reference = rounds**2 * noise @ (won - lost) ** 2
        likely = mean - critical_value(1 - POWER) * np.sqrt(of_checks + of_reference)
        is_caught = likely.max(axis=1) + _log_entry(self._checks + 1) >= math.log(ALARM_AT)
        return float(declines[is_caught][0]) if is_caught.any() else None

    def _log_factors(self, cases: Flags) -> tuple[Floats, Floats]:
        """For each case and stake: after a success, and after a failure."""
        slack = self.slack(cases)
        line = (self._wins[cases] / self._rounds - slack)[:, None]
        stakes = _STAKES / (1 + slack)  # keeps a success's factor positive
        return np.log1p(stakes * (line - 1)), np.log1p(stakes * line)


def _shrunk(rates: Floats, noise: Floats) -> Floats:
    """Cases differ less than their observed rates do, by the variance of those rates' noise."""
    kept = max(0.0, 1 - noise.mean() / max(rates.var(), 1e-12))
    return np.asarray(rates.mean() + kept * (rates - rates.mean()))


def _share(number: int) -> float:
    return 1 / (number * (number + 1))


def _log_entry(check: int) -> float:
    return math.log(_share(check) / len(_STAKES))
