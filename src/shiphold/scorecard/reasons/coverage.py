"""Whether a comparison covered the cases that it should, and which it left out."""

from collections.abc import Iterator

from shiphold.scorecard.model import Reason
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.weighing.finding import FALSE_SHIP
from shiphold.scorecard.weighing.weighed import Weighed
from shiphold.stats.mixture import fewest_values
from shiphold.wording import count, some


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
    if before.tried.any() and subject.in_headline.any():
        compared = (before.tried > 0) & (after.tried > 0) & weighed.scope.kept
        yield from _too_few(subject, int(compared.sum()))
    yield from _left_out(subject, weighed)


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
