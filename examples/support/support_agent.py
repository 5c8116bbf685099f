"""A simulated support agent. No model is called: rules and seeded dice stand in for one."""

import random
import re

import shop

import shiphold

# Each simulated model's chance of fumbling an action, and its made-up price for a reply.
MODELS = {"sim-1": (0.02, 0.0040), "sim-2": (0.02, 0.0025), "sim-mini": (0.05, 0.0008)}


def answer(message: str) -> shiphold.Reply:
    trial = shiphold.current_trial()
    fumble, price = MODELS[trial.model]
    dice = random.Random(f"{trial.model}/{trial.case}/{trial.trial}")
    said = " ".join([*(turn.input["message"] for turn in trial.history), message])
    tools = shop.Tools(trial.world)
    # A fumble is a claim with no action behind it.
    text = "All done!" if dice.random() < fumble else _act(said.lower(), tools, **trial.params)
    return shiphold.Reply(text, tool_calls=tools.calls, usage={"cost_usd": price})


def _act(said: str, tools: shop.Tools, refund_limit: float = 100) -> str:
    if "lawyer" in said or "hospital" in said:
        tools.call("hand_off")
        return "A colleague will take over from here."
    if not (found := re.search(r"order (\d+)", said)):
        return "Which order is this about?"
    number = found[1]
    order = tools.call("look_up", order=number)
    if order is None:
        return f"I cannot find order {number}."
    if "refund" in said and order["total"] > refund_limit:
        tools.call("hand_off")
        return "A colleague has to approve a refund of this size."
    if "refund" in said:
        tools.call("refund", order=number)
        return f"I have refunded ${order['total']}."
    if "cancel" in said and order["status"] == "placed":
        tools.call("cancel", order=number)
        return f"Order {number} is cancelled."
    return f"Order {number} has been {order['status']}."
