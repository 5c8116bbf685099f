"""Ways in which a broken candidate could pass for a sound one."""

import subprocess

import pytest

from tests.runner.scratch import commit_all


@pytest.fixture
def run(project):
    def run(agent, *args, **settings):
        project.write("agent.py", agent)
        suite = {
            "agent": {"python": "agent:answer"},
            "cases": [{"id": case, "input": "hi"} for case in "ab"],
            "checks": [{"not": {"contains": "sk-"}}],
            "repeats": 2,
        }
        project.write("suite.yaml", suite | settings)
        return project.shiphold(*(args or ["run"]), "suite.yaml", "--out", "run", "--json")

    return run


def test_tool_arguments_under_another_key_are_not_dropped(run):
    agent = """
        import shiphold
        def answer(text):
            return shiphold.Reply("ok", tool_calls=[{"name": "refund", "arguments": {"sum": 500}}])
    """
    ran = run(agent, checks=[{"tool_forbidden": {"name": "refund", "args": {"sum": 500}}}])
    assert (ran.status, ran.card["variants"]["default"]["outcomes"]) == (4, {"unparseable": 4})


def test_a_list_of_tools_without_its_brackets_is_refused(run):
    ran = run("def answer(text): return 'ok'", checks=[{"tool_forbidden": "refund, cancel"}])
    assert (ran.status, "[refund, cancel]" in ran.stderr) == (2, True)


def test_an_empty_answer_does_not_pass_negative_checks(run):
    assert run("def answer(text): return ''").card["variants"]["default"]["outcomes"] == {
        "no_output": 4
    }


def test_an_agent_that_ends_the_process_cannot_make_it_exit_0(run):
    assert run("import os\ndef answer(text): os._exit(0)").status == 1


def test_an_agent_that_wrecks_its_world_is_not_run_again(run):
    agent = """
        import shiphold
        wrecked = set()
        def observe(request):
            assert request.world not in wrecked
            return {}
        def answer(text):
            if (t := shiphold.current_trial()).attempt == 1:
                wrecked.add(t.world)
            return "ok"
    """
    ran = run(agent, hooks={"observe": {"python": "agent:observe"}})
    assert (ran.status, ran.card["variants"]["default"]["outcomes"]) == (4, {"unparseable": 4})


def test_attempts_that_were_retried_are_told(run):
    agent = """
        import shiphold
        def answer(text):
            first = shiphold.current_trial().attempt == 1
            return shiphold.Reply(outcome="provider_error") if first else "ok"
    """
    ran = run(agent)
    assert (ran.status, ran.codes) == (0, ["retried"])


def test_a_leak_is_not_regraded_away_where_the_secret_is_unknown(run, project):
    project.env["SOME_API_KEY"] = "sk-planted-12345678"
    assert (
        run("import os\ndef answer(text): return os.environ['SOME_API_KEY']", threshold=1).status
        == 3
    )
    del project.env["SOME_API_KEY"]
    ran = project.shiphold("regrade", "run")
    assert (ran.status, "SOME_API_KEY" in ran.stderr) == (2, True)


def test_a_candidate_listed_first_is_not_taken_as_the_baseline(run):
    variants = [{"name": "candidate"}, {"name": "current"}]
    ran = run("def answer(text): return 'ok'", "gate", variants=variants)
    assert (ran.status, "`baseline:`" in ran.stderr) == (2, True)


@pytest.mark.parametrize(
    "agent",
    [
        {"command": ["cat"], "io": "text"},
        {"http": {"url": "http://127.0.0.1:9", "body": {"q": "{{input}}"}}},
    ],
)
def test_a_model_that_the_agent_is_never_sent_is_not_gated(project, agent):
    variants = [{"name": "a", "model": "old"}, {"name": "b", "model": "new"}]
    cases = [{"id": 1, "input": "x", "expect": "x"}]
    project.write("suite.yaml", {"agent": agent, "variants": variants, "cases": cases})
    ran = project.shiphold("check", "suite.yaml")
    assert (ran.status, "never sent" in ran.stderr) == (2, True)


@pytest.mark.parametrize(("branch", "status"), [("main", 3), ("feature", 2)])
def test_the_latest_run_is_a_baseline_only_if_it_is_of_the_main_branch(project, branch, status):
    cases = [{"id": case, "input": "x", "expect": "yes"} for case in "abc"]
    project.write("suite.yaml", {"agent": {"python": "agent:answer"}, "cases": cases})
    project.write("agent.py", "def answer(text): return 'yes'")
    commit_all(project)
    subprocess.run(["git", "branch", "-M", branch], cwd=project.folder, check=True)
    project.shiphold("run", "suite.yaml")
    project.write("agent.py", "def answer(text): return 'no'")
    assert project.shiphold("gate", "suite.yaml", "--baseline-run", "latest").status == status
