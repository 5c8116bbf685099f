import pytest

from shiphold.suite.load import read_suite_file
from shiphold.suite.schema.suite_file import Settings

CASES = "\ncases: [{id: a, input: x, expect: y}]"


def test_a_golden_set_loads_once_it_names_an_agent(load, refusal):
    text = """\
suite: parcels
threshold: 0.9
cases:
  - id: redirect
    input:
      transcript: "Please leave it with my neighbour."
      context: { parcel: "p_17", timezone: "Europe/Oslo" }
    expect:
      tool: redirect
      args: { parcel: "p_17" }
  - id: damaged
    input:
      transcript: "The box arrived open."
    expect:
      tool: handoff
      reason: damage
"""
    assert "names no agent. Add `agent: {python:" in refusal(text, agent="")
    suite = load(text)
    assert (suite.name, suite.settings) == ("parcels", Settings(threshold=0.9))
    assert suite.cases[0].expect == {"tool": "redirect", "args": {"parcel": "p_17"}}


def test_what_is_left_out_gets_its_default(load, tmp_path):
    suite = load("cases: [{id: 7, input: [a, b], expect: 0}]")
    assert (suite.name, suite.baseline, suite.folder) == ("suite", "default", tmp_path)
    assert [(case.id, case.input) for case in suite.cases] == [("7", ["a", "b"])]
    assert [variant.agent.python for variant in suite.variants] == ["agent:run"]


def test_variants_inherit_the_agent_and_the_first_is_the_baseline(load):
    suite = load("variants: [{name: old}, {name: new, agent: {command: [cat]}}]" + CASES)
    assert [variant.agent.kind for variant in suite.variants] == ["python", "command"]
    assert suite.baseline == "old"


def test_a_policy_needs_no_agent_and_no_cases(tmp_path):
    (tmp_path / "policy.yaml").write_text("gate: {max_pass_drop: 0.1}")
    assert read_suite_file(tmp_path / "policy.yaml").gate.max_pass_drop == 0.1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("treshold: 0.9", "unknown key `treshold`. Did you mean `threshold`?"),
        ("max_pass_drop: 0.1", "unknown key `max_pass_drop`. It belongs under `gate:`."),
        ("gate: {max_drop: 0.1}", "in `gate`. Did you mean `max_pass_drop`?"),
        ("checks: [{not: {contians: a}}]", "Did you mean `contains`?"),
        ("repeats: {mn: 3}", "Did you mean `min`?"),
        ("repeats: 0", "`repeats` must be at least 1, not 0"),
        ("repeats: {min: 5, max: 3}", "`max` is below `min`"),
        ("threshold: 85", "`threshold` must be at most 1, not 85"),
        ("threshold: 85%", "0.85 for 85%"),
        ("timeout: '30'", 'must be a number, not "30". Remove the quotes'),
        ("timeout:", "`timeout` is empty"),
        ("shared_world: yes", "must be true or false"),
        ("secrets_env: KEY", 'Write it as ["KEY"]'),
        ("variants: [{name: 2}]", "`variants.name` must be text, not 2. Put it in quotes"),
        ("variants: [{name: a, model: 4.1}]", "Put it in quotes"),
        ("variants: [{model: a}]", "has no `name`"),
        ("variants: [{name: a}, {name: a}]", "two variants named `a`"),
        ("variants: [{name: a, agent: {python: run.py}}]", "`module:function`"),
        ("variants: [{name: a, agent: {}}]", "needs exactly one of python, command"),
        ("variants: [{name: a, agent: {llm: {url: 'http://a', wire: openai}}}]", "`openai-chat`?"),
        ("variants: [{name: a, agent: {http: {url: 'http://a', headers: {n: 1}}}}]", "be text"),
        ("variants: [{name: a, agent: {replay: false}}]", "cannot be false. Choose from: true"),
        ("gate: {trial_caps: {cost_ust: 1}}", "Did you mean `cost_usd`?"),
        ("baseline: defualt", "Did you mean `default`?"),
        ("checks: [{regex: '('}]", "not a regular expression"),
        ("checks: [{any_of: [{not: {end_state: {a: 1}}}]}]", "needs an `observe` hook"),
    ],
)
def test_a_mistake_in_a_setting_is_refused_at_its_line(refusal, line, words):
    message = refusal(f"suite: s\n{line}{CASES}")
    assert message.startswith("suite.yaml:2: ")
    assert words in message


def test_a_key_pasted_in_place_of_its_variable_is_not_repeated(refusal):
    message = refusal("secrets_env: [not-a-real-key]" + CASES)
    assert "name of an environment variable" in message
    assert "not-a-real-key" not in message


@pytest.mark.parametrize(
    ("rest", "line", "words"),
    [
        ("input: x", 3, "nothing checks the case `b`"),
        ("input: x\n  checks: []", 3, "nothing checks the case `b`"),
        ("input: x\n  expect: {}", 3, "checks nothing"),
        ("input: x\n  expect:", 3, "checks nothing"),
        ("expect: x", 3, "has no `input`"),
        ("input: x\n  expected: y", 5, "Did you mean `expect`?"),
        ("input:\n    q: x\n    expect: y", 6, "`expect` is inside `input`"),
        ("expect: y\n  input:\n    checks: [{exact: y}]", 6, "`checks: []`"),
        ("input: x\n  checks:\n  - exact: y\n  - changes_only: []", 7, "`observe` hook"),
        ("input: x\n  expect: y\n  tags: smoke", 6, 'Write it as ["smoke"]'),
        ("input: x\n  expect: y\n  category: 2027", 6, "Put it in quotes"),
    ],
)
def test_a_mistake_in_a_case_is_refused_at_its_line(refusal, rest, line, words):
    message = refusal(f"cases:\n- {{id: a, input: x, expect: y}}\n- id: b\n  {rest}")
    assert message.startswith(f"suite.yaml:{line}: ")
    assert words in message


@pytest.mark.parametrize("text", ["cases: []", "suite: empty"])
def test_a_suite_needs_cases(refusal, text):
    assert "suite.yaml:1: the suite has no cases" in refusal(text)


def test_an_input_may_have_such_keys_when_the_case_says_so(load):
    case = "{id: a, input: {checks: 2, expect: 1}, checks: []}"
    assert load(f"checks: [{{exact: y}}]\ncases: [{case}]").cases[0].input["checks"] == 2


def test_an_acceptance_whose_write_was_cut_off_does_not_stop_the_suite(load):
    assert load(CASES, {"suite.trust/accepted.jsonl": '{"format":"shiphold/acce'}).cases


def test_state_checks_load_with_an_observe_hook(load):
    assert load("hooks: {observe: {python: 'a:b'}}\nchecks: [{changes_only: []}]" + CASES)


def test_every_variant_needs_an_agent(refusal):
    text = "variants:\n- {name: a, agent: {command: [cat]}}\n- {name: b}" + CASES
    assert "suite.yaml:3: the variant `b` has no agent" in refusal(text, agent="")
