import json

import pytest

pytestmark = pytest.mark.live

LABELS = [
    {"input": f"What is {a} + {b}?", "output": f"{a} + {b} = {a + b + slip}", "label": not slip}
    for a in range(2, 6)
    for b in (3, 7)
    for slip in (0, 3)
]
"""Right and wrong by construction, eight of each."""


def test_calibration_reports_what_a_small_model_is_worth(project, port_360m):
    url = f"http://127.0.0.1:{port_360m}/v1"
    judge = {"url": url, "model": "smollm2", "max_tokens": 100, "logprobs": True}
    check = {"name": "right", "judge": {"question": "Is the sum in the output right?"}}
    limits = {"concurrency": 1, "max_attempts": 1}
    project.write("suite.json", {"checks": [check], "judge": judge} | limits)
    project.write("labels.jsonl", "\n".join(map(json.dumps, LABELS)))
    command = ("judge", "calibrate", "suite.json", "--labels", "labels.jsonl", "--json")

    first = project.start(*command).communicate(timeout=600)[0]
    worth = json.loads(first)["judges"]["right"]
    assert worth["labels"] == worth["calls"] == sum(worth["confusion"].values()) == len(LABELS)
    assert "360M" in worth["models"][0]
    assert 0 < worth["brier"] < 1
    assert any("below the floor" in why for why in worth["shortfalls"])
    assert project.shiphold(*command).card["judges"]["right"]["calls"] == worth["errors"]
