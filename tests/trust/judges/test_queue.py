import json
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import shiphold
from shiphold.errors import InputError
from shiphold.formats.safe_cells import from_cell, to_cell
from shiphold.trust.judges.calibration import calibrate
from shiphold.trust.judges.consensus import consensus
from shiphold.trust.judges.labels import add_labels
from shiphold.trust.judges.queue import Candidate, Picker, blind_order, queue
from shiphold.trust.judges.rates import Marked
from shiphold.trust.judges.sample import sample
from shiphold.trust.judges.validity import Floors, validity
from shiphold.trust.runs import find_runs, open_suite

AWKWARD = ["=1+1", "-2", "007", "March 3", "true", "'a", " é\r\nb ", '{"a": 1}', "to a@example.com"]


def run_on(judged, inputs, **keys):
    judged.write_suite(cases=[{"id": f"={n}", "input": x} for n, x in enumerate(inputs)], **keys)
    shiphold.run(judged.path)


def test_a_sample_is_filled_in_and_calibrated_on_through_the_command(judged):
    run_on(judged, [row["output"] for row in judged.rows(40, 25)], repeats=2)
    ran = judged.project.shiphold("judge", "sample", "suite.json", "--out", "todo.csv")
    assert "65 items from 65 cases" in ran.stdout
    rows = judged.read("todo.csv")
    assert " ".join(rows[0]) == "input output question label note case category judge item"
    judged.save([row | {"label": "good" in row["output"]} for row in rows[:60]] + rows[60:])
    ran = judged.project.shiphold("judge", "calibrate", "suite.json", "--labels", "labels.csv")
    assert ran.status == 0
    assert all(text in ran.stdout for text in ("COUNTS", "0 calls now", "5 rows with no label"))
    assert sample(judged.suite, (), Path("rest.csv"), None, 100).items == 5


def test_awkward_text_is_safe_in_a_spreadsheet_and_comes_back_exactly(judged):
    run_on(judged, AWKWARD)
    sample(judged.suite, (), Path("todo.csv"), None, 100)
    rows = judged.read("todo.csv")
    assert not any(cell.startswith(tuple("=+-@0")) for row in rows for cell in row.values())
    assert "example.com" not in str(rows)
    worth = judged.worth([row | {"label": "fail"} for row in rows])
    assert (worth.labels, worth.calls) == (len(AWKWARD), 1), "only the redacted one is new"
    with pytest.raises(InputError, match=r":2: this item is not as it was sampled"):
        judged.calibrate([rows[0] | {"label": "pass", "output": "edited"}])


@settings(derandomize=True, database=None, deadline=None)
@given(st.text() | st.integers(-99, 99) | st.lists(st.text()) | st.sampled_from([None, "null\n"]))
def test_any_value_survives_a_cell(value):
    assert from_cell(to_cell(value)) == value


def test_a_sample_never_overwrites_a_file(judged):
    run_on(judged, ["good"])
    with pytest.raises(InputError, match="may hold labels"):
        sample(judged.suite, (), judged.save(judged.rows(1, 0)), None, 100)
    assert judged.read("labels.csv") == judged.rows(1, 0)


def test_only_cases_with_the_judge_and_outside_the_holdout_are_offered(judged):
    checks = [{"name": "fine", "judge": {"question": "Fine?"}}]
    cases = [
        {"id": "judged", "input": "a", "checks": checks},
        {"id": "plain", "input": "b", "expect": "b"},
        {"id": "hidden", "input": "c", "checks": checks, "holdout": True},
    ]
    judged.write_suite(cases=cases, checks=[])
    shiphold.run(judged.path)
    items = Picker(judged.suite, find_runs(judged.suite, ())).next_items(9)
    assert [item.case for item in items.values()] == ["judged"]


def test_outputs_that_were_graded_can_be_sampled_as_json_lines(judged):
    suite = json.loads(judged.path.read_text())
    judged.project.write("suite.json", {key: suite[key] for key in ("checks", "judge")})
    judged.project.write("outputs.csv", "prompt,output\nq,good\nr,bad\n")
    judged.project.shiphold("grade", "outputs.csv", "--suite", "suite.json", "--out", "run")
    runs, out = [Path("run")], Path("todo.jsonl")
    sample(open_suite(judged.path, runs), runs, out, None, 100)
    out.write_text(out.read_text().replace('"label":null', '"label":true'))
    worth = calibrate(judged.suite, (), out).judges["fine"]
    assert (worth.tpr.value, worth.calls) == (0.5, 0)


def test_once_there_is_a_threshold_items_near_it_are_offered_and_enter_no_rate(judged):
    run_on(judged, [f"{word} {n}" for n in range(60) for word in ("good", "bad")], backend="eager")
    picker = Picker(judged.suite, find_runs(judged.suite, ()))

    def label(items):
        for item in items.values():
            add_labels(judged.suite, [item.labelled("a", passed="good" in item.parts.output)])
        return sum(item.for_threshold for item in items.values())

    assert label(picker.next_items(12)) == 0
    judged.calibrate()
    held = picker.next_items(2)
    assert not held.keys() & picker.next_items(9, skip=held).keys()
    near = label(picker.next_items(10))
    assert near
    assert (judged.worth().labels, judged.worth().threshold_only) == (22 - near, near)


def test_every_case_comes_before_a_second_of_any_and_categories_in_proportion():
    pool = [
        Candidate(f"{trial}{case}", str(case), "rare" if case < 10 else "usual", None)
        for case in range(40)
        for trial in "abc"
    ]
    order = blind_order(pool)
    assert len({each.case for each in order[:40]}) == 40
    assert Counter(each.category for each in order[:20]) == {"rare": 5, "usual": 15}


def test_picking_informative_items_does_not_bias_the_rates():
    """A simulated judge whose scores are 2 deviations apart is right 84% of the time at best."""
    random, gaps = np.random.default_rng(0), []
    for _ in range(50):
        truths = random.random(400) < 0.6
        scores = random.normal(np.where(truths, 1, -1))
        pool = [Candidate(str(random.random()), str(n), None, s) for n, s in enumerate(scores)]
        picked = list(islice(queue(pool, 0.0), 100))
        for honest in (True, False):
            marks = [
                Marked(c.key, bool(truths[int(c.case)]), True, c.score, blind=not (near and honest))
                for c, near in picked
            ]
            found = validity(marks, consensus({})[1], Floors())
            real = norm.cdf([1 - found.threshold, 1 + found.threshold])
            gaps.append([found.tpr.value, found.tnr.value] - real)
    assert np.abs(np.mean(gaps[0::2], axis=0)).max() < 0.02
    assert np.mean(gaps[1::2]) < -0.05, "counting the picked items would be biased"
