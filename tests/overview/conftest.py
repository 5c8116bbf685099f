import pytest

from tests.in_process import project as project
from tests.trust.people.clinic import Clinic


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


@pytest.fixture
def clinic(project):
    return Clinic(project)
