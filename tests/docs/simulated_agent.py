"""The simulated agent, and its cases, for the pages that do not show their own."""

import shiphold

TOOLS = {"tuesday": "reschedule", "cancel": "cancel", "refund": "refund", "invoice": "send_invoice"}
CASES = [
    {"id": id, "category": category, "input": {"transcript": said}, "expect": {"tool": tool}}
    for id, category, said, tool in [
        ("march", "billing", "Where is my invoice for March?", "send_invoice"),
        ("copy", "billing", "I lost the invoice.", "send_invoice"),
        ("stop", "billing", "Cancel my plan.", "cancel"),
        ("refund", "refunds", "I want a refund.", "refund"),
        ("twice", "refunds", "Refund the second charge.", "refund"),
    ]
]


def run_agent(transcript):
    tool = next(tool for word, tool in TOOLS.items() if word in transcript.lower())
    args = {"day": "tuesday", "time": "09:30"} if tool == "reschedule" else {}
    calls = [{"name": tool, "args": args, "result": "ok"}]
    return shiphold.Reply({"tool": tool, "args": args}, tool_calls=calls, usage={"cost_usd": 0.002})
