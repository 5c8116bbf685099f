import pytest

from tests.live.llama import serving

pytestmark = pytest.mark.live

QUESTION = {"judge": {"question": "Is the output right?"}, "name": "right"}
GRAMMAR = r"""
root ::= "{\"rationale\": \"" [A-Z] [a-z0-9 .]{0,40} "\", \"answers\": {\"q\": \"" answer "\"}}"
answer ::= "yes" | "no"
"""
CASES = [{"id": "right", "input": "2 + 2 = 4"}, {"id": "wrong", "input": "2 + 2 = 7"}]


@pytest.fixture(scope="module")
def constrained(tmp_path_factory):
    """llama-server heeds a request's schema on one wire only, and SmolLM2 needs one on each."""
    with serving("360M", tmp_path_factory.mktemp("judge"), "--grammar", GRAMMAR) as port:
        yield port


def judged(project, port, out, **backend):
    project.write("agent.py", "def run(text): return text")
    judge = {"url": f"http://127.0.0.1:{port}/v1", "model": "smollm2", "max_tokens": 150}
    suite = {"agent": {"python": "agent:run"}, "cases": CASES, "checks": [QUESTION]}
    limits = {"repeats": 1, "concurrency": 1, "max_attempts": 1}
    project.write("suite.json", suite | limits | {"judge": judge | backend})
    project.shiphold("run", "suite.json", "--out", out)
    return [line["judged"]["right"] for line in project.lines(f"{out}/outcomes.jsonl")]


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic-messages"])
def test_each_wire_judges_a_run_and_a_rerun_makes_no_call(project, constrained, wire):
    first = judged(project, constrained, "first", wire=wire)
    assert all(each["score"] in (0, 1) and "360M" in each["model"] for each in first)
    again = judged(project, constrained, "again", wire=wire)
    assert [each["score"] for each in again] == [each["score"] for each in first]
    assert [each.get("calls", 0) for each in (*first, *again)] == [1, 1, 0, 0]


def test_log_probabilities_give_scores_between_fail_and_pass(project, port_360m):
    assert all(0 < each["score"] < 1 for each in judged(project, port_360m, "run", logprobs=True))
