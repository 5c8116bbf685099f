import shutil

import pytest

from tests.live.installing import ROOT, install

pytestmark = pytest.mark.live


def gate(project, example):
    """The scorecard, and each candidate's verdict with the cases that regressed."""
    card = project.shiphold("gate", ROOT / "examples" / example / "suite.yaml", "--json").card
    return card, {c["candidate"]: (c["verdict"], c["regressed_cases"]) for c in card["comparisons"]}


def test_the_pydantic_ai_agent_reports_its_tool_calls_and_usage(project, tmp_path_factory):
    project.program = install(tmp_path_factory.mktemp("venv"), "pydantic-ai-slim") / "shiphold"
    card, verdicts = gate(project, "pydantic-ai")
    assert verdicts == {"newer": ("ship", []), "smaller": ("block", ["cairo"])}
    assert card["variants"]["current"]["pass_rate"]["value"] == 1
    (log,) = project.folder.glob(".shiphold/runs/*/outcomes.jsonl")
    assert all(line["tokens_input"] and line["tokens_output"] for line in project.lines(log))


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_node_agent_is_gated(project):
    card, verdicts = gate(project, "node")
    assert verdicts == {"roomy": ("ship", []), "lavish": ("block", ["alone"])}
    assert card["variants"]["current"]["pass_rate"]["value"] == 1
