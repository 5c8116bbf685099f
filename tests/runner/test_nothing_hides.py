"""Ways in which a broken candidate could pass for a sound one."""

import pytest

import shiphold
from shiphold.gating.check import check_suite
from tests.runner.scratch import codes, commit_all, gate, git, only, run, write_agent, write_suite

OK = "def answer(text): return 'ok'"


def write_negative_suite(project, source, **settings):
    """Its only check is one that an agent passes by doing nothing."""
    cases = [{"id": case, "input": "hi"} for case in "ab"]
    usual = {"checks": [{"not": {"contains": "sk-"}}], "repeats": 2}
    write_suite(project, source, cases=cases, **usual | settings)


def ending(card):
    return card.exit_status(), only(card).outcomes


def test_tool_arguments_under_another_key_are_not_dropped(project):
    agent = "def answer(_): return Reply('ok', tool_calls=[{'name': 'pay', 'arguments': {'a': 5}}])"
    checks = [{"tool_forbidden": {"name": "pay", "args": {"a": 5}}}]
    write_negative_suite(project, agent, checks=checks)
    assert ending(run(project)) == (4, {"unparseable": 4})


def test_a_list_of_tools_without_its_brackets_is_refused(project):
    write_negative_suite(project, OK, checks=[{"tool_forbidden": "refund, cancel"}])
    with pytest.raises(shiphold.InputError, match=r"\[refund, cancel\]"):
        run(project)


def test_an_empty_answer_does_not_pass_negative_checks(project):
    write_negative_suite(project, "def answer(text): return ''")
    assert ending(run(project)) == (4, {"no_output": 4})


def test_an_agent_that_ends_the_process_cannot_make_it_exit_0(project):
    write_negative_suite(project, "def answer(text): os._exit(0)")
    assert project.shiphold("run", "suite.yaml").status == 1


def test_an_agent_that_wrecks_its_world_is_not_run_again(project):
    agent = """
        wrecked = set()
        def observe(request):
            assert request.world not in wrecked
            return {}
        def answer(text):
            if current_trial().attempt == 1:
                wrecked.add(current_trial().world)
            return "ok"
    """
    write_negative_suite(project, agent, hooks={"observe": {"python": "agent:observe"}})
    assert ending(run(project)) == (4, {"unparseable": 4})


def test_attempts_that_were_retried_are_told(project):
    agent = """
        def answer(text):
            return Reply(outcome="provider_error") if current_trial().attempt == 1 else "ok"
    """
    write_negative_suite(project, agent)
    card = run(project)
    assert (card.exit_status(), codes(card)) == (0, ["retried"])


def test_a_leak_is_not_regraded_away_where_the_secret_is_unknown(project, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-planted-12345678")
    write_negative_suite(project, "def answer(_): return os.environ['SOME_API_KEY']", threshold=1)
    assert run(project).exit_status() == 3
    monkeypatch.delenv("SOME_API_KEY")
    with pytest.raises(shiphold.InputError, match="SOME_API_KEY"):
        shiphold.regrade(project.folder / "run")


def test_a_candidate_listed_first_is_not_taken_as_the_baseline(project):
    write_negative_suite(project, OK, variants=[{"name": "candidate"}, {"name": "current"}])
    with pytest.raises(shiphold.InputError, match="`baseline:`"):
        gate(project)


@pytest.mark.parametrize(
    "agent",
    [
        {"command": ["cat"], "io": "text"},
        {"http": {"url": "http://127.0.0.1:9", "body": {"q": "{{input}}"}}},
    ],
)
def test_a_model_that_the_agent_is_never_sent_is_not_gated(project, agent):
    variants = [{"name": "a", "model": "old"}, {"name": "b", "model": "new"}]
    with pytest.raises(shiphold.InputError, match="never sent"):
        check_suite(write_suite(project, agent=agent, variants=variants))


def test_the_latest_run_is_a_baseline_only_if_it_is_of_the_main_branch(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    suite = write_suite(project, "def answer(n): return 'yes'", cases=3, repeats={"min": 2})
    commit_all(project)
    git(project, "branch", "-M", "feature")
    shiphold.run(suite)
    write_agent(project, "def answer(n): return 'no'")
    with pytest.raises(shiphold.InputError, match="main branch"):
        shiphold.gate(suite, baseline_run="latest")
    git(project, "branch", "-M", "main")
    assert shiphold.gate(suite, baseline_run="latest").verdict == "block"
