"""Whether a comparison covered the cases that it should, and which it left out."""

import math
from collections.abc import Iterator

import numpy as np

from shiphold.scorecard.model import Reason
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.weighing.finding import FALSE_SHIP, Finding
from shiphold.scorecard.weighing.weighed import Weighed
from shiphold.stats.mixture import fewest_values
from shiphold.stats.types import Counts, Floats
from shiphold.wording import count, percent, some


def coverage_reasons(subject: Subject, candidate: str, weighed: Weighed) -> Iterator[Reason]:
    before, after = weighed.finding.seen.before, weighed.finding.seen.after
    if subject.baseline_is_guess:
        message = f"{subject.baseline} was taken as the baseline only because it comes first"
        yield Reason("note", "baseline_guessed", message, "name it with --baseline")
    if rewritten := list(subject.rewritten):
        message = f"{some(rewritten)} changed between the runs, so the results do not pair"
        yield Reason(
            "unmeasured", "cases_rewritten", message, "run both on today's cases", rewritten
        )
    # A gate may have ended on a sample, which must not pass for its whole suite elsewhere.
    is_due = (before.tried > 0) | (bool(subject.manifests) and not subject.gated)
    if missing := subject.named(is_due & (after.tried == 0)):
        message = f"{candidate} has no trial of {some(missing)}"
        yield Reason("unmeasured", "cases_missing", message, f"run {candidate} on them", missing)
    if added := subject.named((before.tried == 0) & (after.tried > 0)):
        message = f"left out, since only {candidate} has them: {some(added)}"
        yield Reason("note", "cases_added", message, cases=added)
    if after.graded.any() and not after.passed.any():
        message = f"{candidate} passed no trial at all"
        step, failed = "check the agent and the checks", subject.named(after.graded > 0)
        yield Reason("unmeasured", "passes_nothing", message, step, failed, variant=candidate)
    if not subject.manifests:
        yield from _absent_trials(subject, candidate, weighed.finding)
    if before.tried.any() and subject.in_headline.any():
        compared = (before.tried > 0) & (after.tried > 0) & weighed.scope.kept
        yield from _too_few(subject, int(compared.sum()))
    yield from _left_out(subject, weighed)


def _absent_trials(subject: Subject, candidate: str, finding: Finding) -> Iterator[Reason]:
    """A harness that writes no row for a crash leaves only the candidate's better trials."""
    sides, bounds = finding.seen, finding.bounds
    if not (bounds and finding.no_worse):
        return
    before, after = (_absent(side.tried[sides.shared]) for side in (sides.before, sides.after))
    excess, noise = after.mean() - before.mean(), 2 * before.std() * math.sqrt(2 / len(before))
    if excess > noise and not bounds.rise.exceeds(excess - finding.rules.max_pass_drop):
        cases = np.array(subject.named(sides.shared))[after > 0].tolist()
        message = (
            f"{candidate} has fewer trials of {count(len(cases), 'case')} than of its others. If "
            f"the {percent(excess)} that seem to be absent failed, it may be worse than the margin"
        )
        step = "give every trial a row, with an `outcome` such as `crashed` where it broke off"
        yield Reason("unmeasured", "trials_missing", message, step, cases)


def _absent(trials: Counts) -> Floats:
    """For each case, the share that it lacks of what the fullest tenth of the cases have."""
    return np.asarray(np.maximum(0.0, 1 - trials / np.quantile(trials, 0.9, method="higher")))


def _too_few(subject: Subject, cases: int) -> Iterator[Reason]:
    rules = subject.policy.gate
    if cases < rules.min_cases:
        message = f"a verdict needs {count(rules.min_cases, 'case')} on both sides, and has {cases}"
        yield Reason("unmeasured", "too_few_cases", message, "add cases, or lower gate.min_cases")
    elif rules.claim == "population":
        least = fewest_values(rules.max_pass_drop, FALSE_SHIP / len(subject.candidates))
        if cases < least:
            message = (
                f"a claim about cases like these needs {least} at this margin, and has {cases}"
            )
            yield Reason("unmeasured", "too_few_cases", message, "add cases, or use `claim: suite`")


def _left_out(subject: Subject, weighed: Weighed) -> Iterator[Reason]:
    accepted = subject.named(weighed.scope.accepted)
    for each in subject.policy.gate.accept:
        if (case := str(each.case)) in accepted:
            yield Reason(
                "note", "accepted", f"accepted, so left out: {case} ({each.reason})", cases=[case]
            )
    if flaky := subject.named(weighed.scope.flaky):
        message = f"flaky on the baseline, so left out: {some(flaky)}"
        yield Reason("note", "flaky_excluded", message, cases=flaky)
