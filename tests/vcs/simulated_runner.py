"""Executes the `run:` steps of action.yml as a runner would. Its `uses:` steps are simulated."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

import yaml

ROOT = Path(__file__).parents[2]
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
_GIT = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.invalid"]


def bare_environment(home):
    """No real job's address, token or proxy reaches a test."""
    threads = {"OPENBLAS_NUM_THREADS": os.environ["OPENBLAS_NUM_THREADS"]}
    return {"PATH": PATH, "HOME": str(home), "no_proxy": "*"} | threads


def git(folder, *args):
    argv = [*_GIT, *map(str, args)]
    return subprocess.check_output(
        argv, cwd=folder, env=bare_environment(folder), text=True
    ).strip()


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


@dataclass
class Finished:
    workspace: Path
    status: int = 0
    log: str = ""
    summary: str = ""
    runs: str | None = None
    artifact: list = field(default_factory=list)

    def attempts(self):
        """Those of this job's own runs, by suite."""
        files = sorted((self.workspace / self.runs).rglob("outcomes.jsonl"))
        return [[json.loads(line) for line in file.read_text().splitlines()] for file in files]


class Runner:
    """Each job gets a fresh shallow clone of `origin`. Only the caches outlive it."""

    def __init__(self, folder, origin, api_url, token):
        self.folder, self.origin, self.token = folder, origin, token
        self.action_path, self.caches, self.can_upload = ROOT, {}, True
        self.env = bare_environment(folder) | {
            "GITHUB_API_URL": api_url,
            "GITHUB_SERVER_URL": api_url,
            "GITHUB_REPOSITORY": "acme/agent",
        }
        self.while_measuring = lambda process: None

    def job(self, event, inputs, run_id=1, attempt=1):
        temp = Path(mkdtemp(dir=self.folder))
        git(temp, "clone", "--quiet", "--depth=1", self.origin.as_uri(), "workspace")
        (temp / "event.json").write_text(json.dumps(event))
        (temp / "summary.md").touch()
        env = self.env | {
            "GITHUB_ACTION_PATH": str(self.action_path),
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_RUN_ATTEMPT": str(attempt),
            "GITHUB_RUN_ID": str(run_id),
            "GITHUB_SHA": git(self.origin, "rev-parse", "HEAD"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary.md"),
            "RUNNER_TEMP": str(temp),
        }
        context = {"github.token": self.token, "github.run_attempt": str(attempt)}
        job = self._play(inputs, context, env, Finished(temp / "workspace"))
        job.summary = (temp / "summary.md").read_text()
        job.runs = context.get("steps.prepare.outputs.runs")
        return job

    def _play(self, inputs, context, env, job):
        action = yaml.safe_load((self.action_path / "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        for name, spec in action["inputs"].items():
            context[f"inputs.{name}"] = _fill(inputs.get(name, spec.get("default", "")), context)
        for step in action["runs"]["steps"]:
            name = f"steps.{step.get('id')}"
            context[f"{name}.outcome"] = "skipped"
            if not _is_due(step.get("if"), context, failed=job.status != 0):
                continue
            status = (self._run if "run" in step else self._use)(step, context, env, job)
            context[f"{name}.outcome"] = "failure" if status else "success"
            job.status = job.status or (0 if step.get("continue-on-error") else status)
        return job

    def _run(self, step, context, env, job):
        output = Path(env["GITHUB_OUTPUT"])
        output.write_text("")
        own = {name: _fill(value, context) for name, value in step["env"].items()}
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        with subprocess.Popen(argv, cwd=job.workspace, env=env | own, **pipes) as process:
            if step.get("id") == "measure":
                self.while_measuring(process)
            job.log += process.communicate(timeout=300)[0]
        assert "Traceback" not in job.log, job.log
        for name, value in re.findall(r"(.+?)=(.*)", output.read_text()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        return process.returncode

    def _use(self, step, context, env, job):
        given = {name: _fill(value, context) for name, value in step["with"].items()}
        path, action = job.workspace / given["path"], step["uses"].partition("@")[0]
        if action == "actions/cache/restore":
            prefixes = given["key"], given["restore-keys"]
            found = [key for p in prefixes for key in reversed(self.caches) if key.startswith(p)]
            if found:
                shutil.copytree(self.caches[found[0]], path)
        elif action == "actions/cache/save":
            if path.exists() and given["key"] not in self.caches:
                self.caches[given["key"]] = shutil.copytree(path, Path(env["RUNNER_TEMP"], "cache"))
        else:
            assert action == "actions/upload-artifact"
            if not self.can_upload:
                return 1
            job.artifact = sorted(f.name for f in path.rglob("*") if f.is_file())
        return 0


def _fill(value, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), str(value))


def _is_due(condition, context, failed):
    terms = condition.split(" && ") if condition else []
    tests = (re.fullmatch(r"(\S+) ([!=])= '(.*)'", t).groups() for t in terms if t != "always()")
    holds = all((context[name] == value) == (sign == "=") for name, sign, value in tests)
    return holds and (not failed or "always()" in terms)
