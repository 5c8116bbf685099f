import os
import subprocess
import sys

import pytest

from tests.vcs.simulated_forge import TOKEN, serving
from tests.vcs.simulated_runner import ROOT, Runner, bare_environment, commit, git

pytestmark = pytest.mark.live


def test_the_action_installs_shiphold_from_its_own_path(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner")
    programs = folder / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    project.env = bare_environment(project.folder)
    git(project.folder, "init", "--quiet")
    project.shiphold("init", "--ci", "evals")
    base, agent = commit(project.folder), project.folder / "evals" / "starter_agent.py"
    agent.write_text(agent.read_text().replace('"parcel"', '"package"'))
    commit(project.folder)
    with serving() as forge:
        runner = Runner(folder, project.folder, forge.url, TOKEN)
        runner.env |= {
            n: v for n, v in os.environ.items() if n.startswith(("PIP_", "SSL_", "HOME"))
        }
        runner.env["PATH"] = f"{programs}{os.pathsep}{os.defpath}"
        event = {"pull_request": {"number": 7, "base": {"sha": base}}}
        job = runner.job(event, {"suites": "evals/suite.yaml"})
    assert (job.status, "late-parcel" in forge.bodies[0]) == (3, True), job.log
    (packaged,) = programs.parent.rglob("starter_files/action.yml")
    assert packaged.read_text() == (ROOT / "action.yml").read_text()
