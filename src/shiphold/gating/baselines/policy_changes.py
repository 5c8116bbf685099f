"""The ways in which a suite's settings ask less of a candidate than they did.

A key is listed whenever it changes, unless a table here says which way is stricter.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from os.path import commonprefix
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.records.manifest import Policy
from shiphold.suite.policy import HIGHER_IS_BETTER
from shiphold.suite.schema.policy import MetricRule, Rules
from shiphold.suite.schema.suite_file import RepeatRange, Settings
from shiphold.wording import clip

_SHOWN, _LEAD_IN = 120, 40

_IsStricter = Callable[[Any, Any], bool]
"""Takes the earlier value, and then today's."""


def _lower(then: float | None, now: float | None) -> bool:
    return then is None or (now is not None and now <= then)


def _higher(then: float | None, now: float | None) -> bool:
    return then is None or (now is not None and now >= then)


def _becomes(strict: object) -> _IsStricter:
    return lambda _, now: now == strict


def _more_repeats(then: int | RepeatRange | None, now: int | RepeatRange | None) -> bool:
    then, now = then or RepeatRange(), now or RepeatRange()
    if isinstance(then, int) or isinstance(now, int):
        return isinstance(then, int) and isinstance(now, int) and now >= then
    return now.min >= then.min and (now.max == then.max or (now.max or 0) > (then.max or math.inf))


def _bound_on(metric: str) -> _IsStricter:
    directions = {True: _higher, False: _lower, None: operator.eq}
    return directions[HIGHER_IS_BETTER.get(metric)]


_RULES: dict[str, _IsStricter] = {
    **dict.fromkeys(("max_pass_drop", "tolerated_drop", "case_regression"), _lower),
    **dict.fromkeys(("max_regressed_cases", "max_check_errors"), _lower),
    **dict.fromkeys(("max_cost_increase", "max_tokens_increase"), _lower),
    **dict.fromkeys(("max_latency_increase", "max_tool_calls_increase"), _lower),
    **dict.fromkeys(("min_cases", "min_finished"), _higher),
    "claim": _becomes("population"),
    "flaky": _becomes("keep"),
    "aggregate": _becomes("all"),
    "mode": _becomes("block"),
    "uncalibrated_judges": _becomes("exclude"),
}
_METRIC: dict[str, _IsStricter] = {"min": _higher, "max": _lower, "max_drop": _lower}
_SETTINGS: dict[str, _IsStricter] = {
    **dict.fromkeys(("timeout", "max_attempts", "max_baseline_age_days"), _lower),
    "repeats": _more_repeats,
    "isolate": _becomes(True),
}
_NO_POLICY = (
    *("concurrency", "max_calls_per_minute", "stop_after", "secrets_env"),
    *("max_cost_usd", "max_agent_calls"),
)
"""These can cut a run short, and never make one ship."""


def loosened_settings(then: Settings, now: Settings) -> Iterator[str]:
    """`sources`, `hooks`, `judge` and `simulators` are left to a caller that knows more of them."""
    yield from loosened_policy(Policy.of(then), Policy.of(now))
    elsewhere = ("gate", "budgets", "threshold", "sources", "hooks", "judge", "simulators")
    yield from _keys("", then, now, _SETTINGS, (*elsewhere, *_NO_POLICY))


def loosened_policy(then: Policy, now: Policy) -> Iterator[str]:
    yield from _keys("gate.", then.gate, now.gate, _RULES, ("accept", "metrics", "trial_caps"))
    yield from _accepted(then.gate, now.gate)
    yield from _metrics(then.gate, now.gate)
    yield from _bounds("gate.trial_caps.", then.gate.trial_caps, now.gate.trial_caps)
    for category, budget in then.budgets.items():
        yield from _bounds(f"budgets.{category}.", budget, now.budgets.get(category, {}))
    yield from _keys("", then, now, {"threshold": _higher}, ("gate", "budgets", "seed"))


def changed(key: str, then: object, now: object) -> str:
    was, today = _where_they_differ(values.show(then), values.show(now))
    if was == today:
        return f"`{key}` changed."
    if now is None:
        return f"`{key}` was removed; it was {was}."
    return (
        f"`{key}` was set to {today}." if then is None else f"`{key}` went from {was} to {today}."
    )


def _where_they_differ(*texts: str) -> list[str]:
    alike = len(commonprefix(texts))  # noqa: RUF071 (these are no paths)
    if alike > _SHOWN - _LEAD_IN:
        texts = tuple(f"…{text[alike - _LEAD_IN :]}" for text in texts)
    return [clip(text, _SHOWN) for text in texts]


def _keys(
    prefix: str, then: Struct, now: Struct, known: Mapping[str, _IsStricter], aside: tuple[str, ...]
) -> Iterator[str]:
    for key in (key for key in then.__struct_fields__ if key not in aside):
        was, today = getattr(then, key), getattr(now, key)
        if was != today and not known.get(key, operator.eq)(was, today):
            yield changed(prefix + key, was, today)


def _bounds(prefix: str, then: Mapping[str, float], now: Mapping[str, float]) -> Iterator[str]:
    for metric, was in then.items():
        if not _bound_on(metric)(was, now.get(metric)):
            yield changed(prefix + metric, was, now.get(metric))


def _accepted(then: Rules, now: Rules) -> Iterator[str]:
    before = {str(entry.case) for entry in then.accept}
    for entry in (entry for entry in now.accept if str(entry.case) not in before):
        yield f"A regression of case {entry.case} is now accepted: {entry.reason}"


def _metrics(then: Rules, now: Rules) -> Iterator[str]:
    for was in then.metrics:
        namesakes = [rule for rule in now.metrics if rule.name == was.name]
        gone = [f"The rule on `{was.name}` was removed from `gate.metrics`."]
        yield from min((_loosened(was, rule) for rule in namesakes), key=len, default=gone)
    added = {rule.name for rule in now.metrics} - {rule.name for rule in then.metrics}
    if added and now.aggregate == "majority":
        yield f"New rules can outvote the others in `gate.metrics`: {', '.join(sorted(added))}."


def _loosened(then: MetricRule, now: MetricRule) -> list[str]:
    aside = ("higher_is_better",) if then.higher_is_better is None else ()
    return list(_keys(f"gate.metrics.{then.name}.", then, now, _METRIC, aside))
