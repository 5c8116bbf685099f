"""Pass rates by category, the categories that are worth most first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from shiphold.render.html.cases.sides import Side
from shiphold.render.html.scale import Scale
from shiphold.scorecard.model import CategoryScore, Scorecard, VariantScore
from shiphold.stats.types import Estimate
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import LEVELS

MOST_ROWS = 400
_SETS = {"error_finding": "error-finding set", "quality_estimate": "quality-estimate set"}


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
    names, unlisted = [group.name for group in groups], sum(1 for _ in every)
    k = min(filter(None, (len(variant.pass_pow_k) for variant in variants.values())), default=0)
    groups += [*_sets(card), Group("All cases", [], {n: _whole(v, k) for n, v in variants.items()})]
    rates = (score.pass_rate for group in groups for score in group.scores.values())
    return Correctness(groups, names, unlisted, Scale.spanning(rates, [0.9, 1.0]))


def _categories(card: Scorecard, sides: Sequence[Side], suite: Suite | None) -> Iterator[Group]:
    worth = {name: c.worth for name, c in suite.categories.items() if c.worth} if suite else {}
    sets = _sets_by_category(sides)
    is_agreed = any(s.name == "people_agree" and s.status == "met" for s in card.safeguards)
    names = sorted({name for variant in card.variants.values() for name in variant.categories})
    for name in sorted(names, key=lambda n: -LEVELS.index(worth[n]) if n in worth else 1):
        about = [f"{worth[name]} worth"] if name in worth else []
        scores = {n: v.categories[name] for n, v in card.variants.items() if name in v.categories}
        standing = "validated" if name in card.validated else "provisional"
        yield Group(name, [*about, *sorted(sets[name])], scores, standing if is_agreed else None)


def _sets_by_category(sides: Sequence[Side]) -> defaultdict[str | None, set[str]]:
    found = defaultdict(set)
    for info in (info for side in sides[-1:] for info in side.infos.values()):
        if info.set:
            found[info.category].add(_SETS[info.set])
    return found


def _sets(card: Scorecard) -> Iterator[Group]:
    for key, name in _SETS.items():
        if scores := {n: v.sets[key] for n, v in card.variants.items() if key in v.sets}:
            about = "not a quality estimate" if key == "error_finding" else "unweighted"
            yield Group(name.capitalize(), [about], scores)


def _whole(variant: VariantScore, k: int) -> CategoryScore:
    return CategoryScore(
        cases=variant.cases,
        trials=variant.trials - variant.reruns,
        pass_rate=variant.pass_rate,
        k=k,
        pass_pow_k=variant.pass_pow_k.get(str(k), Estimate()),
        noise_band=variant.noise_band,
    )
