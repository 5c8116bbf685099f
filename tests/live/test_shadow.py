import json

import pytest

from tests.online.shadow.pairs import says

pytestmark = pytest.mark.live

TALK = [
    {"role": "user", "content": "What is the capital of France?"},
    says("Paris."),
    {"role": "user", "content": "And of Italy?"},
    says("Rome."),
]


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic-messages"])
def test_a_replay_is_graded_end_to_end(project, port_360m, wire):
    url = f"http://127.0.0.1:{port_360m}/v1"
    suite = {
        "agent": {"llm": {"url": url, "wire": wire, "model": "smollm2", "max_tokens": 10}},
        "variants": [{"name": "plain"}, {"name": "terse", "params": {"system": "Use one word."}}],
        "judge": {"url": url, "model": "smollm2", "max_tokens": 150, "logprobs": True},
        "checks": [{"judge": {"question": "Is the output right?"}, "name": "right"}],
        "concurrency": 1,
        "timeout": 600,
    }
    project.write("suite.yaml", suite)
    project.write("talk.jsonl", json.dumps({"messages": TALK}))
    made = project.shiphold("shadow", "replay", "suite.yaml", "talk.jsonl", "--json").card
    assert (made["written"], made["errored"]) == (2, 0)
    grade = ("shadow", "grade", made["file"], "--json", "--sample", int(wire == "openai-chat"))
    first, again = project.shiphold(*grade), project.shiphold(*grade)
    found = first.card["experiments"]["terse"]
    assert (first.status, found["measures"]["fidelity"]["candidate"]["value"]) == (0, 1)
    assert found["measures"]["output_tokens"]["candidate"]["value"] > 0
    assert [judge["graded"] for judge in found["judges"].values()] == [1] * (wire == "openai-chat")
    assert (again.card["judge_calls"], again.card["experiments"]) == (0, first.card["experiments"])
