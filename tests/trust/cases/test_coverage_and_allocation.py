import subprocess

import numpy as np
import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.gating.declarations import declared_by
from shiphold.stats.one_look import OneLook, planned_effect
from shiphold.suite.load import load_suite
from shiphold.trust.cases.allocation import allocate
from shiphold.trust.cases.coverage import coverage_of

CASE = {"id": 1, "input": "a", "expect": "a"}
LISTED = {"source": "Help centre", "read_on": "2026-03-01", "entries": ["refund"]}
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


def test_planned_cells_leave_the_queue_and_a_monitored_mode_has_no_column(suite_of):
    modes = {"fact": {}, "slow": {"monitored_by": "the latency chart"}}
    entries = [{"id": "refund", "planned": {"fact": "May"}}, "delivery"]
    keys = {"failure_modes": modes, "coverage": LISTED | {"entries": entries}}
    found = coverage_of(suite_of({"expect": "a"}, **keys))
    assert (found.empty_cells, [(c.row, c.column) for c in found.queue]) == (
        2,
        [("delivery", "fact")],
    )
    assert (found.unchecked_modes, [*found.monitored_modes]) == (["fact"], ["slow"])
    entries[0]["planned"] = {"fcat": "May"}
    with pytest.raises(InputError, match="fcat"):
        suite_of({"expect": "a"}, **keys)


def git(project, *steps):
    for step in steps or (
        "init",
        "add .",
        "-c user.name=a -c user.email=a@example.com commit -m a",
    ):
        subprocess.run(["git", *step.split()], cwd=project.folder, capture_output=True, check=True)


def gap_of(project, name="s.yaml", **keys):
    path = project.write(name, {"agent": {"command": ["cat"]}, "cases": [CASE]} | keys)
    return declared_by(load_suite(path)).coverage_gap


@pytest.mark.parametrize("cases", [[CASE], "cases.yaml"])
def test_a_list_after_its_cases_withholds_coverage_until_somebody_vouches(project, cases):
    project.write("old/cases.yaml", [CASE])
    gap_of(project, "old/s.yaml", cases=cases)
    git(project)
    assert "came after" in gap_of(project, "old/s.yaml", cases=cases, coverage=LISTED)
    git(project)
    git(project, "mv old new")
    git(project)
    for word in ("TODO", None):
        assert gap_of(project, "new/s.yaml", cases=cases, coverage=LISTED | {"independence": word})
    with pytest.raises(InputError, match="independence: "):
        coverage_of(load_suite(project.folder / "new/s.yaml"))
    vouched = LISTED | {"independence": "Ann copied its headings"}
    assert gap_of(project, "new/s.yaml", cases=cases, coverage=vouched) is None


def test_a_list_that_came_first_needs_only_the_history_that_shows_it(project):
    project.write("s.yaml", {"agent": {"command": ["cat"]}})
    git(project)
    project.write("s.yaml", {"agent": {"command": ["cat"]}, "coverage": LISTED})
    git(project)
    assert gap_of(project, coverage=LISTED) is None
    git(project)
    assert gap_of(project, coverage=LISTED) is None
    git(project, "clone --no-local --depth 1 . shallow")
    assert "lacks the history" in gap_of(project, "shallow/s.yaml", coverage=LISTED)


def test_each_set_is_sized_by_its_own_arithmetic(suite):
    plan = allocate(suite)
    assert [(q.has, q.needs) for q in plan.error_finding.categories] == [(0, 3), (1, 10)]
    assert plan.sample_size == 385  # the textbook size for ±5 points
    assert [(q.has, q.needs) for q in plan.quality_estimate.categories] == [(1, 270), (0, 116)]
    assert plan.unassigned_cases == ["c3"]


def test_each_set_has_its_own_paired_change(suite_of, project):
    hard = [{"input": x, "expect": "a", "set": "error_finding"} for x in "ab"]
    usual = [{"input": "c", "expect": "c", "set": "quality_estimate"}] * 3
    variants = [{"name": "old"}, {"name": "new", "params": {"b": "a"}}]
    suite = suite_of(*hard, *usual, variants=variants)
    [change] = shiphold.gate(suite.path, repeats=2, out=project.folder / "run").comparisons
    found = {
        name: (s.cases, s.gains, s.losses, s.bootstrap.value) for name, s in change.sets.items()
    }
    assert found == {"error_finding": (2, 1, 0, 0.5), "quality_estimate": (3, 0, 0, 0)}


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
