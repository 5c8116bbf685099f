"""What a gate will take, and what a budget can settle."""

from collections.abc import Callable, Iterable, Iterator

from shiphold.planning.margin import HOLDS
from shiphold.planning.model import Amount, Forecast, Plan
from shiphold.render.sheet import Grid, Panel, Row, Sheet, Statement
from shiphold.wording import count, dollars, some

_HEADER = ("candidate", "ship", "hold", "block", "agent calls", "cost", "minutes")


def sheet(plan: Plan) -> Sheet:
    def said(lines: Iterable[str]) -> Panel:
        return Panel(None, [*map(Statement, lines)])

    legend = "Typical amounts, and in brackets what 9 gates in 10 stay within."
    panels = [
        said(_basis(plan)),
        Panel(None, [Grid([_HEADER, *_rows(plan)], legend)]),
        said(note.message for note in plan.notes),
        said(_findings(plan)),
        said(f"  {line}" for line in plan.suite_lines),
    ]
    return Sheet(plan.suite, _facts(plan), panels)


def _facts(plan: Plan) -> str:
    repeats, cost = plan.repeats, plan.caps.max_cost_usd
    size = f"{count(plan.cases, 'case')} × {count(len(plan.candidates) + 1, 'variant')}"
    rounds = ("" if repeats.exact else f"{repeats.min} to ") + count(repeats.max, "round")
    ceiling = count(plan.ceiling_calls, "agent call") + (f" and {dollars(cost)}" if cost else "")
    return f"{size}, {rounds}, up to {ceiling}; margin {_points(plan.margin)}"


def _basis(plan: Plan) -> Iterator[str]:
    if basis := plan.basis:
        trials = f"{count(basis.trials, 'trial')} of {basis.cases:,} of the cases"
        yield f"From {trials} ({basis.success_rate:.0%} succeeded) in {some(basis.sources, 2)}."
        return
    yield "No earlier run, so every case is taken to pass half the time: the hardest to gate."
    if plan.steady_margin and plan.steady_margin != plan.recommended_margin:
        yield f"An agent that passes 97% of the time could settle {_points(plan.steady_margin)}."
    yield "For your agent's own figures, plan again after `shiphold run` with `--repeats 2`."


def _rows(plan: Plan) -> Iterator[Row]:
    yield _row("unchanged", plan.unchanged)
    yield _row(f"{_points(plan.worse.drop)} worse", plan.worse)
    if plan.unchanged.hold > HOLDS and plan.needed:
        yield _row("unchanged, no ceiling", plan.without_ceiling)
    if (best := plan.at_recommended_margin) and best.margin != plan.margin:
        yield _row(f"unchanged, margin {_points(best.margin)}", best)


def _row(label: str, forecast: Forecast) -> Row:
    return (
        label,
        *(f"{chance:.0%}" for chance in (forecast.ship, forecast.hold, forecast.block)),
        _amount(forecast.agent_calls, "{:,.0f}".format),
        _amount(forecast.cost_usd, dollars),
        _amount(forecast.minutes, _minutes),
    )


def _amount(amount: Amount | None, show: Callable[[float], str]) -> str:
    return "unknown" if amount is None else f"{show(amount.typical)} ({show(amount.p90)})"


def _minutes(minutes: float) -> str:
    return "<0.1" if minutes < 0.1 else f"{minutes:,.{1 if minutes < 10 else 0}f}"


def _findings(plan: Plan) -> Iterator[str]:
    if drop := plan.detectable_drop:
        yield f"This gate blocks a drop of {_points(drop)} or more at least 8 times in 10."
    else:
        yield "This gate blocks no drop as often as 8 times in 10."
    margin = f"The margin of {_points(plan.margin)}"
    if plan.unchanged.hold <= HOLDS:
        yield f"{margin} is within reach, and can stay."
    elif needed := plan.needed:
        cost = "" if needed.cost_usd is None else f" ({dollars(needed.cost_usd)})"
        calls = count(needed.agent_calls, "agent call")
        yield f"{margin} needs a ceiling of {count(needed.rounds, 'round')} and {calls}{cost}."
    else:
        yield f"{margin} is out of reach."
    if plan.recommended_margin:
        yield "The narrowest margin at which this budget safely ships 9 unchanged agents in 10:"
    else:
        yield "With these cases and this budget, no margin up to 50 points ships 9 times in 10."


def _points(share: float) -> str:
    return f"{share * 100:.3g} point{'' if share == 0.01 else 's'}"
