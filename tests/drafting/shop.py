"""Simulated traffic of a shop's support agent."""

import json

from shiphold.drafting.drafts import draft_cases
from shiphold.suite.load import load_as_written
from shiphold.trust.traffic.store import import_exports


def talk(*turns, **fields):
    """A turn is what the user said, then any `(name, args, result)` calls, then the answer."""
    messages = []
    for said, *calls, answer in turns:
        messages.append({"role": "user", "content": said})
        for name, args, result in calls:
            id, function = f"c{len(messages)}", {"name": name, "arguments": json.dumps(args)}
            messages.append({"role": "assistant", "tool_calls": [{"id": id, "function": function}]})
            messages.append({"role": "tool", "tool_call_id": id, "content": result})
        messages.append({"role": "assistant", "content": answer})
    return {"messages": messages, **fields}


def refund(order, *, of=None, **fields):
    look = ("get_order", {"order": order}, '{"total": 40}')
    pay = ("refund", {"order": of or order, "reason": "it was late"}, "ok")
    return talk((f"Please refund order {order}", look, pay, "Refunded."), **fields)


def export(project, rows, name="export.jsonl"):
    return project.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def imported(project, rows, **keys):
    suite = project.write("suite.yaml", {"agent": {"replay": True}, **keys})
    import_exports(suite, [export(project, rows)])
    return suite


def drafted(project, rows, **keys):
    draft_cases(suite := imported(project, rows, **keys))
    return suite


def cases_of(suite):
    return {case.id: case for case in load_as_written(suite, may_be_empty=True).cases}
