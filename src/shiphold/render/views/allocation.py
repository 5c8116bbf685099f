"""The size of the two sets of cases, with the arithmetic."""

from collections.abc import Iterator

from shiphold.render.sheet import UNKNOWN, Grid, Panel, Row, Sheet, Statement
from shiphold.render.views.screening import left_out
from shiphold.trust.cases.allocation import FOR_A_CATEGORY, FOR_A_SIMPLE_ONE, Allocation, SetSize
from shiphold.wording import count, percent, some


def sheet(plan: Allocation) -> Sheet:
    finding, quality = plan.error_finding, plan.quality_estimate
    rule = f"{FOR_A_CATEGORY} cases for a category and {FOR_A_SIMPLE_ONE} for a simple one"
    panels = [
        Panel(
            "Error-finding set: not a quality estimate",
            [Statement(f"{rule}: {finding.needs:,}."), _grid(finding), _effect(finding, plan)],
        ),
        Panel("Quality-estimate set", [_arithmetic(plan), _grid(quality), _effect(quality, plan)]),
        Panel(None, [*_notes(plan), *left_out(plan.omissions)]),
    ]
    facts = f"needs {finding.needs:,} error-finding and {quality.needs:,} quality-estimate cases"
    return Sheet(plan.suite, facts, panels)


def _arithmetic(plan: Allocation) -> Statement:
    p, h = plan.pass_rate, plan.half_width
    return Statement(
        f"To know a rate near {percent(p)} to ±{h * 100:g} points with 95% confidence: "
        f"1.96² × {p:g} × {1 - p:g} / {h:g}² = {plan.sample_size:,}, divided by share of traffic "
        f"and rounded up: {plan.quality_estimate.needs:,}."
    )


def _grid(size: SetSize) -> Grid:
    has_shares = any(quota.weight is not None for quota in size.categories)
    rows: list[Row] = [("category", "share" * has_shares, "needs", "has", "to write")]
    for quota in size.categories:
        share = UNKNOWN * has_shares if quota.weight is None else percent(quota.weight)
        numbers = (quota.needs, quota.has, quota.lacks)
        rows.append((quota.category, share, *(UNKNOWN if n is None else f"{n:,}" for n in numbers)))
    return Grid(rows)


def _effect(size: SetSize, plan: Allocation) -> Statement:
    filled = f"{size.detectable_effect_if_filled * 100:.1f} points with {size.needs:,} cases"
    effect = size.detectable_effect
    today = "" if effect is None else f", and {effect * 100:.1f} with today's {size.has:,}"
    return Statement(
        f"Detectable effect at {count(plan.repeats, 'repeat')} and 80% power: {filled}{today}."
    )


def _notes(plan: Allocation) -> Iterator[Statement]:
    if unknown := [q.category for q in plan.quality_estimate.categories if q.needs is None]:
        yield Statement(f"No share of traffic is known for {some(unknown)}. Give each a `share`.")
    if (covered := plan.traffic_covered) and covered < 0.9:
        yield Statement(f"The shares add up to {percent(covered)}: the estimate is of that part.")
    if cases := plan.unassigned_cases:
        yield Statement(
            f"{count(len(cases), 'case')} in neither count, for want of a `set` or a `category`: "
            f"{some(cases)}."
        )
