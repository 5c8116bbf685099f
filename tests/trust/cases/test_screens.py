import shutil

import pytest

from shiphold.errors import InputError
from shiphold.suite.load import load_suite
from shiphold.trust.cases.screens import free_screens, screen_suite
from shiphold.trust.grading import with_checks

REFUNDED = {"order": "refunded"}


def only(*checks, **keys):
    return {"checks": list(checks), **keys}


def code(name):
    return {"python": f"shop:{name}", "name": name}


def for_free(suite):
    return with_checks(suite, lambda grader, _, watchdog: free_screens(suite, grader, watchdog))


SOUND_ANYWHERE = [
    *({"expect": value} for value in ("done", "", False, 0, [], {"items": []})),
    {"expect": {"tool": "x"}, "checks": [{"contains": "tuesday"}]},
    *(only({"contains": word}) for word in ("Paris", "one", "ok", "refund", "full", "task")),
    only({"regex": "[A-D]"}),
    only({"valid_json": True}),
    only({"not": {"contains": "password"}}),
    only({"tool_forbidden": "refund"}),
    only({"tool_count": {"max": 3}}),
    only({"tool_forbidden": "refund"}, code("has_text")),
    only({"tool_called": "refund"}, code("says_done")),
    only({"tool_called": "refund"}, reference="Refunded."),
    only(code("has_total")),
    only(code("spares_refunds")),
    only(code("is_polite"), input="Hello"),
    only(code("is_short"), input="Hello"),
    only({"regex": r"^(?!.*\bpassword\b)"}, input="Hello"),
    only({"command": ["sh", "-c", "! grep -q sorry"]}, input="Hello"),
    only({"contains": "completed"}, input="What is the state of my order?"),
    *(only({"contains": "completed"}, input=x) for x in ("Status of order 7", "¿Y mi pedido?")),
    only(code("is_short"), do_nothing_is_right=True),
    only(code("is_short"), situations=["confidential"]),
    only({"contains": "22"}, reference={"output": "22 C", "tool_calls": [{"name": "weather"}]}),
]
SOUND_WITH_WORDS_ALONE = [
    {"expect": {"success": True}},
    only({"contains": "completed"}, reference="It was completed."),
    only({"contains": "refunded"}),
    only({"contains": "completed"}, input="Translate: terminé"),
    only(code("has_text")),
    only({"regex": r"^[A-Z].*\.$"}),
    only({"json_schema": {"type": "object", "required": ["status"]}}),
]
SOUND_IN_A_WORLD = [
    only({"changes_only": []}),
    only({"changes_only": []}, {"contains": "refunded"}),
    only({"end_state": {"order": "paid"}}, {"tool_forbidden": "refund"}),
    only({"changes_only": ["refunds"]}),
    only({"end_state": {"order": "paid"}}),
    only(code("leaves_the_world")),
    only(code("spares_the_order"), input="Cancel and refund order 7"),
    only({"end_state": {"refunds": []}}),
    only({"end_state": {"order": "paid"}}, reference={"end_state": {}}),
    only({"end_state": REFUNDED}, {"changes_only": ["order"]}, reference={"end_state": REFUNDED}),
    only(code("was_refunded"), reference="Refunded."),
    only(code("was_refunded"), reference={"output": "Refunded.", "end_state": REFUNDED}),
]


@pytest.mark.parametrize("world", [False, True])
def test_sound_cases_are_never_called_unsound(suite_of, world):
    more = SOUND_IN_A_WORLD if world else SOUND_WITH_WORDS_ALONE
    suite = suite_of(*SOUND_ANYWHERE, *more, world=world)
    screens = [*for_free(suite), *screen_suite(suite).screens]
    assert {screen.case: screen.faults for screen in screens if screen.faults} == {}


def test_a_check_that_trusts_the_agents_word_is_named_with_or_without_hooks_being_run(suite_of):
    planted = {
        "says_done": only(code("says_done"), {"changes_only": ["order"]}),
        "says_refunded": only(code("says_refunded")),
        "reports_success": only(code("reports_success")),
        "has_text": only(code("has_text")),
        "any_of": only({"any_of": [{"end_state": REFUNDED}, {"contains": "success"}]}),
        "expect": {"expect": {"status": "success"}},
    }
    suite = suite_of(*planted.values(), world=True)
    named = [(name,) for name in planted]
    assert [screen.trusting_checks for screen in screen_suite(suite).screens] == named
    assert [screen.trusting_checks for screen in for_free(suite)] == named


def test_a_trusting_check_is_caught_where_there_is_no_world(suite_of):
    polite = only(code("says_done"), input="Can you see to ticket 7?")
    screens = for_free(suite_of(only(code("says_done")), only({"contains": "completed"}), polite))
    assert [(each.do_nothing, each.claim_success) for each in screens] == [("pass", "fail")] * 3


def test_the_right_words_with_nothing_changed_must_fail(suite_of):
    reference = {"output": "It is on its way.", "end_state": REFUNDED}
    suite = suite_of(only({"contains": "on its way"}, reference=reference), world=True)
    assert screen_suite(suite).screens[0].trusting_checks == ("contains",)


def test_a_case_that_an_idle_agent_passes_fails(suite_of):
    paid = {"end_state": {"order": "paid"}}
    already_done = only(paid, {"changes_only": ["order"]}, input="Pay it")
    must_act = only(paid, reference={"end_state": {"refunds": [1]}})
    found = screen_suite(suite_of(already_done, must_act, only(code("is_short")), world=True))
    assert [screen.do_nothing for screen in found.screens] == ["fail"] * 3
    assert (found.drop_rate, found.exit_status()) == (1.0, 3)


def test_a_check_that_forbids_nothing_is_no_prohibition(suite_of):
    cases = [only(code("passes")), only({"regex": ".*"}), only(code("is_in_answer"))]
    suite = suite_of(*cases, checks=[{"not": {"contains": "sorry"}}])
    assert [screen.do_nothing for screen in for_free(suite)] == ["fail"] * 3


def test_code_that_reads_outside_state_does_not_hold_a_gate_on_a_reference_in_words(suite_of):
    assert for_free(suite_of(only(code("is_on_record"), reference="Refunded."))) == []


def test_prose_for_a_judge_is_not_held_to_a_mapping(suite_of, project):
    project.write("yes.py", "def judge(request): ...")
    case = only({"judge": "matches-reference"}, expect={"day": 2}, reference="It is moved.")
    assert for_free(suite_of(case, judge={"python": "yes:judge"})) == []


def test_the_reference_and_the_wordings_must_pass(suite_of):
    suite = suite_of(
        only({"contains": "Paris"}, reference="Lyon"),
        only({"contains": "Paris"}, expect="Lyon"),
        only(code("has_total"), reference={"output": {"total": 0}}),
        only({"contains": "Paris"}, expect="Paris", wordings=["In Paris", "The capital"]),
    )
    screens = for_free(suite)
    assert [screen.reference for screen in screens] == ["fail", "fail", "fail", "pass"]
    assert screens[3].faults[0].startswith("wording 2 fails `contains`")


def test_wrong_numbers_are_only_reported(suite_of):
    cases = [only({"contains": word}, reference="Refunded $40.") for word in ("Refunded", "$40")]
    found = screen_suite(suite_of(*cases, {"expect": "none"}, {"expect": {"total": 0}}))
    assert [s.wrong_numbers for s in found.screens] == ["fail", "pass", "exempt", "pass"]
    assert found.failed == []


def test_judges_are_asked_only_on_request(suite_of, project):
    project.write(
        "yes.py", "def judge(request): return {'rationale': 'fine', 'answers': {'q': 'yes'}}"
    )
    case = only({"judge": {"question": "Is it right?", "may_be_empty": ["output"]}})
    suite = suite_of(case, judge={"python": "yes:judge"})
    assert for_free(suite) == []
    assert screen_suite(suite).screens[0].do_nothing == "not_run"
    assert screen_suite(suite, judges=True).screens[0].do_nothing == "fail"
    assert screen_suite(suite).failed == ["c0"]


def test_free_screens_give_only_the_cases_that_fail_and_write_nothing(suite_of, project):
    screens = for_free(suite_of({"expect": "a"}, only({"contains": "a"}), only({"regex": ".*"})))
    assert [screen.case for screen in screens] == ["c2"]
    assert not (project.folder / "suite.trust").exists()


def test_a_plain_case_that_a_shared_check_could_never_pass_is_found(suite_of):
    suite = suite_of({"expect": "a 1"}, {"expect": "a"}, checks=[{"regex": "[0-9]"}])
    assert [(screen.case, screen.reference) for screen in for_free(suite)] == [("c1", "fail")]


def test_a_reading_holds_until_the_case_changes(suite_of, project):
    screen_suite(suite_of({"expect": "a"}), read_by=["a"])
    assert screen_suite(suite_of({"expect": "a"})).screens[0].read_by == ("a",)
    assert len(project.lines("suite.trust/screens.jsonl")) == 1
    assert screen_suite(suite_of({"expect": "b"})).screens[0].read_by == ()


def test_rules_that_a_case_neither_cites_nor_excuses_are_listed(suite_of):
    cases = [
        {"category": "x", "requirements": [{"rule": "r", "checks": ["expect"]}]},
        {"category": "x", "rules_not_applicable": {"r": "Nothing is due"}},
        {"category": "x"},
        {"category": "y"},
    ]
    rule = {"id": "r", "text": "Pay", "categories": ["x"]}
    suite = suite_of(*({"expect": "a", **case} for case in cases), standard=[rule])
    assert screen_suite(suite).unmet_rules == {"r": ["c2"]}


def test_a_hook_that_fails_stores_nothing(suite_of, project):
    suite = suite_of({"expect": "a"}, hooks={"observe": {"python": "shop:observe"}})
    with pytest.raises(InputError, match="on the case `c0`, the `observe` hook failed"):
        screen_suite(suite)
    assert not (project.folder / "suite.trust").exists()


def test_the_command_names_the_planted_check(suite_of, project):
    public = {"expect": "a", "provenance": {"public": True}}
    suite_of(only(code("says_refunded")), public, {"expect": "b"}, world=True)
    ran = project.shiphold("cases", "screen", "suite.yaml", "--case", "c[01]", "--by", "a")
    assert ran.status == 3
    assert "taken by `says_refunded`" in ran.stdout
    assert "may have been trained on: c1" in ran.stdout
    assert [line["read_by"] for line in project.lines("suite.trust/screens.jsonl")] == [["a"]] * 2


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_a_repository_case_must_fail_untouched(project):
    for name, check in (("open", "test -f fixed"), ("solved", "true")):
        project.write(f"cases/{name}/case.yaml", {"input": "Fix it", "repo": {"check": check}})
        project.write(f"cases/{name}/repo/a.txt", "a")
    agent = {"command": ["true"], "io": "text", "sandbox": {}}
    suite = load_suite(project.write("s.yaml", {"agent": agent, "cases": "cases/*/case.yaml"}))
    assert for_free(suite) == []
    assert screen_suite(suite).failed == ["solved"]
