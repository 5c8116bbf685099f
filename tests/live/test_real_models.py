import json
import subprocess
import sys

import pytest

from shiphold.agents.llm import LlmAgent
from shiphold.exchange import Outcome, ToolCall, Turn
from shiphold.llm.provider import WIRES
from tests.live.llama import ROOT
from tests.llm.loopback import build, call, request

pytestmark = pytest.mark.live


@pytest.fixture(params=WIRES)
def agent(request, port_135m):
    url = f"http://127.0.0.1:{port_135m}/v1"
    llm = {"url": url, "wire": request.param, "model": "small", "temperature": 0, "max_tokens": 5}
    return build(LlmAgent, llm=llm)


def test_each_wire_answers_with_usage_and_keeps_to_the_token_limit(agent):
    reply = call(agent, request("Tell me a long story."))
    assert reply.outcome is Outcome.OK
    assert reply.output.strip()
    assert reply.usage.tokens_input + reply.usage.tokens_cached > 10
    assert (reply.usage.tokens_output, reply.usage.cost_usd) == (5, None)
    assert "135M" in reply.model_ids[0]


def test_each_wire_accepts_a_history_with_a_tool_call(agent):
    history = [Turn("Hello.", "Hi."), Turn("Look it up.", None, [ToolCall("search", {"q": "x"})])]
    assert call(agent, request("Say yes.", history=history)).outcome is Outcome.OK


def test_a_prompt_that_overflows_the_context_exceeds_the_budget(agent):
    assert call(agent, request("word " * 6000)).outcome is Outcome.BUDGET_EXCEEDED


def test_the_example_gate_reaches_a_verdict(port_135m, port_360m, tmp_path):
    example = (ROOT / "examples" / "two-models" / "suite.yaml").read_text()
    suite = example.replace(":8135/", f":{port_135m}/").replace(":8360/", f":{port_360m}/")
    (tmp_path / "suite.yaml").write_text(suite)
    argv = [sys.executable, "-m", "shiphold", "gate", "suite.yaml", "--json"]
    gate = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert gate.returncode == 3, gate.stdout + gate.stderr
    scorecard = json.loads(gate.stdout)
    assert scorecard["verdict"] == "block"
    assert all(variant["outcomes"]["ok"] >= 30 for variant in scorecard["variants"].values())
