"""The two views of the results: the headline, and the whole, from which nothing is left out.

A candidate ships only if it would in both, so that leaving something out never helps it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from shiphold.records.marks import Mark, Marks
from shiphold.records.rows import Rows, answered, judge_marks
from shiphold.records.table import Table
from shiphold.scorecard.subject import LeftOut, Subject
from shiphold.scorecard.trust.standing import Standing, narrowed, shrinkage, standings_of
from shiphold.stats.types import Flags


@dataclass(frozen=True)
class Views:
    headline: Subject
    whole: Subject | None
    """None when the headline leaves nothing out."""
    standings: dict[str, Standing]

    @property
    def whole_may_block(self) -> bool:
        """A case that failed its screen can still block. A judge that is not calibrated cannot."""
        return not self.headline.left_out.judges


def views_of(subject: Subject) -> Views:
    standings = standings_of(subject.judges, subject.table, subject.trust, subject.policy.gate)
    unsound = tuple(case for case, screen in subject.screens.items() if screen.faults)
    if not standings and not unsound:
        return Views(subject, None, standings)
    share = shrinkage(each.earned for each in standings.values() if each.earned)
    table = _judged_by(subject.table, standings)
    whole = replace(subject, table=table, narrowed=narrowed(subject.rules, share))
    counted = {name: each for name, each in standings.items() if each.counts}
    if not unsound and len(counted) == len(standings):
        return Views(whole, None, standings)
    if len(counted) == len(standings):  # either view may block, so they share the error rates
        whole = replace(whole, views=2)
    unchecked = _unchecked(subject.table, counted) if standings else np.zeros(0, bool)
    left_out = LeftOut(
        judges=tuple(name for name in standings if name not in counted),
        unsound_cases=unsound,
        unchecked_cases=tuple(subject.named(unchecked)),
    )
    headline = replace(whole, table=_judged_by(subject.table, counted), left_out=left_out)
    return Views(headline, whole, standings)


def _judged_by(table: Table, judges: Mapping[str, Standing]) -> Table:
    """The table as the code checks and these judges mark it, at their calibrated thresholds."""

    def remark(rows: Rows) -> Rows:
        for name, standing in judges.items():
            rows = _at_threshold(rows, name, standing)
        marks = _together(np.stack([rows["plain"], *(judge_marks(rows, n) for n in judges)]))
        return rows.but({"mark": np.where(answered(rows), marks, rows["mark"])})

    return table.remarked(remark) if table.judges else table


def _at_threshold(rows: Rows, name: str, standing: Standing) -> Rows:
    if not standing.earned or (threshold := standing.earned.threshold) is None:
        return rows
    marks, scores = judge_marks(rows, name).copy(), rows[f"~{name}"]
    scored = (marks <= Mark.FAILED) & ~np.isnan(scores)
    marks[scored] = np.where(scores[scored] >= threshold, Mark.PASSED, Mark.FAILED)
    rates = np.where(scored, marks == Mark.PASSED, rows[f":{name}"])
    return rows.but({f"?{name}": marks, f":{name}": rates})


def _together(parts: Marks) -> Marks:
    failed = np.isin(parts, (Mark.FAILED, Mark.FAILED_AND_ERRED)).any(axis=0)
    erred = np.isin(parts, (Mark.ERRED, Mark.FAILED_AND_ERRED)).any(axis=0)
    endings = [Mark.FAILED_AND_ERRED, Mark.FAILED, Mark.ERRED]
    return np.select([failed & erred, failed, erred], endings, Mark.PASSED).astype(np.int8)


def _unchecked(table: Table, counted: Mapping[str, Standing]) -> Flags:
    """The cases whose every check is a judge that does not count."""
    found = np.zeros(len(table.cases), bool)
    for column in table.variants.values():
        rows = column.attempts.at(answered(column.attempts))
        parts = np.stack([rows["plain"], *(judge_marks(rows, name) for name in counted)])
        found[rows["case"][(parts == Mark.NOT_RUN).all(axis=0)]] = True
    return found
