import pytest

from tests.vcs.simulated_runner import bare_environment


@pytest.fixture
def project(project):
    project.env = bare_environment(project.folder)
    return project
