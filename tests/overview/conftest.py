import pytest

from tests.people.clinic import Clinic


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


@pytest.fixture
def clinic(project):
    return Clinic(project)
