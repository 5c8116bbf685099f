import subprocess
import sys

import pytest

import shiphold
from tests.conftest import SHIPHOLD
from tests.runner.scratch import eventually, is_gone, notes, only, run, write_suite


def test_a_missing_script_is_refused_unless_a_setup_hook_may_build_it(project):
    agent = {"command": ["sh", "built.sh"], "io": "text"}
    write_suite(project, agent=agent)
    with pytest.raises(shiphold.InputError, match=r"the script `built\.sh` was not found"):
        run(project)
    build = {"command": ["sh", "-c", "echo echo yes > built.sh"]}
    write_suite(project, agent=agent, hooks={"setup": build})
    assert only(run(project)).pass_rate.value == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ties a process group to a pipe")
@pytest.mark.parametrize("io", ["json", "jsonl"])
def test_the_processes_of_a_command_end_when_shiphold_is_killed(project, io):
    script = 'read request; sleep 90 & echo "[$$, $!]" >> notes.jsonl; wait'
    write_suite(project, agent={"command": ["sh", "-c", script], "io": io})
    with subprocess.Popen([SHIPHOLD, "run", "suite.yaml"], cwd=project.folder) as command:
        eventually(lambda: len(notes(project)) == 2)
        command.kill()
    eventually(lambda: all(is_gone(pid) for pids in notes(project) for pid in pids))
