import pytest

from shiphold.suite.gaps import omissions, why_no_outside_source

DECLARED = """\
categories:
  refunds: {share: 0.3}
failure_modes:
  wrong: {checks: [expect]}
coverage: {entries: [refund]}
standard: [{id: act, text: Do it}]
cases:
  - id: a
    input: q
    expect: a
"""
CASES = "cases: [{id: a, input: q, expect: a}]\n"


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("category: refund", "no category `refund`. Did you mean `refunds`?"),
        ("failure_modes: [wong]", "no failure mode `wong`"),
        ("covers: [x]", "no coverage entry `x`"),
        ("rules_not_applicable: {x: why}", "no rule `x`"),
        ("requirements: [{rule: x, unchecked: why}]", "no rule `x`"),
        ("requirements: [{rule: act, checks: [regex]}]", "no check of this case named `regex`"),
        ("requirements: [{rule: act}]", "needs either `checks`, or `unchecked`"),
        ("situations: [multi-turn]", "Did you mean `multi_turn`?"),
        ("set: quality", "Did you mean `quality_estimate`?"),
        ("wordings: [{}]", "`wordings` is empty"),
        ("reference: {tool: x}", "unknown key `tool` in `cases.reference`"),
    ],
)
def test_a_mistake_in_a_case_is_placed_at_its_line(refusal, key, message):
    said = refusal(f"{DECLARED}    {key}\n")
    assert message in said
    assert said.startswith(("suite.yaml:11: ", "suite.yaml:8: "))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("categories:\n  a: {}\n  b: {shar: 1}", 3, "in `categories.b`. Did you mean `share`?"),
        ("categories:\n  a: {}\n  b: {share: 30%}", 3, "0.85 for 85%"),
        ("categories:\n  a: {}\n  b: {worth: hi}", 3, "Did you mean `high`?"),
        ("categories:\n  a:\n    not_applicable: {tool: x}", 3, "cannot have the key `tool`"),
        ("categories:\n  a:\n    not_applicable: {ambiguous: ''}", 3, "is empty"),
        ("categories: {a: {share: 0.7}, b: {share: 0.7}}", 1, "add up to 140%"),
        ("failure_modes:\n  m: {checks: [nope]}", 2, "no check named `nope`"),
        ("coverage:\n  entries:\n  - a\n  - a", 4, "two entries named `a`"),
        ("coverage:\n  entries: [a]\n  read_on: 1/2/26", 3, "year-month-day"),
        ("standard: rules.md", 1, "is no YAML or JSON file"),
    ],
)
def test_a_mistake_in_a_declaration_is_placed_at_its_line(refusal, text, line, message):
    said = refusal(f"{text}\n{CASES}")
    assert said.startswith(f"suite.yaml:{line}: ")
    assert message in said


def test_names_are_free_where_the_suite_declares_no_list(load):
    suite = load("cases: [{id: a, input: q, expect: a, covers: [x], failure_modes: [y]}]")
    assert suite.cases[0].covers == ("x",)


def test_a_failure_mode_may_name_a_judge(load):
    judge = "judge: {python: 'judge:ask'}\nchecks: [{judge: {id: kind, question: 'Kind?'}}]\n"
    assert load(f"{CASES}{judge}failure_modes: {{rude: {{checks: ['judge:kind']}}}}").failure_modes


def test_the_standard_joins_its_file_and_its_ledger(load, tmp_path):
    line = '{"format":"shiphold/rule@1","by":"a","at":"","rule":{"id":"%s","text":"later"}}\n'
    files = {
        "rules.yaml": "- {id: one, text: written}",
        "suite.trust/standard.jsonl": line % "one" + line % "two",
    }
    suite = load(f"standard: rules.yaml\n{CASES}", files)
    assert [(r.id, r.text) for r in suite.standard] == [("one", "written"), ("two", "later")]
    assert tmp_path / "rules.yaml" in suite.files


def test_a_mistake_in_a_file_of_rules_is_placed_there(refusal):
    said = refusal(f"standard: r.yaml\n{CASES}", {"r.yaml": "- {id: a, text: b}\n- {id: b}"})
    assert said.startswith("r.yaml:2: this item of `standard` has no `text`")


def test_a_holdout_file_stays_private_though_a_pattern_of_cases_matches_it(load):
    files = {f"cases/{name}.yaml": f"{{id: {name}, input: q, expect: a}}" for name in "ab"}
    suite = load("cases: cases/*.yaml\nholdout: cases/a.yaml", files)
    assert {case.id: case.holdout for case in suite.cases} == {"b": False, "a": True}
    assert omissions(suite) == []


def test_what_is_left_out_is_said(load):
    made = "{id: made, input: q, expect: a, provenance: {synthetic: true}}"
    suite = load(f"holdout: private/*.csv\ncases: [{{id: a, input: q, expect: a}}, {made}]")
    assert [case.id for case in suite.cases] == ["a"]
    absent, synthetic = omissions(suite)
    assert "`private/*.csv` is not in this checkout" in absent
    assert synthetic.endswith("nobody has accepted: made")


def test_a_suite_of_unaccepted_cases_alone_does_not_run(refusal):
    said = refusal("cases: [{id: a, input: q, expect: a, provenance: {synthetic: true}}]")
    assert "shiphold cases accept" in said


def test_a_table_gives_the_declared_keys(load):
    table = (
        "id,input,expect,set,covers,wordings,reference.output,provenance.public\n"
        'a,q,yes,error_finding ,x; y,"[""yeah""]",yes,TRUE\n'
    )
    (case,) = load("cases: c.csv", {"c.csv": table}).cases
    assert (case.set, case.covers, case.wordings) == ("error_finding", ("x", "y"), ("yeah",))
    assert (case.right_output, case.provenance.public) == ("yes", True)


@pytest.mark.parametrize(
    ("keys", "gap"),
    [
        ("source: docs/spec.md, read_on: 2026-01-02", None),
        ("source: Use cases in the product spec, read_on: 2026-01-02", None),
        ("read_on: 2026-01-02", "names no `source`"),
        ("source: TODO, read_on: 2026-01-02", "names no `source`"),
        ("source: the test cases, read_on: 2026-01-02", "is the suite itself"),
        ("source: ./golden/*.yaml, read_on: 2026-01-02", "is the suite itself"),
        ("source: golden/, read_on: 2026-01-02", "is the suite itself"),
        ("source: suite.yaml, read_on: 2026-01-02", "is the suite itself"),
        ("source: spec", "`read_on`"),
        ("source: spec, read_on: 2026-01-02, draft: true", "`draft`"),
    ],
)
def test_a_coverage_list_needs_an_outside_source(load, keys, gap):
    files = {"golden/a.yaml": "{id: a, input: q, expect: a}"}
    found = why_no_outside_source(
        load(f"cases: golden/*\ncoverage: {{entries: [a], {keys}}}", files)
    )
    assert found is None if gap is None else gap in found
