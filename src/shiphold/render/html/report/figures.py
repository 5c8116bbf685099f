"""The tables of figures: correctness and operations by category, and the cells of a matrix."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from msgspec import Struct

from shiphold.render.html.cases.sides import Side
from shiphold.render.html.scale import Scale
from shiphold.render.sheet import UNKNOWN, Grid, rate_cell
from shiphold.render.tables import ABOUT_SETS, SETS, across, by_set, duration
from shiphold.scorecard.model import BoundResult, CategoryScore, Scorecard, VariantScore
from shiphold.stats.agreement import share
from shiphold.stats.types import Estimate
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import LEVELS
from shiphold.wording import dollars, percent

MOST_ROWS = 400
_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "cost_per_answer": ("Cost a trial", dollars),
    "cost_per_success": ("Cost a success", dollars),
    "latency_p50": ("Latency p50", duration),
    "latency_p90": ("Latency p90", duration),
    "tokens_per_answer": ("Tokens", "{:,.0f}".format),
    "cache_hit_rate": ("Cache hits", percent),
    "tool_calls_per_answer": ("Tool calls", "{:.2f}".format),
    "error_rate": ("Errors", percent),
}


class Group(Struct, frozen=True):
    name: str
    about: list[str]
    scores: dict[str, CategoryScore]
    """By variant."""
    standing: str | None = None
    """Of a category, once the suite as a whole agrees with people."""

    @property
    def has_one_k(self) -> bool:
        return len({score.k for score in self.scores.values()}) == 1


class Correctness(Struct, frozen=True):
    """Pass rates, with the categories that are worth most first."""

    groups: list[Group]
    categories: list[str]
    unlisted: int
    scale: Scale


def correctness_of(
    card: Scorecard, sides: Sequence[Side], suite: Suite | None
) -> Correctness | None:
    variants = card.variants
    if not any(variant.trials for variant in variants.values()):
        return None
    every = _categories(card, sides, suite)
    groups = list(islice(every, max(1, MOST_ROWS // len(variants))))
    names, unlisted = [*{group.name: None for group in groups}], len({g.name for g in every})
    k = min(filter(None, (len(variant.pass_pow_k) for variant in variants.values())), default=0)
    groups += [*_sets(card), Group("All cases", [], {n: _whole(v, k) for n, v in variants.items()})]
    rates = (score.pass_rate for group in groups for score in group.scores.values())
    return Correctness(groups, names, unlisted, Scale.spanning(rates, [0.9, 1.0]))


def _categories(card: Scorecard, sides: Sequence[Side], suite: Suite | None) -> Iterator[Group]:
    worth = {name: c.worth for name, c in suite.categories.items() if c.worth} if suite else {}
    sets = _sets_by_category(sides)
    is_agreed = any(s.name == "people_agree" and s.status == "met" for s in card.safeguards)
    categories = across({name: each.categories for name, each in card.variants.items()})
    for name in sorted(categories, key=lambda n: -LEVELS.index(worth[n]) if n in worth else 1):
        about = [f"{worth[name]} worth"] if name in worth else []
        standing = "validated" if name in card.validated else "provisional"
        for key, scores in by_set(categories[name]).items():
            within = [SETS[key]] if key else sorted(sets[name])
            yield Group(name, [*about, *within], scores, standing if is_agreed else None)


def _sets_by_category(sides: Sequence[Side]) -> defaultdict[str | None, set[str]]:
    found = defaultdict(set)
    for info in (info for side in sides[-1:] for info in side.infos.values()):
        if info.set:
            found[info.category].add(SETS[info.set])
    return found


def _sets(card: Scorecard) -> Iterator[Group]:
    for key, scores in across({name: each.sets for name, each in card.variants.items()}).items():
        yield Group(SETS[key].capitalize(), [ABOUT_SETS[key]], scores)


def _whole(variant: VariantScore, k: int) -> CategoryScore:
    return CategoryScore(
        cases=variant.cases,
        trials=variant.trials - variant.reruns,
        pass_rate=variant.pass_rate,
        k=k,
        pass_pow_k=variant.pass_pow_k.get(str(k), Estimate()),
        noise_band=variant.noise_band,
    )


class Figure(Struct, frozen=True):
    text: str
    interval: str | None
    budget: str | None
    standing: str | None


class Row(Struct, frozen=True):
    category: str | None
    variant: str
    trials: int
    figures: list[Figure]


class Operations(Struct, frozen=True):
    columns: list[str]
    groups: list[list[Row]]
    endings: Grid


def operations_of(card: Scorecard, categories: list[str]) -> Operations:
    variants = card.variants.values()
    metrics = [m for m in _COLUMNS if any(v.metrics[m].value is not None for v in variants)]
    groups = [list(_rows(card, category, metrics)) for category in (*categories, None)]
    return Operations([_COLUMNS[metric][0] for metric in metrics], groups, _endings(card))


def _rows(card: Scorecard, category: str | None, metrics: list[str]) -> Iterator[Row]:
    budgets = {
        (b.variant, b.metric): b
        for b in card.bounds
        if b.source == "budget" and b.category == category
    }
    for name, variant in card.variants.items():
        values: Mapping[str, Estimate] = variant.metrics
        trials = variant.trials - variant.reruns
        if category is not None:
            if (part := variant.categories.get(category)) is None:
                continue
            values, trials = {m: Estimate(x) for m, x in part.operations.items()}, part.trials
        figures = [_figure(m, values[m], budgets.get((name, m))) for m in metrics]
        yield Row(category, name, trials, figures)


def _figure(metric: str, value: Estimate, budget: BoundResult | None) -> Figure:
    show = _COLUMNS[metric][1]
    ends = [show(max(0, end)) for end in (value.low, value.high) if end is not None]
    return Figure(
        UNKNOWN if value.value is None else show(value.value),
        " to ".join(ends) if len({*ends}) == 2 else None,
        f"{budget.kind} {show(budget.line)}" if budget else None,
        budget.standing if budget else None,
    )


def _endings(card: Scorecard) -> Grid:
    """No rows where every attempt ended well."""
    outcomes = dict.fromkeys(name for v in card.variants.values() for name in v.outcomes)
    rows = [
        (name, *(_ended(variant.outcomes, outcome) for outcome in outcomes))
        for name, variant in card.variants.items()
        if outcomes.keys() - {"ok"}
    ]
    return Grid([("Attempts", *outcomes), *rows], "How every attempt ended, retries included.")


def _ended(outcomes: dict[str, int], outcome: str) -> str:
    attempts = outcomes.get(outcome, 0)
    return f"{attempts:,}: {rate_cell(share(attempts, sum(outcomes.values())))}"


class Matrix(Struct, frozen=True):
    """With its last axis across, and the others down."""

    across: list[str]
    down: dict[str, list[str | None]]
    """For each row, the variant in each column."""


def matrix_of(variants: list[str]) -> Matrix:
    places = {name.rpartition("/")[::2]: name for name in variants}
    across = list(dict.fromkeys(column for _, column in places))
    return Matrix(across, {row: [places.get((row, c)) for c in across] for row, _ in places})
