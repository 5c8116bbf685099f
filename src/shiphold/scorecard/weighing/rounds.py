"""The finding of a gate, whose trials come in rounds and whose doubtful cases are rerun."""

from dataclasses import replace

import numpy as np

from shiphold.records.manifest import Repeats
from shiphold.records.marks import Grid, Mark, Marks, Tally
from shiphold.scorecard.weighing.bets import Bets
from shiphold.scorecard.weighing.finding import (
    FALSE_BLOCK_ON_CASES,
    Ahead,
    Bounds,
    Finding,
    Sides,
    Terms,
)
from shiphold.scorecard.weighing.totals import from_totals
from shiphold.stats.betting import Betting
from shiphold.stats.single_cases import worse_by_betting
from shiphold.stats.splits import Splits
from shiphold.stats.types import Counts, Either, Flags

Pairs = Marks
"""The baseline's marks and then the candidate's, each with a row for each case."""

_CLEAN = (Mark.PASSED, Mark.FAILED, Mark.UNFINISHED)


def weigh_rounds(before: Grid, after: Grid, repeats: Repeats, terms: Terms) -> Finding:
    pairs = _paired(before.rounds, after.rounds)
    # Failures often finish first, so the part of a round that has finished is no fair sample.
    played = _leading(_ran(pairs))
    whole = ~(pairs[:, terms.kept, :played] == Mark.UNMEASURED).any(axis=(0, 1))
    counted = seen = _sides(pairs[..., :played])
    if not repeats.exact and not whole.all():
        counted = _sides(pairs[..., :played][..., whole])
    reruns = pairs[..., played:], _paired(before.reruns, after.reruns)
    singles = _known(np.dstack([pairs[..., :played], *map(_finished, reruns)]))
    regressed, suspects = _on_cases(singles, terms)
    finding = Finding(
        rules=terms.rules,
        rounds=int(whole.sum()),
        played=played,
        seen=seen,
        counted=counted.only(terms.kept),
        bounds=None,
        singles=singles,
        regressed=regressed,
        suspects=suspects,
        open=suspects,
    )
    bets = Bets.of(int(terms.kept.sum()), repeats, terms.rules, terms.candidates)
    if not terms.kept.any() or (played if repeats.exact else whole.sum()) < repeats.min:
        return _sampled(finding, pairs, bets, terms)
    if repeats.exact or terms.rules.claim == "population":
        sides = finding.counted
        return replace(
            finding, bounds=from_totals(sides, sides.before.tried, sides.after.tried, terms)
        )
    return _bet(finding, pairs, np.flatnonzero(whole), bets, terms)


def _on_cases(singles: Sides, terms: Terms) -> tuple[Flags, Flags]:
    """Of the cases that dropped far enough, those that are confirmed and those that are not."""
    dropped = singles.dropped(terms.rules.case_regression) & terms.watched
    before, after, alpha = singles.before, singles.after, FALSE_BLOCK_ON_CASES / terms.candidates
    confirmed = worse_by_betting(before.passed, after.passed, before.known, alpha=alpha)
    return dropped & confirmed, dropped & ~confirmed


def _bet(finding: Finding, pairs: Pairs, whole: Counts, bets: Bets, terms: Terms) -> Finding:
    """`whole` has the numbers of the rounds that count."""
    rules, margin, rounds = terms.rules, terms.rules.max_pass_drop, pairs[..., whole]

    def betting(sides: Pairs, line: float, alpha: float) -> Betting:
        leads = _leads(sides[:, terms.kept])
        ups, downs = (leads > 0).sum(axis=0), (leads < 0).sum(axis=0)
        return Betting(ups, downs, len(leads), line=line, gap=margin, alpha=alpha)

    rise = betting(rounds, -margin, bets.ship)
    fall = betting(rounds[::-1], rules.tolerated_drop, bets.block)
    if (wager := bets.wager) is None:
        return replace(finding, bounds=Bounds(rise, fall, (rise, fall)))
    first = _leads(rounds[..., : wager.rounds])
    split = first.any(axis=1) & terms.kept
    later, reached = _later(pairs[:, split], whole[wager.rounds - 1] + 1, finding.played)
    leads, early = np.hstack([first[split], _leads(later)]), np.count_nonzero(first[split], axis=1)
    sharpened = Splits(wager, early, (leads > 0).sum(axis=1), (leads < 0).sum(axis=1), rise.mean)
    return replace(
        finding,
        bounds=Bounds(Either(rise, sharpened), fall, (rise, fall)),
        ahead=Ahead(split, reached) if sharpened.is_in_reach(-margin) else None,
    )


def _later(pairs: Pairs, start: int, played: int) -> tuple[Pairs, int]:
    """The split cases' rounds from `start`, and the round that they have come to.

    The evidence must only grow, so a gap in any other case takes no round from them. Beyond the
    rounds that were played, a gap or a check's error ends them, so that a whole round shows it.
    """
    reached = played + _leading(np.isin(pairs[..., played:], _CLEAN))
    later = pairs[..., start:reached]
    return later[..., ~(later == Mark.UNMEASURED).any(axis=(0, 1))], reached


def _sampled(finding: Finding, pairs: Pairs, bets: Bets, terms: Terms) -> Finding:
    """Before there are enough rounds, a large suite can block on a sample of its cases."""
    for sample in bets.samples(terms.kept, terms.seed):
        first = pairs[:, sample, :1]
        if not first.size or not _ran(first).all():
            return replace(finding, sample=sample)
        rise, fall = (bets.on_sample(_leads(sides)[:, 0]) for sides in (first, first[::-1]))
        if fall.exceeds(terms.rules.tolerated_drop):
            seen, bounds = _sides(pairs[..., :1]).only(sample), Bounds(rise, fall)
            return replace(
                finding, rounds=1, seen=seen, counted=seen, bounds=bounds, is_of_sample=True
            )
    return finding


def _leads(pairs: Pairs) -> Counts:
    """How far the second side leads in each pair. What is unknown is counted against it."""
    first, second = pairs
    matched = (first == Mark.PASSED) | (first >= Mark.ERRED)
    return np.asarray((second == Mark.PASSED).astype(np.int8) - matched)


def _paired(before: Marks, after: Marks) -> Pairs:
    width = min(before.shape[1], after.shape[1])
    return np.stack([before[:, :width], after[:, :width]])


def _ran(pairs: Pairs) -> Flags:
    return np.asarray((pairs != Mark.NOT_RUN).all(axis=0))


def _leading(flags: Flags) -> int:
    """How many rounds, from the first, are flagged throughout."""
    return int(np.logical_and.accumulate(flags.all(axis=tuple(range(flags.ndim - 1)))).sum())


def _finished(pairs: Pairs) -> Pairs:
    """Each case's pairs, up to the first that has not ended."""
    return _only(pairs, np.logical_and.accumulate(_ran(pairs), axis=1))


def _known(pairs: Pairs) -> Sides:
    return _sides(_only(pairs, pairs.max(axis=0) <= Mark.UNFINISHED))


def _only(pairs: Pairs, kept: Flags) -> Pairs:
    return np.where(kept, pairs, np.int8(Mark.NOT_RUN))


def _sides(pairs: Pairs) -> Sides:
    return Sides(*map(Tally.of_rows, pairs))
