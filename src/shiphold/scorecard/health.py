"""Whether a variant was measured well enough for its figures to mean anything."""

from collections.abc import Iterator

from shiphold.records.marks import Mark, Tally
from shiphold.records.table import count_outcomes
from shiphold.scorecard.model import Effect, Reason
from shiphold.scorecard.subject import Subject
from shiphold.suite.schema import Rules
from shiphold.wording import count, percent, some

_RAISE = {"max_agent_calls": "--max-agent-calls N", "max_cost_usd": "--max-cost-usd DOLLARS"}


def too_many_check_errors(tally: Tally, rules: Rules) -> bool:
    return tally.check_errors > rules.max_check_errors * tally.finished + 1e-9


def stop_reasons(subject: Subject, *, enough: bool) -> Iterator[Reason]:
    """A run that broke off is unmeasured. One that met a cap is so only without `enough` rounds."""
    stop = subject.stop
    if stop.code != "finished":
        effect: Effect = "note" if stop.planned and enough else "unmeasured"
        options = "--retry-errors" if stop.code == "failures_in_a_row" else cap_option(subject)
        step = None if effect == "note" else subject.resume(options)
        yield Reason(effect, stop.code, stop.message, step)


def cap_option(subject: Subject) -> str:
    """The option that raises the cap at which the run stopped, if it did."""
    return _RAISE.get(subject.stop.code, "")


def health_reasons(subject: Subject, variant: str, tally: Tally) -> Iterator[Reason]:
    rules, tried = subject.policy.gate, int(tally.tried.sum())
    retry = subject.resume("--retry-errors") or "run those trials again"
    cut_short = subject.named(tally.cases_with(Mark.UNFINISHED, Mark.UNMEASURED))
    if tally.finished < rules.min_finished * tried - 1e-9 or (tried and not tally.finished):
        message = (
            f"{variant} finished {tally.finished:,} of {count(tried, 'trial')}, "
            f"where {percent(rules.min_finished)} must: {_endings(subject, variant)}"
        )
        step = retry if tally.total(Mark.UNMEASURED) else "fix the agent, then start a new run"
        yield Reason("unmeasured", "too_few_finished", message, step, cut_short)
    elif (lost := (tally.tried > 0) & (tally.measured == 0)).any():
        cases = subject.named(lost)
        message = f"no trial of {some(cases)} could be measured for {variant}"
        yield Reason("unmeasured", "case_unmeasured", message, retry, cases)
    elif tally.finished < tried:
        message = f"{variant} did not finish {tried - tally.finished:,} of {count(tried, 'trial')}"
        again = retry if subject.run and tally.total(Mark.UNMEASURED) else None
        yield Reason(
            "note", "unfinished", f"{message}: {_endings(subject, variant)}", again, cut_short
        )
    if tally.check_errors:
        yield _check_errors(subject, variant, tally)


def _check_errors(subject: Subject, variant: str, tally: Tally) -> Reason:
    cases = subject.named(tally.cases_with(Mark.ERRED, Mark.FAILED_AND_ERRED))
    message = f"a check gave no answer on {count(tally.check_errors, 'trial')} of {variant}"
    if tally.graded.any() and not too_many_check_errors(tally, subject.policy.gate):
        return Reason("note", "check_errors", f"{message}, which is allowed", cases=cases)
    step = "give each trial a result"
    if subject.run:
        step = f"{subject.resume()}, or fix the check and run shiphold regrade on the same run"
    return Reason("unmeasured", "check_errors", message, step, cases)


def _endings(subject: Subject, variant: str) -> str:
    column = subject.table.variants[variant]
    counts = count_outcomes(column.without_reruns(column.trials))
    return ", ".join(f"{n:,} {outcome}" for outcome, n in counts.items() if outcome != "ok")
