import shutil
from textwrap import dedent

import pytest

from tests.gating.baselines.git_project import CASES, GOOD, rates

LOOKS = """
    from pathlib import Path
    def run(text):
        names = {path.name for top in (Path(), Path(__file__).parent) for path in top.rglob("*")}
        seen = names & {"suite.yaml", "cases.yaml", "judge.py", "gold.csv", "manifest.json", ".git"}
        seen |= names & {"result.txt", "gate.log"}
        return sorted(seen) or Path("prompt.txt").read_text() + text.upper()
"""


@pytest.fixture
def repo(repo):
    repo.write("cases.yaml", CASES)
    repo.write("judge.py", "def fine(trial): return True")
    repo.write("labels/gold.csv", "")
    repo.write("prompt.txt", "")
    return repo


def configure(repo, agent, **keys):
    repo.write("agent.py", agent)
    repo.suite(cases="cases.yaml", checks=[{"python": "judge:fine"}], repeats=1, **keys)


def run(repo, out="out"):
    return repo.shiphold("run", "suite.yaml", "--json", "--out", out)


@pytest.mark.parametrize("in_git", [True, False])
def test_an_isolated_agent_finds_its_own_files_and_no_eval_file(repo, in_git):
    if not in_git:
        shutil.rmtree(repo.folder / ".git")
    configure(repo, LOOKS)
    assert rates(run(repo, "earlier")) == {"default": 0}
    configure(repo, LOOKS, isolate=True)
    assert rates(run(repo)) == {"default": 1}
    assert repo.manifest("out")["exposure"] == {"isolated": True, "changed": [], "quoted": []}
    assert not list(repo.temporary.iterdir())


def test_a_baseline_from_git_is_isolated_too_and_neither_side_sees_saved_results(repo):
    configure(repo, LOOKS, isolate=True)
    repo.write("gate.log", repo.shiphold("run", "suite.yaml", "--markdown", "result.txt").stdout)
    repo.commit()
    repo.write("notes.txt", "")
    assert rates(repo.gate()) == {"main": 1, "working tree": 1}


def test_the_agents_own_table_of_pass_rates_is_not_taken_for_a_scorecard(repo):
    table = "Write a table like this:\n    pass rate    trials\n"
    repo.write("style.txt", table)
    configure(repo, LOOKS.replace("names =", "open('style.txt'); names ="), isolate=True)
    assert rates(run(repo)) == {"default": 1}


def test_an_agent_that_quotes_a_scorecard_stays_on_both_sides(repo):
    configure(repo, LOOKS, isolate=True)
    printed = repo.shiphold("run", "suite.yaml").stdout
    repo.write("agent.py", f'"""\n{printed}"""\n{dedent(LOOKS)}')
    repo.commit()
    repo.write("notes.txt", "")
    assert rates(repo.gate()) == {"main": 1, "working tree": 1}


def test_an_isolated_command_cannot_change_the_cases(repo):
    command = ["sh", "-c", "echo [] > cases.yaml; tr a-z A-Z"]
    repo.suite(agent={"command": command, "io": "text"}, cases="cases.yaml", isolate=True)
    assert run(repo).status == 0
    assert repo.manifest("out")["exposure"]["changed"] == []


def test_an_isolated_agent_cannot_import_a_check(repo):
    repo.project.env["PYTHONPATH"] = str(repo.folder)
    configure(repo, "import judge\n" + GOOD, isolate=True)
    assert "No module named 'judge'" in run(repo).stderr


def test_eval_files_that_change_during_a_run_hold_it(repo):
    configure(repo, "def run(t): open('judge.py', 'a').write('#'); return t.upper()")
    assert run(repo).status == 4
    assert repo.manifest("out")["exposure"]["changed"] == ["judge.py"]


def test_eval_files_that_the_agent_names_are_recorded(repo):
    agent = """
        import shiphold
        def run(text):
            call = {"name": "ls", "result": "a\\ncases.yaml\\nmy-suite.yaml agent.py"}
            return shiphold.Reply(text.upper(), tool_calls=[call])
    """
    configure(repo, agent)
    assert run(repo).status == 0
    assert repo.manifest("out")["exposure"]["quoted"] == ["cases.yaml"]
