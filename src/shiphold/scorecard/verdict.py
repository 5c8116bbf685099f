"""The reasons for a comparison's verdict, in words."""

import math
from collections.abc import Iterator

from shiphold.records.marks import Mark
from shiphold.scorecard.bounds import threshold_reasons
from shiphold.scorecard.finding import Finding, mostly_single
from shiphold.scorecard.health import health_reasons, room_for, stop_reasons
from shiphold.scorecard.model import Reason, Shortfall, gravest_first
from shiphold.scorecard.subject import Subject
from shiphold.stats.types import Estimate
from shiphold.wording import count, dollars, points, some


def give_reasons(
    subject: Subject,
    names: tuple[str, str],
    finding: Finding,
    delta: Estimate,
    lack: Shortfall | None,
) -> list[Reason]:
    """Every reason that bears on the verdict between the baseline and the candidate `names`."""
    enough = not (subject.gated and subject.repeats) or finding.played >= subject.repeats.min
    found = [*_on_cases(subject, finding), *_on_delta(subject, finding, delta, lack)]
    if enough:
        last = subject.stop.planned
        found += threshold_reasons(subject.policy.threshold, finding.seen.after, last=last)
    found += stop_reasons(subject, enough=enough)
    for name, seen in zip(names, (finding.seen.before, finding.seen.after), strict=True):
        found += health_reasons(
            subject, name, seen if enough else subject.table.variants[name].tally()
        )
    found += _on_coverage(subject, names[1], finding)
    if all(reason.effect == "note" for reason in found):
        found.append(Reason("unmeasured", "no_evidence", "too few trials", subject.resume()))
    # Under a graver reason, that the candidate might or would have shipped is beside the point.
    found = gravest_first(found)
    moot = {"ship", "undecided"} - {found[0].effect}
    return [reason for reason in found if reason.effect not in moot]


def _on_cases(subject: Subject, finding: Finding) -> Iterator[Reason]:
    if regressed := subject.named(finding.regressed):
        message = f"{count(len(regressed), 'case')} regressed: {some(regressed)}"
        if finding.too_many_regressed:
            yield Reason("block", "cases_regressed", message, cases=regressed)
        else:
            yield Reason("note", "cases_regressed", f"{message}, which is allowed", cases=regressed)
    if finding.too_many_open and (finding.no_worse or not subject.gated):
        cases = subject.named(finding.open)
        message = f"{some(cases)} may have regressed, and the trials so far cannot tell"
        step = _more_rounds(subject, int(finding.singles.after.known[finding.open].max()), 1.0)
        yield Reason("undecided", "suspect_cases", message, step, cases)


def _on_delta(
    subject: Subject, finding: Finding, delta: Estimate, lack: Shortfall | None
) -> Iterator[Reason]:
    margin = _size(finding.rules.max_pass_drop)
    gaps = finding.seen.before.total(Mark.UNMEASURED) + finding.seen.after.total(Mark.UNMEASURED)
    if finding.worse and delta.value is not None:
        message = f"success fell by {_size(delta.value)}{_what_moved(finding)}"
        yield Reason("block", "worse", message)
    elif finding.no_worse:
        yield Reason("ship", "no_worse", f"a drop of {margin} or more is ruled out")
    elif gaps and subject.gated:
        message = f"{count(gaps, 'trial')} could not be measured, so their rounds do not count"
        yield Reason("unmeasured", "gaps", message, subject.resume("--retry-errors"))
    elif delta.low is not None:
        more = min(finding.to_ship, finding.to_block)
        message = f"a drop of {margin} is not ruled out{_supported(delta.low)}{_price(lack)}"
        yield Reason(
            "undecided",
            "undecided",
            message,
            _more_rounds(subject, max(finding.played, finding.rounds), more),
        )
    elif not subject.gated and mostly_single(finding.seen):
        message = "one trial a case cannot tell a change from a flaky case"
        step = "repeat each case, or accept an overall verdict with --single-trial"
        yield Reason("unmeasured", "single_trial", message, step)


def _on_coverage(subject: Subject, candidate: str, finding: Finding) -> Iterator[Reason]:
    before, after = finding.seen.before, finding.seen.after
    if rewritten := list(subject.rewritten):
        message = f"{some(rewritten)} changed between the runs, so the results do not pair"
        yield Reason(
            "unmeasured", "cases_rewritten", message, "run both on today's cases", rewritten
        )
    if missing := subject.named((before.tried > 0) & (after.tried == 0)):
        message = f"{candidate} has no trial of {some(missing)}"
        yield Reason("unmeasured", "cases_missing", message, f"run {candidate} on them", missing)
    if added := subject.named((before.tried == 0) & (after.tried > 0)):
        message = f"left out, since only {candidate} has them: {some(added)}"
        yield Reason("note", "cases_added", message, cases=added)
    if after.graded.any() and not after.passed.any():
        message = f"{candidate} passed no trial at all"
        yield Reason("unmeasured", "passes_nothing", message, "check the agent and the checks")
    shared, least = int(((before.tried > 0) & (after.tried > 0)).sum()), finding.rules.min_cases
    if before.tried.any() and shared < least:
        message = f"a verdict needs {count(least, 'case')} on both sides, and has {shared}"
        yield Reason("unmeasured", "too_few_cases", message, "add cases, or lower gate.min_cases")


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


def _supported(low: float) -> str:
    return f"; the evidence supports a margin of {_size(low)}" if low > -1 else ""


def _price(lack: Shortfall | None) -> str:
    if lack is None:
        return ""
    cost = "" if lack.cost_usd is None else f" ({dollars(lack.cost_usd)})"
    return f". About {count(lack.trials, 'more trial')}{cost} would settle it"


def _more_rounds(subject: Subject, have: int, more: float) -> str | None:
    """What to run to have `more` times the rounds that we `have` in addition, and some to spare."""
    rounds = math.ceil(have * (1 + 1.5 * min(more, 100))) + 1
    if subject.repeats is None or not subject.gated:
        return f"collect about {rounds:,} trials a case, or let shiphold gate decide when to stop"
    if subject.repeats.exact:
        return f"start a new gate with `repeats: {{min: 2, max: {rounds}}}`, which can be extended"
    ceiling = f"--max-repeats {rounds}" if rounds > subject.repeats.max else ""
    return subject.resume(f"{ceiling} {room_for(subject, rounds)}".strip())
