import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.errors import InputError
from shiphold.records.evidence.calibration import Confusion
from shiphold.render import sheet_text
from shiphold.render.views.calibration import sheet
from shiphold.trust.judges.rates import is_held_out
from shiphold.trust.judges.table import calibrate_table

HEADER = "item,labeller,label\n"


@pytest.fixture
def measure(tmp_path):
    def measure(pairs, more="", **options):
        rows = (f"{n},human:a,{a}\n{n},judge:j,{b}\n" for n, (a, b) in enumerate(pairs))
        (tmp_path / "labels.csv").write_text(HEADER + "".join(rows) + more)
        found = calibrate_table(tmp_path / "labels.csv", **options)
        assert "labels.csv" in sheet_text.render(sheet(found))
        return found

    return measure


def test_the_figures_of_devai_are_reproduced(project, shared_data):
    ran = project.shiphold(
        "judge", "calibrate", "--labels", shared_data / "labels/devai.csv", "--json"
    )
    judge = ran.card["judges"]["agent-as-a-judge-gray-box"]
    assert (ran.status, judge["labels"], judge["accuracy"]) == (0, 1098, None)
    assert [round(judge[n]["value"], 3) for n in ("tpr", "tnr", "kappa")] == [0.875, 0.908, 0.778]


def test_the_figures_of_llmbar_are_reproduced(shared_data):
    found = calibrate_table(shared_data / "labels/llmbar.csv", categories=["Natural"])
    orders = found.orders["GPT-4/Vanilla"]
    assert (orders.ab.value, orders.ba.value, orders.same.value) == (0.95, 0.96, 0.95)
    assert "95.0% (89–98)   96.0% (90–98)" in sheet_text.render(sheet(found))


def test_one_judge_can_be_named_and_items_without_its_row_are_counted(measure):
    found = measure([(1, 1), (0, 0)], "0,judge:k/ab,1\n0,judge:k/ba,0\n", judges=["judge:k"])
    assert (found.unjudged, found.orders["k"].same.value) == ({"k/ab": 1, "k/ba": 1}, 0)


def test_a_judge_that_gave_no_verdict_is_wrong(measure):
    judge = measure([(1, 1), ("pass", ""), ("FALSE", "refused"), (0, "no")]).judges["j"]
    assert (judge.confusion, judge.errors) == (Confusion(1, 1, 1, 1), 2)


def test_the_majority_of_people_is_the_truth_and_a_tie_is_left_out(measure):
    others = "0,human:b,0\n0,human:c,0\n1,human:b,0\n2,human:b,1\n3,human:b,\n3,human:a,1\n"
    found = measure([(1, 1)] * 4, others)
    assert found.judges["j"].confusion == Confusion(2, 0, 1, 0)
    assert (found.people.shared, found.people.disputed) == (3, 1)
    assert any("split on 1 of 4" in why for why in found.judges["j"].shortfalls)


def test_probabilities_get_a_threshold_from_the_dev_items_alone(measure):
    def chance(n):
        return (0.55 if is_held_out(str(n)) else 0.9) if n % 2 else 0.5

    judge = measure([(n % 2, chance(n)) for n in range(200)]).judges["j"]
    assert (judge.threshold, judge.dev.tpr.value, judge.holdout.tpr.value) == (0.7, 1, 0)
    assert 25 <= judge.holdout.labels <= 55
    assert judge.ece > 0.25
    assert judge.brier > 0.125
    assert "TPR on the holdout" in judge.shortfalls[0]
    assert judge.disagreements == ()


def test_fitting_a_threshold_does_not_flatter_scores_that_are_noise(measure):
    random = np.random.default_rng(0)
    found = [measure([(n % 2, random.random()) for n in range(60)]).judges["j"] for _ in range(30)]
    assert np.mean([each.tpr.value + each.tnr.value - 1 for each in found]) < 0.04


def test_scores_give_the_mean_error_and_with_a_line_the_rates(measure):
    pairs = [(5, 4), (4, 3), (2, 2), (1, 3)]
    judge = measure(pairs).judges["j"]
    assert (judge.mae, judge.tpr.value, judge.counts) == (1, None, False)
    judge = measure(pairs, pass_at=4).judges["j"]
    assert (judge.mae, judge.tpr.value, judge.tnr.value) == (1, 0.5, 1)


def test_choices_give_accuracy_and_a_matrix(measure):
    judge = measure([("A", "a"), ("b", "tie"), ("tie", "tie"), ("b", "?")]).judges["j"]
    assert judge.accuracy.value == 0.5
    assert judge.matrix == {"a": {"a": 1}, "b": {"error": 1, "tie": 1}, "tie": {"tie": 1}}


def test_tables_as_people_save_them_give_the_same(tmp_path):
    rows = [("x", "Human: a", True), ("x", "judge:j", 0.75), ("y", "human:a", False)]
    rows.append(("y", "judge:j", 0.25))
    lines = [json.dumps(dict(zip(("item", "labeller", "label"), r, strict=True))) for r in rows]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    (tmp_path / "a.csv").write_text(
        "\ufeffMy labels\r\n\r\nItem;Labeller;Label\r\nx;human:a;TRUE\r\nx;judge:j;0,75\r\n;;\r\n"
        "y ;human:a; Fail\r\ny;judge:j;25%\r\n"
    )
    first, second = (calibrate_table(tmp_path / name).judges for name in ("a.jsonl", "a.csv"))
    assert first == second
    assert first["j"].brier == 0.0625


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ("9,human:a,pas\n", {}, ':6: the label "pas" is neither a pass nor a fail'),
        ("9,a,1\n", {}, ':6: the labeller "a" is neither a person nor a judge'),
        ("0,human:a,0\n", {}, ":6: `a` gave `0` another label"),
        (",human:a,0\n", {}, ":6: `item` is empty"),
        ("9,judge:j,1e99\n", {}, ":6: .* too large"),
        ("", {"judges": ["k"]}, "no judge `k`"),
        ("", {"categories": ["k"]}, "no category `k`"),
    ],
)
def test_a_mistake_is_refused_with_its_line(measure, more, options, message):
    with pytest.raises(InputError, match=message):
        measure([(1, 1), (0, 0)], more, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no labels"),
        (HEADER + "x,judge:j,1\n", "no person has labelled"),
        (HEADER + "x,human:a,1\ny,judge:j,1\n", "no item has both"),
        ("item,who,label\nx,human:a,1\n", "no `labeller` column"),
    ],
)
def test_a_table_with_nothing_to_measure_is_refused(project, text, message):
    with pytest.raises(InputError, match=message):
        calibrate_table(project.write("labels.csv", text))


CELLS = [
    "",
    "1",
    "0",
    "pass",
    "0,5",
    "-1e9",
    "5%",
    "1.2.3",
    "٣",
    "nan",
    "a",
    '"',
    "human:a",
    "judge:j",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.sampled_from(CELLS) | st.text(max_size=3), min_size=2, max_size=2)))
def test_any_labels_give_figures_or_a_refusal(tmp_path_factory, pairs):
    rows = "".join(f"{n};human:a;{a}\n{n};judge:j;{b}\n" for n, (a, b) in enumerate(pairs))
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text(f"item;labeller;label\n{rows}")
    with suppress(InputError):
        assert calibrate_table(path).judges["j"].labels <= len(pairs)


def test_a_file_with_too_many_rows_is_refused(measure, monkeypatch):
    monkeypatch.setattr("shiphold.importers.labels.MAX_ROWS", 3)
    with pytest.raises(InputError, match="may have 3 rows"):
        measure([(1, 1), (0, 0)])
