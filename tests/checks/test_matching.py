from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.checks.matching import changes, mismatch

seeded = settings(derandomize=True, database=None, deadline=None)

KEYS = st.sampled_from(["a", "b", "a.b", "0", "*", ""])
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, 2.5, "", "1", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def typed(value):
    """A form in which Python's equality is JSON's."""
    if isinstance(value, dict):
        return {key: typed(part) for key, part in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return isinstance(value, bool), value


def widened(value):
    if isinstance(value, dict):
        return {key: widened(part) for key, part in value.items()} | {"extra": 1}
    return [widened(item) for item in value] if isinstance(value, list) else value


def edited(value, random):
    """A copy with one part replaced, and the steps that lead to it."""
    if not value or not isinstance(value, dict | list) or random.random() < 0.2:
        return "edited", ()
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    result = deepcopy(value)
    result[key], steps = edited(value[key], random)
    return result, (str(key), *steps)


@seeded
@given(VALUES)
def test_a_value_matches_itself_and_has_not_changed(value):
    assert mismatch(value, deepcopy(value), subset=False) is None
    assert not list(changes(value, deepcopy(value)))


@seeded
@given(VALUES)
def test_more_keys_match_only_as_a_subset(value):
    wider = widened(value)
    assert mismatch(value, wider) is None
    assert (mismatch(value, wider, subset=False) is None) == (wider == value)
    assert all(c.kind == "added" and c.steps[-1] == "extra" for c in changes(value, wider))


@seeded
@given(VALUES, VALUES)
def test_exact_match_mutual_subset_and_no_change_all_mean_equal(one, other):
    equal = typed(one) == typed(other)
    assert (mismatch(one, other, subset=False) is None) == equal
    assert (mismatch(one, other) is None and mismatch(other, one) is None) == equal
    assert (not list(changes(one, other))) == equal


@seeded
@given(VALUES, st.randoms(use_true_random=False))
def test_one_edit_is_found_where_it_was_made(value, random):
    other, steps = edited(value, random)
    assert mismatch(value, other).steps == steps
    (change,) = changes(value, other)
    assert (change.steps, change.kind) == (steps, "changed")
    assert all(change.is_under(steps[:depth]) for depth in range(len(steps) + 1))
    assert change.is_under(["*"] * len(steps))
    assert not change.is_under([*steps, "*"])


@seeded
@given(VALUES, VALUES)
def test_going_back_removes_what_was_added(one, other):
    opposite = {"added": "removed", "removed": "added", "changed": "changed"}
    forth = {(change.steps, opposite[change.kind]) for change in changes(one, other)}
    assert forth == {(change.steps, change.kind) for change in changes(other, one)}
