import pytest

from tests.in_process import project as project

_AGENT = """
import random

import shiphold


async def answer(chance):
    trial = shiphold.current_trial()
    dice = random.Random(f"{trial.variant}/{trial.case}/{trial.trial}")
    return shiphold.Reply(dice.random() < chance, usage={"cost_usd": 0.01})
"""


@pytest.fixture
def write(project, monkeypatch):
    """Writes a suite of a simulated agent whose cases have these chances, and enters its folder."""
    project.write("priced_agent.py", _AGENT)
    monkeypatch.chdir(project.folder)

    def write_suite(chances=(1,) * 60, *, variants=("old", "new"), **keys):
        suite = {
            "agent": {"python": "priced_agent:answer"},
            "variants": [{"name": name} for name in variants],
            "cases": [{"id": f"c{i}", "input": p, "expect": True} for i, p in enumerate(chances)],
        }
        return project.write("suite.yaml", suite | keys)

    return write_suite
