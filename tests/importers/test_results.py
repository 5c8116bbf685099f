import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold import values
from shiphold.errors import InputError
from shiphold.exchange import Outcome
from shiphold.importers.results import read_results
from shiphold.records.attempt import Attempt
from shiphold.records.results import CaseInfo

seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")

    def read(text, name="results.csv"):
        (folder / name).write_text(text, encoding="utf-8")
        return list(read_results(folder / name).attempts)

    return read


def column(name, cells, delimiter="\t"):
    rows = [("case", "passed", name), *(("a", "1", cell) for cell in cells)]
    return "\n".join(map(delimiter.join, rows))


def test_two_columns_are_enough(read):
    attempts = read("case,passed\na,1\nb,0\na,0\n", "nightly.csv")
    assert [(a.variant, a.case, a.trial, a.attempt, a.outcome, a.passed) for a in attempts] == [
        ("nightly", "a", 0, 1, "ok", True),
        ("nightly", "b", 0, 1, "ok", False),
        ("nightly", "a", 1, 1, "ok", False),
    ]
    assert attempts[0].cost_usd is None


def test_a_retry_continues_its_trial_when_trials_are_not_numbered(read):
    attempts = read("case,attempt,outcome,passed\na,1,Rate limited,\na,2,ok,1\na,1,ok,1\n")
    assert [(a.trial, a.attempt) for a in attempts] == [(0, 1), (0, 2), (1, 1)]


def test_a_category_may_be_left_empty_on_some_rows(tmp_path):
    (tmp_path / "r.csv").write_text(",case,passed,category,output\n0,a,1,,x\n1,a,1,c,x\n2,b,0,,x")
    results = read_results(tmp_path / "r.csv")
    first, second, _ = results.attempts
    assert results.cases == {"a": CaseInfo("c"), "b": CaseInfo()}
    assert first.case is second.case


@pytest.mark.parametrize(
    ("cells", "passed"),
    [("1 1.0 1,0 TRUE Yes pass", True), ("0 0.0 False NO Fail", False), (" NaN NA null", None)],
)
def test_spellings_of_passed(read, cells, passed):
    text = "case;passed\n" + "\n".join(f"a;{cell}" for cell in cells.split(" "))
    assert {attempt.passed for attempt in read(text)} == {passed}


def test_an_attempt_that_is_not_ok_never_passes(read):
    assert read("case,passed,outcome\na,1,timeout")[0].passed is None


@pytest.mark.parametrize(
    ("name", "cells", "numbers"),
    [
        ("cost_usd", ["0.125", "", "1e-3", "1.234"], [0.125, None, 0.001, 1.234]),
        ("cost_usd", ["$0.12", "0.5 USD", " NaN", "N/A"], [0.12, 0.5, None, None]),
        ("cost_usd", ["1,234", "0,125 €"], [1.234, 0.125]),
        ("latency_ms", ["1,234", "1,234.5"], [1234, 1234.5]),
        ("latency_ms", ["1.234", "1.234,5", "1\xa0234,5"], [1234, 1234.5, 1234.5]),
        ("tokens_input", ["127,391", "12.0", "0"], [127391, 12, 0]),
        ("tokens_input", ["127.391"], [127391]),
    ],
)
def test_numbers_as_spreadsheets_write_them(read, name, cells, numbers):
    assert [getattr(attempt, name) for attempt in read(column(name, cells))] == numbers


def test_one_column_settles_the_decimal_mark_of_another(read):
    (attempt,) = read("case;passed;Latency (ms);Cost USD\na;1;19.880;0,12")
    assert (attempt.latency_ms, attempt.cost_usd) == (19880, 0.12)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("case,passed\na,1\nb,0.7", 3, '`passed` "0.7" is neither a pass nor a fail'),
        ("case,passed\na,1\n,1", 3, "`case` is empty"),
        ("case,score\na,1", 1, "no `passed` column"),
        ("Case ID,Result\na,Failed\nb,Passed", 1, "no `case` column.* are: case_id.* result"),
        ("a,1\ncase,passed\nb,1", 1, "the header is on line 2"),
        ("case,trial,passed,Model\na,0,1,x\na,0,0,y", 1, "`model` holds x.* y. Name it `variant`"),
        ("case,passed,Status\na,1,ok\nb,0,Rate limited", 1, "`status` holds rate_limited. Name it"),
        ("case,passed", 1, "no results"),
        ("case,passed,outcom\na,1,timeout", 1, "Did you mean `outcome`"),
        ("case,passed,outcome_code\na,1,timeout", 1, "Did you mean `outcome`"),
        ("case,passed,varient\na,1,x", 1, "Did you mean `variant`"),
        ("case,trial,passed\na,1,1\nb,1,1\n\na,1.0,0", 5, "an earlier row is also"),
        (column("outcome", ["ok", "timout"]), 3, "Did you mean `timeout`"),
        (column("outcome", ["error"]), 2, r"end\. An error of the agent's own is `crashed`"),
        (column("category", ["x", "x", "y"]), 4, "Give it one category"),
        (column("trial", ["0", ""]), 3, "`trial` is empty"),
        (column("trial", ["-1"]), 2, "whole number from 0"),
        (column("attempt", ["0"]), 2, "whole number from 1"),
        (column("cost_usd", ["1", "-0.5"]), 3, "not a number of 0 or more"),
        (column("cost_usd", ["inf"]), 2, "not a number"),
        (column("cost_usd", ["1e99"]), 2, "too large"),
        (column("tool_calls", ["1.5"]), 2, "not a whole number"),
        (column("tokens_input", ["1.000"]), 2, "could be 1 or 1000"),
        (column("latency_ms", ["5", "1,234"]), 3, '"1,234" could be 1.234 or 1234'),
        (column("latency_ms", ["880", "19.880"], ";"), 3, "could be 19.88 or 19880"),
    ],
)
def test_a_bad_table_is_refused_at_its_line(read, text, line, words):
    with pytest.raises(InputError, match=words) as caught:
        read(text)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ('{"case": "a", "passed": 0.7}', "neither a pass nor a fail"),
        ('{"case": "a", "passed": false, "passed": true}', "given twice"),
        ('{"case": "a", "passed": true, "cost_usd": -1}', "not a number"),
        ('{"case": "a", "passed": true, "cost_usd": true}', "not a number"),
        ('{"passed": true}', "`case` is empty"),
        ('["a", true]', "must be an object"),
        ('{"case": "a", "pas', "not valid JSON"),
    ],
)
def test_a_bad_json_line_is_refused_at_its_line(read, row, words):
    with pytest.raises(InputError, match=words) as caught:
        read('{"case": "a", "passed": true}\n' * 1200 + row, "r.jsonl")
    assert caught.value.line == 1201


@pytest.mark.parametrize("before", [1, 1000])
@pytest.mark.parametrize(
    ("key", "words"), [("variant", "`variant` is (empty|missing)"), ("outcom", "mean `outcome`")]
)
def test_a_key_that_first_appears_late_is_not_ignored(read, before, key, words):
    late = json.dumps({"case": "a", "passed": True, key: "timeout"})
    with pytest.raises(InputError, match=words):
        read('{"case": "a", "passed": true}\n' * before + late, "r.jsonl")


def test_one_row_cannot_misspell_a_key_that_others_have(read):
    rows = [{"case": "a", "passed": True, key: "timeout"} for key in ("outcome", "outcom")]
    with pytest.raises(InputError, match="mean `outcome`"):
        read(json.dumps(rows), "r.json")
    assert read("case,passed,outcome,outcome_id\na,1,ok,7")


def test_a_repeat_far_from_its_twin_is_found(read):
    rows = "".join(f"c{n},0,1\n" for n in range(3000))
    with pytest.raises(InputError, match="case `c7`") as caught:
        read(f"case,trial,passed\n{rows}c7,0,0\n")
    assert caught.value.line == 3002


def test_the_log_of_a_run_is_a_results_file(read):
    row = {"variant": "v", "case": "a", "trial": 0, "attempt": 2, "outcome": Outcome.OK}
    logged = Attempt(**row, passed=True, checks={"expect": "pass"}, model_ids=["m"], raw=9)
    assert read(values.encode(logged).decode(), "outcomes.jsonl") == [Attempt(**row, passed=True)]


def test_other_kinds_of_file_are_refused(read):
    with pytest.raises(InputError, match="must end in one of"):
        read("", "r.xlsx")
    with pytest.raises(InputError, match="must be a list"):
        read("{}", "r.json")


rows = st.fixed_dictionaries(
    {
        "variant": st.sampled_from(["old", "new"]),
        "case": st.sampled_from(["a", "é", "None", "7"]),
        "attempt": st.integers(1, 3),
        "outcome": st.just(Outcome.OK),
        "passed": st.none() | st.booleans(),
        "cost_usd": st.none() | st.floats(0, 1e9),
        "tokens_cached": st.none() | st.integers(0, 10**12),
    }
)


@seeded
@given(st.lists(rows, min_size=1, max_size=6))
def test_every_format_gives_the_same_attempts(read, rows):
    rows = [dict(sorted(row.items()), trial=trial) for trial, row in enumerate(rows)]
    lines = [rows[0], *(["" if v is None else str(v) for v in row.values()] for row in rows)]
    expected = [Attempt(**row) for row in rows]
    assert read("\n".join(map(",".join, lines))) == expected
    assert read("\n".join(map(json.dumps, rows)), "r.jsonl") == expected
    assert read(json.dumps(rows), "r.json") == expected


@seeded
@given(
    st.lists(st.integers(0, 10**10), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,"])
)
def test_amounts_are_read_back_in_any_notation(read, cents, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    attempts = read(column("cost_usd", cells, ";"))
    assert [attempt.cost_usd for attempt in attempts] == [n / 100 for n in cents]


@settings(seeded, max_examples=300)
@given(st.sampled_from(["cost_usd", "tool_calls", "trial"]), st.text("019.,e-+$ n²", max_size=7))
def test_any_cell_gives_a_sound_number_or_a_refusal(read, name, cell):
    try:
        number = getattr(read(column(name, [cell]))[0], name)
    except InputError:
        return
    assert number is None or 0 <= number <= 1e15
