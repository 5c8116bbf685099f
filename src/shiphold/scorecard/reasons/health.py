"""Whether a variant was measured well enough for its figures to mean anything."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from shiphold.exchange import Outcome
from shiphold.records.marks import Mark, Tally
from shiphold.records.packing import OUTCOME_CODES
from shiphold.records.rows import count_outcomes
from shiphold.scorecard.model import Reason
from shiphold.scorecard.subject import Subject
from shiphold.stats.rates import wilson
from shiphold.suite.schema.policy import Rules
from shiphold.wording import count, percent, some

_NO_RESUME = {
    "stored_trials_spent": (
        "put the old version back, store 20 repeats of it with `shiphold run`, then gate the new "
        "one again. Stored now, the new version would be its own baseline"
    ),
    "cost_not_reported": "make the cost known, or start a run with no cap",
    "eval_files_changed": "undo the change and start a new run, perhaps with `isolate: true`",
}


def too_many_check_errors(tally: Tally, rules: Rules) -> bool:
    return tally.check_errors > rules.max_check_errors * tally.finished + 1e-9


def stop_reasons(subject: Subject, *, enough: bool) -> Iterator[Reason]:
    """A run that broke off is unmeasured. One that met a cap is so only without `enough` rounds."""
    stop = subject.stop
    if quoted := subject.exposure.quoted:
        message = f"the agent named eval files, so it may have read them: {some(quoted)}"
        yield Reason("note", "eval_files_quoted", message, "set `isolate: true`")
    if stop.code == "finished":
        return
    if stop.planned and enough:
        yield Reason("note", stop.code, stop.message)
    elif stop.code in _NO_RESUME:
        yield Reason("unmeasured", stop.code, stop.message, _NO_RESUME[stop.code])
    elif stop.code == "failures_in_a_row":
        yield Reason("unmeasured", stop.code, stop.message, _after_failures(subject))
    else:
        step = subject.resume(room_for(subject, subject.repeats.max))
        yield Reason("unmeasured", stop.code, stop.message, step)


def _after_failures(subject: Subject) -> str | None:
    """A resume does not retry the agent's own failures, so it cannot mend too many of them."""
    tallies = {name: column.tally() for name, column in subject.table.variants.items()}
    broken = [
        name for name, each in tallies.items() if _too_few_finished(each, subject.policy.gate)
    ]
    if broken and not any(t.total(Mark.UNMEASURED) or t.check_errors for t in tallies.values()):
        return _fix_the_agent(subject, broken[0])
    return subject.resume("--retry-errors")


def _too_few_finished(tally: Tally, rules: Rules) -> bool:
    tried = int(tally.tried.sum())
    return tally.finished < rules.min_finished * tried - 1e-9 or bool(tried and not tally.finished)


def _fix_the_agent(subject: Subject, variant: str) -> str:
    build, trials = subject.builds.get(variant), subject.table.variants[variant].trials
    if build and build.kind == "command" and set(count_outcomes(trials)) == {"unparseable"}:
        return "set `io: text` if the command prints plain text, or fix it, then start a new run"
    return "fix the agent, then start a new run"


def repeats_note(attempts: int) -> Reason:
    lost = f"a cluster lost {count(attempts, 'attempt')} with its workers, to be made again"
    return Reason(
        "note", "attempts_repeated", f"{lost}. Each trial counts once, but may cost twice"
    )


def room_for(subject: Subject, rounds: int) -> str:
    """The option that lifts the cap at which the run stopped, if it did, for this many rounds."""
    columns = subject.table.variants.values()
    made = sum(len(column.made) for column in columns)
    trials = sum(len(column.without_reruns(column.trials)) for column in columns)
    calls = made + max(len(subject.ids) * len(columns) * rounds - trials, made // 2)
    spent = sum(float(np.nansum(column.made["cost_usd"])) for column in columns)
    return {
        "max_agent_calls": f"--max-agent-calls {calls}",
        "max_cost_usd": f"--max-cost-usd {spent * calls / max(1, made) + 0.01:.2f}",
    }.get(subject.stop.code, "")


def retry_reasons(subject: Subject, baseline: str, candidate: str) -> Iterator[Reason]:
    """A provider's faults meet both variants alike, so an excess may be the candidate's own."""
    (before, n), (after, m) = (_retried_share(subject, name) for name in (baseline, candidate))
    if after - before < subject.rules.max_pass_drop or not (n and m):
        return
    if (wilson(after, m).low or 0.0) > (wilson(before, n).high or 1.0):
        message = (
            f"{percent(after)} of {candidate}'s trials needed a retry and {percent(before)} of "
            f"{baseline}'s, so the retries may hide a fault of its own"
        )
        step = "fix the cause, or retry inside the agent as production would, and start a new run"
        yield Reason("unmeasured", "retried_more", message, step)


def _retried_share(subject: Subject, variant: str) -> tuple[float, int]:
    """With the number of trials. A rate limit is the run's own doing, and does not count."""
    column = subject.table.variants[variant]
    first = column.without_reruns(column.retried.at(column.retried["attempt"] == 1))
    trials = len(column.without_reruns(column.trials))
    faults = int((first["outcome"] != OUTCOME_CODES[Outcome.RATE_LIMITED]).sum())
    return faults / max(1, trials), trials


def health_reasons(subject: Subject, variant: str, tally: Tally) -> Iterator[Reason]:
    return (replace(reason, variant=variant) for reason in _health(subject, variant, tally))


def _health(subject: Subject, variant: str, tally: Tally) -> Iterator[Reason]:
    rules, tried = subject.policy.gate, int(tally.tried.sum())
    retry = subject.resume("--retry-errors") or "run those trials again"
    cut_short = subject.named(tally.cases_with(Mark.UNFINISHED, Mark.UNMEASURED))
    if _too_few_finished(tally, rules):
        message = (
            f"{variant} finished {tally.finished:,} of {count(tried, 'trial')}, "
            f"where {percent(rules.min_finished)} must: {_endings(subject, variant)}"
        )
        step = retry if tally.total(Mark.UNMEASURED) else _fix_the_agent(subject, variant)
        yield Reason("unmeasured", "too_few_finished", message, step, cut_short)
    elif (lost := (tally.tried > 0) & (tally.measured == 0)).any():
        cases = subject.named(lost)
        message = f"no trial of {some(cases)} could be measured for {variant}"
        yield Reason("unmeasured", "case_unmeasured", message, retry, cases)
    elif tally.finished < tried:
        message = f"{variant} did not finish {tried - tally.finished:,} of {count(tried, 'trial')}"
        again = retry if subject.has_agent and tally.total(Mark.UNMEASURED) else None
        yield Reason(
            "note", "unfinished", f"{message}: {_endings(subject, variant)}", again, cut_short
        )
    if retried := count_outcomes(subject.table.variants[variant].retried):
        endings = ", ".join(f"{n:,} {outcome}" for outcome, n in retried.items())
        yield Reason("note", "retried", f"attempts of {variant} that were retried: {endings}")
    if tally.check_errors:
        yield _check_errors(subject, variant, tally)
    for each in subject.table.variants[variant].caveats:
        yield Reason("unmeasured" if each.holds else "note", each.code, each.message, each.next)


def _check_errors(subject: Subject, variant: str, tally: Tally) -> Reason:
    cases = subject.named(tally.cases_with(Mark.ERRED, Mark.FAILED_AND_ERRED))
    message = f"a check gave no answer on {count(tally.check_errors, 'trial')} of {variant}"
    if tally.graded.any() and not too_many_check_errors(tally, subject.policy.gate):
        return Reason("note", "check_errors", f"{message}, which is allowed", cases=cases)
    step = "give each trial a result"
    if subject.has_agent:
        is_advised = subject.stop.code == "failures_in_a_row"  # the stop's reason names the resume
        lead = "if a resume does not help," if is_advised else f"{subject.resume()}, or"
        step = f"{lead} fix the check and regrade, or fix the agent and start anew"
    return Reason("unmeasured", "check_errors", message, step, cases)


def _endings(subject: Subject, variant: str) -> str:
    column = subject.table.variants[variant]
    counts = count_outcomes(column.without_reruns(column.trials))
    return ", ".join(f"{n:,} {outcome}" for outcome, n in counts.items() if outcome != "ok")
