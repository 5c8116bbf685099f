import json
import shutil
import signal
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import msgspec
import pytest
import yaml

from shiphold.errors import InputError
from shiphold.vcs.action_job import Inputs, Job
from shiphold.vcs.event import Event
from tests.vcs.simulated_forge import TOKEN
from tests.vcs.simulated_runner import ROOT, Runner, commit, git

SAME, OTHER_WORDS, WRONG = "cat", "cat -", "tr 3 x"


class Repository:
    """Its first commit is the base of pull request 7, and its last is the head."""

    def __init__(self, project, runner):
        self.project, self.runner, self.folder = project, runner, project.folder
        git(self.folder, "init", "--quiet", "--initial-branch=main")
        cases = [{"id": f"case-{n}", "input": f"q{n}", "expect": f"q{n}"} for n in range(5)]
        suite = {
            "agent": {"command": ["sh", "agent.sh"], "io": "text"},
            "cases": cases,
            "gate": {"max_pass_drop": 0.3},
        }
        for name in ("suite.yaml", "other suite.yaml"):
            project.write(name, suite)
        self.base = self.push("exec cat")

    def push(self, script):
        self.project.write("agent.sh", script)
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


@pytest.fixture
def servers():
    """The address of an agent that echoes, and at `/new` gets one case wrong."""

    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
            self.send_response(200)
            self.end_headers()
            output = "x" if (self.path, asked) == ("/new", "q3") else asked
            self.wfile.write(json.dumps({"output": output}).encode())

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Echo) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_harmless_push_ships_and_the_next_is_blocked_on_the_cached_baseline(repo, forge):
    repo.push(SAME)
    first = repo.job()
    assert (first.status, "SHIP" in forge.bodies[0]) == (0, True), first.log
    assert first.artifact == ["junit.xml", "manifest.json", "outcomes.jsonl", "result.md"]
    repo.push(WRONG)
    second = repo.job(run_id=2, upload="raw")
    (body,) = forge.bodies
    assert second.status == 3, second.log
    assert all(part in body for part in ("BLOCK", "case-3", repo.head[:12], second.summary))
    assert "no verdict yet" in forge.history[1]
    assert "transcripts.jsonl" in second.artifact
    assert any(attempt.get("stored") for attempt in second.attempts()[0])


def test_a_rerun_keeps_the_evidence_and_adds_to_it_only_as_the_inputs_allow(repo):
    repo.push(SAME)
    held = repo.job(max_agent_calls=20)
    repo.push(SAME)  # another commit of the same files
    again = repo.job(run_id=2, max_agent_calls=20, calls_per_rerun=200)
    assert (held.status, again.status, again.attempts()) == (4, 4, held.attempts()), again.log
    more = repo.job(run_id=2, attempt=2, max_agent_calls=20, calls_per_rerun=200)
    assert more.status == 0, more.log
    assert more.attempts()[0][: len(held.attempts()[0])] == held.attempts()[0]


def test_two_urls_are_compared_against_no_commit(repo, forge, servers):
    suite = yaml.safe_load((repo.folder / "suite.yaml").read_text())
    variants = [{"name": name, "agent": {"http": f"{servers}/{name}"}} for name in ("old", "new")]
    repo.project.write("suite.yaml", {"cases": suite["cases"], "variants": variants})
    repo.base = repo.push(SAME)
    repo.push(SAME)
    refused = repo.job()
    assert (refused.status, "own variants, leave out --against" in refused.log) == (2, True)
    job = repo.job(run_id=2, against="none")
    assert (job.status, "case-3" in forge.bodies[0]) == (3, True), job.log


def test_a_cancelled_job_saves_its_trials(repo, forge, tmp_path_factory):
    gone = tmp_path_factory.mktemp("flags") / "reached"
    is_late = f"echo >> {gone}.calls; [ $(wc -l < {gone}.calls) -gt 10 ]"
    repo.push(f"{is_late} && mkdir {gone} && sleep 60; cat")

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
        (SAME, {"suites": "$(touch${IFS}ran).yaml"}, 2),
        (SAME, {"against": "no-such-branch"}, 2),
        (SAME, {"max_agent_calls": "many"}, 2),
        ("kill -9 $PPID", {"command": "run"}, 1),
    ],
)
def test_an_error_replaces_an_older_ship(repo, forge, agent, inputs, status):
    forge.add(forge.login, "<!-- shiphold:gate -->\n\n## suite: SHIP")
    repo.push(agent)
    job = repo.job(**inputs)
    (body,) = forge.bodies
    assert (job.status, "NO VERDICT" in body, "SHIP" in body) == (status, True, False), job.log
    assert not (job.workspace / "ran").exists()


def test_a_run_on_main_gives_each_suite_of_a_later_pull_request_its_baseline(repo, forge):
    suites = "suite.yaml\n'other suite.yaml'\n"
    assert repo.job({"ref": "refs/heads/main"}, suites=suites, command="run").status == 0
    repo.push(OTHER_WORDS)
    job = repo.job(run_id=2, suites=suites)
    assert (job.status, len(forge.bodies), job.artifact.count("manifest.json")) == (0, 1, 2)
    assert all(any(a.get("stored") for a in run) for run in job.attempts())


def test_a_refused_comment_or_upload_leaves_the_status_and_the_agent_has_no_token(repo, forge):
    repo.runner.can_upload = False
    forge.read_only = True
    repo.push(f"env | grep -q {TOKEN} || cat")
    job = repo.job()
    assert (job.status, forge.comments, "SHIP" in job.summary) == (0, [], True)
    assert "::warning::The comment was not written" in job.log


@pytest.fixture
def job_here(repo, monkeypatch):
    """A job in the repository itself, of which no step is run."""
    monkeypatch.chdir(repo.folder)

    def make(event, run_id="1", **inputs):
        return Job(Inputs("gate", **inputs), msgspec.convert(event, Event), run_id, 1, repo.folder)

    return make


def test_a_trial_merge_is_compared_with_its_own_first_parent(repo, job_here):
    git(repo.folder, "switch", "--quiet", "-c", "topic")
    pull = {"number": 7, "base": {"sha": repo.base}, "head": {"sha": repo.push(SAME)}}
    git(repo.folder, "switch", "--quiet", "main")
    newer = commit(repo.folder)
    git(repo.folder, "merge", "--quiet", "--no-ff", "-m", "Merge", "topic")
    assert job_here({"pull_request": pull}).base == newer


def test_a_push_is_compared_with_the_commit_before_and_each_night_is_a_new_run(repo, job_here):
    repo.push(WRONG)
    assert job_here({"before": repo.base}).base == repo.base
    with pytest.raises(InputError, match="no base commit"):
        _ = job_here({"before": "0" * 40}).base
    assert job_here({}, "2", command="run").out != job_here({}, "3", command="run").out


def test_the_base_is_fetched_with_the_jobs_token_alone(repo, forge, job_here, monkeypatch):
    git(repo.folder, "remote", "add", "origin", f"{forge.url}/acme/agent")
    git(repo.folder, "config", f"http.{forge.url}/.extraheader", "Authorization: kept")
    settings = {"GITHUB_SERVER_URL": forge.url, "SHIPHOLD_TOKEN": TOKEN, "no_proxy": "*"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    forge.faults = {"GET": [lambda sent: (404, None, {})]}
    with pytest.raises(InputError, match="git fetch failed"):
        _ = job_here({}, against="absent").base
    login = b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    assert forge.authorizations == [f"Basic {login}"]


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
