"""The metrics that a policy can name, and the mistakes in one that show before anything runs."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from shiphold.errors import InputError
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.policy import MetricRule
from shiphold.suite.schema.suite_file import Settings
from shiphold.wording import suggest

ALL = "all"
"""The key of the budget that covers every case."""

HIGHER_IS_BETTER = {
    **dict.fromkeys(
        ("pass_rate", "success_rate", "answer_rate", "usage_reported_rate", "cache_hit_rate"), True
    ),
    **dict.fromkeys(
        (
            *("error_rate", "cost_usd", "cost_per_answer", "cost_per_success"),
            *(
                "tokens_total",
                "prompt_tokens_total",
                "completion_tokens_total",
                "tokens_per_answer",
            ),
            *("latency_mean", "latency_p50", "latency_p90", "latency_p95", "tool_calls_per_answer"),
        ),
        False,
    ),
}
"""Every built-in metric, with its direction."""

_Mistake = tuple[str, str]


def vet_rules(settings: Settings, path: Path) -> None:
    """For a policy without its cases."""
    for _, message in _in_rules(settings, checks=()):
        raise InputError(message, path)


def vet_policy(suite: Suite) -> None:
    checks = {check.name for check in suite.checks if check.name}
    if suite.settings.gate.metrics:
        checks |= {check.name for case in suite.cases for check in case.checks if check.name}
    for key, message in (*_in_rules(suite.settings, checks), *_against_cases(suite)):
        raise refuse_at(suite, message, key=key)


def _in_rules(settings: Settings, checks: Collection[str]) -> Iterator[_Mistake]:
    for rule in settings.gate.metrics:
        yield from (("gate", message) for message in _in_metric(rule, checks))
    named = [*HIGHER_IS_BETTER, *(rule.name for rule in settings.gate.metrics)]
    for name in settings.gate.trial_caps.keys() - set(named):
        yield "gate", f"`trial_caps` names no metric `{name}`. {suggest(name, named)}"
    for name in (name for budget in settings.budgets.values() for name in budget):
        if name not in HIGHER_IS_BETTER:
            yield (
                "budgets",
                f"there is no built-in metric `{name}`. {suggest(name, HIGHER_IS_BETTER)}",
            )


def _in_metric(rule: MetricRule, checks: Collection[str]) -> Iterator[str]:
    name, known = rule.name, HIGHER_IS_BETTER.get(rule.name)
    if known is not None:
        if rule.higher_is_better not in (None, known):
            yield f"for `{name}`, {'more' if known else 'less'} is better. Drop `higher_is_better`"
        if name in checks:
            yield f"`{name}` is both a built-in metric and a check. Rename the check"
    elif name not in checks and (
        near := get_close_matches(name, [*HIGHER_IS_BETTER, *checks], 1, 0.9)
    ):
        yield f"there is no metric `{name}`. Did you mean `{near[0]}`?"
    elif rule.max_drop is not None and rule.higher_is_better is None:
        yield f"`max_drop` needs to know which way `{name}` is better. Set `higher_is_better`"


def _against_cases(suite: Suite) -> Iterator[_Mistake]:
    settings = suite.settings
    if settings.gate.accept and not suite.absent_holdout:
        ids = {str(case.id) for case in suite.cases}
        for case in (str(each.case) for each in settings.gate.accept if str(each.case) not in ids):
            yield "gate", f"`accept` names no case `{case}`. {suggest(case, sorted(ids))}"
    if settings.budgets:
        categories = sorted({ALL, *(case.category for case in suite.cases if case.category)})
        for name in (name for name in settings.budgets if name not in categories):
            yield "budgets", f"no case has the category `{name}`. {suggest(name, categories)}"
