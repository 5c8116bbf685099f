"""An axis: round ticks around some values, and where a value lies on it."""

from collections.abc import Iterable
from math import ceil, floor, isclose, isfinite, log10
from typing import Self, TypeGuard

from msgspec import Struct
from msgspec.structs import astuple

from shiphold.stats.types import Estimate

_FORMATS = {"rate": "{}%", "points": "{}", "dollars": "${}", "number": "{}"}


class Scale(Struct, frozen=True):
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Iterable[float | None], steps: int = 5) -> Self:
        known = [value for value in values if is_known(value)] or [0.0, 1.0]
        low, high = min(known), max(known)
        if isclose(low, high, rel_tol=1e-6, abs_tol=1e-9):  # a flat line is seen against zero
            low, high = (min(0, low), max(0, high)) if abs(high) > 1e-8 else (0, 1)
        step = _round_step((high - low) / steps)
        return cls(floor(low / step + 1e-9) * step, ceil(high / step - 1e-9) * step, step)

    @classmethod
    def spanning(
        cls, estimates: Iterable[Estimate], also: Iterable[float | None], steps: int = 5
    ) -> Self:
        return cls.around([*(x for each in estimates for x in astuple(each)), *also], steps)

    @property
    def ticks(self) -> list[float]:
        steps = round((self.high - self.low) / self.step)
        return [round(self.low + n * self.step, 12) for n in range(steps + 1)]

    def at(self, value: float) -> float:
        """In percent of the axis. What lies beyond an end stays at that end."""
        return round(min(100, max(0, 100 * (value - self.low) / (self.high - self.low))), 2)


def is_known(value: float | None) -> TypeGuard[float]:
    return value is not None and isfinite(value)


def in_unit(value: float, unit: str) -> str:
    """Rates and changes in them are given as shares, and shown in hundredths."""
    size = abs(value) * (100 if unit in ("rate", "points") else 1)
    digits = f"{size:,.0f}" if size >= 1000 else f"{size:.3g}"
    sign = "−" if value < 0 else "+" * (unit == "points" and value > 0)
    return sign + _FORMATS[unit].format(digits)


def _round_step(least: float) -> float:
    power = 10.0 ** floor(log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))
