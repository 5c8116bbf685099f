"""Which cases a comparison would not miss, and the proof on the results so far."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise, product

import numpy as np
from msgspec import Struct

from shiphold.scorecard.weighing.finding import FALSE_BLOCK_ON_DELTA
from shiphold.stats.one_look import OneLook
from shiphold.stats.paired import mcnemar
from shiphold.stats.types import Flags
from shiphold.suite.declared import check_names
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.cases.coverage import declared_or_evident, situations_of
from shiphold.trust.cases.expectations import forbids_something
from shiphold.trust.cases.versions import History, Scores


class PairedTest(Struct, frozen=True):
    cases: int
    gains: int
    losses: int
    p_value: float
    """Of McNemar's exact test on the cases' majorities."""
    detectable_effect: float
    """In points of the whole suite, so that it means the same with and without the pruned."""


class Recheck(Struct, frozen=True):
    """One version against the next."""

    earlier: str
    later: str
    whole: PairedTest
    pruned: PairedTest


class Proposal(Struct, frozen=True):
    prune: list[str]
    """They passed every trial of every version."""
    guards: list[str]
    """They did too, and stay: a category, check or cell has no other case, or a test needs them."""
    review: list[str]
    """Every version fails them, so they may be wrong."""
    extend: list[str]
    """The categories in which no case tells versions apart."""
    rechecks: list[Recheck]


def spare_cases(history: History, scores: Scores, suite: Suite | None) -> tuple[Flags, Flags]:
    """The cases to prune, and those that are kept only as guards."""
    infos = [history.cases[case] for case in scores.ids]
    is_free = np.array([info.set != "quality_estimate" and not info.is_holdout for info in infos])
    written = {str(case.id): case for case in suite.cases} if suite else {}
    is_free &= [not _is_bound(written.get(case)) for case in scores.ids]
    spare = is_free & (scores.successes == scores.trials).all(axis=0) & scores.trials.all(axis=0)
    guarded = [
        _guarded_by(info.category, written.get(c), suite)
        for c, info in zip(scores.ids, infos, strict=True)
    ]
    fails_always = ~(scores.rates > 0.5).any(axis=0)
    pruned = spare & ~_guards(spare, ~spare & ~fails_always, guarded)
    pruned[np.flatnonzero(pruned)[: _shortfall(scores, pruned)]] = False
    return pruned, spare & ~pruned


def rechecks(history: History, scores: Scores, pruned: Flags) -> Iterator[Recheck]:
    for old, new, shared in _pairs(scores):
        tests = (
            _test(scores, old, new, kept, int(shared.sum())) for kept in (shared, shared & ~pruned)
        )
        yield Recheck(history.versions[old].name, history.versions[new].name, *tests)


def _is_bound(case: Case | None) -> bool:
    """Whether it may not be pruned. The suite may have moved it to such a set since the runs."""
    return case is not None and (case.set == "quality_estimate" or case.holdout)


def _guarded_by(category: str | None, case: Case | None, suite: Suite | None) -> set[Hashable]:
    """The category, kinds of check and coverage cells in which it would catch a regression."""
    if case is None or suite is None:
        return {category}
    covers, modes = declared_or_evident(case, suite)
    return {
        case.category,
        *product([case.category], _how_checked(case), ["check"]),
        *product([None, *covers], [None, *modes], ["entry"]),
        *product([case.category], situations_of(case), ["situation"]),
    }


def _how_checked(case: Case) -> list[str]:
    """A case that forbids is no stand-in for one that asks, nor the other way round."""
    forbids = case.do_nothing_is_right or forbids_something(case)
    return [*check_names(case, ()), f"forbids: {forbids}"]


def _guards(spare: Flags, standing: Flags, guarded: Sequence[set[Hashable]]) -> Flags:
    held = set().union(*(guarded[index] for index in np.flatnonzero(standing).tolist()))
    guards = np.zeros(len(spare), bool)
    for index in sorted(np.flatnonzero(spare).tolist(), key=lambda index: -len(guarded[index])):
        guards[index] = not guarded[index] <= held
        held |= guarded[index]
    return guards


def _shortfall(scores: Scores, pruned: Flags) -> int:
    """How many pruned cases must stay, since an effect of six cases cannot show among five."""
    lacking = [0]
    for old, new, shared in _pairs(scores):
        size = int(shared.sum())
        effect = _test(scores, old, new, shared, size).detectable_effect
        lacking.append(int(np.ceil(effect * size)) - int((shared & ~pruned).sum()))
    return max(lacking)


def _pairs(scores: Scores) -> Iterator[tuple[int, int, Flags]]:
    for old, new in pairwise(range(len(scores.trials))):
        if (shared := scores.shared(old, new)).any():
            yield old, new, shared


def _test(scores: Scores, old: int, new: int, kept: Flags, whole: int) -> PairedTest:
    (was, now), (tried, retried) = (
        each[[old, new]][:, kept] for each in (scores.successes, scores.trials)
    )
    before, after = was / tried, now / retried
    gains = int(((before < 0.5) & (after > 0.5)).sum())
    losses = int(((before > 0.5) & (after < 0.5)).sum())
    look = OneLook(was, tried, now, retried, alpha=FALSE_BLOCK_ON_DELTA)
    effect = look.detectable_effect() * len(was) / whole
    return PairedTest(len(was), gains, losses, mcnemar(gains, losses), effect)
