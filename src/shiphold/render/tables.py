"""The tables of a scorecard."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import astuple

from shiphold.render.sheet import UNKNOWN, Grid, Row, rate_cell
from shiphold.scorecard.model import BoundResult, CategoryScore, Scorecard, VariantScore
from shiphold.scorecard.trust.model import JudgeScore
from shiphold.stats.types import Estimate
from shiphold.wording import dollars, percent, points, quantity, signed_percent

MOST_CATEGORIES = 20
SETS = {
    "error_finding": "error-finding set",
    "quality_estimate": "quality-estimate set",
    "none": "no set",
}
ABOUT_SETS = {"error_finding": "not a quality estimate", "quality_estimate": "unweighted"}

Scores = dict[str, CategoryScore]
"""By variant."""


def tables_of(card: Scorecard) -> list[Grid]:
    if not any(variant.trials for variant in card.variants.values()):
        return []
    tables = _variants(card), _categories(card), _judges(card), _bounds(card)
    return [Grid(table) for table in tables if len(table) > 1]


def _variants(card: Scorecard) -> list[Row]:
    variants = card.variants.values()
    k = str(min(5, *(len(variant.pass_pow_k) for variant in variants)))
    columns: dict[str, Callable[[VariantScore], str | None]] = {
        "pass rate": lambda v: rate_cell(v.pass_rate),
        "cases": lambda v: f"{v.cases:,}",
        "corrected": lambda v: rate_cell(rate) if (rate := v.corrected_pass_rate) else None,
        "quality": lambda v: rate_cell(v.quality) if v.quality else None,
        f"pass^{k}": lambda v: percent(v.pass_pow_k[k].value or 0) if int(k) > 1 else None,
        "trials": lambda v: f"{v.trials:,}",
        "finished": lambda v: None if v.finished_rate is None else percent(v.finished_rate),
        "cost": lambda v: None if v.cost_usd is None else dollars(v.cost_usd),
        "$/success": lambda v: None if (c := v.cost_per_success_usd) is None else f"{c:.4f}",
        "p90": lambda v: duration(ms.p90 / 1000) if (ms := v.counters["latency_ms"]) else None,
    }
    if all(variant.finished_rate == 1 for variant in variants):
        del columns["finished"]
    if len({variant.cases for variant in variants}) == 1:
        del columns["cases"]
    cells = {title: [*map(cell, variants)] for title, cell in columns.items()}
    shown = [
        (title, *(c or UNKNOWN for c in column)) for title, column in cells.items() if any(column)
    ]
    if len(card.comparisons) > 1:
        shown.append(("verdict", "baseline", *(each.verdict for each in card.comparisons)))
    return list(zip(("", *card.variants), *shown, strict=True))


def _categories(card: Scorecard) -> list[Row]:
    categories = across({name: each.categories for name, each in card.variants.items()})
    parts = {
        f"{name}, {SETS[key]}" if key else name: part
        for name, scores in (categories.items() if 1 < len(categories) <= MOST_CATEGORIES else ())
        for key, part in by_set(scores).items()
    }
    sets = across({name: each.sets for name, each in card.variants.items()})
    parts |= {f"{SETS[key]} ({ABOUT_SETS[key]})": scores for key, scores in sets.items()}
    rows = [
        (name, *(rate_cell(scores[v].pass_rate) if v in scores else UNKNOWN for v in card.variants))
        for name, scores in parts.items()
    ]
    return [("category", *card.variants), *rows] if len(card.variants) <= 4 else []


def across(parts: dict[str, dict[str, CategoryScore]]) -> dict[str, Scores]:
    """From the parts of each variant to the variants of each part, by name."""
    names = sorted({name for own in parts.values() for name in own})
    return {name: {v: own[name] for v, own in parts.items() if name in own} for name in names}


def by_set(scores: Scores) -> dict[str, Scores]:
    """A category's scores in each set, or whole under an empty name if it mixes none."""
    return across({variant: each.sets for variant, each in scores.items()}) or {"": scores}


def _judges(card: Scorecard) -> list[Row]:
    def row(name: str, judge: JudgeScore) -> Row:
        known = judge.calibration
        worth = (rate_cell(known.tpr), rate_cell(known.tnr)) if known else (UNKNOWN, UNKNOWN)
        counts = "yes" if judge.calibrated else "provisionally" if judge.counted else "no"
        passes = (rate_cell(judge.pass_rates[variant]) for variant in card.variants)
        return name, *passes, *worth, f"{judge.calls:,}", counts

    header = ("judge", *card.variants, "TPR", "TNR", "calls", "counts")
    return [header, *(row(name, judge) for name, judge in card.judges.items())]


def _bounds(card: Scorecard) -> list[Row]:
    rows = [("bound", "variant", "line", "observed", "standing"), *map(_bound, card.bounds)]
    several = len({bound.variant for bound in card.bounds}) > 1
    return [row if several else (row[0], *row[2:]) for row in rows]


def _bound(bound: BoundResult) -> Row:
    unit = partial(quantity, bound.metric)
    name = bound.metric + (f" in {bound.category}" if bound.category else "")
    standing = bound.standing + (", outvoted: not blocking" if bound.outvoted else "")
    if bound.kind in ("min", "max"):
        return (
            name,
            bound.variant,
            f"{bound.kind} {unit(bound.line)}",
            unit(bound.value.value),
            standing,
        )
    show = signed_percent if bound.kind == "max_increase" else unit
    value, low, high = (UNKNOWN if x is None else show(x) for x in astuple(bound.change))
    interval = f" ({low} to {high}{', approximate' * bound.approximate})" * (
        bound.change.low is not None
    )
    line = f"{bound.kind.replace('_', ' ')} {show(bound.line)}"
    return name, bound.variant, line, f"change {value}{interval}", standing


def change_in_points(delta: Estimate) -> str:
    if delta.value is None:
        return ""
    if delta.low is None or delta.high is None:
        return f"{points(delta.value)} points (too few trials for an interval)"
    return f"{points(delta.value)} points ({points(delta.low)} to {points(delta.high)})"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest}s" if minutes else f"{seconds:.1f} s"
