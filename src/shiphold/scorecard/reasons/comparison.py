"""The reasons for a comparison's verdict, in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from shiphold.records.marks import Mark
from shiphold.scorecard.model import BoundResult, Change, Reason, Shortfall, gravest_first
from shiphold.scorecard.reasons.absence import absence_reasons
from shiphold.scorecard.reasons.bounds import bound_reasons, result_of
from shiphold.scorecard.reasons.coverage import coverage_reasons
from shiphold.scorecard.reasons.health import health_reasons, retry_reasons, room_for, stop_reasons
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.weighing.finding import Finding, success
from shiphold.scorecard.weighing.totals import mostly_single
from shiphold.scorecard.weighing.weighed import Weighed
from shiphold.stats.types import Estimate
from shiphold.suite.schema.suite_file import MAX_REPEATS
from shiphold.wording import count, dollars, points, some


@dataclass(frozen=True)
class Wording:
    """Puts into words what was weighed."""

    subject: Subject
    baseline: str
    candidate: str
    weighed: Weighed
    delta: Estimate
    lack: Shortfall | None

    def reasons(self) -> list[Reason]:
        if self.subject.stop.code == "unchanged":
            return [Reason("ship", "unchanged", self.subject.stop.message)]
        found = list(self._all())
        if self.subject.in_headline.any() and all(reason.effect == "note" for reason in found):
            found.append(
                Reason("unmeasured", "no_evidence", "too few trials", self.subject.resume())
            )
        return found

    @cached_property
    def bounds(self) -> list[BoundResult]:
        # A gate that blocked on something else has not played its last round.
        blocked = self.subject.gated and not self.subject.repeats.exact and self.weighed.blocks
        last = self.subject.stop.planned and not blocked
        return [result_of(ruling, self.candidate, last=last) for ruling in self.weighed.rulings]

    @property
    def change(self) -> Change:
        costs_more = any(
            b.source in ("limit", "budget") and b.standing == "broken" for b in self.bounds
        )
        if self.delta.low is not None and self.delta.low > 0:
            return "trade" if costs_more else "better"
        fell = self.delta.high is not None and self.delta.high < 0
        return "worse" if fell or costs_more else "indistinguishable"

    @property
    def _finding(self) -> Finding:
        return self.weighed.finding

    @property
    def _has_enough(self) -> bool:
        return not self.subject.gated or self._finding.played >= self.subject.repeats.min

    def _all(self) -> Iterator[Reason]:
        subject, seen = self.subject, self._finding.seen
        yield from self._on_cases()
        yield from self._on_delta()
        yield from bound_reasons(self.bounds, seen.after, self._more(self.weighed.shortfall))
        if self.change == "trade":
            gain = _size(self.delta.value or 0)
            yield Reason("block", "trade", f"this is a trade: in return, success rose by {gain}")
        yield from stop_reasons(subject, enough=self._has_enough)
        for name, tally in ((self.baseline, seen.before), (self.candidate, seen.after)):
            whole = tally if self._has_enough else subject.table.variants[name].tally()
            yield from health_reasons(subject, name, whole)
        yield from retry_reasons(subject, self.baseline, self.candidate)
        yield from coverage_reasons(subject, self.candidate, self.weighed)
        yield from absence_reasons(subject, self.baseline, self.candidate, self._finding)

    def _on_cases(self) -> Iterator[Reason]:
        finding, named = self._finding, self.subject.named
        if regressed := named(finding.regressed):
            message = f"{count(len(regressed), 'case')} regressed: {some(regressed)}"
            if finding.too_many_regressed:
                yield Reason("block", "cases_regressed", message, cases=regressed)
            else:
                yield Reason(
                    "note", "cases_regressed", f"{message}, which is allowed", cases=regressed
                )
        telling = finding.open if finding.no_worse else finding.open & finding.singles.dropped(1.0)
        if finding.too_many_open and (cases := named(telling)):
            message = f"{some(cases)} may have regressed, and the trials so far cannot tell"
            step = _more_rounds(self.subject, int(finding.singles.after.known[telling].max()), 1.0)
            yield Reason("undecided", "suspect_cases", message, step, cases)

    def _on_delta(self) -> Iterator[Reason]:
        finding, delta = self._finding, self.delta
        margin, population = _size(finding.rules.max_pass_drop), finding.rules.claim == "population"
        scope = " on cases like these" if population else ""
        gaps = finding.seen.before.total(Mark.UNMEASURED) + finding.seen.after.total(
            Mark.UNMEASURED
        )
        if finding.worse and delta.value is not None:
            yield Reason(
                "block", "worse", f"success fell by {_size(delta.value)}{_what_moved(finding)}"
            )
            if finding.is_of_sample:
                yield _sampled(self.subject, finding)
        elif finding.no_worse:
            yield Reason("ship", "no_worse", f"a drop of {margin} or more{scope} is ruled out")
        elif gaps:
            message = f"{count(gaps, 'trial')} could not be measured, and the rest settle nothing"
            step = self.subject.resume("--retry-errors") or "run those trials again"
            yield Reason("unmeasured", "gaps", message, step)
        elif delta.low is not None:
            message = f"a drop of {margin}{scope} is not ruled out{_supported(delta.low)}"
            if population:
                yield Reason("undecided", "undecided", message, _more_cases(finding))
            else:
                more = self._more(self.weighed.shortfall)
                yield Reason("undecided", "undecided", message + _price(self.lack), more)
        elif not self.subject.gated and mostly_single(finding.counted):
            message = "one trial a case cannot tell a change from a flaky case"
            step = "repeat each case, or accept an overall verdict with --single-trial"
            yield Reason("unmeasured", "single_trial", message, step)

    def _more(self, more: float) -> str | None:
        return _more_rounds(self.subject, max(self._finding.played, self._finding.rounds), more)


def to_the_point(reasons: list[Reason]) -> list[Reason]:
    """Under a graver reason, that the candidate might or would have shipped is beside the point."""
    found = gravest_first(reasons)
    moot = {"ship", "undecided"} - {found[0].effect}
    return _each_step_once([reason for reason in found if reason.effect not in moot])


def _each_step_once(reasons: list[Reason]) -> list[Reason]:
    steps = [reason.next for reason in reasons]
    return [
        replace(reason, next=None) if reason.next in steps[:place] else reason
        for place, reason in enumerate(reasons)
    ]


def _size(change: float) -> str:
    size = points(abs(change)).lstrip("+").removesuffix(".0")
    return f"{size} point{'' if size == '1' else 's'}"


def _what_moved(finding: Finding) -> str:
    """Whether the drop is in the answers or in finishing at all."""
    before, after = (
        side.total(Mark.UNFINISHED) / max(1, int(side.known.sum()))
        for side in (finding.counted.before, finding.counted.after)
    )
    drop, unfinished = -(finding.delta or 0.0), after - before
    if unfinished <= drop * 0.1:
        return ", from wrong answers"
    if unfinished >= drop * 0.9:
        return ", from trials that the agent did not finish"
    return f": {_size(unfinished)} from trials not finished, the rest from wrong answers"


def _sampled(subject: Subject, finding: Finding) -> Reason:
    """With both rates on the sample, since the baseline's own may be over more cases."""
    sides = finding.counted
    size = f"{int(finding.seen.shared.sum()):,} of the {len(subject.ids):,} cases"
    old, new = (success(side)[sides.shared].mean() for side in (sides.before, sides.after))
    message = f"a random {size} were enough to show it: on them, {old:.1%} fell to {new:.1%}"
    step = "to see every case, start a new gate with --repeats 2"
    return Reason("note", "sampled", message, step)


def _supported(low: float) -> str:
    return f"; the evidence supports a margin of {_size(low)}" if low > -1 else ""


def _price(lack: Shortfall | None) -> str:
    if lack is None:
        return ""
    cost = "" if lack.cost_usd is None else f" ({dollars(lack.cost_usd)})"
    return f". About {count(lack.trials, 'more trial')}{cost} would settle it"


def _more_cases(finding: Finding) -> str:
    """Repeats do little for a claim about a population."""
    more = min(finding.to_ship, finding.to_block) * int(finding.counted.shared.sum())
    return f"add about {count(math.ceil(more), 'case')}" if more < math.inf else "add cases"


def _more_rounds(subject: Subject, have: int, more: float) -> str | None:
    """What to run to have `more` times the rounds that we `have` in addition, and some to spare."""
    rounds = min(MAX_REPEATS, math.ceil(have * (1 + 1.5 * (more if more < math.inf else 1))) + 1)
    if not subject.gated:
        return f"collect about {rounds:,} trials a case, or let shiphold gate decide when to stop"
    if subject.repeats.exact:
        return f"start a new gate with `repeats: {{min: 2, max: {rounds}}}`, which can be extended"
    ceiling = f"--max-repeats {rounds}" if rounds > subject.repeats.max else ""
    return subject.resume(f"{ceiling} {room_for(subject, rounds)}".strip())
