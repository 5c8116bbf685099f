"""Where a candidate stands against each bound. Every bound is judged here."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from shiphold.records.marks import Mark
from shiphold.records.rows import Rows, rank_in_case
from shiphold.scorecard.bounds import Bound, bounds_of
from shiphold.scorecard.metrics import BUILT_IN, Metric, metric_named
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.weighing.finding import FALSE_BLOCK_ON_LIMITS, FALSE_SHIP
from shiphold.stats.mixture import Mixture
from shiphold.stats.types import Estimate, Floats

Standing = Literal["met", "open", "beyond", "broken", "unmeasured"]
"""`beyond` is an absolute bound's observed value; it is `broken` once its interval is too."""


@dataclass(frozen=True)
class Contest:
    """The paired evidence that a relative bound holds, and that it is exceeded."""

    holds: Mixture
    holds_at: float
    exceeded: Mixture
    exceeded_at: float

    @property
    def standing(self) -> Standing:
        if self.exceeded.exceeds(self.exceeded_at):
            return "broken"
        return "met" if self.holds.exceeds(self.holds_at) else "open"

    @property
    def shortfall(self) -> float:
        return min(self.holds.shortfall(self.holds_at), self.exceeded.shortfall(self.exceeded_at))


@dataclass(frozen=True)
class Ruling:
    bound: Bound
    standing: Standing
    value: Estimate
    baseline: float | None = None
    observed_change: float | None = None
    contest: Contest | None = None
    is_approximate: bool = False
    missing: int = 0
    left_out: int = 0
    """Trials with no result, without which the bound would not be met."""
    is_outvoted: bool = False

    def change(self) -> Estimate:
        """Relative for `max_increase`, and in the metric's own units for `max_drop`."""
        if self.contest is None:
            return Estimate(self.observed_change)
        better, worse = self.contest.holds.lower_bound(), self.contest.exceeded.lower_bound()
        if self.bound.kind == "max_increase":
            return Estimate(self.observed_change, worse - 1, 1 / better - 1 if better else None)
        low, high = (better, -worse) if self.bound.higher_is_better else (worse, -better)
        return Estimate(self.observed_change, low, high)


def rule_on(subject: Subject, after: Rows, before: Rows | None = None) -> list[Ruling]:
    """The candidate's trials against every bound; with no baseline, against the absolute ones."""
    bounds = [bound for bound in bounds_of(subject.policy) if _applies(subject, bound)]
    rulings = [_absolute(subject, bound, after) for bound in bounds if bound.is_absolute]
    if before is None:
        return rulings
    relative = [bound for bound in bounds if not bound.is_absolute]
    voters = sum(bound.kind == "max_drop" for bound in relative)
    by_majority = subject.policy.gate.aggregate == "majority"
    for bound in relative:
        # Shipping needs every bound to hold, so each may take the whole error rate. Under a
        # majority any one voter can tip it.
        sharers = voters if by_majority and bound.kind == "max_drop" else 1
        alphas = FALSE_SHIP / sharers, FALSE_BLOCK_ON_LIMITS / len(relative)
        rulings.append(_relative(subject, bound, before, after, alphas))
    return _voted(rulings) if by_majority else rulings


def _applies(subject: Subject, bound: Bound) -> bool:
    """A suite's categories were checked on loading, so a run that lacks one left it out."""
    return bound.category in (None, *subject.categories) or not subject.is_own_policy


def _absolute(subject: Subject, bound: Bound, rows: Rows) -> Ruling:
    if bound.category is not None:
        rows = rows.at(np.isin(rows["case"], subject.categories.get(bound.category, [])))
    metric = metric_named(bound.metric, rows)
    found, missing = metric.estimate(rows), _missing(subject, bound, metric, rows)
    nearest = found.high if bound.kind == "min" else found.low
    standing: Standing
    left_out = 0
    if found.value is None:
        standing = "unmeasured"
    elif bound.room(found.value) >= 0:
        left_out = _left_out(bound, metric, rows)
        standing = "unmeasured" if missing or left_out else "met"
    else:
        standing = "broken" if nearest is not None and bound.room(nearest) < 0 else "beyond"
    return Ruling(bound, standing, found, missing=missing, left_out=left_out)


def _left_out(bound: Bound, metric: Metric, rows: Rows) -> int:
    """A candidate must not meet a bound on its answers by dropping its hard cases."""
    if bound.metric in BUILT_IN and (bound.metric, bound.kind) != ("pass_rate", "min"):
        return 0
    terms = metric.terms(rows)
    least, most = float(np.nanmin(terms)), float(np.nanmax(terms))
    worst = min(0.0, least) if bound.kind == "min" else 1.0 if metric.is_rate else most
    without_it = rows["case"][np.isnan(terms) & (rows["mark"] <= Mark.FAILED)]
    lost = np.isin(rows["mark"], (Mark.UNFINISHED, Mark.ERRED)) & np.isnan(terms)
    lost &= ~np.isin(rows["case"], without_it)  # a check may belong to other cases only
    strict = replace(metric, terms=lambda _: np.where(lost, worst, terms)).estimate(rows)
    return int(lost.sum()) if bound.room(strict.value or 0) < 0 else 0


def _relative(
    subject: Subject, bound: Bound, before: Rows, after: Rows, alphas: tuple[float, float]
) -> Ruling:
    metric = metric_named(bound.metric, before, after)
    missing = sum(
        _missing(subject, bound, metric, *sides) for sides in ((before, after), (after, before))
    )
    was, now, is_balanced = _pairs(metric, before, after)
    ruling = Ruling(
        bound, "unmeasured", metric.estimate(after), metric.estimate(before).value, missing=missing
    )
    if not len(was):
        return ruling
    both = np.concatenate([was, now])
    cap = 1.0 if metric.is_rate else subject.policy.gate.trial_caps.get(bound.metric)
    least, most = min(0.0, float(both.min())), max(cap or 0.0, float(both.max()))
    is_exact = least == 0 and most == cap and is_balanced and not metric.is_linearised
    ship, block = (alpha / subject.sharers for alpha in alphas)
    if bound.kind == "max_drop":
        gains, worst = (now - was if bound.higher_is_better else was - now), (least - most) or -1.0
        holds, exceeded = (
            Mixture(gains, least=worst, alpha=ship),
            Mixture(-gains, least=worst, alpha=block),
        )
        contest, change = (
            Contest(holds, -bound.line, exceeded, bound.line),
            float((now - was).mean()),
        )
    elif both.any():
        holds = Mixture(was, per=now, least=0, most=most, alpha=ship)
        exceeded = Mixture(now, per=was, least=0, most=most, alpha=block)
        contest = Contest(holds, 1 / (1 + bound.line), exceeded, 1 + bound.line)
        change = float(now.sum() / was.sum()) - 1 if was.any() else math.inf
    else:  # neither side used any
        return replace(ruling, standing="unmeasured" if missing else "met", is_approximate=True)
    standing = contest.standing
    return replace(
        ruling,
        standing="unmeasured" if missing and standing != "broken" else standing,
        observed_change=change if math.isfinite(change) else None,
        contest=contest,
        is_approximate=not is_exact,
    )


def _missing(subject: Subject, bound: Bound, metric: Metric, *sides: Rows) -> int:
    """Partial usage is accepted only where the suite bounds how partial it may be."""
    bounded = any(
        b.metric == "usage_reported_rate" and b.kind == "min" for b in bounds_of(subject.policy)
    )
    is_usage = bound.metric in BUILT_IN and "tokens" in bound.metric
    return 0 if bounded and is_usage else metric.missing(*sides)


def _pairs(metric: Metric, before: Rows, after: Rows) -> tuple[Floats, Floats, bool]:
    """Each case's first known terms on both sides, and whether all cases have equally many."""
    keyed = []
    for rows in (before, after):
        terms = metric.terms(rows)
        cases = rows["case"][~np.isnan(terms)].astype(np.int64)
        keyed.append(((cases << 32) + rank_in_case(cases), terms[~np.isnan(terms)]))
    (b_keys, b_terms), (a_keys, a_terms) = keyed
    keys, b_at, a_at = np.intersect1d(b_keys, a_keys, assume_unique=True, return_indices=True)
    sizes = np.bincount(keys >> 32)
    return b_terms[b_at], a_terms[a_at], len(set(sizes[sizes > 0].tolist())) == 1


def _voted(rulings: list[Ruling]) -> list[Ruling]:
    """Drops block only when more than half of them are broken. Nothing else can be outvoted."""
    votes = [ruling.standing for ruling in rulings if ruling.bound.kind == "max_drop"]
    if votes.count("broken") > len(votes) / 2:
        return rulings
    might_block = len(votes) - votes.count("met") > len(votes) / 2
    outvoted = {"broken"} if might_block else {"broken", "open"}
    return [
        replace(each, is_outvoted=each.bound.kind == "max_drop" and each.standing in outvoted)
        for each in rulings
    ]


def any_stands(rulings: list[Ruling], *standings: Standing) -> bool:
    return any(each.standing in standings and not each.is_outvoted for each in rulings)
