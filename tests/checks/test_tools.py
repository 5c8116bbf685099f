import pytest

from shiphold.exchange import ToolCall

CALLS = [ToolCall("find", {"id": 7, "full": True}), ToolCall("log"), ToolCall("pay", '{"usd": 5}')]


@pytest.mark.parametrize(
    ("check", "passed"),
    [
        ({"tool_called": "log"}, True),
        ({"tool_called": ["pay", {"name": "find", "args": {"id": 7}}]}, True),
        ({"tool_called": ["pay", "mail"]}, False),
        ({"tool_called": {"name": "find", "args": {"full": 1}}}, False),
        ({"tool_forbidden": ["mail", {"name": "pay", "args": {"usd": 6}}]}, True),
        ({"tool_forbidden": ["mail", {"name": "pay", "args": {"usd": 5}}]}, False),
        ({"tool_order": ["find", "pay"]}, True),
        ({"tool_order": ["pay", "find"]}, False),
        ({"tool_order": ["find", "find"]}, False),
        ({"tool_count": 3}, True),
        ({"tool_count": 0}, False),
        ({"tool_count": {"name": "pay", "max": 1}}, True),
        ({"tool_count": {"name": "pay", "max": 0}}, False),
        ({"tool_count": {"args": {"id": 7}, "min": 2}}, False),
    ],
)
def test_matches_calls(grade, check, passed):
    assert grade(check, calls=CALLS).passed is passed


@pytest.mark.parametrize(
    ("check", "detail"),
    [
        ({"tool_called": "mail"}, "expected a call of mail, got log()"),
        ({"tool_forbidden": "log"}, "expected no call of log, got log()"),
        ({"tool_order": ["log", "pay"]}, "expected log then pay, got log()"),
        ({"tool_count": {"min": 2, "max": 3}}, "expected 2 to 3 calls of any tool, got 1: log()"),
        ({"not": {"tool_count": 1}}, 'expected not {"tool_count": 1}, got log()'),
    ],
)
def test_a_failure_lists_the_calls(grade, check, detail):
    assert grade(check, calls=[ToolCall("log")]).detail == detail


@pytest.mark.parametrize(
    "check", [{"tool_forbidden": "pay"}, {"tool_count": 0}, {"not": {"tool_called": "pay"}}]
)
def test_unreported_calls_are_not_taken_for_no_calls(grade, check):
    assert grade(check, calls=[]).passed is True
    unreported = grade(check, calls=None)
    assert unreported.passed is None
    assert "`tool_calls`, as []" in unreported.detail
