import subprocess

import numpy as np
import pytest

from shiphold.errors import InputError
from shiphold.stats.one_look import OneLook, planned_effect
from shiphold.trust.cases.allocation import allocate
from shiphold.trust.cases.coverage import coverage_of

DECLARED = {
    "categories": {
        "hours": {"share": 0.7, "simple": True, "worth": "low"},
        "refunds": {"share": 0.3, "worth": "high", "cost_of_failure": {"action": "critical"}},
    },
    "failure_modes": {"fact": {"checks": ["expect"]}, "action": {}},
    "coverage": {
        "source": "Help centre",
        "read_on": "2026-03-01",
        "entries": [{"id": "opening", "not_applicable": {"action": "None"}}, "refund", "delivery"],
    },
}
CASES = [
    {"category": "hours", "set": "quality_estimate", "covers": ["opening"], "followups": ["And?"]},
    {"category": "refunds", "set": "error_finding", "covers": ["refund", "refund"]},
    {"category": "refunds", "covers": ["delivery"], "provenance": {"synthetic": True}},
    {"category": "refunds"},
]


@pytest.fixture
def suite(suite_of):
    return suite_of(*({"expect": "a", "failure_modes": ["fact"], **c} for c in CASES), **DECLARED)


def test_coverage_counts_every_cell_with_the_emptiest_rows_first(suite):
    found = coverage_of(suite)
    assert [(cell.row, cell.cases) for cell in found.entries] == [
        *[("delivery", 0), ("delivery", 0), ("refund", 1), ("refund", 0)],
        *[("opening", 1), ("opening", 0)],
    ]
    assert [(c.row, c.column) for c in found.situations if c.cases] == [("hours", "multi_turn")]
    assert (found.empty_cells, found.unplaced_cases) == (3 + 13, ["c3"])
    assert found.unchecked_modes == ["action"]


def test_the_queue_starts_with_the_costliest_failure(suite):
    queue = [(cell.row, cell.column) for cell in coverage_of(suite).queue]
    assert queue[:3] == [("delivery", "action"), ("refund", "action"), ("refunds", "unanswerable")]
    assert queue[-1][0] == "hours"


def test_coverage_is_refused_without_an_outside_source(suite_of):
    with pytest.raises(InputError, match="no `coverage` list"):
        coverage_of(suite_of({"expect": "a"}))


@pytest.mark.parametrize("is_late", [False, True])
def test_a_list_that_was_committed_after_the_cases_is_noted(suite_of, project, is_late):
    def commit(**keys):
        suite = suite_of({"expect": "a"}, **keys)
        for step in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m a"):
            subprocess.run(["git", *step.split()], cwd=project.folder, capture_output=True)
        return suite

    listed = {"source": "Help centre", "read_on": "2026-03-01", "entries": ["refund"]}
    commit(**({} if is_late else {"coverage": listed | {"read_on": "2026-01-01"}}))
    assert coverage_of(commit(coverage=listed)).follows_cases == is_late


def test_each_set_is_sized_by_its_own_arithmetic(suite):
    plan = allocate(suite)
    assert [(q.has, q.needs) for q in plan.error_finding.categories] == [(0, 3), (1, 10)]
    assert plan.sample_size == 385  # the textbook size for ±5 points
    assert [(q.has, q.needs) for q in plan.quality_estimate.categories] == [(1, 270), (0, 116)]
    assert plan.unassigned_cases == ["c3"]


def test_an_unknown_share_gives_no_quota(suite_of):
    quality = allocate(suite_of({"expect": "a", "category": "x"}), half_width=0.1).quality_estimate
    assert (quality.needs, quality.categories[0].needs) == (97, None)
    assert quality.detectable_effect is None


@pytest.mark.parametrize(("cases", "repeats", "rate"), [(30, 5, 0.5), (385, 3, 0.8), (200, 1, 0.5)])
def test_the_planned_effect_is_detected_about_eight_times_in_ten(cases, repeats, rate):
    drop, trials = planned_effect(cases, repeats, rate, alpha=0.025), np.full(cases, repeats)
    draw = np.random.default_rng(0).binomial
    looks = [
        OneLook(draw(trials, rate), trials, draw(trials, rate - drop), trials, alpha=0.025)
        for _ in range(600)
    ]
    assert 0.74 < np.mean([look.exceeds(0) for look in looks]) < 0.87


@pytest.mark.parametrize(
    ("command", "line"),
    [("allocate", "1.96² × 0.5 × 0.5 / 0.05² = 385"), ("coverage", "From Help centre, read on")],
)
def test_the_commands_show_their_working(suite, project, command, line):
    ran = project.shiphold("cases", command, suite.path)
    assert ran.status == 0
    assert line in ran.stdout
