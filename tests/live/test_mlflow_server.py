"""The tests of promotion, against a real `mlflow server` on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from importlib.metadata import version

import pytest

from tests.live.llama import CACHE
from tests.release.conftest import mlflow_shop, project  # noqa: F401
from tests.release.test_mlflow import (  # noqa: F401
    client,
    test_a_lock_that_a_crash_left_is_cleared,
    test_of_two_machines_only_one_moves_the_alias,
    test_scores_verdicts_and_drift_are_logged_on_the_version,
)
from tests.release.test_roads import (  # noqa: F401
    test_a_block_is_refused_on_every_road_until_it_is_forced_with_a_reason,
    test_a_ship_against_the_incumbent_moves_the_alias_once,
    test_rmse_4_clears_its_condition_and_is_refused_against_2,
    test_rollbacks_walk_back_and_stop_at_the_first_version,
)

pytestmark = pytest.mark.live
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}


def installed():
    """The extra has only MLflow's client, so the server gets an environment of its own."""
    wanted = version("mlflow-skinny")
    programs = CACHE / f"mlflow-{wanted}" / "bin"
    if not (programs / "mlflow").exists():
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
        subprocess.run([programs / "pip", "install", "-q", f"mlflow=={wanted}"], check=True)
    return programs


@pytest.fixture(scope="module")
def mlflow_uri(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | QUIET | {"PATH": f"{installed()}{os.pathsep}{os.environ['PATH']}"}
    command = f"mlflow server --host 127.0.0.1 --port {port} --workers 1"
    argv = [*command.split(), "--backend-store-uri", "sqlite:///mlflow.db"]
    folder = tmp_path_factory.mktemp("server")
    with (
        subprocess.Popen(argv, cwd=folder, env=env, start_new_session=True) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        while not is_listening(port):
            assert server.poll() is None, "the server did not start"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
        os.killpg(server.pid, signal.SIGTERM)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def shop(request):
    return request.getfixturevalue("mlflow_shop")
