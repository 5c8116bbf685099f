import pytest

import shiphold
from tests.in_process import project as project

AGENT = """
    import shiphold
    def run(text):
        trial = shiphold.current_trial()
        return "?" if (trial.model, trial.params["provider"]) == ("large-q", "q") else text
"""
SUITE = {
    "cases": [{"id": f"c{n}", "input": "x", "expect": "x"} for n in range(30)],
    "gate": {"max_pass_drop": 0.3},
    "matrix": {
        "agents": [{"name": "echo", "agent": {"python": "agent:run"}}],
        "models": ["small", "large"],
        "providers": [{"name": "p"}, {"name": "q", "aliases": {"large": "large-q"}}],
    },
}


@pytest.fixture
def matrix(project):
    project.write("agent.py", AGENT)
    project.write("suite.yaml", SUITE | {"agent": {"command": ["cat"]}})
    return project


def test_every_cell_is_gated_against_the_baseline_cell(matrix):
    ran = matrix.shiphold("gate", "suite.yaml", "--matrix", "--sample", 20, "--json")
    assert ran.status == 3, ran.stderr
    comparisons = ran.card["comparisons"]
    assert {each["baseline"] for each in comparisons} == {"echo/small/p"}
    blocked = {each["candidate"]: each["verdict"] == "block" for each in comparisons}
    assert blocked == {"echo/small/q": False, "echo/large/p": False, "echo/large/q": True}
    assert ran.card["variants"]["echo/small/p"]["cases"] == 20


def test_check_loads_every_cell(matrix):
    assert len(matrix.shiphold("check", "suite.yaml", "--json").card["cells"]) == 4
    matrix.write("agent.py", "")
    ran = matrix.shiphold("check", "suite.yaml")
    assert ran.status == 2
    assert "echo/small/p" in ran.stderr


def test_an_agent_given_as_a_function_is_the_one_in_the_cells(project):
    keys = {"agent": {"command": ["false"]}, "matrix": {"models": ["x", "y"]}}
    card = shiphold.run(
        project.write("suite.yaml", SUITE | keys),
        agent=lambda text: shiphold.current_trial().model,
        matrix=True,
        repeats=1,
        out=project.folder / "run",
    )
    assert {name: cell.pass_rate.value for name, cell in card.variants.items()} == {"x": 1, "y": 0}
