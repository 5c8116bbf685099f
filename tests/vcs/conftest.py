import pytest

from tests.in_process import InProcess
from tests.vcs.simulated_forge import serving
from tests.vcs.simulated_runner import bare_environment


@pytest.fixture
def project(tmp_path):
    project = InProcess(tmp_path)
    project.env = bare_environment(project.folder)
    return project


@pytest.fixture
def forge():
    with serving() as forge:
        yield forge
