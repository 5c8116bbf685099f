"""The steps of the Action that are more than a line of shell."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from shiphold.errors import ShipholdError
from shiphold.vcs.action_job import Job
from shiphold.vcs.comment import KeptComment
from shiphold.vcs.forge import Forge

_VERDICT_STATUSES = ("0", "3", "4")
_RUNNING = "## shiphold: no verdict yet\n\nThe gate has started, and has not reported.\n"
_FAILED = "## shiphold: NO VERDICT\n\nThe gate did not finish. The job's log says why.\n"


def prepare(job: Job) -> None:
    """Withdraw the last verdict first, so that it is gone however this job ends."""
    shutil.rmtree(job.scratch, ignore_errors=True)
    job.scratch.mkdir(parents=True)
    _comment(job, _RUNNING + _footer(job), create=False)
    places = {"base": job.base, "reports": str(job.scratch), "runs": str(job.out)}
    _set_outputs(places | job.cache_keys())


def measure(job: Job) -> None:
    """The status goes to an output, and a later step exits with it."""
    result = job.scratch / "result.md"
    reports = ["--markdown", str(result), "--junit", str(job.scratch / "junit.xml")]
    status = _shiphold([*job.arguments(), *reports])
    if status < 0 or (status == 0 and not result.is_file()):  # killed, or the agent's code exited
        status = 1
    _set_outputs({"status": str(status)})


def publish(job: Job) -> None:
    result = job.scratch / "result.md"
    parts = [result.read_text("utf-8")] if result.is_file() else []
    if os.environ.get("SHIPHOLD_STATUS") not in _VERDICT_STATUSES or not parts:
        parts.insert(0, _FAILED)
    text = "\n".join(parts) + _footer(job)
    _comment(job, text, create=True)
    _append("GITHUB_STEP_SUMMARY", text)
    if (runs := os.environ.get("SHIPHOLD_RUNS")) and Path(runs).is_dir():
        _stage(Path(runs), job)


def _stage(runs: Path, job: Job) -> None:
    """Copy the runs to where the upload takes them from."""

    def left_out(folder: str, names: list[str]) -> list[str]:
        is_run = "outcomes.jsonl" in names  # a suite's folder may be called raw too
        return ["raw"] if is_run and job.inputs.upload != "raw" else []

    shutil.copytree(runs, job.scratch / "runs", ignore=left_out)


def _shiphold(arguments: list[str]) -> int:
    """A runner cancels a step by signalling only its first process, so pass that on."""
    fence = os.urandom(16).hex()  # the runner would obey commands in what an agent says
    print(f"::stop-commands::{fence}", flush=True)
    with subprocess.Popen([sys.executable, "-P", "-m", "shiphold", *arguments]) as process:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: process.terminate())
        status = process.wait()
    print(f"\n::{fence}::", flush=True)
    return status


def _comment(job: Job, text: str, *, create: bool) -> None:
    """The job's status is the gate's, so a comment that cannot be written is only a warning."""
    if not job.inputs.comment or (pull := job.event.pull_request) is None:
        return
    try:
        address, repository = os.environ["GITHUB_API_URL"], os.environ["GITHUB_REPOSITORY"]
        forge = Forge(address, repository, "SHIPHOLD_TOKEN")
        KeptComment(forge, pull.number, job.inputs.key).show(text, create=create)
    except ShipholdError as error:
        print(f"::warning::The comment was not written: {' '.join(str(error).split())}")


def _footer(job: Job) -> str:
    pull = job.event.pull_request
    commit = pull.head.sha if pull and pull.head else os.environ["GITHUB_SHA"]
    repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
    log = f"{repository}/actions/runs/{job.run_id}"
    return f"\n---\n\nCommit `{commit[:12]}`, [attempt {job.attempt}]({log}).\n"


def _set_outputs(outputs: dict[str, str]) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)
