import pytest

PASSES = {"contains": "hi"}
FAILS = {"regex": "bye"}
MISSES = {"exact": 1, "path": "absent"}
ERRS = {"tool_called": "unreported"}


@pytest.mark.parametrize(
    ("check", "passed"),
    [
        ({"not": PASSES}, False),
        ({"not": FAILS}, True),
        ({"not": MISSES}, False),
        ({"not": ERRS}, None),
        ({"not": {"not": PASSES}}, True),
        ({"not": {"not": MISSES}}, False),
        ({"any_of": [ERRS, FAILS, PASSES]}, True),
        ({"any_of": [FAILS, MISSES, ERRS]}, None),
        ({"any_of": [FAILS, MISSES]}, False),
        ({"not": {"any_of": [FAILS, FAILS]}}, True),
        ({"not": {"any_of": [FAILS, MISSES]}}, False),
    ],
)
def test_nothing_missing_or_broken_becomes_a_pass(grade, check, passed):
    assert grade(check, "hi").passed is passed


def test_not_shows_the_part_that_came(grade):
    detail = grade({"not": {"contains": "hi", "path": "a"}}, {"a": "oh hi"}).detail
    assert detail == 'expected not {"contains": "hi", "path": "a"}, got "oh hi"'


def test_any_of_gives_every_reason(grade):
    detail = grade({"any_of": [{"exact": 1}, {"exact": 2}]}, 3).detail
    assert detail == "expected 1, got 3; or expected 2, got 3"
