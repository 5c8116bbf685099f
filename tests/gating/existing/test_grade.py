import json

import pytest

import shiphold

ROWS = [
    {"prompt": "France?", "output": "Paris", "reference": "Paris"},
    {"prompt": "France?", "output": "Lyon", "reference": "Paris"},
    {"prompt": {"q": "day"}, "output": '{"day": "tue", "n": 1}', "reference": {"day": "tue"}},
]
ROW = ROWS[0]


def write(project, rows, name="outputs.jsonl"):
    return project.write(name, "\n".join(map(json.dumps, rows)))


@pytest.fixture
def graded(project):
    """The attempts of a run made from these rows, or this CSV."""

    def graded(rows, suite=None, out="run", **options):
        file = project.write("outputs.csv", rows) if isinstance(rows, str) else write(project, rows)
        suite = suite and project.write("suite.yaml", suite)
        shiphold.grade(file, suite=suite, out=project.folder / out, **options)
        return project.lines(f"{out}/outcomes.jsonl")

    return graded


def test_outputs_become_a_run_with_no_agent_call(project):
    write(project, ROWS)
    ran = project.installed("grade", "outputs.jsonl", "--out", "run", "--json")
    variant = ran.card["variants"]["outputs"]
    assert (ran.status, ran.card["agent_calls"]) == (0, 0)
    assert (variant["cases"], variant["trials"], variant["pass_rate"]["value"]) == (2, 3, 0.75)
    assert project.shiphold("report", "run", "--json").card == ran.card
    assert not any("latency_ms" in line for line in project.lines("run/outcomes.jsonl"))
    for name in ("manifest.json", "outcomes.jsonl"):
        assert "Paris" not in (project.folder / "run" / name).read_text()


def test_the_suite_gives_checks_and_the_policy(project):
    write(project, [{"prompt": "a", "output": "yes"}, {"prompt": "b", "output": "no"}])
    project.write("suite.yaml", {"checks": [{"regex": "yes"}], "threshold": 0.9})
    assert project.shiphold("grade", "outputs.jsonl", "--suite", "suite.yaml").status == 3


def test_missing_outputs_hold(project):
    write(project, [ROW, {"prompt": "b", "reference": "x"}])
    ran = project.shiphold("grade", "outputs.jsonl", "--json")
    assert ran.status == 4
    assert ran.card["variants"]["outputs"]["outcomes"] == {"ok": 1, "no_output": 1}


@pytest.mark.parametrize(("trials", "status"), [(1, 4), (4, 3)])
def test_two_graded_files_compare_by_prompt(project, trials, status):
    for name, output in (("old", "x"), ("new", "y")):
        rows = [{"prompt": f"p{n}", "output": output, "reference": "x"} for n in range(20)]
        shiphold.grade(write(project, rows * trials, f"{name}.jsonl"), out=project.folder / name)
    assert project.shiphold("compare", "old", "new").status == status


def test_a_sample_keeps_every_row_of_the_same_cases(graded):
    rows = [ROW | {"prompt": f"p{n}"} for n in range(20)] * 2
    few, more = graded(rows, sample=3), graded(rows[::-1], sample=5, out="more")
    assert (len(few), len(more)) == (6, 10)
    assert {line["case"] for line in few} < {line["case"] for line in more}


def test_a_spreadsheet_may_use_the_words_of_a_suite(graded):
    lines = graded("""\
        ID;Input;Output;Expect;Trial;Usage
        a;2+2;4;4;1;"{""cost_usd"": 0.5}"
        a;2+2;;4;1000000;
        b;day;"{""day"": 1, ""n"": 2}";"{""day"": 1}";1;
    """)
    found = [(a["case"], a["trial"], a["outcome"], a["passed"], a.get("cost_usd")) for a in lines]
    assert found == [
        ("a", 0, "ok", True, 0.5),
        ("a", 1, "no_output", None, None),
        ("b", 0, "ok", True, None),
    ]


def test_tool_calls_outcomes_and_named_scores_are_kept(graded):
    rows = [
        {"id": 1, "tool_calls": [{"name": "book"}], "reference": {"tool": "book"}, "f1": 0.5},
        {"id": 2, "output": "x", "reference": "x", "outcome": "timeout"},
    ]
    first, second = graded(rows, {"gate": {"metrics": [{"name": "f1", "min": 0}]}})
    assert (first["passed"], first["tool_calls"], first["scores"]) == (True, 1, {"f1": 0.5})
    assert (second["outcome"], second["passed"]) == ("timeout", None)


def test_secrets_stay_out_of_the_run(graded, project, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "simulated-secret")
    (line,) = graded([dict.fromkeys(ROW, "simulated-secret")])
    assert line["passed"]
    for file in (project.folder / "run").rglob("*.json*"):
        assert "simulated-secret" not in file.read_text()


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([], ":1: the file has no outputs"),
        ([ROW, {"prompt": "b", "output": "x"}], ":2: nothing checks this row"),
        ([ROW, ROW | {"reference": {}}], ":2: .*`reference` is empty"),
        ([ROW, ROW | {"reference": "Rome"}], ":2: an earlier row .* has another `reference`"),
        ([ROW | {"id": 1}, ROW | {"id": 1, "prompt": "b"}], ":2: .* has another `prompt`"),
        ([ROW | {"trial": 0}] * 2, ":2: an earlier row is also"),
        ([{"output": "x", "reference": "x"}], ":1: this row has neither"),
        ([{"prompt": "a", "answer": "x", "reference": "x"}], "there is no `output` column"),
        ([{"prompt": "a", "output": "x", "expected": "x"}], "Did you mean `expect`"),
        ([ROW | {"input": "a"}], "`prompt` and `input` are the same thing"),
        ([ROW | {"usage": {"cost_usd": -1}}], ":1: `usage.cost_usd` must be at least 0"),
        ([ROW | {"variant": "a"}, ROWS[2] | {"variant": "b"}], "`a` has no row for the cases"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(graded, project, rows, said):
    with pytest.raises(shiphold.InputError, match=said):
        graded(rows)
    assert not (project.folder / "run").exists()


def test_an_earlier_run_is_not_overwritten(graded):
    graded(ROWS)
    with pytest.raises(shiphold.InputError, match="there is a run here already"):
        graded(ROWS)
