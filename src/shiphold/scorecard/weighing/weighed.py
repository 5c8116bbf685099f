"""All that the trials establish about one candidate. The gate steers by it."""

from dataclasses import dataclass

from shiphold.records.rows import Rows
from shiphold.records.table import Column
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.weighing.finding import Finding, Terms
from shiphold.scorecard.weighing.rounds import weigh_rounds
from shiphold.scorecard.weighing.rulings import Ruling, any_stands, rule_on
from shiphold.scorecard.weighing.scope import Scope, scope_of
from shiphold.scorecard.weighing.totals import weigh_results


@dataclass(frozen=True)
class Weighed:
    scope: Scope
    finding: Finding
    rulings: list[Ruling]

    @property
    def blocks(self) -> bool:
        return self.finding.blocks or any_stands(self.rulings, "broken")

    @property
    def is_settled(self) -> bool:
        """Whether further rounds have nothing left to show before a ship."""
        return self.finding.no_worse and self.bounds_are_met

    @property
    def bounds_are_met(self) -> bool:
        return not any_stands(self.rulings, "open", "beyond")

    @property
    def shortfall(self) -> float:
        """How many times the present trials it would take in addition to reach a verdict."""
        finding = self.finding
        on_delta = 0.0 if finding.no_worse else min(finding.to_ship, finding.to_block)
        pending = (r.contest for r in self.rulings if r.standing == "open" and not r.is_outvoted)
        return max([on_delta, *(contest.shortfall for contest in pending if contest)])


def weigh(subject: Subject, baseline: str, candidate: str) -> Weighed:
    before, after = subject.table.variants[baseline], subject.table.variants[candidate]
    scope = scope_of(subject, before)
    terms = Terms(subject.rules, subject.sharers, scope.kept, scope.watched, subject.policy.seed)
    if subject.gated:
        finding = weigh_rounds(before.grid(), after.grid(), subject.repeats, terms)
    else:
        finding = weigh_results(
            scope.baseline, after.tally(), terms, single_trial=subject.single_trial
        )

    if subject.gated and finding.played < subject.repeats.min:
        return Weighed(scope, finding, [])

    def seen(column: Column) -> Rows:
        rows = subject.headline_rows(column.without_reruns(column.trials))
        return rows.at(rows["trial"] < finding.played) if subject.gated else rows

    return Weighed(scope, finding, rule_on(subject, seen(after), seen(before)))
