"""An agent that repeats its input, and judges that read their answers from what it said."""

import os


def agent(text):
    return text


def _reply(answer, cost):
    return {"answers": {"q": answer}, "rationale": "simulated", "cost_usd": cost}


def reads(request):
    output = request["state"]["output"]
    if "crash" in output:
        raise RuntimeError("no idea")
    if "mumble" in output:
        return "hard to say"
    return _reply("yes" if "good" in output else "no", 0.01)


def cheap(request):
    return reads(request) | {"cost_usd": 0.001}


def moody(request):
    if not (model := os.environ.get("JUDGE_MODEL", "first")):
        raise ConnectionError("down")
    return reads(request) | {"model": model}


def lenient(request):
    return _reply("yes", 0)


def eager(request):
    """Right in its ranking, and above one half on everything."""
    return _reply(0.95 if "good" in request["state"]["output"] else 0.75, 0.01)


_seen = set()


def fickle(request):
    """Says no on first seeing an output, and yes from then on."""
    output = request["state"]["output"]
    answer = "yes" if output in _seen else "no"
    _seen.add(output)
    return _reply(answer, 0)
