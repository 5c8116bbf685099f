import json

import pytest


@pytest.fixture
def outputs(project):
    project.env["SOME_TOKEN"] = "simulated-secret"
    rows = [
        {"prompt": "a", "output": "simulated-secret", "reference": "simulated-secret"},
        {"prompt": "b", "output": "no", "reference": "no"},
    ]
    project.write("outputs.jsonl", "\n".join(map(json.dumps, rows)))
    return project


def regraded(project, *options):
    ran = project.shiphold("regrade", "run", "--json", *options)
    return ran.card["variants"]["outputs"]["pass_rate"]["value"]


def test_graded_outputs_are_regraded_without_their_file(outputs):
    outputs.shiphold("grade", "outputs.jsonl", "--out", "run")
    (outputs.folder / "outputs.jsonl").unlink()
    assert regraded(outputs) == 1
    assert (
        regraded(outputs, "--suite", outputs.write("s.yaml", {"checks": [{"regex": "no"}]})) == 0.5
    )


def test_a_regrade_takes_todays_checks_and_refuses_to_check_nothing(outputs):
    outputs.write("outputs.jsonl", {"prompt": "a", "output": "no"})
    outputs.write("s.yaml", {"checks": [{"regex": "yes"}]})
    outputs.shiphold("grade", "outputs.jsonl", "--suite", "s.yaml", "--out", "run")
    outputs.write("s.yaml", {"checks": [{"regex": "no"}]})
    assert regraded(outputs) == 1
    outputs.write("s.yaml", {"threshold": 0.5})
    assert "nothing checks" in outputs.installed("regrade", "run").stderr
