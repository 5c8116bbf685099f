"""Seeded damage to a JSON value, for fuzzing its reader."""

import random

WRONG = [None, [], {}, [1], {"a": 1}, "x", "", "\ud83d", -1, 1e300, 10**30, float("nan"), True]


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def damaging(value, times, seed=0):
    """At each step, one part of the value is something else."""
    chance, parts = random.Random(seed), list(places(value))
    for _ in range(times):
        holder, key = chance.choice(parts)
        kept, holder[key] = holder[key], chance.choice(WRONG)
        yield
        holder[key] = kept
