"""The metrics that a policy can name, and the mistakes in one that show before anything runs."""

from collections.abc import Collection

from shiphold.formats.documents import Document, reopened
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.policy import MetricRule
from shiphold.suite.schema.suite_file import Settings
from shiphold.wording import nearest, suggest

ALL = "all"
"""The key of the budget that covers every case."""

_GOODS = ("pass_rate", "success_rate", "answer_rate", "usage_reported_rate", "cache_hit_rate")
_COSTS = (
    *("error_rate", "cost_usd", "cost_per_answer", "cost_per_success"),
    *("tokens_total", "prompt_tokens_total", "completion_tokens_total", "tokens_per_answer"),
    *("latency_mean", "latency_p50", "latency_p90", "latency_p95", "tool_calls_per_answer"),
)
HIGHER_IS_BETTER = {name: name in _GOODS for name in (*_GOODS, *_COSTS)}
"""Every built-in metric, with its direction."""


def vet_rules(document: Document, settings: Settings, checks: Collection[str] = ()) -> None:
    """What can be said of a policy without its cases. `checks` are the names of checks."""
    for index, rule in enumerate(settings.gate.metrics):
        if mistake := _mistake_in(rule, checks):
            raise document.refuse(mistake, "gate", "metrics", index)
    named = [*HIGHER_IS_BETTER, *(rule.name for rule in settings.gate.metrics)]
    document.require_known("metric", settings.gate.trial_caps, named, "gate", "trial_caps")
    for category, budget in settings.budgets.items():
        document.require_known("built-in metric", budget, HIGHER_IS_BETTER, "budgets", category)


def vet_policy(suite: Suite) -> None:
    document, settings = reopened(suite.path), suite.settings
    checks = (*suite.checks, *(check for case in suite.cases for check in case.checks))
    vet_rules(document, settings, {check.name for check in checks if check.name})
    if settings.gate.accept and not suite.absent_holdout:
        accepted = [str(each.case) for each in settings.gate.accept]
        ids = dict.fromkeys(str(case.id) for case in suite.cases)
        document.require_known("case", accepted, ids, "gate", "accept")
    if settings.budgets:
        categories = sorted({ALL, *(case.category for case in suite.cases if case.category)})
        for name in (name for name in settings.budgets if name not in categories):
            message = f"no case has the category `{name}`. {suggest(name, categories)}"
            raise document.refuse(message, "budgets", name)


def _mistake_in(rule: MetricRule, checks: Collection[str]) -> str | None:
    name, known = rule.name, HIGHER_IS_BETTER.get(rule.name)
    if known is not None:
        if rule.higher_is_better not in (None, known):
            return f"for `{name}`, {'more' if known else 'less'} is better. Drop `higher_is_better`"
        if name in checks:
            return f"`{name}` is both a built-in metric and a check. Rename the check"
    elif name not in checks and (near := nearest(name, [*HIGHER_IS_BETTER, *checks], 0.9)):
        return f"there is no metric `{name}`. Did you mean `{near}`?"
    elif rule.max_drop is not None and rule.higher_is_better is None:
        return f"`max_drop` needs to know which way `{name}` is better. Set `higher_is_better`"
    return None
