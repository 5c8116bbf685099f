import pytest

from shiphold.errors import InputError
from shiphold.suite.matrix import expand_matrix

CASES = "cases: [{id: a, input: x, expect: y}]\n"
PYTHON = "agent: {python: 'agent:run'}"
LLM = "agent: {llm: {url: 'http://127.0.0.1:1/v1', model: m, api_key_env: FIRST_KEY}}"


@pytest.fixture
def expand(load):
    return lambda matrix, agent=PYTHON: expand_matrix(load(f"{CASES}{matrix}\n", agent=agent))


def names(suite):
    return [cell.name for cell in suite.variants]


def test_cells_are_every_agent_with_its_models_through_every_provider(expand):
    suite = expand("""matrix:
      agents: [{name: one, params: {depth: 1}}, {name: two, agent: {command: [cat]}, models: [s]}]
      models: [s, l]
      providers: [{name: p}, {name: q, aliases: {s: s-q}, params: {depth: 2}}]
      baseline: one/l/p""")
    assert names(suite) == ["one/s/p", "one/s/q", "one/l/p", "one/l/q", "two/s/p", "two/s/q"]
    assert suite.baseline == "one/l/p"
    assert [cell.model for cell in suite.variants] == ["s", "s-q", "l", "l", "s", "s-q"]
    assert [cell.agent.kind for cell in suite.variants] == ["python"] * 4 + ["command"] * 2
    first, second, *_ = suite.variants
    assert first.params == {"depth": 1, "provider": "p"}
    assert second.params == {"depth": 2, "provider": "q"}


def test_an_axis_that_is_not_given_stays_out_of_the_names(expand):
    suite = expand("variants: [{name: old}]\nmatrix: {models: [s, l]}")
    assert (names(suite), suite.baseline) == (["s", "l"], "s")


def test_a_matrix_of_agents_needs_no_other_agent(load):
    agents = "[{name: a, agent: {command: [cat]}}, {name: b, agent: {command: [tac]}}]"
    suite = load(f"{CASES}matrix: {{agents: {agents}, baseline: b}}", agent="")
    assert (names(suite), suite.baseline) == (["a", "b"], "b")


def test_a_provider_replaces_the_endpoint_and_inherits_no_key(expand):
    matrix = """matrix:
      providers:
        - {name: same}
        - {name: open, url: 'http://127.0.0.1:2/v1', aliases: {m: m-2}}
        - {name: keyed, url: 'http://127.0.0.1:3', wire: anthropic-messages, api_key_env: THIRD}"""
    suite = expand(matrix, LLM)
    same, keyless, keyed = (cell.agent.llm for cell in suite.variants)
    assert (same.api_key_env, keyless.api_key_env, keyed.api_key_env) == (
        "FIRST_KEY",
        None,
        "THIRD",
    )
    assert (keyless.url, keyed.wire) == ("http://127.0.0.1:2/v1", "anthropic-messages")
    assert [(cell.model, cell.params) for cell in suite.variants][:2] == [(None, {}), ("m-2", {})]
    assert "THIRD" in suite.secret_sources()


def test_a_provider_replaces_the_address_of_an_http_agent(expand):
    matrix = "matrix: {providers: [{name: p}, {name: q, url: 'http://127.0.0.1:2'}]}"
    cells = expand(matrix, "agent: {http: 'http://127.0.0.1:1'}").variants
    assert [cell.agent.endpoint.url[-1] for cell in cells] == ["1", "2"]


@pytest.mark.parametrize(
    ("matrix", "agent", "said"),
    [
        ("", PYTHON, ":1: the suite has no `matrix:`"),
        ("matrix: {}", PYTHON, ":2: `matrix` needs `agents`, `models` or `providers`"),
        ("matrix: {models: [s]}", "", ":2: the matrix has no agent"),
        ("matrix:\n  agents:\n  - name: a", "", ":4: `a` has no agent"),
        ("matrix: {models: [s, s]}", PYTHON, ":2: there are two cells named `s`"),
        ("matrix:\n  agents:\n  - name: a\n  - name: b", PYTHON, ":5: the cells `a` and `b` have"),
        ("matrix: {providers: [{name: p}, {name: q}]}", LLM, ":2: the cells `p` and `q` have"),
        ("matrix: {agents: [{name: a}, {name: b, models: [m]}]}", LLM, "`a` and `b/m` have"),
        ("matrix: {models: [s, l], providers: [{name: p, aliases: {s: l}}]}", PYTHON, "`l/p` have"),
        ("matrix:\n  models: [small]\n  baseline: smal", PYTHON, ":4: there is no cell `smal`"),
        ("matrix: {providers: [{name: p, aliases: {x: y}}]}", LLM, "no cell with the model `x`"),
        ("matrix: {providers: [{name: p, url: 'http://127.0.0.1'}]}", PYTHON, "a `url` to replace"),
        ("matrix: {models: [s], agents: [{name: a, models: [l]}]}", PYTHON, "would not be tried"),
        (f"matrix: {{models: {[f'm{n}' for n in range(101)]}}}", PYTHON, ":2: the matrix has 101"),
    ],
)
def test_a_matrix_that_would_mislead_is_refused_at_its_line(expand, matrix, agent, said):
    with pytest.raises(InputError) as caught:
        expand(matrix, agent)
    assert said in str(caught.value)
