"""A judge's preference between two variants."""

from collections.abc import Iterator

from shiphold.render.sheet import Grid, Panel, Sheet, Statement, rate_cell
from shiphold.trust.preferences import Pairwise
from shiphold.wording import count, dollars


def sheet(result: Pairwise) -> Sheet:
    judge, cost = result.judge, result.judge_cost_usd
    facts = (
        *(count(result.cases, "case"), count(result.pairs, "pair")),
        *(
            count(result.judge_calls, "judge call"),
            "cost unknown" if cost is None else dollars(cost),
        ),
    )
    rates = {
        f"{result.candidate} wins": result.win_rate,
        "tie": result.tie_rate,
        f"{result.baseline} wins": result.loss_rate,
        "chose the one shown first": result.first_place_rate,
        "agreed in both orders": result.consistency,
    }
    grid = Grid([("", "rate"), *((name, rate_cell(rate)) for name, rate in rates.items())])
    panel = Panel(None, [grid, *_statements(result)])
    return Sheet(f"{judge.id}@{judge.version}", ", ".join(facts), [panel])


def _statements(result: Pairwise) -> Iterator[Statement]:
    first = result.first_place_rate
    if first.low is not None and first.high is not None and not first.low <= 0.5 <= first.high:
        place = "first" if first.low > 0.5 else "second"
        text = f"the judge favours the answer shown {place}. Orders that disagree count as a tie"
        yield Statement(text, "BIAS", "open")
    if result.errors:
        text = f"the rates leave out {count(result.errors, 'pair')}, such as {result.first_error}"
        yield Statement(text, "ERROR", "bad")
    if result.forfeits:
        yield Statement(
            f"In {count(result.forfeits, 'pair')} an agent did not finish, and so lost."
        )
    if result.unmeasured:
        yield Statement(f"Left out: {count(result.unmeasured, 'trial')} that one side lacks.")
    if not result.agent_models:
        yield Statement("The run names no model, so the judge may be of the agent's own family.")
