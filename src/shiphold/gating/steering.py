"""Which trials to run next. A pure function of the marks so far, so a resume steers alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from shiphold.records.manifest import Repeats
from shiphold.records.marks import FIRST_RERUN, Grid, Mark, Marks
from shiphold.scorecard.bounds import threshold_standing
from shiphold.scorecard.finding import Finding, weigh_rounds
from shiphold.scorecard.health import too_many_check_errors
from shiphold.scorecard.subject import Subject
from shiphold.stats.types import Counts, Flags

LEAST_RERUN_ALLOWANCE = 50
"""Pairs of reruns that a suspect may get, or the ceiling on repeats where that is higher."""
MAX_GAPS_IN_A_ROW = 3


@dataclass
class Batch:
    """Trials to run: for each trial number and variant, which cases."""

    trials: dict[int, dict[str, Flags]] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(int(cases.sum()) for sides in self.trials.values() for cases in sides.values())

    def want(self, grids: Mapping[str, Grid], variant: str, trial: int, cases: Flags) -> None:
        """Add those of the cases on which the variant has not run this trial."""
        grid = grids[variant]
        marks, column = (
            (grid.reruns, trial - FIRST_RERUN) if trial >= FIRST_RERUN else (grid.rounds, trial)
        )
        if column < marks.shape[1]:
            cases = cases & (marks[:, column] == Mark.NOT_RUN)
        if cases.any():
            sides = self.trials.setdefault(trial, {})
            sides[variant] = sides.get(variant, cases) | cases


def first_batch(subject: Subject) -> Batch:
    """What is missing of the rounds that are run whatever they show."""
    batch, grids = Batch(), subject.table.grids()
    for trial in range(subject.repeats.min):
        _want_round(batch, grids, grids, trial)
    return batch


def next_batch(subject: Subject, *, rounds: bool = True) -> Batch:
    """What the candidates that are not settled need next; empty when the gate is done.

    Without `rounds`, the last round has been played and only reruns are left.
    """
    batch, baseline, repeats, policy = Batch(), subject.baseline, subject.repeats, subject.policy
    if baseline is None:
        return batch
    grids = subject.table.grids()
    for name in subject.candidates:
        before, after = grids[baseline], grids[name]
        finding = weigh_rounds(
            before, after, repeats=repeats, rules=policy.gate, candidates=len(subject.candidates)
        )
        standing = threshold_standing(policy.threshold, finding.seen.after)
        if finding.blocks or standing == "wholly_beyond":
            continue
        settled = finding.no_worse and standing != "beyond"
        last = settled or not rounds or finding.played >= repeats.max
        done = _reruns_done(before.reruns, after.reruns)
        rerun = _to_rerun(finding, last) & (done < max(LEAST_RERUN_ALLOWANCE, repeats.max))
        for number in np.unique(done[rerun]).tolist():
            for side in (baseline, name):
                batch.want(grids, side, FIRST_RERUN + number, rerun & (done == number))
        if not rerun.any() and not last and _worth_a_round(finding, before, after, repeats):
            _want_round(batch, grids, (baseline, name), finding.played)
    return batch


def _want_round(batch: Batch, grids: Mapping[str, Grid], names: Iterable[str], trial: int) -> None:
    for name in names:
        batch.want(grids, name, trial, np.ones(len(grids[name].rounds), bool))


def _to_rerun(finding: Finding, last: bool) -> Flags:
    """At the last round, every suspect. Before it, those that went from always to never."""
    if not finding.too_many_open:
        return np.zeros_like(finding.open)
    return finding.open if last else finding.open & finding.singles.dropped(1.0)


def _reruns_done(before: Marks, after: Marks) -> Counts:
    ran = [(marks != Mark.NOT_RUN).sum(axis=1) for marks in (before, after)]
    return np.asarray(np.minimum(*ran))


def _worth_a_round(finding: Finding, before: Grid, after: Grid, repeats: Repeats) -> bool:
    """Spend no more once rounds keep being lost, or when neither ship nor block is in reach."""
    recent = slice(max(0, finding.played - MAX_GAPS_IN_A_ROW), finding.played)
    gaps = (before.rounds[:, recent] == Mark.UNMEASURED) | (
        after.rounds[:, recent] == Mark.UNMEASURED
    )
    if gaps.any(axis=0).sum() == MAX_GAPS_IN_A_ROW:
        return False
    sides = finding.seen.before, finding.seen.after
    if any(too_many_check_errors(side, finding.rules) for side in sides):
        return finding.played * (1 + finding.to_block) <= repeats.max
    return True
