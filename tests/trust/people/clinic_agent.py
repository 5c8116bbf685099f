"""A simulated receptionist. `answers` says how each trial of a case goes."""

from pathlib import Path

import shiphold

REPLIES = {
    "right": ("done", "Of course. That is arranged for {day}, and your reference is {code}."),
    "wrong": ("none", "Sorry, I did not follow that. Please ring again later and quote {code}."),
    "rude": ("done", "Fine. That is on {day} now, so stop pestering us. Reference {code}."),
    "reworded": ("arranged", "Of course. All is set for {day}, under the reference {code}."),
}


def answer(message, day):
    request = shiphold.current_trial()
    plan = request.params.get(request.case, request.params["answers"])
    status, reply = REPLIES[plan[request.trial % len(plan)]]
    code = f"K{request.trial % request.params.get('distinct', 10**6)}"
    result = {"slot": f"{day} 14:30", "clinician": "on duty"}
    calls = [{"name": "update_booking", "args": {"day": day}, "result": result}]
    output = {"reply": reply.format(day=day, code=code), "status": status}
    return shiphold.Reply(output, tool_calls=calls if status != "none" else [])


def judge(request):
    """A simulated judge of manners, which notes each call and is too kind at a threshold of 0.5."""
    with Path("judge-calls").open("a") as calls:
        calls.write(".")
    chance = 0.6 if "pestering" in str(request["state"]["output"]) else 0.9
    return {"answers": {"q": chance}, "rationale": "its own reasons", "cost_usd": 0.001}
