"""A small suite whose simulated candidate breaks one case, mends one and wavers on one."""

import shiphold

AGENT = """
    import shiphold

    WORLDS = {}

    def observe(request):
        return {"orders": [WORLDS.get(request.world, "placed")]}

    def answer(text):
        trial = shiphold.current_trial()
        is_new = trial.model == "new"
        wrong = {"refund": is_new, "address": not is_new, "hours": is_new and trial.trial == 1}
        is_wrong = wrong.get(trial.case, False)
        if trial.case == "refund" and is_wrong:
            WORLDS[trial.world] = "refunded"
        call = {"name": "pay_out" if is_wrong else "look_up", "args": {"about": text}}
        reply = f"About {text} the reply is {'mistaken' if is_wrong else 'right'} today"
        return shiphold.Reply(reply, tool_calls=[call], usage={"cost_usd": 0.01})
"""
RIGHT = [{"contains": "right"}, {"tool_forbidden": "pay_out"}]
CASES = [
    {"id": name, "input": f"question-on-{name}", "category": category, "checks": RIGHT}
    for name, category in [
        *(("greeting", "talk"), ("hours", "talk")),
        *(("address", "orders"), ("refund", "orders")),
    ]
]


def write_suite(project, **keys):
    project.write("shop_agent.py", AGENT)
    usual = {
        "suite": "shop",
        "agent": {"python": "shop_agent:answer"},
        "hooks": {"observe": {"python": "shop_agent:observe"}},
        "variants": [{"name": "main", "model": "old"}, {"name": "branch", "model": "new"}],
        "repeats": {"min": 4, "max": 6},
        "cases": CASES,
    }
    return project.write("suite.json", {k: v for k, v in (usual | keys).items() if v is not None})


def gate(project, **keys):
    return shiphold.gate(write_suite(project, **keys), out=project.folder / "run")


def page_of(project, result, **options):
    shiphold.write_html(result, file := project.folder / "report.html", **options)
    return file
