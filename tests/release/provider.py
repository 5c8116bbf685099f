"""A simulated agent, whose provider changes without any change to the project."""

import json

AGENT = """
    import json, os, random
    from pathlib import Path
    from shiphold import current_trial

    SKILL = 0.9

    def run(text):
        request = current_trial()
        provider = json.loads(Path(os.environ["PROVIDER"]).read_text())
        if provider["outcome"] == "crashed":
            raise RuntimeError("the model is gone")
        draw = random.Random(f"{provider['seed']} {request.case} {request.trial}").random()
        return Reply(
            output="right" if draw < SKILL - provider["drop"] else "wrong",
            outcome=Outcome(provider["outcome"]),
            model_ids=[provider["model"]],
            usage=Usage(cost_usd=0.001),
        )

    from shiphold.exchange import Outcome, Reply, Usage
"""
CASES = [{"id": f"c{n}", "input": f"question {n}", "expect": "right"} for n in range(10)]


class Watched:
    def __init__(self, project, provider):
        self.project, self.cases, self.agent = project, CASES, AGENT
        self._provider, self._changes = provider, 0
        project.write("agent.py", AGENT)
        self.file = self.suite()
        self.provide()

    def suite(self, **keys):
        usual = {"agent": {"python": "agent:run"}, "cases": CASES, "max_attempts": 1}
        return self.project.write("suite.yaml", usual | keys)

    def provide(self, drop=0, model="small-1", outcome="ok"):
        """Each call also gives the agent new luck."""
        self._changes += 1
        state = {"seed": self._changes, "drop": drop, "model": model, "outcome": outcome}
        self._provider.write_text(json.dumps(state))
