import pytest

MOVE = {"tool": "reschedule", "args": {"day": "tuesday", "slots": [9, 10]}}


@pytest.mark.parametrize(
    ("check", "output"),
    [
        ({"expect": {"args": {"day": "tuesday"}}}, MOVE),
        ({"expect": [{"a": 1}]}, [{"a": 1.0, "b": 2}]),
        ({"expect": {"a": None}}, {"a": None}),
        ({"expect": {"a": 1}}, '{"a": 1}'),
        ({"expect": '{"a": 1}'}, '{"a": 1}'),
        ({"expect": 10, "path": "args.slots.-1"}, MOVE),
        ({"exact": "x", "path": "a"}, '{"a": "x"}'),
        ({"exact": None, "path": "a"}, {"a": None}),
        ({"exact": MOVE}, MOVE),
        ({"exact": {"a": ["STRASSE"]}, "ignore_case": True}, {"a": ["Straße"]}),
        ({"contains": ["one", "two"]}, "two, one"),
        ({"contains": "ONE", "ignore_case": True}, "One"),
        ({"contains": 'say "é"\nnow'}, {"a": ['I say "é"\nnow']}),
        ({"contains": '"day": "tuesday"'}, MOVE),
        ({"regex": r"\d+ days"}, "in 12 days"),
        ({"regex": r"A\sB", "ignore_case": True}, {"a": "a\nb"}),
        ({"numeric": 3}, " 3.0\n"),
        ({"numeric": {"value": 0.3, "tolerance": 0.1}}, 0.4),
        ({"numeric": {"value": 0.8, "tolerance": 0.1}}, 0.7),
        ({"numeric": {"value": -200, "relative": 0.01, "tolerance": 1}}, "-2.02e2"),
        ({"valid_json": True}, "[1]"),
        ({"valid_json": True}, MOVE),
    ],
)
def test_passes(grade, check, output):
    assert grade(check, output).passed is True


@pytest.mark.parametrize(
    ("check", "output", "detail"),
    [
        ({"expect": {"tool": "handoff"}}, MOVE, 'expected tool "handoff", got "reschedule"'),
        ({"expect": {"args": {"day": "x"}}}, {"args": {}}, 'expected args.day "x", got nothing'),
        ({"expect": {"a": None}}, {}, "expected a null, got nothing"),
        ({"expect": True}, 1, "expected true, got 1"),
        ({"expect": [0]}, [False], "expected 0 0, got false"),
        ({"expect": [1]}, [1, 2], "expected [1], got [1, 2]"),
        ({"expect": 4}, "4", 'expected 4, got "4"'),
        ({"expect": {"a": 1}}, "prose", 'expected {"a": 1}, got "prose"'),
        ({"expect": 8, "path": "args.slots.0"}, MOVE, "expected args.slots.0 8, got 9"),
        ({"exact": {"a": 1}}, {"a": 1, "b": 2}, "expected b to be absent, got 2"),
        ({"exact": "a"}, "a\n", 'expected "a", got "a\\n"'),
        ({"exact": "a", "ignore_case": True}, "B", 'expected "a" in any case, got "B"'),
        ({"exact": 1, "path": "b"}, {"a": 1}, 'expected something at b, got nothing in {"a": 1}'),
        ({"contains": ["a", "B"]}, "ab", 'expected to contain "B", got "ab"'),
        ({"regex": "^b"}, "ab", 'expected to match /^b/, got "ab"'),
        ({"numeric": {"value": 1, "tolerance": 0.5}}, 1.51, "expected 1 ± 0.5, got 1.51"),
        ({"valid_json": True}, "[NaN]", 'expected to be JSON, got "[NaN]"'),
    ],
)
def test_a_failure_says_what_was_expected_and_what_came(grade, check, output, detail):
    grading = grade(check, output)
    assert (grading.passed, grading.detail) == (False, detail)


@pytest.mark.parametrize(
    "output", [True, None, "NaN", "inf", "1 apple", "1_0", "", [1], "1e999999999"]
)
def test_numeric_takes_only_one_number(grade, output):
    assert grade({"numeric": {"value": 1, "tolerance": 100}}, output).passed is False


def test_numeric_keeps_every_digit_of_a_large_integer(grade):
    assert grade({"numeric": 2**53 + 1}, 2**53).passed is False


def test_what_came_is_whole_and_last(grade):
    detail = grade({"expect": "e" * 5000}, "g" * 5000).detail
    assert detail.endswith(f'"{"g" * 5000}"')
    assert len(detail) < 5300


def test_a_regex_that_backtracks_for_ever_is_an_error(grade):
    grading = grade({"regex": "^(a+)+$"}, "a" * 60 + "!", timeout=0.2)
    assert grading.passed is None
    assert "Simplify the pattern" in grading.detail


def test_an_output_too_deep_to_parse_is_an_error(grade):
    grading = grade({"not": {"expect": [1]}}, "[" * 100_000 + "]" * 100_000)
    assert grading.checks == {"not": "error"}
