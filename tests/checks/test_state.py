import pytest

BEFORE = {"orders": {"7": {"status": "open", "usd": 5}}, "mail": []}
AFTER = {"orders": {"7": {"status": "paid", "usd": 5.0}}, "mail": ["receipt"]}


@pytest.mark.parametrize(
    ("check", "passed"),
    [
        ({"end_state": {"orders": {"7": {"status": "paid"}}}}, True),
        ({"end_state": "paid", "path": "orders.7.status"}, True),
        ({"end_state": {"mail": []}}, False),
        ({"not": {"end_state": "open", "path": "orders.8.status"}}, False),
        ({"changes_only": ["orders", "mail"]}, True),
        ({"changes_only": ["orders.*.status", "mail.0"]}, True),
        ({"changes_only": ["order", "mail"]}, False),
        ({"changes_only": ["*.status", "mail"]}, False),
        ({"changes_only": []}, False),
    ],
)
def test_looks_at_the_world(grade, check, passed):
    assert grade(check, before=BEFORE, after=AFTER).passed is passed


def test_names_what_else_changed(grade):
    before, after = {"a": 1, "b": 1, "c": 1}, {"a": 2, "b": True, "d": None}
    detail = grade({"changes_only": ["a"]}, before=before, after=after).detail
    assert detail == "expected changes only under a, got b changed, c removed, d added"


@pytest.mark.parametrize("allowed", ["a", "a.b"])
def test_a_key_with_a_dot_is_one_step(grade, allowed):
    detail = grade({"changes_only": [allowed]}, before={"a.b": 1}, after={"a.b": 2}).detail
    assert detail.endswith('got "a.b" changed')


def test_removing_the_parent_of_an_allowed_path_is_not_allowed(grade):
    after = {"orders": {}, "mail": []}
    assert grade({"changes_only": ["orders.*.status"]}, before=BEFORE, after=after).passed is False


@pytest.mark.parametrize("check", [{"changes_only": []}, {"not": {"end_state": {"a": 1}}}])
def test_a_world_that_was_not_observed_is_an_error(grade, check):
    assert grade(check).passed is None
