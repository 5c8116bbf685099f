"""Rulings on bounds, as the scorecard gives them."""

from collections.abc import Iterator

from shiphold.records.manifest import Policy
from shiphold.records.marks import Tally
from shiphold.scorecard.bounds import bounds_of
from shiphold.scorecard.model import BoundResult, Comparison, Effect, Reason, VariantScore
from shiphold.scorecard.weighing.rulings import Ruling
from shiphold.wording import count, percent, quantity, signed_percent

NOTABLE_INCREASE = 0.2
NOTABLE_DELAY_MS = 100
"""The time of a very fast agent is mostly the machine's noise."""
_CODES = {
    "threshold": "below_threshold",
    "limit": "limit_exceeded",
    "budget": "over_budget",
    "metric": "metric_failed",
}


def result_of(ruling: Ruling, variant: str, *, last: bool) -> BoundResult:
    """Before the `last` round, an absolute bound is broken only once its whole interval is."""
    bound, standing = ruling.bound, ruling.standing
    return BoundResult(
        variant=variant,
        source=bound.source,
        metric=bound.metric,
        category=bound.category,
        kind=bound.kind,
        line=bound.line,
        standing=("broken" if last else "open") if standing == "beyond" else standing,
        outvoted=ruling.is_outvoted,
        value=ruling.value,
        baseline=ruling.baseline,
        change=ruling.change(),
        approximate=ruling.is_approximate,
        missing=ruling.missing,
        left_out=ruling.left_out,
    )


def bound_reasons(results: list[BoundResult], tally: Tally, more: str | None) -> Iterator[Reason]:
    """`more` is the step that would bring more trials."""
    for result in results:
        if result.standing == "unmeasured":
            yield from _unmeasured(result, tally)
        elif result.standing == "met":
            continue
        elif result.outvoted:
            yield Reason("note", "outvoted", f"outvoted, so not blocking: {_statement(result)}")
        else:
            effect: Effect = "block" if result.standing == "broken" else "undecided"
            code = _CODES[result.source] if effect == "block" else "bound_open"
            yield Reason(effect, code, _statement(result), None if effect == "block" else more)


def unbounded_rises(
    comparisons: list[Comparison], variants: dict[str, VariantScore], policy: Policy
) -> Iterator[Reason]:
    """A dearer or slower candidate is a finding, also where nothing limits it."""
    bounded = {bound.metric.partition("_")[0] for bound in bounds_of(policy)}
    for each in comparisons:
        was, now = (variants[v].counters["latency_ms"] for v in (each.baseline, each.candidate))
        watched = [("cost", "cost_usd", "costs_more", "costs {} more")]
        if was and now and now.mean - was.mean > NOTABLE_DELAY_MS:
            watched.append(("latency", "latency_ms", "slower", "takes {} longer"))
        for kind, counter, code, words in watched:
            rise = each.operations[counter]
            if rise.value and (rise.low or 0) > NOTABLE_INCREASE and kind not in bounded:
                message = f"a trial of {each.candidate} {words.format(percent(rise.value))}"
                limit = f"max_{kind}_increase: {NOTABLE_INCREASE}"
                step = f"to block such a change, set `gate: {{{limit}}}`"
                yield Reason("note", code, message, step, variant=each.candidate)


def _subject(result: BoundResult) -> str:
    within = f" in {result.category}" if result.category else ""
    return f"{'the pass rate' if result.metric == 'pass_rate' else result.metric}{within}"


def _statement(result: BoundResult) -> str:
    name, value = result.metric, quantity(result.metric, result.value.value)
    if result.kind in ("min", "max"):
        side, noun = ("below", "floor") if result.kind == "min" else ("above", "ceiling")
        noun = noun if result.source == "metric" else result.source
        line = quantity(name, result.line)
        return f"{_subject(result)} of {result.variant} is {value}, {side} its {noun} of {line}"
    line = (
        signed_percent(result.line)
        if result.kind == "max_increase"
        else quantity(name, result.line)
    )
    allowed = f"limit of {line}" if result.kind == "max_increase" else f"allowed drop of {line}"
    verb = "is beyond" if result.standing == "broken" else "is not yet shown to be within"
    moved = f"from {quantity(name, result.baseline)} to {value}"
    return f"{_subject(result)} went {moved}, which {verb} the {allowed}"


def _unmeasured(result: BoundResult, tally: Tally) -> Iterator[Reason]:
    if result.left_out:
        line, trials = quantity(result.metric, result.line), count(result.left_out, "trial")
        message = (
            f"{_subject(result)} of {result.variant} keeps to {line} "
            f"only by leaving out {trials} with no result"
        )
        yield Reason("unmeasured", "threshold_unproven", message, "fix what kept them from one")
    elif tally.graded.any():  # otherwise the reason is that nothing was graded
        known = result.value.value is not None and result.missing
        where = f"by {count(result.missing, 'trial')}" if known else "at all"
        message = f"{_subject(result)} has a bound, but was not reported {where}"
        step = "have the agent or a check report it on every trial, or remove the bound"
        yield Reason("unmeasured", "metric_missing", message, step)
