"""Seeded damage to well-formed JSON, which reaches further into a parser than noise does."""

import copy
import json
import random

ODD = [None, True, -1, 0.5, 10**30, 10**400, "", "x", "\ud800", [], {}, [None], [[]], {"a": {}}]
DEEP = "[" * 5000 + "]" * 5000


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def damaged(documents, times):
    """Each time the documents as lines of JSON, with a value changed or gone, or a line cut."""
    luck = random.Random(0)
    for _ in range(times):
        copies = json.loads(json.dumps(documents))
        holder, key = luck.choice(list(places(copies)))
        if luck.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(luck.choice([*ODD, "DEEP"]))
        lines = [json.dumps(each).replace('"DEEP"', DEEP) for each in copies] or [""]
        if luck.random() < 0.1:
            lines[-1] = lines[-1][: luck.randrange(len(lines[-1]) + 1)]
        yield lines
