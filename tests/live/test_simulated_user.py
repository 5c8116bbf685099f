import pytest

pytestmark = pytest.mark.live

AGENT = """
    def run(text):
        return "Booked." if "tuesday" in text.lower() else "Which day would suit you?"
"""
USER = {"persona": "A patient of a dentist.", "goal": "An appointment on Tuesday.", "max_turns": 3}


def test_a_real_model_plays_the_user(project, port_360m):
    project.write("agent.py", AGENT)
    simulator = {
        "name": "smol",
        "url": f"http://127.0.0.1:{port_360m}/v1",
        "model": "smollm2",
        "temperature": 0,
        "max_tokens": 120,
        "price": {"input": 1, "output": 1},
    }
    case = {"id": "book", "input": "I need an appointment.", "user": USER, "expect": "Booked."}
    suite = {"agent": {"python": "agent:run"}, "cases": [case], "simulators": [simulator]}
    project.write("suite.json", suite | {"repeats": 1, "max_attempts": 1})
    card = project.shiphold("run", "suite.json", "--out", "run", "--json").card
    ((attempt,), (said,)) = (
        project.lines("run/outcomes.jsonl"),
        project.lines("run/raw/transcripts.jsonl"),
    )
    assert attempt["outcome"] == "ok"
    assert said["last_input"]
    assert card["spend"]["simulators"] > 0
