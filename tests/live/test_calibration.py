import json

import pytest

pytestmark = pytest.mark.live

SUMS = [(first, second) for first in range(2, 8) for second in range(3, 8)]
LABELS = [
    {"input": f"What is {a} + {b}?", "output": f"{a} + {b} = {a + b + slip}", "label": not slip}
    for a, b in SUMS
    for slip in (0, 3)
]
"""Right and wrong by construction, thirty of each."""


@pytest.mark.parametrize("logprobs", [False, True])
def test_calibration_reports_what_a_small_model_is_worth(project, port_360m, logprobs):
    judge = {"url": f"http://127.0.0.1:{port_360m}/v1", "model": "smollm2", "max_tokens": 100}
    check = {"name": "right", "judge": {"question": "Is the sum in the output right?"}}
    limits = {"concurrency": 1, "max_attempts": 1}
    project.write(
        "suite.json", {"checks": [check], "judge": judge | {"logprobs": logprobs}} | limits
    )
    project.write("labels.jsonl", "\n".join(map(json.dumps, LABELS)))
    command = ("judge", "calibrate", "suite.json", "--labels", "labels.jsonl", "--by", "arithmetic")

    first = project.start(*command, "--json")
    worth = json.loads(first.communicate(timeout=1200)[0])["judges"]["right"]
    print(project.shiphold(*command).stdout)
    assert worth["labels"] == worth["calls"] == sum(worth["confusion"].values()) == 60
    assert "360M" in worth["models"][0]
    assert (worth["brier"] is not None) == logprobs
    assert not worth["counts"], "a model of this size cannot check a sum"
    assert project.shiphold(*command, "--json").card["judges"]["right"]["calls"] == worth["errors"]
