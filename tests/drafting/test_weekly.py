from collections import Counter

import pytest

import shiphold
from shiphold import InputError
from shiphold.drafting.weekly import draft_week
from shiphold.suite.load import load_suite
from tests.drafting.shop import cases_of, imported, refund
from tests.in_process import project as project


def week(day, first, **fields):
    kinds = ["usual"] * 21 + ["some"] * 6 + ["rare"] * 3
    return [
        refund(n, task_id=n, category=kind, timestamp=f"{day}T12:00:00Z", **fields)
        for n, kind in enumerate(kinds, first)
    ]


ROWS = week("2026-03-29", 100) + week("2026-03-30", 200)


def test_the_latest_week_is_sampled_by_share_into_a_suite_of_the_replay_layer(project):
    imported(project, ROWS, max_cost_usd=3, threshold=0.9)
    result = project.shiphold("cases", "weekly", "suite.yaml", "--size", 10)
    assert "10 new cases from 30 traces of 2026-W14" in result.stdout
    suite = load_suite(project.folder / "suite.replay.yaml")
    assert Counter(case.category for case in suite.cases) == {"usual": 7, "some": 2, "rare": 1}
    assert all(case.id >= "task-200" and "2026-W14" in case.tags for case in suite.cases)
    settings = suite.settings
    assert (settings.layer, settings.max_cost_usd, settings.threshold) == ("replay", 3, None)
    card = shiphold.run(suite.path, out=project.folder / "run")
    assert {each.name: each.status for each in card.safeguards}["data_traced"] == "met"
    assert card.variants["default"].quality is None


def test_weeks_add_up_and_a_week_is_added_once(project):
    suite = imported(project, ROWS, layer="replay")
    added = [len(draft_week(suite, week=w, size=4).added) for w in ("2026-W13", None, "2026-03-24")]
    assert (added, len(cases_of(suite))) == ([4, 4, 0], 8)


def test_the_seed_decides_the_sample_and_the_order_of_the_export_does_not(project):
    def sample(name, rows, seed):
        own = type(project)(project.folder / name)
        return {case.id for case in draft_week(imported(own, rows, seed=seed), size=4).added}

    assert sample("a", ROWS, 1) == sample("b", ROWS[::-1], 1) != sample("c", ROWS, 2)


def test_a_week_with_expected_outcomes_estimates_quality(project):
    suite = imported(project, week("2026-03-30", 1, expected_actions=["refund"]))
    card = shiphold.run(draft_week(suite, size=10).path, out=project.folder / "run")
    assert card.variants["default"].quality.value == pytest.approx(1)


@pytest.mark.parametrize(
    ("rows", "week", "message"),
    [
        ([refund(1)], None, "--map started=COLUMN"),
        (ROWS, "2026-W20", "no imported trace started in 2026-W20"),
        (ROWS, "last", "is no week such as"),
    ],
)
def test_a_week_that_is_not_there_is_refused(project, rows, week, message):
    with pytest.raises(InputError, match=message):
        draft_week(imported(project, rows), week=week)
    assert not (project.folder / "suite.replay.yaml").exists()
