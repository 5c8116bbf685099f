import pytest
from msgspec import UNSET

from shiphold import values
from shiphold.checks.matching import mismatch
from tests.runner.scratch import attempts, only, run, write_suite

A = '{"id": "a", "input": "x", "expect": "y"}'
B = '{"id": "b", "input": "x", "expect": "y"}'


def ids(suite):
    return [case.id for case in suite.cases]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.yaml", f"- {A}\n- {B}"),
        ("c.yml", f"cases:\n- {A}\n- {B}"),
        ("c.yaml", f"---\n{A}\n---\n{B}\n---\n"),
        ("c.json", f"[{A}, {B}]"),
        ("c.json", f'{{"cases": [{A}, {B}]}}'),
        ("c.jsonl", f"{A}\n\n{B}\n"),
        ("c.CSV", "\ufeffid,input,expect\na,x,y\nb,x,y"),
        ("c[1].tsv", "id\tinput\texpect\na\tx\ty\nb\tx\ty"),
    ],
)
def test_every_format_gives_the_same_cases(load, name, text):
    assert load(f"cases: {name}", {name: text}).cases == load(f"cases: [{A}, {B}]").cases


def test_globs_are_sorted_and_skip_the_suite_and_files_already_read(load, tmp_path):
    files = {"z/b.yaml": B, "a.yaml": A}
    suite = load("cases: [{id: 1, input: x, expect: y}, '**/*.yaml', z/../a.yaml]", files)
    assert ids(suite) == ["1", "a", "b"]
    assert suite.files == tuple(tmp_path / name for name in ("suite.yaml", "a.yaml", "z/b.yaml"))


@pytest.mark.parametrize("pattern", ["none/*.csv", "'*.yaml'", "."])
def test_a_pattern_that_matches_no_case_file_is_refused(refusal, pattern):
    assert "suite.yaml:3: no file of cases matches" in refusal(f"cases:\n- {A}\n- {pattern}")


def test_a_repeated_id_names_both_places(refusal):
    files = {"c.csv": "id,input,expect\n\n7,x,y"}
    message = refusal("cases:\n- {id: 7, input: x, expect: y}\n- c.csv", files)
    assert message.startswith("c.csv:3: the id `7` is already used at suite.yaml:2")


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("c.yaml", f"{A}\n---\nid: b\ninput: x\nexpct: y", "c.yaml:5: unknown key `expct`"),
        ("c.yaml", f"cases: [{A}]\nchecks: []", "c.yaml:2: unknown key `checks`"),
        ("c.yaml", f"- {A}\n- other.yaml", "c.yaml:2: this case must be a mapping"),
        ("c.yaml", "[]", "c.yaml:1: the file has no cases"),
        ("c.json", f'[\n{A},\n{{"id": "b",\n"input": 1}}]', "c.json:3: nothing checks"),
        ("c.jsonl", f'{A}\n\n{{"id": 1.5, "input": 1}}', "c.jsonl:3: `id` must be"),
        ("c.jsonl", f'{A}\n{{"id": 1, "id": 2}}', "c.jsonl:2: the key `id` is given twice"),
        ("c.csv", "Title\nid,input,expected\na,x,y", "c.csv:2: unknown column `expected`. Did"),
        ("c.csv", "id,input,tags.a\na,x,y", "c.csv:1: `tags.a` cannot be a column"),
        ("c.csv", "id,,input\na,x,y", "c.csv:2: a cell is in a column with no name"),
        ("c.csv", "id,input.a,input\na,x,y", "c.csv:2: both `input` and `input.a`"),
        ("c.csv", "id,input,expect\na,x,y\nb,x,", "c.csv:3: nothing checks"),
        ("c.csv", "id,input,checks\na,x,contains hi", "c.csv:2: this is not valid JSON"),
        ("c.csv", 'id|input|expect\na|x|{"a": 1, "a": 2}', "c.csv:2: the key `a` is given twice"),
        ("c.csv", "id,input,expect\na,x,{'tool': 'y'}", "c.csv:2: this is not valid JSON"),
        ("c.csv", "id,input,remarks\na,x,y", "c.csv:1: unknown column `remarks`. Name it"),
        pytest.param("c.csv", "id,input\na," + "[" * 50_000, "c.csv:2: values are", id="deep"),
        ("c.xlsx", "", "c.xlsx: the name of a file of cases must end in"),
    ],
)
def test_a_mistake_is_refused_at_its_line_of_the_case_file(refusal, name, text, start):
    assert refusal(f"cases: {name}", {name: text}).startswith(start)


def test_cells_are_text_unless_they_hold_a_json_object_or_array(load):
    table = """\
id|input.q|input.user.orderId|expect|tags|checks|followups|state|category
010|[urgent] no|42|{"n": 1}|a, b;c|||[1]|2027
b|true||||{"contains": "x"}|And then?||
"""
    first, second = load("cases: c.csv", {"c.csv": table}).cases
    assert (first.id, first.category, first.tags) == ("010", "2027", ("a", "b", "c"))
    assert first.input == {"q": "[urgent] no", "user": {"orderId": "42"}}
    assert (first.expect, first.state) == ({"n": 1}, [1])
    assert (second.input, second.expect, second.category) == ({"q": "true"}, UNSET, None)
    assert (second.checks[0].contains, second.followups) == ("x", ("And then?",))


@pytest.mark.parametrize(
    ("cell", "right", "wrong"),
    [
        ("4", [4, 4.0, "4"], [5, "4.0", [4]]),
        ("1", [1], [True]),
        ("-1.5E+3", [-1500], [1500]),
        ("TRUE", [True, "TRUE"], [1, False, "true"]),
        ("null", [None, "null"], [0]),
        ("007", ["007"], [7]),
    ],
)
def test_an_expected_cell_matches_its_text_or_the_value_that_it_spells(load, cell, right, wrong):
    (case,) = load("cases: c.csv", {"c.csv": f"id,input,expect.n\na,x,{cell}"}).cases
    assert [n for n in right + wrong if not mismatch(case.expect, {"n": n})] == right
    assert mismatch(case.expect, {})
    assert values.copy(case.expect) == {"n": cell}


def test_a_cell_and_the_same_text_in_yaml_have_different_hashes(load):
    (case,) = load("cases: c.csv", {"c.csv": "id,input,expect\na,x,4"}).cases
    assert values.fingerprint(case.expect) != values.fingerprint("4")


def test_a_spreadsheet_is_graded_judged_and_reported_like_the_same_cases_in_yaml(project):
    project.write("c.csv", "id,input,expect,expect.ok\nsum,add,4,\nflag,ask,,TRUE\n")
    agent = """
        def answer(n): return 4 if n == "add" else {"ok": True}
        def judge(request): return {"answers": {"q": "yes"}, "rationale": "it is simulated"}
    """
    judged = {"judge": {"python": "agent:judge"}, "checks": [{"judge": "matches-reference"}]}
    write_suite(project, agent, cases="c.csv", **judged)
    assert only(run(project, html=project.folder / "r.html")).pass_rate.value == 1
    assert [attempt["passed"] for attempt in attempts(project)] == [True, True]


def test_a_csv_in_excels_usual_encoding_is_told_the_format_to_choose(refusal, tmp_path):
    (tmp_path / "c.csv").write_bytes("id,input,expect\na,café,y".encode("cp1252"))
    assert refusal("cases: c.csv").endswith('in Excel, choose "CSV UTF-8"')
