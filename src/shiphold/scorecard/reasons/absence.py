"""Whether results from elsewhere lack trials, as when a harness writes no row for a crash."""

import math
from collections.abc import Iterator

import numpy as np

from shiphold.records.table import Column
from shiphold.scorecard.model import Reason
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.weighing.finding import Finding
from shiphold.stats.types import Counts, Floats
from shiphold.wording import count, percent

_STEP = "give a trial that broke off a row with the `outcome` crashed, or even out the repeats"


def absence_reasons(
    subject: Subject, baseline: str, candidate: str, finding: Finding
) -> Iterator[Reason]:
    sides, margin = finding.seen, finding.rules.max_pass_drop
    if subject.manifests or finding.bounds is None or finding.worse:
        return
    shared, columns = sides.shared, subject.table.variants
    before, after = sides.before.tried[shared], sides.after.tried[shared]
    skipped = [_skipped(columns[name], len(shared))[shared] for name in (baseline, candidate)]
    for old, new in ((_fewer(before, after), _fewer(after, before)), skipped):
        excess, noise = new.mean() - old.mean(), 2 * old.std() * math.sqrt(2 / len(old))
        survives = finding.bounds.rise.exceeds(excess - margin)
        if excess > noise and (not survives if finding.no_worse else excess >= margin):
            cases = np.array(subject.named(shared))[new > 0].tolist()
            message = (
                f"{percent(excess)} of {candidate}'s trials seem to have no row, in "
                f"{count(len(cases), 'case')}. If those failed, it may be worse than the margin"
            )
            yield Reason("unmeasured", "trials_missing", message, _STEP, cases)
            return


def _fewer(own: Counts, other: Counts) -> Floats:
    """The share of the other side's trials that each case lacks, unless all lack it alike."""
    ratios = own / other
    due = np.minimum(other * min(1.0, ratios.max()), own.max())
    return np.asarray(np.maximum(0.0, 1 - own / due))


def _skipped(column: Column, cases: int) -> Floats:
    """The share that each case lacks of the variant's trial numbers, up to its own highest."""
    rows, due = column.trials, np.ones(cases)
    np.maximum.at(due, rows["case"], np.searchsorted(np.unique(rows["trial"]), rows["trial"]) + 1.0)
    return np.asarray(1 - np.bincount(rows["case"], minlength=cases) / due)
