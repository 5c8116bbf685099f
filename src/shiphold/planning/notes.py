"""What a plan leaves out, and what would keep its gate from shipping."""

from collections.abc import Iterator, Sequence

from shiphold.planning.history import History
from shiphold.planning.model import Note
from shiphold.planning.shape import MOST_ROUNDS, Shape
from shiphold.suite.schema.suite_file import Settings
from shiphold.wording import count, percent, some

_LIMITS = [f"max_{what}_increase" for what in ("cost", "tokens", "latency", "tool_calls")]


def on_shape(shape: Shape) -> Iterator[Note]:
    least, most = shape.calls(shape.repeats.min), shape.calls(shape.repeats.max)
    if shape.shrinkage < 1:
        applied = f"Each margin is applied at {percent(shape.shrinkage)} of its size"
        yield Note("margin_narrowed", f"{applied}, for the judges' errors. Drops are as judged.")
    if shape.cases < shape.fewest_cases:
        rule = "min_cases" if shape.cases < shape.rules.min_cases else "claim: population"
        needs = f"needs {shape.fewest_cases:,} cases, and there are {shape.cases:,}"
        yield Note("too_few_cases", f"No number of trials ships: `gate.{rule}` {needs}.")
    if not shape.affords(least):
        first = f"The first look needs {count(least, 'agent call')}"
        yield Note("cap_too_low", f"{first}, which the cap does not allow. Try --sample N.")
    if shape.affords(2 * most) and shape.max_calls and not shape.repeats.exact:
        ends = f"The ceiling of {count(shape.repeats.max, 'round')} ends the gate"
        yield Note("ceiling_binds", f"{ends} well within the budget. Try a higher --max-repeats.")
    if shape.repeats.max > MOST_ROUNDS and not shape.repeats.exact:
        yield Note("long_gate", f"Gates are followed for {MOST_ROUNDS:,} rounds, and then held.")


def on_policy(settings: Settings, price: float | None) -> Iterator[Note]:
    if settings.max_cost_usd and price is None:
        yield Note("no_price", "`max_cost_usd` is left out: no earlier run reports its costs.")
    rules = settings.gate
    limits = [name for name in _LIMITS if getattr(rules, name) is not None]
    limits += [f"max_drop of {rule.name}" for rule in rules.metrics if rule.max_drop is not None]
    if limits:
        yield Note("limits", f"Limits may need more trials than these: {some(limits)}.")
    bounds = {
        "threshold": settings.threshold is not None,
        "budgets": bool(settings.budgets),
        "gate.metrics": any((rule.min, rule.max) != (None, None) for rule in rules.metrics),
        "gate.flaky": rules.flaky == "exclude",
        "gate.accept": bool(rules.accept),
    }
    if unplanned := [f"`{name}`" for name, is_set in bounds.items() if is_set]:
        yield Note("not_simulated", f"The plan leaves out the effect of {some(unplanned)}.")


def on_history(history: History, variants: Sequence[str]) -> Iterator[Note]:
    if history.damaged:
        yield Note("damaged_runs", f"These runs could not be read: {some(history.damaged)}.")
    if not history.sources:
        return
    if not history.wins.any():
        yield Note("nothing_passes", "No earlier trial passed. A candidate like that never ships.")
    if new := [name for name in dict.fromkeys(variants) if not history.has(name)]:
        yield Note("new_variants", f"The baseline's cost and speed stand in for {some(new)}.")
