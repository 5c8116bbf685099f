import pytest

from tests.forge.simulated_forge import serving
from tests.forge.simulated_runner import bare_environment


@pytest.fixture
def project(project):
    project.env = bare_environment(project.folder)
    return project


@pytest.fixture
def forge():
    with serving() as forge:
        yield forge
