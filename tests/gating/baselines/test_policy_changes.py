import pytest

from shiphold.gating.baselines.policy_changes import changed, loosened_settings
from shiphold.suite.schema.policy import Accepted, MetricRule, Rules
from shiphold.suite.schema.suite_file import Settings

STRICT_AND_LOOSE = {
    "max_pass_drop": (0.05, 0.1),
    "tolerated_drop": (0, 0.01),
    "case_regression": (0.5, 0.9),
    "max_regressed_cases": (0, 1),
    "min_cases": (5, 2),
    "min_finished": (0.9, 0.5),
    "max_check_errors": (0, 0.1),
    "claim": ("population", "suite"),
    "flaky": ("keep", "exclude"),
    "accept": ((), (Accepted("c1", "intended"),)),
    "max_cost_increase": (0.1, None),
    "max_tokens_increase": (0, 0.1),
    "max_latency_increase": (0.1, 0.2),
    "max_tool_calls_increase": (0, None),
    "trial_caps": ({"cost_usd": 1}, {"cost_usd": 2}),
    "metrics": ((MetricRule("a", min=0.9),), (MetricRule("a", min=0.8),)),
    "aggregate": ("all", "majority"),
    "mode": ("block", "warn"),
    "uncalibrated_judges": ("exclude", "count"),
}


@pytest.mark.parametrize("key", Rules.__struct_fields__)
def test_every_rule_is_listed_when_loosened_and_not_when_tightened(key):
    strict, loose = (Settings(gate=Rules(**{key: value})) for value in STRICT_AND_LOOSE[key])
    assert len(list(loosened_settings(strict, loose))) == 1
    assert not list(loosened_settings(loose, strict))


def test_a_budget_is_loosened_in_the_direction_of_its_metric():
    strict = Settings(budgets={"all": {"cost_usd": 1, "cache_hit_rate": 0.8}})
    loose = Settings(budgets={"all": {"cost_usd": 2, "cache_hit_rate": 0.5}})
    assert len(list(loosened_settings(strict, loose))) == 2
    assert not list(loosened_settings(loose, strict))


def test_long_values_are_shown_where_they_differ():
    said = changed("key", ["x" * 500, "before"], ["x" * 500, "after"])
    assert "before" in said
    assert "after" in said
