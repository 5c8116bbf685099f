import json

import pytest

from shiphold.errors import InputError
from shiphold.importers.results import read_results
from tests.in_process import project as project


@pytest.fixture
def scores(tmp_path):
    def scores(content, *names):
        is_table = isinstance(content, str)
        file = tmp_path / ("r.csv" if is_table else "r.jsonl")
        rows = () if is_table else ({"case": "a", "passed": True} | row for row in content)
        file.write_text(content if is_table else "\n".join(map(json.dumps, rows)), "utf-8")
        return [attempt.scores for attempt in read_results(file, names).attempts]

    return scores


@pytest.mark.parametrize(
    ("cell", "number"),
    [("0.5", 0.5), ("-0,25", -0.25), ("−3", -3), ("-$1,234.5", -1234.5), ("TRUE", 1), ("fail", 0)],
)
def test_a_named_column_is_read_in_any_letter_case(scores, cell, number):
    assert scores(f"case;passed;My Score;other\na;1;{cell};x", "my_Score") == [{"my_Score": number}]


def test_an_absent_score_is_absent_and_never_zero(scores):
    assert scores("case,passed,f1\na,1,\na,1,NaN\na,1,0", "f1", "bleu") == [None, None, {"f1": 0}]
    assert scores([{}], "f1") == [None]


@pytest.mark.parametrize("cell", ["good", "inf", "1e999", "--1", "1,234"])
def test_a_score_that_is_no_plain_number_is_refused_at_its_line(scores, cell):
    with pytest.raises(InputError, match=r"r.csv:3: `f1`"):
        scores(f"case;passed;f1\na;1;1\na;1;{cell}", "f1")


def test_json_rows_may_nest_scores_and_a_check_wins_over_them(scores):
    rows = [
        {"F1": -2},
        {"scores": {"F1": 0.5, "other": "text"}},
        {"checks": {"f1": "fail"}, "scores": {"f1": 1}},
        {"checks": {"f1": "error"}, "scores": {"f1": 1}},
        {"checks": {"f1": True}},
    ]
    assert scores(rows, "f1") == [{"f1": -2}, {"f1": 0.5}, {"f1": 0}, None, {"f1": 1}]


def test_a_named_column_is_no_misspelling(scores):
    assert scores("case,passed,outcome_score\na,1,2", "outcome_score") == [{"outcome_score": 2}]


def test_compare_bounds_a_column_that_the_policy_names(project):
    rows = [f"{v},c{n},1,{x}" for v, x in (("main", 0.9), ("new", -0.2)) for n in [*range(30)] * 2]
    project.write("r.csv", "\n".join(["variant,case,passed,Overlap", *rows]))
    project.write("policy.yaml", {"gate": {"metrics": [{"name": "overlap", "min": 0.5}]}})
    assert project.shiphold("compare", "r.csv", "--suite", "policy.yaml").status == 3
