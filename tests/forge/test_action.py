import shutil
import signal
import time

import pytest
import yaml

from tests.forge.simulated_forge import TOKEN
from tests.forge.simulated_runner import ROOT, Runner, commit, git

AGENT = "def answer(n):\n    return {}\n"


class Repository:
    """Its first commit is the base of pull request 7, and its last is the head."""

    def __init__(self, project, runner):
        self.project, self.runner, self.folder = project, runner, project.folder
        git(self.folder, "init", "--quiet", "--initial-branch=main")
        cases = [{"id": f"case-{n}", "input": n, "expect": n} for n in range(5)]
        suite = {
            "agent": {"python": "agent:answer"},
            "cases": cases,
            "gate": {"max_pass_drop": 0.2},
        }
        for name in ("suite.yaml", "other suite.yaml"):
            project.write(name, suite)
        self.base = self.push("n")

    def push(self, expression):
        self.project.write("agent.py", AGENT.format(expression))
        self.head = commit(self.folder)
        return self.head

    def job(self, event=None, run_id=1, attempt=1, **inputs):
        pull = {"number": 7, "base": {"sha": self.base}, "head": {"sha": self.head}}
        named = {name.replace("_", "-"): value for name, value in inputs.items()}
        given = {"suites": "suite.yaml", "install": "false"} | named
        return self.runner.job(event or {"pull_request": pull}, given, run_id, attempt)


@pytest.fixture
def repo(project, forge, tmp_path_factory):
    runner = Runner(tmp_path_factory.mktemp("runner"), project.folder, forge.url, TOKEN)
    return Repository(project, runner)


def test_a_harmless_push_ships_and_the_next_is_blocked_on_the_cached_baseline(repo, forge):
    repo.push("n + 0")
    first = repo.job()
    assert (first.status, "SHIP" in forge.bodies[0]) == (0, True), first.log
    assert first.artifact == ["junit.xml", "manifest.json", "outcomes.jsonl", "result.md"]
    repo.push("n if n != 3 else -1")
    second = repo.job(run_id=2, upload="raw")
    (body,) = forge.bodies
    assert second.status == 3, second.log
    assert all(part in body for part in ("BLOCK", "case-3", repo.head[:12], second.summary))
    assert "no verdict yet" in forge.history[1]
    assert "transcripts.jsonl" in second.artifact
    assert any(attempt.get("stored") for attempt in second.attempts()[0])


def test_a_rerun_keeps_the_evidence_and_adds_to_it_only_as_the_inputs_allow(repo):
    repo.push("n + 0")
    held = repo.job(max_agent_calls=20)
    repo.push("n + 0")  # another commit of the same files
    again = repo.job(run_id=2, max_agent_calls=20, calls_per_rerun=200)
    assert (held.status, again.status, again.attempts()) == (4, 4, held.attempts()), again.log
    more = repo.job(run_id=2, attempt=2, max_agent_calls=20, calls_per_rerun=200)
    assert more.status == 0, more.log
    assert more.attempts()[0][: len(held.attempts()[0])] == held.attempts()[0]


def test_a_cancelled_job_saves_its_trials(repo, forge, tmp_path_factory):
    gone = tmp_path_factory.mktemp("flags") / "reached"
    stall = f"open({str(gone)!r}, 'x') and __import__('time').sleep(60)"
    third = (
        f"__import__('shiphold').current_trial().trial == 3 and not os.path.exists({str(gone)!r})"
    )
    repo.push(f"({stall}) if n == 0 and {third} else n\nimport os")

    def cancel(process):
        while not gone.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)

    repo.runner.while_measuring = cancel
    cancelled = repo.job()
    assert (cancelled.status, "HOLD" in forge.bodies[0]) == (4, True), cancelled.log
    repo.runner.while_measuring = lambda process: None
    resumed, (kept,) = repo.job(attempt=2), cancelled.attempts()
    assert (resumed.status, resumed.attempts()[0][: len(kept)]) == (0, kept), resumed.log


@pytest.mark.parametrize(
    ("agent", "inputs", "status"),
    [
        ("n", {"suites": "$(touch${IFS}ran).yaml"}, 2),
        ("n", {"against": "no-such-branch"}, 2),
        ("n", {"max_agent_calls": "many"}, 2),
        ("__import__('os')._exit(0)", {"command": "run"}, 1),
    ],
)
def test_an_error_replaces_an_older_ship(repo, forge, agent, inputs, status):
    forge.add(forge.login, "<!-- shiphold:gate -->\n\n## suite: SHIP")
    repo.push(agent)
    job = repo.job(**inputs)
    (body,) = forge.bodies
    assert (job.status, "NO VERDICT" in body, "SHIP" in body) == (status, True, False), job.log
    assert not (job.workspace / "ran").exists()


def test_several_suites_give_one_comment_and_reuse_their_baselines(repo, forge):
    suites = "suite.yaml\n'other suite.yaml'\n"
    repo.push("n + 0")
    assert repo.job(suites=suites).status == 0
    repo.push("n * 1")
    job = repo.job(run_id=2, suites=suites)
    assert (job.status, len(forge.bodies), job.artifact.count("manifest.json")) == (0, 1, 2)
    assert all(any(a.get("stored") for a in run) for run in job.attempts())


def test_a_fork_keeps_its_status_and_the_agent_is_not_given_the_token(repo, forge):
    forge.read_only = True
    repo.push(f"n if {TOKEN!r} not in str(__import__('os').environ) else -1")
    job = repo.job()
    assert (job.status, forge.comments, "SHIP" in job.summary) == (0, [], True)
    assert "::warning::The comment was not written" in job.log


def test_a_trial_merge_is_compared_with_its_own_first_parent(repo):
    git(repo.folder, "switch", "--quiet", "-c", "topic")
    repo.push("n + 0")
    git(repo.folder, "switch", "--quiet", "main")
    newer = commit(repo.folder)
    git(repo.folder, "merge", "--quiet", "--no-ff", "-m", "Merge", "topic")
    repo.job(max_agent_calls=20)
    assert [newer in key for key in repo.runner.caches] == [True]


def test_a_merge_is_gated_and_each_night_is_measured_afresh(repo, forge):
    repo.push("-1")
    assert repo.job({"before": repo.base}).status == 3
    nightly = {"event": {"schedule": "17 3 * * *"}, "command": "run", "args": "--repeats 1"}
    first, second = repo.job(run_id=2, **nightly), repo.job(run_id=3, **nightly)
    assert (first.status, second.status, forge.requests) == (0, 0, []), first.log
    assert first.runs != second.runs


def test_a_run_on_main_is_the_baseline_of_a_later_pull_request(repo):
    repo.job({"ref": "refs/heads/main"}, command="run")
    repo.push("n + 0")
    job = repo.job(run_id=2)
    assert any(attempt.get("stored") for attempt in job.attempts()[0]), job.log


@pytest.mark.parametrize("source", ["", "shiphold", "shiphold==1.0"])
def test_a_copy_of_the_action_never_installs_by_name(repo, tmp_path_factory, source):
    repo.runner.action_path = tmp_path_factory.mktemp("copy")
    repo.runner.env["PIP_NO_INDEX"] = "1"
    shutil.copy(ROOT / "action.yml", repo.runner.action_path)
    job = repo.job(install=source)
    assert (job.status, "not to a name" in job.log) == (2, True)


def test_inputs_reach_the_shell_only_through_the_environment():
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    assert not [step for step in steps if "${{" in step.get("run", "")]
