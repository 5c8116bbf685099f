"""Phrases that every message builds the same way."""

from collections.abc import Iterable, Sequence
from itertools import islice


def count(number: int, noun: str) -> str:
    """`1 case`, `1,200 cases`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many follow."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """The known word that this one may be a misspelling of."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(islice(known, 2000)), 1, likeness)), None)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    choices = sorted(known) if isinstance(known, set) else list(known)
    if close := nearest(word.lower(), choices):
        return f"Did you mean `{close}`?"
    return f"Choose from: {some(choices, 30)}." if choices else "There are none."


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")


def points(change: float) -> str:
    """A change in a rate, with its sign: `−1.2`."""
    return f"{change * 100:+.1f}".replace("-0.0", "+0.0").replace("-", "−")


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def signed_percent(change: float) -> str:
    return points(change).removesuffix(".0") + "%"


def quantity(metric: str, value: float | None) -> str:
    """A metric's value in the unit that its name implies."""
    if value is None:
        return "unknown"
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if metric.endswith("_rate") and abs(value) <= 1:
        return percent(value)
    if metric in ("cost_usd", "cost_per_answer", "cost_per_success"):
        return f"${number}"
    return (
        f"{number} s"
        if metric in ("latency_mean", "latency_p50", "latency_p90", "latency_p95")
        else number
    )
