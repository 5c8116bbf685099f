"""Which trials to run next. A pure function of the marks so far, so a resume steers alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from shiphold.records.manifest import Repeats
from shiphold.records.marks import FIRST_RERUN, FIRST_SCREEN, Grid, Mark, Marks
from shiphold.scorecard.reasons.health import too_many_check_errors
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.views import views_of
from shiphold.scorecard.weighing.bets import sample_sizes
from shiphold.scorecard.weighing.finding import FALSE_SHIP, Finding, success
from shiphold.scorecard.weighing.scope import SCREENS
from shiphold.scorecard.weighing.weighed import Weighed, weigh
from shiphold.stats.mixture import Mixture
from shiphold.stats.types import Counts, Flags

LEAST_RERUN_ALLOWANCE = 50
"""Pairs of reruns that a suspect may get, or the ceiling on repeats where that is higher."""
MAX_GAPS_IN_A_ROW = 3
ROUNDS_TO_SEEM_STEADY = 5


@dataclass
class Batch:
    """Trials to run: for each trial number and variant, which cases."""

    trials: dict[int, dict[str, Flags]] = field(default_factory=dict)
    ahead: set[int] = field(default_factory=set)
    """The rounds that the cases which split are to run ahead of the rest."""

    def __len__(self) -> int:
        return sum(int(cases.sum()) for sides in self.trials.values() for cases in sides.values())


def first_batch(subject: Subject) -> Batch:
    """What is missing of the rounds that are run whatever they show. A large gate has none."""
    batch, grids = Batch(), subject.table.grids()
    if subject.baseline and sample_sizes(len(subject.ids), subject.repeats, subject.rules):
        return batch
    for trial in range(subject.repeats.min):
        _want(batch, grids, grids, trial)
    if subject.baseline and subject.policy.gate.flaky == "exclude":
        for trial in range(FIRST_SCREEN, FIRST_SCREEN + SCREENS):
            _want(batch, grids, [subject.baseline], trial)
    return batch


def next_batch(subject: Subject, *, rounds: bool = True, ahead: bool = True) -> Batch:
    """What the candidates that are not settled need next; empty when the gate is done.

    Without `rounds`, the last round has been played and only reruns are left.
    Without `ahead`, no case runs a later round before the rest do.
    """
    batch, baseline = Batch(), subject.baseline
    if baseline is None:
        return batch
    views = views_of(subject)
    for name in subject.candidates:
        headline = weigh(views.headline, baseline, name)
        whole = views.whole and weigh(views.whole, baseline, name)
        if headline.blocks or (whole and whole.blocks and views.whole_may_block):
            continue
        for weighed in (headline, whole):
            if not weighed or weighed.blocks:
                continue
            if weighed.finding.played >= subject.repeats.min:
                _want_next(batch, subject, weighed, (baseline, name), rounds, ahead)
            elif rounds:
                _want_first(batch, subject, weighed.finding, (baseline, name))
    return batch


def _want_first(batch: Batch, subject: Subject, finding: Finding, sides: tuple[str, str]) -> None:
    """A large gate's next sample, and after the last one the rounds that every gate runs."""
    grids = subject.table.grids()
    if finding.sample is not None:
        _want(batch, grids, sides, 0, finding.sample)
    else:
        for trial in range(subject.repeats.min):
            _want(batch, grids, sides, trial)


def _want_next(
    batch: Batch,
    subject: Subject,
    weighed: Weighed,
    sides: tuple[str, str],
    rounds: bool,
    may_run_ahead: bool,
) -> None:
    finding, repeats, grids = weighed.finding, subject.repeats, subject.table.grids()
    before, after = (grids[side] for side in sides)
    last = weighed.is_settled or not rounds or finding.played >= repeats.max
    done = _reruns_done(before.reruns, after.reruns)
    rerun = _to_rerun(finding, last) & (done < max(LEAST_RERUN_ALLOWANCE, repeats.max))
    for number in np.unique(done[rerun]).tolist():
        _want(batch, grids, sides, FIRST_RERUN + number, rerun & (done == number))
    if rerun.any() or last or not _worth_a_round(weighed, before, after, repeats):
        return
    # An open bound needs whole rounds anyway, and they serve Δ as well.
    ahead = finding.ahead if may_run_ahead and weighed.bounds_are_met else None
    if ahead and ahead.round < repeats.max and _want(batch, grids, sides, ahead.round, ahead.cases):
        batch.ahead.add(ahead.round)
        return
    for trial in range(finding.played, min(_next_look(finding.played), repeats.max)):
        _want(batch, grids, sides, trial)


def _next_look(played: int) -> int:
    """After every round up to 64, then about every 3%, so that weighing grows with the run."""
    step: int = 2 ** max(0, played.bit_length() - 6)
    return (played // step + 1) * step


def _want(
    batch: Batch,
    grids: Mapping[str, Grid],
    variants: Iterable[str],
    trial: int,
    cases: Flags | bool = True,
) -> bool:
    """Add the cases on which these variants have not run this trial, and say if there are any."""
    is_due = False
    for variant in variants:
        if (due := cases & (grids[variant].column(trial) == Mark.NOT_RUN)).any():
            sides = batch.trials.setdefault(trial, {})
            sides[variant], is_due = sides.get(variant, due) | due, True
    return is_due


def _to_rerun(finding: Finding, last: bool) -> Flags:
    """At the last round, every suspect. Before it, those that went from always to never."""
    if not finding.too_many_open:
        return np.zeros_like(finding.open)
    return finding.open if last else finding.open & finding.singles.dropped(1.0)


def _reruns_done(before: Marks, after: Marks) -> Counts:
    ran = [(marks != Mark.NOT_RUN).sum(axis=1) for marks in (before, after)]
    return np.asarray(np.minimum(*ran))


def _worth_a_round(weighed: Weighed, before: Grid, after: Grid, repeats: Repeats) -> bool:
    """Spend no more once rounds keep being lost, or when neither ship nor block is in reach."""
    finding, kept = weighed.finding, weighed.scope.kept
    recent = slice(max(0, finding.played - MAX_GAPS_IN_A_ROW), finding.played)
    gaps = (before.rounds[:, recent] == Mark.UNMEASURED) | (
        after.rounds[:, recent] == Mark.UNMEASURED
    )
    if gaps[kept].any(axis=0).sum() == MAX_GAPS_IN_A_ROW or not kept.any():
        return False
    if finding.rules.claim == "population" and _lacks_cases(finding):
        return False
    sides = finding.seen.before, finding.seen.after
    if any(too_many_check_errors(side, finding.rules) for side in sides):
        return finding.played * (1 + finding.to_block) <= repeats.max
    return True


def _lacks_cases(finding: Finding) -> bool:
    """Whether a claim about a population would stay open even with the flaky cases' noise gone."""
    sides = finding.counted
    if finding.no_worse or finding.played < ROUNDS_TO_SEEM_STEADY or not sides.shared.any():
        return False
    flaky = ((success(sides.before) % 1 > 0) | (success(sides.after) % 1 > 0))[sides.shared]
    changes = sides.differences[sides.shared]
    hoped = np.where(flaky, changes[flaky].sum() / max(1, flaky.sum()), changes)
    ships = Mixture(np.where(flaky, np.maximum(hoped, 0), hoped), least=-1, alpha=FALSE_SHIP)
    blocks = Mixture(-hoped, least=-1, alpha=FALSE_SHIP)
    rules = finding.rules
    return not (ships.exceeds(-rules.max_pass_drop) or blocks.exceeds(rules.tolerated_drop))
