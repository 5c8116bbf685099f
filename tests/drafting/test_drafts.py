import tracemalloc
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shiphold
from shiphold import InputError, Reply, ToolCall, values
from shiphold.drafting.drafts import draft_cases, save_step
from shiphold.drafting.folder import to_yaml
from shiphold.drafting.tools import Tools
from shiphold.exchange import Turn
from shiphold.formats.yaml_text import parse_yaml
from shiphold.suite.load import load_suite
from shiphold.trust.cases.screens import screen_suite
from shiphold.trust.traffic.store import import_exports
from tests.drafting.shop import cases_of, drafted, export, imported, refund, talk

CHAT = talk(("Can I have a refund for being sad?", "I am afraid not."), task_id="sad")


def checks_of(suite, id):
    return values.copy(cases_of(suite)[id].checks)


def replayed(project, suite):
    return shiphold.run(suite, out=project.folder / "run").variants["default"]


def test_checks_ask_for_the_changes_and_their_facts_and_not_for_wording(project):
    suite = drafted(project, [refund(7, task_id=1), talk(("Stop", ("cancel", {}, "ok"), "Done"))])
    called, counted, forbidden = checks_of(suite, "task-1")
    assert called["tool_called"] == [{"name": "refund", "args": {"order": 7}}]
    assert counted["tool_count"] == {"name": "refund", "min": 1, "max": 1}
    assert forbidden["tool_forbidden"] == ["cancel"]
    assert cases_of(suite)["task-1"].provenance.draft


def test_the_conversations_of_a_task_are_one_case_that_follows_the_usual_good_one(project):
    rows = [refund(7, of=of, task_id=1, reward=ok) for of, ok in [(9, 0), (9, 0), (9, 0), (8, 1)]]
    suite = drafted(project, [*rows, *[refund(7, task_id=1, reward=1)] * 2])
    assert checks_of(suite, "task-1")[0]["tool_called"][0]["args"] == {"order": 7}
    assert replayed(project, suite).trials == 5  # a run's usual rounds, of six recordings


@pytest.mark.parametrize(
    "mark", [{"reward": 0}, {"error": "boom"}, {"success": False}, {"score": {"rating": 2}}]
)
def test_no_check_comes_from_a_conversation_that_failed(project, mark):
    suite = imported(project, [refund(1, **mark), refund(2, task_id=2, score={"rating": 5})])
    assert draft_cases(suite).left_out == {"failed": 1}
    assert list(cases_of(suite)) == ["task-2"]


def test_an_expected_outcome_overrules_what_production_did(project):
    right = [{"name": "refund", "kwargs": {"order": 7}}]
    suite = drafted(project, [refund(7, of=9, task_id=1, reward=0, expected_actions=right)])
    case = cases_of(suite)["task-1"]
    assert (case.provenance.draft, case.reference.tool_calls[0].args) == (False, {"order": 7})
    assert replayed(project, suite).pass_rate.value == 0


def test_every_kind_of_draft_passes_its_screens_and_its_own_recording(project):
    rows = [
        refund(7),
        CHAT,
        talk(("Where is 7?", ("get_order", {"order": 7}, "here"), "On its way.")),
        talk(("I am upset", ("escalate", {"why": "upset"}, "ok"), "One moment.")),
        {"input": "2 + 2?", "output": "It is 4.", "expected": "4"},
        {"input": {"mail": "hi"}, "output": {"team": "sales"}, "expected": {"team": "sales"}},
    ]
    suite = drafted(project, rows)
    cases = cases_of(suite)
    assert [id for id, case in cases.items() if case.do_nothing_is_right] == ["task-sad"]
    screens = screen_suite(load_suite(suite), read_by=(), judges=False).screens
    assert [(each.reference, each.faults) for each in screens] == [("pass", ())] * 6
    assert replayed(project, suite).pass_rate.value == 1


def test_prose_is_checked_for_its_facts_or_by_a_judge_or_not_drafted(project):
    rows = [talk(("When do you open?", "We open at 9:30 in Leeds."), task_id=1), CHAT]
    assert draft_cases(suite := imported(project, rows)).left_out == {"nothing_to_check": 1}
    assert [each["regex"][7:-6] for each in checks_of(suite, "task-1")] == ["9:30", "Leeds"]
    drafted(project, rows, judge={"command": ["false"]})
    assert checks_of(suite, "task-sad") == [{"judge": "matches-reference"}]


def test_drafting_again_leaves_edits_and_deletions_alone(project):
    suite = drafted(project, [refund(n, task_id=n) for n in (1, 2)])
    folder = project.folder / "suite.trust" / "cases"
    (folder / "task-1.yaml").write_text("{id: mine, input: x, expect: y}")
    (folder / "task-2.yaml").unlink()
    import_exports(suite, [export(project, [refund(n, task_id=n) for n in (2, 3)], "more.jsonl")])
    result = draft_cases(suite)
    assert ([case.id for case in result.added], result.known) == (["task-3"], 2)
    assert list(cases_of(suite)) == ["mine", "task-3"]


def test_a_colleague_with_another_redaction_key_drafts_no_duplicates(project):
    suite = drafted(project, [refund("of a@example.com")])
    (project.folder / "suite.trust/private/redaction.key").unlink()
    assert draft_cases(suite).added == []


def test_rare_categories_get_as_many_cases_and_a_larger_size_keeps_the_smaller(project):
    rows = [refund(n, category="rare" if n < 3 else "usual") for n in range(40)]
    suite = imported(project, rows)
    assert Counter(c.category for c in draft_cases(suite, size=6).added) == {"rare": 3, "usual": 3}
    assert (len((more := draft_cases(suite, size=8)).added), more.known) == (2, 6)


def test_what_would_break_the_suite_is_left_out(project):
    deep = {"x": 1}
    for _ in range(92):
        deep = {"x": deep}
    rows = [
        refund(1, category="new"),
        {"input": {"q": 1, "expect": 2}, "output": "2"},
        {"input": deep, "output": "2"},
    ]
    suite = imported(project, rows, categories={"old": {}})
    assert draft_cases(suite).left_out == {"answer_in_input": 1, "too_large": 1}
    assert [case.category for case in cases_of(suite).values()] == [None]


def test_memory_does_not_grow_with_the_import(project):
    rows = [talk((f"Stop {n}", ("cancel", {}, "x" * 20_000), "Done")) for n in range(150)]
    suite = imported(project, rows)
    draft_cases(suite, size=1)
    tracemalloc.start()
    draft_cases(suite, size=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000  # of 3 MB


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("helm_list_releases", "reads"),
        ("getUser", "reads"),
        ("update_search_index", "changes"),
        ("get_or_create_cart", "changes"),
        ("check_in", "changes"),
        ("frobnicate", "changes"),
        ("transfer_to_savings", "changes"),
        ("transfer_to_human_agents", "hands_off"),
        ("think", "none"),
    ],
)
def test_a_name_tells_what_a_tool_does(name, effect):
    assert Tools().effect(name) == effect


def test_the_tools_that_change_things_can_be_named(project):
    suite = imported(project, [refund(1)])
    with pytest.raises(InputError, match="Did you mean `get_order`"):
        draft_cases(suite, changes=["get_orders"])
    assert draft_cases(suite, changes=["get_order"]).changing_tools == ["get_order"]


def test_a_step_of_live_traffic_is_saved_once_and_scrubbed(project):
    suite = project.write("suite.yaml", {"agent": {"replay": True}})
    reply = Reply("Sent.", tool_calls=[ToolCall("send_bill", {"to": "a@example.com"}, "ok")])
    step = {"history": [Turn("My bill, please", "Where to?")], "source": "shadow"}
    id = save_step(suite, "a@example.com", reply, **step)
    case = cases_of(suite)[id]
    *earlier, last = case.input["messages"]
    assert [each["content"] for each in earlier] == ["My bill, please", "Where to?"]
    assert last["content"] == case.fakes[0].args["to"] != "a@example.com"
    assert save_step(suite, "a@example.com", reply, **step) is None
    assert save_step(suite, "x", Reply(outcome=shiphold.Outcome.CRASHED), **step) is None
    assert replayed(project, suite).pass_rate.value == 1


TRICKY = st.sampled_from(
    ["no", "010", "1e3", "0x1F", "null", "inf", "NaN", "<<", "~", "a: b", "y "]
)
TEXT = st.text() | TRICKY
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | TEXT
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(JSON)
def test_what_is_written_is_read_back_the_same(value):
    assert parse_yaml(to_yaml({"input": value}), None) == [{"input": value}]
