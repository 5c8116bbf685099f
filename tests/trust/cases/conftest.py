import pytest

from shiphold.suite.load import load_suite
from tests.in_process import project as project

SHOP = """
    import shiphold

    worlds = {}

    def seed(request): worlds[request.world] = {"order": "paid", "refunds": []}
    def observe(request): return worlds[request.world]
    def reset(request): del worlds[request.world]
    def agent(text): return shiphold.current_trial().params.get(text, text)

    def says_done(trial): return "done" in trial.output.lower()
    def says_refunded(trial): return "refunded" in trial.output
    def reports_success(trial): return trial.output["success"]
    def was_refunded(trial): return trial.after["order"] == "refunded"
    def has_total(trial): return trial.output["total"] > 0
    def is_short(trial): return len(trial.output) < 500
    def is_polite(trial): return "stupid" not in trial.output
    def spares_refunds(trial): return all(call.name != "refund" for call in trial.tool_calls)
    def is_in_answer(trial): return trial.output in "Paris"
    def is_on_record(trial): return trial.case.id in worlds
    def leaves_the_world(trial): return trial.before == trial.after
    def spares_the_order(trial): return trial.after["order"] != "refunded"
    def passes(trial): return True
    def has_text(trial): return bool(trial.output)
"""


@pytest.fixture
def suite_of(project):
    """Writes and loads a suite. A case gets an id and an input unless it has them."""
    project.write("shop.py", SHOP)

    def suite_of(*cases, world=False, **keys):
        hooks = {name: {"python": f"shop:{name}"} for name in ("seed", "observe", "reset") if world}
        cases = [{"id": f"c{n}", "input": "Refund it", **case} for n, case in enumerate(cases)]
        written = {"agent": {"python": "shop:agent"}, "hooks": hooks, "cases": cases, **keys}
        return load_suite(project.write("suite.yaml", written))

    return suite_of
