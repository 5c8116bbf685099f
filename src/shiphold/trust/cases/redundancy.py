"""Which cases and checks tell versions of the agent apart."""

from itertools import pairwise
from math import isnan
from typing import Literal

import numpy as np
from msgspec import Struct

from shiphold.errors import InputError
from shiphold.stats.rates import wilson
from shiphold.stats.types import Estimate, Flags, Floats
from shiphold.suite.loaded import Suite
from shiphold.trust.cases.prune import Proposal, rechecks, spare_cases
from shiphold.trust.cases.versions import Firing, History, Scores, Version, firings
from shiphold.wording import some

LEAST_DISCRIMINATING = 0.3
HARDEST = 0.2

Kind = Literal["always_pass", "always_fail", "discriminating"]


class VersionSeen(Struct, frozen=True):
    name: str
    sources: list[str]
    cases: int
    trials: int


class CaseSpread(Struct, frozen=True):
    case: str
    kind: Kind
    """A version passes a case when more than half its trials succeed."""
    rates: list[float | None]
    """Of each version."""
    index: float
    """The highest of them less the lowest."""


class Churn(Struct, frozen=True):
    """How the hardest fifth of the cases changed from one version to the next."""

    earlier: str
    later: str
    stayed: list[str]
    left: list[str]
    entered: list[str]
    overlap: float | None
    """Those that stayed, as a share of all three. None when no case is hard."""


class Redundancy(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/redundancy@1"
    versions: list[VersionSeen]
    always_pass: int
    always_fail: int
    discriminating: int
    discriminating_fraction: Estimate
    cases: list[CaseSpread]
    """The widest spread first."""
    unpaired_cases: list[str]
    """Those measured on fewer than two versions."""
    rewritten_cases: list[str]
    checks: list[Firing]
    churn: list[Churn]
    proposal: Proposal
    knows_cells: bool
    """Whether a suite was at hand, so that guards were kept for its coverage cells."""


class CheckRates(Struct, frozen=True, kw_only=True):
    """All that one version can show."""

    schema: str = "shiphold/check-rates@1"
    version: str
    checks: list[Firing]


def redundancy_of(history: History, suite: Suite | None = None) -> Redundancy:
    scores = _paired(history)
    rates = scores.rates
    passes, fails = (np.asarray(side.any(axis=0)) for side in (rates > 0.5, rates <= 0.5))
    telling = passes & fails
    pruned, guards = spare_cases(history, scores, suite)
    paired = set(scores.ids)
    return Redundancy(
        versions=[*map(_seen, history.versions)],
        always_pass=int((~fails).sum()),
        always_fail=int((~passes).sum()),
        discriminating=int(telling.sum()),
        discriminating_fraction=wilson(float(telling.mean()), len(telling)),
        cases=sorted(map(_spread, scores.ids, rates.T.tolist()), key=lambda case: -case.index),
        unpaired_cases=[case for case in history.cases if case not in paired],
        rewritten_cases=list(history.rewritten),
        checks=firings(history.versions),
        churn=[_churn(history, scores, *pair) for pair in pairwise(range(len(rates)))],
        proposal=Proposal(
            prune=scores.named(pruned),
            guards=scores.named(guards),
            review=scores.named(~passes),
            extend=_silent_categories(history, scores, telling),
            rechecks=list(rechecks(history, scores, pruned)),
        ),
        knows_cells=suite is not None,
    )


def _paired(history: History) -> Scores:
    if len(history.versions) < 2:
        names = some([version.name for version in history.versions]) or "none"
        raise InputError(
            f"telling cases apart takes two versions of the agent, and these results have only: "
            f"{names}. Repeats of one build are one version, as are rows of results files with "
            "one `variant`. Add the results of another"
        )
    if not (scores := Scores.of(history)).ids:
        raise InputError(
            "no case was measured, with the same input and checks, on two of these versions. "
            "If only checks changed, run `shiphold regrade` on the older runs"
        )
    return scores


def _seen(version: Version) -> VersionSeen:
    return VersionSeen(version.name, version.sources, len(version.trials), version.trials.total())


def _spread(case: str, rates: list[float]) -> CaseSpread:
    shown = [None if isnan(rate) else rate for rate in rates]
    known = [rate for rate in shown if rate is not None]
    low, high = min(known), max(known)
    kind: Kind = "always_pass" if low > 0.5 else "discriminating" if high > 0.5 else "always_fail"
    return CaseSpread(case, kind, shown, high - low)


def _churn(history: History, scores: Scores, old: int, new: int) -> Churn:
    shared = scores.shared(old, new)
    was, now = (_hardest(scores.rates[version], shared) for version in (old, new))
    overlap = float((was & now).sum() / (was | now).sum()) if (was | now).any() else None
    stayed, left, entered = map(scores.named, (was & now, was & ~now, now & ~was))
    names = (history.versions[version].name for version in (old, new))
    return Churn(next(names), next(names), stayed, left, entered, overlap)


def _hardest(rates: Floats, among: Flags) -> Flags:
    """With all that tie at the cut, and none that always pass."""
    if not among.any():
        return among
    return among & (rates <= np.quantile(rates[among], HARDEST, method="lower")) & (rates < 1)


def _silent_categories(history: History, scores: Scores, telling: Flags) -> list[str]:
    every = {history.cases[case].category for case in scores.ids}
    speaking = {history.cases[case].category for case in scores.named(telling)}
    return sorted(filter(None, every - speaking))
